"""Removes ghost collisions, so that level tiles act as one floor, and a wall of blocks as one wall.

A body that slides over one tile is slightly below its top, so the shortest way out of the next tile is through that
tile's side. But a part that stays behind the surface which already supports the body cannot be in its way, so its
contact takes that surface's normal.
"""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.broad import parts_of
from ancon_xpbd._kernels.closest import separation
from ancon_xpbd._kernels.compiler import inline, kernel, routine
from ancon_xpbd._kernels.manifold import overlap, reduce
from ancon_xpbd._kernels.narrow import keep, least_gap, shapes_of
from ancon_xpbd._kernels.vectors import Vec
from ancon_xpbd._layout import NO_INDEX, Record

_LEVEL = 0.004  # As a fraction of the moving part's smallest half extent. A step lower than this is a seam.
# As a multiple of that. A rocking body may be this far above a surface, and still count as supported by it.
_ROCKING = 5.0
_GENTLE = 0.5  # A cosine. Gentler bends within one mesh were dealt with when it was baked.
_CLOSE = 0.99  # The cosine above which a seam's normal is near enough to the true one for others to take.
_SAME = 1 - 1e-9  # The cosine above which two normals are one.


@inline
def _gap(contact: Record) -> float:
    least = math.inf
    for index in range(contact.count):
        least = min(least, contact.gaps[index])
    return least


@routine
def _holding_normal(
    contacts: AnyArray,
    own: int,
    heads: AnyArray,
    links: AnyArray,
    parts: AnyArray,
    points: AnyArray,
    triangles: AnyArray,
) -> tuple[Vec, float]:
    """The normal of the surface that a contact's fixed part lies behind, and the gap of the cores along it.

    The gap is infinite if there is none. Two parts that each lie behind the other's surface are ignored. A contact that
    is marked as a seam considers only contacts that are not ghosts.
    """
    contact, mover = contacts[own], links[own].mover
    first, second, _ = parts_of(contact.key)
    a, b, _side = shapes_of(contact, parts, triangles)
    radius, own_normal = parts[mover].radius, v.load(contact.normal)
    level = _LEVEL * (min(v.load(parts[mover].half)) + radius)
    normal, nearest, index = own_normal, math.inf, heads[mover]
    while index != NO_INDEX:
        other, usable, index = contacts[index], not (links[own].seam and links[index].ghost), links[index].next
        other_first, other_second, _ = parts_of(other.key)
        sign = 1.0 if (other_first == mover) == (first == mover) else -1.0
        way = v.scale(v.load(other.normal), sign)
        same_mesh = other_first == first and other_second == second
        if not (usable and other.count) or v.dot(way, own_normal) > (_GENTLE if same_mesh else _SAME):
            continue
        gap, held = separation(a, b, points, way), _gap(other)
        if min(held, max(held - _ROCKING * level, 0.0)) + radius - level <= gap < nearest:
            other_a, other_b, _side = shapes_of(other, parts, triangles)
            behind = separation(a, b, points, own_normal) - level
            if separation(other_a, other_b, points, v.scale(own_normal, sign)) < behind:
                normal, nearest = way, gap
    return normal, nearest


@kernel
def smooth(
    contacts: AnyArray,
    stale: AnyArray,
    heads: AnyArray,
    links: AnyArray,
    parts: AnyArray,
    points: AnyArray,
    faces: AnyArray,
    triangles: AnyArray,
    work: AnyArray,
) -> None:
    """Rebuild each manifold of `stale` that met a seam. `heads` and `links` are as `narrow.follow` left them."""
    for at in range(len(stale)):
        contact, link = contacts[stale[at]], links[stale[at]]
        if link.mover == NO_INDEX or links[heads[link.mover]].next == NO_INDEX or not contact.count:
            continue
        first, second, _ = parts_of(contact.key)
        if parts[first + second - link.mover].radius == 0:  # A round part has no flat top to share.
            normal, gap = _holding_normal(contacts, stale[at], heads, links, parts, points, triangles)
            link.seam, link.ghost = gap < math.inf, v.dot(normal, v.load(contact.normal)) < _CLOSE
    for at in range(len(stale)):
        contact, link = contacts[stale[at]], links[stale[at]]
        if link.seam:
            normal, gap = _holding_normal(contacts, stale[at], heads, links, parts, points, triangles)
            if gap < math.inf:
                tolerance = parts[link.mover].tolerance
                a, b, _side = shapes_of(contact, parts, triangles)
                count = overlap(a, b, points, faces, work, normal, 2 * tolerance, False)
                least_gap(work[0], count, gap)
                keep(contact, parts, a, b, work[0], reduce(work[0], count, normal, math.inf, tolerance), normal)

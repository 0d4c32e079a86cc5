"""The narrow phase, run each substep. A manifold follows its bodies, and is rebuilt once they have moved a little.

Gaps are measured before the substep's motion and include all that it could close, so nothing tunnels.
"""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.broad import parts_of
from ancon_xpbd._kernels.closest import box_faces, closest
from ancon_xpbd._kernels.compiler import inline, kernel, routine
from ancon_xpbd._kernels.convex import Convex
from ancon_xpbd._kernels.fetching import fetch, fetch_contact
from ancon_xpbd._kernels.manifold import overlap, reduce
from ancon_xpbd._kernels.vectors import Quat, Vec
from ancon_xpbd._layout import BOX, CYLINDER, DYNAMIC, MESH, NO_INDEX, TRIANGLE, Record

_FACES, _GENERAL, _FLATTENED = range(3)  # The methods of finding a normal, each tried if the one before fails.
_FLAT = 1e-3  # The sine of the largest bend that does not count as an edge.
_SQUARELY = 0.999  # The cosine above which a normal is along Z.
_PAST_BEND = 0.02  # How far a normal may lean beyond the next triangle's.


@routine
def _placed(part: Record, position: Vec, rotation: Quat) -> Convex:
    span = part.span[0], part.span[1], part.span[2], part.span[3]
    center = v.add(position, v.rotate(rotation, v.load(part.position)))
    axes = v.axes_of(v.compose(rotation, v.load_quat(part.rotation)))
    return Convex(v.wide(part.kind), center, axes, v.load(part.half), span)


@inline
def _triangle(mesh: Convex, triangle: Record, towards: Vec) -> tuple[Convex, float]:
    """Also 1 if `towards` is in front of it, and -1 if behind."""
    a = v.add(mesh.center, v.combine(mesh.axes, v.load_row(triangle.corners, 0)))
    b = v.add(mesh.center, v.combine(mesh.axes, v.load_row(triangle.corners, 1)))
    c = v.add(mesh.center, v.combine(mesh.axes, v.load_row(triangle.corners, 2)))
    normal = v.unit(v.cross(v.sub(b, a), v.sub(c, a)))
    side = math.copysign(1.0, v.dot(normal, v.sub(towards, a)))
    middle = v.scale(v.add(v.add(a, b), c), 1 / 3)
    return Convex(v.wide(TRIANGLE), middle, (a, b, c), v.scale(normal, side), mesh.span), side


@routine
def shapes_of(contact: Record, parts: AnyArray, triangles: AnyArray) -> tuple[Convex, Convex, float]:
    """A contact's two cores as they were when its manifold was built. For a triangle,
    also which side the first is on.
    """
    first, second, number = parts_of(contact.key)
    a = _placed(parts[first], v.ZERO, v.load_quat(contact.made_a))
    b = _placed(parts[second], v.scale(v.load(contact.made_apart), -1.0), v.load_quat(contact.made_b))
    if b.kind != MESH:
        return a, b, 1.0
    core = v.rotate(v.load_quat(contact.made_a), v.load(parts[first].core))
    b, side = _triangle(b, triangles[b.span[0] + number], core)
    return a, b, side


@inline
def _on_ridge(shape: Convex, triangle: Record, side: float, normal: Vec, witness: Vec, tolerance: float) -> bool:
    """Whether the normal belongs to a convex edge, and not to a seam that a body should glide over."""
    for edge in range(3):
        start, bend = shape.axes[edge], triangle.bends[0 if side > 0 else 1, edge]
        outward = v.scale(v.unit(v.cross(v.sub(shape.axes[(edge + 1) % 3], start), shape.half)), side)
        near = v.dot(v.sub(witness, start), outward) > -tolerance
        if near and bend > _FLAT and -_PAST_BEND < v.dot(normal, outward) <= bend + _PAST_BEND:
            return True
    return False


@inline
def least_gap(found: AnyArray, count: int, floor: float) -> float:
    """Raise the points' gaps to `floor`, and return the least."""
    least = math.inf
    for index in range(count):
        found[index, 3] = max(found[index, 3], floor)
        least = min(least, found[index, 3])
    return least


@inline
def _to_axis(shape: Convex, normal: Vec) -> float:
    """For a cylinder, the distance along the normal from its side to its axis, where rolling moves no anchor; otherwise
    0.
    """
    tilt = v.dot(shape.axes[1], normal)
    return shape.half[0] / math.sqrt(1 - tilt * tilt) if shape.kind == CYLINDER and tilt * tilt <= 0.5 else 0.0


@inline
def keep(contact: Record, parts: AnyArray, a: Convex, b: Convex, found: AnyArray, count: int, normal: Vec) -> None:
    """Store new points. Each old force passes to the nearest new point, so that a stack does not sag while forces
    converge.
    """
    for index in range(count):
        contact.masses[index] = 0.0
    for old in range(contact.count if count else 0):
        was, best, nearest = v.load_row(contact.arms, old), math.inf, 0
        for index in range(count):
            distance = v.length(v.sub(v.load_row(found, index), was))
            if distance < best:
                best, nearest = distance, index
        contact.masses[nearest] += contact.forces[old]
    if not contact.count:
        contact.twist = 0.0
        v.store(contact.grip, v.ZERO)
    back_a, back_b = v.conjugate(v.load_quat(contact.made_a)), v.conjugate(v.load_quat(contact.made_b))
    first, second, _ = parts_of(contact.key)
    inward_a, inward_b = _to_axis(a, normal), _to_axis(b, normal)
    contact.radius_a, contact.radius_b = parts[first].radius + inward_a, parts[second].radius + inward_b
    for index in range(count):
        point, gap = v.along(v.load_row(found, index), normal, inward_a), found[index, 3] + inward_a + inward_b
        on_b = v.add(v.along(point, normal, -gap), v.load(contact.made_apart))
        v.store_row(contact.anchors_a, index, v.rotate(back_a, point))
        v.store_row(contact.anchors_b, index, v.rotate(back_b, on_b))
        v.store_row(contact.arms, index, v.along(point, normal, -contact.radius_a))
        contact.gaps[index] = gap - contact.radius_a - contact.radius_b
        contact.forces[index] = contact.masses[index]
    contact.count = count
    v.store(contact.normal, normal)


@kernel
def make_manifolds(
    contacts: AnyArray,
    stale: AnyArray,
    parts: AnyArray,
    points: AnyArray,
    faces: AnyArray,
    triangles: AnyArray,
    work: AnyArray,
    planar: bool,
) -> None:
    """Build manifolds. Everything is relative to the first body's centre of mass,
    to stay precise far from the origin.
    """
    found = work[0]
    for at in range(len(stale)):
        contact = contacts[stale[at]]
        fetch(contacts, stale[min(at + 1, len(stale) - 1)])
        first, second, number = parts_of(contact.key)
        a, b, side = shapes_of(contact, parts, triangles)
        tolerance, radii = parts[first].tolerance, parts[first].radius + parts[second].radius
        if b.kind != TRIANGLE:
            tolerance = min(tolerance, parts[second].tolerance)
        margin, number = contact.clearance + 2 * tolerance + radii, b.span[0] + number
        hint = v.load(contact.normal) if contact.count else v.ZERO
        normal, gap, witness, count, deepest, seam = v.Y, 0.0, v.ZERO, 0, math.inf, False
        for method in range(_FACES if a.kind == BOX and b.kind == BOX else _GENERAL, _FLATTENED + 1):
            skin, best = 0.1 * tolerance, True
            if method == _FACES:
                normal, gap, best = box_faces(a, b, skin)
            else:
                normal, gap, witness = closest(a, b, points, work[3], hint, margin, skin, method == _FLATTENED)
            if not gap <= margin:
                break
            # In 2D, flat shapes that overlap must not take the short way out, along Z.
            if not best or (planar and gap < radii - tolerance and abs(normal[2]) > _SQUARELY and b.kind != TRIANGLE):
                continue
            seam = b.kind == TRIANGLE and not _on_ridge(b, triangles[number], side, normal, witness, tolerance)
            normal = b.half if seam else normal
            count = overlap(a, b, points, faces, work, normal, tolerance * (2.0 if seam else 0.01), seam)
            # A triangle's plane may cut a shape that the triangle itself is clear of.
            deepest = least_gap(found, count, gap if gap > radii + tolerance else -math.inf)
            if method != _FACES or deepest <= gap + 0.2 * tolerance:
                break
        if not gap <= margin:
            contact.count, contact.clearance = 0, gap - radii - tolerance
            continue
        if not seam and deepest > gap + 0.2 * tolerance:
            v.store_row(found, count, v.along(witness, normal, gap))
            found[count, 3] = gap
            count += 1
        # An impact on one end can swing the other end in faster than it was approaching.
        margin += 2 * contact.clearance
        keep(contact, parts, a, b, found, reduce(found, count, normal, margin, tolerance), normal)
        contact.clearance = tolerance


@inline
def _measure(contact: Record, a: Record, b: Record) -> None:
    """Compute each point's arm and gap for this substep."""
    normal, apart = v.load(contact.normal), v.sub(v.load(a.previous_position), v.load(b.previous_position))
    level = v.dot(apart, normal) - contact.radius_a - contact.radius_b
    axes_a = v.axes_of(v.load_quat(a.previous_rotation))
    facing_b = v.rotate(v.conjugate(v.load_quat(b.previous_rotation)), normal)
    for index in range(contact.count):
        on_a = v.combine(axes_a, v.load_row(contact.anchors_a, index))
        contact.gaps[index] = level + v.dot(on_a, normal) - v.dot(v.load_row(contact.anchors_b, index), facing_b)
        arm = v.along(on_a, normal, -contact.radius_a)
        # A contact point that lagged behind a rolling ball would accelerate it.
        if contact.radius_b > contact.radius_a:
            on_b = v.rotate(v.load_quat(b.previous_rotation), v.load_row(contact.anchors_b, index))
            arm = v.along(v.sub(on_b, apart), normal, contact.radius_b + contact.gaps[index])
        v.store_row(contact.arms, index, arm)


@kernel
def follow(bodies: AnyArray, contacts: AnyArray, stale: AnyArray, heads: AnyArray, links: AnyArray, h: float) -> int:
    """Measure the manifolds that are still good. List the rest, with the substep's motion in `clearance`.

    Returns how many are listed. It also chains each dynamic part's contacts with what is not dynamic: `heads` has
    a part's first, and `links` has a `SUPPORT` record for each contact.
    """
    count = 0
    for index in range(len(heads)):
        heads[index] = NO_INDEX
    for index in range(len(contacts)):
        contact = contacts[index]
        fetch_contact(bodies, contacts, index)
        a, b = bodies[contact.a], bodies[contact.b]
        contact.active = (a.awake and a.kind == DYNAMIC) or (b.awake and b.kind == DYNAMIC)
        if not contact.active:
            continue
        link = links[index]
        link.mover, link.seam, link.ghost = NO_INDEX, False, False
        if a.kind != b.kind:
            link.mover = parts_of(contact.key)[0 if a.kind == DYNAMIC else 1]
            link.next, heads[link.mover] = heads[link.mover], index
        apart = v.sub(v.load(a.previous_position), v.load(b.previous_position))
        turned_a, turned_b = v.load_quat(a.previous_rotation), v.load_quat(b.previous_rotation)
        motion = v.length(v.sub(v.load(a.velocity), v.load(b.velocity)))
        motion = h * (motion + v.length(v.load(a.spin)) * a.reach + v.length(v.load(b.spin)) * b.reach)
        drift = v.length(v.sub(apart, v.load(contact.made_apart)))
        drift += v.length(v.turn_between(v.load_quat(contact.made_a), turned_a)) * a.reach
        drift += v.length(v.turn_between(v.load_quat(contact.made_b), turned_b)) * b.reach
        if not drift + motion <= contact.clearance:
            v.store(contact.made_apart, apart)
            v.store_quat(contact.made_a, turned_a)
            v.store_quat(contact.made_b, turned_b)
            contact.clearance, stale[count] = motion, index
            count += 1
        elif contact.count:
            _measure(contact, a, b)
    return count

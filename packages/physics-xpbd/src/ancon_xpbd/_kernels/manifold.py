"""Contact manifolds: from a normal to the few points that hold two shapes apart."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, routine
from ancon_xpbd._kernels.convex import MAX_CORNERS, Convex, feature
from ancon_xpbd._kernels.vectors import Vec
from ancon_xpbd._layout import POINTS

# Each edge of one face can add a corner to the other; the witness point needs one more slot.
MAX_CLIP_POINTS = 2 * MAX_CORNERS + 2
_PARALLEL = 0.998  # The cosine above which two edges meet along a line.
_FACING = 0.5  # The cosine below which a face is too steep to measure gaps from.


@routine
def _clip(polygon: AnyArray, count: int, spare: AnyArray, origin: Vec, outward: Vec, slack: float) -> int:
    """Cut away what lies more than `slack` beyond a plane. One or two corners are a point or an edge."""
    kept, before = 0, v.load_row(polygon, max(count - 1, 0))
    was = v.dot(v.sub(before, origin), outward) - slack
    for index in range(count):
        point = v.load_row(polygon, index)
        height = v.dot(v.sub(point, origin), outward) - slack
        if (was > 0) != (height > 0) and (count > 2 or index == 1) and kept < MAX_CLIP_POINTS - 2:
            v.store_row(spare, kept, v.along(before, v.sub(point, before), was / (was - height)))
            kept += 1
        if height <= 0 and kept < MAX_CLIP_POINTS - 2:
            v.store_row(spare, kept, point)
            kept += 1
        before, was = point, height
    for index in range(kept):
        v.store_row(polygon, index, v.load_row(spare, index))
    return kept


@routine
def overlap(
    a: Convex, b: Convex, points: AnyArray, faces: AnyArray, work: AnyArray, normal: Vec, slack: float, on_b: bool
) -> int:
    """Clip the two facing features to each other, or with `on_b` always to b's. Returns the count of points.

    Each row of `work[0]` gets a point of `a`, and in its last column the gap.
    """
    out, base, spare = work[0], work[1], work[2]
    count, facing = feature(a, points, faces, v.scale(normal, -1.0), out)
    corners, plane = feature(b, points, faces, normal, base)
    swapped = not on_b and -v.dot(facing, normal) > v.dot(plane, normal) + 1e-3
    if swapped:
        out, base, count, corners, plane = base, out, corners, count, facing
    origin, end = v.load_row(base, 0), v.load_row(base, 1)
    if corners == 2 and count == 2:
        line = v.unit(v.sub(end, origin))
        if abs(v.dot(line, v.unit(v.sub(v.load_row(out, 1), v.load_row(out, 0))))) < _PARALLEL:
            return 0
        count = _clip(out, _clip(out, count, spare, end, line, slack), spare, origin, v.scale(line, -1.0), slack)
        plane = v.unit(v.along(normal, line, -v.dot(normal, line)))
    elif corners > 2:
        winding = v.dot(v.cross(v.sub(end, origin), v.sub(v.load_row(base, 2), origin)), normal)
        up = v.scale(normal, math.copysign(1.0, winding))
        for index in range(corners):
            start, end = v.load_row(base, index), v.load_row(base, (index + 1) % corners)
            count = _clip(out, count, spare, start, v.unit(v.cross(v.sub(end, start), up)), slack)
    if abs(v.dot(plane, normal)) < _FACING:
        return 0
    for index in range(count):
        point = v.load_row(out, index)
        gap = v.dot(v.sub(point, origin), plane) / v.dot(plane, normal)
        v.store_row(work[0], index, v.along(point, normal, -gap) if swapped else point)
        work[0, index, 3] = -gap if swapped else gap
    return count


@inline
def _swap(found: AnyArray, first: int, second: int) -> None:
    for column in range(4):
        found[first, column], found[second, column] = found[second, column], found[first, column]


@routine
def reduce(found: AnyArray, count: int, normal: Vec, margin: float, tolerance: float) -> int:
    """Bring to the front the deepest point within `margin`, and those that span the most area with it."""
    for slot in range(POINTS):
        best, chosen = -math.inf if slot == 0 else tolerance, -1
        first = v.load_row(found, 0)
        side = v.unit(v.cross(v.sub(v.load_row(found, 1), first), normal))
        if slot == 3 and v.dot(v.sub(v.load_row(found, 2), first), side) > 0:
            side = v.scale(side, -1.0)
        for index in range(slot, count):
            away, gap = v.sub(v.load_row(found, index), first), found[index, 3]
            if slot == 0:  # Among points that are nearly level, one at the rim spans more.
                score = 1e-3 * v.length(v.load_row(found, index)) - gap
            else:
                score = v.length(away) if slot == 1 else abs(v.dot(away, side)) if slot == 2 else v.dot(away, side)
            if gap <= margin and score > best:
                best, chosen = score, index
        if chosen < 0:
            return slot
        _swap(found, slot, chosen)
    return POINTS

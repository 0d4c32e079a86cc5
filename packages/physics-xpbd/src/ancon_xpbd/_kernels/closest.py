"""The direction that best separates two convex cores, whether they overlap or not."""

import math

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, routine
from ancon_xpbd._kernels.convex import Convex, support
from ancon_xpbd._kernels.vectors import Vec
from ancon_xpbd._layout import CAPSULE, TRIANGLE

_MAX_STEPS = 32  # Polyhedra converge in a few iterations. A cylinder's rim never converges exactly.
_MAX_ROUNDS = 4
_CONVERGED = 1e-7
_ON_B = 4  # A simplex has points of the difference in its first rows, and where they are on `b` from this row on.


@routine
def separation(a: Convex, b: Convex, points: AnyArray, normal: Vec) -> float:
    return v.dot(v.sub(support(a, points, v.scale(normal, -1.0)), support(b, points, normal)), normal)


@inline
def box_faces(a: Convex, b: Convex, bias: float) -> tuple[Vec, float, bool]:
    """The face normal that best separates two boxes, its gap, and whether no pair of edges does better by `bias`."""
    between = v.sub(a.center, b.center)
    in_b = v.project(b.axes, a.axes[0]), v.project(b.axes, a.axes[1]), v.project(b.axes, a.axes[2])
    apart, spread = v.project(b.axes, between), (v.absolute(in_b[0]), v.absolute(in_b[1]), v.absolute(in_b[2]))
    of_b = v.sub(v.absolute(apart), v.add(b.half, v.combine(spread, a.half)))
    of_a = v.sub(v.absolute(v.project(in_b, apart)), v.add(a.half, v.project(spread, b.half)))
    normal, gap, best = v.Y, -math.inf, True
    for index in range(6):
        found, way = (of_b[index], b.axes[index]) if index < 3 else (of_a[index - 3], a.axes[index - 3])
        if found > gap + 1e-6 * bias:
            normal, gap = way, found
    for index in range(3):
        x, y, z = in_b[index]
        for way in ((0.0, z, -y), (-z, 0.0, x), (y, -x, 0.0)):  # In b's frame, and not of unit length.
            reach = v.dot(v.absolute(way), b.half) + v.dot(v.absolute(v.project(in_b, way)), a.half)
            best &= abs(v.dot(way, apart)) - reach <= (gap + bias) * v.length(way) + 1e-6 * bias
    return v.scale(normal, math.copysign(1.0, v.dot(normal, between))), gap, best


@inline
def _nearest_on(simplex: AnyArray, count: int, new: Vec) -> tuple[Vec, int, int, float, float]:
    """The point nearest the origin on the edges and triangles that have `new`: two other rows, and their weights."""
    best, first, second, s, t = new, -1, -1, 0.0, 0.0
    for i in range(count):
        e = v.sub(v.load_row(simplex, i), new)
        share = -v.dot(new, e) / v.dot(e, e)
        point = v.along(new, e, share)
        if 0 < share <= 1 and v.dot(point, point) < v.dot(best, best):
            best, first, second, s, t = point, i, -1, share, 0.0
        for j in range(i):
            f = v.sub(v.load_row(simplex, j), new)
            normal = v.cross(e, f)
            area = v.dot(normal, normal)
            p, q = v.dot(v.cross(f, new), normal) / area, v.dot(v.cross(new, e), normal) / area
            point = v.scale(normal, v.dot(new, normal) / area)
            if p > 0 and q > 0 and p + q <= 1 and v.dot(point, point) < v.dot(best, best):
                best, first, second, s, t = point, i, j, p, q
    return best, first, second, s, t


@inline
def _gjk(a: Convex, b: Convex, points: AnyArray, simplex: AnyArray, way: Vec, lift: Vec) -> tuple[Vec, Vec]:
    """The shortest vector from `b` to `a` moved by `lift`, which must separate them, and where on `b` it starts."""
    count, distance, witness = 0, math.inf, v.ZERO
    for _ in range(_MAX_STEPS):
        on_b = support(b, points, way)
        new = v.sub(v.add(support(a, points, v.scale(way, -1.0)), lift), on_b)
        if count and distance - v.dot(new, way) <= _CONVERGED * distance:
            break
        nearest, first, second, s, t = _nearest_on(simplex, count, new)
        if not v.dot(nearest, nearest) < distance:
            break
        way, distance = nearest, v.dot(nearest, nearest)
        i, j = max(first, 0), max(second, 0)
        one, one_on_b = v.load_row(simplex, i), v.load_row(simplex, _ON_B + i)
        two, two_on_b = v.load_row(simplex, j), v.load_row(simplex, _ON_B + j)
        count, witness = 1 + (first >= 0) + (second >= 0), on_b
        if first >= 0:
            witness = v.along(v.along(on_b, v.sub(one_on_b, on_b), s), v.sub(two_on_b, on_b), t)
        for row in range(count):
            v.store_row(simplex, row, (new, one, two)[row])
            v.store_row(simplex, _ON_B + row, (on_b, one_on_b, two_on_b)[row])
    return way, witness


@routine
def closest(
    a: Convex, b: Convex, points: AnyArray, simplex: AnyArray, hint: Vec, margin: float, skin: float, flat: bool
) -> tuple[Vec, float, Vec]:
    """The normal towards `a`, the gap along it, and the nearest point of `b`. Past `margin`, only a lower bound.

    Overlapping cores are lifted `skin` apart along the best direction so far. Their nearest points
    then give a direction that is no worse, so GJK alone finds depths as well as distances.
    `flat` keeps the normal in the XY plane.
    """
    between = v.sub(a.center, b.center)
    normal, gap = v.Y, -math.inf
    for index in range(8):
        if index < 3:
            way = b.half if b.kind == TRIANGLE else b.axes[index]
        elif index < 6:
            way = v.unit(v.cross(a.axes[1], b.axes[1])) if a.kind == CAPSULE and index == 4 else a.axes[index - 3]
        else:
            way = v.unit(between) if index == 6 else hint
        if flat:
            way = v.unit((way[0], way[1], 0.0)) if way[0] or way[1] else v.Y
        if index < 7 and v.dot(way, between) < 0:
            way = v.scale(way, -1.0)
        found = separation(a, b, points, way)
        if v.dot(way, way) > 0.5 and found > gap + 1e-6 * skin:
            normal, gap = way, found
            if gap > margin:
                return normal, gap, v.ZERO
    witness = v.ZERO
    for _ in range(_MAX_ROUNDS):
        lift = max(skin - gap, 0.0)
        way, witness = _gjk(a, b, points, simplex, normal, v.scale(normal, lift))
        way = v.unit((way[0], way[1], 0.0 if flat else way[2]))
        found = separation(a, b, points, way)
        if not (found > gap + 1e-3 * skin and v.dot(way, way) > 0.5):
            break
        normal, gap = way, found
        if lift == 0:
            break
    return normal, gap, witness

"""Convex shapes as cores with a radius: their support points, and their faces in a given direction."""

import math
from typing import NamedTuple

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, routine
from ancon_xpbd._kernels.vectors import Matrix, Vec
from ancon_xpbd._layout import BOX, CYLINDER, HULL, SPHERE, TRIANGLE

MAX_CORNERS = 16  # The most corners of a face. A face with more is simplified.
_CAP_CORNERS = 8
_LEVEL = 0.02  # The sine of the tilt below which a cylinder's cap has no lowest side worth following.


class Convex(NamedTuple):
    kind: int
    center: Vec
    axes: Matrix  # For a triangle, its corners.
    half: Vec  # For a triangle, its normal on the side of the other shape.
    span: tuple[int, int, int, int]


@routine
def support(shape: Convex, points: AnyArray, way: Vec) -> Vec:
    """The point of the core that is farthest along `way`."""
    x, y, z = local = v.project(shape.axes, way)
    if shape.kind == TRIANGLE:
        return shape.axes[0] if x >= y and x >= z else shape.axes[1] if y >= z else shape.axes[2]
    half = shape.half
    found = math.copysign(half[0], x), math.copysign(half[1], y), math.copysign(half[2], z)
    if shape.kind == CYLINDER:
        out = half[0] / (math.sqrt(x * x + z * z) + 1e-100)
        found = x * out, found[1], z * out
    elif shape.kind == HULL:
        best = -math.inf
        for index in range(shape.span[0], shape.span[1]):
            point = v.load_row(points, index)
            if v.dot(point, local) > best:
                best, found = v.dot(point, local), point
    return v.add(shape.center, v.combine(shape.axes, found))


@inline
def _box_face(half: Vec, way: Vec, out: AnyArray) -> Vec:
    x, y, z = v.absolute(way)
    normal, across, up = (v.X, v.Y, v.Z) if x >= y and x >= z else (v.Y, v.Z, v.X) if y >= z else (v.Z, v.X, v.Y)
    normal = v.scale(normal, math.copysign(1.0, v.dot(normal, way)))
    for index in range(4):
        corner = v.along(v.along(normal, across, 1.0 if index < 2 else -1.0), up, 1.0 if 0 < index < 3 else -1.0)
        v.store_row(out, index, v.times(corner, half))
    return normal


@routine
def feature(shape: Convex, points: AnyArray, faces: AnyArray, way: Vec, out: AnyArray) -> tuple[int, Vec]:
    """Write the corners of the face, edge or point that faces along `way`. Returns their count, and a face's normal."""
    if shape.kind == TRIANGLE:
        for index in range(3):
            v.store_row(out, index, shape.axes[index])
        return 3, shape.half
    x, y, z = local = v.project(shape.axes, way)
    radius, height, _ = shape.half
    count, normal = 2, v.ZERO
    if shape.kind == BOX:
        count, normal = 4, _box_face(shape.half, local, out)
    elif shape.kind == HULL:
        best, chosen = -math.inf, shape.span[2]
        for index in range(shape.span[2], shape.span[3]):
            facing = v.dot(v.load(faces[index].normal), local)
            if facing > best:
                best, chosen = facing, index
        count, normal = faces[chosen].count, v.load(faces[chosen].normal)
        for index in range(count):
            v.store_row(out, index, v.load_row(points, shape.span[0] + faces[chosen].first + index))
    elif shape.kind == CYLINDER and y * y > 0.5:
        count, normal = _CAP_CORNERS, (0.0, math.copysign(1.0, y), 0.0)
        start = math.atan2(z, x) if x * x + z * z > _LEVEL**2 else 0.0
        for index in range(count):
            angle = start + index * 2 * math.pi / count
            v.store_row(out, index, (radius * math.cos(angle), height * normal[1], radius * math.sin(angle)))
    else:  # The side of a cylinder, or the core of a capsule or a sphere.
        side = v.scale(v.unit((x, 0.0, z)), radius)
        v.store_row(out, 0, v.along(side, v.Y, height))
        v.store_row(out, 1, v.along(side, v.Y, -height))
        count = 1 if shape.kind == SPHERE else 2
    for index in range(count):
        v.store_row(out, index, v.add(shape.center, v.combine(shape.axes, v.load_row(out, index))))
    return count, v.combine(shape.axes, normal)

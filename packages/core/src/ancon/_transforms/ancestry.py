"""One row's pose in the world, computed from its ancestors at the moment that it is read.

A read walks up the nearest ancestors. For those beyond, as in a rope of a thousand links, it uses
a cache, so that reading every link takes time in proportion to their number.
"""

import math

from pyglm import glm
from pyglm.glm import mat4, quat, vec3

from ancon._math.rotations import mirrored
from ancon._transforms.columns import ROOT, Columns, WorldPose
from ancon._transforms.watch import report_writes

# How many ancestors a read walks. A typical skeleton is shallower, so it never pays for the cache.
_NEAREST = range(16)
_ROOT_POSE = WorldPose(mat4(), quat(), vec3(1), flat=False)


def local_matrix(columns: Columns, row: int) -> mat4:
    matrix: mat4 = glm.scale(glm.mat4_cast(columns.rotation[row]), columns.scale[row])
    matrix[3] = glm.vec4(columns.position[row], 1)
    return matrix


def point_to_world(columns: Columns, row: int, point: vec3) -> vec3:
    for _ in _NEAREST:
        if row == ROOT:
            return point
        point = columns.position[row] + columns.rotation[row] * (columns.scale[row] * point)
        row = columns.parent[row]
    return _cached(columns, row).matrix * point


def world_rotation(columns: Columns, row: int) -> quat:
    rotation: quat = columns.rotation[row]
    for _ in _NEAREST:
        if (row := columns.parent[row]) == ROOT:
            return rotation
        rotation = glm.normalize(columns.rotation[row] * mirrored(rotation, columns.scale[row]))
    above = _cached(columns, columns.parent[row])
    return glm.normalize(above.rotation * mirrored(rotation, above.signs))


def world_matrix(columns: Columns, row: int) -> mat4:
    matrix = local_matrix(columns, row)
    for _ in _NEAREST:
        if (row := columns.parent[row]) == ROOT:
            return matrix
        matrix = local_matrix(columns, row) * matrix
    return _cached(columns, columns.parent[row]).matrix * matrix


def rotation_to_local(columns: Columns, parent: int, rotation: quat) -> quat:
    """What a child of `parent` must hold, to have `rotation` in the world."""
    if parent == ROOT:
        return rotation
    if columns.parent[parent] == ROOT:
        return mirrored(glm.conjugate(columns.rotation[parent]) * rotation, columns.scale[parent])
    lineage = []
    for _ in _NEAREST:
        if parent == ROOT:
            break
        lineage.append(parent)
        parent = columns.parent[parent]
    else:
        above = _cached(columns, parent)
        rotation = mirrored(glm.conjugate(above.rotation) * rotation, above.signs)
    for row in reversed(lineage):
        rotation = mirrored(glm.conjugate(columns.rotation[row]) * rotation, columns.scale[row])
    return rotation


def is_flat(columns: Columns, row: int) -> bool:
    """Whether a scale at or above it is zero."""
    for _ in _NEAREST:
        if row == ROOT:
            return False
        if not all(columns.scale[row]):
            return True
        row = columns.parent[row]
    return _cached(columns, row).flat


def _cached(columns: Columns, row: int) -> WorldPose:
    report_writes(columns)
    cache, missing = columns.world_poses, []
    while row != ROOT and row not in cache:
        missing.append(row)
        row = columns.parent[row]
    pose = cache.get(row, _ROOT_POSE)
    for row in reversed(missing):
        scale = columns.scale[row]
        pose = cache[row] = WorldPose(
            pose.matrix * local_matrix(columns, row),
            glm.normalize(pose.rotation * mirrored(columns.rotation[row], pose.signs)),
            pose.signs * vec3(*(math.copysign(1, part) for part in scale)) if min(scale) < 0 else pose.signs,
            pose.flat or not all(scale),
        )
    return pose

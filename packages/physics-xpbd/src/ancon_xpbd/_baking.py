"""Hulls and meshes in the form that the kernels read."""

import numpy as np

from ancon import AnyArray
from ancon_physics.solver import Hull, TriMesh
from ancon_xpbd._kernels import tree
from ancon_xpbd._kernels.convex import MAX_CORNERS
from ancon_xpbd._layout import FACE, TRIANGLE_RECORD, pair_keys

_COPLANAR = 1e-7  # One minus the cosine between triangles of one face, whose corners were rounded to float32.


def bake_hull(hull: Hull) -> tuple[AnyArray, AnyArray]:
    """Its points followed by the corners of each face, and the faces, in which coplanar triangles are one."""
    points = np.asarray(hull.points, np.float64)
    normals = _normals(points[hull.triangles])
    left = np.linalg.norm(normals, axis=1) > 0.5
    outlines, faces, first = [points], [], len(points)
    while left.any():
        normal = normals[left.argmax()]
        same = left & (normals @ normal > 1 - _COPLANAR)
        left &= ~same
        corners = points[np.unique(hull.triangles[same])]
        spokes = corners - corners.mean(axis=0)
        corners = corners[np.arctan2(spokes @ np.cross(normal, spokes[0]), spokes @ spokes[0]).argsort()]
        count = min(len(corners), MAX_CORNERS)
        outlines.append(corners[np.arange(count) * len(corners) // count])
        faces.append((normal, first, count))
        first += count
    return np.concatenate(outlines), np.array(faces, FACE)


def bake_mesh(mesh: TriMesh) -> tuple[AnyArray, AnyArray]:
    """Its triangles, and the tree over them."""
    triangles = np.zeros(len(mesh.triangles), TRIANGLE_RECORD)
    corners = triangles["corners"] = mesh.points[mesh.triangles]
    triangles["bends"] = _bends(mesh, _normals(corners.astype(np.float64)).astype(np.float32))
    return triangles, tree.build(np.hstack((corners.min(axis=1), corners.max(axis=1)), dtype=np.float64))


def _normals(corners: AnyArray) -> AnyArray:
    return _units(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def _units(vectors: AnyArray) -> AnyArray:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30))


def _bends(mesh: TriMesh, normals: AnyArray) -> AnyArray:
    """The bend past each edge, (n, 2, 3). It is 1 for an edge with no neighbour, or with a convex bend of 90 degrees or
    more.
    """
    starts = mesh.triangles.astype(np.int64).ravel()
    ends = np.roll(mesh.triangles, -1, axis=1).astype(np.int64).ravel()
    keys = pair_keys(starts, ends)
    order = keys.argsort(kind="stable")
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    outward = _units(np.cross(mesh.points[ends] - mesh.points[starts], normals.repeat(3, axis=0)))
    bends = np.ones((2, len(keys)), np.float32)
    for own, other in ((order[shared], order[shared + 1]), (order[shared + 1], order[shared])):
        fall = np.einsum("ij,ij->i", outward[other], normals[own // 3])
        folded = np.einsum("ij,ij->i", outward[other], outward[own]) > 0
        for side, sine in zip(bends, (fall, -fall), strict=True):
            side[own] = np.minimum(side[own], np.where(folded & (sine > 0), 1, sine))
    return bends.reshape(2, -1, 3).transpose(1, 0, 2)

"""The large flat faces of shapes, in their own space."""

import itertools
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from pyglm.glm import dot, mat4, vec4

from ancon import AnyArray, vec3
from ancon_physics.solver import Box, Hull, TriMesh

Faceted = Box | Hull | TriMesh
MAX_TRIANGLES = 20_000  # Finding the faces of this many takes some tens of milliseconds.
_MAX_FACES = 12  # The most faces kept for one shape, largest first.
_FEW = 6  # Up to this many polygons, testing each is quicker than an array pass.
_SLACK = 0.002  # Metres by which a point may miss a face.
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_QUADS = np.array(((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)))


class Face(NamedTuple):
    normal: vec3
    point: vec3
    edges: AnyArray | list[mat4]
    """(polygons, sides, 4): planes that face into each polygon. Or if there are few, those as rows of matrices."""
    samples: list[vec3]
    """Points just inside some of its corners."""

    def covers(self, point: vec3) -> bool:
        if isinstance(self.edges, list):
            place = vec4(point, 1)
            return any(min(sides * place) >= -_SLACK for sides in self.edges)
        return bool((self.edges @ np.array((*point, 1.0))).min(axis=1).max() >= -_SLACK)


class Facets(NamedTuple):
    faces: list[Face]
    divided: bool
    """Whether it has walls inside, as a mesh that was gathered from several tiles does."""


_of_meshes: WeakKeyDictionary[Hull | TriMesh, Facets] = WeakKeyDictionary()
_bounds: WeakKeyDictionary[Hull | TriMesh, tuple[vec3, vec3]] = WeakKeyDictionary()


def bounds(shape: Faceted) -> tuple[vec3, vec3]:
    """The middle and the half size of the box around it."""
    if isinstance(shape, Box):
        return vec3(), vec3(shape.half_size)
    if shape not in _bounds:
        low, high = (vec3(*corner.tolist()) for corner in (shape.points.min(axis=0), shape.points.max(axis=0)))
        _bounds[shape] = (low + high) / 2, (high - low) / 2
    return _bounds[shape]


def facets(shape: Faceted) -> Facets:
    if isinstance(shape, Box):
        return _of_box(shape)
    if shape not in _of_meshes:
        sides = np.sort(np.stack((shape.triangles, np.roll(shape.triangles, 1, axis=1)), axis=-1)).astype(np.int64)
        divided = np.unique(sides[..., 0] << 32 | sides[..., 1], return_counts=True)[1].max() > 2
        _of_meshes[shape] = Facets(_faces(shape.points.astype(np.float64)[shape.triangles]), bool(divided))
    return _of_meshes[shape]


def encloses(shape: Faceted, point: vec3) -> bool:
    """Whether a point is within its bounds and behind all of its large faces."""
    center, half = bounds(shape)
    if max(abs(point - center) - half) > _SLACK:
        return False
    return isinstance(shape, Box) or all(dot(point - face.point, face.normal) < _SLACK for face in facets(shape).faces)


@lru_cache(maxsize=256)
def _of_box(box: Box) -> Facets:
    return Facets(_faces((_CORNERS * box.half_size)[_QUADS]), False)


def _faces(polygons: AnyArray) -> list[Face]:
    """From (n, corners, 3), each anticlockwise from outside."""
    sides = np.roll(polygons, -1, axis=1) - polygons
    normals = np.cross(sides[:, 0], sides[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    polygons, sides, normals, areas = polygons[areas > 0], sides[areas > 0], normals[areas > 0], areas[areas > 0]
    normals /= areas[:, None]
    planes = np.column_stack((normals, np.einsum("ij,ij->i", normals, polygons[:, 0])))
    groups = np.unique(np.round(planes * 1000).astype(np.int64), axis=0, return_inverse=True)[1].ravel()
    inward = np.cross(normals[:, None], sides / np.linalg.norm(sides, axis=2, keepdims=True))
    edges = np.concatenate((inward, -(inward * polygons).sum(axis=2, keepdims=True)), axis=2)
    faces = []
    for group in np.argsort(-np.bincount(groups, areas), kind="stable")[:_MAX_FACES]:
        members = np.flatnonzero(groups == group)
        first = members[areas[members].argmax()]
        corners = polygons[members[:2]]
        samples = (corners * 0.9 + corners.mean(axis=1, keepdims=True) * 0.1).reshape(-1, 3).tolist()
        normal, point = vec3(*normals[first].tolist()), vec3(*polygons[first, 0].tolist())
        own = edges[members]
        few = len(own) <= _FEW and [mat4(*one[[0, 1, 2, -1]].T.ravel().tolist()) for one in own]
        faces.append(Face(normal, point, few or own, [vec3(*sample) for sample in samples]))
    return faces

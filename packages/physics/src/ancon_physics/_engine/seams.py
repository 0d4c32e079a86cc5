"""Seams: where a flat face of one static collider continues into another's, as those of floor tiles do.

A solver treats each collider alone, so a body that slides over a seam strikes the next tile's buried edge or side (a
ghost collision). This module tells such a contact from a real one. A collider is examined when it is first touched. A
kinematic body's colliders count for as long as it stands still.
"""

import copy
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
from pyglm import glm
from pyglm.glm import dot

from ancon import AnyArray, ColumnStore, Floats, Rows, column, quat, vec3
from ancon_physics._engine.faces import MAX_TRIANGLES, Face, Faceted, bounds, encloses, facets
from ancon_physics._rapier.trees import Owner
from ancon_physics.solver import BodySpec, Box, Hull, Part, TriMesh

_LEVEL = 0.002  # Metres by which two faces may differ in height.
_WIDEST = 0.01  # The widest gap between them, in metres.
_DEEPEST = 0.05  # Metres. A contact further under a face than this is left as it is.
HIGHEST = 0.005  # The same limit above a face. Solvers pad shapes by less.
_PARALLEL = 0.99999  # The cosine of a quarter of a degree.
_SETTLING = 15  # Steps for which a kinematic body must have stood still, and at most twice that.
_FEW = 16  # After changes to more colliders than this, all are examined again.


class _Tile(NamedTuple):
    owner: Owner
    shape: Faceted
    position: vec3
    rotation: quat

    def local(self, point: vec3) -> vec3:
        return glm.conjugate(self.rotation) * (point - self.position)


class Plane(NamedTuple):
    """A face's plane in world space, with the faces that continue it."""

    normal: vec3
    offset: float
    beyond: list[tuple[Face, _Tile]]


class _Tiles(ColumnStore[_Tile]):
    centers: Floats = column(np.float32, 3, fill=np.nan, order="F")
    halves: Floats = column(np.float32, 3, fill=None, order="F")
    convex: AnyArray = column(np.bool_, fill=None)

    def touching(self, row: int) -> Rows:
        apart = np.abs(self.centers[: self.count] - self.centers[row]) - self.halves[: self.count]
        return np.flatnonzero((apart <= self.halves[row] + _WIDEST).all(axis=1))


class Seams:
    """With `triangles`, the edges within every mesh count as seams too, for a solver that catches on those."""

    def __init__(self, *, triangles: bool = False) -> None:
        self._triangles = triangles
        self._tiles = _Tiles()
        self._rows: dict[int, dict[int, int]] = {}  # By body, then by part.
        self._changes: dict[int, tuple[BodySpec, Sequence[float]] | None] = {}
        self._planes: dict[Owner, list[Plane]] = {}
        self._moving: set[int] = set()  # Kinematic bodies that moved in this run of `_SETTLING` steps.
        self._moved: set[int] = set()  # Those that moved in the run before.
        self._steps = 0

    def copy(self) -> "Seams":
        twin = copy.copy(self)
        twin._tiles, twin._rows = self._tiles.copy(), self._rows.copy()
        twin._changes, twin._planes = self._changes.copy(), self._planes.copy()
        twin._moving, twin._moved = self._moving.copy(), self._moved.copy()
        return twin

    def put(self, body: int, spec: BodySpec, pose: Sequence[float]) -> None:
        """Record a body that was added, changed or moved. `pose` is a position, then w, x, y, z."""
        self._changes[body] = spec, pose

    def disturb(self, bodies: Set[int]) -> None:
        """Note that kinematic bodies moved. They have no seams until `settled` names them."""
        if fresh := bodies - self._moving:
            for body in sorted(fresh - self._moved):
                self.remove(body)
            self._moving.update(fresh)

    def settled(self) -> list[int]:
        """Call before each step. Returns the bodies that now stand still again, for the caller to `put`."""
        self._steps += 1
        if self._steps % _SETTLING:
            return []
        still, self._moved, self._moving = self._moved - self._moving, self._moving, set()
        return sorted(still)

    def remove(self, body: int) -> None:
        self._moving.discard(body)
        self._moved.discard(body)
        if body in self._rows:
            self._changes[body] = None
        else:
            self._changes.pop(body, None)

    def refresh(self) -> list[Owner]:
        """Apply the changes. Returns the colliders that had been examined and must be examined again."""
        if not self._changes:
            return []
        changes, self._changes, outdated = self._changes, {}, []
        if len(changes) > _FEW:
            outdated, self._planes = list(self._planes), {}
        for body, change in changes.items():
            for row in self._rows.pop(body, {}).values():
                outdated += self._forget_around(row)
                self._tiles.remove_row(row)
            if change is not None:
                spec, pose = change
                parts = [(index, part) for index, part in enumerate(spec.parts) if is_tile(part)]
                self._rows[body] = {index: self._add((body, index), part, pose) for index, part in parts}
                for row in self._rows[body].values():
                    outdated += self._forget_around(row)
        return sorted(outdated)

    def planes(self, owner: Owner) -> list[Plane]:
        """Those of its faces that have seams."""
        planes = self._planes.get(owner)
        if planes is None:
            row = self._rows.get(owner[0], {}).get(owner[1])
            planes = self._planes[owner] = [] if row is None else self._examine(row)
        return planes

    def _add(self, owner: Owner, part: Part, pose: Sequence[float]) -> int:
        shape, tiles, turn = part.shape, self._tiles, quat(*pose[3:])
        assert isinstance(shape, Faceted)
        tile = _Tile(owner, shape, vec3(*pose[:3]) + turn * part.position, turn * part.rotation)
        (center, half), axes, row = bounds(shape), glm.mat3_cast(tile.rotation), tiles.add_row(tile)
        tiles.centers[row] = tuple(tile.position + tile.rotation * center)
        tiles.halves[row] = tuple(abs(axes[0]) * half.x + abs(axes[1]) * half.y + abs(axes[2]) * half.z)
        tiles.convex[row] = not isinstance(shape, TriMesh)
        return row

    def _forget_around(self, row: int) -> list[Owner]:
        if not self._planes:
            return []
        owners = [self._tile(other).owner for other in self._tiles.touching(row).tolist()]
        return [owner for owner in owners if self._planes.pop(owner, None) is not None]

    def _examine(self, row: int) -> list[Plane]:
        tiles, tile, planes = self._tiles, self._tile(row), []
        own, near = facets(tile.shape), tiles.touching(row)
        near = near if own.divided or (self._triangles and isinstance(tile.shape, TriMesh)) else near[near != row]
        centers, halves, convex = tiles.centers[near], tiles.halves[near], tiles.convex[near]
        for face in own.faces if len(near) else ():
            normal, offset = _plane(face, tile)
            # Their boxes rule out most of what merely stands on a floor, or in it.
            middles, reaches = centers @ tuple(normal) - offset, halves @ tuple(abs(normal))
            tops, bottoms = middles + reaches, middles - reaches
            level = np.abs(tops) <= _LEVEL
            spanning = (tops > 0) & (bottoms < -_LEVEL) & ~(convex & (max(abs(normal)) > _PARALLEL))
            beyond = [
                (other, neighbour)
                for neighbour in map(self._tile, near[level | spanning].tolist())
                for other in facets(neighbour.shape).faces
                if dot(neighbour.rotation * other.normal, normal) > _PARALLEL
                and abs(dot(neighbour.position + neighbour.rotation * other.point, normal) - offset) <= _LEVEL
            ]
            if beyond and not self._buried(face, tile, near[(tops > _LEVEL) & (bottoms <= _WIDEST) & (near != row)]):
                own_edges = [(face, tile)] * isinstance(tile.shape, TriMesh)  # Between its triangles.
                planes.append(Plane(normal, offset, beyond + own_edges))
        return planes

    def _buried(self, face: Face, tile: _Tile, rows: Rows) -> bool:
        """Whether others cover all of a face, as they do the sides of a tile in the middle of a floor."""
        for sample in face.samples:
            point = tile.position + tile.rotation * (sample + face.normal * _WIDEST)
            holds = (np.abs(self._tiles.centers[rows] - tuple(point)) <= self._tiles.halves[rows] + _LEVEL).all(axis=1)
            if not any(encloses(other.shape, other.local(point)) for other in map(self._tile, rows[holds].tolist())):
                return False
        return True

    def _tile(self, row: int) -> _Tile:
        return self._tiles.owners[row]  # type: ignore[return-value]


def is_tile(part: Part) -> bool:
    """Whether a part of a body that is not dynamic can have seams."""
    shape = part.shape
    faceted = isinstance(shape, Box) or (isinstance(shape, Hull | TriMesh) and len(shape.triangles) <= MAX_TRIANGLES)
    return faceted and not part.sensor


def lies_flat(planes: list[Plane], normal: vec3) -> bool:
    """Whether a contact with this `normal` is perpendicular to all the planes, as most are, and so in no seam."""
    for plane in planes:  # noqa: SIM110  A generator would double the cost.
        if abs(dot(normal, plane.normal)) < _PARALLEL:
            return False
    return True


def facing(planes: list[Plane], normal: vec3, center: vec3) -> list[Plane]:
    """Those that a contact with this outward `normal` may belong to instead, for a body whose middle is `center`."""
    return [one for one in planes if dot(center, one.normal) > one.offset and abs(dot(normal, one.normal)) < _PARALLEL]


def true_plane(planes: list[Plane], normal: vec3, points: Sequence[vec3], leeway: float = 1.0) -> Plane | None:
    """Of those that are `facing`, the one in whose seam the contact `points` of a static collider lie, if any.

    `leeway` multiplies how far from it they may be.
    """
    for plane in planes:
        heights = [dot(point, plane.normal) - plane.offset for point in points]
        if not heights or min(heights) < -_DEEPEST * leeway or max(heights) > HIGHEST * leeway:
            continue
        step = glm.normalize(normal - plane.normal * dot(normal, plane.normal)) * _WIDEST
        for point, height in zip(points, heights, strict=True):
            past = point - plane.normal * height + step
            if any(face.covers(tile.local(past)) for face, tile in plane.beyond):
                return plane
    return None


def _plane(face: Face, tile: _Tile) -> tuple[vec3, float]:
    normal = tile.rotation * face.normal
    return normal, dot(normal, tile.position + tile.rotation * face.point)

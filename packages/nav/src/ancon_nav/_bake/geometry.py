"""The triangles that a bake starts from."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, cast
from weakref import ref

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike, Entity, LayerMask, World, check
from ancon_nav._bake.settings import MAX_COORDINATE
from ancon_nav._errors import NavigationError
from ancon_scene import Mesh, MeshRenderer, SkinnedMeshRenderer

Piece: TypeAlias = tuple[AnyArray, AnyArray]
MAX_TRIANGLES = 2**23  # At about 250 bytes each.
_MIN_CACHED_TRIANGLES = 1000  # The checked form of a piece this large is cached for as long as its arrays live.


class Triangles(NamedTuple):
    corners: AnyArray
    """(3 axes, 3 corners, m), in metres."""
    solid: AnyArray
    """(m,): whether each is a face of a closed piece."""
    low: AnyArray
    """(3, m)."""
    high: AnyArray

    def within(self, low: ArrayLike, high: ArrayLike) -> "Triangles":
        """The triangles that may touch a box."""
        touching = (self.high >= np.array(low)[:, None]) & (self.low <= np.array(high)[:, None])
        chosen = np.flatnonzero(touching[0] & touching[1] & touching[2])
        return self if len(chosen) == len(self.solid) else Triangles(*(array.take(chosen, -1) for array in self))


class Gatherer:
    """Joins pieces into one set of triangles."""

    def __init__(self) -> None:
        self._large: dict[tuple[int, int], tuple[Triangles, list[object]]] = {}  # By the ids of its two arrays.

    def gather(self, pieces: Iterable[Piece], low: ArrayLike, high: ArrayLike) -> Triangles:
        """The triangles that may touch a box."""
        small, found = [], []
        for points, indices in pieces:
            key = id(points), id(indices)
            if key not in self._large:
                corners = _corners(points, indices)
                if corners.shape[2] < _MIN_CACHED_TRIANGLES:
                    small.append(corners)
                    continue
                forget = partial(_forget, self._large, key)
                self._large[key] = _joined([corners]), [ref(points, forget), ref(indices, forget)]
            found.append(self._large[key][0].within(low, high))
        found.append(_joined(small).within(low, high))
        return Triangles(*(np.concatenate(arrays, axis=-1) for arrays in zip(*found, strict=True)))


def _forget(table: dict[tuple[int, int], Any], key: tuple[int, int], _: object) -> None:
    table.pop(key, None)


def listed(pieces: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[Piece]:
    """The pieces as arrays. Too many triangles are refused here, before any work is done on them."""
    found, count = [], 0
    for points, indices in pieces:
        triangles = np.asanyarray(indices)
        if triangles.shape[1:] != (3,) or triangles.dtype.kind not in "iu":
            raise ArgumentError(
                f"The triangles to bake from must be (m, 3) whole numbers, not {triangles.shape} of {triangles.dtype}."
            )
        if (count := count + len(triangles)) > MAX_TRIANGLES:
            raise NavigationError(
                f"There are more than {MAX_TRIANGLES:,} triangles to bake from, which is the limit. Give bake() "
                "bounds around the part that agents use, or simpler shapes."
            )
        fits = isinstance(points, np.ndarray) and points.shape[1:] == (3,) and points.dtype.kind == "f"
        found.append((cast(AnyArray, points) if fits else _checked_points(points), triangles))
    return found


def extent_of(pieces: Sequence[Piece]) -> tuple[AnyArray, AnyArray]:
    """The corners of the box around the large pieces' points, which is far quicker to find than their triangles."""
    large = [points.T for points, triangles in pieces if len(triangles) >= _MIN_CACHED_TRIANGLES and len(points)]
    ends = np.array([[(axis.min(), axis.max()) for axis in points] for points in large] or np.zeros((1, 3, 2)))
    ends = np.where(np.abs(ends) <= MAX_COORDINATE, ends, 0)  # `gather` reports points that are out of range.
    return ends[..., 0].min(axis=0), ends[..., 1].max(axis=0)


def rendered(tops: Sequence[Entity], layers: LayerMask, low: AnyArray, high: AnyArray) -> Iterator[Piece]:
    """The meshes on and below some entities that may touch a box. Skinned ones move, so are no part of the level."""
    level = {top for top in tops if top.alive}
    for renderer, matrix in _near(next(iter(level)).world, low, high) if level else ():
        entity, mesh = renderer.entity, renderer.mesh
        above: Entity | None = entity
        while above is not None and above not in level:
            above = above.parent
        counts = above is not None and entity.active_in_hierarchy and entity.layer in layers
        if counts and mesh.topology == "triangles" and not isinstance(renderer, SkinnedMeshRenderer):
            mirrored = np.linalg.det(matrix) < 0
            yield mesh.positions @ matrix[:3, :3].T + matrix[:3, 3], mesh.indices[:, :: -1 if mirrored else 1]


def _near(world: World, low: AnyArray, high: AnyArray) -> Iterator[tuple[MeshRenderer, AnyArray]]:
    """The renderers that may touch a box, each with its matrix.

    A re-bake needs a few of thousands, so they are filtered in one pass.
    """
    renderers, numbers = world.components(MeshRenderer), dict[Mesh, int]()
    matrices = world.table.world_matrices(np.array([one.entity.row for one in renderers], np.intp)).astype(np.float64)
    which = np.array([numbers.setdefault(one.mesh, len(numbers)) for one in renderers], np.intp)
    boxes = np.array([(*mesh.bounds.center, 1, *mesh.bounds.size) for mesh in numbers]).reshape(-1, 7).take(which, 0)
    middles = np.einsum("nij,nj->ni", matrices[:, :3], boxes[:, :4])
    halves = np.einsum("nij,nj->ni", np.abs(matrices[:, :3, :3]), boxes[:, 4:]) * 0.501 + 0.01  # Room for rounding.
    apart = (middles + halves < low) | (middles - halves > high)
    return ((renderers[at], matrices[at]) for at in np.flatnonzero(~apart.any(axis=1)).tolist())


def normals_of(corners: AnyArray) -> AnyArray:
    """(3, m), each as long as twice its triangle's area."""
    (ax, ay, az), (bx, by, bz) = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return np.array((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))


def _checked_points(points: ArrayLike) -> AnyArray:
    return check.array(points, "The points to bake from", (None, 3), np.float64)


def _corners(points: AnyArray, triangles: AnyArray) -> AnyArray:
    cloud = _checked_points(points)
    if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(cloud):
        raise ArgumentError(f"A triangle to bake from has an index outside its {len(cloud)} points. Check its mesh.")
    if np.abs(cloud).max(initial=0) > MAX_COORDINATE:
        raise ArgumentError(f"Something to bake from reaches past {MAX_COORDINATE:g} m. Check its position and scale.")
    return cloud.T.take(triangles.T.astype(np.intp), 1)


def _joined(pieces: list[AnyArray]) -> Triangles:
    corners = np.concatenate([np.zeros((3, 3, 0)), *pieces], axis=2)
    owners = np.repeat(np.arange(len(pieces)), np.array([piece.shape[2] for piece in pieces], np.intp))
    normals = normals_of(corners)
    # The faces of a closed surface cancel out. Its volume is positive unless it faces inwards, as a room does.
    gap = sum(np.abs(np.bincount(owners, part, len(pieces))) for part in normals)
    area = np.bincount(owners, np.abs(normals).sum(axis=0), len(pieces))
    volume = np.bincount(owners, normals[1] * corners[1].sum(axis=0), len(pieces))
    solid = (gap <= 1e-6 * area) & (volume > 1e-6 * area)
    return Triangles(corners, solid.take(owners), corners.min(axis=1), corners.max(axis=1))

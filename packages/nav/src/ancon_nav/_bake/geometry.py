"""The triangles that a bake starts from."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike, Entity, LayerMask, check
from ancon_nav._bake.settings import FARTHEST
from ancon_scene import MeshRenderer, SkinnedMeshRenderer

Piece: TypeAlias = tuple[ArrayLike, ArrayLike]
_LARGE = 1000  # Triangles. From here it pays to keep a piece's checked form for the next bake.


class Triangles(NamedTuple):
    corners: AnyArray
    """(3 axes, 3 corners, m), in metres."""
    solid: AnyArray
    """(m,): whether each is a face of a closed piece."""
    low: AnyArray
    """(3, m)."""
    high: AnyArray

    def within(self, low: ArrayLike, high: ArrayLike) -> "Triangles":
        """Those that may touch a box."""
        touching = (self.high >= np.array(low)[:, None]) & (self.low <= np.array(high)[:, None])
        chosen = np.flatnonzero(touching[0] & touching[1] & touching[2])
        return self if len(chosen) == len(self.solid) else Triangles(*(array.take(chosen, -1) for array in self))


class Gatherer:
    """Joins pieces into one set of triangles."""

    def __init__(self) -> None:
        self._large: dict[tuple[int, int], tuple[Piece, Triangles]] = {}  # Holding a piece keeps its ids its own.

    def gather(self, pieces: Iterable[Piece], low: ArrayLike, high: ArrayLike) -> Triangles:
        """The triangles that may touch a box."""
        small, found, large = [], [], {}
        for points, indices in pieces:
            key = id(points), id(indices)
            if key not in self._large:
                corners = _corners(points, indices)
                if corners.shape[2] < _LARGE:
                    small.append(corners)
                    continue
                self._large[key] = (points, indices), _joined([corners])
            large[key] = self._large[key]
            found.append(large[key][1].within(low, high))
        self._large = large
        found.append(_joined(small).within(low, high))
        return Triangles(*(np.concatenate(arrays, axis=-1) for arrays in zip(*found, strict=True)))


def rendered(entities: Iterable[Entity], layers: LayerMask) -> Iterator[Piece]:
    """The meshes on and below the entities. Skinned ones move, so they are no part of the level."""
    below = [entity for entity in entities if entity.alive and entity.active_in_hierarchy]
    for entity in below:
        below += [child for child in entity.children if child.active]
        for renderer in entity.get_all(MeshRenderer) if entity.layer in layers else ():
            mesh = renderer.mesh
            if mesh.topology == "triangles" and not isinstance(renderer, SkinnedMeshRenderer):
                matrix = np.array(entity.transform.world_matrix, np.float64)
                mirrored = np.linalg.det(matrix) < 0
                yield mesh.positions @ matrix[:3, :3].T + matrix[:3, 3], mesh.indices[:, :: -1 if mirrored else 1]


def normals_of(corners: AnyArray) -> AnyArray:
    """(3, m), each as long as twice its triangle's area."""
    (ax, ay, az), (bx, by, bz) = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return np.array((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))


def _corners(points: ArrayLike, indices: ArrayLike) -> AnyArray:
    cloud = check.array(points, "The points to bake from", (None, 3), np.float64)
    triangles = np.asarray(indices)
    if triangles.shape[1:] != (3,) or triangles.dtype.kind not in "iu":
        raise ArgumentError(
            f"The triangles to bake from must be (m, 3) whole numbers, not {triangles.shape} of {triangles.dtype}."
        )
    if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(cloud):
        raise ArgumentError(f"A triangle to bake from has an index outside its {len(cloud)} points. Check its mesh.")
    if np.abs(cloud).max(initial=0) > FARTHEST:
        raise ArgumentError(f"Something to bake from reaches past {FARTHEST:g} m. Check its position and scale.")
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

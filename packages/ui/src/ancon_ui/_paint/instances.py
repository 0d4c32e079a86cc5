"""Draws the canvases in the world. Those that are alike are instances of one mesh, culled and sorted one by one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_scene import Draw, StorageBuffer
from ancon_ui._paint.batch import QuadBatch
from ancon_ui._paint.materials import QuadMaterials
from ancon_ui._paint.quads import KINDS, QUAD, Picture

# A longer batch gets its own buffer, so that changes to other batches do not upload it again.
_SHARED_LENGTHS = tuple(records * QUAD.size for records in (32, 256))
_STARTS = 2**24  # An instance's alpha is its offset in the buffer, divided by this. It must match `ui.vert`.
_THINNEST = 1e-3  # Canvas units.
_BLANK = bytes(QUAD.size)


class InstanceKey(NamedTuple):
    """What batches must share to be drawn together."""

    layer: str
    pictures: tuple[Picture, ...]
    has_extras: bool
    order: int
    size: object
    """Every instance runs through as many quads as the longest has, so lengths must be similar."""


def size_class(length: int) -> int | None:
    """A key that is equal for byte lengths that may share a buffer. None for a length that may not."""
    for most in _SHARED_LENGTHS:
        if length <= most:
            return most
    return None


class CanvasInstances:
    """Each batch in the buffer starts with a record of its own: the box around it, and its length."""

    def __init__(self, key: InstanceKey, materials: QuadMaterials) -> None:
        self.key = key
        self.data: dict[QuadBatch, bytes] = {}
        self.ranks: dict[QuadBatch, tuple[tuple[int, int], int]] = {}  # Its canvas's place in the order, and its row.
        self.stale = self.reordered = True
        self.rows: Rows = np.zeros(0, np.intp)
        self._materials = materials
        self._order: list[QuadBatch] = []
        self._buffer = StorageBuffer(np.zeros(0, np.float32))
        self._material = materials.material(
            self._buffer, key.pictures, in_world=True, extras=key.has_extras, order=key.order
        )

    def upload(self) -> None:
        if self.reordered:
            self._order = sorted(self.ranks, key=self.ranks.__getitem__)
            self.rows = np.array([self.ranks[batch][1] for batch in self._order], np.intp)
        self.stale = self.reordered = False
        data: Sequence[bytes] = [b"", *map(self.data.__getitem__, self._order)]
        records = np.frombuffer(bytearray(_BLANK.join(data)), np.float32).reshape(-1, QUAD.size // 4)
        lengths = np.fromiter(map(len, data[1:]), np.intp) // QUAD.size
        starts = (lengths + 1).cumsum() - lengths - 1
        low, size = _boxes(records, starts)
        records[starts, :5] = np.column_stack((low, size, lengths))
        self._buffer.update(records)
        self._mesh = self._materials.mesh(int(lengths.max()))
        self._tints = np.ones((len(starts), 4), np.float32)
        self._tints[:, 3] = starts / _STARTS
        self._boxes = np.zeros((len(starts), 4, 4), np.float32)  # From the mesh's unit square to the canvas.
        self._boxes[:, 0, 0], self._boxes[:, 1, 1], self._boxes[:, :2, 3] = size[:, 0], size[:, 1], low
        self._boxes[:, 2, 2] = self._boxes[:, 3, 3] = 1

    def draw(self, draw: Draw, to_world: Floats) -> None:
        """`to_world` has a matrix for the canvas in each row."""
        matrices, layer = to_world.take(self.rows, 0) @ self._boxes, self.key.layer
        draw.mesh(
            self._mesh,
            self._material,
            matrices,
            tint=self._tints,
            layer=layer,
            cast_shadows=False,
            receive_shadows=False,
        )


def _boxes(records: Floats, starts: AnyArray) -> tuple[Floats, Floats]:
    """The (n, 2) top left and size, on its canvas, of the quads from each start to the next."""
    at = np.flatnonzero(records[:, 19])
    quads = records.take(at, 0).T
    headers = records.take(at - (quads[19] // KINDS).astype(np.intp), 0).T
    edges = quads[:4].reshape(2, 2, -1) + (quads[16:18] + headers[16:18])
    first, last = np.minimum(np.maximum(edges, headers[12:14]), headers[14:16])
    (x, y), (across, down) = (first + last) / 2, (last - first) / 2
    middles = headers[0:2] * x + headers[2:4] * y + headers[8:10]
    reaches = np.abs(headers[0:2]) * across + np.abs(headers[2:4]) * down
    firsts = at.searchsorted(starts)
    low, high = np.minimum.reduceat(middles - reaches, firsts, 1), np.maximum.reduceat(middles + reaches, firsts, 1)
    return low.T, np.maximum(high - low, _THINNEST).T

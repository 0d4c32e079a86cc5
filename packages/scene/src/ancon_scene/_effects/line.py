"""Lines with a width in metres."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ancon import AnyArray, App, ArgumentError, ArrayLike, Floats, Rows, StateError, check, column
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike
from ancon_scene._curves import STEPS
from ancon_scene._effects.ribbons import Ribbon, RibbonTable

MAX_POINTS = 2**16  # Of one line.
MAX_IN_APP = 2**22  # With the gaps between lines, their buffer then stays within 128 MiB.
_MIN_QUADS = 4
_FIRST, _COUNT, _PIECES, _LOOP, _MATRIX = 2, 3, 4, 5, slice(8, 20)  # In `headers`.
_UNMOVED = np.eye(3, 4, dtype=np.float32)


def _checked(value: Any, what: str) -> Floats:
    if hasattr(value, "__len__") and len(value) > MAX_POINTS:
        raise ArgumentError(f"{what} can be at most {MAX_POINTS:,}, not {len(value):,}. Split the line.")
    return check.array(value, what, (None, 3))


class LineTable(RibbonTable["LineRenderer"]):
    """All lines' points, in one array. A line keeps its span there for as long as its points fit."""

    define = "LINE"
    headers: Floats = column(np.float32, 20)
    rooms: Rows = column(np.intp)  # The capacity of its span, in points.
    local: AnyArray = column(np.bool_)
    boxes: Floats = column(np.float32, 2, 3, fill=None)  # The centre and the size, in its `space`.

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.reshaped: set[int] = set()
        self._all: Floats = np.zeros((0, 4), np.float32)
        self._end = 0  # The end of the allocated spans.
        self._synced = 0

    def enter(self, ribbon: "LineRenderer") -> int:
        row = super().enter(ribbon)
        self.reshaped.add(row)
        return row

    def leave(self, row: int) -> None:
        self.reshaped.discard(row)
        super().leave(row)

    def catch_up(self) -> None:
        table = self._app.world.table
        since, self._synced = self._synced, table.sync()
        if not self.reshaped and since == self._synced:
            return
        moved = table.changed(self.entities[: self.count], since)
        if self.reshaped:
            moved[self._read()] = True
        if len(rows := (moved & self.local[: self.count]).nonzero()[0]):
            self.headers[rows, _MATRIX] = table.world_matrices(self.entities.take(rows))[:, :3].reshape(-1, 12)
            self.changed = True

    def shown(self) -> tuple[Rows, Floats, Floats, Rows]:
        rows = (self.headers[: self.count, _COUNT] > 1).nonzero()[0]
        headers, boxes = self.headers.take(rows, 0), self.boxes.take(rows, 0)
        segments, matrices = headers[:, _COUNT] - 1, headers[:, _MATRIX].reshape(-1, 3, 4)
        # A line with few points is subdivided, if its colour or width curves would otherwise be missed between them.
        pieces = self.headers[rows, _PIECES] = np.where(self.bends.take(rows), np.ceil(STEPS / segments), 1)
        quads = 1 << np.frexp(np.maximum(segments * pieces, _MIN_QUADS) - 1)[1]
        centers = np.einsum("nij,nj->ni", matrices[..., :3], boxes[:, 0]) + matrices[..., 3]
        return rows, centers, np.einsum("nij,nj->ni", np.abs(matrices[..., :3]), boxes[:, 1]), quads

    def _read(self) -> Rows:
        """Read the lines whose points have changed, and return their rows."""
        rows = np.array(list(self.reshaped))
        lines = [one for one in map(self.owners.__getitem__, rows.tolist()) if one]
        given = [np.concatenate((one._points, one._points[:1])) if one._closed else one._points for one in lines]
        counts = np.array([*map(len, given)])
        self._make_room(rows, counts)
        self.reshaped, self.changed = set(), True
        self.headers[rows, _COUNT], self.headers[rows, _MATRIX] = counts, _UNMOVED.ravel()
        self.headers[rows, _LOOP], self.local[rows] = (
            [one._closed for one in lines],
            [one._space == "local" for one in lines],
        )
        if np.count_nonzero(counts):
            self._store(rows[counts > 0], counts[counts > 0], np.concatenate(given))
        return rows

    def _make_room(self, rows: Rows, counts: Rows) -> None:
        if not len(grown := (counts > self.rooms.take(rows)).nonzero()[0]):
            return
        rows, counts = rows.take(grown), counts.take(grown)
        needed = self.headers[: self.count, _COUNT].astype(np.intp)
        needed[rows] = counts
        if (total := int(needed.sum())) > MAX_IN_APP:
            raise StateError(f"An app's lines can have {MAX_IN_APP:,} points in all, not {total:,}. Remove some.")
        # Leave spare capacity, since a line that has grown will grow again.
        rooms = counts + counts // 4 * (self.rooms.take(rows) > 0)
        if self._end + rooms.sum() > len(self._all):
            needed[rows] = 0
            self._close_gaps(needed, 2 * total)
        self.headers[rows, _FIRST], self.rooms[rows] = self._end + rooms.cumsum() - rooms, rooms
        self._end += int(rooms.sum())

    def _close_gaps(self, counts: Rows, size: int) -> None:
        """Keep that many points of each row, in a new array."""
        old, firsts, self._end = self._all, counts.cumsum() - counts, int(counts.sum())
        shifts = self.headers[: self.count, _FIRST].astype(np.intp) - firsts
        self._all = np.zeros((size, 4), np.float32)
        self._all[: self._end] = old.take(np.arange(self._end) + shifts.repeat(counts), 0)
        self.headers[: self.count, _FIRST], self.rooms[: self.count] = firsts, counts

    def _store(self, rows: Rows, counts: Rows, points: Floats) -> None:
        starts, columns = counts.cumsum() - counts, np.empty((4, len(points)), np.float32)
        columns[:3], lengths = points.T, np.zeros(len(points))
        steps = np.diff(columns[:3].astype(float))
        lengths[1:] = np.sqrt(np.einsum("in,in->n", steps, steps))
        lengths[starts] = 0
        lengths = lengths.cumsum()
        lengths -= lengths.take(starts).repeat(counts)
        columns[3] = lengths / np.maximum(lengths.take(starts + counts - 1), 1e-30).repeat(counts)
        low, high = (each.reduceat(columns[:3], starts, 1).T for each in (np.minimum, np.maximum))
        self.boxes[rows, 0], self.boxes[rows, 1] = low / 2 + high / 2, high - low
        shifts = self.headers[rows, _FIRST].astype(np.intp) - starts
        self._all[np.arange(len(points)) + shifts.repeat(counts)] = columns.T
        self._points.update(self._all[: self._end])


class LineRenderer(Ribbon):
    """A ribbon through some points, such as a laser, a rope or a path. Its corners are mitred."""

    __slots__ = ("_closed", "_points", "_space")
    _kind = LineTable
    _closed: bool
    _points: Floats
    _space: str

    points = check.Field(_checked, then="_reshape")
    """(n, 3), in `space`; frozen. With fewer than two, nothing is drawn."""
    closed = check.Field(check.flag, then="_reshape")
    """Whether the last point is joined to the first."""
    space = check.Field(check.choice, options=("local", "world"), then="_reshape")
    """Whether the points move with the entity, or are in the world."""

    def __init__(
        self,
        points: ArrayLike = (),
        *,
        width: float = 0.1,
        widths: Sequence[float] = (1,),
        colors: Sequence[ColorLike] = ((1, 1, 1, 1),),
        intensity: float = 1.0,
        texture: Texture | None = None,
        additive: bool = False,
        closed: bool = False,
        space: Literal["local", "world"] = "local",
    ) -> None:
        self._begin(width, widths, colors, intensity, texture, additive)
        self.points, self.closed, self.space = points, closed, space

    def _reshape(self) -> None:
        if self._table is not None:
            self._table.reshaped.add(self._row)

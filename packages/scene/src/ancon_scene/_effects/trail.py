"""Trails behind moving entities."""

from collections.abc import Sequence

import numpy as np

from ancon import AnyArray, App, Floats, Phase, Rows, check, column, freeze
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike
from ancon_scene._effects.ribbons import Ribbon, RibbonTable

POINTS = 64  # In each trail's ring. ribbons.vert has the same number.
# The least age difference between two points, so that the ring buffer holds a whole lifetime.
_MIN_AGE = 1 / (POINTS - 4)
_GONE = 1e9  # The age of an unused point. Adding to it changes nothing.


class TrailTable(RibbonTable["TrailRenderer"]):
    """The newest point, the head, follows the entity until enough distance and time have passed for it to be left
    behind.
    """

    define = "TRAIL"
    headers: Floats = column(np.float32, 4, fill=None)
    points: Floats = column(np.float32, 4, POINTS, fill=_GONE)  # x, y, z, and an age that ends at 1.
    heads: Rows = column(np.intp)
    lasts: Floats = column(np.float32, 4, fill=_GONE)  # A copy of the point before the head.
    paces: Floats = column(np.float32)  # How much age passes per second.
    spacings: Floats = column(np.float32, fill=None)  # The square of `min_distance`.
    emitting: AnyArray = column(np.bool_)
    following: AnyArray = column(np.bool_)  # Whether it has a head that may be moved.
    idle: Floats = column(np.float32, fill=_GONE)  # The age that has passed since its head last moved.

    def __init__(self, app: App) -> None:
        super().__init__(app)
        app.add_system(self._advance, Phase.LATE_UPDATE, name="trails.update", after="behaviours.late_update")

    def enter(self, ribbon: "TrailRenderer") -> int:
        row = super().enter(ribbon)
        self.tune(row, ribbon)
        return row

    def tune(self, row: int, trail: "TrailRenderer") -> None:
        self.paces[row], self.spacings[row] = 1 / trail.lifetime, trail.min_distance**2
        self.emitting[row] = trail.emitting
        self.following[row] &= trail.emitting

    def wipe(self, row: int) -> None:
        self.points[row, 3], self.idle[row], self.following[row], self.changed = _GONE, _GONE, False, True

    def _advance(self, dt: float) -> None:
        if not self.used:
            return
        steps = self.paces[: self.count] * np.float32(dt)
        self.changed |= bool(dt) and self.idle[: self.count].min() < 1
        self.points[: self.count, 3] += steps[:, None]
        self.lasts[: self.count, 3] += steps
        self.idle[: self.count] += steps
        if len(rows := self.emitting[: self.count].nonzero()[0]):
            places = self._app.world.table.world_matrices(self.entities.take(rows))[:, :3, 3]
            if len(new := (~self.following.take(rows)).nonzero()[0]):
                self._start(rows.take(new), places.take(new, 0))
            self._follow(rows, places)

    def _start(self, rows: Rows, places: Floats) -> None:
        """Start a new stretch. An unused point separates it from what is left of an older one."""
        fresh = self.idle.take(rows) >= 1
        self.points[rows[fresh], :3], self.points[rows[fresh], 3] = places[fresh, :, None], _GONE
        numbers = np.add.outer((1, 2), self.heads.take(rows)) % POINTS
        self.points[rows, :3, numbers], self.points[rows, 3, numbers] = places, [[_GONE], [0.0]]
        self.heads[rows], self.following[rows] = numbers[1], True
        self.lasts[rows, :3], self.lasts[rows, 3] = _GONE, _GONE  # So its first point stays, once it moves.

    def _follow(self, rows: Rows, places: Floats) -> None:
        heads = self.heads.take(rows)
        points = self.points[rows, :, heads]
        moved = (points[:, :3] != places).any(axis=1).nonzero()[0]
        if not len(moved):
            return
        if len(moved) < len(rows):
            rows, places, heads, points = (each.take(moved, 0) for each in (rows, places, heads, points))
        gaps = points - self.lasts.take(rows, 0)
        far = np.einsum("ni,ni->n", gaps[:, :3], gaps[:, :3]) >= self.spacings.take(rows)
        stays = far & (gaps[:, 3] <= -_MIN_AGE) & (points[:, 3] > 0)
        self.lasts[rows[stays]] = points[stays]
        heads = self.heads[rows] = (heads + stays) % POINTS
        points[:, :3], points[:, 3] = places, 0
        self.points[rows, :, heads], self.idle[rows], self.changed = points, 0, True

    def shown(self) -> tuple[Rows, Floats, Floats, Rows]:
        rows, points = (self.idle[: self.count] < 1).nonzero()[0], self.points[: self.count]
        self._points.update(points)
        starts = np.arange(0, points.size, POINTS)  # `reduceat` is several times as fast as `min` on short rows.
        low, high = (
            each.reduceat(points.ravel(), starts).reshape(-1, 4)[rows, :3] for each in (np.minimum, np.maximum)
        )
        return rows, (low + high) / 2, high - low, np.full(len(rows), POINTS)


class TrailRenderer(Ribbon):
    """A ribbon along the path that its entity has taken. Its start is at the entity, and its end is the oldest part."""

    __slots__ = ("_emitting", "_lifetime", "_min_distance")
    _kind = TrailTable

    lifetime = check.Field(check.number, least=1e-3, most=1e4, then="_tune")
    """Seconds for which each part lasts."""
    min_distance = check.Field(check.number, least=0, most=1e6, then="_tune")
    """The least metres between two points. They are also at least a sixtieth of `lifetime` apart."""
    emitting = check.Field(check.flag, then="_tune")
    """While this is off, the trail is left where it is to fade, and a new stretch begins afterwards."""

    def __init__(
        self,
        lifetime: float = 0.5,
        *,
        width: float = 0.2,
        widths: Sequence[float] = (1, 0),
        colors: Sequence[ColorLike] = ((1, 1, 1, 1), (1, 1, 1, 0)),
        intensity: float = 1.0,
        texture: Texture | None = None,
        additive: bool = False,
        min_distance: float = 0.02,
        emitting: bool = True,
    ) -> None:
        self._begin(width, widths, colors, intensity, texture, additive)
        self.lifetime, self.min_distance, self.emitting = lifetime, min_distance, emitting

    @property
    def points(self) -> Floats:
        """(n, 3): the points that are still alive, in the world, from the newest to the oldest; frozen."""
        if self._table is None:
            return freeze(np.zeros((0, 3), np.float32))
        points: Floats = self._table.points[self._row].T[(self._table.heads[self._row] - np.arange(POINTS)) % POINTS]
        return freeze(points[points[:, 3] < 1, :3])

    def clear(self) -> None:
        """Remove the trail. Call it with a teleport, or a streak would join the two places."""
        if self._table is not None:
            self._table.wipe(self._row)

    def _tune(self) -> None:
        if self._table is not None:
            self._table.tune(self._row, self)

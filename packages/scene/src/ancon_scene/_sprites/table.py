"""Every running sprite renderer, as columns, and the pass that advances their animations."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, App, ColumnStore, Floats, Phase, Rows, Service, StateError, column
from ancon_scene._color import to_linear
from ancon_scene._drawing.draw import Draw
from ancon_scene._hits import HitTesters
from ancon_scene._sprites.animation import SLACK, SpriteAnimation
from ancon_scene._sprites.drawing import SpriteDrawing
from ancon_scene._sprites.frames import FrameTable, SpriteLike
from ancon_scene._sprites.picking import SpriteTester
from ancon_scene._tables.renderables import WHITE

if TYPE_CHECKING:
    from ancon_scene._sprites.renderer import SpriteRenderer

MAX_SPRITES = 2**20  # Their mesh takes 150 MB.


class SpriteTable(ColumnStore["SpriteRenderer"], Service):
    """The running sprites. Clocks are written at once; for other values, renderers mark themselves as changed, and
    `refresh` reads them.
    """

    times: AnyArray = column(float)
    speeds: AnyArray = column(float)  # 0 if it shows no animation.
    ends: AnyArray = column(float, fill=np.inf)  # The duration of an animation that plays once.

    entities: Rows = column(np.intp)  # Rows of `world.table`. Row 0, of a free row, never moves.
    firsts: Rows = column(np.intp)  # These two are rows of `frames`.
    lasts: Rows = column(np.intp)
    periods: AnyArray = column(float, fill=np.inf)  # The duration of an animation that loops.
    layers: Rows = column(np.intp, fill=None)
    sorting_layers: AnyArray = column(np.int32, fill=None)
    orders: AnyArray = column(np.int32, fill=None)
    by_height: AnyArray = column(np.bool_, fill=None)
    scales: Floats = column(np.float32, 2, fill=None)  # Metres a texel, and negative where it is flipped.
    tints: Floats = column(np.float32, 4, fill=None)  # Linear.

    def __init__(self, app: App) -> None:
        super().__init__()
        self.frames = FrameTable()
        self.touched: set[int] = set()
        # Whether a row was added or removed, or its sort key changed. The drawing code resets it.
        self.rearranged = False
        self.repainted = False  # Whether any column has changed. The drawing code resets this too.
        self._app = app
        self._animating = False
        app[Draw].add_source(SpriteDrawing(app, self).draws)
        app[HitTesters].add(SpriteTester(app.world, self))

    def enter(self, renderer: "SpriteRenderer") -> int:
        if self.used == MAX_SPRITES:
            raise StateError(f"An app can have {MAX_SPRITES:,} running sprites. Deactivate some, or use a tile map.")
        row = self.add_row(renderer)
        self.touched.add(row)
        self.rearranged = True
        return row

    def leave(self, row: int) -> None:
        self.touched.discard(row)
        self.remove_row(row)
        self.rearranged = True

    def set_clock(self, row: int, shown: object, time: float, speed: float) -> None:
        if not isinstance(shown, SpriteAnimation):
            self.times[row], self.speeds[row], self.ends[row] = time, 0, np.inf
            return
        self.times[row], self.speeds[row], self.ends[row] = time, speed, np.inf if shown._loop else shown._ends[-1]
        if not self._animating:
            self._animating = True
            self._app.add_system(self._advance, Phase.UPDATE, name="sprites.animate", after="behaviours.coroutines")

    def _advance(self, dt: float) -> None:
        times, ends = self.times[: self.count], self.ends[: self.count] - SLACK
        playing = times < ends
        times += self.speeds[: self.count] * dt
        if len(ended := (playing & (times >= ends)).nonzero()[0]):
            # Receivers may add and remove rows, so these are gathered first, in an order that a rollback keeps.
            finished = [one for one in map(self.owners.__getitem__, ended.tolist()) if one]
            for renderer, shown in [(one, one.sprite) for one in sorted(finished, key=lambda one: one.entity.id)]:
                self._app.dispatcher.send(renderer.entity, "on_sprite_finished", shown)

    def refresh(self) -> None:
        """Catch up with the renderers and their sprites."""
        if self.frames.clear_if_sparse():
            self.touched.update(row for row, owner in enumerate(self.owners) if owner)
        self.repainted |= self.frames.refresh() or self.rearranged or bool(self.touched)
        if self.touched:
            rows = list(self.touched)
            self._read(np.array(rows), [one for one in map(self.owners.__getitem__, rows) if one])
            self.touched.clear()

    def frame_rows(self, rows: Rows) -> Rows:
        """The row of `frames` that each shows now."""
        firsts = self.firsts.take(rows)
        if not self._animating:
            return firsts
        starts = self.frames.starts[: self.frames.count]
        seconds = np.fmod(self.times.take(rows) + SLACK, self.periods.take(rows)) + starts.take(firsts)
        found: Rows = np.minimum(starts.searchsorted(seconds, "right") - 1, self.lasts.take(rows))
        return found

    def _read(self, rows: Rows, renderers: list["SpriteRenderer"]) -> None:
        layers = {name: index for index, name in enumerate(self._app.world.layers.names)}
        spans = {shown: self._span(shown) for shown in dict.fromkeys([one._sprite for one in renderers])}
        numbers = np.array([
            (
                *spans[one._sprite], one.entity.row, layers[one.entity.layer], one._sorting_layer,
                one._order, one._y_sort, one._pixels_per_metre, one._flip_x, one._flip_y,
            )
            for one in renderers
        ]).T  # fmt: skip
        self.firsts[rows], self.lasts[rows], self.periods[rows], self.entities[rows], self.layers[rows] = numbers[:5]
        self.sorting_layers[rows], self.orders[rows], self.by_height[rows] = numbers[5:8]
        self.scales[rows], self.tints[rows] = ((1 - 2 * numbers[9:]) / numbers[8]).T, 1
        if tinted := [one for one in renderers if one._tint is not WHITE]:
            self.tints[[one._row for one in tinted]] = to_linear([tuple(one._tint) for one in tinted])

    def _span(self, shown: SpriteLike) -> tuple[int, int, float]:
        first = self.frames.first_row(shown)
        if not isinstance(shown, SpriteAnimation):
            return first, first, np.inf
        return first, first + len(shown.frames) - 1, shown.duration if shown.loop else np.inf

"""What trails and lines share: their appearance, and how all of one kind are drawn from the same buffers."""

from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from ancon import AnyArray, App, ColumnStore, Component, Floats, Rows, Service, StateError, check, column, engine_hook
from ancon_scene._assets.material import Material, StorageBuffer
from ancon_scene._assets.shader import Shader
from ancon_scene._assets.texture import Texture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._curves import STEPS, curves, several
from ancon_scene._drawing.draw import Draw
from ancon_scene._drawing.quads import draw_key, numbered_quads, split_draw_key
from ancon_scene._drawing.records import MeshDraw
from ancon_scene._effects.decal import picture
from ancon_scene._sprites.runs import stretches

MAX_RIBBONS = 2**16  # Of each kind. Their curves take 64 MiB.
_ALONG = "from its start to its end"
_R = TypeVar("_R", bound="Ribbon")


class Ribbon(Component):
    """The base of `LineRenderer` and `TrailRenderer`: an unlit strip that turns about its length to face a camera."""

    __slots__ = ("_additive", "_colors", "_intensity", "_row", "_table", "_texture", "_width", "_widths")
    _kind: ClassVar[type["RibbonTable[Any]"]]

    width = check.Field(check.number, least=0, then="_scale")
    """Metres across, before `widths`. The entity's scale does not change it."""
    widths = check.Field(several(check.number, _ALONG), least=0, then="_repaint")
    """Factors on `width`, evenly spaced from its start to its end."""
    colors = check.Field(several(rgba, _ALONG), then="_repaint")
    """sRGB colours with alpha, evenly spaced from its start to its end."""
    intensity = check.Field(check.number, least=0, then="_scale")
    """Multiplies its light. Above 1, it blooms."""
    texture = check.Field(picture, then="_repaint")
    """Stretched along it, with the left edge at its start."""
    additive = check.Field(check.flag, then="_repaint")
    """Whether it adds light, or is blended."""

    def _begin(
        self,
        width: float,
        widths: Sequence[float],
        colors: Sequence[ColorLike],
        intensity: float,
        texture: Texture | None,
        additive: bool,
    ) -> None:
        self._table: Any = None  # While it runs.
        self._row = -1
        self.width, self.widths, self.colors = width, widths, colors
        self.intensity, self.texture, self.additive = intensity, texture, additive

    @engine_hook
    def on_enable(self) -> None:
        table = self.app[self._kind]
        self._row, self._table = table.enter(self), table
        self._scale()

    @engine_hook
    def on_disable(self) -> None:
        if self._table is not None:
            self._table.leave(self._row)
            self._table = None

    @engine_hook
    def on_layer_changed(self) -> None:
        self._repaint()

    def _scale(self) -> None:
        if self._table is not None:
            self._table.headers[self._row, :2] = self.width, self.intensity
            self._table.changed = True

    def _repaint(self) -> None:
        if self._table is not None:
            self._table.repainted.add(self._row)


@cache
def _shader(define: str) -> Shader:
    fragment, vertex = ((Path(__file__).parent / f"ribbons.{stage}").read_text("ascii") for stage in ("frag", "vert"))
    return Shader(fragment, f"#define {define}\n{vertex}", name=f"{define.title()}s")


class RibbonTable(ColumnStore[_R], Service):
    """Each ribbon is an instance of a mesh of numbered quads, which the renderer culls and sorts like any object."""

    define: ClassVar[str]  # For ribbons.vert, where `headers` and `curves` are laid out.
    headers: Floats
    entities: Rows = column(np.intp)  # Rows of `world.table`. Row 0, of a free row, never moves.
    curves: Floats = column(np.float32, STEPS, 8, fill=None)
    widest: Floats = column(np.float32, fill=None)  # The greatest of `widths`.
    bends: AnyArray = column(np.bool_, fill=None)  # Whether its curves have more than two stops.
    batches: AnyArray = column(np.int64, fill=None)  # Its material and layer, as one number.

    def __init__(self, app: App) -> None:
        super().__init__()
        self.repainted: set[int] = set()
        self.changed = False  # Whether the last draws are out of date.
        self._app = app
        self._points, self._curves, self._headers = (StorageBuffer(np.zeros(4, np.float32)) for _ in range(3))
        self._materials: dict[int, Material] = {}  # By row.
        self._shared: WeakValueDictionary[tuple[Texture | None, bool], Material] = WeakValueDictionary()
        self._numbers: WeakKeyDictionary[Material, int] = WeakKeyDictionary()
        self._serials = count()
        self._draws: list[MeshDraw] = []
        app[Draw].add_source(self._give_draws)

    def enter(self, ribbon: _R) -> int:
        if self.used == MAX_RIBBONS:
            raise StateError(f"An app can have {MAX_RIBBONS:,} running {self.define.lower()}s. Deactivate some.")
        row = self.add_row(ribbon)
        self.entities[row] = ribbon.entity.row
        self.repainted.add(row)
        return row

    def leave(self, row: int) -> None:
        self.repainted.discard(row)
        self._materials.pop(row, None)
        self.remove_row(row)
        self.changed = True

    def catch_up(self) -> None:
        """Set `changed` if anything has changed."""

    def shown(self) -> tuple[Rows, Floats, Floats, Rows]:
        """Fill `_points`. Returns the rows to draw, the centre and size of a box around each, and its quads."""
        raise NotImplementedError

    def _give_draws(self) -> list[MeshDraw]:
        if self.repainted:
            self._paint()
        if self.used:
            self.catch_up()
        if self.changed:
            self._draws, self.changed = self._record(*self.shown()) if self.used else [], False
        return self._draws

    def _paint(self) -> None:
        for row in self.repainted:
            ribbon = self.owners[row]
            assert ribbon is not None
            self.curves[row, :, :6] = curves(ribbon.widths, tuple(map(tuple, ribbon.colors)))
            self.widest[row], self.bends[row] = max(ribbon.widths), max(len(ribbon.widths), len(ribbon.colors)) > 2
            material = self._materials[row] = self._material(ribbon.texture, additive=ribbon.additive)
            layer = self._app.world.layers.index(ribbon.entity.layer)
            self.batches[row] = draw_key(self._numbers[material], layer)
        self._curves.update(self.curves[: self.count])
        self.repainted, self.changed = set(), True

    def _material(self, texture: Texture | None, *, additive: bool) -> Material:
        material = self._shared.get((texture, additive))
        if material is None:
            uniforms: dict[str, object] = {"Points": self._points, "Curves": self._curves, "Headers": self._headers}
            material = self._shared[texture, additive] = Material(
                _shader(self.define),
                uniforms if texture is None else {**uniforms, "ancon_premultiplied_picture": texture},
                alpha_mode="additive" if additive else "blend",
                double_sided=True,
                name=_shader(self.define).name,
            )
            self._numbers[material] = next(self._serials)
        return material

    def _record(self, rows: Rows, centers: Floats, sides: Floats, quads: Rows) -> list[MeshDraw]:
        if not len(rows):
            return []
        self._headers.update(self.headers[: self.count])
        matrices, tints = np.zeros((len(rows), 16), np.float32), np.zeros((len(rows), 4), np.float32)
        margins = 2 * self.headers[:, 0].take(rows) * self.widest.take(rows)  # A mitre is up to twice as wide.
        matrices[:, 0:11:5], matrices[:, 3:12:4], matrices[:, 15] = sides + margins[:, None], centers, 1
        keys = self.batches.take(rows) + quads
        order = keys.argsort(kind="stable")
        keys, tints[:, 0], boxes = keys.take(order), rows.take(order), matrices.take(order, 0).reshape(-1, 4, 4)
        boxes.flags.writeable = tints.flags.writeable = False  # So ribbons that lie still cost the renderer nothing.
        draws = []
        for start, end in stretches(keys):
            layer, count = split_draw_key(keys.item(start))
            parts = numbered_quads(count), self._materials[int(tints[start, 0])], boxes[start:end], tints[start:end]
            draws.append(MeshDraw(*parts, layer, False, False))
        return draws

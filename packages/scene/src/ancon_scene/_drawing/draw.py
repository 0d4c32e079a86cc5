"""Lines, meshes and overlays that last one frame."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from pyglm import glm

from ancon import (
    App,
    ArgumentError,
    ArrayLike,
    Floats,
    QuatLike,
    Service,
    Vec2Like,
    Vec3Like,
    Vec4Like,
    check,
    mat4,
    quat,
    vec3,
    vec4,
)
from ancon_scene._assets.material import Material
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.texture import RenderTexture, Texture
from ancon_scene._color import ColorLike, linear, rgba, rgba_rows, to_linear
from ancon_scene._drawing import wires
from ancon_scene._drawing.batches import OverlayBatch, SpriteBatches
from ancon_scene._drawing.records import FrameLists, LineDraw, MeshDraw, OverlayDraw
from ancon_scene._drawing.sprites import BitmapFont, Sprite

_WHITE = (1, 1, 1)
_ORDER = attrgetter("order")
_WIDEST = 256
_SMALL = 1e30  # Numbers whose length is below this fit a float32.


class Draw(Service):
    """`app[Draw]`: draws with no entity, for one frame. Calls between frames count for the next.

    It needs no renderer. Call it before the cameras draw, or for overlays, up to `on_gui`.
    """

    def __init__(self, app: App) -> None:
        self._app = app
        self._lists = FrameLists(0)
        self._sprites = SpriteBatches()
        self._font: BitmapFont | None = None
        self._sources: list[Callable[[], Iterable[MeshDraw]]] = []

    # In the world

    def line(
        self, start: Vec3Like, end: Vec3Like, color: ColorLike = _WHITE, *, depth_test: bool = True, width: float = 1.0
    ) -> None:
        """One segment, `width` pixels wide. Without `depth_test` it shows through everything."""
        numbers = *check.vec3(start, "The start"), *check.vec3(end, "The end"), *linear(rgba(color, "The colour"))
        if (type(width) is float and width == 1) or (width := _width(width)) == 1:
            self._open().single_lines.append((*numbers, check.flag(depth_test, "depth_test")))
        else:
            self._open().single_wide.append((*numbers, width, check.flag(depth_test, "depth_test")))

    def lines(
        self, ends: ArrayLike, color: ColorLike | ArrayLike = _WHITE, *, depth_test: bool = True, width: float = 1.0
    ) -> None:
        """Many segments: (n, 2, 3), with one sRGB colour or an array of n."""
        segments = check.array(ends, "The ends of the lines", (None, 2, 3))
        colors = np.broadcast_to(_colors(color, len(segments)), (len(segments), 4))
        width, depth_test = _width(width), check.flag(depth_test, "depth_test")
        if width == 1:
            self._open().gather_lines().append(LineDraw(segments, colors, depth_test))
        else:
            rest = np.broadcast_to(np.array((width, depth_test), np.float32), (len(segments), 2))
            self._open().gather_wide().append(np.concatenate((segments.reshape(-1, 6), colors, rest), axis=1))

    def box(
        self,
        center: Vec3Like,
        size: Vec3Like | float,
        color: ColorLike = _WHITE,
        *,
        rotation: QuatLike | None = None,
        depth_test: bool = True,
        width: float = 1.0,
    ) -> None:
        """The edges of a box of full `size`."""
        turn = quat() if rotation is None else check.quat(rotation, "rotation")
        ends = wires.placed(wires.BOX, check.vec3(center, "The centre"), turn, check.scale(size, "The size"))
        self.lines(ends, color, depth_test=depth_test, width=width)

    def sphere(
        self,
        center: Vec3Like,
        diameter: float,
        color: ColorLike = _WHITE,
        *,
        depth_test: bool = True,
        width: float = 1.0,
    ) -> None:
        """Three circles around a sphere."""
        size = vec3(check.number(diameter, "The diameter", least=0))
        self.lines(
            wires.placed(wires.SPHERE, check.vec3(center, "The centre"), quat(), size),
            color,
            depth_test=depth_test,
            width=width,
        )

    def mesh(
        self,
        mesh: Mesh,
        material: Material | None,
        matrix: mat4 | ArrayLike,
        *,
        tint: ColorLike | ArrayLike = _WHITE,
        layer: str = "Default",
        cast_shadows: bool = True,
        receive_shadows: bool = True,
    ) -> None:
        """A mesh, culled, lit and batched like any other. `matrix` may be (n, 4, 4), and `tint` an array of n."""
        matrices = _matrices(matrix)
        draw = MeshDraw(
            check.instance(mesh, "The mesh", Mesh),
            None if material is None else check.instance(material, "The material", Material),
            matrices,
            _colors(tint, len(matrices)),
            self._app.world.layers.index(layer),
            check.flag(cast_shadows, "cast_shadows"),
            check.flag(receive_shadows, "receive_shadows"),
        )
        if len(matrices):
            self._open().meshes.append(draw)

    def add_source(self, source: Callable[[], Iterable[MeshDraw]]) -> None:
        """For plugins: `source()` gives more meshes whenever a renderer asks, so an app with none never calls it.

        It may be called several times in a frame, and between frames. What it gives is not checked.
        """
        if not callable(source):
            raise ArgumentError(f"A source must be a function that returns MeshDraws, not {source!r}.")
        self._sources.append(source)

    # On the window, in pixels from its top left

    def overlay(
        self,
        mesh: Mesh,
        material: Material,
        *,
        clip: Vec4Like | None = None,
        span: tuple[int, int] | None = None,
        order: int = 0,
    ) -> None:
        """A mesh whose x and y are pixels, over the finished picture: unlit, with no depth, and both sides drawn.

        The GPU keeps the mesh until it is updated, so a UI that has not changed uploads nothing.

        Args:
            clip: Draw only within this (x, y, width, height).
            span: Draw only these (first, count) rows of the mesh's indices.
            order: Higher is on top; ties go by the order of the calls.
        """
        rows = len(check.instance(mesh, "The mesh", Mesh).indices)
        if span is not None:
            if not (isinstance(span, tuple | list) and len(span) == 2):
                raise ArgumentError(f"The span must be (first, count), not {span!r}.")
            first = check.integer(span[0], "The span's start", least=0, most=rows)
            span = first, check.integer(span[1], "The span's length", least=0, most=rows - first)
        area = None if clip is None else check.vec4(clip, "clip")
        rect = None if area is None else (area.x, area.y, area.z, area.w)
        material = check.instance(material, "The material", Material)
        self._open().overlays.append(OverlayDraw(mesh, material, rect, span, check.integer(order, "order")))

    def sprite(
        self,
        sprite: Sprite | Texture | RenderTexture,
        position: Vec2Like,
        size: Vec2Like | None = None,
        *,
        color: ColorLike = _WHITE,
        rotation: float = 0.0,
        order: int = 0,
    ) -> None:
        """A picture with its pivot at `position`, of its own size unless given. `rotation` turns it anticlockwise."""
        texture, shape = (sprite._texture, sprite._numbers) if isinstance(sprite, Sprite) else _whole(sprite)
        width, height = shape[2:4] if size is None else _pair(size, "The size")
        x, y = _pair(position, "The position")
        place = x, y, width, height, check.number(rotation, "The rotation")
        tint = _tint(color)
        self._quads(texture, order).extend(place + shape + tint)

    def text(
        self,
        text: str,
        position: Vec2Like,
        *,
        font: BitmapFont | None = None,
        scale: float = 1.0,
        color: ColorLike = _WHITE,
        order: int = 0,
    ) -> None:
        """Text with its top left at `position`, in a small ASCII font unless given one."""
        if font is None:
            font = self._font = self._font or BitmapFont.default()
        glyphs = check.instance(font, "The font", BitmapFont)._glyphs(text)
        scale, (x, y), tint = check.number(scale, "scale", above=0), _pair(position, "The position"), _tint(color)
        (width, height), quads = font.cell * scale, self._quads(font.texture, order)
        for left, top, region in glyphs:
            quads.extend((x + left * scale, y + top * scale, width, height, 0, *region, 0, 0, *tint))

    def _quads(self, texture: Texture | RenderTexture, order: int) -> list[float]:
        """The numbers of the batch that takes the next quads."""
        overlays, order = self._open().overlays, order if type(order) is int else check.integer(order, "order")
        last = overlays[-1] if overlays else None
        if not (type(last) is OverlayBatch and last.texture is texture and last.order == order):
            overlays.append(last := self._sprites.open(texture, order))
        return last.numbers

    # For renderers

    @property
    def any_lines(self) -> bool:
        """Whether `segments` or `wide_segments` has any."""
        lists = self._current()
        return bool(lists.lines or lists.single_lines or lists.wide or lists.single_wide)

    @property
    def segments(self) -> Sequence[LineDraw]:
        """The lines of this frame, or of the last between frames."""
        return tuple(self._current().gather_lines())

    @property
    def wide_segments(self) -> Floats | None:
        """This frame's lines that are not 1 pixel wide, as (n, 12): two ends, a linear colour,
        width and `depth_test`.
        """
        wide = self._current().gather_wide()
        return np.concatenate(wide) if wide else None

    @property
    def meshes(self) -> tuple[MeshDraw, ...]:
        """This frame's meshes, followed by what each source gives now."""
        given: list[MeshDraw] = []
        for source in self._sources:
            given += source()
        return (*self._current().meshes, *given)

    @property
    def overlays(self) -> Sequence[OverlayDraw]:
        """This frame's overlays, sprites and text, bottom first."""
        overlays = self._current().overlays
        if not overlays:
            return []
        self._sprites.flush()
        return [
            OverlayDraw(each.mesh, each.material, None, each.span, each.order)
            if isinstance(each, OverlayBatch)
            else each
            for each in sorted(overlays, key=_ORDER)
        ]

    def _current(self) -> FrameLists:
        frame = self._app.time.frame
        return self._lists if self._lists.frame >= frame else self._lists_for(frame)

    def _open(self) -> FrameLists:
        app = self._app
        frame = app.time.frame + (app.phase is None)
        return self._lists if self._lists.frame >= frame else self._lists_for(frame)

    def _lists_for(self, frame: int) -> FrameLists:
        self._lists = FrameLists(frame)
        self._sprites.restart()
        return self._lists


def _width(value: object) -> float:
    return check.number(value, "A line's width, in pixels,", above=0, most=_WIDEST)


def _whole(texture: Texture | RenderTexture) -> tuple[Texture | RenderTexture, tuple[float, ...]]:
    """With the numbers of a sprite that covers it."""
    return (texture if isinstance(texture, Texture) else Sprite(texture).texture), (0, 0, *texture.size, 0, 0)


def _pair(value: Any, what: str) -> tuple[float, ...]:
    """Games draw thousands of sprites a frame, so a tuple that is clearly valid is not made into a vector."""
    try:
        if type(value) is tuple and len(value) == 2 and math.hypot(*value) < _SMALL:
            return value
    except (TypeError, ValueError, OverflowError):
        pass
    return tuple(check.vec2(value, what))


def _tint(color: Any) -> tuple[float, ...]:
    if color is _WHITE:
        return 1, 1, 1, 1
    try:
        return _remembered_tint(color) if isinstance(color, (tuple, str)) else tuple(rgba(color))
    except TypeError:  # It holds something that cannot be a key.
        return tuple(rgba(color))


@lru_cache(maxsize=256)
def _remembered_tint(color: ColorLike) -> tuple[float, ...]:
    return tuple(rgba(color))


def _matrices(matrix: mat4 | ArrayLike) -> Floats:
    if isinstance(matrix, mat4) and glm.length2(mat4(matrix) * vec4(1)) < math.inf:
        return np.array(matrix)[None]
    several = isinstance(matrix, Sequence | np.ndarray) and (not len(matrix) or np.ndim(matrix[0]) == 2)
    return check.array(matrix, "The matrix", (None, 4, 4) if several else (4, 4)).reshape(-1, 4, 4)


def _colors(color: object, count: int) -> Floats:
    """Linear: (4,) from one colour, or (count, 4) from as many."""
    if not (isinstance(color, (list, tuple, np.ndarray)) and (not len(color) or hasattr(color[0], "__len__"))):
        return np.array(linear(rgba(color, "The colour")), np.float32)
    return to_linear(rgba_rows(check.array(color, "The colours", (count, None)), "The colours"))

"""The fixed-function state, set in one place so that no pass leaves a surprise for the next."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import SPARE_UNIT, Rect, Resource, Target

# Shaders give straight alpha, and targets hold it premultiplied.
_BLENDS = {
    "blend": (GL.SRC_ALPHA, GL.ONE_MINUS_SRC_ALPHA, GL.ONE, GL.ONE_MINUS_SRC_ALPHA),
    "additive": (GL.SRC_ALPHA, GL.ONE, GL.ZERO, GL.ONE),
    "premultiplied": (GL.ONE, GL.ONE_MINUS_SRC_ALPHA, GL.ONE, GL.ONE_MINUS_SRC_ALPHA),
}
_POINT_SIZE = 2.0  # Pixels. One is easy to lose.
_OFF = (GL.SCISSOR_TEST, GL.STENCIL_TEST, GL.RASTERIZER_DISCARD, GL.PRIMITIVE_RESTART, GL.POLYGON_OFFSET_FILL)
_SAMPLER_UNITS = 32


class State(NamedTuple):
    blend: str | None = None
    depth_test: int | None = None  # The comparison. Depth is reversed, so nearer is greater.
    depth_write: bool = False
    cull: bool = False
    clockwise: bool = False  # Whether that winding is the front.
    sized_points: bool = False  # Whether the vertex stage sets gl_PointSize.


FLAT = State()
SOLID = State(depth_test=GL.GEQUAL, depth_write=True)


class Raster:
    def __init__(self, gl: Gl) -> None:
        self._gl = gl
        self._state: State | None = None
        self._bottom_up: bool | None = None
        self._aimed: tuple[weakref.ref[Target], Rect | None] | None = None
        self._claimed = False
        self._no_vertices = Resource(gl, gl.ask(gl.GenVertexArrays, 1), "DeleteVertexArrays")

    def claim(self) -> None:
        """Set all that the passes take for granted, if other code may have changed it."""
        if self._claimed:
            return
        gl, self._claimed = self._gl, True
        self._state = self._bottom_up = None
        gl.framebuffer = 0
        gl.ActiveTexture(SPARE_UNIT)
        for feature in (*_OFF, GL.DEPTH_CLAMP):
            gl.Disable(feature)
        for feature in (GL.FRAMEBUFFER_SRGB, GL.TEXTURE_CUBE_MAP_SEAMLESS, GL.MULTISAMPLE):
            gl.Enable(feature)
        for setting, value in (
            *((GL.UNPACK_ALIGNMENT, 1), (GL.UNPACK_ROW_LENGTH, 0), (GL.UNPACK_SKIP_ROWS, 0)),
            *((GL.UNPACK_SKIP_PIXELS, 0), (GL.PACK_ALIGNMENT, 1), (GL.PACK_ROW_LENGTH, 0)),
        ):
            gl.PixelStorei(setting, value)
        gl.BindBuffer(GL.PIXEL_PACK_BUFFER, 0)
        gl.BindBuffer(GL.PIXEL_UNPACK_BUFFER, 0)
        gl.BindSamplers(0, _SAMPLER_UNITS, None)
        gl.ColorMask(True, True, True, True)
        gl.BlendEquation(GL.FUNC_ADD)
        gl.CullFace(GL.BACK)
        gl.PolygonMode(GL.FRONT_AND_BACK, GL.FILL)
        gl.DepthRange(0, 1)
        gl.PointSize(_POINT_SIZE)

    def yield_to_others(self) -> None:
        """Put back those of GL's defaults that other code would least expect to be different."""
        self.use(State(depth_write=True))
        self._gl.DepthFunc(GL.LESS)
        self._gl.ClipControl(GL.LOWER_LEFT, GL.NEGATIVE_ONE_TO_ONE)
        self._gl.Disable(GL.FRAMEBUFFER_SRGB)
        self._gl.BindFramebuffer(GL.FRAMEBUFFER, 0)
        self._gl.BindVertexArray(0)
        self._gl.UseProgram(0)
        self._gl.ActiveTexture(GL.TEXTURE0)
        self.reclaim()

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """For work in the middle of other code's. Editing an object binds it, which that code would not expect."""
        gl = self._gl
        unit, drawn, read = map(
            gl.integer, (GL.ACTIVE_TEXTURE, GL.DRAW_FRAMEBUFFER_BINDING, GL.READ_FRAMEBUFFER_BINDING)
        )
        self.claim()
        try:
            yield
        finally:
            gl.ActiveTexture(unit)
            gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, drawn)
            gl.BindFramebuffer(GL.READ_FRAMEBUFFER, read)
            self.reclaim()

    def reclaim(self) -> None:
        self._claimed = False

    def aim(self, target: Target, rect: Rect | None = None) -> None:
        """Draw to `rect` of `target`, given from its top left."""
        x, y, width, height = rect or (0, 0, *target.size)
        target.bind()
        self._aimed = weakref.ref(target), rect
        if target.bottom_up != self._bottom_up:
            self._bottom_up = target.bottom_up
            self._gl.ClipControl(GL.LOWER_LEFT if target.bottom_up else GL.UPPER_LEFT, GL.ZERO_TO_ONE)
        self._gl.Viewport(x, target.size[1] - y - height if target.bottom_up else y, width, height)

    @contextmanager
    def aside(self, target: Target) -> Iterator[None]:
        """Draw to `target` in the middle of a pass."""
        aimed, state = self._aimed, self._state
        self.aim(target)
        try:
            yield
        finally:
            if aimed and (before := aimed[0]()):
                self.aim(before, aimed[1])
            if state:
                self.use(state)

    def use(self, state: State) -> None:
        if state == self._state:
            return
        gl, old, self._state = self._gl, self._state, state
        if not old or state.blend != old.blend:
            self._switch(GL.BLEND, state.blend)
            if state.blend:
                gl.BlendFuncSeparate(*_BLENDS[state.blend])
        if not old or state.depth_test != old.depth_test:
            self._switch(GL.DEPTH_TEST, state.depth_test)
            if state.depth_test:
                gl.DepthFunc(state.depth_test)
        if not old or state.depth_write != old.depth_write:
            gl.DepthMask(state.depth_write)
        if not old or state.cull != old.cull:
            self._switch(GL.CULL_FACE, state.cull)
        if not old or state.clockwise != old.clockwise:
            gl.FrontFace(GL.CW if state.clockwise else GL.CCW)
        if not old or state.sized_points != old.sized_points:
            self._switch(GL.PROGRAM_POINT_SIZE, state.sized_points)

    def _switch(self, feature: int, on: object) -> None:
        (self._gl.Enable if on else self._gl.Disable)(feature)

    def cover(self, state: State = FLAT) -> None:
        """Run the current program on every pixel of the viewport."""
        self.use(state)
        self._gl.BindVertexArray(self._no_vertices.name)
        self._gl.DrawArrays(GL.TRIANGLES, 0, 3)

"""A `Device` on an OpenGL 4.5 context."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from struct import pack
from typing import TYPE_CHECKING, Any, cast

from ancon import ArgumentError
from ancon_gl._api import Gl, Name
from ancon_gl._commands import PLAIN, GlCommandList, Transitions
from ancon_gl._context import Context
from ancon_gl._enums import GL
from ancon_gl._objects import SPARE_UNIT, GlBuffer, GlImage, GlTarget, GlTimestamp, GlVertexInput
from ancon_gl._program import BLOCK_BINDINGS, TEXTURE_UNITS, GlBindGroup, GlProgram
from ancon_render.device import (
    VIEW_BYTES,
    BindGroup,
    Buffer,
    BufferKind,
    Calls,
    CommandList,
    Device,
    GpuImage,
    ImageKind,
    PipelineState,
    Program,
    Rect,
    Setup,
    Size,
    Stages,
    Target,
    Timestamp,
    VertexInput,
    VertexLayout,
    replay_calls,
)

if TYPE_CHECKING:
    from ancon_gl._glfw_context import GlfwContext

_DISABLED = (GL.SCISSOR_TEST, GL.RASTERIZER_DISCARD, GL.PRIMITIVE_RESTART)
_ENABLED = (GL.FRAMEBUFFER_SRGB, GL.TEXTURE_CUBE_MAP_SEAMLESS, GL.MULTISAMPLE, GL.PROGRAM_POINT_SIZE)
_SAMPLER_UNITS = 64
_TABLES = 4  # As many as one stage of the engine's shaders reads. Each takes a texture unit.
_CLEARING = PipelineState(depth_write=True)
_ZERO = bytes(4)


class GlDevice(Device):
    window: "GlfwContext | None"
    compressed = True

    def __init__(self, context: Context, window: "GlfwContext | None", *, debug: bool) -> None:
        self._context, self.window = context, window
        context.make_current()
        gl = self.gl = Gl(context.address_of)
        if debug:
            gl.watch_errors()
        self.info = gl.info
        self.anisotropic = not gl.info.software and b"GL_EXT_texture_filter_anisotropic" in gl.extensions
        self.max_textures = min(gl.ask(gl.GetIntegerv, GL.MAX_TEXTURE_IMAGE_UNITS), 32) - _TABLES
        self._transitions, self._no_vertices = Transitions(gl), Name(gl, "VertexArrays")
        self._state_is_set = self._lent = False
        self._saved_bindings: list[tuple[int, int, int] | None] = []  # For each `enter`, what other code had bound.
        self._state: PipelineState | None = None
        self._bottom_up: bool | None = None
        self._viewport: Rect | None = None
        self._bound: dict[str, int] = {}  # The serial of each shared resource that is bound.

    def enter(self) -> None:
        self._context.make_current()
        borrowed = None
        if self._lent:  # Editing an object binds it, which the code that has borrowed the context would not expect.
            unit, drawn, read = map(
                self.gl.integer, (GL.ACTIVE_TEXTURE, GL.DRAW_FRAMEBUFFER_BINDING, GL.READ_FRAMEBUFFER_BINDING)
            )
            borrowed, self._state_is_set = (unit, drawn, read), False
        self._saved_bindings.append(borrowed)
        if not self._state_is_set:
            self._reset_state()

    def leave(self) -> None:
        gl = self.gl
        if gl.pending_deletes:
            self._context.make_current()  # A stage may have drawn another app.
            gl.delete_pending()
        if borrowed := self._saved_bindings.pop():
            gl.ActiveTexture(borrowed[0])
            gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, borrowed[1])
            gl.BindFramebuffer(GL.READ_FRAMEBUFFER, borrowed[2])
            self._state_is_set = False
        gl.raise_errors()

    def close(self, *, collected: bool = False) -> None:
        # Closing them frees every object.
        for context in filter(None, (vars(self).get("_second_context"), self._context)):
            context.close_when_safe() if collected else context.close()

    # Objects

    def samples_for(self, wanted: int) -> int:
        return min(wanted, *map(self.gl.integer, (GL.MAX_COLOR_TEXTURE_SAMPLES, GL.MAX_DEPTH_TEXTURE_SAMPLES)))

    def buffer(self, kind: BufferKind, size: int = 0) -> Buffer:
        return GlBuffer(self, kind, size)

    def image(
        self, format: str, size: Size, *, kind: ImageKind = "2d", layers: int = 1, levels: int = 1, samples: int = 0
    ) -> GpuImage:
        return GlImage(self, format, size, kind, layers, levels, samples)

    def target(
        self, color: GpuImage | None, depth: GpuImage | None = None, *, layer: int = 0, level: int = 0
    ) -> Target:
        return GlTarget(self, color, depth, layer, level)

    def program(self, title: str, stages: Stages, *, points: bool = False) -> Program:
        return GlProgram(self.gl, title, stages, points=points)

    def background(self) -> Callable[[], AbstractContextManager[None]] | None:
        return self._in_second_context if self._second_context else None

    @cached_property
    def _second_context(self) -> Context | None:
        return self._context.shared()

    @contextmanager
    def _in_second_context(self) -> Iterator[None]:
        assert self._second_context is not None
        self._second_context.make_current()
        try:
            yield
            self.gl.Finish()  # Until then, another context need not see what this one made.
        finally:
            Context.release_current()

    def vertex_input(self, layout: VertexLayout, buffers: Sequence[Buffer], indices: Buffer) -> VertexInput:
        return GlVertexInput(self.gl, layout, cast(Sequence[GlBuffer], buffers), cast(GlBuffer, indices))

    def timestamp(self) -> Timestamp:
        return GlTimestamp(self.gl)

    # Work

    def record(self, draws: Sequence[tuple[Setup, int, int]], commands: Buffer | None = None) -> CommandList:
        return GlCommandList(self.gl, self._transitions, self._no_vertices, draws, cast(GlBuffer | None, commands))

    def render(
        self,
        target: Any,
        lists: Sequence[Any],
        shared: Mapping[str, Buffer | GpuImage],
        *,
        viewport: Rect | None = None,
        clear_color: Sequence[float] | None = None,
        clear_depth: bool = False,
        view_offset: int = 0,
    ) -> None:
        gl, state = self.gl, self._state
        gl.BindFramebuffer(GL.FRAMEBUFFER, target.name)
        if (clear_color or clear_depth) and not (
            state and state.color_write and (state.depth_write or not clear_depth)
        ):
            replay_calls(self._transitions[state, _CLEARING], 0)
            state = self._state = _CLEARING
        if clear_color:
            gl.ClearBufferfv(GL.COLOR, 0, pack("4f", *clear_color))
        if clear_depth and target.has_stencil:
            gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, 0.0, 0)
        elif clear_depth:
            gl.ClearBufferfv(GL.DEPTH, 0, _ZERO)
        if lists:
            self._set_viewport(target, viewport or (0, 0, target.size[0], target.size[1]))
            self._bind_shared(shared, view_offset)
            self._state = None  # In case of an interruption.
            for commands in lists:
                if commands.first != state:
                    replay_calls(self._transitions[state, commands.first], 0)
                replay_calls(commands.calls, 0)
                state = commands.last
            self._state = state

    def render_depths(self, passes: Sequence[Any], shared: Mapping[str, Any]) -> None:
        gl, state, first = self.gl, self._state, passes[0][0]
        self._set_viewport(first, (0, 0, first.size[0], first.size[1]))
        self._bind_shared(shared, 0)
        block = GL.UNIFORM_BUFFER, BLOCK_BINDINGS["AnconView"], shared["AnconView"].name
        calls: Calls = []
        for target, commands, view_offset in passes:
            if not (state and state.depth_write):
                calls += self._transitions[state, _CLEARING]
                state = _CLEARING
            calls += (gl.BindFramebuffer, (GL.FRAMEBUFFER, target.name)), (gl.Clear, (GL.DEPTH_BUFFER_BIT,))
            if commands is not None:
                calls.append((gl.BindBufferRange, (*block, view_offset, VIEW_BYTES)))
                if commands.first != state:
                    calls += self._transitions[state, commands.first]
                calls += commands.calls
                state = commands.last
        self._state, self._bound["AnconView"] = None, 0  # In case of an interruption.
        replay_calls(calls, 0)
        self._state = state

    def dispatch(self, group: BindGroup, groups: tuple[int, int, int], shared: Mapping[str, Buffer | GpuImage]) -> None:
        assert isinstance(group, GlBindGroup)
        self._bind_shared(shared, 0)
        replay_calls([group.program.use, *group.calls, (self.gl.DispatchCompute, groups)], 0)
        self.gl.MemoryBarrier(GL.SHADER_STORAGE_BARRIER_BIT | GL.BUFFER_UPDATE_BARRIER_BIT)

    def present(self, frame: Target, *, vsync: bool) -> None:
        assert self.window is not None
        assert isinstance(frame, GlTarget)
        gl, (width, height) = self.gl, frame.size
        gl.Disable(GL.FRAMEBUFFER_SRGB)  # The bytes are encoded already, whatever the window says of itself.
        gl.BindFramebuffer(GL.READ_FRAMEBUFFER, frame.name)
        gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, 0)
        gl.BlitFramebuffer(0, 0, width, height, 0, height, width, 0, GL.COLOR_BUFFER_BIT, GL.NEAREST)
        gl.Enable(GL.FRAMEBUFFER_SRGB)
        self.window.swap(vsync=vsync)

    def _set_viewport(self, target: Target, rect: Rect) -> None:
        if target.bottom_up != self._bottom_up:
            self._bottom_up = target.bottom_up
            self.gl.ClipControl(GL.LOWER_LEFT if target.bottom_up else GL.UPPER_LEFT, GL.ZERO_TO_ONE)
        if target.bottom_up:
            rect = rect[0], target.size[1] - rect[1] - rect[3], rect[2], rect[3]
        if rect != self._viewport:
            self._viewport = rect
            self.gl.Viewport(*rect)

    def _bind_shared(self, shared: Mapping[str, Any], view_offset: int) -> None:
        gl, bound = self.gl, self._bound
        for name, resource in shared.items():
            if bound.get(name) != resource.serial:
                bound[name] = resource.serial
                if name in TEXTURE_UNITS:
                    replay_calls(resource.to_unit(TEXTURE_UNITS[name]), 0)
                elif not (view_offset and name == "AnconView"):
                    gl.BindBufferBase(GL.UNIFORM_BUFFER, BLOCK_BINDINGS[name], resource.name)
        if view_offset:
            view, bound["AnconView"] = shared["AnconView"].name, 0
            gl.BindBufferRange(GL.UNIFORM_BUFFER, BLOCK_BINDINGS["AnconView"], view, view_offset, VIEW_BYTES)

    # Sharing the context

    @contextmanager
    def lend(self) -> Iterator[None]:
        """Lend the context to other code, with those of GL's defaults restored that it is most likely to rely on."""
        gl = self.gl
        replay_calls(self._transitions[None, PLAIN._replace(depth_write=True)], 0)
        gl.DepthFunc(GL.LESS)
        gl.ClearDepth(1)
        gl.ClipControl(GL.LOWER_LEFT, GL.NEGATIVE_ONE_TO_ONE)
        gl.Disable(GL.FRAMEBUFFER_SRGB)
        gl.Disable(GL.PROGRAM_POINT_SIZE)
        gl.BindFramebuffer(GL.FRAMEBUFFER, 0)
        gl.BindVertexArray(0)
        gl.UseProgram(0)
        gl.ActiveTexture(GL.TEXTURE0)
        gl.clear_error_flags()  # An XR runtime may check them, and mistake an old error for its own.
        lent, self._lent = self._lent, True
        try:
            yield
        finally:
            self._lent = lent
            self._context.make_current()
            self._state_is_set = False
            if len(self._saved_bindings) > 1 and not lent:  # In a render stage, the frame goes on with no `enter`.
                self._reset_state()

    def native_handles(self) -> Mapping[str, int | str]:
        return self._context.native_handles()

    def wrap(self, name: int, size: Size, format: str) -> Target:
        gl = self.gl
        if not gl.IsTexture(name) or gl.ask(gl.GetTextureParameteriv, name, GL.TEXTURE_TARGET) != GL.TEXTURE_2D:
            raise ArgumentError(f"{name} is not a 2D texture of this app's context. Make it inside Display.context().")
        own = tuple(gl.ask(gl.GetTextureLevelParameteriv, name, 0, s) for s in (GL.TEXTURE_WIDTH, GL.TEXTURE_HEIGHT))
        if own != size:
            raise ArgumentError(f"The GL texture {name} has the size {own}, not {size}. Give its own.")
        target = self.target(GlImage(self, format, size, borrowed=name))
        target.bottom_up = True
        return target

    def _reset_state(self) -> None:
        """Set all the GL state that passes assume, since other code may have changed it."""
        gl, self._state_is_set = self.gl, True
        self._state = self._bottom_up = self._viewport = None
        self._bound.clear()
        gl.ActiveTexture(SPARE_UNIT)
        for feature in _DISABLED:
            gl.Disable(feature)
        for feature in _ENABLED:
            gl.Enable(feature)
        for setting, value in (
            *((GL.UNPACK_ALIGNMENT, 1), (GL.UNPACK_ROW_LENGTH, 0), (GL.UNPACK_SKIP_ROWS, 0)),
            *((GL.UNPACK_SKIP_PIXELS, 0), (GL.PACK_ALIGNMENT, 1), (GL.PACK_ROW_LENGTH, 0)),
        ):
            gl.PixelStorei(setting, value)
        gl.BindBuffer(GL.PIXEL_PACK_BUFFER, 0)
        gl.BindBuffer(GL.PIXEL_UNPACK_BUFFER, 0)
        gl.BindSamplers(0, _SAMPLER_UNITS, None)
        gl.BlendEquation(GL.FUNC_ADD)
        gl.CullFace(GL.BACK)
        gl.PolygonMode(GL.FRONT_AND_BACK, GL.FILL)
        gl.DepthRange(0, 1)
        gl.ClearDepth(0)
        gl.DepthFunc(GL.GEQUAL)
        gl.StencilMask(255)

"""What a back end implements. It holds no policy: it makes objects, records lists of draws, and runs passes.

Writes, passes and dispatches take effect in the order of the calls. Row 0 of an image is its top, clip space has
Y up, and depth runs from 1 at the near plane to 0 at the far. An object is freed when nothing refers to it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from ancon import AnyArray
from ancon_render._descriptors import BufferKind, ImageKind, PipelineState, Rect, Sampler, Size, VertexLayout
from ancon_scene import DisplayError, GpuInfo, SourceLine

if TYPE_CHECKING:
    from ancon_render._window.native import NativeWindow

Stages: TypeAlias = Mapping[str, Sequence[SourceLine]]
"""GLSL 4.50 with its includes in place: "vertex" and "fragment", or "compute"."""
TEXEL_BYTES = {
    "srgb8": 4,
    "rgba8": 4,
    "rgba16f": 8,
    "rgba32f": 16,
    "r32f": 4,
    "depth16": 2,
    "depth32f": 4,
    "depth32f_stencil8": 8,
    "bc7": 1,
    "bc7_srgb": 1,
}
"""The formats of images. The last two are compressed: they are 2D, a multiple of 4 each way, and only sampled."""
_serials = count(1)


class Resource:
    """What takes memory on a device."""

    def __init__(self, device: "Device") -> None:
        self.device = device
        """Whose it is."""
        self.serial = next(_serials)
        """A number that no other resource has, for caches that must not keep this one alive."""
        self._bytes = 0

    def __del__(self) -> None:
        self.device.allocated -= self._bytes

    def account(self, size: int) -> None:
        """Say that it now takes `size` bytes."""
        self.device.allocated += size - self._bytes
        self._bytes = size


class Buffer(Resource, ABC):
    """Bytes. Sizes and offsets are multiples of 4, and arrays are contiguous."""

    @abstractmethod
    def write(self, data: AnyArray | bytes) -> None:
        """Replace it all. The size may change, and lists that use the buffer stay good."""

    @abstractmethod
    def patch(self, offset: int, data: AnyArray) -> None:
        """Replace a part."""

    @abstractmethod
    def copy_from(self, source: "Buffer", spans: Iterable[Sequence[int]]) -> None:
        """Each span is where to read, where to write, and how many bytes."""

    @abstractmethod
    def read(self, size: int) -> bytes:
        """The first `size` bytes, once all earlier work is done."""


class GpuImage(Resource, ABC):
    """A texture. Its texels are undefined until they are written or cleared. A cube has six layers."""

    def __init__(
        self, device: "Device", format: str, size: Size, kind: ImageKind, layers: int, levels: int, samples: int
    ) -> None:
        super().__init__(device)
        self.format = format
        """The name of its texel format, such as "srgb8"."""
        self.size = size
        """Of level 0, in texels."""
        self.kind = kind
        """Which type of sampler reads it."""
        self.layers = 6 if kind == "cube" else layers
        """How many 2D layers it has."""
        self.levels = levels
        """How many mipmap levels it has, with level 0."""
        self.samples = samples
        """Samples a texel, or 0 if it is not multisampled."""
        texels = size[0] * size[1] * self.layers * max(samples, 1)
        self.account(texels * TEXEL_BYTES[format] * (4 if levels > 1 else 3) // 3)

    @abstractmethod
    def set_sampler(self, sampler: Sampler) -> None:
        """Choose how shaders read it. It starts with `Sampler()`."""

    @abstractmethod
    def write(self, pixels: AnyArray) -> None:
        """Fill level 0 from uint8 or float32, as its format has: (height, width, 3 or 4), or six of those."""

    @abstractmethod
    def write_level(self, level: int, blocks: AnyArray) -> None:
        """Fill one level of a compressed image from uint8 (rows, columns, 16), a block for each 4 x 4 texels."""

    @abstractmethod
    def make_mipmaps(self) -> None:
        """Fill the other levels, if there are any, from level 0."""

    @abstractmethod
    def read(self, channels: int) -> AnyArray:
        """Level 0 of a 2D colour image: uint8 or float32 (height, width, channels)."""


class Target(Resource):
    """One layer and level of a colour image, of a depth image, or of both, to draw to."""

    def __init__(self, device: "Device", color: GpuImage | None, depth: GpuImage | None, level: int) -> None:
        super().__init__(device)
        first = color or depth
        assert first is not None
        self.color = color
        """The colour image, or None."""
        self.depth = depth
        """The depth image, or None."""
        self.size = max(first.size[0] >> level, 1), max(first.size[1] >> level, 1)
        """In pixels."""
        self.bottom_up = False
        """Whether row 0 is the bottom, as in a texture of another library. The back end then draws it upside down."""

    @property
    def picture(self) -> GpuImage:
        """The colour image, which it must have."""
        assert self.color is not None
        return self.color


class Program(ABC):
    """Linked stages. Its attributes hold only what the code may really read."""

    reads: Mapping[str, str]
    """By name, each sampler's GLSL type, or "block" for a uniform block, or "buffer" for a storage block."""
    defaults: Mapping[str, AnyArray]
    """Each plain uniform's initial value: (elements, length), or (elements, rows, columns) for a matrix."""

    @abstractmethod
    def bind(self, resources: Mapping[str, Buffer | GpuImage]) -> "BindGroup":
        """Give it all that it reads and that is not shared. Names that it does not read are ignored."""


class BindGroup:
    """A program with its own resources, and values for its plain uniforms."""

    program: Program
    """Whose it is."""
    values: Mapping[str, AnyArray]
    """Arrays like the program's `defaults`. Write into them, and then call `commit`."""

    def commit(self) -> None:
        """Make `values` apply from here on, in lists that are already recorded too."""


class VertexInput:
    """A layout, with a buffer for each of its parts and one of uint32 indices."""


class Setup(NamedTuple):
    """All that a draw needs bound."""

    group: BindGroup
    """The program and its own resources."""
    state: PipelineState
    """The fixed-function state."""
    vertices: VertexInput | None = None
    """With None, a draw is one triangle of the vertices 0, 1 and 2, and reads no command."""
    scissor: Rect | None = None
    """The part of the target that may change, which lies within it."""


class CommandList:
    """Recorded draws. It may be replayed in any pass, for as long as it is kept, and it keeps what they use."""


DepthPass: TypeAlias = tuple[Target, CommandList | None, int]
"""A target with no colour or stencil, what to draw in it, and its `view_offset`."""


class Timestamp(ABC):
    """The moment at which the GPU had done all that came before it."""

    @abstractmethod
    def nanoseconds(self) -> int | None:
        """None until the GPU has got there. It never waits."""


class Device(ABC):
    """One app's GPU, and its window if it has one. Its objects are used only between `enter` and `leave`."""

    info: GpuInfo
    """What the driver says of itself."""
    anisotropic: bool
    """Whether samplers' `anisotropy` has any effect."""
    compressed: bool
    """Whether images can have the compressed formats."""
    max_textures: int
    """How many images one stage of a program may read."""
    window: "NativeWindow | None" = None
    """What `present` shows pictures in."""
    allocated = 0
    """Bytes in buffers and images."""
    lost_writes = False
    """Set it when an error has thrown earlier writes away. The renderer then makes its objects anew, and clears it."""

    @abstractmethod
    def enter(self) -> None:
        """Begin a piece of work on this thread. Pieces may nest."""

    @abstractmethod
    def leave(self) -> None:
        """End it, even after an error: send it to the GPU, and free what has been dropped."""

    @abstractmethod
    def samples_for(self, wanted: int) -> int:
        """The number of samples a pixel that it can give, nearest to `wanted`, which is 2 or more."""

    @abstractmethod
    def buffer(self, kind: BufferKind, size: int = 0) -> Buffer:
        """A new buffer."""

    @abstractmethod
    def image(
        self, format: str, size: Size, *, kind: ImageKind = "2d", layers: int = 1, levels: int = 1, samples: int = 0
    ) -> GpuImage:
        """A new image. Raises `DisplayError` if there is no room."""

    @abstractmethod
    def target(
        self, color: GpuImage | None, depth: GpuImage | None = None, *, layer: int = 0, level: int = 0
    ) -> Target:
        """A new target."""

    @abstractmethod
    def program(self, title: str, stages: Stages, *, points: bool = False) -> Program:
        """Compile and link, or raise `ShaderError` with the file and line. `points` are 2 pixels wide unless set."""

    def background(self) -> Callable[[], AbstractContextManager[None]] | None:
        """What it gives opens a block in which one other thread may call `program`. None if no thread may."""
        return None

    def arrange(self, topology: str, vertices: AnyArray, indices: AnyArray) -> tuple[AnyArray, AnyArray]:
        """A mesh, in the form that this device draws as OpenGL would. Each row is a vertex, or a primitive."""
        return vertices, indices

    @abstractmethod
    def vertex_input(self, layout: VertexLayout, buffers: Sequence[Buffer], indices: Buffer) -> VertexInput:
        """An attribute that a program reads and `layout` lacks is (0, 0, 0, 1)."""

    @abstractmethod
    def record(self, draws: Sequence[tuple[Setup, int, int]], commands: Buffer | None = None) -> CommandList:
        """Each draw is a setup, the first of its `commands`, and how many. Those are read as the list is replayed.

        A command is five uint32: indices, instances, first index, base vertex and first instance.
        """

    @abstractmethod
    def render(
        self,
        target: Target,
        lists: Sequence[CommandList],
        shared: Mapping[str, Buffer | GpuImage],
        *,
        viewport: Rect | None = None,
        clear_color: Sequence[float] | None = None,
        clear_depth: bool = False,
        view_offset: int = 0,
    ) -> None:
        """Run one pass. `shared` holds those of `SHARED` that its programs read.

        Clearing covers the whole target, and takes depth and stencil to 0. `view_offset` is the byte, a multiple
        of `VIEW_BYTES`, at which `AnconView` starts in its buffer.
        """

    def render_depths(self, passes: Sequence[DepthPass], shared: Mapping[str, Buffer | GpuImage]) -> None:
        """Clear and draw one or more depth targets of one size. Override it if that can be quicker than `render`."""
        for target, commands, view_offset in passes:
            self.render(target, [commands] if commands else [], shared, clear_depth=True, view_offset=view_offset)

    @abstractmethod
    def dispatch(self, group: BindGroup, groups: tuple[int, int, int], shared: Mapping[str, Buffer | GpuImage]) -> None:
        """Run a compute program on that many work groups."""

    @abstractmethod
    def timestamp(self) -> Timestamp | None:
        """None if the device has no clock."""

    @abstractmethod
    def present(self, frame: Target, *, vsync: bool) -> None:
        """Show an "srgb8" picture of the window's size."""

    @abstractmethod
    def close(self, *, collected: bool = False) -> None:
        """Free everything. If its app was `collected`, this may be any thread, in the middle of another's frame."""

    # Only OpenGL has the rest.

    def lend(self) -> AbstractContextManager[None]:
        """For `Display.context`."""
        raise self._needs_gl()

    def native_handles(self) -> Mapping[str, int | str]:
        """For `Display.native_handles`."""
        raise self._needs_gl()

    def wrap(self, name: int, size: Size, format: str) -> Target:
        """For `Display.wrap_texture`."""
        raise self._needs_gl()

    def _needs_gl(self) -> DisplayError:
        return DisplayError(
            f"Raw OpenGL and OpenXR headsets need the OpenGL back end, and this app draws with {self.info.version}. "
            "Load the plugin 'render-gl', and do not set ANCON_RENDERER."
        )


class DeviceRequest(NamedTuple):
    """What a back end is asked to open."""

    window: tuple[Size, str] | None
    """The window's size and title, or None to draw offscreen."""
    debug: bool
    """Whether the driver's errors should raise."""
    api: Literal["glx", "egl"] | None = None
    """For `Display.switch_api`."""

"""A device that draws nothing, on which the whole renderer runs."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ancon import AnyArray
from ancon_render._backends import Backend
from ancon_render._contract import (
    BindGroup,
    Buffer,
    CommandList,
    Device,
    DeviceRequest,
    GpuImage,
    Program,
    Setup,
    Stages,
    Target,
    VertexInput,
)
from ancon_render._descriptors import SHARED, BufferKind, ImageKind, Rect, Sampler, Size, VertexLayout
from ancon_scene import DisplayError, GpuInfo


class _Buffer(Buffer):
    def __init__(self, device: Device, size: int) -> None:
        super().__init__(device)
        self.write(bytes(size))

    def write(self, data: AnyArray | bytes) -> None:
        self.data = bytearray(data if isinstance(data, bytes) else data.tobytes())
        self.account(len(self.data))

    def patch(self, offset: int, data: AnyArray) -> None:
        memoryview(self.data)[offset : offset + data.nbytes] = data.tobytes()  # A view refuses to pass the end.

    def copy_from(self, source: Buffer, spans: Iterable[Sequence[int]]) -> None:
        assert isinstance(source, _Buffer)
        for start, place, size in spans:
            memoryview(self.data)[place : place + size] = source.data[start : start + size]

    def read(self, size: int) -> bytes:
        return bytes(self.data[:size])


class _Image(GpuImage):
    """It keeps no texels, and reads as black."""

    def set_sampler(self, sampler: Sampler) -> None:
        pass

    def write(self, pixels: AnyArray) -> None:
        pass

    def write_level(self, level: int, blocks: AnyArray) -> None:
        pass

    def make_mipmaps(self) -> None:
        pass

    def read(self, channels: int) -> AnyArray:
        return np.zeros((*self.size[::-1], channels), np.float32 if "f" in self.format else np.uint8)


class _Program(Program):
    """With no compiler, it takes every storage block that is declared outside an `#if` to be read."""

    def __init__(self, stages: Stages) -> None:
        code = "\n".join(line.text for lines in stages.values() for line in lines)
        code = re.sub(r"(?s)#\s*if.*?#\s*endif", "", code)
        self.reads, self.defaults = dict.fromkeys(re.findall(r"\bbuffer\s+(\w+)\s*\{", code), "buffer"), {}

    def bind(self, resources: Mapping[str, Buffer | GpuImage]) -> BindGroup:
        group = BindGroup()
        group.program, group.values = self, {}
        return group


class NullDevice(Device):
    """It counts the work that it is given."""

    info = GpuInfo("Ancon", "No GPU", "the null back end", True)
    anisotropic = False
    compressed = True
    max_textures = 16

    def __init__(self) -> None:
        self.counts = Counter[str]()

    def enter(self) -> None:
        pass

    def leave(self) -> None:
        pass

    def close(self, *, collected: bool = False) -> None:
        pass

    def samples_for(self, wanted: int) -> int:
        return wanted

    def buffer(self, kind: BufferKind, size: int = 0) -> Buffer:
        return _Buffer(self, size)

    def image(
        self, format: str, size: Size, *, kind: ImageKind = "2d", layers: int = 1, levels: int = 1, samples: int = 0
    ) -> GpuImage:
        return _Image(self, format, size, kind, layers, levels, samples)

    def target(
        self, color: GpuImage | None, depth: GpuImage | None = None, *, layer: int = 0, level: int = 0
    ) -> Target:
        return Target(self, color, depth, level)

    def program(self, title: str, stages: Stages, *, points: bool = False) -> Program:
        self.counts["programs"] += 1
        return _Program(stages)

    def vertex_input(self, layout: VertexLayout, buffers: Sequence[Buffer], indices: Buffer) -> VertexInput:
        return VertexInput()

    def record(self, draws: Sequence[tuple[Setup, int, int]], commands: Buffer | None = None) -> CommandList:
        self.counts["recorded"] += len(draws)
        return CommandList()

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
        assert shared.keys() <= SHARED.keys()
        self.counts["passes"] += 1

    def dispatch(self, group: BindGroup, groups: tuple[int, int, int], shared: Mapping[str, Buffer | GpuImage]) -> None:
        self.counts["dispatches"] += 1

    def timestamp(self) -> None:
        return None

    def present(self, frame: Target, *, vsync: bool) -> None:
        raise DisplayError("The null back end has no window.")


class NullBackend(Backend):
    """For tests with no graphics driver: `App(headless=True, plugins=[NullBackend()])`. Pictures are black."""

    name = "render-null"
    api = 1

    def __init__(self) -> None:
        self._device = NullDevice()

    @property
    def counts(self) -> Mapping[str, int]:
        """How many "programs", "passes" and "dispatches" it has been asked for, and how many draws "recorded"."""
        return self._device.counts

    def open_device(self, request: DeviceRequest) -> Device:
        """It refuses a window."""
        if request.window is not None:
            raise DisplayError("The null back end has no window. Make the app with headless=True.")
        return self._device

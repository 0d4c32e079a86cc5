"""Gathers work into one command encoder, sends it, and reads results back.

wgpu's own writes all happen before the commands that are sent with them. To take effect in order, a small write goes
into a staging buffer, and a command copies it from there.
"""

from collections import deque
from threading import Event
from typing import Any

import numpy as np
import wgpu

from ancon import AnyArray
from ancon_render.device import Timestamp
from ancon_scene import DisplayError
from ancon_wgpu._native import checked, ffi, lib, reported

_STAGING_BYTES = 2**20
_MAX_STAGED_BYTES = 2**18  # For a larger write, submitting the pending commands costs less than a second copy.
_MAX_IN_FLIGHT = 4  # Submissions that the CPU may be ahead by: two frames.
_QUERIES = 64
_MAP_TIMEOUT = 5  # Seconds.
_mapping: dict[int, "Download"] = {}  # The downloads whose map callback has not yet come.


@ffi.callback("void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)")  # type: ignore[untyped-decorator]
def _mapped(status: int, message: Any, key: Any, _: Any) -> None:
    download = _mapping.pop(int(ffi.cast("uintptr_t", key)))
    download.status = status
    download.answered.set()


class Download:
    """A buffer that the CPU reads, once commands have filled it."""

    def __init__(self, native: Any, size: int) -> None:
        self.status: int | None = None
        self.answered = Event()
        self._size = size
        with reported(f"There is no room to read back {size:,} bytes."):
            self.buffer = native.create_buffer(size=size, usage=wgpu.BufferUsage.MAP_READ | wgpu.BufferUsage.COPY_DST)

    def start(self) -> None:
        _mapping[id(self)] = self
        key = ffi.cast("void *", id(self))
        info = {"mode": lib.WGPUCallbackMode_AllowSpontaneous, "callback": _mapped, "userdata1": key}
        lib.wgpuBufferMapAsync(self.buffer._internal, wgpu.MapMode.READ, 0, self._size, info)

    def data(self) -> bytes:
        self.answered.wait(_MAP_TIMEOUT)  # Another app's thread may have polled the device, and be making the call.
        if self.status != lib.WGPUMapAsyncStatus_Success:
            raise DisplayError("The GPU gave no answer, so it may have been reset. Restart the game.")
        return bytes(ffi.buffer(lib.wgpuBufferGetConstMappedRange(self.buffer._internal, 0, self._size), self._size))


class WgpuTimestamp(Timestamp):
    def __init__(self, download: Download, number: int, period: float) -> None:
        self._download, self._number, self._period = download, number, period

    def nanoseconds(self) -> int | None:
        if self._download.status is None:
            return None
        return int(np.frombuffer(self._download.data(), np.uint64)[self._number] * self._period)


class Queue:
    def __init__(self, native: Any) -> None:
        self.refused = False  # Whether an encoder has been thrown away, with its writes.
        self._native, self._queue = native, native.queue._internal
        self._encoder: Any = None
        usage = wgpu.BufferUsage
        self._staging = native.create_buffer(size=_STAGING_BYTES, usage=usage.COPY_SRC | usage.COPY_DST)
        self._staged = bytearray()
        self._sent: deque[int] = deque()
        self._downloads: list[Download] = []
        self._clock: tuple[Any, Any] | None = None  # A query set, and the buffer that it resolves to.
        self._times: Download | None = None
        self._queries = 0

    @property
    def encoder(self) -> Any:
        """The current wgpu-py command encoder."""
        if self._encoder is None:
            self._encoder = self._native.create_command_encoder()
        return self._encoder

    def write(self, buffer: Any, offset: int, data: AnyArray | bytes, size: int) -> None:
        if size > _MAX_STAGED_BYTES:
            self.submit()
            lib.wgpuQueueWriteBuffer(self._queue, buffer._internal, offset, ffi.from_buffer(data), size)
        elif size:
            if len(self._staged) + size > _STAGING_BYTES:
                self.submit()
            start, encoder = len(self._staged), self.encoder._internal
            self._staged.extend(data if isinstance(data, bytes) else data.tobytes())
            lib.wgpuCommandEncoderCopyBufferToBuffer(
                encoder, self._staging._internal, start, buffer._internal, offset, size
            )

    def download(self, size: int) -> Download:
        """A buffer to read back. The caller must encode a copy into it next."""
        self._downloads.append(Download(self._native, size))
        return self._downloads[-1]

    def timestamp(self) -> Timestamp:
        """An empty pass records the timestamp, since Apple's GPUs can read the clock only at a pass's start or end."""
        if self._clock is None:
            usage = wgpu.BufferUsage.QUERY_RESOLVE | wgpu.BufferUsage.COPY_SRC
            queries = self._native.create_query_set(type="timestamp", count=_QUERIES)
            self._clock = queries, self._native.create_buffer(size=8 * _QUERIES, usage=usage)
        if self._queries == _QUERIES:
            self.submit()
        self._times = self._times or self.download(8 * _QUERIES)
        writes = {"query_set": self._clock[0], "end_of_pass_write_index": self._queries}
        self.encoder.begin_compute_pass(timestamp_writes=writes).end()
        self._queries += 1
        return WgpuTimestamp(self._times, self._queries - 1, lib.wgpuQueueGetTimestampPeriod(self._queue))

    def submit(self) -> None:
        if self._encoder is None:
            return
        encoder, staged, downloads = self._encoder, self._staged, self._downloads
        if self._times and self._clock:
            encoder.resolve_query_set(self._clock[0], 0, self._queries, self._clock[1], 0)
            encoder.copy_buffer_to_buffer(self._clock[1], 0, self._times.buffer, 0, 8 * self._queries)
        self._encoder, self._staged, self._downloads, self._times, self._queries = None, bytearray(), [], None, 0
        was_refused, self.refused = self.refused, True
        with reported("The frame cannot be drawn."):  # Sending commands that are not valid would end the process.
            commands = checked.wgpuCommandEncoderFinish(encoder._internal, ffi.NULL)
        self.refused = was_refused
        if staged:
            lib.wgpuQueueWriteBuffer(self._queue, self._staging._internal, 0, ffi.from_buffer(staged), len(staged))
        self._sent.append(lib.wgpuQueueSubmitForIndex(self._queue, 1, [commands]))
        lib.wgpuCommandBufferRelease(commands)
        for download in downloads:
            download.start()
        if len(self._sent) > _MAX_IN_FLIGHT:
            lib.wgpuDevicePoll(self._native._internal, True, [self._sent.popleft()])

    def wait(self) -> None:
        """Wait until all work is done."""
        self.submit()
        lib.wgpuDevicePoll(self._native._internal, True, ffi.NULL)

"""Pictures into a GIF, a WebP or an MP4."""

import io
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self

import numpy as np

from ancon import AnyArray, ArgumentError, StateError, atomic_write, check
from ancon_scene._errors import DisplayError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = (
    2**29
)  # Of all the frames of a GIF or WebP, which wait in memory: 23 seconds at 1280 by 720 and 25 a second.
_MAX_FPS = {".gif": 50, ".webp": 240, ".mp4": 240}  # Browsers slow a GIF down that asks for more.
_TICKS = {".gif": 10, ".webp": 1}  # Milliseconds: what a frame's time is a multiple of.


class VideoRecorder:
    """Takes pictures, and writes them as a .gif, .webp or .mp4 file when it is closed, or its `with` block ends.

    MP4 needs `ffmpeg` on the path. Every picture is scaled to the size of the first.
    """

    def __init__(self, path: str | os.PathLike[str], *, fps: float = 25.0) -> None:
        if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in _MAX_FPS:
            raise ArgumentError(f"{str(path)!r} has no suffix of a recording. End it in .gif, .webp or .mp4.")
        self._path, self._kind = Path(path).absolute(), Path(path).suffix.lower()
        self._fps = check.number(fps, f"The fps of a {self._kind} file", least=0.1, most=_MAX_FPS[self._kind])
        self._video = _Video(self._fps) if self._kind == ".mp4" else None
        self._frames: list[Image] = []
        self._size: tuple[int, int] | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def full(self) -> bool:
        """Whether a GIF or WebP has reached its limit, so that `add` would raise."""
        return self._size is not None and (len(self._frames) + 1) * self._size[0] * self._size[1] > MAX_PIXELS

    def add(self, picture: AnyArray) -> None:
        """Add a frame: uint8 (height, width, 3), as `Display.capture` and `screenshot` give."""
        from PIL import Image

        if self._closed:
            raise StateError(f"The recording of {self._path} is closed. Make a new VideoRecorder.")
        pixels = check.instance(picture, "A recorder's picture", np.ndarray)
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
            raise ArgumentError(f"A picture must be uint8 (height, width, 3), not {pixels.dtype} {pixels.shape}.")
        if self.full:
            raise DisplayError(f"{self._path} is at its limit of {MAX_PIXELS:,} pixels. Record smaller, or as .mp4.")
        image = Image.fromarray(np.ascontiguousarray(pixels))
        self._size = self._size or image.size
        image = image.resize(self._size)
        if self._video is not None:
            self._video.add(image)
        else:
            self._frames.append(image.quantize(method=Image.Quantize.FASTOCTREE) if self._kind == ".gif" else image)

    def close(self) -> None:
        """Write the file, if it has any frame. Missing folders are made."""
        closed, self._closed = self._closed, True
        if closed or self._size is None:
            return
        try:
            atomic_write(self._path, self._video.finish() if self._video else self._animation())
        except OSError as error:
            raise DisplayError(
                f"{self._path} cannot be written: {error.strerror or error}. Choose another place."
            ) from error

    def _animation(self) -> bytes:
        (first, *others), self._frames, tick, encoded = self._frames, [], _TICKS[self._kind], io.BytesIO()
        # Rounded from the start, so that the timing does not drift.
        starts = np.rint(np.arange(len(others) + 2) * 1000 / self._fps / tick).astype(int) * tick
        durations = np.diff(starts).tolist()
        first.save(
            encoded,
            self._kind[1:],
            save_all=True,
            append_images=others,
            duration=durations if others else durations[0],
            loop=0,
        )
        return encoded.getvalue()


class _Video:
    """An ffmpeg process, which starts with the first frame. It writes to a name of ours, so no path is a command."""

    def __init__(self, fps: float) -> None:
        import shutil

        program = shutil.which("ffmpeg")
        if program is None:
            raise DisplayError("Recording an MP4 needs ffmpeg, and none is on the path. Install it, or record a .webp.")
        self._program, self._fps, self._stack = program, fps, ExitStack()
        self._input: IO[bytes] | None = None

    def add(self, image: "Image") -> None:
        self._input = self._input or self._start(image.size)
        try:
            self._input.write(image.tobytes())
        except (OSError, ValueError):
            raise self._failure() from None

    def finish(self) -> bytes:
        with self._stack:
            if self._wait():
                raise self._failure()
            return (self._folder / "video.mp4").read_bytes()

    def _start(self, size: tuple[int, int]) -> IO[bytes]:
        import subprocess
        import tempfile

        self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        source = f"-f rawvideo -pixel_format rgb24 -video_size {size[0]}x{size[1]} -framerate {self._fps} -i -"
        result = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -pix_fmt yuv420p -movflags +faststart video.mp4"  # As players need.
        with (self._folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [self._program, *f"-loglevel error {source} {result}".split()],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # Ctrl-C ends the game, and must leave this to finish the file.
            )
        assert self._process.stdin is not None
        return self._process.stdin

    def _wait(self) -> int:
        with suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]
        return self._process.wait()

    def _failure(self) -> DisplayError:
        status, log = self._wait(), (self._folder / "log").read_text(errors="replace").strip()[-300:]
        return DisplayError(f"ffmpeg stopped with the status {status}: {log}. Mend that, or record a .webp.")

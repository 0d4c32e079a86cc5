"""Noticing that files were saved, by polling: it needs no thread, and works on shared and network folders."""

import math
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

SWEEP_SECONDS = 0.4  # Every file is checked once in this time.
DEBOUNCE_SECONDS = 0.1  # A changed file must stay the same for this long, since a save may take several writes.
_MAX_MTIME_STEP = 2.5  # Seconds. FAT stamps files in steps of two, so two saves can share a time.
_MAX_CHECKSUM_BYTES = 2**18  # Bytes. Larger files are told apart by their times and sizes alone.


class _FileState(NamedTuple):
    stamp: tuple[int, ...]
    checksum: int
    changed_at: float


class Watcher:
    """Reports each file of `listing()` once per save.

    A missing or empty file is taken to be in the middle of a save.
    """

    def __init__(self, listing: Callable[[], Iterable[Path]]) -> None:
        self._listing = listing
        self._states: dict[Path, _FileState | None] = {}
        self._unsure: set[Path] = set()  # Written so recently that another save could leave the same stamp.
        self._saving: dict[Path, float] = {}  # When each last changed, by the monotonic clock.
        self._listed: list[Path] = []
        self._queue: list[Path] = []
        self._polled = self._swept = -math.inf
        self._listed_at = time.time()

    def poll(self) -> list[Path]:
        """Call this every frame. It checks only a share of the files, so that thousands cause no hitch."""
        now = time.monotonic()
        share = min((now - self._polled) / SWEEP_SECONDS, 1.0)
        if share < 0.05:
            return []
        self._polled = now
        if share == 1 or (not self._queue and now - self._swept >= SWEEP_SECONDS):
            self._swept = now
            self._list(now)
        count = math.ceil(share * len(self._listed))
        batch, self._queue = self._queue[:count], self._queue[count:]
        for path in (*self._saving, *batch):
            before = self._states.get(path)
            state = self._read_state(path, before)
            if state is not before:
                self._states[path] = state
            if state is None:
                self._saving.pop(path, None)
            elif state != before:
                self._saving[path] = now - max(time.time() - state.changed_at, 0.0)
        saved = [path for path, since in self._saving.items() if now - since >= DEBOUNCE_SECONDS]
        for path in saved:
            del self._saving[path]
        return saved

    def _list(self, now: float) -> None:
        since, self._listed_at = self._listed_at, time.time()
        self._queue = list(self._listing())
        if self._queue == self._listed:
            return
        known, self._listed = self._states, self._queue
        self._states = {path: known.get(path) for path in self._listed}
        for path in self._states.keys() - known.keys():
            state = self._states[path] = self._read_state(path, None)
            # It may have changed since the game read it.
            if state is not None and since < state.changed_at <= self._listed_at:
                self._saving[path] = now - (self._listed_at - state.changed_at)

    def _read_state(self, path: Path, before: _FileState | None) -> _FileState | None:
        try:
            status = path.stat()
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            if before is not None and before.stamp == stamp and not (self._unsure and path in self._unsure):
                return before
            small = status.st_size <= _MAX_CHECKSUM_BYTES
            recent = small and abs(time.time() - status.st_mtime) < _MAX_MTIME_STEP
            checksum = zlib.crc32(path.read_bytes()) if recent or (small and path in self._unsure) else 0
        except OSError:
            return None
        (self._unsure.add if recent else self._unsure.discard)(path)
        return _FileState(stamp, checksum, max(status.st_mtime, status.st_ctime)) if status.st_size else None

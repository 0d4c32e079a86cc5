"""Noticing that files were saved, by polling: it needs no thread, and works on shared and network folders."""

import math
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

SWEEP = 0.4  # Seconds in which every file is looked at once.
QUIET = 0.1  # Seconds that a changed file must stay as it is, since a save may take several writes.
_COARSEST_CLOCK = 2.5  # Seconds. FAT stamps files in steps of two, so two saves can share a time.
_MOST_SUMMED = 2**18  # Bytes. Larger files are told apart by their times and sizes alone.


class _Look(NamedTuple):
    stamp: tuple[int, ...]
    checksum: int
    changed_at: float


class Watcher:
    """Reports each file of `listing()` once per save. A missing or empty file is in the middle of one."""

    def __init__(self, listing: Callable[[], Iterable[Path]]) -> None:
        self._listing = listing
        self._looks: dict[Path, _Look | None] = {}
        self._unsure: set[Path] = set()  # So lately written that another save could leave the same stamp.
        self._saving: dict[Path, float] = {}  # When each last changed, by the monotonic clock.
        self._listed: list[Path] = []
        self._queue: list[Path] = []
        self._polled = self._swept = -math.inf
        self._listed_at = time.time()

    def poll(self) -> list[Path]:
        """Call it every frame: it looks at only a share of the files, so that thousands cause no hitch."""
        now = time.monotonic()
        share = min((now - self._polled) / SWEEP, 1.0)
        if share < 0.05:
            return []
        self._polled = now
        if share == 1 or (not self._queue and now - self._swept >= SWEEP):
            self._swept = now
            self._list(now)
        count = math.ceil(share * len(self._listed))
        batch, self._queue = self._queue[:count], self._queue[count:]
        for path in (*self._saving, *batch):
            before = self._looks.get(path)
            look = self._look(path, before)
            if look is not before:
                self._looks[path] = look
            if look is None:
                self._saving.pop(path, None)
            elif look != before:
                self._saving[path] = now - max(time.time() - look.changed_at, 0.0)
        saved = [path for path, since in self._saving.items() if now - since >= QUIET]
        for path in saved:
            del self._saving[path]
        return saved

    def _list(self, now: float) -> None:
        since, self._listed_at = self._listed_at, time.time()
        self._queue = list(self._listing())
        if self._queue == self._listed:
            return
        known, self._listed = self._looks, self._queue
        self._looks = {path: known.get(path) for path in self._listed}
        for path in self._looks.keys() - known.keys():
            look = self._looks[path] = self._look(path, None)
            if look is not None and since < look.changed_at <= self._listed_at:  # Perhaps since the game read it.
                self._saving[path] = now - (self._listed_at - look.changed_at)

    def _look(self, path: Path, before: _Look | None) -> _Look | None:
        try:
            status = path.stat()
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            if before is not None and before.stamp == stamp and not (self._unsure and path in self._unsure):
                return before
            small = status.st_size <= _MOST_SUMMED
            recent = small and abs(time.time() - status.st_mtime) < _COARSEST_CLOCK
            checksum = zlib.crc32(path.read_bytes()) if recent or (small and path in self._unsure) else 0
        except OSError:
            return None
        (self._unsure.add if recent else self._unsure.discard)(path)
        return _Look(stamp, checksum, max(status.st_mtime, status.st_ctime)) if status.st_size else None

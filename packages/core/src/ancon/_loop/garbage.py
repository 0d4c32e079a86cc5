"""Keeps Python's garbage collector from stalling frames.

A full collection visits every object: 30 ms at 10,000 entities and half a second at 100,000.
Python starts one whenever enough objects have been made, which a game that spawns does all the
time. Freed entities hold no cycles, so a full collection is needed only when memory really grows.
"""

import gc
import sys
from typing import Self

_CHECK_EVERY = 64  # Frames. Counting blocks walks the allocator's pools.
_GROWTH = 1.5
_LONGEST_GAP = 36_000  # Frames: ten minutes. A cycle that holds one huge array barely moves the block count.
# A frame that allocates one new object for every this many blocks, as a load does, has already stalled. A collection
# that would soon be due runs in that frame, and not in a smooth one after it.
_HEAVY = 32
_EARLY_GROWTH, _EARLY_GAP = 1.25, _LONGEST_GAP // 10


class PacedCollector:
    """A context in which the collector runs only from `after_frame`."""

    def __enter__(self) -> Self:
        self._was_enabled = gc.isenabled()
        self._blocks = sys.getallocatedblocks()
        self._frames = 0
        self._loading = False
        gc.disable()
        return self

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()

    def after_frame(self, *, loading: bool = False) -> None:
        if not self._was_enabled:  # The game has taken charge of collection.
            return
        self._frames += 1
        heavy = len(gc.get_objects(0)) * _HEAVY > self._blocks
        gc.collect(1 if heavy or self._frames % 8 == 0 else 0)
        if self._loading and not loading:  # Memory that an incremental load allocated is no sign of garbage.
            self._blocks = sys.getallocatedblocks()
        self._loading = loading
        if loading and self._frames < _LONGEST_GAP:
            return
        growth, gap = (_EARLY_GROWTH, _EARLY_GAP) if heavy else (_GROWTH, _LONGEST_GAP)
        if self._frames >= gap or (
            (heavy or self._frames % _CHECK_EVERY == 0) and sys.getallocatedblocks() > self._blocks * growth
        ):
            gc.collect()
            self._blocks, self._frames = sys.getallocatedblocks(), 0

"""Resuming coroutines, timers and tweens when their waits are over, in the order in which those began."""

from collections import deque
from collections.abc import Iterable, Iterator
from heapq import heapify, heappop, heappush
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ancon._errors import ErrorHandler, StateError, blame
from ancon._world.calls import each, guarded
from ancon._world.component import LEAVING, Behaviour
from ancon._world.coroutines import NEXT_FRAME, TIME_TOLERANCE, Coroutine
from ancon._world.saved_timers import SavedTimers, origin_below
from ancon._world.timers import Timer
from ancon._world.tween_tables import MIN_ROWS, TweenTable, TweenTables
from ancon._world.tweens import Tween

if TYPE_CHECKING:
    from ancon._world.world import World


class Scheduler:
    """Every wait lasts until the next frame at least, so it begins in a plain queue.

    One that is not over by then moves to a heap, where it costs nothing. The queues hold `TweenTable`s too.
    """

    def __init__(self, world: "World") -> None:
        self.current: Any = None  # The coroutine whose code or callback is running.
        self.saved: SavedTimers | None = None  # Those of the last load, if it had any.
        self.tables = TweenTables(world)
        self._world, self._time = world, world._app.time
        self._frame = 0
        self._new: list[Any] = []  # Those that began to wait in `_frame`.
        self._queue: deque[Any] = deque()  # Those that began before it.
        self._sleeping: list[tuple[float, int, Coroutine]] = []  # A heap of (due, order, coroutine).
        self._sleeps = self._ticket = 0
        self._sweep_at = 64
        self._gathered_length = 0

    def start(self, coroutine: Coroutine) -> Coroutine:
        owner = coroutine._owner
        if owner is None:
            return coroutine
        entity = owner.entity
        if not owner._ancon_stage or owner._ancon_stage & LEAVING or not (entity._alive and entity._in_hierarchy):
            raise StateError(
                f"{type(owner).__name__} cannot start a coroutine, because it was removed or {entity.name!r} "
                "is inactive or destroyed. Start it from a behaviour that stays active."
            )
        with self._world._lifecycle:
            if self.saved is not None and (saved := self.saved._claim(coroutine)) is not None:
                return saved
            if owner._ancon_coroutines is None:
                owner._ancon_coroutines = {}
            owner._ancon_coroutines[coroutine] = None
            coroutine._born, outer = self._ticket, self.current
            if outer is not None and coroutine._origin is None:
                coroutine._origin = origin_below(outer, owner)
            self.current, begin = coroutine, coroutine._begin
            try:
                going = guarded(owner, begin, self._time) if coroutine._guarded else begin(self._time)
            except BaseException as error:
                _fail(coroutine, owner, error)
                raise
            finally:
                self.current = outer
            if not going:
                coroutine.stop()
                return coroutine
            if type(coroutine) is Tween:
                self.tables.consider(coroutine)
            coroutine._waiting_since = self._ticket
            self._turn_frame()
            self._new.append(coroutine)
        return coroutine

    resume = start

    def from_state(self, owner: Behaviour, state: dict[str, Any]) -> Coroutine:
        """The timer or tween whose `_state` this is. Nothing runs until it is given to `resume`."""
        if "callback" in state:
            return Timer(owner, state["seconds"], state["callback"], state["repeat"], state["left"])
        names = ("target", "attribute", "to", "seconds", "ease", "unscaled", "from", "passed")
        return Tween(owner, *(state[name] for name in names))

    def ticket(self) -> int:
        """A sequence number: every later start or wait gets a greater one."""
        self._ticket += 1
        return self._ticket - 1

    def rewind(self, ticket: int, seconds: float) -> None:
        """Stop the coroutines started since `ticket`. A generator cannot be rewound, so one that advanced keeps its
        wait.
        """
        waiting = list(self._waiting())
        for coroutine in waiting:
            if coroutine._waiting_since > ticket and coroutine._due != NEXT_FRAME:
                coroutine._due = max(coroutine._due - seconds, 0.0)
        self._sleeping[:] = sorted((coroutine._due, order, coroutine) for _, order, coroutine in self._sleeping)
        each(Coroutine.stop, [coroutine for coroutine in waiting if coroutine._born > ticket])

    def run(self, on_error: ErrorHandler) -> None:
        time, queue, sleeping = self._time, self._queue, self._sleeping
        self._turn_frame()
        woken = []
        while sleeping and sleeping[0][0] <= time._elapsed + TIME_TOLERANCE:
            woken.append(heappop(sleeping))
        if woken:
            woken.sort(key=itemgetter(1), reverse=True)
            queue.extendleft(map(itemgetter(2), woken))
        if not queue:
            return
        try:
            self._run_queue(on_error)
        finally:
            self.current = None
        # Looking for tweens to gather walks the queue, so it waits until a good part of that has changed.
        if abs(len(self._new) - self._gathered_length) >= max(MIN_ROWS, self._gathered_length // 4):
            self._new[:] = self.tables.gather(self._new)
            self._gathered_length = len(self._new)

    def run_next(self, coroutines: Iterable[Coroutine]) -> None:
        """From inside `run`: put these first among those that it has yet to resume."""
        self._queue.extendleft(coroutines)

    def _run_queue(self, on_error: ErrorHandler) -> None:
        time, queue, wait = self._time, self._queue, self._new.append
        while queue:
            item = queue.popleft()
            if (owner := item._owner) is None:
                continue
            if item._due > time._elapsed + TIME_TOLERANCE:
                self._sleep(item)
                continue
            self.current = item
            try:
                going = guarded(owner, item._advance, time) if item._guarded else item._advance(time)
            except Exception as error:
                self.current = None
                _fail(item, owner, error)
                on_error(error)
            except BaseException as error:
                _fail(item, owner, error)
                raise
            else:
                if going:
                    item._waiting_since = self._ticket
                    wait(item)
                elif type(item) is not TweenTable:
                    item.stop()

    def _turn_frame(self) -> None:
        if self._frame != self._time._frame:
            self._frame = self._time._frame
            self._queue += self._new
            self._new.clear()

    def _sleep(self, coroutine: Coroutine) -> None:
        sleeping = self._sleeping
        if len(sleeping) >= self._sweep_at:  # Stopped ones with long waits would pile up.
            sleeping[:] = [entry for entry in sleeping if entry[2]._owner is not None]
            heapify(sleeping)
            self._sweep_at = 2 * len(sleeping) + 64
        self._sleeps += 1
        heappush(sleeping, (coroutine._due, self._sleeps, coroutine))

    def _waiting(self) -> Iterator[Coroutine]:
        for item in (*map(itemgetter(2), self._sleeping), *self._queue, *self._new):
            yield from item.owners if type(item) is TweenTable else (item,)  # type: ignore[misc]


def _fail(item: Coroutine | TweenTable, owner: Behaviour, error: BaseException) -> None:
    if isinstance(item, Coroutine):
        blame(error, owner, item._name)
        item.stop()

"""Saving and restoring timers and tweens.

`awake` and `start` run again after a load, and so start their timers again. Such a call returns the saved timer instead
of a second one.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from ancon._errors import ArgumentError, DeadEntityError
from ancon._math import check
from ancon._world.component import Behaviour
from ancon._world.coroutines import Coroutine
from ancon._world.timers import Timer
from ancon._world.tweens import Tween

if TYPE_CHECKING:
    from ancon._world.world import World

_SETTING_UP = object()  # The origin of a generator that a loaded behaviour started again.


class _Chain(NamedTuple):
    """The origin of timers that one behaviour starts from each other's callbacks: the first one's callback."""

    callback: str
    saved: bool = False


def origin_below(outer: Any, owner: Behaviour) -> object:
    """The `_origin` of what `owner` starts while `outer` runs."""
    if outer._origin is _SETTING_UP and type(outer) is not Timer:
        return _SETTING_UP
    if outer._owner is not owner:
        return None
    return _chain(outer) if type(outer) is Timer else outer._origin


class SavedTimers:
    """For plugins: the timers and tweens of one load."""

    def __init__(self, world: "World") -> None:
        self._world = world
        self._unclaimed: dict[Hashable, list[Coroutine]] = defaultdict(list)
        self._chains: set[tuple[int, str]] = set()  # By the owner's id() and the first callback.
        self._loading = False
        self._last_order, self._frame, self._elapsed = 0, 0, 0.0

    @staticmethod
    def states(behaviour: Behaviour) -> list[tuple[Coroutine, dict[str, Any]]]:
        """Its running timers and tweens, oldest first, each with the values that `make` takes."""
        found = []
        for coroutine in getattr(behaviour, "_ancon_coroutines", None) or ():
            if (state := coroutine._state()) is not None:
                if type(coroutine._origin) is _Chain:
                    state["origin"] = coroutine._origin.callback
                found.append((coroutine, state))
        return found

    def make(self, owner: Behaviour, state: dict[str, Any]) -> Coroutine:
        """Create a timer or tween that does not run until `resume`. Its owner need not be attached yet."""
        made = self._world._coroutines.from_state(check.instance(owner, "A timer's owner", Behaviour), state)
        if "origin" in state:
            made._origin = _Chain(check.text(state["origin"], "A timer's origin"))
        return made

    def resume(self, timers: list[Coroutine]) -> AbstractContextManager[None]:
        """Start them before their owners' `awake`. Code that runs in the returned context counts as setting up."""
        scheduler, time = self._world._coroutines, self._world._app.time
        scheduler.saved = None
        for timer in timers:
            if not _can_run(timer):
                timer.stop()
                continue
            if type(timer) is Timer:
                chain = timer._origin = _chain(timer)._replace(saved=True)
                self._chains.add((id(timer._owner), chain.callback))
            self._unclaimed[_key(timer)].append(timer)
            try:
                scheduler.resume(timer)
            except ArgumentError:  # A tween that was at its end, whose target no longer takes that.
                timer.stop()
        self._last_order, self._frame, self._elapsed = self._world._lifecycle._attachments, time._frame, time._elapsed
        scheduler.saved = self if self._unclaimed else None
        return self._setting_up()

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        self._loading = True
        try:
            yield
        finally:
            self._loading = False

    def _claim(self, new: Coroutine) -> Coroutine | None:
        """The saved timer or tween that `new` would duplicate, if there is one."""
        again = self._is_setting_up()
        if not isinstance(new, Timer | Tween):
            if again:
                new._origin = _SETTING_UP
            return None
        if not (again or (isinstance(new, Timer) and new._repeat)):  # A repeating timer would be duplicated for ever.
            return None
        waiting = [saved for saved in self._unclaimed.get(_key(new), ()) if not saved.done]
        saved: Any = min(waiting, key=lambda one: one._seconds != new._seconds, default=None)  # type: ignore[attr-defined]
        if saved is None:
            return self._claim_chain(new) if again and isinstance(new, Timer) else None
        self._unclaimed[_key(new)].remove(saved)
        if isinstance(new, Timer):
            self._chains.discard((id(new._owner), _name(new)))
            saved._seconds, saved._origin = new._seconds, None
        elif saved._end != new._end:  # The tween now has a different target value.
            saved.stop()
            return None
        return saved  # type: ignore[no-any-return]

    def _claim_chain(self, new: Timer) -> Coroutine | None:
        """Handle a timer whose saved copy had already fired. The timer that it started continues if it leads back to
        the same callback, and is stopped otherwise.
        """
        name = _name(new)
        if (id(new._owner), name) not in self._chains:
            return None
        self._chains.remove((id(new._owner), name))
        links = [one for one in getattr(new._owner, "_ancon_coroutines", None) or () if one._origin == (name, True)]
        if same := [one for one in links if type(one) is Timer and _key(one) == _key(new)]:
            return same[0]
        for link in links:
            link.stop()
        return None

    def _is_setting_up(self) -> bool:
        world = self._world
        time, current, starting = world._app.time, world._coroutines.current, world._lifecycle.starting
        if self._loading or (starting is not None and starting._ancon_order <= self._last_order):
            return True
        if current is not None:
            return current._origin is _SETTING_UP and type(current) is not Timer
        # Setting up includes the first update, and the first fixed step, in which existing overlaps are reported again.
        early = time._frame <= self._frame + 1 or time._elapsed <= self._elapsed + 2 * time.fixed_delta
        return early and world._app.phase is not None


def _name(timer: Timer) -> str:
    return getattr(timer._callback, "__qualname__", "")


def _chain(timer: Timer) -> _Chain:
    return timer._origin if type(timer._origin) is _Chain else _Chain(_name(timer))


def _key(one: Any) -> Hashable:
    """Uses id(), since a dataclass has no hash. That is safe: only running timers match, and they keep these objects
    alive.
    """
    if type(one) is Tween:
        return id(one._owner), id(one._target), one._attribute
    return id(one._owner), id(getattr(one._callback, "__self__", None)), _name(one), one._repeat


def _can_run(timer: Coroutine) -> bool:
    owner = timer._owner
    if owner is None or not (owner.attached and owner.entity.alive and owner.entity.active_in_hierarchy):
        return False
    try:
        return not isinstance(timer, Tween) or hasattr(timer._target, timer._attribute)
    except DeadEntityError:
        return False

"""Timers and tweens as records. One that a file cannot hold is left out, and never stops a save or a load."""

import logging
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from types import MethodType
from typing import TYPE_CHECKING, Any

from ancon import Behaviour, Component, Coroutine, SavedTimers, World
from ancon_save._errors import SaveError
from ancon_save._format.absent import AbsentComponent, AbsentValue, rebuilt

if TYPE_CHECKING:
    from ancon_save._format.decoder import Decoder
    from ancon_save._format.encoder import Encoder

_log = logging.getLogger("ancon.save")
_NEEDED = ("owner", "callback", "target", "ease")  # These are None if their entity is gone.


class TimerWriter:
    def __init__(self, components: Iterable[Component]) -> None:
        self._states: dict[Coroutine, dict[str, Any]] = {}
        self._kept: list[dict[str, Any]] = []
        for component in components:
            if isinstance(component, Behaviour):
                for timer, state in SavedTimers.states(component):
                    if isinstance(state.get("callback", state.get("ease")), MethodType | str):
                        self._states[timer] = {"owner": component, **state}
            elif type(component) is AbsentComponent:
                self._kept += component._timers
        self._numbers = {timer: number for number, timer in enumerate(self._states)}

    def refer(self, timer: Coroutine, holders: Iterable[object]) -> dict[str, int] | None:
        """Encode a reference to a timer. It is loaded after the object that it moves or calls, so that object cannot
        hold its handle.
        """
        if timer not in self._numbers:
            return None
        state = self._states[timer]
        target = state["target"] if "target" in state else state["callback"].__self__
        return None if any(holder is target for holder in holders) else {"$timer": self._numbers[timer]}

    def write(self, values: "Encoder") -> list[dict[str, Any] | None]:
        """Write the records. A skipped timer leaves a None, since fields refer to timers by index."""
        records = [_record(state, values) for state in self._states.values()]
        for tree in self._kept:
            with suppress(SaveError):
                records.append(_whole(values.kept(tree)))
        return records


def _record(state: dict[str, Any], values: "Encoder") -> dict[str, Any] | None:
    with suppress(SaveError):
        if "target" not in state or values.lasts(state["target"]):
            return _whole({name: values.value(value) for name, value in state.items()})
    return None


def _whole(record: dict[str, Any]) -> dict[str, Any] | None:
    for name in _NEEDED:
        value = record.get(name, "")
        if value is None or (isinstance(value, dict) and None in value.get("$method", ())):
            return None
    return record


class TimerReader:
    def __init__(self, world: World, records: list[Any], values: "Decoder") -> None:
        self._timers = SavedTimers(world)
        self._records, self._values = records, values
        self._made: dict[int, Coroutine | None] = {}

    def handle(self, number: object) -> Coroutine | None:
        if type(number) is not int or not 0 <= number < len(self._records):
            return None
        if number not in self._made:
            self._made[number] = None  # A handle inside the tween's own target is lost.
            if self._records[number] is not None:
                try:
                    self._made[number] = self._make(self._records[number])
                except Exception as error:  # Such as a method that the game has since renamed.
                    _log.warning("A saved timer or tween is left out. %s", error)
        return self._made[number]

    def resume(self) -> AbstractContextManager[None]:
        made = map(self.handle, range(len(self._records)))
        return self._timers.resume([timer for timer in made if timer is not None])

    def _make(self, record: dict[str, Any]) -> Coroutine | None:
        state = {name: self._values.value(value) for name, value in record.items()}
        if any(state.get(name, "") is None for name in _NEEDED):
            return None
        if any(isinstance(value, AbsentComponent | AbsentValue) for value in state.values()):
            tree, found = self._values.kept(record), list[object]()
            rebuilt(tree, found.append)
            if holder := [one for one in found if isinstance(one, AbsentComponent)]:
                holder[0]._timers.append(tree)
            return None
        return self._timers.make(state.pop("owner"), state)

"""Calling into components: one at a time, and a whole phase's worth in attach order."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, groupby, islice
from operator import methodcaller
from types import MethodType
from typing import Any

from ancon._errors import ComponentError, ErrorHandler, blame
from ancon._loop.tracing import Tracer
from ancon._world.component import Behaviour, Component
from ancon._world.engine_hooks import unwrapped_hook

_MAX_NOTES = 10  # A fault in ten thousand copies of one script should not print ten thousand lines.
_OTHERS = "_ancon_others"


def guarded(component: Component, function: Callable[..., Any], *args: object) -> Any:
    """Call `function` on behalf of a `@deterministic` component."""
    world = component.world
    outer, world._deterministic = world._deterministic, component
    try:
        return function(*args)
    finally:
        world._deterministic = outer


def call(component: Component, name: str, *args: object) -> Any:
    """Call one callback, and name it on anything that it raises."""
    method = getattr(component, name)
    try:
        if not callable(method):
            return _skip_field(component, name)
        if (override := component._ancon_kind.overrides.get(name)) is not None:
            method = MethodType(override.call, component)
        return guarded(component, method, *args) if component._ancon_deterministic else method(*args)
    except Exception as error:
        blame(error, component, name)
        raise


def notifier(cls: type[Component], name: str) -> Callable[[Component], Any]:
    """`call` for one class's callback that takes nothing, and cheaper: spawning and destroying are made of these.

    The class must not hide an engine hook of that name. It may be patched later, as tests do.
    """
    by_name, method = methodcaller(name), getattr(cls, name, None)
    plain = not (cls.__dictoffset__ or cls._ancon_deterministic)  # With a dict, an instance may have its own callback.
    hook = unwrapped_hook(cls, name) if plain else None

    def notify(component: Component) -> Any:
        try:
            if hook is not None and getattr(cls, name) is method:
                return hook(component)
            if not component._ancon_deterministic:
                return by_name(component)
        except Exception as error:
            entered = error.__traceback__ is not None and error.__traceback__.tb_next is not None
            if entered or callable(getattr(component, name)):
                blame(error, component, name)
                raise
        return call(component, name)  # It needs a guard, or a field has that name, which may be a fault.

    return notify


def each(action: Callable[[Any], object], items: Any, cause: BaseException | None = None) -> None:
    """Apply `action` to every item even if some raise, and then raise the first error.

    With `cause`, an error that is already propagating, later errors are only added to it as notes.
    """
    errors = []
    for item in items:
        try:
            action(item)
        except BaseException as error:
            errors.append(error)
    if errors and (first := combine(errors, cause)) is not cause:
        raise first


def combine(errors: Sequence[BaseException], cause: BaseException | None = None) -> BaseException:
    """Return `cause`, or else the first of `errors`, with the rest added as notes.
    Exits and interrupts take priority.
    """
    first = cause
    if first is None:
        first = next((error for error in errors if not isinstance(error, Exception)), errors[0])
    for error in errors:
        if error is not first:
            vars(first).setdefault(_OTHERS, []).append(error)
            if len(getattr(first, "__notes__", ())) < _MAX_NOTES:
                first.add_note(" ".join([f"Then {error!r} was raised too.", *getattr(error, "__notes__", ())]))
    return first


def take_others(error: BaseException) -> list[Exception]:
    """The other errors that `combine` attached to this one, so that a handler can be given each of them."""
    return [other for other in vars(error).pop(_OTHERS, ()) if isinstance(other, Exception)]


def defines(cls: type, name: str) -> bool:
    """Whether a class has its own callback of this name, and not one that a system runs for all its instances."""
    method = getattr(cls, name, None)
    inherited = method is getattr(Behaviour, name, None)
    return callable(method) and not inherited and not hasattr(method, "_ancon_batched")


def _skip_field(component: Component, name: str) -> None:
    """A field may be named `start` or `awake`, unless it hides a callback that the class defines."""
    if defines(type(component), name):
        raise ComponentError(f"The field {name!r} hides {type(component).__name__}.{name}(). Rename the field.")


def _removed(*_: object) -> None:
    """A no-op that replaces a removed callback until the list is next compacted."""


class CallList:
    """The behaviours that define one per-frame callback and are running.

    The pass is a bare loop over bound methods. Removal swaps in a no-op, so it takes effect in the middle of a pass and
    moves nothing.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._orders: list[int] = []  # Ascending.
        self._calls: list[Callable[..., object]] = []
        self._holes = 0
        self._pending: dict[int, Component] = {}  # Added since the last pass; they join at the next.
        self._runs: list[tuple[str, int]] | None = None  # Stretches of one class, for a tracer.
        self.idle = True  # Whether a pass would surely call nothing.

    def add(self, behaviour: Component) -> None:
        self._pending[behaviour._ancon_order] = behaviour
        self.idle = False

    def remove(self, behaviour: Component) -> None:
        if self._pending.pop(behaviour._ancon_order, None) is None:
            self._calls[bisect_left(self._orders, behaviour._ancon_order)] = _removed
            self._holes += 1
            self._runs = None

    def run(self, tracer: Tracer | None, dt: float | None, on_error: ErrorHandler) -> None:
        """Call each, with `dt` if there is one."""
        if self._pending or self._holes * 4 > len(self._calls):
            self._compact()
        if tracer is None:
            self._call_each(iter(self._calls), dt, on_error)
            return
        if self._runs is None:
            self._runs = self._find_runs()
        calls = iter(self._calls)
        for name, count in self._runs:
            tracer.begin(name)
            try:
                self._call_each(islice(calls, count), dt, on_error)
            finally:
                tracer.end()

    def _find_runs(self) -> list[tuple[str, int]]:
        owners: list[type] = []
        for callback in self._calls:  # A removed callback counts as part of the run before it.
            owner = getattr(callback, "__self__", None)
            owners.append(type(owner) if owner is not None else owners[-1] if owners else Component)
        return [(f"{cls.__name__}.{self._name}", len(list(group))) for cls, group in groupby(owners)]

    def _call_each(self, calls: Iterator[Any], dt: float | None, on_error: ErrorHandler) -> None:
        while True:
            try:
                if dt is None:
                    for callback in calls:
                        callback()
                else:
                    for callback in calls:
                        callback(dt)
                return
            except Exception as error:
                blame(error, callback.__self__, self._name)
                on_error(error)

    def _compact(self) -> None:
        """Insert the pending callbacks, and compact the list once a quarter of it is removed callbacks."""
        orders, calls = self._orders, self._calls
        if self._holes * 4 > len(calls):
            kept = [callback is not _removed for callback in calls]
            orders[:], calls[:] = compress(orders, kept), compress(calls, kept)
            self._holes = 0
        pending = sorted(self._pending)
        older = bisect_right(pending, orders[-1]) if orders else 0  # The rest are newly attached, and go at the end.
        for order in pending[:older]:
            callback = self._bind(self._pending[order])
            at = bisect_left(orders, order)
            if orders[at] == order:
                calls[at] = callback
                self._holes -= 1
            else:
                orders.insert(at, order)
                calls.insert(at, callback)
        calls += [self._bind(self._pending[order]) for order in pending[older:]]
        orders += pending[older:]
        self._pending.clear()
        self._runs, self.idle = None, not calls

    def _bind(self, behaviour: Component) -> Callable[..., object]:
        """A method whose `__self__` is the behaviour, however the class spells the callback."""
        method: Callable[..., object] = getattr(behaviour, self._name)
        if behaviour._ancon_deterministic:
            return MethodType(lambda owner, *args: guarded(owner, method, *args), behaviour)
        if getattr(method, "__self__", None) is not behaviour:
            return MethodType(lambda _, *args: method(*args), behaviour)
        return method

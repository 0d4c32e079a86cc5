"""Callbacks that do a component's own work, and so must run whether or not a subclass calls `super()`."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from ancon._annotations import signature_of

_F = TypeVar("_F", bound=Callable[..., None])
_UNDOES = {"on_attach": "on_detach", "on_enable": "on_disable"}
_LEAVING = frozenset(("on_disable", "on_destroy", "on_detach"))
# While an override runs: whether its hook is still to run, by the component's id and the hook.
_pending: dict[tuple[int, object], bool] = {}


def engine_hook(method: _F) -> _F:
    """Mark a component's `on_attach`, `on_enable` or other `on_` method as work that no subclass may skip.

    It runs once for each event: where an override calls `super()`, or else before the override.
    `on_disable`, `on_destroy` and `on_detach` run after it.
    """

    def hook(self: object, *args: Any, **keywords: Any) -> None:
        if not _pending or _is_due(self, method):
            method(self, *args, **keywords)

    # Spawning calls many of these, and forwarding arguments would triple their cost.
    def bare_hook(self: object) -> None:
        if not _pending or _is_due(self, method):
            method(self)

    chosen: Any = wraps(method)(bare_hook if len(signature_of(method).parameters) == 1 else hook)
    chosen._ancon_hook = method
    return cast("_F", chosen)


def unwrapped_hook(cls: type, name: str) -> Callable[..., None] | None:
    """What `@engine_hook` was given, if the method of this name is a hook with no other decorator on it."""
    method = inspect.getattr_static(cls, name, None)
    hook = getattr(method, "_ancon_hook", None)
    return hook if inspect.isfunction(method) and hook is getattr(method, "__wrapped__", None) else None


def _is_due(component: object, method: object) -> bool:
    """False if the hook has run already for the override that is calling it."""
    key = id(component), method
    due = _pending.get(key, True)
    if key in _pending:
        _pending[key] = False
    return due


class Override(NamedTuple):
    """A class's own method that hides an engine hook."""

    name: str
    hook: Callable[..., None]
    hook_first: bool
    undo: Callable[..., None] | None

    def call(self, component: Any, *args: object) -> None:
        key = id(component), self.hook
        outer, _pending[key] = _pending.get(key), True
        stage = component._ancon_stage
        try:
            if self.hook_first:
                self.hook(component, *args)
                _pending[key] = False
            try:
                getattr(component, self.name)(*args)
            except BaseException:
                self._after_error(component, args, ran=not _pending[key])
                raise
            # If the override has disabled or removed its component, the hook must not register it.
            if _pending[key] and (self.name not in _UNDOES or component._ancon_stage & stage == stage):
                self.hook(component, *args)
        finally:
            if outer is None:
                del _pending[key]
            else:
                _pending[key] = outer

    def _after_error(self, component: Any, args: tuple[object, ...], *, ran: bool) -> None:
        """Undo the hook. When `on_attach` or `on_enable` raises, the lifecycle never calls the opposite callback."""
        if self.name not in _UNDOES:
            if not ran:
                self.hook(component, *args)
        elif ran and self.undo is not None:
            with suppress(Exception):  # It may be the hook itself that failed, half way.
                self.undo(component)


def find_overrides(cls: type) -> dict[str, Override]:
    """The engine hooks of `cls` that a subclass or a mixin hides, by name."""
    hooks: dict[str, tuple[int, Callable[..., None]]] = {}
    for depth, base in enumerate(cls.__mro__):
        for name, member in vars(base).items():
            if inspect.isfunction(member) and getattr(member, "_ancon_hook", None) is not None:
                hooks.setdefault(name, (depth, vars(member)["_ancon_hook"]))
    found = {}
    for name, (depth, hook) in hooks.items():
        if methods := [vars(base)[name] for base in cls.__mro__[:depth] if name in vars(base)]:
            first = name not in _LEAVING and not all(_calls_super(method, name) for method in methods)
            _, undo = hooks.get(_UNDOES.get(name, ""), (0, None))
            found[name] = Override(name, hook, first, undo)
    return found


def _calls_super(method: Any, name: str) -> bool:
    """Whether the override appears to call its base's method, and so decides when the hook runs."""
    code = getattr(inspect.unwrap(method), "__code__", None)
    return code is not None and name in code.co_names

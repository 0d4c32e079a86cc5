"""Checks at save time that everything saved could be loaded.

Built-in classes are checked by constructing them. The game's are only inspected, since their constructors may have side
effects.
"""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from ancon import App, Asset, Component, Entity, Saveable, Service, signature_of
from ancon_save._errors import SaveError, raise_within
from ancon_save._format.absent import with_required
from ancon_save._format.names import full_name, is_engine

Check: TypeAlias = tuple[Callable[[Saveable, Mapping[str, Any]], None], Saveable, Mapping[str, Any]]


def builds(cls: type[Component]) -> bool:
    return cls.built_entities is not Component.built_entities


def may_be_named(owner: object, name: str) -> bool:
    """Whether a file may name that method of `owner`."""
    method = inspect.getattr_static(type(owner), name, None)
    if not inspect.isfunction(method) or name.startswith("__"):
        return False
    if isinstance(owner, Saveable | Service) and not is_engine(f"{method.__module__}.{name}"):
        return True  # The engine's own services and assets have methods that write files.
    return isinstance(owner, Component | Entity | App)


def may_refuse_own_state(cls: Any) -> bool:
    """Whether constructing it runs game code, which may reject values that the object was given later."""
    if is_engine(full_name(cls)):
        return False
    written = getattr(getattr(cls.__init__, "__code__", None), "co_filename", "<string>") != "<string>"
    return written or hasattr(cls, "__post_init__") or (issubclass(cls, tuple) and cls.__base__ is not tuple)


def check_class(cls: type[Saveable]) -> None:
    own_new = inspect.isfunction(cls.__new__) and cls.__new__ is not Component.__new__
    if own_new and (issubclass(cls, Component) or has_default_from_state(cls)):
        try:
            signature_of(cls.__new__).bind(cls)
        except TypeError:
            raise SaveError(f"{cls.__name__}.__new__ is given no arguments in a load. Give each a default.") from None
    if issubclass(cls, Component) and builds(cls) and (required := with_required(cls)[1:]):
        raise SaveError(
            f"{cls.__name__} builds entities, so it is loaded before the {required[0].__name__} that it requires. "
            "Drop its @require, or move that need to another component."
        )


def check_for(cls: Any) -> Callable[[Saveable, Mapping[str, Any]], None] | None:
    """The function that raises if an object of this class could not be made from a state."""
    if is_engine(full_name(cls)):
        # An asset was checked when it was made, and may be large.
        return None if issubclass(cls, Asset) else _trial_construct
    left_to_defaults = (
        cls.load_state is Saveable.load_state
        and cls.init_from_state is Saveable.init_from_state
        and has_default_from_state(cls)
    )
    return _check_keys if left_to_defaults and not is_engine(f"{cls.save_state.__module__}.save_state") else None


def has_default_from_state(cls: Any) -> bool:
    return cls.from_state.__func__ is vars(Saveable)["from_state"].__func__


def _trial_construct(owner: Saveable, state: Mapping[str, Any]) -> None:
    """Construct a trial copy. Only a constructor checks some values together, such as a camera's near and far."""
    try:
        type(owner).from_state(state)
    except Exception as error:
        raise_within(f"{type(owner).__name__} could not be loaded as it is now", error)


def _check_keys(owner: Saveable, state: Mapping[str, Any]) -> None:
    cls, usual = type(owner), Saveable.save_state(owner)
    others = {
        name: value
        for name, value in state.items()
        if name not in usual and name != "enabled" and not inspect.isdatadescriptor(getattr(cls, name, None))
    }
    try:
        Saveable.load_state(object.__new__(cls), others)
    except ValueError as error:
        raise SaveError(f"{cls.__name__}.save_state() gives more than it takes back. Define load_state().") from error
    for field in dataclasses.fields(cls) if "__dataclass_fields__" in vars(cls) else ():  # type: ignore[arg-type]
        if field.init and field.default is field.default_factory and field.name not in state:
            raise SaveError(
                f"{cls.__name__}.save_state() leaves out {field.name!r}, which it could not be made without. "
                "Add that, give it a default, or define load_state()."
            )

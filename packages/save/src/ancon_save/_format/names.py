"""Which classes a file may name, and what it calls them. Nothing is ever imported for a file."""

import dataclasses
import re
import sys
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import takewhile
from typing import Any, ForwardRef, TypeVar, get_args

from ancon import Saveable, annotations_of, suggest
from ancon_save._errors import SaveError

_T = TypeVar("_T")


def full_name(cls: type) -> str:
    """Private modules are left out, so that a package may move its classes among them."""
    first, *rest = cls.__module__.split(".")
    return ".".join([first, *takewhile(lambda part: not part.startswith("_"), rest), cls.__qualname__])


def is_record(cls: type) -> bool:
    return dataclasses.is_dataclass(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


class ClassRegistry:
    """The registered classes: `Saveable`s, enums, and the dataclasses and named tuples in `Saveable`s' annotations."""

    def __init__(self) -> None:
        self._named: dict[type, str] = {}
        self._found: dict[tuple[str, type], Any] = {}
        self._known: dict[type, dict[str, type]] = {}  # By base, and then by full name.

    def of(self, cls: type, base: type) -> str:
        """The name by which `find` gives `cls` back."""
        if cls in self._named:
            return self._named[cls]
        name = full_name(cls)
        # A private name may change, so the file names the public base class, which recreates it.
        if is_engine(name) and cls.__name__.startswith("_"):
            return self.of(cls.__mro__[1], base)
        if base is object and name not in self._records:
            raise SaveError(
                f"{cls.__name__} is not registered. Name it in the annotation of the field, or make it extend Saveable."
            )
        if self.find(name, base).__module__ != cls.__module__:
            raise SaveError(f"Two classes would be saved as {name}. Rename one.")
        self._named[cls] = name
        return name

    def find(self, name: object, base: type[_T]) -> type[_T]:
        """A subclass of `base`, which is `object` for a dataclass or a named tuple."""
        if not isinstance(name, str):
            raise SaveError(f'A "type" must be the name of a class, not {name!r:.60}.')
        if (name, base) not in self._found:
            if name not in self._known.get(base, ()):  # A prefab may be kept across later imports.
                self._known[base] = self._records if base is object else {full_name(c): c for c in _subclasses(base)}
            known = self._known[base]
            self._found[name, base] = known.get(name) or _moved(name, known)
        return self._found[name, base]  # type: ignore[no-any-return]

    @cached_property
    def _records(self) -> dict[str, type]:
        found: dict[type, None] = {}
        owners = list(_subclasses(Saveable))
        for owner in owners:
            for cls in _annotated(owner):
                if cls not in found and is_record(cls) and not issubclass(cls, Saveable):
                    found[cls] = None
                    owners.append(cls)
        return {full_name(cls): cls for cls in found}


def _subclasses(base: type) -> Iterator[type]:
    """Every subclass. Of two with the same name, as after a module is run again, the later comes last."""
    cls: type
    for cls in type.__subclasses__(base):
        yield cls
        yield from _subclasses(cls)


def is_engine(name: str) -> bool:
    """Whether a class's full name is one of Ancon's own."""
    return re.match(r"ancon(_\w+)?\.", name) is not None


def _moved(name: str, known: dict[str, type]) -> type:
    """Find a game's class that has since changed module or name, or that a hand-written file names with no module."""
    short = name.rpartition(".")[2]
    matches = [
        full
        for full, cls in known.items()
        if short in (cls.__name__, *vars(cls).get("former_names", ()))
        and (name == short or not (is_engine(name) or is_engine(full)))
    ]
    if len(matches) > 1:
        raise SaveError(f"The type {name!r} could be any of {', '.join(matches)}. Write the one that is meant.")
    if not matches:
        fix = f"Load the plugin of {name.partition('.')[0]}, or import that" if is_engine(name) else "Import its class"
        raise SaveError(
            f"The type {name!r} is unknown here. {fix} before loading. "
            f"If the class was renamed, list the old name in its former_names.{suggest(name, known)}"
        )
    return known[matches[0]]


def _annotated(owner: type) -> Iterator[type]:
    """The classes that the annotations of `owner` mention. Those in strings are looked up, not evaluated."""
    for base in owner.__mro__:
        module = sys.modules.get(base.__module__)
        pending = list(annotations_of(base).values())
        seen: set[str] = set()
        for hint in pending:
            if isinstance(hint, str | ForwardRef):
                words = set(re.findall(r"[\w.]+", getattr(hint, "__forward_arg__", str(hint)))) - seen
                seen |= words
                pending += [reduce(lambda at, part: getattr(at, part, None), word.split("."), module) for word in words]
            elif isinstance(hint, type):
                yield hint
            else:
                pending += get_args(hint)

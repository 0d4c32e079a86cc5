"""The objects of a glTF file's JSON, read with checks, so that every fault names its file and its place."""

import logging
import math
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from ancon import ArgumentError, AssetError, Floats, check

_T = TypeVar("_T")
_log = logging.getLogger("ancon.models")
_REQUIRED: Any = object()
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}
_MAX_WARNINGS = 100


class Part:
    """One JSON object. A field that is null counts as absent."""

    __slots__ = ("_lists", "_warnings", "fields", "file", "index", "place", "root")

    def __init__(self, fields: dict[str, Any], file: str, root: "Part | None" = None, place: str = "", index: int = 0):
        self.fields, self.file, self.place, self.index = fields, file, place, index
        self.root: Part = root or self
        if root is None:
            self._lists: dict[str, list[Part]] = {}
            self._warnings: set[str] = set()

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def fail(self, problem: str, key: str = "", advice: str = "Export it again.") -> NoReturn:
        raise AssetError(f"{self.file!r} cannot be read: {self._at(key) or 'it'} {problem}. {advice}") from None

    def warn(self, sentence: str) -> None:
        """Log it, once per file."""
        given = self.root._warnings
        if len(given) >= _MAX_WARNINGS and sentence not in given:
            sentence = f"there are more than {_MAX_WARNINGS} warnings, and the rest are not shown."
        if sentence not in given:
            given.add(sentence)
            _log.warning("In %r: %s", self.file, sentence)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Report any value that the engine refuses inside this block as an error in this object."""
        try:
            yield
        except ArgumentError as error:
            raise AssetError(f"{self.file!r} cannot be read, because of {self.place or 'its data'}. {error}") from None

    def get(self, key: str, kind: type[_T], default: _T = _REQUIRED) -> _T:
        value = self.fields.get(key)
        if value is None:
            return self.fail("is missing", key) if default is _REQUIRED else default
        return value if type(value) is kind else self._coerced(value, kind, key)

    def integer(self, key: str, default: int = _REQUIRED, *, least: int = 0, most: int = 2**32) -> int:
        value = self.fields.get(key, default)
        if type(value) is not int:
            value = self.get(key, int, default)
        if not least <= value <= most:
            self.fail(f"is {reprlib.repr(value)}, which is outside {least} to {most}", key)
        return value

    def number(
        self, key: str, default: float = _REQUIRED, *, least: float = -math.inf, most: float = math.inf
    ) -> float:
        """Clamped, since exporters round."""
        if key not in self:
            return self.get(key, float, default)
        with self.locating_errors():
            return max(least, min(check.number(self.fields[key], f"Its {key}"), most))

    def numbers(self, key: str, default: tuple[float, ...]) -> Floats:
        """As many as `default` has."""
        with self.locating_errors():
            return check.array(self.fields[key] if key in self else default, f"Its {key}", (len(default),))

    def option(self, key: str, options: Mapping[Any, _T], default: object = _REQUIRED) -> _T:
        value = self.fields.get(key, default)
        if type(value) not in (int, str):
            value = self.get(key, type(next(iter(options))), default)
        if value not in options:
            self.fail(f"is {reprlib.repr(value)}, not one of {', '.join(map(repr, options))}", key)
        return options[value]

    def name(self, default: str) -> str:
        """Its name. A bad name never makes a file fail."""
        name = self.fields.get("name")
        return name.encode(errors="replace").decode() if name and isinstance(name, str) else default

    @property
    def extras(self) -> dict[str, Any]:
        """What the exporter added. It may be anything, so nothing here is refused."""
        extras = self.fields.get("extras")
        return extras if isinstance(extras, dict) else {}

    def child(self, key: str) -> "Part":
        """The object at `key`; an empty one if there is none."""
        return Part(self.get(key, dict, {}), self.file, self.root, self._at(key))

    def extension(self, name: str) -> "Part | None":
        if "extensions" not in self:
            return None
        extensions = self.child("extensions")
        return extensions.child(name) if name in extensions else None

    def children(self, key: str) -> list["Part"]:
        """The objects in the list at `key`."""
        place = self._at(key)
        return [
            Part(
                item if type(item) is dict else self._coerced(item, dict, f"{key}[{i}]"),
                self.file,
                self.root,
                f"{place}[{i}]",
                i,
            )
            for i, item in enumerate(self.get(key, list, []))
        ]

    def all(self, collection: str) -> list["Part"]:
        """One of the file's top-level lists."""
        lists = self.root._lists
        if collection not in lists:
            lists[collection] = self.root.children(collection)
        return lists[collection]

    def link(self, key: str, among: "str | list[Part]") -> "Part":
        """What the index at `key` points to, in a top-level list or in the one given."""
        index, parts = self.fields.get(key), self.root._lists.get(among, ()) if isinstance(among, str) else among
        if type(index) is int and 0 <= index < len(parts):  # The commonest call by far, so it takes a short cut.
            return parts[index]
        return self._pick(self.get(key, int), among, key)

    def links(self, key: str, among: "str | list[Part]") -> list["Part"]:
        indices = self.get(key, list, [])
        return [self._pick(self._coerced(index, int, key), among, f"{key}[{i}]") for i, index in enumerate(indices)]

    def _pick(self, index: int, among: "str | list[Part]", key: str) -> "Part":
        parts = self.all(among) if isinstance(among, str) else among
        if not 0 <= index < len(parts):
            noun = among if isinstance(among, str) else "to choose from"
            self.fail(f"is {reprlib.repr(index)}, and there are {len(parts)} {noun}", key)
        return parts[index]

    def _coerced(self, value: Any, kind: type[_T], key: str) -> _T:
        if kind is int and type(value) is float and value.is_integer():
            value = int(value)
        if type(value) is not kind:
            self.fail(f"is {reprlib.repr(value)}, not {_KINDS[kind]}", key)
        return value

    def _at(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place and key else self.place or key

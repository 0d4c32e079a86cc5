"""Gives live functions new code, so that every reference to them, however it is wrapped, runs that code."""

import gc
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from ancon import annotations_of
from ancon_tools._reload.journal import Journal

Place = tuple[str, int]  # A qualified name, and a first line.
_VARIADIC_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS


class LiveFunctions:
    """The function objects that one version of a module made: its functions, methods, closures and lambdas."""

    def __init__(self, namespace: dict[str, Any], code: CodeType, journal: Journal) -> None:
        self._code, self._journal = code, journal
        self._by_place: dict[Place, list[tuple[CodeType, FunctionType]]] = {}
        self.left: dict[FunctionType, CodeType] = {}
        """The functions that could not take their new code, since it has other parameters or captures other variables.
        """
        self.changed: set[FunctionType] = set()
        for found in gc.get_referrers(namespace):
            if type(found) is FunctionType and found.__code__.co_filename == code.co_filename:
                self._by_place.setdefault(_place(found.__code__), []).append((found.__code__, found))

    def at(self, place: Place) -> list[FunctionType]:
        return [function for _, function in self._by_place.get(place, ())]

    def patch(self, code: CodeType) -> None:
        """Give the functions the module's new `code`. Unchanged ones get it too, to keep their line numbers right."""
        for old, new in _pairs(self._code, code):
            if old.co_name == "__annotate__":  # Python 3.14's lazy annotations, which are swapped as values.
                continue
            for running, function in self._by_place.get(_place(old), ()):
                if old.co_name != "<lambda>" or _lambda_key(running) == _lambda_key(old):
                    if _signature(running) != _signature(new):
                        self.left[function] = new
                        continue
                    self._journal.set(function, "__code__", new)
                    if _fingerprint(old) != _fingerprint(new):
                        self.changed.add(function)

    def become(self, function: FunctionType, fresh: FunctionType) -> bool:
        """Make `function` act as `fresh` does. False means that it can only forward its calls to `fresh`."""
        self.left.pop(function, None)
        self.changed.add(function)
        if function.__code__.co_freevars != fresh.__code__.co_freevars:  # As when a method first uses super().
            self.forward(function, fresh)
            return False
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            self._journal.set(function, name, getattr(fresh, name))
        self._journal.set(function, "__annotations__", annotations_of(fresh))
        return True

    def forward(self, function: FunctionType, target: FunctionType) -> None:
        # A function's closure cannot be resized, so the stand-in code must capture as many variables.
        cells = "".join(f"cell{number}, " for number in range(len(function.__code__.co_freevars)))
        text = f"lambda {cells}: lambda *args, _ancon_to, **named: (_ancon_to(*args, **named), lambda: ({cells}))[0]"
        (outer,) = _children(compile(text, "<reloaded>", "eval"))
        self._journal.set(function, "__code__", _children(outer)[0])
        self._journal.set(function, "__defaults__", None)
        self._journal.set(function, "__kwdefaults__", {"_ancon_to": target})


def _pairs(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    """Each code object inside `old`, with its match in `new`.

    Those with one name pair by content, and then by order.
    """
    olds, news = _by_name(old), _by_name(new)
    for name in olds.keys() & news.keys():
        spare, edited, pairs = news[name], [], []
        fingerprints = [_fingerprint(code) for code in spare]
        for code in olds[name]:
            if (fingerprint := _fingerprint(code)) in fingerprints:
                pairs.append((code, spare.pop(fingerprints.index(fingerprint))))
                fingerprints.remove(fingerprint)
            else:
                edited.append(code)
        if len(edited) == len(spare):
            pairs += zip(edited, spare, strict=True)
        for pair in pairs:
            yield pair
            yield from _pairs(*pair)


def _children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _by_name(code: CodeType) -> dict[str, list[CodeType]]:
    found: dict[str, list[CodeType]] = {}
    for child in _children(code):
        found.setdefault(child.co_name, []).append(child)
    return found


def _place(code: CodeType) -> Place:
    return code.co_qualname, code.co_firstlineno


def _lambda_key(code: CodeType) -> object:
    """Tells apart the lambdas on one line. On Python 3.12, one that returns a constant has no columns."""
    end = max((line or 0, column or 0) for _, line, _, column in code.co_positions())
    return end, [repr(each) for each in code.co_consts if not isinstance(each, CodeType)]


def _signature(code: CodeType) -> object:
    count = code.co_argcount + code.co_kwonlyargcount
    return code.co_freevars, code.co_argcount, code.co_varnames[:count], code.co_flags & _VARIADIC_FLAGS


def _fingerprint(code: CodeType) -> object:
    constants = [_fingerprint(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, code.co_freevars, constants

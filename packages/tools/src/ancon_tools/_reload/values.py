"""Tells an expression that only computes a value from one that may have side effects on the game."""

import ast
import builtins
import dataclasses
from collections.abc import Collection, Mapping
from enum import Enum
from pathlib import PurePath
from types import FunctionType
from typing import Any

import ancon
from ancon_tools._reload.journal import ABSENT
from ancon_tools._reload.syntax import dotted, evaluated, reads

_LIVE = (ancon.App, ancon.Assets, ancon.Component, ancon.Entity, ancon.Input, ancon.Transform, ancon.World)
_VALUE_CLASSES = (ancon.Asset, Enum, PurePath, tuple)
_VALUE_MODULES = {
    *("builtins", "collections", "colorsys", "dataclasses", "decimal", "fractions", "functools", "itertools"),
    *("glm", "math", "numpy", "pyglm", "re", "typing"),
}
_ACTIONS = {"delattr", "eval", "exec", "input", "next", "open", "print", "save", "savetxt", "savez", "setattr"}
_VALUE_FUNCTIONS = {"euler", "freeze", "to_linear"}  # The engine's.
_VALUE_METHODS = {*dir(str), "astype", "copy", "get", "items", "keys", "reshape", "resolve", "tolist", "values"}


def look_up(chain: tuple[str, ...], names: Mapping[str, Any]) -> Any:
    """What a dotted name stands for, or `ABSENT`."""
    found = names.get(chain[0], vars(builtins).get(chain[0], ABSENT))
    try:
        for part in chain[1:]:
            found = getattr(found, part)
    except Exception:
        return ABSENT
    return found


def is_live(value: object) -> bool:
    """Whether it is a part of the running game, which a new object could not stand in for."""
    return isinstance(value, _LIVE) or (isinstance(value, type) and issubclass(value, ancon.App))


def is_value(node: ast.AST, names: Mapping[str, Any]) -> bool:
    """Whether it calls only what is known to have no side effects, so that it may run any number of times."""
    return all(_makes_value(part.func, names) for part in evaluated(node) if isinstance(part, ast.Call))


def may_run_once(node: ast.AST, names: Mapping[str, Any], earlier: Collection[str]) -> bool:
    """Whether it makes only new calls, whose dumps are not in `earlier`, and passes them no part of the game."""
    calls = [part for part in evaluated(node) if isinstance(part, ast.Call) and not _makes_value(part.func, names)]
    return not any(is_live(look_up(chain, names)) for chain in reads(node)) and all(
        (chain := dotted(call.func))
        and ast.dump(call) not in earlier
        and isinstance(look_up(chain, names), type | FunctionType)
        for call in calls
    )


def _makes_value(callee: ast.expr, names: Mapping[str, Any]) -> bool:
    chain = dotted(callee)
    function = look_up(chain, names) if chain else ABSENT
    if function is ABSENT:  # A method of a temporary value, or a mistake that evaluating it will report.
        return callee.attr in _VALUE_METHODS if isinstance(callee, ast.Attribute) else bool(chain)
    owner = getattr(function, "__self__", None)
    if isinstance(owner, type):
        function = owner
    elif owner is not None and not isinstance(owner, type(builtins)):
        return chain[-1] in _VALUE_METHODS and not is_live(owner)
    if isinstance(function, type) and issubclass(function, _VALUE_CLASSES):
        return owner is None or not issubclass(function, PurePath)
    package = (getattr(function, "__module__", None) or type(function).__module__).partition(".")[0]
    if package.partition("_")[0] == "ancon":  # Its classes describe things, and do nothing until they are used.
        return chain[-1] in _VALUE_FUNCTIONS or (isinstance(function, type) and not is_live(function))
    if isinstance(function, type) and dataclasses.is_dataclass(function):
        return owner is None and not hasattr(function, "__post_init__")
    return package in _VALUE_MODULES and chain[-1] not in _ACTIONS


def same(one: Any, other: Any) -> bool:
    """Whether two values are known to be equal."""
    if one is other or type(one) is not type(other):
        return one is other
    try:
        if hasattr(one, "shape"):
            return bool(one.shape == other.shape and (one == other).all())
        return bool(one == other)
    except Exception:
        return False

"""Which of the game's functions have run or are running, so that a change to them shows only after a restart."""

import ast
import gc
import inspect
import sys
import traceback
from types import CodeType, FunctionType, GeneratorType, ModuleType

from ancon_tools._reload.sources import game_modules
from ancon_tools._reload.syntax import dotted, evaluated
from ancon_tools._reload.values import look_up


def functions(edited: ModuleType) -> set[FunctionType]:
    """The functions that the top level of the main script or of `edited` calls, and those that they name in turn."""
    modules = game_modules()
    namespaces = {id(vars(module)) for module in modules}
    waiting = [
        look_up(chain, vars(module))
        for module in modules.keys() & {edited, sys.modules.get("__main__")}
        for statement in modules[module].running.statements
        for node in evaluated(statement)
        if isinstance(node, ast.Call) and (chain := dotted(node.func))
    ]
    found: set[FunctionType] = set()
    while waiting:
        function = waiting.pop()
        if type(function) is FunctionType and id(function.__globals__) in namespaces and function not in found:
            found.add(function)
            waiting += [vars(holder)[name] for holder, name in globals_read(function)]
    return found


def is_under_way(function: FunctionType) -> bool:
    """Whether a call of it has begun and not ended, as the main loop's or a coroutine's."""
    if inspect.isgeneratorfunction(function):
        return any(type(each) is GeneratorType and each.gi_frame for each in gc.get_referrers(function))
    return any(
        frame.f_globals is function.__globals__ and frame.f_code.co_qualname == function.__code__.co_qualname
        for frame, _ in traceback.walk_stack(None)
    )


def globals_read(function: FunctionType) -> list[tuple[ModuleType, str]]:
    """The names that it may read, of its own module and of those that it names."""
    home = sys.modules.get(function.__globals__.get("__name__", ""))
    names = _names(function.__code__)
    holders = [each for each in (home, *map(function.__globals__.get, names)) if type(each) is ModuleType]
    return [(holder, name) for holder in holders for name in names if name in vars(holder)]


def _names(code: CodeType) -> list[str]:
    """The names that code reads, including in its comprehensions, but not in its callbacks, which run later."""
    inner = [
        each for each in code.co_consts if isinstance(each, CodeType) and each.co_name.endswith(("comp>", "expr>"))
    ]
    return [*code.co_names, *(name for each in inner for name in _names(each))]

"""Swapping in a file's new text: all of it, or nothing."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType

from ancon_tools._reload import startup
from ancon_tools._reload.definitions import ModuleScope, RestartNeededError
from ancon_tools._reload.journal import ABSENT, Journal
from ancon_tools._reload.scope import Edit
from ancon_tools._reload.sources import Version, game_modules, in_import_order


def swap(module: ModuleType, new: Version, settle: Callable[[], object]) -> list[str]:
    """Make `module` run `new`, and return what needs a restart. `settle` may refuse the result, by raising."""
    source = game_modules()[module]
    try:
        _ = source.running.tree
    except SyntaxError:
        raise RestartNeededError(
            f"{source.path.name} was saved while the game started. Restart to reload it."
        ) from None
    edit = Edit(module, source.running, new, Journal(), [])
    scope = ModuleScope(edit, module)
    try:
        with _fresh_imports():
            edit.functions.patch(new.code)
            scope.update(source.running.tree.body, new.tree.body, source.retired)
            _update_importers(edit)
        settle()
    except BaseException:
        edit.journal.undo()
        raise
    scope.report_orphans()
    _report_closures(edit)
    source.running, source.retired = new, scope.removed()
    _report_startup(edit)
    _clear_caches(edit)
    return list(dict.fromkeys(edit.notes))


@contextmanager
def _fresh_imports() -> Iterator[None]:
    """Let imports see new files, and keep no bytecode: it is dated to the second, and a fix may come sooner."""
    importlib.invalidate_caches()
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def _update_importers(edit: Edit) -> None:
    """Update the modules that imported the changed names, or computed something from them."""
    if edit.journal.names():
        modules = game_modules()
        for module in in_import_order(modules):
            version = modules[module].running
            concerned = any(word.encode() in version.data for word in ("import *", *edit.journal.names()))
            if concerned and module is not edit.module:
                follower = Edit(module, version, version, edit.journal, edit.notes)
                ModuleScope(follower, module).update(version.statements, version.statements)


def _report_closures(edit: Edit) -> None:
    replaced = [*edit.journal.originals(edit.module).values()]
    for function, code in edit.functions.left.items():
        if "<" in code.co_qualname and not any(function is old for old in replaced):
            edit.note(
                code.co_firstlineno,
                f"{code.co_name} has other parameters or outer variables, so those already made keep their old code. "
                "Restart to apply the change.",
            )


def _report_startup(edit: Edit) -> None:
    for function in startup.functions(edit.module):
        for holder, name in startup.globals_read(function):
            old = edit.journal.originals(holder).get(name, ABSENT)
            if old is not ABSENT and not isinstance(old, FunctionType):
                code = function.__code__
                edit.notes.append(
                    f"{code.co_filename}:{code.co_firstlineno}: {code.co_name}() was called with the old {name} "
                    "when the game started. Restart to run it again."
                )


def _clear_caches(edit: Edit) -> None:
    """A `functools.cache` around a changed function holds the old code's results."""
    values = list(vars(edit.module).values())
    for value in values + [each for cls in values if isinstance(cls, type) for each in vars(cls).values()]:
        wrapper = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        if hasattr(type(wrapper), "cache_clear") and getattr(wrapper, "__wrapped__", None) in edit.functions.changed:
            wrapper.cache_clear()  # type: ignore[union-attr]

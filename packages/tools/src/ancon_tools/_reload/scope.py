"""Running just those statements of a module or a class body that an edit calls for."""

import __future__

import ast
import copy
from collections import ChainMap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ancon_tools._reload import startup, syntax
from ancon_tools._reload.functions import LiveFunctions
from ancon_tools._reload.journal import ABSENT, Journal
from ancon_tools._reload.sources import Version, imported_from
from ancon_tools._reload.syntax import Function, binds, dumps, outline
from ancon_tools._reload.values import is_live, is_value, look_up, may_run_once, same

_BOOKKEEPING = {"__annotations__", "__module__", "__qualname__", "__firstlineno__", "__static_attributes__"}
_BOOKKEEPING |= {"__annotate__", "__annotate_func__", "__conditional_annotations__"}  # From Python 3.14.


@dataclass
class Edit:
    """One module's part in a swap. For a module that only follows another's changes, `new` is `old`."""

    module: ModuleType
    old: Version
    new: Version
    journal: Journal
    notes: list[str]

    @cached_property
    def functions(self) -> LiveFunctions:
        return LiveFunctions(vars(self.module), self.old.code, self.journal)

    def note(self, line: int, text: str) -> None:
        self.notes.append(f"{self.new.filename}:{line}: {text}")


class Scope:
    """What a module's top level and a class's body have in common."""

    def __init__(self, edit: Edit, owner: Any, path: tuple[str, ...] = ()) -> None:
        self.edit, self.journal, self.owner, self.path = edit, edit.journal, owner, path
        self.names: ChainMap[str, Any] = ChainMap(vars(owner), vars(edit.module))
        self.old: list[ast.stmt] = []
        self.new: list[ast.stmt] = []
        self.retired: list[ast.stmt] = []

    def update(self, old: list[ast.stmt], new: list[ast.stmt], retired: Iterable[ast.stmt] = ()) -> None:
        self.retired = list(retired)
        self.old = [*self.retired, *self.flattened(old)]
        self.new = self.flattened(new)
        before, after = syntax.histories(self.old), syntax.histories(self.new)
        for node in self.new:
            edited = any(before.get(name) != after[name] for name in binds(node))
            if isinstance(node, Function):
                self._function(node, edited)
            elif isinstance(node, ast.ClassDef):
                self.update_class(node)
            elif syntax.is_import(node):
                self._import(node, edited)
            elif binds(node):
                self.assign(node, edited)
            else:
                self._skip(node)
        self._report_lost_statements()

    def flattened(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return list(syntax.flatten(body, self._constant_condition))

    def update_class(self, node: ast.ClassDef) -> None:
        raise NotImplementedError

    def stored(self, name: str) -> str:
        """The key that holds `name` in the owner's dictionary."""
        return name

    def report_new_body(self, node: Function, live: list[FunctionType]) -> None:
        """Tell the user if the function has already run, so that its new body needs a restart."""

    def compiled(self, node: ast.stmt) -> CodeType:
        future = self.edit.new.code.co_flags & __future__.annotations.compiler_flag
        module = ast.fix_missing_locations(ast.Module([node], []))
        code: CodeType = compile(module, self.edit.new.filename, "exec", future, dont_inherit=True)
        return code

    def run(self, node: ast.stmt) -> dict[str, Any]:
        """Run one statement, and return the names and values that it would bind, without binding them."""
        made: dict[str, Any] = {"__annotations__": {}}
        exec(self.compiled(node), vars(self.edit.module), ChainMap(made, vars(self.owner)))
        return made

    def bind(self, made: dict[str, Any]) -> None:
        for name, value in made.items():
            if name not in _BOOKKEEPING:
                self.journal.set(self.owner, name, value)

    def current_value(self, name: str) -> Any:
        return vars(self.owner).get(self.stored(name), ABSENT)

    def removed(self) -> list[ast.stmt]:
        """The old statements whose names nothing binds now."""
        kept = {name for node in self.new for name in binds(node)}
        return [node for node in self.old if binds(node) and kept.isdisjoint(binds(node))]

    def counterpart(self, node: ast.stmt) -> ast.stmt | None:
        """The old statement that stood where `node` stands among those that bind its name."""
        name = binds(node)[0]
        olds, news = ([each for each in body if name in binds(each)] for body in (self.old, self.new))
        return olds[news.index(node)] if len(olds) == len(news) else olds[-1] if olds else None

    def stale(self, *nodes: ast.AST) -> list[str]:
        """The names that `nodes` read and that this swap has bound anew."""
        found = []
        for *start, name in syntax.reads(*nodes):
            if start:
                holder = look_up(tuple(start), self.names)
            else:
                holder = self.owner if name in vars(self.owner) else self.edit.module
            holders = holder.__mro__ if isinstance(holder, type) else (holder,)
            if any(self.journal.originals(each).get(name, ABSENT) is not ABSENT for each in holders):
                found.append(name)
        return sorted(found)

    def _constant_condition(self, test: ast.expr) -> bool | None:
        try:
            return bool(self.evaluate(test)) if is_value(test, self.names) else None
        except Exception:
            return None

    def evaluate(self, node: ast.expr) -> Any:
        code = compile(ast.fix_missing_locations(ast.Expression(node)), self.edit.new.filename, "eval")
        return eval(code, vars(self.edit.module), dict(vars(self.owner)))

    # One kind of statement each

    def _function(self, node: Function, edited: bool) -> None:
        old = self.counterpart(node)
        if edited or not isinstance(old, Function) or old in self.retired or self.stale(*node.decorator_list):
            self._redefine(node)
            return
        if dumps(old) == dumps(node) and not self.stale(node.args):
            return
        functions, current = self.edit.functions, self.current_value(node.name)
        live = functions.at((".".join((*self.path, node.name)), syntax.first_line(old)))
        if not live:
            self._redefine(node)
        elif dumps(old.args) != dumps(node.args) or self.stale(node.args) or functions.left.keys() & live:
            bare = copy.copy(node)  # Its decorators do not run again: they may register the function somewhere.
            bare.decorator_list, bare.lineno = [], syntax.first_line(node)
            fresh = self.run(bare)[self.stored(node.name)]
            fresh = getattr(fresh, "__func__", fresh)
            for function in live:
                if not functions.become(function, fresh) and function is current:
                    self.journal.set(self.owner, self.stored(node.name), fresh)
        if hasattr(current, "py_func"):
            self.edit.note(node.lineno, f"Numba has compiled {node.name}(). Restart to apply the change.")
        elif outline(*old.body) == outline(*node.body):
            pass  # Only functions inside it have changed.
        elif any(map(startup.is_under_way, live)):
            self.edit.note(node.lineno, f"A call of {node.name}() is under way, in its old code. Restart to end it.")
        else:
            self.report_new_body(node, live)

    def _redefine(self, node: Function) -> None:
        former = self.current_value(node.name)
        self.bind(self.run(node))
        fresh = self.current_value(node.name)
        was_only_def = [isinstance(each, Function) for each in self.old if node.name in binds(each)] == [True]
        if was_only_def and type(former) is type(fresh) is FunctionType and former is not fresh:
            self.edit.functions.forward(former, fresh)

    def _import(self, node: ast.stmt, edited: bool) -> None:
        if edited or dumps(node) not in (dumps(old) for old in self.old if syntax.is_import(old)):
            self.bind(self.run(node))
        elif isinstance(node, ast.ImportFrom) and (origin := imported_from(node, self.edit.module)):
            (alias,) = node.names
            for name, old in self.journal.originals(origin).items():
                starred = alias.name == "*" and name in vars(origin).get("__all__", [name.lstrip("_")])
                if (starred or name == alias.name) and self.current_value(alias.asname or name) is old:
                    self.journal.set(self.owner, alias.asname or name, vars(origin).get(name, ABSENT))

    def assign(self, node: ast.stmt, edited: bool) -> None:
        if not (edited or self.stale(node)) or (isinstance(node, ast.AnnAssign) and node.value is None):
            return
        current = [self.current_value(name) for name in binds(node)]
        if not self.path and self.counterpart(node) and any(value is ABSENT for value in current):
            self._skip(node)  # The script has yet to reach it.
        elif all(value is ABSENT for value in current) and may_run_once(node, self.names, self._old_calls):
            self.bind(self.run(node))
        elif any(map(is_live, current)) or not is_value(node, self.names):
            self._skip(node)
        elif edited:
            self.bind(self.run(node))
        elif self._untouched(node):
            self.bind(
                {name: value for name, value in self.run(node).items() if not same(value, self.current_value(name))}
            )
        else:
            self._skip(node)

    def _untouched(self, node: ast.stmt) -> bool:
        """Whether the statement's names still hold the values that it gave them. If not, they are the game's state."""
        with self.journal.undone():
            try:
                made = self.run(node)
            except Exception:
                return False
            return all(same(made.get(self.stored(name)), self.current_value(name)) for name in binds(node))

    def _skip(self, node: ast.stmt) -> None:
        idle = isinstance(node, ast.Expr) and not _has_side_effects(node)  # As the test of an `if` often is.
        if self.edit.new is not self.edit.old and not idle and outline(node)[0] not in self._old_outlines:
            self.edit.note(node.lineno, "This statement may have side effects, so it was not run. Restart to run it.")
        elif names := self.stale(node):
            self.edit.note(node.lineno, f"This statement ran with the old {names[0]}. Restart to run it again.")

    def _report_lost_statements(self) -> None:
        if self.edit.new is not self.edit.old:
            olds, news = ([node for node in body if _has_side_effects(node)] for body in (self.old, self.new))
            if len(olds) > len(news):
                line = next((a.lineno for a, b in zip(olds, news, strict=False) if outline(a) != outline(b)), None)
                self.edit.note(line or olds[len(news)].lineno, "A removed statement has run. Restart to undo it.")

    @cached_property
    def _old_outlines(self) -> set[str]:
        return set(outline(*(node for node in self.old if not isinstance(node, Function | ast.ClassDef))))

    @cached_property
    def _old_calls(self) -> set[str]:
        return {ast.dump(part) for node in self.old for part in syntax.evaluated(node) if isinstance(part, ast.Call)}


def _has_side_effects(node: ast.stmt) -> bool:
    calls = any(isinstance(part, ast.Call) for part in syntax.evaluated(node))
    return calls and not isinstance(node, Function | ast.ClassDef) and not binds(node)

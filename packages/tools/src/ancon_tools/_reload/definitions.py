"""Changes modules and classes in place, so that instances, subclasses and registries see the new code."""

import __future__

import abc
import ast
import copy
import dataclasses
import sys
from enum import Enum
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

from ancon_tools._errors import ToolError
from ancon_tools._reload import classes, startup
from ancon_tools._reload.journal import ABSENT
from ancon_tools._reload.scope import Edit, Scope
from ancon_tools._reload.syntax import Function, binds, dotted, dumps
from ancon_tools._reload.values import look_up

_IMPLICIT = {"__init_subclass__": classmethod, "__class_getitem__": classmethod, "__new__": staticmethod}
_RUN_ONCE = ("__init__", "__post_init__", "on_attach", "awake", "start")
_DECORATOR_ATTRIBUTES = (
    "_ancon_requires",
    "_ancon_only_one_of",
    "_ancon_deterministic",
)  # The engine's decorators set these.


class RestartNeededError(ToolError):
    """An edit changes what cannot be changed in a running program."""


class _HasClasses(Scope):
    def update_class(self, node: ast.ClassDef) -> None:
        old, cls, path = self.counterpart(node), self.current_value(node.name), (*self.path, node.name)
        if not (isinstance(old, ast.ClassDef) and isinstance(cls, type) and cls.__qualname__ == ".".join(path)):
            if dumps(old) != dumps(node):
                self.bind(self.run(node))
        elif old in self.retired or dumps(old) != dumps(node) or self.journal.names():
            ClassScope(self.edit, cls, path, self, old, node).change()


class ModuleScope(_HasClasses):
    @cached_property
    def _startup(self) -> set[FunctionType]:
        return startup.functions(self.edit.module)

    def report_new_body(self, node: Function, live: list[FunctionType]) -> None:
        if self._startup.intersection(live):
            self.edit.note(node.lineno, f"{node.name}() was called when the game started. Restart to run it again.")

    def report_orphans(self) -> None:
        """Name the classes that left the file, or moved to another, while they have instances."""
        kept = {node.name for node in self.new if isinstance(node, ast.ClassDef)}
        for node in self.old:
            if isinstance(node, ast.ClassDef) and node.name not in kept and node not in self.retired:
                cls = self.journal.originals(self.owner).get(node.name, self.current_value(node.name))
                if isinstance(cls, type) and classes.instances(cls):
                    self.edit.note(node.lineno, f"{node.name} is gone, but its instances go on. Restart to drop them.")


class ClassScope(_HasClasses):
    def __init__(
        self, edit: Edit, cls: type, path: tuple[str, ...], outer: Scope, old: ast.ClassDef, new: ast.ClassDef
    ) -> None:
        super().__init__(edit, cls, path)
        self._outer, self._old_node, self._node = outer, old, new
        self._slots = classes.slots(cls)
        self._fields = classes.fields(cls)
        self._assigned: set[str] = set()

    def change(self) -> None:
        cls, old, entries = self.owner, self._old_node, len(self.journal)
        before = {member: classes.fields(member) for member in classes.with_subclasses(cls)}
        self._change_bases()
        if old in self._outer.retired:
            self.update([], self._node.body, self.flattened(old.body))
        else:
            self.update(old.body, self._node.body)
        self._remove_members()
        self._annotate()
        self._decorate(changed=len(self.journal) > entries)
        if len(self.journal) == entries:
            return
        self._keep_slots()
        for member in classes.with_subclasses(cls):
            with self.journal.watching(member):
                abc.update_abstractmethods(member)
        if dataclasses.is_dataclass(self.owner):
            classes.regenerate_subclasses(cls, self.journal)
        for name in sorted(set(classes.update_instances(cls, before, self.journal))):
            self.edit.note(self._node.lineno, f"Live instances lack the field {name!r}. Give it a default, or restart.")

    def stored(self, name: str) -> str:
        private = name.startswith("__") and not name.endswith("__")
        return f"_{self.path[-1].lstrip('_')}{name}" if private else name

    def compiled(self, node: ast.stmt) -> CodeType:
        """Compile it as the body of a class of the same name, for `super()`, private names and qualified names."""
        for name in reversed(self.path):
            shell: ast.stmt = ast.parse(f"class {name}: pass").body[0]
            shell.body = [node]  # type: ignore[attr-defined]
            node = shell
        code = super().compiled(node)
        for name in self.path:
            code = next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)
        return code

    def run(self, node: ast.stmt) -> dict[str, Any]:
        made = super().run(node)
        if cell := made.pop("__classcell__", None):
            cell.cell_contents = self.owner
        made.pop("__classdictcell__", None)
        for name in _IMPLICIT.keys() & made.keys():
            if isinstance(made[name], FunctionType):
                made[name] = _IMPLICIT[name](made[name])
        return made

    def bind(self, made: dict[str, Any]) -> None:
        super().bind(made)
        self._assigned |= made.keys()
        for name, value in made.items():
            if hasattr(type(value), "__set_name__"):
                value.__set_name__(self.owner, name)

    def assign(self, node: ast.stmt, edited: bool) -> None:
        name = binds(node)[0]
        if not (edited or self.stale(node)):
            return
        self._refuse_if_fixed(node)
        if isinstance(node, ast.AnnAssign) and node.value is None:
            self.bind({self.stored(name): ABSENT})
        elif isinstance(node, ast.AnnAssign) and self.stored(name) in self._fields:
            self.bind(self.run(node))
        else:
            super().assign(node, edited)

    def report_new_body(self, node: Function, live: list[FunctionType]) -> None:
        if node.name in _RUN_ONCE and classes.instances(self.owner):
            self.edit.note(
                node.lineno, f"Live instances are past {self.path[-1]}.{node.name}(). Restart to run it for them."
            )

    def _refuse_if_fixed(self, node: ast.stmt) -> None:
        if issubclass(self.owner, Enum):
            self._refuse(node, "The members of an enum")
        if issubclass(self.owner, tuple):
            self._refuse(node, "The fields of a named tuple")
        if "__slots__" in binds(node):
            self._refuse(node, "The slots of a class")

    def _refuse(self, node: ast.stmt, what: str) -> None:
        raise RestartNeededError(
            f"{self.edit.new.filename}:{node.lineno}: {what}, as of {self.path[-1]}, cannot change while the game "
            "runs. Restart, or take that change back."
        )

    def _change_bases(self) -> None:
        old, new = self._old_node, self._node
        if dumps(*old.keywords) != dumps(*new.keywords):
            self._refuse(new, "The metaclass and keywords of a class")
        if dumps(*old.bases) != dumps(*new.bases):
            bases = self._outer.evaluate(ast.copy_location(ast.Tuple(new.bases, ast.Load()), new))
            try:
                self.journal.set(self.owner, "__bases__", bases or (object,))
            except TypeError:
                self._refuse(new, "Such bases of a class")

    def _remove_members(self) -> None:
        for node in self.removed():
            if isinstance(node, ast.Assign | ast.AnnAssign):
                self._refuse_if_fixed(node)
            for name in binds(node):
                self.journal.set(self.owner, self.stored(name), ABSENT)
        for node in self.new:
            if isinstance(node, Function) and self.counterpart(node) is None:
                self.report_new_body(node, [])

    def _annotate(self) -> None:
        olds, news = (
            {self.stored(binds(node)[0]): node for node in body if isinstance(node, ast.AnnAssign) and binds(node)}
            for body in (self.old, self.new)
        )
        if [(name, dumps(olds[name].annotation)) for name in olds] != [
            (name, dumps(news[name].annotation)) for name in news
        ]:
            annotations = {name: self._annotation(node.annotation) for name, node in news.items()}
            with self.journal.watching(self.owner):  # Python 3.14 keeps them under two other names.
                type.__setattr__(self.owner, "__annotations__", annotations)

    def _annotation(self, node: ast.expr) -> object:
        if not self.edit.new.code.co_flags & __future__.annotations.compiler_flag:
            try:
                return self.evaluate(node)
            except NameError:
                if sys.version_info < (3, 14):  # From then on, a name need not be defined.
                    raise
        return ast.unparse(node)

    def _decorate(self, *, changed: bool) -> None:
        """Apply `dataclass` again after any change, and other decorators only if they are new."""
        cls, olds, news = self.owner, self._old_node.decorator_list, self._node.decorator_list
        if dumps(*olds) == dumps(*news) and not changed:
            return
        engines = [[node for node in nodes if self._comes_from(node, "ancon")] for nodes in (olds, news)]
        again = engines[1] if dumps(*engines[0]) != dumps(*engines[1]) else None
        for mark in _DECORATOR_ATTRIBUTES if again is not None else ():
            self.journal.set(cls, mark, ABSENT)
        for node in reversed(news):
            if self._comes_from(node, "dataclasses"):
                classes.regenerate(cls, self._outer.evaluate(_without_slots(node)), self._assigned, self.journal)
            elif node in (again or ()) or dumps(node)[0] not in dumps(*olds):
                with self.journal.watching(cls):
                    if self._outer.evaluate(node)(cls) is not cls:
                        self._refuse(self._node, "Decorators that replace a class")
        still_data = any(self._comes_from(node, "dataclasses") for node in news)
        for node in olds:
            undone = node in engines[0] or (still_data and self._comes_from(node, "dataclasses"))
            if not undone and dumps(node)[0] not in dumps(*news):
                self.edit.note(self._node.lineno, f"@{ast.unparse(node)} has been applied. Restart to undo it.")

    def _comes_from(self, decorator: ast.expr, package: str) -> bool:
        chain = dotted(decorator.func if isinstance(decorator, ast.Call) else decorator)
        found = look_up(chain, self._outer.names) if chain else None
        return str(getattr(found, "__module__", "")).partition(".")[0] == package

    def _keep_slots(self) -> None:
        for name, slot in self._slots.items():
            self.journal.set(self.owner, name, slot)
        if not self.owner.__dictoffset__ and classes.fields(self.owner).keys() - {*self._fields, *self._slots}:
            self._refuse(self._node, "The slots of a class")


def _without_slots(decorator: ast.expr) -> ast.expr:
    """Remove the slots options, with which `dataclass` would make a new class."""
    if isinstance(decorator, ast.Call):
        decorator = copy.copy(decorator)
        decorator.keywords = [each for each in decorator.keywords if each.arg not in ("slots", "weakref_slot")]
    return decorator

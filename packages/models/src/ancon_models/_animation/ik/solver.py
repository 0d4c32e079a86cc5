"""The service that keeps every constraint's rows, and runs their passes in order."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnconError, App, Rows, Service
from ancon_models._animation.animator import Animator
from ancon_models._animation.ik.passes import Passes
from ancon_models._animation.ik.table import IkTable
from ancon_models._animation.system import AnimationSystem

if TYPE_CHECKING:
    from ancon_models._animation.ik.components import Constraint

# Each kind moves the bones that the next depends on: the hips, then a chest, then its arms.
_KINDS = ("feet", "looks", "limbs")


class IkSolver(Service):
    """Python runs per kind of constraint, and again where one of a kind hangs below another on a character."""

    def __init__(self, app: App) -> None:
        self.table = IkTable()
        self._app, self._system = app, app[AnimationSystem]
        self._passes = Passes(app, self.table)
        self._constraints: dict[int, Constraint] = {}  # By `id`, since a subclass may be a dataclass with no hash.
        self._versions: object = None
        self._rounds: list[tuple[Callable[[Rows, float], None], Rows]] = []
        self._animators = np.zeros(0, np.intp)

    def add(self, constraint: "Constraint") -> None:
        constraint._solver, constraint._binding = self, None
        self._constraints[id(constraint)], self._system.ik = constraint, self
        try:
            self._bind(constraint)
        except BaseException:
            self.remove(constraint)
            raise

    def remove(self, constraint: "Constraint") -> None:
        self._unbind(constraint)
        constraint._solver = None
        del self._constraints[id(constraint)]
        if not self._constraints:
            self._system.ik, self._rounds = None, []

    def prepare(self) -> None:
        """Before the clips are posed: have each animator write its bones, even if it plays nothing."""
        animators = self._system.animators
        if self._versions != (animators.version, self.table.version):
            self._plan()
            self._versions = animators.version, self.table.version
        animators.driving[self._animators] = True

    def solve(self, dt: float) -> None:
        """After the clips are posed."""
        table, enabled, transforms = self.table, self._system.animators.enabled, self._app.world.table
        for run, rows in self._rounds:
            whole = (transforms.occupants(table.nodes.take(rows, 0)) == table.occupants.take(rows, 0)).all(axis=1)
            for row in rows[~whole].tolist():
                self._find_bones_again(table.owners[row])
            if len(rows := rows[whole & enabled.take(table.animator.take(rows))]):
                run(rows, dt)

    def _find_bones_again(self, constraint: "Constraint | None") -> None:
        """Find the bones again after one was destroyed. A rollback may have brought it back, in another row."""
        if constraint is not None:
            nodes = constraint.entity[Animator]._nodes
            if all(nodes[bone].alive for chain in constraint._chains for bone in chain.bones):
                constraint._binding = self._versions = None

    def _bind(self, constraint: "Constraint") -> None:
        """Give it rows for the model that its animator now has."""
        animator = constraint.entity.get(Animator)
        self._unbind(constraint)
        if animator is None or animator._binding is None:
            return
        model, table, transforms = animator._model, self.table, self._app.world.table
        chains = self._system.remember(model, constraint._key(), lambda: constraint._find_chains(model))
        rig, targets = animator._binding.rig, frozenset().union(*(chain.targets for chain in chains))
        if not targets <= rig.targets:
            animator._use_rig(self._system.rig(model, targets | rig.targets))
        constraint._binding, constraint._chains = animator._binding, chains
        for chain in chains:
            bones = [animator._nodes[name] for name in chain.bones]
            constraint._rows.append(row := table.add_row(constraint))
            table.animator[row], table.rest[row] = animator._row, chain.numbers
            if all(bone.alive for bone in bones):
                nodes = np.array([constraint.entity.row, *(bone.row for bone in bones)])
                nodes = table.nodes[row] = np.concatenate((nodes, transforms.parents(nodes[-2:])))
                table.occupants[row] = transforms.occupants(nodes)
            else:
                table.nodes[row], table.occupants[row] = constraint.entity.row, -2
        constraint._store()

    def _unbind(self, constraint: "Constraint") -> None:
        if constraint._rows:
            constraint._release(self.table)
            animator = constraint.entity.get(Animator)
            if animator is not None and animator._binding is not None:
                animator._changed(jumped=False)  # The animator must write the pose again, without this constraint.
            for row in constraint._rows:
                self.table.remove_row(row)
        constraint._rows, constraint._binding = [], None
        self.table.version += 1

    def _plan(self) -> None:
        alike: dict[tuple[int, str], list[Constraint]] = {}
        for constraint in list(self._constraints.values()):
            animator = constraint.entity.get(Animator)
            if animator is None or animator._binding is not constraint._binding:
                self._rebind(constraint, animator)
            if constraint._rows:
                alike.setdefault((id(animator), constraint._kind), []).append(constraint)
        rounds: dict[tuple[int, int, object], list[int]] = {}
        for constraints in alike.values():
            for constraint, rank in _ranked(constraints):
                key = _KINDS.index(constraint._kind), rank, constraint._ground()
                rounds.setdefault(key, []).extend(constraint._rows)
        self._rounds = [
            (getattr(self._passes, _KINDS[key[0]]), np.array(rounds[key], np.intp))
            for key in sorted(rounds, key=lambda key: key[:2])
        ]
        self._passes.forget()
        self._animators = self.table.animator.take([row for rows in rounds.values() for row in rows])

    def _rebind(self, constraint: "Constraint", animator: Animator | None) -> None:
        try:
            self._bind(constraint)
        except AnconError as error:  # Its model was reloaded or replaced, and lacks a bone.
            if animator is not None:
                self._system.warn_once(animator._model, f"{error} Until then, it does nothing.")


def _ranked(constraints: list["Constraint"]) -> list[tuple["Constraint", int]]:
    """One character's constraints of one kind, each in a later round than any constraint that moves its bones."""
    if len(constraints) == 1:
        return [(constraints[0], 0)]
    ranked: list[tuple[Constraint, int]] = []
    for constraint in sorted(constraints, key=lambda one: (len(one._chains[0].above), one._chains[0].bones)):
        above = constraint._chains[0].above
        earlier = [rank for other, rank in ranked if other._chains[0].bones[0] in above]
        ranked.append((constraint, max(earlier, default=-1) + 1))
    return ranked

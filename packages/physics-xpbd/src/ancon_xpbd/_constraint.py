"""Constraints that games write."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike, Component, Entity, check, engine_hook
from ancon_physics import Physics, PhysicsError, RigidBody, UnsupportedError
from ancon_xpbd._rules import Rules, title
from ancon_xpbd._solver import XpbdSolver
from ancon_xpbd._state import State


class Constraint(Component):
    """A batch of rules, each of which keeps one number at zero. Subclass it, define `evaluate`, and add it anywhere.

    `bodies` has a row of entities for each rule, all of one length. A rule holds while its bodies run.
    A subclass's own attributes are saved with it, as any component's are.
    """

    __slots__ = ("_bodies", "_compliance", "_damping", "_loaded", "_one_sided")
    plugin = "physics"

    compliance = check.Field(check.number, least=0, most=1e12)
    """The error that a unit of force leaves, from 0, which is rigid, to 1e12. For a length, metres a newton."""
    damping = check.Field(check.number, least=0, most=1e12)
    """The force against a compliant rule's rate of change, from 0 to 1e12. For a length, newton seconds a metre."""
    one_sided = check.Field(check.flag)
    """Whether an error above zero is allowed."""

    def __init__(
        self,
        bodies: Iterable[Iterable[Entity]],
        *,
        compliance: float = 0.0,
        damping: float = 0.0,
        one_sided: bool = False,
    ) -> None:
        self._bodies, self._loaded = _table(bodies), False
        self.compliance, self.damping, self.one_sided = compliance, damping, one_sided

    def evaluate(self, positions: AnyArray, rotations: AnyArray) -> tuple[ArrayLike, ArrayLike, ArrayLike | None]:
        """Called in each substep, with float64 (rules, bodies, 3) centres of mass and (rules, bodies, 4) rotations.

        Return the (rules,) errors, then their (rules, bodies, 3) gradients for moving each body, and
        those for turning it about its centre of mass, per radian about the world's axes, or None.
        """
        raise NotImplementedError

    @property
    def bodies(self) -> tuple[tuple[Entity, ...], ...]:
        """The entities of each rule."""
        return self._bodies

    @property
    def forces(self) -> AnyArray:
        """The force that each rule applied in its last substep, along its gradient. For a length, newtons."""
        state = _state_of(self)
        if state and id(self) in state._constraints and (rules := state._rules.get(id(self))):
            return rules.forces()
        return np.zeros(len(self._bodies))

    def wake(self) -> None:
        """Wake its bodies. Call it after changing an attribute of your own that `evaluate` reads."""
        state = _state_of(self)
        if state and id(self) in state._constraints and (rules := state._rules.get(id(self))):
            state._wake(rules.numbers(state).ravel())

    def save_state(self) -> dict[str, Any]:
        """Its bodies and settings, and a subclass's attributes."""
        return super().save_state() | {"bodies": self._bodies}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Restore what `save_state` gave. A subclass's `__init__` need not have run."""
        rest = dict(state)
        if not hasattr(self, "_bodies"):
            Constraint.__init__(self, rest.pop("bodies", ()))
        elif "bodies" in rest and (bodies := rest.pop("bodies")) != self._bodies:
            self._bodies = _table(bodies)
        super().load_state(rest)
        self._loaded = True

    @engine_hook
    def on_attach(self) -> None:
        """Check the solver and the bodies."""
        if not hasattr(self, "_bodies"):
            raise ArgumentError(f"{title(self)} has no bodies. Call super().__init__(bodies) in its __init__.")
        if type(self).evaluate is Constraint.evaluate:
            raise ArgumentError(f"{title(self)} has no rule. Subclass Constraint, and define evaluate().")
        if not isinstance(solver := self.app[Physics].solver, XpbdSolver):
            raise UnsupportedError(
                f"{title(self)} is a custom constraint, which the solver {solver.name!r} lacks. "
                "Use PhysicsSettings(solver='xpbd')."
            )
        if self._loaded:  # Its bodies may be attached after it, or have gone before it was saved.
            return
        for entity in dict.fromkeys(entity for row in self._bodies for entity in row):
            if not (entity.alive and entity.world is self.world and entity.has(RigidBody)):
                raise PhysicsError(
                    f"{title(self)} cannot hold {entity.name!r}, which has no RigidBody in this app. Give it one."
                )

    @engine_hook
    def on_enable(self) -> None:
        """Start enforcing the constraint."""
        if state := _state_of(self):
            state._constraints[id(self)] = self
            state._rules.setdefault(id(self), Rules(self))

    @engine_hook
    def on_disable(self) -> None:
        """Stop enforcing the constraint."""
        if state := _state_of(self):
            state._constraints.pop(id(self), None)


def _state_of(constraint: Constraint) -> State | None:
    solver = constraint.app[Physics].solver if constraint.attached else None
    return solver.state if isinstance(solver, XpbdSolver) else None


def _table(bodies: Any) -> tuple[tuple[Entity, ...], ...]:
    given = list(bodies) if isinstance(bodies, Iterable) else []
    table = tuple(tuple(row) if isinstance(row, Iterable) else () for row in given)
    if len({len(row) for row in table}) != 1 or not table[0]:
        raise ArgumentError("A constraint's bodies must be rows of entities, all of one length, such as [(a, b)].")
    for row in table:
        for entity in row:
            check.instance(entity, "Each of a constraint's bodies", Entity)
        if len(set(row)) < len(row):
            raise ArgumentError(f"A rule has a body twice, among {[entity.name for entity in row]}. List each once.")
    return table

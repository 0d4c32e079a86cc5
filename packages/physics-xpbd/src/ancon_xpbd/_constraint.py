"""Constraints that games write."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike, Component, Entity, check
from ancon_physics import Physics, PhysicsError, RigidBody, UnsupportedError
from ancon_xpbd import _layout as layout
from ancon_xpbd._kernels import rows
from ancon_xpbd._solver import XpbdSolver
from ancon_xpbd._state import State


class Constraint(Component):
    """A batch of rules, each of which keeps one number at zero. Subclass it, define `evaluate`, and add it anywhere.

    `bodies` has a row of entities for each rule, all of one length. A rule holds while its bodies run.
    """

    __slots__ = ("_bodies", "_compliance", "_damping", "_forces", "_one_sided", "_solver", "_version", "_who")
    plugin = "physics"

    compliance = check.Field(check.number, least=0, most=1e12, then="wake")
    """The error that a unit of force leaves: for a length, metres a newton. At 0 it is rigid."""
    damping = check.Field(check.number, least=0, most=1e12, then="wake")
    """The force against each unit a second at which a compliant rule's error changes."""
    one_sided = check.Field(check.flag, then="wake")
    """Whether an error above zero is allowed."""

    def __init__(
        self,
        bodies: Iterable[Iterable[Entity]],
        *,
        compliance: float = 0.0,
        damping: float = 0.0,
        one_sided: bool = False,
    ) -> None:
        self._solver: XpbdSolver | None = None  # While it runs.
        self._bodies = _table(bodies)
        self._version: object = None
        self._who: AnyArray = np.zeros((0, 0), np.int64)
        self._forces: AnyArray = np.zeros(len(self._bodies))
        self.compliance, self.damping, self.one_sided = compliance, damping, one_sided

    def evaluate(self, positions: AnyArray, rotations: AnyArray) -> tuple[ArrayLike, ArrayLike, ArrayLike | None]:
        """Called in each substep, with (rules, bodies, 3) centres of mass and (rules, bodies, 4) rotations.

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
        """What each rule bore in its last substep, along its gradient. For a length, newtons."""
        return self._forces.copy()

    def wake(self) -> None:
        """Wake its bodies. Call it after changing anything that `evaluate` reads."""
        if self._solver is not None:
            state = self._solver.state
            state._wake(self._numbers(state).ravel())

    def on_attach(self) -> None:
        """Check the solver and the bodies. An override must call this, as for `on_enable` and `on_disable`."""
        if not hasattr(self, "_bodies"):
            raise ArgumentError(f"{self._title()} has no bodies. Call super().__init__(bodies) in its __init__.")
        if type(self).evaluate is Constraint.evaluate:
            raise ArgumentError(f"{self._title()} has no rule. Subclass Constraint, and define evaluate().")
        if not isinstance(solver := self.app[Physics].solver, XpbdSolver):
            raise UnsupportedError(
                f"{self._title()} is a custom constraint, which the solver {solver.name!r} lacks. "
                "Use PhysicsSettings(solver='xpbd')."
            )
        for entity in dict.fromkeys(entity for row in self._bodies for entity in row):
            if not (entity.alive and entity.world is self.world and entity.has(RigidBody)):
                raise PhysicsError(
                    f"{self._title()} cannot hold {entity.name!r}, which has no RigidBody in this app. Give it one."
                )

    def on_enable(self) -> None:
        """Begin to hold."""
        solver = self.app[Physics].solver
        assert isinstance(solver, XpbdSolver)
        self._solver, self._version = solver, None
        solver.state._constraints[id(self)] = self
        self.wake()

    def on_disable(self) -> None:
        """Let go."""
        if self._solver is not None:
            self.wake()
            del self._solver.state._constraints[id(self)]
            self._solver = None

    def _title(self) -> str:
        return f"The {type(self).__name__} of {self.entity.name!r}"

    def _numbers(self, state: State) -> AnyArray:
        """(rules, bodies), with the ground for a body that does not run."""
        if self._version is not state._version:
            known = self._version is not None
            who = np.array([[_number(entity) for entity in row] for row in self._bodies], np.int64)
            if known and (changed := (who != self._who).any(axis=1)).any():
                state._wake(who[changed].ravel())
            self._who, self._version = who, state._version
        return self._who

    def _links(self, state: State) -> AnyArray:
        who = self._numbers(state)
        who = who[(who != layout.GROUND).all(axis=1)]
        # Each is linked to a dynamic one, since a static body connects nothing.
        hubs = np.take_along_axis(who, state.bodies["kind"][who].argmax(axis=1)[:, None], axis=1)
        return np.stack(np.broadcast_arrays(hubs, who), axis=-1).reshape(-1, 2)

    def _solve(self, state: State, h: float) -> None:
        bodies, who = state.bodies, self._numbers(state)
        if not bodies["awake"][who].any():
            return
        table, gradients = np.zeros(len(who), layout.ROW), np.zeros((*who.shape, 6))
        self._fill(bodies["position"][who], bodies["rotation"][who], table["error"], gradients)
        idle = (who == layout.GROUND).any(axis=1)
        table["error"][idle] = gradients[idle] = 0
        if not math.isfinite(table["error"].sum() + gradients.sum()):
            rule = (np.isfinite(table["error"]) & np.isfinite(gradients).all(axis=(1, 2))).argmin()
            raise PhysicsError(
                f"{self._title()} gave NaN or infinity for rule {rule}, which holds "
                f"{', '.join(repr(entity.name) for entity in self._bodies[rule])}. Look for a division by zero."
            )
        table["softness"], table["most"] = self.compliance / h**2, math.inf
        table["least"] = 0 if self.one_sided else -math.inf
        responses = np.empty_like(gradients)
        rows.prepare(bodies, who, gradients, responses, table, self.damping, h)
        rows.project(bodies, who, gradients, responses, table, state._passes)
        self._forces = table["total"] / h**2

    def _fill(self, positions: AnyArray, rotations: AnyArray, errors: AnyArray, gradients: AnyArray) -> None:
        try:
            found: Any = self.evaluate(positions, rotations)
        except Exception as error:
            error.add_note(f"In {type(self).__name__}.evaluate of {self.entity.name!r}.")
            raise
        try:
            errors[:], linear, angular = found
            for given, start in ((linear, 0), (angular, 3)):
                if given is not None:
                    gradients[..., start : start + 3] = np.reshape(given, positions.shape)
        except (TypeError, ValueError) as error:
            raise PhysicsError(
                f"{self._title()} must return errors of shape {errors.shape}, linear gradients of shape "
                f"{positions.shape}, and angular ones of that shape or None, from evaluate() ({error})."
            ) from None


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


def _number(entity: Entity) -> int:
    body = entity.get(RigidBody) if entity.alive else None
    return layout.GROUND if body is None or body.solver_index is None else body.solver_index

"""The solver's side of a custom constraint."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ancon import AnyArray, Entity
from ancon_physics import PhysicsError, RigidBody
from ancon_xpbd import _layout as layout
from ancon_xpbd._kernels import rows

if TYPE_CHECKING:
    from ancon_xpbd._constraint import Constraint
    from ancon_xpbd._state import State


class Rules:
    """A custom constraint's state after the last step. Snapshots copy it, so each substep makes new arrays.

    A change wakes bodies when a step notices it. One that a rollback has undone therefore leaves no trace.
    """

    def __init__(self, constraint: "Constraint") -> None:
        self.constraint = constraint
        self._last: tuple[AnyArray, float] = np.zeros(len(constraint.bodies), layout.ROW), 1.0  # Rows, and seconds.
        self._who: AnyArray = np.zeros((0, 0), np.int64)
        self._version: object = None
        self._entities: object = None
        self._settings: object = None

    def forces(self) -> AnyArray:
        table, h = self._last
        return np.asarray(table["total"] / h**2)

    def notice_changes(self, state: "State") -> None:
        constraint, who = self.constraint, self.numbers(state)
        if self._settings != (settings := (constraint.compliance, constraint.damping, constraint.one_sided)):
            self._settings = settings
            state._wake(who.ravel())

    def release(self, state: "State") -> None:
        state._wake(self._who.ravel())

    def numbers(self, state: "State") -> AnyArray:
        """(rules, bodies), with the ground for a body that does not run."""
        entities = self.constraint.bodies
        if self._version is not state._version or self._entities is not entities:
            who = np.array([[_number(entity) for entity in row] for row in entities], np.int64)
            changed = (who != self._who).any(axis=1) if who.shape == self._who.shape else slice(None)
            state._wake(np.concatenate((who[changed], self._who[changed]), axis=None))
            self._who, self._version, self._entities = who, state._version, entities
        return self._who

    def links(self, state: "State") -> AnyArray:
        who = self.numbers(state)
        who = who[(who != layout.GROUND).all(axis=1)]
        # Each is linked to a dynamic one, since a static body connects nothing.
        hubs = np.take_along_axis(who, state.bodies["kind"][who].argmax(axis=1)[:, None], axis=1)
        return np.stack(np.broadcast_arrays(hubs, who), axis=-1).reshape(-1, 2)

    def solve(self, state: "State", h: float, recovery_speed: float) -> None:
        constraint, who, bodies = self.constraint, self.numbers(state), state.bodies
        if not bodies["awake"][who].any():
            return
        table, gradients = np.zeros(len(who), layout.ROW), np.zeros((*who.shape, 6))
        positions, idle = bodies["position"][who].astype(float, copy=False), (who == layout.GROUND).any(axis=1)
        if idle.any():  # Their results are unused. Positions in no line or plane keep `evaluate` from dividing by zero.
            positions[idle] = np.arange(who.shape[1])[:, None] ** (1, 2, 3)
        self._evaluate(positions, bodies["rotation"][who].astype(float, copy=False), table["error"], gradients)
        table["error"][idle] = gradients[idle] = 0
        if not math.isfinite(table["error"].sum() + gradients.sum()):
            rule = (np.isfinite(table["error"]) & np.isfinite(gradients).all(axis=(1, 2))).argmin()
            raise PhysicsError(
                f"{title(constraint)} gave NaN or infinity for rule {rule}, which holds "
                f"{', '.join(repr(entity.name) for entity in constraint.bodies[rule])}. Look for a division by zero."
            )
        table["softness"], table["most"] = constraint.compliance / h**2, math.inf
        table["least"] = 0 if constraint.one_sided else -math.inf
        responses = np.empty_like(gradients)
        rows.prepare(bodies, who, gradients, responses, table, constraint.damping, h, recovery_speed)
        rows.project(bodies, who, gradients, responses, table, state._passes)
        state._batches.append((who, gradients, responses, table))
        self._last = table, h

    def _evaluate(self, positions: AnyArray, rotations: AnyArray, errors: AnyArray, gradients: AnyArray) -> None:
        constraint = self.constraint
        try:
            found: Any = constraint.evaluate(positions, rotations)
        except Exception as error:
            error.add_note(f"In {type(constraint).__name__}.evaluate of {constraint.entity.name!r}.")
            raise
        try:
            given, linear, angular = found
            errors[:] = _shaped(given, errors.shape)
            for given, start in ((linear, 0), (angular, 3)):
                if given is not None:
                    gradients[..., start : start + 3] = _shaped(given, positions.shape)
        except (TypeError, ValueError) as error:
            raise PhysicsError(
                f"{title(constraint)} must return errors of shape {errors.shape}, linear gradients of shape "
                f"{positions.shape}, and angular ones of that shape or None, from evaluate() ({error})."
            ) from None


def title(constraint: "Constraint") -> str:
    return f"The {type(constraint).__name__} of {constraint.entity.name!r}"


def _shaped(given: Any, shape: tuple[int, ...]) -> AnyArray:
    """Axes of length 1 may be left out. Reshaping more would scramble gradients that were stacked the wrong way."""
    values = np.asarray(given, float)
    if values.shape != shape and values.squeeze().shape != tuple(size for size in shape if size != 1):
        raise ValueError(f"one has the shape {values.shape}")
    return values.reshape(shape)


def _number(entity: Entity) -> int:
    body = entity.get(RigidBody) if entity.alive else None
    return layout.GROUND if body is None or body.solver_index is None else body.solver_index

"""Many bodies as arrays."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from ancon import (
    ZERO,
    AnyArray,
    ArgumentError,
    ArrayLike,
    DeadEntityError,
    Entity,
    Floats,
    Rows,
    StateError,
    Vec3Like,
    check,
    freeze,
    vec3,
)
from ancon_physics._components.body import RigidBody
from ancon_physics._engine.forces import EACH_FRAME
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import LARGEST, PhysicsError


class BodyBatch:
    """What `Physics.bodies(entities)` gives: make it once, and use it at every step.

    Arrays are float32 with one row per entity, in the order given. They are frozen copies: assign
    a whole array or one value for all, or use `+=`. To teleport many, use `world.transforms`.
    """

    __slots__ = ("_all_dynamic", "_bodies", "_distinct", "_entities", "_linked", "_simulation", "_slots", "_version")

    def __init__(self, simulation: Simulation, entities: Iterable[Entity]) -> None:
        if not isinstance(entities, Iterable):
            raise ArgumentError(f"Physics.bodies() takes a list of entities, not {entities!r}.")
        self._simulation = simulation
        self._entities = tuple(check.instance(entity, "Each item of Physics.bodies()", Entity) for entity in entities)
        self._bodies = [entity[RigidBody] for entity in self._entities]
        # Whether any is an articulation link, whose velocity must be read from the body itself.
        self._linked = any(body._is_link for body in self._bodies)
        self._distinct = len(set(self._entities)) == len(self._entities)
        self._version = -1
        self._live_slots()

    def __len__(self) -> int:
        return len(self._entities)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def entities(self) -> tuple[Entity, ...]:
        """The entity of each row."""
        return self._entities

    @property
    def positions(self) -> Floats:
        """(n, 3): their simulated, uninterpolated positions, in world space."""
        return freeze(self._poses()[:, :3].copy())

    @property
    def rotations(self) -> Floats:
        """(n, 4), in the order w, x, y, z."""
        return freeze(self._poses()[:, 3:].copy())

    @property
    def velocities(self) -> Floats:
        """(n, 3), in metres a second."""
        return freeze(self._rates(angular=False).astype(np.float32))

    @velocities.setter
    def velocities(self, values: ArrayLike | Vec3Like) -> None:
        self._write(slice(0, 3), self._each(values, "velocities"))

    @property
    def angular_velocities(self) -> Floats:
        """(n, 3), in degrees a second."""
        return freeze(np.degrees(self._rates(angular=True).astype(np.float64)).astype(np.float32))

    @angular_velocities.setter
    def angular_velocities(self, values: ArrayLike | Vec3Like) -> None:
        self._write(slice(3, 6), np.radians(self._each(values, "angular_velocities")))

    def apply_impulses(self, impulses: ArrayLike | Vec3Like) -> None:
        """Apply an impulse, in newton-seconds, at each body's centre of mass."""
        if self._linked:
            self._dynamic_slots()
            for body, impulse in zip(self._bodies, self._each(impulses, "impulses").tolist(), strict=True):
                body._add_impulse(vec3(*impulse), ZERO, None)
            return
        specs = self._simulation.specs
        masses = [(mass := specs[slot].mass) and mass.mass for slot in self._dynamic_slots().tolist()]
        faster = self._each(impulses, "impulses") / np.array(masses, np.float64)[:, None]
        self._write(slice(0, 3), self._read()[:, :3] + faster)

    def apply_forces(self, forces: ArrayLike | Vec3Like) -> None:
        """Push each at its centre of mass, as `RigidBody.apply_force` does."""
        slots, pushes = self._dynamic_slots(), self._each(forces, "forces")
        if self._distinct and self._simulation.app.phase not in EACH_FRAME:
            self._simulation.forces.add_many(slots, pushes)
            return
        for body, force in zip(self._bodies, pushes.tolist(), strict=True):
            body._push(vec3(*force), ZERO)

    def _poses(self) -> Floats:
        slots = self._live_slots()
        return self._simulation.poses.true.take(slots, 0)

    def _rates(self, *, angular: bool) -> AnyArray:
        slots = self._live_slots()
        if self._all_dynamic and not self._linked:
            return self._simulation.solver.velocity_rows(slots, angular=angular)
        return self._read()[:, 3:] if angular else self._read()[:, :3]

    def _read(self) -> AnyArray:
        slots, velocities = self._live_slots(), np.zeros((len(self), 6))
        dynamic = self._simulation.poses.dynamic[slots] & (not self._linked)
        velocities[dynamic] = self._simulation.solver.velocities(slots[dynamic])
        for row in (~dynamic).nonzero()[0].tolist():
            velocities[row] = np.array(self._bodies[row]._velocities()).ravel()
        return velocities

    def _write(self, columns: slice, values: AnyArray) -> None:
        slots, velocities = self._dynamic_slots(), self._read()
        velocities[:, columns] = np.clip(values, -LARGEST, LARGEST)
        if self._linked:
            for body, row in zip(self._bodies, velocities.tolist(), strict=True):
                body._set_velocities(vec3(row[:3]), vec3(row[3:]))
            return
        specs = map(self._simulation.specs.__getitem__, slots.tolist())
        free = [tuple(spec.free_translation) + tuple(spec.free_rotation) for spec in specs]
        self._simulation.solver.set_velocities(slots, velocities * np.reshape(free, (-1, 6)))

    def _each(self, values: object, what: str) -> Floats:
        vectors = one_or_each(values, what, len(self))
        if np.abs(vectors).max(initial=0) > LARGEST:
            raise ArgumentError(f"{what} must be within {LARGEST:g}, and one is {np.abs(vectors).max():g}.")
        return vectors

    def _dynamic_slots(self) -> Rows:
        slots = self._live_slots()
        if not self._all_dynamic:
            row = self._simulation.poses.dynamic.take(slots).argmin()
            raise PhysicsError(
                f"{self._entities[row].name!r} is {self._bodies[row].kind}, and a batch can only push dynamic bodies. "
                "Leave it out of the batch."
            )
        return slots

    def _live_slots(self) -> Rows:
        simulation = self._simulation
        simulation.pull()
        if self._version != simulation.version:
            for entity, body in zip(self._entities, self._bodies, strict=True):
                if not entity.alive:
                    raise DeadEntityError(f"{entity.name!r} in this batch was destroyed. Make a new batch without it.")
                if body._simulation is not simulation:
                    raise StateError(
                        f"The body of {entity.name!r} is switched off or in another app. Make a batch without it."
                    )
            self._slots: Rows = np.array([body._slot for body in self._bodies], np.intp)
            self._all_dynamic = bool(simulation.poses.dynamic.take(self._slots).all())
            self._version = simulation.version
        return self._slots


def one_or_each(values: object, what: str, count: int | None) -> Floats:
    """(count, 3) from as many vectors or from one for all; with no count, as many as were given."""
    first = next(iter(values), ()) if isinstance(values, Sequence | np.ndarray | vec3) and np.iterable(values) else ()
    if np.isscalar(first):
        return np.broadcast_to(check.array(values, what, (3,)), (1 if count is None else count, 3))
    return check.array(values, what, (count, 3))

"""Exact rollback. The solver restores its own state, and this module restores the engine's.

A snapshot holds simulation state alone. Settings belong to the components, so any that differ
from the snapshot's are applied again afterwards.
"""

from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pyglm import glm

from ancon import ArgumentError, Entity, Floats, Phase, StateError, check
from ancon_physics._components.body import RigidBody
from ancon_physics._components.character import GroundContact
from ancon_physics._components.joint import Joint
from ancon_physics._engine.catalogue import require_feature
from ancon_physics._engine.messages import Key, Touch
from ancon_physics._engine.simulation import Simulation
from ancon_physics._results import ColliderHit
from ancon_physics.solver import JointSpec

if TYPE_CHECKING:
    from ancon_physics._components.character import CharacterController

# Keyed by number, with values that never change.
_PLAIN = ("specs", "forces", "targets", "drifts", "speeds", "joint_loads", "tyres")
_entity = attrgetter("entity")
_SHAPE = tuple(map(attrgetter, ("_colliders", "_scale", "_sources", "_parts")))


@dataclass(frozen=True, eq=False, repr=False)
class PhysicsSnapshot:
    """What `Physics.snapshot` gives. It can be restored any number of times, in the app that made it."""

    _simulation: Simulation
    _solver: object
    _plain: dict[str, Any]
    _entities: dict[int, Entity]
    _shapes: list[list[Any]]  # Each of `_SHAPE`, in the order of `_entities`.
    _poses: tuple[Floats, Floats]
    _joints: dict[tuple[Entity, int], tuple[int, JointSpec]]
    _vacant_joints: tuple[int, ...]
    _touches: dict[int, dict[Key, ColliderHit | None]]
    _footings: dict[Entity, tuple[int, GroundContact]]
    _fixed_alpha: float | None  # None before a frame's fixed steps, when more than a whole step is pending.

    def __deepcopy__(self, memo: object) -> Self:
        return self


def take(simulation: Simulation) -> PhysicsSnapshot:
    _check_moment(simulation)
    simulation.pull()
    footings = {entity: character._footing for entity, character in simulation.characters.items()}
    return PhysicsSnapshot(
        simulation,
        simulation.solver.snapshot(),
        {"gravity": simulation.gravity, **{name: getattr(simulation, name).copy() for name in _PLAIN}},
        _entities(simulation),
        [list(map(read, simulation.bodies.values())) for read in _SHAPE],
        (simulation.poses.true.copy(), simulation.poses.previous.copy()),
        {_place_of(joint): known for joint, known in simulation.joints.connected.items()},
        tuple(simulation.joints.vacant),
        {
            slot: {key: touch.hit if touch else None for key, touch in touches.items()}
            for slot, touches in simulation.messages.touches.items()
        },
        {entity: (one.body._slot, one) for entity, one in footings.items() if one and one.body._simulation},
        None if simulation.app.phase is Phase.INPUT else simulation.app.time.fixed_alpha,
    )


def restore(simulation: Simulation, snapshot: PhysicsSnapshot) -> None:
    _check_moment(simulation)
    if check.instance(snapshot, "The snapshot", PhysicsSnapshot)._simulation is not simulation:
        raise ArgumentError("This snapshot was taken in another app. Restore it there.")
    entities, places = snapshot._entities, snapshot._joints
    joints = {_place_of(joint): joint for joint in simulation.joints.connected}
    joints |= _broken_since(places.keys() - joints)
    if renumbered := entities != _entities(simulation):
        _check_same("body", list(entities.values()), list(_entities(simulation).values()))
    _check_same(
        "joint", [entity for entity, _ in places.keys() - joints], [entity for entity, _ in joints.keys() - places]
    )
    simulation.pull_before_restore()
    simulation.poses.unblend()

    bodies = {slot: entity[RigidBody] if renumbered else simulation.bodies[slot] for slot, entity in entities.items()}
    # Each body's current settings, in the snapshot's numbering.
    specs = {slot: simulation.specs[body._slot] for slot, body in bodies.items()} if renumbered else simulation.specs
    heard = [(simulation.bodies[slot], messages) for slot, messages in simulation.messages.heard.items()]

    simulation.solver.restore(snapshot._solver)
    if snapshot._fixed_alpha is not None and simulation.app.phase is not Phase.INPUT:
        simulation.app.time.fixed_alpha = snapshot._fixed_alpha
    simulation.gravity, simulation.bodies = snapshot._plain["gravity"], bodies
    for name in _PLAIN:
        setattr(simulation, name, snapshot._plain[name].copy())
    simulation.version += 1
    changed = [slot for slot, spec in simulation.specs.items() if spec is not specs[slot]]
    if changed:
        _restore_shapes(bodies, snapshot._shapes, set(changed))
    if renumbered:
        for slot, body in bodies.items():
            body._slot = slot
        simulation.poses.renumber({slot: (body.entity, body._scale) for slot, body in bodies.items()})
    for slot in bodies if renumbered else changed:
        simulation.poses.dynamic[slot] = simulation.specs[slot].kind == "dynamic"
    _restore_poses(simulation, *snapshot._poses)
    simulation.rebuild_mirror()
    simulation.joints.connected = {joints[place]: known for place, known in places.items()}
    for joint in simulation.joints.connected:
        joint._broken = False
    simulation.joints.vacant = list(snapshot._vacant_joints)
    _restore_touches(simulation, snapshot._touches, heard)
    for entity, character in simulation.characters.items():
        _restore_ground_contacts(simulation, character, snapshot._footings.get(entity))
    for slot in changed:
        bodies[slot]._changed()
    for joint in list(simulation.joints.connected):
        simulation.joints.connect(joint)


def _entities(simulation: Simulation) -> dict[int, Entity]:
    return dict(zip(simulation.bodies, map(_entity, simulation.bodies.values()), strict=True))


def _restore_shapes(bodies: dict[int, RigidBody], shapes: list[list[Any]], changed: set[int]) -> None:
    """Give a recreated body the shapes that it had, and not those of its model in another pose."""
    for (slot, body), colliders, scale, sources, parts in zip(bodies.items(), *shapes, strict=True):
        alike = slot in changed and body._colliders == colliders
        if alike and glm.all(glm.epsilonEqual(body._scale, scale, glm.abs(scale) * 1e-5)):
            body._scale, body._sources, body._parts = scale, sources, parts


def _restore_poses(simulation: Simulation, true: Floats, previous: Floats) -> None:
    poses, slots = simulation.poses, np.fromiter(simulation.bodies, np.intp)
    poses.true[slots], poses.previous[slots] = true[slots], previous[slots]
    poses.moving[slots] = (true[slots] != previous[slots]).any(axis=1)
    while len(slots):  # Moving a parent also moves children that were already in place.
        slots = poses.show_true(slots[(poses.true[slots] != poses.shown[slots]).any(axis=1)])


def _restore_touches(
    simulation: Simulation,
    saved: dict[int, dict[Key, ColliderHit | None]],
    heard: list[tuple[RigidBody, frozenset[str]]],
) -> None:
    messages, bodies = simulation.messages, simulation.bodies
    messages.touches = {
        slot: {key: hit and Touch(hit._replace(other=bodies[key[1]].entity), told=True) for key, hit in hits.items()}
        for slot, hits in saved.items()
    }
    for sort in messages.pairs:
        messages.pairs[sort] = {(a, b) for a, hits in saved.items() for kind, b in hits if kind == sort and a < b}
    messages.heard.clear()
    messages.staying.clear()
    for body, names in heard:
        messages.listen(body._slot, names)


def _restore_ground_contacts(
    simulation: Simulation, character: "CharacterController", saved: tuple[int, GroundContact] | None
) -> None:
    character._footing = saved and saved[1]._replace(body=simulation.bodies[saved[0]])


def _broken_since(places: set[tuple[Entity, int]]) -> dict[tuple[Entity, int], Joint]:
    """The joints in those places that would hold again, were they not broken."""
    found = {
        (entity, at): joint for entity, _ in places if entity.alive for at, joint in enumerate(entity.get_all(Joint))
    }
    return {place: joint for place, joint in found.items() if place in places and joint._broken and joint._simulation}


def _place_of(joint: Joint) -> tuple[Entity, int]:
    return joint.entity, joint.entity.get_all(Joint).index(joint)


def _check_moment(simulation: Simulation) -> None:
    require_feature(simulation.solver, "snapshots", "Rolling back")
    if simulation.app.phase is Phase.FIXED_UPDATE:
        raise StateError("Physics cannot be saved or restored in the middle of a fixed step. Do it in update().")


def _check_same(what: str, then: list[Entity], now: list[Entity]) -> None:
    for these, those, problem, fix in (
        (then, set(now), "was running in the snapshot, and is not now", "Switch it on again"),
        (now, set(then), "is not in the snapshot", "Destroy or deactivate it"),
    ):
        for entity in (entity for entity in these if entity not in those):
            raise StateError(f"The {what} of {entity.name!r} {problem}. {fix}, or roll back with app[Saves].")

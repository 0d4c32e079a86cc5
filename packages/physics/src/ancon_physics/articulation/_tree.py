"""One articulation, and the Rapier multibody that stands for it while all its links run."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import rapier3d as rapier

from ancon import App, ArgumentError, Rows, quat, vec3
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import UnsupportedError
from ancon_physics._rapier.geometry import floats, isometry
from ancon_physics.articulation._body import LinkBody

_MOTOR_PASSES = 16  # More solver passes, without which a loaded servo would stay 0.25 degrees short.
_AXES = {"revolute": rapier.JointAxis.ANG_X, "prismatic": rapier.JointAxis.LIN_X}
_LOCKS = {
    "fixed": rapier.JointAxesMask.LOCKED_FIXED_AXES,
    "revolute": rapier.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "prismatic": rapier.JointAxesMask.LOCKED_PRISMATIC_AXES,
}
_POSITION_THEN_WXYZ = np.array((4, 5, 6, 3, 0, 1, 2))


class LinkJoint(NamedTuple):
    """How a link is joined to its parent. At position 0 the two frames coincide,
    and it moves about or along their X.
    """

    parent: int
    """The index of an earlier link."""
    kind: Literal["fixed", "revolute", "prismatic"]
    """The joint's type. Every type but a fixed joint has a position."""
    parent_frame: tuple[vec3, quat]
    """In the parent's space."""
    frame: tuple[vec3, quat]
    """In the link's own space."""
    limits: tuple[float, float] | None = None
    """Radians or metres."""
    damping: float = 0.0
    """Torque or force for each unit of speed."""
    armature: float = 0.0
    """Inertia or mass that only the joint's own motion feels, as a geared rotor's."""


class _DetachedMultibody:
    """Replaces the multibody while a link is disabled, and keeps the joints' state."""

    def __init__(self, positions: list[float], velocities: list[float]) -> None:
        self._positions, self._velocities = positions, velocities

    def generalized_position(self) -> list[float]:
        return self._positions

    def generalized_velocity(self) -> list[float]:
        return self._velocities

    def set_generalized_velocity(self, velocities: list[float]) -> None:
        self._velocities = velocities

    def apply_displacements(self, changes: list[float]) -> None:
        self._positions = np.add(self._positions, changes).tolist()

    def set_link_motor(self, *_: object) -> None:
        pass

    set_link_motor_max_force = set_link_motor


class Articulation:
    """Joins attached `bodies` into a tree. The first is its root, static or dynamic. Each other has one of `joints`.

    It holds together while all of them run. Read and drive it through an `ArticulationBatch`.
    Links pass through each other, unless `self_collision` is set: then only neighbours do.
    """

    __slots__ = (
        *("_bodies", "_first", "_joined", "_joints", "_moving", "_detached", "_self_collision"),
        *("_simulation", "_slots", "_view", "_world"),
    )

    def __init__(
        self, app: App, bodies: Sequence[LinkBody], joints: Sequence[LinkJoint], *, self_collision: bool = False
    ) -> None:
        self._simulation = app[Simulation]
        if self._simulation.mirror:
            raise UnsupportedError(
                f"The solver {self._simulation.solver.name!r} has no articulations, which robots need. "
                "Use PhysicsSettings(solver='rapier')."
            )
        if len(joints) != len(bodies) - 1 or not all(0 <= one.parent <= at for at, one in enumerate(joints)):
            raise ArgumentError("Each link but the first needs one joint, to a link that comes before it.")
        self._bodies, self._joints, self._self_collision = tuple(bodies), tuple(joints), self_collision
        self._moving = [(link, _AXES[joint.kind]) for link, joint in enumerate(joints, 1) if joint.kind != "fixed"]
        self._first = 6 if joints and bodies[0].kind == "dynamic" else 0  # A free root's coordinates come first.
        self._detached = _DetachedMultibody(*([0.0] * (self._first + len(self._moving)) for _ in range(2)))
        self._joined = False
        self._view: Any = None
        self._world: rapier.PhysicsWorld | None = None
        self._slots: Rows = np.zeros(0, np.intp)
        for index, body in enumerate(bodies):
            body._articulation, body._index = self, index
        self._link_started()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def close(self) -> None:
        """Let the bodies go for good. Until then, they and it keep each other in memory."""
        self._part()
        for body in self._bodies:
            body._articulation = None

    def _multibody(self) -> Any:
        """A rollback replaces Rapier's world, and motion that blows up replaces its bodies."""
        if not self._joined:
            return self._detached
        space = self._simulation.space()
        if space.world is not self._world or (space.removals and not self._whole()):
            self._find()
            if self._view is None or not self._whole():
                self._restart()
        return self._view

    def _restart(self) -> None:
        """At rest, with its joints where they were last put."""
        self._remove_joints()
        self._detached.set_generalized_velocity([0.0] * (self._first + len(self._moving)))
        if self._first:
            self._simulation.solver.set_velocity(self._bodies[0]._slot, vec3(), vec3())
        self._join()

    def _whole(self) -> bool:
        try:
            return bool(self._view.num_links == len(self._bodies))
        except rapier.InvalidHandle:
            return False

    def _find(self) -> None:
        space = self._simulation.space()
        self._slots = np.array([body._slot for body in self._bodies], np.intp)
        self._world = space.world
        link = space.world.multibody_joints.rigid_body_link(space.handles[self._bodies[-1]._slot])
        self._view = link and space.world.multibody_joints.get_multibody(link.multibody)

    def _link_started(self) -> None:
        if self._joints and not self._joined and all(body._simulation for body in reversed(self._bodies)):
            self._join()

    def _join(self) -> None:
        simulation, space = self._simulation, self._simulation.space()
        simulation.pull()
        handles = [space.handles[body._slot] for body in self._bodies]
        root = [*(rates := simulation.solver.velocity(self._bodies[0]._slot))[0], *rates[1]][: self._first]
        for body in self._bodies:
            space.bodies[body._slot].recompute_mass_properties_from_colliders(space.world.colliders)
        space.bodies[self._bodies[-1]._slot].additional_pgs_iterations = _MOTOR_PASSES
        _stiffen_contacts(space.world.integration_parameters)
        for link, joint in enumerate(self._joints, 1):
            space.world.multibody_joints.insert(handles[joint.parent], handles[link], _native(joint))
        if self._self_collision:
            self._exclude_neighbour_contacts(handles)
        self._find()
        view, moving, unset = self._view, [self._joints[link - 1] for link, _ in self._moving], [0.0] * self._first
        view.forward_kinematics(space.world.rigid_bodies, True)  # Only this drops a static root's coordinates.
        view.set_self_contacts_enabled(self._self_collision)
        view.set_damping(unset + [joint.damping for joint in moving])
        view.set_armature(unset + [joint.armature for joint in moving])
        view.apply_displacements(unset + self._detached.generalized_position()[self._first :])
        view.set_generalized_velocity(root + self._detached.generalized_velocity()[self._first :])
        self._joined = True
        simulation.version += 1
        place_links(simulation, [self])

    def _exclude_neighbour_contacts(self, handles: list[rapier.RigidBodyHandle]) -> None:
        """Disable contacts between links that have only shapeless or fixed links between them, by adding a joint with
        no locked axes.
        """
        spare = rapier.GenericJoint()
        spare.contacts_enabled = False
        pieces, above = [0], {0: -1}  # Each link's rigid piece, and the piece that each piece hangs on.
        for link, joint in enumerate(self._joints, 1):
            pieces.append(pieces[joint.parent] if joint.kind == "fixed" else link)
            above.setdefault(pieces[link], pieces[joint.parent])
        solid = [link for link, body in enumerate(self._bodies) if body.colliders]
        shaped = {-1, *(pieces[link] for link in solid)}
        for link in solid:
            parent = above[pieces[link]]
            while parent not in shaped:
                parent = above[parent]
            for other in solid:
                if pieces[other] == parent or (other < link and pieces[other] == pieces[link]):
                    self._simulation.space().world.impulse_joints.insert(handles[other], handles[link], spare)

    def _part(self) -> None:
        if self._joined:
            view = self._multibody()
            self._detached = _DetachedMultibody(view.generalized_position(), view.generalized_velocity())
            rates = self._bodies[0]._velocities()
            self._remove_joints()
            self._joined, self._view = False, None
            if self._first:
                self._simulation.solver.set_velocity(self._bodies[0]._slot, *rates)
            self._simulation.version += 1

    def _remove_joints(self) -> None:
        space = self._simulation.space()
        joints, handles = space.world.multibody_joints, [space.handles[body._slot] for body in self._bodies]
        for link, joint in reversed(list(enumerate(self._joints, 1))):
            if found := joints.joint_between(handles[joint.parent], handles[link]):
                joints.remove(found[0])


def place_links(simulation: Simulation, articulations: Sequence[Articulation]) -> None:
    """Put bodies and their transforms where their joints now have them, with nothing to interpolate from."""
    space, poses = simulation.space(), simulation.poses
    for one in articulations:
        one._view.forward_kinematics(space.world.rigid_bodies, True)
        one._view.update_rigid_bodies(space.world.rigid_bodies, True)
    slots = np.concatenate([one._slots[1:] for one in articulations])
    found = floats((space.bodies[slot].position for slot in slots.tolist()), rapier.Isometry3, 7)
    poses.true[slots] = poses.previous[slots] = found.take(_POSITION_THEN_WXYZ, 1)
    poses.touched[slots] = True
    simulation.solver.teleport_many(slots, poses.true.take(slots, 0))  # So that queries find them there.
    simulation.follow(poses.show_true(slots))


def _stiffen_contacts(parameters: rapier.IntegrationParameters) -> None:
    """Stiffen the contacts. With Rapier's defaults, which suit crates, a gripper sinks into a light object and drops
    it.
    """
    # Sixteen times as stiff, but with four times the damping, so that it separates an overlap no faster.
    parameters.contact_softness = rapier.SpringCoefficients(120, 40)
    parameters.static_contact_softness = rapier.SpringCoefficients(240, 40)
    parameters.normalized_contact_recycle_distance = 0.002  # At 5 cm, a finger strikes a face that it has passed.
    parameters.friction_in_bias_pass = True  # Otherwise friction would be left out of the extra passes that motors get.


def _native(joint: LinkJoint) -> rapier.GenericJoint:
    native = rapier.GenericJoint(_LOCKS[joint.kind])
    native.local_frame1, native.local_frame2 = isometry(*joint.parent_frame), isometry(*joint.frame)
    native.contacts_enabled = False
    if joint.limits is not None and joint.kind != "fixed":
        native.set_limits(_AXES[joint.kind], *joint.limits)
    return native

"""Rapier as a `Solver`."""

from collections.abc import Collection, Mapping, Set
from itertools import repeat
from typing import Any

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import UP, ZERO, AnyArray, App, Floats, Rows, quat, vec3
from ancon_physics._errors import PhysicsError
from ancon_physics._rapier.geometry import call_each, isometry, vector, xyz
from ancon_physics._rapier.joint_impulses import JointImpulses
from ancon_physics._rapier.joints import native_joint
from ancon_physics._rapier.limits import Limits
from ancon_physics._rapier.readback import Readback
from ancon_physics._rapier.space import Pair, Space
from ancon_physics._settings import PhysicsSettings
from ancon_physics.solver import FEATURES, BodySpec, Contact, JointSpec, Motion, Solver

_TOP_SPEED = 10_000.0  # Metres a second. Rapier's own 400 is slower than a rifle's bullet.
_TOUCHING = 0.005  # Metres: the gap or overlap that Rapier leaves uncorrected.
_MOTOR_PASSES = 12  # More solver passes for bodies with a motor, which would otherwise lag a fifth behind under load.
_Body = rapier.RigidBody


class RapierSolver(Solver):
    name = "rapier"
    features = frozenset(FEATURES)

    def __init__(self, app: App) -> None:
        settings = app.settings(PhysicsSettings)
        self.space = Space(simulated=True, threads=settings.threads)
        parameters = self.space.world.integration_parameters
        parameters.normalized_max_linear_velocity = _TOP_SPEED
        parameters.num_solver_iterations = settings.iterations or parameters.num_solver_iterations
        parameters.max_ccd_substeps *= settings.ccd
        # The body that joints to the world attach to.
        self._ground = self.space.world.add_body(rapier.RigidBody.fixed())
        self._readback = Readback(self.space)
        self._joints: dict[int, rapier.ImpulseJointHandle] = {}
        self._joint_specs: dict[int, JointSpec] = {}
        self._limits = Limits()
        self._gauges = JointImpulses(self.space)
        self._measured: Collection[int] = ()  # In the next step.
        self._pushed: set[int] = set()
        self._twisted: set[int] = set()
        self._turning = False  # Whether a kinematic body turns in the next step.
        self._touching: set[Pair] = set()
        self._closing: set[Pair] = set()  # Near, but not yet touching.

    @property
    def raw(self) -> rapier.PhysicsWorld:
        self._readback.expose()
        return self.space.world

    def _shared_space(self) -> Space:
        return self.space

    def set_gravity(self, gravity: vec3) -> None:
        self.space.world.gravity = rapier.Vec3(*gravity)
        self.space.world.wake_up_all()

    def step(self, dt: float) -> Motion:
        self._readback.forget_velocities()
        space, world = self.space, self.space.world
        parameters = world.integration_parameters
        parameters.dt = dt
        # Reusing contacts saves time, but would fling riders off a turning platform.
        parameters.contact_recycling, self._turning = not self._turning, False
        for joint, spec in self._limits.before_step(space.bodies, dt) if self._joints else ():
            world.impulse_joints[self._joints[joint]].data = native_joint(spec)
        if self._measured:
            self._gauges.before_step(self._measured, self._joint_specs)
            self._measured = ()
        try:
            space.step(contacts=bool(self._readback.dynamic))
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # It cannot be imported. A NaN at a link's limit causes one.
                raise
            raise PhysicsError("The motion blew up in mid-step. Look for a huge force, or a tiny mass.") from error
        finally:
            self._stop_pushing()
        if self._joints:
            self._limits.after_step(space.bodies)
        self._find_touches()
        return self._readback.motion()

    def _stop_pushing(self) -> None:
        """Rapier would go on."""
        for bodies, reset in ((self._pushed, _Body.reset_forces), (self._twisted, _Body.reset_torques)):
            if bodies:
                call_each(reset, map(self.space.bodies.__getitem__, bodies), repeat(False))
                bodies.clear()

    def add_body(self, body: int, spec: BodySpec, position: vec3, rotation: quat) -> None:
        self.space.add(body, spec, position, rotation)
        self._configure(body, spec)
        if spec.kind == "dynamic":
            self._readback.dynamic[self.space.handles[body].index] = body
        self._readback.forget()

    def update_body(self, body: int, spec: BodySpec) -> None:
        self.space.update(body, spec)
        self._readback.forget()
        self._configure(body, spec)

    def _configure(self, body: int, spec: BodySpec) -> None:
        if spec.mass is None:
            return
        view, (mass, center, inertia, axes) = self.space.bodies[body], spec.mass
        frame = rapier.Rotation3(*axes)
        view.set_additional_mass_properties(rapier.MassProperties(xyz(center), mass, xyz(inertia), frame))
        view.gravity_scale = spec.gravity_scale
        view.linear_damping, view.angular_damping = spec.linear_damping, spec.angular_damping
        view.enabled_translations, view.enabled_rotations = _flags(spec.free_translation), _flags(spec.free_rotation)
        view.ccd_enabled, view.allow_fast_rotation = spec.ccd, not spec.ccd
        activation = rapier.RigidBodyActivation
        view.activation = activation.active() if spec.can_sleep else activation.cannot_sleep()
        view.wake_up()

    def remove_body(self, body: int) -> None:
        self._readback.dynamic.pop(self.space.handles[body].index, None)
        self._readback.forget()
        self._pushed.discard(body)
        self._twisted.discard(body)
        self.space.remove(body)

    def set_pose(self, body: int, position: vec3, rotation: quat) -> None:
        self.space.place(body, position, rotation)
        if self._joints:
            self._limits.teleported((body,))

    def teleport_many(self, bodies: Rows, poses: Floats) -> None:
        self.space.place_many(bodies, poses)
        self._limits.teleported(bodies)

    def set_target(self, body: int, position: vec3, rotation: quat) -> None:
        view, target = self.space.bodies[body], isometry(position, rotation)
        self._turning |= not view.rotation.bitwise_equal(target.rotation)
        view.set_next_kinematic_position(target)
        self.space.disturb(body)

    def velocity(self, body: int) -> tuple[vec3, vec3]:
        view = self.space.bodies[body]
        return vector(view.linvel), vector(view.angvel)

    def velocities(self, bodies: Rows) -> AnyArray:
        return np.hstack((self.velocity_rows(bodies, angular=False), self.velocity_rows(bodies, angular=True)))

    def velocity_rows(self, bodies: Rows, *, angular: bool) -> AnyArray:
        return self._readback.velocities(bodies, angular=angular)

    def set_velocity(self, body: int, linear: vec3, angular: vec3) -> None:
        self._readback.forget_velocities()
        view = self.space.bodies[body]
        view.linvel, view.angvel = rapier.Vec3(*linear), rapier.Vec3(*angular)

    def set_force(self, body: int, force: vec3, torque: vec3) -> None:
        view = self.space.bodies[body]
        view.add_force((force.x, force.y, force.z))
        if torque is not ZERO and torque != ZERO:
            view.add_torque(xyz(torque))
            self._twisted.add(body)
        self._pushed.add(body)

    def set_forces(self, bodies: Rows, forces: Floats) -> None:
        numbers = bodies.tolist()
        call_each(_Body.add_force, map(self.space.bodies.__getitem__, numbers), zip(*forces.T.tolist(), strict=True))
        self._pushed.update(numbers)

    def sleeping(self, body: int) -> bool:
        return bool(self.space.bodies[body].is_sleeping)

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        self._readback.forget_velocities()
        if sleeping:
            self.space.bodies[body].sleep()
        else:
            self.space.bodies[body].wake_up()

    def touching(self) -> Set[Pair]:
        return self._touching

    def _find_touches(self) -> None:
        """Rapier reports pairs that are merely near. They touch once they push,
        or stay within the contact tolerance.
        """
        near = self.space.near.by_bodies
        if near.keys() == self._touching and not self._closing:
            return
        self._touching &= near.keys()
        closing, self._closing = self._closing, set()
        for pair in near.keys() - self._touching:
            points = [point for manifold, _ in self._manifolds(pair) for point in manifold.points]
            met = any(point.impulse > 0 or (pair in closing and point.dist < _TOUCHING) for point in points)
            (self._touching if met else self._closing).add(pair)

    def _manifolds(self, pair: Pair) -> list[tuple[rapier.ContactManifold, float]]:
        """Each with the sign that turns its normal towards the first body."""
        found: list[tuple[rapier.ContactManifold, float]] = []
        for first, second in self.space.near.by_bodies[pair]:
            if (contacts := self.space.world.narrow_phase.contact_pair(first, second)) is not None:
                found += [(manifold, -1 if contacts.collider1 == first else 1) for manifold in contacts.manifolds]
        return found

    def contact(self, body: int, other: int) -> Contact:
        point, normal, impulse, count = vec3(), vec3(), 0.0, 0
        for manifold, sign in self._manifolds((body, other)):
            data, pushed = manifold.data, sum(one.impulse for one in manifold.points)
            for solved in data.solver_contacts:
                ends = data.solver_contact_world_points(solved, self.space.world.rigid_bodies)
                point += (vector(ends[0]) + vector(ends[1])) / 2
                normal += vector(data.normal) * (sign * (pushed + 1e-9))
                count += 1
            impulse += pushed
        if not count:
            point = vector(self.space.bodies[body].translation)
        return Contact(point / max(count, 1), glm.normalize(normal) if glm.length2(normal) > 0 else UP, impulse)

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        handles = self.space.handles
        other = self._ground if spec.other is None else handles[spec.other]
        native = native_joint(self._limits.put(joint, spec))
        self._joints[joint] = self.space.world.impulse_joints.insert(other, handles[spec.body], native)
        self._joint_specs[joint] = spec
        self._gauges.forget()
        self._stiffen(spec)

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        known = self.space.world.impulse_joints[self._joints[joint]]
        if known.data.contacts_enabled != spec.contacts_enabled:
            super().update_joint(joint, spec)
            return
        known.data, self._joint_specs[joint] = native_joint(self._limits.put(joint, spec)), spec
        self._stiffen(spec)
        self.space.world.wake_up(known.body1)
        self.space.world.wake_up(known.body2)

    def _stiffen(self, spec: JointSpec) -> None:
        for body in (spec.body, spec.other):
            if body is not None and spec.motor_speed is not None:
                self.space.bodies[body].additional_pgs_iterations = _MOTOR_PASSES

    def remove_joint(self, joint: int) -> None:
        self._limits.remove(joint)
        self.space.world.impulse_joints.remove(self._joints.pop(joint))
        del self._joint_specs[joint]
        self._gauges.forget()

    def measure_joints(self, joints: Collection[int]) -> None:
        self._measured = joints

    def joint_impulses(self) -> Mapping[int, tuple[vec3, vec3]]:
        return self._gauges.after_step(self._joint_specs, self._joints)

    def snapshot(self) -> object:
        touches = frozenset(self._touching), frozenset(self._closing)
        joints = dict(self._joints), dict(self._joint_specs)
        return self.space.snapshot(), joints, dict(self._readback.dynamic), self._limits.copy(), *touches

    def restore(self, snapshot: Any) -> None:
        space, joints, dynamic, limits, touching, closing = snapshot
        self.space.restore(space)
        self._joints, self._joint_specs = dict(joints[0]), dict(joints[1])
        self._gauges.forget()
        self._touching, self._closing = set(touching), set(closing)
        self._readback.dynamic, self._limits = dict(dynamic), limits.copy()
        self._readback.forget()


def _flags(free: vec3) -> tuple[bool, bool, bool]:
    return bool(free.x), bool(free.y), bool(free.z)

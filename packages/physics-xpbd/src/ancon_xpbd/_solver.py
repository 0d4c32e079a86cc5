"""XPBD as a `Solver`."""

import math
from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np

from ancon import UP, AnyArray, App, Rows, quat, vec3
from ancon_physics import PhysicsSettings
from ancon_physics.solver import BodySpec, Contact, JointSpec, Motion, Solver
from ancon_xpbd import _layout as layout
from ancon_xpbd import _stages
from ancon_xpbd._joint_impulses import JointImpulses
from ancon_xpbd._kernels import motion
from ancon_xpbd._kernels.compiler import log_compilation
from ancon_xpbd._pipeline import Pipeline
from ancon_xpbd._rotation import rotate
from ancon_xpbd._settings import XpbdSettings
from ancon_xpbd._state import State, clone

_BODY_KINDS = {"static": layout.STATIC, "kinematic": layout.KINEMATIC, "dynamic": layout.DYNAMIC}
_JOINT_KINDS = {
    "fixed": layout.FIXED,
    "revolute": layout.REVOLUTE,
    "spherical": layout.SPHERICAL,
    "prismatic": layout.PRISMATIC,
    "rope": layout.ROPE,
    "spring": layout.SPRING,
}
_NORMAL_LINE = 0.2  # Metres.


class XpbdSolver(Solver):
    """What `app[Physics].solver` is under `PhysicsSettings(solver="xpbd")`."""

    name = "xpbd"
    features = frozenset(
        {"ccd", "compound_ccd", "mixed_materials", "prismatic", "limits", "motors", "snapshots", "joint_forces"}
    )

    def __init__(self, app: App) -> None:
        self._pipeline = Pipeline()
        self._state = State(app.settings(XpbdSettings), app.settings(PhysicsSettings).iterations)
        self._specs: dict[int, BodySpec] = {}
        self._touches: tuple[AnyArray, AnyArray] | None = None
        self._stepping = False
        self._measured: Collection[int] = ()  # In the next step.
        with log_compilation():
            _stages.compile_all(self._state._settings)

    @property
    def pipeline(self) -> Pipeline:
        """Its stages."""
        return self._pipeline

    @property
    def state(self) -> State:
        """Its arrays, with poses at their full precision. A restore replaces this."""
        return self._state

    def set_gravity(self, gravity: vec3) -> None:
        self._state._gravity = gravity.x, gravity.y, gravity.z
        self._state._wake(np.arange(len(self._state.bodies)))

    def step(self, dt: float) -> Motion:
        state, dt, self._touches = self._state, float(dt), None
        state._joint_impulses, self._measured = JointImpulses(self._measured) if self._measured else None, ()
        _stages.begin_step(state, dt)
        if self._pipeline._altered or state._rules:
            self._run_or_undo(dt)
        else:
            self._pipeline._run(state, dt)
        numbers, poses = np.empty(len(state.bodies), np.intp), np.empty((len(state.bodies), 7))
        count = motion.report(state.bodies, numbers, poses)
        return Motion(numbers[:count], poses[:count, :3], poses[:count, 3:])

    def _run_or_undo(self, dt: float) -> None:
        """Run a step. If the game's own code raises, put the bodies back where the engine last saw them."""
        state = self._state
        bodies, contacts, version = state._bodies.copy(), clone(state.contacts), state._version
        self._stepping = True
        try:
            self._pipeline._run(state, dt)
        except BaseException:
            if version is state._version:  # Otherwise it would restore a removed body.
                bodies.records["force"] = bodies.records["torque"] = 0
                state._bodies, state._contacts = bodies, contacts
            raise
        finally:
            self._stepping = False

    # Bodies

    def add_body(self, body: int, spec: BodySpec, position: vec3, rotation: quat) -> None:
        state = self._state
        state._colliders.assign(body, spec)
        state._bodies.reserve(body + 2)
        state._version = object()
        self._configure(body, spec)
        self.set_pose(body, position, rotation)

    def update_body(self, body: int, spec: BodySpec) -> None:
        record = self._state.bodies[body]
        if spec._replace(watched=False) == self._specs[body]._replace(watched=False):
            record["watched"], self._specs[body] = spec.watched, spec
            return
        self._state._colliders.assign(body, spec)
        origin = record["position"] - rotate(record["rotation"], record["center"])
        self._configure(body, spec)
        self._place(body, origin, record["rotation"].copy())

    def _configure(self, body: int, spec: BodySpec) -> None:
        record, self._specs[body] = self._state.bodies[body], spec
        record["kind"], record["layer"], record["mask"] = _BODY_KINDS[spec.kind], spec.layer, spec.mask & 0xFFFFFFFF
        record["watched"] = spec.watched
        if spec.mass is None:
            return
        moves, turns = spec.free_translation, spec.free_rotation
        if self._state._settings.planar:
            moves, turns = moves * vec3(1, 1, 0), turns * vec3(0, 0, 1)
        mass, center, inertia, axes = spec.mass
        record["inverse_mass"], record["free_rotation"] = [free / mass for free in moves], tuple(turns)
        record["center"], record["inertia"], record["axes"] = tuple(center), tuple(inertia), _unit(axes)
        record["gyroscopic"] = turns == vec3(1) and max(tuple(inertia)) > 1.0001 * min(tuple(inertia))
        for name in ("gravity_scale", "linear_damping", "angular_damping", "ccd", "can_sleep"):
            record[name] = getattr(spec, name)

    def remove_body(self, body: int) -> None:
        state = self._state
        state._colliders.assign(body, None)
        state.bodies[body] = state.bodies[layout.GROUND]
        state.bodies["changed"][body], state._version = True, object()
        del self._specs[body]
        if self._stepping:  # A stage removed it, and the next stage must not find the body's contacts.
            state._take_changes()

    def set_pose(self, body: int, position: vec3, rotation: quat) -> None:
        self._place(body, tuple(position), _unit(rotation))

    def _place(self, body: int, origin: Any, rotation: Any) -> None:
        record = self._state.bodies[body]
        center = record["center"]
        position = origin + rotate(rotation, center) if center.any() else origin
        record["position"] = record["previous_position"] = position
        record["rotation"] = record["previous_rotation"] = rotation
        record["changed"], record["awake"], record["idle"] = True, record["kind"] == layout.DYNAMIC, 0

    def set_target(self, body: int, position: vec3, rotation: quat) -> None:
        record = self._state.bodies[body]
        record["target_position"], record["target_rotation"] = tuple(position), _unit(rotation)
        moves = (record["target_position"] != record["position"]).any()
        record["awake"] = moves or (record["target_rotation"] != record["rotation"]).any()

    def velocity(self, body: int) -> tuple[vec3, vec3]:
        record = self._state.bodies[body]
        return vec3(*record["velocity"].tolist()), vec3(*record["spin"].tolist())

    def velocities(self, bodies: Rows) -> AnyArray:
        return np.hstack((self._state.bodies["velocity"][bodies], self._state.bodies["spin"][bodies]))

    def set_velocity(self, body: int, linear: vec3, angular: vec3) -> None:
        record = self._state.bodies[body]
        if self._state._settings.planar:
            linear, angular = linear * vec3(1, 1, 0), angular * vec3(0, 0, 1)
        record["velocity"], record["spin"] = tuple(linear), tuple(angular)
        record["awake"], record["idle"] = True, 0

    def set_velocities(self, bodies: Rows, velocities: AnyArray) -> None:
        state = self._state
        state.bodies["velocity"][bodies] = velocities[:, :3] * (state.bodies["inverse_mass"][bodies] > 0)
        state.bodies["spin"][bodies] = velocities[:, 3:] * state.bodies["free_rotation"][bodies]
        state._wake(bodies)

    def set_force(self, body: int, force: vec3, torque: vec3) -> None:
        record = self._state.bodies[body]
        record["force"], record["torque"] = tuple(force), tuple(torque)
        record["awake"], record["idle"] = True, 0

    def sleeping(self, body: int) -> bool:
        return not self._state.bodies["awake"][body]

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        record = self._state.bodies[body]
        record["awake"], record["idle"] = not sleeping, math.inf if sleeping else 0
        if sleeping:
            record["velocity"] = record["spin"] = 0

    # Contacts

    def touching(self) -> Set[tuple[int, int]]:
        pairs = self._watched()[0]
        return set(zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True))

    def _watched(self) -> tuple[AnyArray, AnyArray]:
        """The sorted keys of the pairs of bodies that touch and are watched, and the contact of each."""
        if self._touches is None:
            contacts, watched = self._state.contacts, self._state.bodies["watched"]
            found = np.flatnonzero(contacts["touching"] & (watched[contacts["a"]] | watched[contacts["b"]]))
            pairs = layout.pair_keys(contacts["a"][found], contacts["b"][found])
            order = pairs.argsort(kind="stable")
            self._touches = pairs[order], found[order]
        return self._touches

    def contact(self, body: int, other: int) -> Contact:
        point, normal, impulse, total = np.zeros(3), np.zeros(3), 0.0, 0.0
        (pairs, found), key = self._watched(), min(body, other) << 32 | max(body, other)
        for index in found[pairs.searchsorted(key) : pairs.searchsorted(key, "right")].tolist():
            contact = self._state.contacts[index]
            weight = float(contact["impulse"]) + 1e-12
            point += contact["point"] * weight
            normal += contact["normal"] * (weight if contact["a"] == body else -weight)
            impulse, total = impulse + float(contact["impulse"]), total + weight
        size = math.hypot(*normal)
        return Contact(vec3(*(point / total).tolist()), vec3(*(normal / size).tolist()) if size else UP, impulse)

    def debug_lines(self) -> AnyArray:
        """A line along the normal from each point of contact."""
        contacts = clone(self._state.contacts, self._state.contacts["touching"])
        points = self._state.bodies["previous_position"][contacts["a"]][:, None] + contacts["arms"]
        outward = np.where(self._state.bodies["kind"][contacts["a"]] == layout.DYNAMIC, _NORMAL_LINE, -_NORMAL_LINE)
        tips = points + (contacts["normal"] * outward[:, None])[:, None] * self._state._settings.length_scale
        return np.asarray(np.stack((points, tips), axis=2)[np.arange(layout.POINTS) < contacts["count"][:, None]])

    # Joints

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        state, other = self._state, layout.GROUND if spec.other is None else spec.other
        state._joints.reserve(joint + 1)
        record, (least, most) = state._joints.records[joint], spec.limits or (0, 0)
        same = (record["a"], record["b"], record["least"], record["most"]) == (spec.body, other, least, most)
        state._joints.records[joint] = (
            *(_JOINT_KINDS[spec.kind], spec.body, other),
            *(spec.contacts_enabled, spec.limits is not None, spec.motor_speed is not None),
            *(tuple(spec.anchor), _unit(spec.frame), tuple(spec.other_anchor), _unit(spec.other_frame)),
            *(least, most),
            *(-1 if spec.swing is None else spec.swing, spec.motor_speed or 0, spec.motor_force),
            *(spec.length, spec.stiffness, spec.damping, record["angle"] if same else (least + most) / 2, (0, 0, 0)),
        )
        state._wake([spec.body, other])

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        self.add_joint(joint, spec)

    def remove_joint(self, joint: int) -> None:
        record = self._state._joints.records[joint]
        self._state._wake([record["a"], record["b"]])
        record["kind"], record["a"], record["b"] = layout.UNUSED, layout.GROUND, layout.GROUND

    def measure_joints(self, joints: Collection[int]) -> None:
        self._measured = joints

    def joint_impulses(self) -> Mapping[int, tuple[vec3, vec3]]:
        return {} if self._state._joint_impulses is None else self._state._joint_impulses.impulses()

    # Snapshots

    def snapshot(self) -> object:
        return self._state._copy(), dict(self._specs)

    def restore(self, snapshot: Any) -> None:
        self._state, self._specs, self._touches = snapshot[0]._copy(), dict(snapshot[1]), None


def _unit(rotation: quat) -> tuple[float, ...]:
    """Normalised again in float64."""
    parts = tuple(rotation)
    size = math.hypot(*parts)
    return tuple(part / size for part in parts)

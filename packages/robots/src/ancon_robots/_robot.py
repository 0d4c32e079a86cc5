"""The component that builds a robot's links, and answers questions about them."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from pyglm import glm
from pyglm.glm import dvec3

from ancon import (
    ZERO,
    AnyArray,
    ArgumentError,
    Built,
    Component,
    ComponentError,
    Entity,
    NotFoundError,
    QuatLike,
    StateError,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    suggest,
    vec3,
)
from ancon_physics import Physics, RigidBody
from ancon_physics.articulation import Articulation, ArticulationBatch, LinkBody
from ancon_robots import _kinematics as kinematics
from ancon_robots._files.asset import RobotFile, Segment
from ancon_robots._files.description import Joint
from ancon_robots._joints import JointArrays, JointValues
from ancon_robots._motors import MODES, Motors
from ancon_robots._pose import Pose
from ancon_scene import MeshRenderer

_ROOT_MASS_SHARE = 1e-6  # The mass of the body on a free robot's own entity, as a share of the base's.
_SAVED = ("position", "velocity", "mode", "command", "max_torque", "max_velocity")


@disallow_multiple
class Robot(JointArrays, Component):
    """Builds the links of a URDF or MJCF file as entities below its own, before `spawn` returns.

    The file's Z up becomes Y up. With `fixed`, the base stays with the entity; without, the entity gets a body and
    follows the base; by default, the file decides. Links pass through each other unless `self_collision` is set. With
    `visuals=False`, nothing is drawn, and only collision meshes are read. While it is disabled, its motors are off.
    """

    __slots__ = (
        *(
            "_articulation",
            "_base_before",
            "_batch",
            "_bodies",
            "_file",
            "_fixed",
            "_detached_state",
            "_links",
            "_motors",
        ),
        *("_names", "_order", "_path", "_root", "_rows", "_self_collision", "_units", "_visuals"),
    )
    plugin = "robots"

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        fixed: bool | None = None,
        self_collision: bool = False,
        visuals: bool = True,
    ) -> None:
        self._path = check.text(os.fspath(path) if isinstance(path, os.PathLike) else path, "The path of a robot")
        self._fixed = check.optional(check.flag)(fixed, "fixed")
        self._self_collision, self._visuals = (
            check.flag(self_collision, "self_collision"),
            check.flag(visuals, "visuals"),
        )
        self._links: list[Entity] = []
        self._bodies: list[LinkBody] = []
        self._root: LinkBody | None = None  # On its own entity, if it is free.
        self._detached_state: dict[str, Any] | None = {}  # The joints' state while it is not attached, and else None.

    def __repr__(self) -> str:
        return f"<Robot {self._path!r}>"

    @property
    def path(self) -> str:
        """The asset's path."""
        return self._path

    @property
    def fixed(self) -> bool | None:
        """Whether its base is fixed. None until it is attached, if the file is to decide."""
        return self._fixed if self._detached_state is not None else self._file.fixed

    @property
    def link_names(self) -> tuple[str, ...]:
        """The base first, and each link after its parent."""
        self._check_live()
        return self._file.link_names

    @property
    def limits(self) -> AnyArray:
        """(n, 2): each joint's least and greatest position, infinite if it has none."""
        self._check_live()
        limits: AnyArray = np.reshape([joint.limits or (-math.inf, math.inf) for joint in self._file.joints], (-1, 2))
        return freeze(limits * self._units[:, None])

    def link(self, name: str) -> Entity:
        """The entity at that link's frame. It has the link's renderers, and a `RigidBody`."""
        number = self._number(name)
        return self._links[number]

    def contact_force(self, link: str) -> vec3:
        """Newtons with which bodies pressed on a link in the last fixed step, in world space, without friction."""
        number = self._number(link)
        return self._bodies[number].contact_force

    def jacobian(self, link: str, offset: Vec3Like = ZERO) -> AnyArray:
        """(6, n): the linear and then angular velocity, in world space, that each joint gives `offset` on a link.

        It is in radians, so that `jacobian.T @ (*force, *torque)` gives torques. A mimic joint adds to its leader's.
        """
        number, point = self._number(link), dvec3(check.vec3(offset, "offset"))
        path, positions = kinematics.path_to(self._file, number), self._in_order(self._batch.positions).tolist()
        return freeze(kinematics.reach(path, self._base(), positions, point)[1] @ kinematics.coupling(self._file)[0])

    def solve_ik(
        self, link: str, point: Vec3Like, rotation: QuatLike | None = None, *, offset: Vec3Like = ZERO
    ) -> AnyArray:
        """Positions within the limits that put a link, or `offset` on it, at `point` in the world, or else nearest.

        With `rotation`, the link is also turned so. The search starts from `positions`, and moves nothing.
        """
        number, goal = self._number(link), dvec3(check.vec3(point, "The point"))
        turned = None if rotation is None else glm.dquat(*check.quat(rotation, "The rotation"))
        start, tip = self._in_order(self._batch.positions), dvec3(check.vec3(offset, "offset"))
        return freeze(kinematics.solve(self._file, number, self._base(), start, tip, goal, turned) * self._units)

    def inverse_dynamics(self, accelerations: JointValues = 0.0) -> AnyArray:
        """The torques that would give these accelerations now, with the base held and no contacts.

        With none, they cancel gravity, damping and the forces of the present motion.
        """
        given, columns = self._checked_values(accelerations, "accelerations")
        wanted = self._merged(np.zeros(len(self._names)), given, columns)
        return freeze(self._forces(wanted, kinematics.Motion(dvec3(), dvec3(), dvec3())))

    def _applied(self) -> AnyArray:
        dt, motion = self.app.time.fixed_delta, kinematics.Motion(dvec3(), dvec3(), dvec3())
        if root := self._root:
            (speed, spin), (speed_before, spin_before) = self._base_rates(root), self._base_before
            spin_rate, arm = (spin - spin_before) / dt, self._base().position - dvec3(root.center_of_mass)
            at_center = kinematics.Motion(spin, spin_rate, (speed - speed_before) / dt)
            motion = at_center._replace(acceleration=kinematics.point_acceleration(at_center, arm))
        pushes = [(dvec3(body.contact_force), dvec3(body.contact_torque)) for body in self._bodies]
        return self._forces(
            (self._in_order(self._batch.velocities) - self._motors.before[self._rows]) / dt, motion, pushes
        )

    def _forces(
        self, accelerations: AnyArray, base: kinematics.Motion, pushes: list[tuple[dvec3, dvec3]] | None = None
    ) -> AnyArray:
        state = np.array((self._in_order(self._batch.positions), self._in_order(self._batch.velocities), accelerations))
        lifted = base._replace(acceleration=base.acceleration - dvec3(self.app[Physics].gravity))
        return kinematics.joint_forces(self._file, (self._base(), lifted), state, self._bodies, pushes)

    def _base(self) -> Pose:
        return Pose(dvec3(self._bodies[0].position), glm.dquat(*self._bodies[0].rotation))

    @staticmethod
    def _base_rates(root: RigidBody) -> tuple[dvec3, dvec3]:
        return dvec3(root.velocity), glm.radians(dvec3(root.angular_velocity))

    def _note_base(self) -> None:
        if self._root is not None and self._root.attached:
            self._base_before = self._base_rates(self._root)

    def _number(self, link: str) -> int:
        names = self.link_names
        if check.text(link, "The name of a link") not in self._file.numbers:
            raise NotFoundError(f"{self._path!r} has no link {link!r}.{suggest(link, names) or ' See link_names.'}")
        return self._file.numbers[link]

    def _check_live(self) -> None:
        if self._detached_state is not None:
            raise StateError(f"The robot {self._path!r} is not in a world. Pass it to world.spawn() first.")

    # Saving

    def save_state(self) -> dict[str, Any]:
        """Joints are saved by name and in radians. A limit that is the file's is left out."""
        path = self.app.assets.portable(self._path) if self.attached else self._path
        options = {"fixed": self._fixed, "self_collision": self._self_collision, "visuals": self._visuals}
        return {
            "path": path,
            **options,
            "joints": self._joint_state() if self._detached_state is None else dict(self._detached_state),
        }

    def load_state(self, state: Mapping[str, Any]) -> None:
        for name in state:
            check.choice(name, "What is saved of a Robot", ("path", "fixed", "self_collision", "visuals", "joints"))
        joints = {
            name: _checked(name, one) for name, one in check.instance(state.get("joints", {}), "joints", dict).items()
        }
        if self._detached_state is None:
            self._load_joints(joints)
        else:
            self._detached_state = joints

    def _joint_state(self) -> dict[str, Any]:
        motors, rows, state = self._motors, self._rows, {}
        moving = self._in_order(self._batch.positions), self._in_order(self._batch.velocities)
        columns = *moving, motors.modes[rows], motors.commands[rows], motors.efforts[rows], motors.speeds[rows]
        for joint, *values in zip(self._file.joints, *(one.tolist() for one in columns), strict=True):
            values[2], usual = MODES[values[2]], _initial_state(joint)
            state[joint.name] = {
                key: one for key, one, plain in zip(_SAVED, values, usual, strict=True) if one != plain
            }
        return state

    def _load_joints(self, state: Mapping[str, Any]) -> None:
        motors, rows, values = self._motors, self._rows, []
        for joint in self._file.joints:
            usual = _initial_state(joint)
            values.append([state.get(joint.name, {}).get(key, plain) for key, plain in zip(_SAVED, usual, strict=True)])
            values[-1][2] = MODES.index(values[-1][2])
        positions, velocities, *columns = np.reshape(values, (-1, len(_SAVED))).T
        motors.modes[rows], motors.commands[rows], motors.efforts[rows], motors.speeds[rows] = columns
        self._set_positions(positions)
        self._set_velocities(velocities)

    def built_entities(self) -> Mapping[str, Built]:
        poses, parts = self._rest_poses(), zip(self._links, self._file.segments, strict=True)
        return {
            segment.name: Built(link, self.entity, *pose.single(), (1, 1, 1), self._components(segment))
            for pose, (link, segment) in zip(poses, parts, strict=True)
        }

    # Attaching and detaching

    @engine_hook
    def on_attach(self) -> None:
        file = self._file = self.app.assets.load(self._path, RobotFile, fixed=self._fixed, visuals=self._visuals)
        if glm.distance(self.transform.world_scale, vec3(1)) > 1e-4:
            scale = tuple(self.transform.world_scale)
            raise ArgumentError(
                f"{self.entity.name!r} has a scale of {scale}, and a robot cannot be scaled. Make it 1."
            )
        if not any(link.alive for link in self._links):  # Else a rollback has brought them back.
            self._build()
        moving = [segment.number for segment in file.segments if segment.joint]
        self._names, self._order = tuple(joint.name for joint in file.joints), np.array(moving, np.intp)
        self._units = np.array([1 if joint.slides else math.degrees(1) for joint in file.joints], np.float64)
        first, roots = (1, [self._root]) if self._root else (0, [])
        joints = [segment.link_joint(first) for segment in file.segments[1 - first :]]
        self._articulation = Articulation(self.app, roots + self._bodies, joints, self_collision=self._self_collision)
        self._batch = ArticulationBatch(self.app, [self._articulation])
        self._base_before = dvec3(), dvec3()
        self._motors = self.app[Motors]
        self._rows = self._motors.add(self, file.joints)
        kept, self._detached_state = self._detached_state, None
        self._load_joints(kept or {})

    @engine_hook
    def on_enable(self) -> None:
        self._motors.on[self._rows] = True

    @engine_hook
    def on_disable(self) -> None:
        self._motors.on[self._rows] = False

    @engine_hook
    def on_detach(self) -> None:
        self._detached_state = self._joint_state()
        self._motors.remove(self)
        self._articulation.close()
        for link in self._links:
            link.destroy()
        if self._root is not None and self._root.attached and self.entity.alive:
            self.entity.remove(self._root)

    @engine_hook
    def on_layer_changed(self) -> None:
        for link in self._links:
            if link.alive:
                link.layer = self.entity.layer

    def _build(self) -> None:
        base, entity = self._file.segments[0], self.entity
        if not self._file.fixed:
            if entity.has(RigidBody):
                raise ComponentError(f"{entity.name!r} has a RigidBody, and a free robot brings its own. Leave it out.")
            mass = max(base.inertial.mass * _ROOT_MASS_SHARE, 1e-8)
            center = vec3(base.origin.point(base.inertial.center))
            self._root = entity.add(LinkBody("dynamic", mass=mass, local_center_of_mass=center, inertia=(1e-9,) * 3))
        self._links = []
        for segment, pose in zip(self._file.segments, self._rest_poses(), strict=True):
            position, rotation = pose.single()
            options: dict[str, Any] = {
                "parent": entity,
                "position": position,
                "rotation": rotation,
                "layer": entity.layer,
            }
            self._links.append(self.world.spawn(segment.name, *self._components(segment), **options))
        self._bodies = [link[LinkBody] for link in self._links]

    def _rest_poses(self) -> list[Pose]:
        poses: list[Pose] = []
        for segment in self._file.segments:
            pose = segment.origin @ segment.joint.motion(0) if segment.joint else segment.origin
            poses.append(poses[segment.parent] @ pose if poses else pose)
        return poses

    def _components(self, segment: Segment) -> list[Component]:
        static = segment.parent < 0 and self._file.fixed
        mass, center, tensor = segment.inertial
        weight: dict[str, Any] = {"mass": mass, "local_center_of_mass": vec3(center), "inertia": tensor}
        body = LinkBody("static" if static else "dynamic", *segment.colliders, **weight)
        return [*(MeshRenderer(mesh, material) for mesh, material in segment.parts), body]


def _initial_state(joint: Joint) -> tuple[Any, ...]:
    """In the order of `_SAVED`. A joint that started past a limit would be thrown back."""
    lower, upper = joint.limits or (-math.inf, math.inf)
    return min(max(joint.rest, lower), upper), 0, MODES[0], 0, joint.effort, joint.speed


def _checked(joint: str, saved: object) -> dict[str, Any]:
    state = dict(check.instance(saved, f"The state of the joint {joint!r}", dict))
    for key, value in state.items():
        what = f"The {check.choice(key, f'What is saved of the joint {joint!r}', _SAVED)} of {joint!r}"
        if key == "mode":
            check.choice(value, what, MODES)
        elif not (key.startswith("max") and value == math.inf):
            check.number(value, what, least=0 if key.startswith("max") else None)
    return state

"""The base class of solvers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Set
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from ancon import ZERO, AnyArray, App, Floats, Rows, quat, vec3
from ancon_physics.solver._specs import BodySpec, Contact, JointSpec, Motion

FEATURES: Mapping[str, str] = MappingProxyType(
    {
        "ccd": "continuous collision detection",
        "compound_ccd": "continuous collision detection for a body of several colliders",
        "mixed_materials": "colliders of different friction or restitution on one dynamic body",
        "prismatic": "prismatic joints",
        "limits": "joint limits",
        "motors": "joint motors",
        "snapshots": "exact snapshots",
        "joint_forces": "the forces in joints",
    }
)
"""The optional features of a solver, and the description of each."""


class Solver(ABC):
    """Moves bodies. Publish a subclass as an entry point in the group `ancon.solvers`, under its `name`.

    The engine checks all input, computes masses and scales, and answers queries, sensors and characters itself. It
    numbers bodies and joints from 0, and reuses numbers, so they can index arrays. It removes a body's joints before
    the body.

    Poses are those of a body's origin. Linear velocities are those of its centre of mass, and
    angular ones are in radians a second about the world's axes. Any change to a body or a joint
    must wake what it affects, such as a stack whose floor is moved or removed.
    """

    name: ClassVar[str]
    """What users write in `PhysicsSettings(solver=...)`."""
    features: ClassVar[frozenset[str]] = frozenset()
    """Which keys of `FEATURES` it has. The engine refuses the rest before the solver sees them."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A solver that claims all of `FEATURES` may have been written before this one was added.
        if cls.joint_impulses is Solver.joint_impulses and isinstance(cls.features, Set):
            cls.features = frozenset(cls.features) - {"joint_forces"}

    def __init__(self, app: App) -> None:  # noqa: B027
        """Made once for each app. Read `app.settings(PhysicsSettings)`, and any settings of your own."""

    @property
    def raw(self) -> Any:
        """What experts get as `Physics.raw`."""
        return self

    def _shared_space(self) -> Any:
        """The Rapier world that it steps, if queries can run in that. With None, the engine keeps a mirror."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release what it holds. Every body has been removed."""

    @abstractmethod
    def set_gravity(self, gravity: vec3) -> None:
        """Called before the first body is added, and upon each change."""

    @abstractmethod
    def step(self, dt: float) -> Motion:
        """Advance by `dt` seconds. Report each dynamic body that moved; one that blew up, with NaN."""

    # Bodies

    @abstractmethod
    def add_body(self, body: int, spec: BodySpec, position: vec3, rotation: quat) -> None:
        """Add a body, awake and at rest."""

    @abstractmethod
    def update_body(self, body: int, spec: BodySpec) -> None:
        """Change anything but its kind. It keeps its pose, velocity and joints."""

    @abstractmethod
    def remove_body(self, body: int) -> None:
        """Remove a body, which has no joints left."""

    @abstractmethod
    def set_pose(self, body: int, position: vec3, rotation: quat) -> None:
        """Teleport a body of any kind. It keeps its velocity."""

    def teleport_many(self, bodies: Rows, poses: Floats) -> None:
        """`set_pose` for many, from (n, 7): a position, then a rotation as w, x, y, z."""
        for body, pose in zip(bodies.tolist(), poses.tolist(), strict=True):
            self.set_pose(body, vec3(*pose[:3]), quat(*pose[3:]))

    @abstractmethod
    def set_target(self, body: int, position: vec3, rotation: quat) -> None:
        """Take a kinematic body there during the next step, pushing and carrying others. Then it rests."""

    @abstractmethod
    def velocity(self, body: int) -> tuple[vec3, vec3]:
        """The linear and angular velocity of a dynamic body."""

    @abstractmethod
    def set_velocity(self, body: int, linear: vec3, angular: vec3) -> None:
        """Set both, for a dynamic body. Impulses arrive this way too."""

    def velocities(self, bodies: Rows) -> AnyArray:
        """`velocity` for many, as (n, 6)."""
        pairs = map(self.velocity, bodies.tolist())
        return np.array([tuple(linear) + tuple(angular) for linear, angular in pairs]).reshape(-1, 6)

    def velocity_rows(self, bodies: Rows, *, angular: bool) -> AnyArray:
        """One half of `velocities`, as (n, 3). Override it if half takes less time than the whole."""
        return self.velocities(bodies)[:, 3:] if angular else self.velocities(bodies)[:, :3]

    def set_velocities(self, bodies: Rows, velocities: AnyArray) -> None:
        """`set_velocity` for many, from (n, 6)."""
        for body, row in zip(bodies.tolist(), velocities.tolist(), strict=True):
            self.set_velocity(body, vec3(*row[:3]), vec3(*row[3:]))

    @abstractmethod
    def set_force(self, body: int, force: vec3, torque: vec3) -> None:
        """Push a dynamic body at its centre of mass, throughout the next step alone."""

    def set_forces(self, bodies: Rows, forces: Floats) -> None:
        """`set_force` for many, from (n, 3), with no torques."""
        for body, force in zip(bodies.tolist(), map(vec3, *forces.T.tolist()), strict=True):
            self.set_force(body, force, ZERO)

    @abstractmethod
    def sleeping(self, body: int) -> bool:
        """Whether a dynamic body is asleep."""

    @abstractmethod
    def set_sleeping(self, body: int, sleeping: bool) -> None:
        """Wake a dynamic body, or stop it and put it to sleep."""

    # Contacts

    @abstractmethod
    def touching(self) -> Set[tuple[int, int]]:
        """The pairs that touched in the last step, asleep or not, each with the lower number first.

        Only pairs with a dynamic body and a `watched` body count. A pair that is about to meet
        does not touch yet: its first step must be the one that has the impact's impulse.
        """

    @abstractmethod
    def contact(self, body: int, other: int) -> Contact:
        """The sum of the contacts of a pair that `touching` just gave."""

    # Joints

    @abstractmethod
    def add_joint(self, joint: int, spec: JointSpec) -> None:
        """Join two bodies."""

    @abstractmethod
    def remove_joint(self, joint: int) -> None:
        """Remove a joint."""

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        """Change anything but its kind and its bodies. A servo calls this at each step."""
        self.remove_joint(joint)
        self.add_joint(joint, spec)

    # Optional

    def snapshot(self) -> object:
        """With the feature "snapshots": its whole state, in a value that later steps leave alone."""
        raise NotImplementedError

    def restore(self, snapshot: Any) -> None:
        """Go back to a snapshot, with the bodies and joints that it had. It may be used again."""
        raise NotImplementedError

    def measure_joints(self, joints: Collection[int]) -> None:
        """With the feature "joint_forces": `joint_impulses` will be asked about these after the next step."""
        raise NotImplementedError

    def joint_impulses(self) -> Mapping[int, tuple[vec3, vec3]]:
        """The linear and angular impulse that each measured joint gave its `body` over the whole step.

        They are in the world's axes and about the anchor, limits and motors included. Leave out joints that slept.
        """
        raise NotImplementedError

    def debug_lines(self) -> AnyArray:
        """(n, 2, 3) segments to draw, such as contacts, beside the engine's colliders and joints."""
        return np.zeros((0, 2, 3))

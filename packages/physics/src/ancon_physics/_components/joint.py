"""Joints between bodies."""

import math
from collections.abc import Mapping
from typing import Any, Self, TypedDict, Unpack, get_args

from pyglm import glm

from ancon import (
    RIGHT,
    UP,
    ZERO,
    ArgumentError,
    Entity,
    Vec3Like,
    check,
    engine_hook,
    freeze,
    quat,
    require,
    vec3,
)
from ancon_physics._components.body import RigidBody
from ancon_physics._components.breaking import LOAD_SETTINGS, Breakable
from ancon_physics._engine.catalogue import require_feature
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import LARGEST, NamingEntity, PhysicsError, Setting, amount, point, recheck
from ancon_physics.solver import JointSpec
from ancon_physics.solver._specs import JointKind

_SERVO_GAIN = 0.3  # The fraction of the distance to its target that a servo tries to cover in one step.
_SERVO_ARRIVED = 1e-4  # Metres or radians. Nearer than this it rests, so that its bodies can sleep.
_OVERSHOOT = math.radians(5)
_ONLY_FOR = {
    "limits": ("revolute", "prismatic", "spherical"),
    "swing": ("spherical",),
    "motor_speed": ("revolute", "prismatic"),
    "motor_target": ("revolute", "prismatic"),
    "length": ("rope", "spring"),
}
_SETTINGS = (*_ONLY_FOR, "anchor", "other_anchor", "contacts_enabled", "motor_force", "stiffness", "damping")


class JointOptions(TypedDict, total=False):
    anchor: Vec3Like
    other_anchor: Vec3Like
    contacts_enabled: bool
    measure_forces: bool
    break_force: float
    break_torque: float


class AxleOptions(JointOptions, total=False):
    axis: Vec3Like
    limits: tuple[float, float]
    motor_speed: float
    motor_target: float
    motor_force: float


class BallOptions(JointOptions, total=False):
    axis: Vec3Like
    limits: tuple[float, float]
    swing: float


def _limits(value: Any, what: str) -> tuple[float, float]:
    plain = type(value) is tuple and len(value) == 2 and {*map(type, value)} <= {int, float}
    if plain and -LARGEST <= value[0] <= value[1] <= LARGEST:  # Making an array is much slower.
        return float(value[0]), float(value[1])
    least, most = check.array(value, what, (2,), float).tolist()
    if not -LARGEST <= least <= most <= LARGEST:
        raise ArgumentError(f"{what} must be a least and then a greatest value, not {value!r}.")
    return least, most


@require(RigidBody)
class Joint(Breakable):
    """Joins its entity's body to the body of `other`, or to the world if that is None.

    Their relative pose when it is attached is its position zero. It holds while both bodies run, and is released when
    either is destroyed. Positions and speeds are in degrees for a joint that turns, and in metres for the rest.
    """

    __slots__ = (
        *(f"_{name}" for name in _SETTINGS),
        "_axis",
        "_kind",
        "_loaded",
        "_other",
        "_other_frame",
    )

    anchor = Setting(point, then="_changed")
    """The anchor point on its own entity, in that entity's space."""
    other_anchor = Setting(check.optional(point), then="_changed")
    """The anchor point on `other`, in that entity's space. By default where `anchor` is; for a rope or spring, the
    origin.
    """
    contacts_enabled = Setting(check.flag, then="_changed")
    """Whether the two bodies still collide. By default, only on a rope or a spring."""
    limits = Setting(check.optional(_limits), then="_changed")
    """The least and greatest `position`, or None. Angles are within 180 either way."""
    swing = Setting(check.optional(check.number), least=0, most=180, then="_changed")
    """How many degrees a spherical joint's axis may lean, or None."""
    motor_speed = Setting(check.optional(check.number), least=-1e6, most=1e6, then="_changed")
    """The speed that its motor keeps, or None for no motor. With a `motor_target`, its top speed."""
    motor_target = Setting(check.optional(check.number), least=-1e6, most=1e6, then="_changed")
    """The `position` that its motor goes to and holds, or None."""
    motor_force = Setting(check.optional(amount), then="_changed")
    """The most force or torque of its motor, in newtons or newton-metres; None is no limit."""
    length = Setting(check.optional(amount), then="_changed")
    """A rope's greatest length, or a spring's length at rest. By default, the initial distance between its anchors."""
    stiffness = Setting(amount, then="_changed")
    """A spring's newtons a metre."""
    damping = Setting(amount, then="_changed")
    """A spring's newtons for each metre a second."""

    def __init__(
        self,
        kind: JointKind,
        other: Entity | None = None,
        *,
        anchor: Vec3Like = ZERO,
        other_anchor: Vec3Like | None = None,
        contacts_enabled: bool | None = None,
        axis: Vec3Like = UP,
        limits: tuple[float, float] | None = None,
        swing: float | None = None,
        motor_speed: float | None = None,
        motor_target: float | None = None,
        motor_force: float | None = None,
        length: float | None = None,
        stiffness: float = 0.0,
        damping: float = 0.0,
        measure_forces: bool = False,
        break_force: float | None = None,
        break_torque: float | None = None,
    ) -> None:
        super().__init__(measure_forces, break_force, break_torque)
        self._kind, self._other, self._axis, self._anchor, self._other_anchor = kind, other, axis, anchor, other_anchor
        self._contacts_enabled = kind in ("rope", "spring") if contacts_enabled is None else contacts_enabled
        self._limits, self._swing = limits, swing
        self._motor_speed, self._motor_target, self._motor_force = motor_speed, motor_target, motor_force
        self._length, self._stiffness, self._damping = length, stiffness, damping
        self._other_frame: quat | None = None
        self._loaded: tuple[quat, Any] | None = None  # What `load_state` leaves for `on_attach`.

    @classmethod
    def fixed(cls, other: Entity | None = None, **options: Unpack[JointOptions]) -> Self:
        """A weld."""
        return cls("fixed", other, **options)

    @classmethod
    def revolute(cls, other: Entity | None = None, **options: Unpack[AxleOptions]) -> Self:
        """A hinge about `axis`, which is in its own entity's space."""
        return cls("revolute", other, **options)

    @classmethod
    def prismatic(cls, other: Entity | None = None, **options: Unpack[AxleOptions]) -> Self:
        """A slider along `axis`."""
        return cls("prismatic", other, **options)

    @classmethod
    def spherical(cls, other: Entity | None = None, **options: Unpack[BallOptions]) -> Self:
        """A ball and socket. `swing` limits how far `axis` leans, and `limits` how far it twists."""
        return cls("spherical", other, **options)

    @classmethod
    def rope(cls, other: Entity | None = None, *, length: float | None = None, **options: Unpack[JointOptions]) -> Self:
        """Keeps the anchors within `length` of each other."""
        return cls("rope", other, length=length, **options)

    @classmethod
    def spring(
        cls,
        other: Entity | None = None,
        *,
        stiffness: float,
        damping: float = 0.0,
        length: float | None = None,
        **options: Unpack[JointOptions],
    ) -> Self:
        """Pulls and pushes the anchors towards `length` apart."""
        return cls("spring", other, stiffness=stiffness, damping=damping, length=length, **options)

    @property
    def kind(self) -> JointKind:
        """The name of the method that made it."""
        return self._kind

    @property
    def other(self) -> Entity | None:
        """The entity at its other end, or None for the world."""
        return self._other

    @property
    def axis(self) -> vec3:
        """A unit vector in its own entity's space."""
        return freeze(check.direction(self._axis, "The axis"))

    @property
    def connected(self) -> bool:
        """Whether it holds: it is not broken, it and both bodies run, and at least one of them is dynamic."""
        return self._simulation is not None and self in self._simulation.joints.connected

    @property
    def position(self) -> float:
        """The angle about its axis, from -180 to 180; a slider's travel; or a rope's or spring's length."""
        position = self._position()
        return math.degrees(position) if self._turns() else position

    def save_state(self) -> dict[str, Any]:
        """Its saved values. `zero` is its bodies' initial relative pose. `stood` lets a joint to the world follow a
        prefab to its new place.
        """
        pose = (self.transform.world_position, self.transform.world_rotation) if self.attached else None
        return super().save_state() | {"zero": self._other_frame, "stood": pose if self._other is None else None}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        zero = check.optional(check.quat)(settings.pop("zero", None), "A joint's zero")
        stood = settings.pop("stood", None)
        super().load_state(settings)
        self._loaded = None if zero is None or self.attached else (zero, stood)

    @engine_hook
    def on_attach(self) -> None:
        recheck(self, (*_SETTINGS, *LOAD_SETTINGS))
        with NamingEntity(self):
            check.choice(self._kind, "The kind of a joint", get_args(JointKind))
            self._axis = self.axis
            if self._loaded is None:
                self._check_other()
            else:  # Its other entity may be destroyed, or may not have its body yet.
                self._resume(*self._loaded)
            self._check_together()
            self._fill_defaults()

    @engine_hook
    def on_enable(self) -> None:
        self.app[Simulation].joints.register(self)
        self._simulation = self.app[Simulation]

    @engine_hook
    def on_disable(self) -> None:
        if self._simulation is not None:
            self._simulation.joints.unregister(self)
            self._simulation = None

    @engine_hook
    def on_detach(self) -> None:
        self._other_frame = None

    def _changed(self) -> None:
        if self._other_frame is not None:
            self.app.refuse_if_other_thread()
            self._check_together()
            self._fill_defaults()
            if self._simulation is not None:
                self._simulation.joints.connect(self)

    def _resume(self, zero: quat, stood: Any) -> None:
        check.optional(check.instance)(self._other, "The other end of a joint", kind=Entity)
        self._other_frame, self._loaded = zero, None
        position, rotation = vec3(self.transform.world_position), quat(self.transform.world_rotation)
        if stood is not None and (position, rotation) != (vec3(stood[0]), quat(stood[1])):
            turn = rotation * glm.conjugate(check.quat(stood[1], "How a joint's body stood"))
            self._other_anchor = freeze(position + turn * (self._far_anchor() - vec3(stood[0])))
            self._other_frame = glm.normalize(turn * zero)

    def _check_other(self) -> None:
        other = check.optional(check.instance)(self._other, "The other end of a joint", kind=Entity)
        if other is None:
            return
        if not other.alive or other.world is not self.world or other is self.entity:
            state = "was destroyed" if not other.alive else "is itself" if other is self.entity else "is in another app"
            raise PhysicsError(f"{self.entity.name!r} cannot be joined to {other.name!r}, which {state}. Pick another.")
        if not other.has(RigidBody):
            raise PhysicsError(
                f"{self.entity.name!r} cannot be joined to {other.name!r}, which has no RigidBody. "
                "Give it one, such as RigidBody.static(), or join to the world with None."
            )

    def _check_together(self) -> None:
        for name, kinds in _ONLY_FOR.items():
            if getattr(self, name) is not None and self._kind not in kinds:
                raise ArgumentError(f"A {self._kind} joint has no {name}. Use a {' or '.join(kinds)} joint.")
        if self._turns() and max(map(abs, (*(self.limits or ()), self.motor_target or 0))) > 180:
            raise ArgumentError("A joint's limits and motor_target must be from -180 to 180 degrees.")
        needs = {
            "prismatic": self._kind == "prismatic",
            "limits": (self.limits, self.swing) != (None, None),
            "motors": (self.motor_speed, self.motor_target) != (None, None),
            "joint_forces": self._is_measured(),
        }
        for feature in (feature for feature, needed in needs.items() if needed):
            require_feature(self.app[Simulation].solver, feature, f"The joint of {self.entity.name!r}")

    def _fill_defaults(self) -> None:
        """Fill in the omitted settings from the two bodies' current poses."""
        (position, rotation, scale), (other_position, other_rotation, other_scale) = self._placements()
        anchor, inverse = position + rotation * (scale * self.anchor), glm.conjugate(other_rotation)
        if self._other_frame is None:
            self._other_frame = glm.normalize(inverse * rotation * self._frame())
        if self.other_anchor is None:
            slack = self._kind in ("rope", "spring")
            divisor = vec3(*(side or 1 for side in other_scale))
            found = ZERO if slack else inverse * (anchor - other_position) / divisor
            self._other_anchor = freeze(point(found, "The other anchor"))
        if self.length is None and self._kind in ("rope", "spring"):
            self._length = self._position()

    def _placements(self) -> list[tuple[vec3, quat, vec3]]:
        placements = []
        for end in (self.entity, self._other):
            body = end.get(RigidBody) if end is not None and end.alive else None
            if body is None:
                placements.append((vec3(), quat(), vec3(1)))
            else:
                placements.append((vec3(body.position), quat(body.rotation), vec3(body.transform.world_scale)))
        return placements

    def _world_frames(self) -> tuple[vec3, quat, vec3, quat]:
        (position, rotation, scale), (other_position, other_rotation, other_scale) = self._placements()
        return (
            position + rotation * (scale * self.anchor),
            rotation * self._frame(),
            other_position + other_rotation * (other_scale * self._far_anchor()),
            other_rotation * self._far_frame(),
        )

    def _position(self) -> float:
        if self._other is not None and not self._other.alive:
            return 0.0
        anchor, frame, other_anchor, other_frame = self._world_frames()
        if self._turns():
            turn = glm.conjugate(other_frame) * frame
            # Just past a limit of 180 degrees, it is still at that end of its range.
            middle = math.radians(sum(self.limits or ()) / 2)
            angle = math.remainder(2 * math.atan2(turn.x, turn.w), math.tau)
            if abs(angle - middle) > math.pi and abs(angle) > math.pi - _OVERSHOOT:
                return math.copysign(math.pi, middle)
            return angle
        apart = anchor - other_anchor
        return glm.dot(apart, other_frame * vec3(RIGHT)) if self._kind == "prismatic" else glm.length(apart)

    def _servo_speed(self, dt: float) -> float:
        error = self._in_solver_units(self.motor_target) - self._position()
        if self._turns() and self.limits is None:
            error = math.remainder(error, math.tau)
        top = math.inf if self.motor_speed is None else abs(self._in_solver_units(self.motor_speed))
        return math.copysign(min(abs(error) * _SERVO_GAIN / dt, top), error) if abs(error) > _SERVO_ARRIVED else 0.0

    def _turns(self) -> bool:
        return self._kind in ("revolute", "spherical")

    def _in_solver_units(self, value: Any) -> float:
        return math.radians(value) if self._turns() else float(value)

    def _frame(self) -> quat:
        """The rotation from X to the joint's axis."""
        x = vec3(self.axis)
        y = glm.normalize(glm.cross(vec3(0, 0, 1) if abs(x.z) < 0.9 else vec3(0, 1, 0), x))
        return glm.quat_cast(glm.mat3(*x, *y, *glm.cross(x, y)))

    def _far_anchor(self) -> vec3:
        return ZERO if self.other_anchor is None else self.other_anchor

    def _far_frame(self) -> quat:
        return quat() if self._other_frame is None else self._other_frame

    def _ends(self) -> tuple[Entity, ...]:
        return (self.entity,) if self._other is None else (self.entity, self._other)

    def _spec(self) -> JointSpec | None:
        """Its `JointSpec`, or None while it has nothing to hold."""
        found = [end.get(RigidBody) if end.alive else None for end in self._ends()]
        bodies = [body for body in found if body is not None and body._simulation is not None]
        if self._broken or len(bodies) < len(found) or all(body.kind != "dynamic" for body in bodies):
            return None
        own, other = bodies[0], bodies[1] if len(bodies) > 1 else None
        speed = 0.0 if self.motor_target is not None else self.motor_speed
        return JointSpec(
            self._kind,
            own._slot,
            own._scale * self.anchor,
            self._frame(),
            None if other is None else other._slot,
            (vec3(1) if other is None else other._scale) * self._far_anchor(),
            self._far_frame(),
            self.contacts_enabled,
            self.limits and (self._in_solver_units(self.limits[0]), self._in_solver_units(self.limits[1])),
            None if self.swing is None else math.radians(self.swing),
            None if speed is None else self._in_solver_units(speed),
            LARGEST if self.motor_force is None else self.motor_force,
            self.length or 0.0,
            self.stiffness,
            self.damping,
        )

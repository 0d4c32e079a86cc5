"""The half of `RigidBody` that moves: poses, velocities, forces and sleep."""

from typing import TYPE_CHECKING

from pyglm import glm

from ancon import ZERO, Component, DeadEntityError, QuatLike, StateError, Vec3Like, check, freeze, quat, vec3
from ancon_physics._engine.dynamics import kick
from ancon_physics._engine.forces import EACH_FRAME
from ancon_physics._errors import LARGEST, NamingEntity, PhysicsError, named_vector, point
from ancon_physics.solver._specs import BodyKind

if TYPE_CHECKING:
    from ancon_physics._engine.simulation import Simulation


class Movable(Component):
    """A body that is unattached or switched off keeps its velocities and impulses for when it next runs."""

    __slots__ = ("_angular_velocity", "_impulses", "_simulation", "_slot", "_velocity")
    plugin = "physics"
    _is_link = False  # Whether it is a link of an articulation, whose velocities the solver does not hold.

    if TYPE_CHECKING:
        _kind: BodyKind

    def __init__(self, velocity: Vec3Like, angular_velocity: Vec3Like) -> None:
        self._simulation: Simulation | None = None  # While it runs.
        self._slot = -1
        self._velocity, self._angular_velocity = velocity, angular_velocity
        self._impulses: tuple[tuple[vec3, vec3, vec3 | None], ...] = ()

    # Pose

    @property
    def position(self) -> vec3:
        """Its simulated position in the world; its transform may be interpolated. Assigning teleports it."""
        if self._simulation is None:
            return self.transform.world_position
        return freeze(self._pulled().poses.pose(self._slot)[0])

    @position.setter
    def position(self, value: Vec3Like) -> None:
        self.teleport(value)

    @property
    def rotation(self) -> quat:
        """Its simulated rotation in the world. Assigning teleports it."""
        if self._simulation is None:
            return self.transform.world_rotation
        return freeze(self._pulled().poses.pose(self._slot)[1])

    @rotation.setter
    def rotation(self, value: QuatLike) -> None:
        self.teleport(rotation=value)

    @property
    def center_of_mass(self) -> vec3:
        """In world space. For all but a running dynamic body, its position."""
        mass = self._simulation and self._pulled().specs[self._slot].mass
        return freeze(self.position + quat(self.rotation) * mass.center) if mass else self.position

    def teleport(self, position: Vec3Like | None = None, rotation: QuatLike | None = None) -> None:
        """Put it and its transform there at once, in world space. It keeps its velocity, and carries nothing."""
        at, turned = self._checked_pose(position, rotation)
        simulation = self._simulation and self._pulled()
        if at is not None:
            self.transform.world_position = at
        if turned is not None:
            self.transform.world_rotation = turned
        if simulation is not None:
            simulation.poses.note_shown(self._slot)
            simulation.teleport(self._slot, at, turned)

    def move_to(self, position: Vec3Like | None = None, rotation: QuatLike | None = None) -> None:
        """Take a kinematic body there during the next fixed step, pushing and carrying what it touches."""
        self._require("kinematic", "move_to")
        pose = self._checked_pose(position, rotation)
        if self._simulation is None:
            self.teleport(*pose)
        else:
            self._pulled().aim(self._slot, *pose)

    def _checked_pose(self, position: object, rotation: object) -> tuple[vec3 | None, quat | None]:
        with NamingEntity(self):
            return check.optional(point)(position, "The position"), check.optional(check.quat)(rotation, "The rotation")

    # Velocity

    @property
    def velocity(self) -> vec3:
        """The velocity of its centre of mass, in metres a second. A kinematic body that is given one keeps it."""
        return freeze(self._velocities()[0])

    @velocity.setter
    def velocity(self, value: Vec3Like) -> None:
        self._set_velocities(self._vector(value, "The velocity"), self._velocities(given=True)[1])

    @property
    def angular_velocity(self) -> vec3:
        """Degrees a second about the world's axes."""
        return freeze(glm.degrees(self._velocities()[1]))

    @angular_velocity.setter
    def angular_velocity(self, value: Vec3Like) -> None:
        spin = glm.radians(self._vector(value, "The angular velocity"))
        self._set_velocities(self._velocities(given=True)[0], spin)

    def velocity_at(self, position: Vec3Like) -> vec3:
        """The velocity of the point of the body that is now at `position` in the world."""
        linear, angular = self._velocities()
        return freeze(linear + glm.cross(angular, self._vector(position, "The position") - self.center_of_mass))

    def _velocities(self, *, given: bool = False) -> tuple[vec3, vec3]:
        """Its linear and angular velocity. With `given`, a kinematic body's are only those that were assigned to it."""
        simulation, slot = self._simulation, self._slot
        if simulation is None:
            self._require_entity()
            spin = self._vector(self._angular_velocity, "The angular velocity")
            return self._vector(self._velocity, "The velocity"), glm.radians(spin)
        self.app.refuse_if_other_thread()
        if simulation.specs[slot].kind == "dynamic":
            return simulation.solver.velocity(slot)
        return simulation.drifts.get(slot) or (None if given else simulation.speeds.get(slot)) or (ZERO, ZERO)

    def _set_velocities(self, linear: vec3, angular: vec3) -> None:
        simulation, slot, still = self._simulation, self._slot, linear == ZERO and angular == ZERO
        if self._kind == "static" and not still:
            self._require("dynamic or kinematic", "a velocity")
        if simulation is None:
            self._velocity, self._angular_velocity = linear, glm.degrees(angular)
        elif self._kind == "dynamic":
            spec = simulation.specs[slot]
            linear, angular = (glm.clamp(part, -LARGEST, LARGEST) for part in (linear, angular))
            simulation.solver.set_velocity(slot, linear * spec.free_translation, angular * spec.free_rotation)
        elif still:
            simulation.drifts.pop(slot, None)
            simulation.speeds.pop(slot, None)
        else:
            simulation.drifts[slot] = linear, angular

    # Forces

    def apply_impulse(self, impulse: Vec3Like, at: Vec3Like | None = None) -> None:
        """Apply an impulse in newton-seconds, at a point in the world or else at its centre of mass."""
        self._require("dynamic", "apply_impulse")
        self._add_impulse(self._vector(impulse, "The impulse"), ZERO, None if at is None else self._vector(at, "at"))

    def apply_torque_impulse(self, impulse: Vec3Like) -> None:
        """Apply an angular impulse, in newton-metre-seconds about the world's axes."""
        self._require("dynamic", "apply_torque_impulse")
        self._add_impulse(ZERO, self._vector(impulse, "The impulse"), None)

    def apply_force(self, force: Vec3Like, at: Vec3Like | None = None) -> None:
        """Apply a force in newtons, at a point in the world or else at its centre of mass.

        The push lasts one fixed step, or this frame's time if it is called from an `update`, so
        calling it all the time gives the same motion from either, at any frame rate.
        """
        self._require("dynamic", "apply_force")
        push = self._vector(force, "The force")
        self._push(push, ZERO if at is None else glm.cross(self._vector(at, "at") - self.center_of_mass, push))

    def apply_torque(self, torque: Vec3Like) -> None:
        """Apply a torque, in newton-metres about the world's axes, for as long as `apply_force` would."""
        self._require("dynamic", "apply_torque")
        self._push(ZERO, self._vector(torque, "The torque"))

    def _add_impulse(self, impulse: vec3, twist: vec3, at: vec3 | None) -> None:
        simulation = self._simulation
        if simulation is None:
            # A new object, so that a snapshot can detect the change by identity.
            self._velocity = self._velocities()[0]
            self._impulses += ((impulse, twist, at),)
            return
        if at is not None:
            twist = glm.cross(at - self.center_of_mass, impulse)
        rotation = quat() if twist == ZERO else quat(self.rotation)
        linear, angular = self._velocities()
        faster, spun = kick(simulation.specs[self._slot], rotation, impulse, twist)
        self._set_velocities(linear + faster, angular + spun)

    def _push(self, force: vec3, torque: vec3) -> None:
        if self._simulation is None:
            self._require_entity()
            if not self.attached:
                raise StateError("A force needs a body in the world. Spawn it first, or use apply_impulse().")
            return  # It is disabled, so it misses the step that the force was for.
        app = self._simulation.app
        app.refuse_if_other_thread()
        if app.phase in EACH_FRAME:
            share = app.time.delta / app.time.fixed_delta
            force, torque = force * share, torque * share
        self._simulation.forces.add(self._slot, force, torque)

    # Sleep

    @property
    def sleeping(self) -> bool:
        """Whether it is a dynamic body that has come to rest. A touch, a push or a change wakes it."""
        return self._simulation is not None and self._kind == "dynamic" and self._pulled().solver.sleeping(self._slot)

    def sleep(self) -> None:
        """Stop it where it is, until something wakes it."""
        self._require("dynamic", "sleep")
        if self._simulation is not None:
            self._pulled().solver.set_sleeping(self._slot, True)

    def wake(self) -> None:
        """End its sleep."""
        if self._simulation is not None and self._kind == "dynamic":
            self.app.refuse_if_other_thread()
            self._simulation.solver.set_sleeping(self._slot, False)

    # Enabling and disabling

    def _check_velocities(self) -> None:
        if _is_zero(self._velocity) and _is_zero(self._angular_velocity):
            self._velocity = self._angular_velocity = ZERO
        else:
            self._set_velocities(*self._velocities())

    def _resume(self) -> None:
        linear, angular, impulses = self._velocity, self._angular_velocity, self._impulses
        self._velocity, self._angular_velocity, self._impulses = ZERO, ZERO, ()
        if self._kind != "static" and not (linear is ZERO and angular is ZERO):
            self._set_velocities(check.vec3(linear, "velocity"), glm.radians(check.vec3(angular, "angular_velocity")))
        for impulse in impulses if self._kind == "dynamic" else ():
            self._add_impulse(*impulse)

    def _pause(self) -> None:
        assert self._simulation is not None
        if self.entity.alive:
            linear, angular = self._velocities(given=True)
            self._velocity, self._angular_velocity = linear, glm.degrees(angular)
            if self._simulation.poses.blended[self._slot]:
                self._pulled().reveal(self._slot)

    def _require_entity(self) -> None:
        """Until a destroyed entity is freed, the scripts that are being destroyed with it may still use its body."""
        if self.entity and not self.entity.alive and not self.attached:
            raise DeadEntityError(f"{self.entity.name!r} was destroyed, and its body too. Check entity.alive first.")

    def _pulled(self) -> "Simulation":
        assert self._simulation is not None
        self._simulation.pull()
        return self._simulation

    def _vector(self, value: object, what: str) -> vec3:
        return named_vector(self, value, what)

    def _require(self, kind: str, what: str) -> None:
        if self._kind != kind:
            name = repr(self.entity.name) if self.entity else "This body"
            raise PhysicsError(f"{name} is {self._kind}, and {what} is for {kind} bodies. Change its kind first.")


def _is_zero(value: object) -> bool:
    return value is ZERO or (isinstance(value, vec3) and value == ZERO)

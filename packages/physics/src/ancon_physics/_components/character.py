"""The character controller."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from pyglm import glm
from pyglm.glm import length

from ancon import (
    UP,
    ZERO,
    ArgumentError,
    Component,
    ComponentError,
    Phase,
    StateError,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    vec3,
)
from ancon_physics._character.blocks import Block
from ancon_physics._character.planar import PlanarSurroundings
from ancon_physics._character.stance import Stance
from ancon_physics._character.surroundings import Surroundings
from ancon_physics._character.walking import GAP, Walk
from ancon_physics._components.body import RigidBody
from ancon_physics._components.collider import Collider
from ancon_physics._engine.poses import split
from ancon_physics._engine.shaping import LARGEST, SMALLEST
from ancon_physics._engine.simulation import Simulation
from ancon_physics._engine.streaming import radius_of
from ancon_physics._errors import NamingEntity, PhysicsError, Setting, amount, named_vector, point, recheck
from ancon_physics._rapier.probe import Found
from ancon_physics._results import CastHit, CharacterMove, CollisionFlags, Frozen
from ancon_physics.solver import BodySpec

_SETTINGS = ("height", "diameter", "offset", "slope_limit", "step_height", "snap", "push_force", "mass", "planar")
_FLAGS = [CollisionFlags(value) for value in range(8)]  # An enum's own operators take a microsecond each.
_BELOW, _FIXED_UPDATE = CollisionFlags.BELOW, Phase.FIXED_UPDATE
_STILL, _LEVEL = vec3(), vec3(1, 0, 1)
_record = tuple.__new__  # Makes a named tuple in half the time that its class takes.
# How far it went, its flags, its hits, the walls among them, and where it stands.
_Moved: TypeAlias = tuple[vec3, CollisionFlags, tuple[CastHit, ...], Sequence[Found], vec3]


class GroundContact(NamedTuple):
    """The body that a character stands on, that body's last known pose, and the height of their contact."""

    body: RigidBody
    pose: tuple[float, ...]
    height: float
    block: Block | None = None  # If it touched that one block and no more, so that `Stance.stride` is worth a try.
    spec: BodySpec | None = None  # What the block was made from.

    def moved(self) -> bool:
        """Whether the body has, or no longer runs."""
        simulation = self.body._simulation
        return simulation is None or simulation.poses.numbers(self.body._slot) != self.pose


@disallow_multiple
class CharacterController(Component):
    """Moves its entity as an upright capsule that slides along walls and climbs slopes and steps.

    It has no gravity or jump of its own: add those to what you give `move`. If the entity has no
    body it adds a kinematic one of its own shape, through which it fires triggers and stops others.
    """

    __slots__ = (*(f"_{name}" for name in _SETTINGS), "_footing", "_loaded", "_own", "_running", "_stance")
    plugin = "physics"

    if TYPE_CHECKING:
        _offset: Any

    height = Setting(check.number, least=SMALLEST, most=LARGEST, then="_resize")
    """Metres, caps included, before the entity's scale."""
    diameter = Setting(check.number, least=SMALLEST, most=LARGEST, then="_resize")
    """Metres, before the entity's scale."""
    offset = Setting(point, then="_resize")
    """The capsule's middle. `(0, height / 2, 0)` puts the entity's origin at its feet."""
    slope_limit = Setting(check.number, least=0, most=89, then="_restance")
    """Degrees. It cannot walk up anything steeper, and slides down it."""
    step_height = Setting(amount, then="_restance")
    """The highest ledge that it walks onto, in metres."""
    snap = Setting(amount, then="_restance")
    """How many metres it drops to stay on the ground, down slopes and stairs. 0 turns that off."""
    push_force = Setting(amount)
    """The most force, in newtons, with which it pushes dynamic bodies."""
    mass = Setting(amount)
    """The kilograms with which it weighs down a dynamic body that it stands on."""
    planar = Setting(check.flag)
    """For 2D games: it keeps its Z, whatever its moves, collisions and platforms."""

    def __init__(
        self,
        height: float = 1.8,
        diameter: float = 0.6,
        *,
        offset: Vec3Like = ZERO,
        slope_limit: float = 50.0,
        step_height: float = 0.3,
        snap: float = 0.3,
        push_force: float = 500.0,
        mass: float = 0.0,
        planar: bool = False,
    ) -> None:
        self._height, self._diameter, self._offset, self._mass = height, diameter, offset, mass
        self._slope_limit, self._step_height, self._snap, self._push_force = slope_limit, step_height, snap, push_force
        self._planar = planar
        self._footing: GroundContact | None = None
        self._own: Collider | None = None  # The collider of the body that it added.
        self._running = False
        self._stance: Stance | None = None
        self._loaded: bool | None = None  # From `load_state` until it is attached: whether it had a body.

    @property
    def grounded(self) -> bool:
        """Whether its last move ended on the ground."""
        return self._footing is not None

    def move(self, motion: Vec3Like) -> CharacterMove:
        """Move by `motion` metres in world space, as far as colliders allow. The move is complete when this returns."""
        plain = type(motion) is vec3 and length(motion) <= LARGEST
        wanted: vec3 = motion if plain else named_vector(self, motion, "The motion", LARGEST)  # type: ignore[assignment]
        if self._planar:
            wanted = vec3(wanted.x, wanted.y, 0)
        stance = self._stance
        if stance is None or not stance.holds():
            stance = self._take_stance()
        simulation, footing = stance.simulation, self._footing
        pose = simulation.plain_pose(stance.slot)
        if pose is None or (footing is not None and footing.moved()):
            stance, pose = self._catch_up(stance), None
        position, rotation = pose or simulation.poses.pose(stance.slot)
        start = position + rotation * stance.offset
        if simulation.sources:
            reach = radius_of(stance.limits.capsule) + self._snap + self._step_height
            simulation.sources.before_query(start, wanted, 1, reach)
        delta, flags, hits, walls, ground = self._stride(stance, start, wanted) or self._collide(stance, start, wanted)
        fixed, time = self.app.phase is _FIXED_UPDATE, self.app.time
        if delta == _STILL:
            simulation.pull()
        elif pose is None:
            simulation.shift(stance.slot, delta, glide=fixed)
        else:
            simulation.poses.stand(stance.slot, position := position + delta, rotation, glide=fixed)
            simulation.place(stance.slot, position, rotation)
        dt = time.fixed_delta if fixed or not time.frame else time.delta
        if walls and dt > 0:
            self._push_bodies(simulation, walls, wanted / dt, dt)
        footing, under = self._footing, ZERO
        if footing and (floor := footing.body)._kind != "static":
            if floor._kind == "dynamic" and self._mass and dt > 0:
                floor.apply_impulse(simulation.gravity * (self._mass * dt), ground)
            under = floor.velocity_at(ground)
        velocity = Frozen(delta / dt) if dt else ZERO
        return _record(CharacterMove, (footing is not None, flags, Frozen(delta), velocity, hits, under))

    def save_state(self) -> dict[str, Any]:
        state = super().save_state() | {"own_collider": self._own}
        return state | {"has_body": False} if self.attached and not self.entity.has(RigidBody) else state

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        own = check.optional(check.instance)(settings.pop("own_collider", self._own), "The collider", kind=Collider)
        has_body = check.flag(settings.pop("has_body", True), "has_body")
        self._loaded = has_body if "own_collider" in state and not self.attached else None
        self._own = None  # The body has its own saved colliders, which a change of size must not replace.
        self._height, self._diameter = (settings.get(name, getattr(self, name)) for name in ("height", "diameter"))
        super().load_state(settings)
        self._own = own

    @engine_hook
    def on_attach(self) -> None:
        recheck(self, _SETTINGS)
        with NamingEntity(self):
            capsule = self._capsule()
        body, loaded, self._loaded = self.entity.get(RigidBody), self._loaded, None
        if body is None:
            if loaded is not False:
                self._own = capsule
                self.entity.add(RigidBody.kinematic(capsule))
        elif body.kind != "kinematic" and loaded is None:  # One that was saved may have been made a ragdoll since.
            raise PhysicsError(
                f"{self.entity.name!r} has a {body.kind} body, which a CharacterController cannot move. "
                "Make it kinematic, or leave it out."
            )

    @engine_hook
    def on_enable(self) -> None:
        self.app[Simulation].characters[self.entity] = self
        self._running = True

    @engine_hook
    def on_disable(self) -> None:
        self.app[Simulation].characters.pop(self.entity, None)
        self._running, self._footing, self._stance = False, None, None

    @engine_hook
    def on_detach(self) -> None:
        body, own, self._own = self.entity.get(RigidBody), self._own, None
        if self.entity.alive and body is not None and body.colliders == (own,):
            with suppress(ComponentError):  # Another component requires the body, so it stays.
                self.entity.remove(body)

    def _capsule(self) -> Collider:
        if self.height < self.diameter:
            raise ArgumentError(
                f"A character's height, {self.height:g}, must be at least its diameter, {self.diameter:g}."
            )
        return Collider.capsule(self.height, self.diameter, offset=self.offset)

    def _restance(self) -> None:
        self._stance = None

    def _resize(self) -> None:
        self._stance = None
        if not (self._running or self._own):  # It is checked when attached.
            return
        capsule, body = self._capsule(), self.entity.get(RigidBody) if self.attached else None
        if self._own is not None:
            if body is not None:
                body.colliders = [capsule if one is self._own else one for one in body.colliders]
            self._own = capsule

    def _take_stance(self) -> Stance:
        body = self.entity.get(RigidBody)
        if not self._running or body is None or body._simulation is None or body._kind != "kinematic":
            raise StateError(
                f"{self.entity.name!r} cannot move, because it is destroyed or switched off, or has no running "
                "kinematic body. Check entity.alive and active_in_hierarchy first."
            )
        stance = self._stance = Stance(self, body._simulation, body)
        return stance

    def _catch_up(self, stance: Stance) -> Stance:
        """Apply what the game has changed, and move with the platform."""
        stance.simulation.pull()
        stance.simulation.follow_layers()
        self._follow_platform(glide=False)
        return stance if stance.holds() else self._take_stance()

    def _stride(self, stance: Stance, start: vec3, motion: vec3) -> _Moved | None:
        if motion.y > 0 or self._footing is None:
            return None
        (floor, _, _, block, spec), step = self._footing, motion * _LEVEL
        if block is None or stance.simulation.specs.get(block.body) is not spec:  # It may have another slot by now.
            return None
        if (at := stance.stride(block, start, step)) is None:
            return None
        hit = _record(CastHit, (floor.entity, at, UP, GAP, floor._collider_of(block.part)))
        return start + step - start, _BELOW, (hit,), (), at

    def _collide(self, stance: Stance, start: vec3, motion: vec3) -> _Moved:
        simulation, walk = stance.simulation, self._walk(stance, start, motion, stance.carried())
        walk.move(motion, self._footing and self._footing.height, simulation.poses.dynamic.item)
        hits, ground = tuple([cast_hit(simulation, found) for found in walk.hits]), walk.ground
        self._footing = None if ground is None else _contact(simulation, ground, alone=len(hits) == 1)
        return walk.position - start, _FLAGS[walk.flags], hits, walk.walls, ground.point if ground else ZERO

    def _walk(self, stance: Stance, start: vec3, motion: vec3, passed: list[int]) -> Walk:
        simulation, limits = stance.simulation, stance.limits
        around, spec = PlanarSurroundings if self._planar else Surroundings, simulation.specs[stance.slot]
        return Walk(limits, start, around(simulation, spec, limits.capsule, passed, start, limits.room(motion)))

    def _follow_platform(self, *, glide: bool) -> None:
        """Move with the platform, by however far that has moved since the last call."""
        footing = self._footing
        if footing is None or (glide and footing.body._kind == "static") or not footing.moved():
            return
        simulation, ground = footing.body._simulation, footing.body._slot
        body = self.entity.get(RigidBody)
        if simulation is None or body is None or body._simulation is None:
            self._footing = None
            return
        (was_at, was_turned), (position, rotation) = split(footing.pose), simulation.poses.pose(ground)
        feet, turned = simulation.poses.pose(body._slot)
        start = feet + turned * (body._scale * self._offset)
        feet = vec3(start.x, footing.height, start.z)
        carried = position + rotation * (glm.conjugate(was_turned) * (feet - was_at)) - feet
        if body._slot not in simulation.poses.below(footing.body.entity):  # Otherwise its parent has already moved it.
            if self._planar:
                carried.z = 0
            stance = Stance(self, simulation, body)
            walk = self._walk(stance, start, carried, [ground, *stance.carried()])
            walk.slide(carried)
            simulation.shift(body._slot, walk.position - start, glide=glide)
        self._footing = GroundContact(footing.body, simulation.poses.numbers(ground), footing.height + carried.y)

    def _push_bodies(self, simulation: Simulation, walls: Sequence[Found], velocity: vec3, dt: float) -> None:
        """Push the bodies that it walked into up to its own speed, limited by its force."""
        for slot, normal in {wall.body: wall.normal for wall in walls}.items():
            body, mass = simulation.bodies[slot], simulation.specs[slot].mass
            if mass is not None and (normal.x or normal.z):
                way = glm.normalize(vec3(-normal.x, 0, -normal.z))
                lacking = glm.dot(velocity - body.velocity, way)
                if min(lacking, glm.dot(velocity, way), self.push_force) > 0:
                    body.apply_impulse(way * min(lacking * mass.mass, self.push_force * dt))


def _contact(simulation: Simulation, ground: Found, *, alone: bool) -> GroundContact:
    slot = ground.body
    block = simulation.blocks.get(slot, ground.part) if alone else None
    if block is not None and block.top != ground.point.y:  # A stride keeps this contact, so it must be exact.
        block = None
    parts = simulation.bodies[slot], simulation.poses.numbers(slot), ground.point.y, block, simulation.specs[slot]
    return _record(GroundContact, parts)


def cast_hit(simulation: Simulation, found: Found) -> CastHit:
    body = simulation.bodies[found.body]
    point, normal = Frozen(found.point), Frozen(found.normal)
    return _record(CastHit, (body.entity, point, normal, found.distance, body._collider_of(found.part)))

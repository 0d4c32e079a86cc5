"""The results of messages, queries and moves."""

from enum import Flag, auto
from typing import TYPE_CHECKING, NamedTuple

from ancon import ZERO, AnyArray, Entity, Floats, vec3

if TYPE_CHECKING:
    from ancon_physics._components.collider import Collider

Frozen = type(ZERO)  # Calling it is quicker than `freeze`.


class ColliderHit(NamedTuple):
    """The argument of `on_collision_*` and `on_trigger_*`. An exit repeats the last point and normal."""

    other: Entity
    """The entity that was met. In an exit it may be destroyed, but can still be read."""
    point: vec3
    """Where they touch, in world space."""
    normal: vec3
    """A unit vector away from `other`: up, for a ball that lands on a floor."""
    impulse: float
    """Newton-seconds along `normal` in this step. Zero for triggers and exits."""
    collider: "Collider"
    """The index of this body's collider."""
    other_collider: "Collider"
    """The index of the other body's collider."""


class CastHit(NamedTuple):
    """Where a ray or a moving shape first met a collider, in world space."""

    entity: Entity
    """The entity whose body was hit."""
    point: vec3
    """In metres."""
    normal: vec3
    """A unit vector out of the surface that was met; or back the way that it came, if it started inside."""
    distance: float
    """Metres travelled: 0 for a ray or shape that started inside."""
    collider: "Collider"
    """The index of the collider that was hit, among that body's."""


class RayHits(NamedTuple):
    """What many rays met, with a row per ray. A miss has an infinite distance, zeros and None."""

    hit: AnyArray
    """(n,) booleans."""
    distances: Floats
    """(n,), in metres."""
    points: Floats
    """(n, 3), in world space."""
    normals: Floats
    """(n, 3): unit vectors out of the surfaces."""
    entities: tuple[Entity | None, ...]
    """What each ray met."""


class CollisionFlags(Flag):
    """Where a character was touched during a move."""

    NONE = 0
    SIDES = auto()
    ABOVE = auto()
    BELOW = auto()


class CharacterMove(NamedTuple):
    """The result of `CharacterController.move`."""

    grounded: bool
    """Whether it ended on ground that is within its slope limit."""
    flags: CollisionFlags
    """Where it was touched."""
    delta: vec3
    """How far it went, in metres, leaving out what a platform carried it."""
    velocity: vec3
    """`delta` over the frame's or the fixed step's time."""
    hits: tuple[CastHit, ...]
    """What it ran into or stands on, in order."""
    ground_velocity: vec3
    """The velocity of the point that it stands on, or zero in the air. Add it to a jump, to keep up with a moving
    platform.
    """

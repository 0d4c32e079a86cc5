"""The options of a `RigidBody`, and their checks."""

from collections.abc import Iterable
from functools import cache
from operator import attrgetter
from typing import Any, TypedDict, get_args

from ancon import ArgumentError, ArrayLike, LayersLike, Vec3Like, check, freeze, vec3
from ancon_physics._components.collider import Collider
from ancon_physics.solver._specs import BodyKind

MAX_COLLIDERS = 4096  # Far more than a solver handles well; such a body wants a trimesh.
SETTINGS = (
    *("kind", "colliders", "gravity_scale", "linear_damping", "angular_damping"),
    *("lock_translation", "lock_rotation", "planar", "ccd", "can_sleep", "collides_with"),
    *("local_center_of_mass", "inertia"),
)
SNAPSHOT_FIELDS = (*SETTINGS, "mass", "density", "velocity", "angular_velocity")
_DEFAULTS: dict[str, object] = {  # Games spawn bodies by the hundred, so these skip their checks.
    **dict.fromkeys(("linear_damping", "angular_damping"), 0.0),
    **dict.fromkeys(("lock_translation", "lock_rotation"), ""),
    "gravity_scale": 1.0,
    "planar": False,
    "ccd": False,
    "can_sleep": True,
    **dict.fromkeys(("collides_with", "local_center_of_mass", "inertia")),
}
_KINDS = get_args(BodyKind)
_read_defaulted = attrgetter(*(f"_{name}" for name in _DEFAULTS))
_DEFAULT_VALUES = tuple(_DEFAULTS.values())
_DEFAULT_TYPES = list(map(type, _DEFAULT_VALUES))


class BodyOptions(TypedDict, total=False):
    friction: float
    restitution: float
    collides_with: LayersLike
    velocity: Vec3Like
    angular_velocity: Vec3Like
    mass: float
    density: float
    gravity_scale: float
    linear_damping: float
    angular_damping: float
    lock_translation: bool | str
    lock_rotation: bool | str
    planar: bool
    ccd: bool
    can_sleep: bool
    local_center_of_mass: Vec3Like
    inertia: Vec3Like | ArrayLike


def check_axes(value: object, what: str) -> str:
    if isinstance(value, bool):
        return "xyz" * value
    if not isinstance(value, str) or not set(value.lower()) <= set("xyz"):
        raise ArgumentError(f"{what} must be True, False, or axes such as 'xz', not {value!r}.")
    return "".join(axis for axis in "xyz" if axis in value.lower())


def check_colliders(value: object, what: str) -> tuple[Collider, ...]:
    colliders = tuple(value) if isinstance(value, (tuple, list, Iterable)) else (value,)
    if len(colliders) > MAX_COLLIDERS:
        raise ArgumentError(f"A body can have {MAX_COLLIDERS} colliders, not {len(colliders)}. Use a trimesh.")
    for collider in colliders:
        _ = check.instance(collider, f"Each of {what}", Collider)._checked
    return colliders


@cache
def free_axes(locked: str) -> vec3:
    return freeze(vec3("x" not in locked, "y" not in locked, "z" not in locked))


def has_defaults(body: Any) -> bool:
    """Whether every setting except its colliders can skip its check, being a valid kind or a default."""
    values, kind = _read_defaulted(body), body._kind
    return (
        type(kind) is str and kind in _KINDS and list(map(type, values)) == _DEFAULT_TYPES and values == _DEFAULT_VALUES
    )

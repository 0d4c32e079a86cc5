"""The shapes of bodies, as a game describes them."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack, get_args

from ancon import ArgumentError, ArrayLike, Floats, QuatLike, Saveable, Vec3Like, check, quat, vec3
from ancon_physics._errors import amount, point
from ancon_scene import Mesh

ShapeName: TypeAlias = Literal[
    "cube", "sphere", "capsule", "cylinder", "heightfield", "trimesh", "convex", "bounding_box", "convex_decomposition"
]
_SHAPES = get_args(ShapeName)
MAX_HEIGHTS = 1025**2  # Two million triangles, which take seconds to build. Larger terrain comes in tiles.


class ColliderOptions(TypedDict, total=False):
    offset: Vec3Like
    rotation: QuatLike
    friction: float
    restitution: float
    sensor: bool


@dataclass(frozen=True, eq=False, slots=True)
class Checked:
    """A validated collider. Equal colliders share one, so that data derived from it is shared too."""

    shape: ShapeName
    size: vec3
    heights: Floats | None
    offset: vec3
    rotation: quat
    friction: float
    restitution: float
    sensor: bool


@dataclass(frozen=True, eq=False)
class Collider(Saveable):
    """A shape and its surface, for a `RigidBody`. Sizes are full sizes in metres, before the entity's scale.

    It never changes, so bodies can share it: `dataclasses.replace` makes a variant. It is checked
    when its body is attached, so that an error can name the entity.
    """

    shape: ShapeName
    """The name of the method that made it."""
    size: Vec3Like = (1.0, 1.0, 1.0)
    """Metres along each axis."""
    _: KW_ONLY
    mesh: Mesh | None = None
    """What a trimesh, hull, decomposition or bounding box is made from; None for the entity's renderers."""
    heights: ArrayLike | None = None
    """A height field's, in metres."""
    offset: Vec3Like = (0.0, 0.0, 0.0)
    """From the entity's origin, in its own space."""
    rotation: QuatLike = (1.0, 0.0, 0.0, 0.0)
    """In the entity's space."""
    friction: float = 0.5
    """0 is ice. Where two surfaces meet, the geometric mean counts."""
    restitution: float = 0.0
    """The fraction of its speed that a bounce keeps, from 0 to 1. Where two surfaces meet, the higher counts."""
    sensor: bool = False
    """A sensor blocks nothing, and sends `on_trigger_*` messages."""

    def __post_init__(self) -> None:
        for name in ("size", "heights", "offset", "rotation"):  # The caller may reuse its arrays.
            if (value := getattr(self, name)) is not None and type(value) is not tuple:
                object.__setattr__(self, name, copy(value))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @classmethod
    def cube(cls, x: float = 1.0, y: float = 1.0, z: float = 1.0, **options: Unpack[ColliderOptions]) -> Self:
        """A box. With no sizes, it fits `Mesh.cube()`."""
        return cls("cube", (x, y, z), **options)

    @classmethod
    def sphere(cls, diameter: float = 1.0, **options: Unpack[ColliderOptions]) -> Self:
        """A ball. An uneven scale makes it an ellipsoid with flat facets."""
        return cls("sphere", (diameter, diameter, diameter), **options)

    @classmethod
    def capsule(cls, height: float = 1.0, diameter: float = 0.5, **options: Unpack[ColliderOptions]) -> Self:
        """A capsule along Y, whose `height` includes its caps. They stay round when Y is scaled."""
        return cls("capsule", (diameter, height, diameter), **options)

    @classmethod
    def cylinder(cls, height: float = 1.0, diameter: float = 1.0, **options: Unpack[ColliderOptions]) -> Self:
        """A cylinder along Y."""
        return cls("cylinder", (diameter, height, diameter), **options)

    @classmethod
    def heightfield(cls, heights: ArrayLike, width: float, depth: float, **options: Unpack[ColliderOptions]) -> Self:
        """Terrain, `width` along X and `depth` along Z about its origin. `heights[z][x]` are in metres."""
        return cls("heightfield", (width, 1.0, depth), heights=heights, **options)

    @classmethod
    def trimesh(cls, mesh: Mesh | None = None, **options: Unpack[ColliderOptions]) -> Self:
        """The triangles of `mesh`, or of the renderers on and below the entity. Hollow, so never dynamic."""
        return cls("trimesh", mesh=mesh, **options)

    @classmethod
    def convex(cls, mesh: Mesh | None = None, **options: Unpack[ColliderOptions]) -> Self:
        """The convex hull of `mesh`, or of the renderers on and below the entity."""
        return cls("convex", mesh=mesh, **options)

    @classmethod
    def convex_decomposition(cls, mesh: Mesh | None = None, **options: Unpack[ColliderOptions]) -> Self:
        """Convex pieces that together fill `mesh`, or the renderers: a concave shape that can be dynamic."""
        return cls("convex_decomposition", mesh=mesh, **options)

    @classmethod
    def bounding_box(cls, mesh: Mesh | None = None, **options: Unpack[ColliderOptions]) -> Self:
        """The box, along the entity's axes, around `mesh` or the renderers on and below the entity."""
        return cls("bounding_box", mesh=mesh, **options)

    @property
    def _checked(self) -> Checked:
        checked: Checked | None = self.__dict__.get("_checked")
        if checked is None:
            values: Any = (
                self.shape,
                self.size,
                self.offset,
                self.rotation,
                self.friction,
                self.restitution,
                self.sensor,
            )
            try:
                checked = _check_remembered(*values) if self.heights is None else None
            except TypeError:  # A list or an array, which cannot be a key.
                checked = None
            checked = checked or _check(*values, heights=self.heights)
            if self.mesh is not None:
                check.instance(self.mesh, f"The mesh of a {self.shape} collider", Mesh)
            self.__dict__["_checked"] = checked
        return checked


def _check(
    shape: Any,
    size: Any,
    offset: Any,
    rotation: Any,
    friction: Any,
    restitution: Any,
    sensor: Any,
    *,
    heights: Any = None,
) -> Checked:
    what = f"a {check.choice(shape, 'The shape of a collider', _SHAPES)} collider"
    sides = size if isinstance(size, tuple) and len(size) == 3 else check.vec3(size, "size")
    size = vec3(*(amount(side, f"Each size of {what}", above=0) for side in sides))
    if shape == "capsule" and size.y < size.x:
        raise ArgumentError(
            f"A capsule's height includes its caps, so {size.y:g} is too low for a diameter of {size.x:g}. "
            "Make it taller, or use Collider.sphere()."
        )
    return Checked(
        shape,
        size,
        _check_heights(heights) if shape == "heightfield" else None,
        point(offset, f"The offset of {what}"),
        check.quat(rotation, f"The rotation of {what}"),
        check.number(friction, f"The friction of {what}", least=0, most=100),
        check.number(restitution, f"The restitution of {what}", least=0, most=1),
        check.flag(sensor, f"The sensor flag of {what}"),
    )


_check_remembered = lru_cache(maxsize=256, typed=True)(_check)


def _check_heights(values: object) -> Floats:
    heights = check.array(values, "The heights of a height field", (None, None))
    if min(heights.shape) < 2 or heights.size > MAX_HEIGHTS:
        raise ArgumentError(
            f"A height field needs at least 2 heights each way, and at most {MAX_HEIGHTS:,} in all, not "
            f"{heights.shape}. Split larger terrain into tiles."
        )
    return heights

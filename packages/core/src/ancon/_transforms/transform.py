"""One entity's pose."""

import math
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from pyglm import glm
from pyglm.glm import length, mat4, quat, vec3
from pyglm.glm import rotate as _turned

from ancon._errors import ArgumentError, StateError
from ancon._kernel import PoseBase, use_compiled_accessors
from ancon._math import check
from ancon._math.frozen import UP, FrozenMat4, FrozenQuat, FrozenVec3
from ancon._math.rotations import looking_along
from ancon._math.types import QuatLike, Vec3Like
from ancon._transforms.ancestry import is_flat, point_to_world, rotation_to_local, world_matrix, world_rotation
from ancon._transforms.columns import ROOT, Columns

if TYPE_CHECKING:
    from ancon._world.entity import Entity

Space: TypeAlias = Literal["parent", "self", "world"]
SPACES: tuple[Space, ...] = ("parent", "self", "world")

_IDENTITY: Any = quat()
_RADIANS = math.pi / 180
_UNIT_LOW, _UNIT_HIGH = 1 - check.UNIT_TOLERANCE / 4, 1 + check.UNIT_TOLERANCE / 4


class Transform(PoseBase):
    """Position, rotation and scale, relative to the entity's parent.

    Values read from it are frozen copies: assign whole values, or use `+=`. World values are computed from the
    ancestors on each read, so they are always current.
    """

    __slots__ = ("_entity",)

    if TYPE_CHECKING:  # Its entity sets these.
        _entity: Entity
        _columns: Columns
        _row: int

    def __init__(self, *_: object, **__: object) -> None:
        raise ArgumentError("Every entity already has a Transform. Use entity.transform, or give spawn() the pose.")

    def __repr__(self) -> str:
        return f"<Transform of {self._entity.name!r}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def entity(self) -> "Entity":
        """The entity that this pose belongs to."""
        return self._entity

    @property
    def position(self) -> vec3:
        """Metres from the parent's origin, along the parent's axes."""
        return FrozenVec3(self._columns.position[self._row])

    @position.setter
    def position(self, value: Vec3Like) -> None:
        self._columns.position[self._row] = check.vec3(value, "position")
        self._columns.dirty[self._row] = 1

    @property
    def rotation(self) -> quat:
        """A unit quaternion. Make one from degrees with `euler`."""
        return FrozenQuat(self._columns.rotation[self._row])

    @rotation.setter
    def rotation(self, value: QuatLike) -> None:
        self._columns.rotation[self._row] = check.quat(value, "rotation")
        self._columns.dirty[self._row] = 1

    @property
    def scale(self) -> vec3:
        """A factor per axis; negative mirrors. Assign one number to scale evenly."""
        return FrozenVec3(self._columns.scale[self._row])

    @scale.setter
    def scale(self, value: Vec3Like | float) -> None:
        self._columns.scale[self._row] = check.scale(value, "scale")
        self._columns.dirty[self._row] = 1

    @property
    def world_position(self) -> vec3:
        """Metres from the world's origin."""
        columns = self._columns
        return FrozenVec3(point_to_world(columns, columns.parent[self._row], columns.position[self._row]))

    @world_position.setter
    def world_position(self, value: Vec3Like) -> None:
        point = check.vec3(value, "world_position")
        parent = self._columns.parent[self._row]
        self.position = point if parent == ROOT else self._inverse(parent) * point

    @property
    def world_rotation(self) -> quat:
        """The rotation relative to the world's axes."""
        return FrozenQuat(world_rotation(self._columns, self._row))

    @world_rotation.setter
    def world_rotation(self, value: QuatLike) -> None:
        columns, row = self._columns, self._row
        local = rotation_to_local(columns, columns.parent[row], check.quat(value, "world_rotation"))
        columns.rotation[row] = local if _UNIT_LOW < length(local) < _UNIT_HIGH else check.quat(local, "rotation")
        columns.dirty[row] = 1

    @property
    def world_scale(self) -> vec3:
        """The scale along the entity's own axes. Approximate when uneven scales above it shear it."""
        return FrozenVec3(_scale_along(world_matrix(self._columns, self._row), self.world_rotation))

    @property
    def world_matrix(self) -> mat4:
        """Takes points from the entity's space to the world's."""
        return FrozenMat4(world_matrix(self._columns, self._row))

    @property
    def forward(self) -> vec3:
        """The entity's -Z axis, as a unit vector in world space."""
        return FrozenVec3(world_rotation(self._columns, self._row) * vec3(0, 0, -1))

    @property
    def right(self) -> vec3:
        """The entity's +X axis, as a unit vector in world space."""
        return FrozenVec3(world_rotation(self._columns, self._row) * vec3(1, 0, 0))

    @property
    def up(self) -> vec3:
        """The entity's +Y axis, as a unit vector in world space."""
        return FrozenVec3(world_rotation(self._columns, self._row) * vec3(0, 1, 0))

    def translate(self, offset: Vec3Like, space: Space = "parent") -> None:
        """Move by `offset` metres along the axes of `space`."""
        step = check.vec3(offset, "The offset")
        if space == "parent":
            self.position = self._columns.position[self._row] + step
        elif check.choice(space, "space", SPACES) == "self":
            self.position = self._columns.position[self._row] + self._columns.rotation[self._row] * step
        else:
            self.world_position += step

    def rotate(self, axis: Vec3Like, degrees: float, space: Space = "parent") -> None:
        """Turn about `axis`, given in `space`: anticlockwise, seen from the axis's tip."""
        columns = self._columns
        row = self._row
        if space == "parent":
            # The hottest call in most games. Drift and bad input both show as a result that is
            # not of unit length, so one test catches the two.
            try:
                turned: Any = _turned(_IDENTITY, degrees * _RADIANS, axis) * columns.rotation[row]  # type: ignore[arg-type]
                if not _UNIT_LOW < length(turned) < _UNIT_HIGH:
                    turned = check.quat(turned / length(turned), "rotation")
                columns.rotation[row] = turned
                columns.dirty[row] = 1
                return
            except (TypeError, ArithmeticError):
                pass  # The checks below say what is wrong, or convert what glm does not take.
        turn = glm.angleAxis(check.number(degrees, "degrees") * _RADIANS, check.direction(axis, "The axis"))
        if space == "parent":
            self.rotation = glm.normalize(turn * self.rotation)
        elif check.choice(space, "space", SPACES) == "self":
            self.rotation = self.rotation * turn
        else:
            self.world_rotation = turn * self.world_rotation

    def look_at(self, target: Vec3Like, up: Vec3Like = UP) -> None:
        """Point `forward` at the world position `target`. Does nothing when already there."""
        offset = check.vec3(target, "The target") - self.world_position
        upward = check.direction(up, "up")
        if length(offset) > 0:
            self.world_rotation = looking_along(check.direction(offset, "The way to the target"), upward)

    def transform_point(self, point: Vec3Like) -> vec3:
        """Where a point in the entity's space lies in the world."""
        return FrozenVec3(point_to_world(self._columns, self._row, check.vec3(point, "The point")))

    def inverse_transform_point(self, point: Vec3Like) -> vec3:
        """Where a point in the world lies in the entity's space."""
        return FrozenVec3(self._inverse(self._row) * check.vec3(point, "The point"))

    def _inverse(self, row: int) -> mat4:
        if is_flat(self._columns, row):
            raise StateError(
                f"World space cannot be mapped to that of {self._entity.name!r}, because a scale at or above it "
                "is zero. Use a small scale, or deactivate the entity to hide it."
            )
        return mat4(glm.inverse(glm.dmat4(world_matrix(self._columns, row))))

    def _pose_under(self, parent: int) -> tuple[vec3, quat, vec3]:
        """The local pose that would keep the world pose under the row `parent`."""
        try:
            local = self._inverse(parent) * self.world_matrix
        except StateError:
            raise ArgumentError(
                f"{self._entity.name!r} cannot keep its world pose under a parent whose scale is zero. "
                "Give the parent a scale, or leave keep_world out."
            ) from None
        rotation = glm.normalize(rotation_to_local(self._columns, parent, world_rotation(self._columns, self._row)))
        return vec3(local[3]), rotation, _scale_along(local, rotation)


use_compiled_accessors(Transform, Columns)


def _scale_along(matrix: mat4, rotation: quat) -> vec3:
    stretch = glm.mat4_cast(glm.conjugate(rotation)) * matrix
    return vec3(stretch[0, 0], stretch[1, 1], stretch[2, 2])

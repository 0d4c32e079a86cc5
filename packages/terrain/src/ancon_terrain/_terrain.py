"""The terrain component."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
from pyglm import glm

from ancon import (
    AnyArray,
    ArgumentError,
    ArrayLike,
    Component,
    Floats,
    Loading,
    StateError,
    Vec2Like,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    vec2,
    vec3,
)
from ancon_scene import Hit, Texture
from ancon_terrain._grid import Grid
from ancon_terrain._heightmap import MAX_HEIGHT, Heightmap, check_heights
from ancon_terrain._layers import GRASS_AND_ROCK, TerrainLayer, check_layers
from ancon_terrain._placement import Placement
from ancon_terrain._terrains import Terrains

MAX_SIZE = 1e5  # Metres. Farther out, float32 positions shake by centimetres.
_NUMBERS = (float, int, np.floating, np.integer)


def _size(value: object, what: str) -> vec2:
    sides = (value, value) if isinstance(value, _NUMBERS) else check.vec2(value, what)
    return vec2(*(check.number(side, f"Each side of {what}", least=0.01, most=MAX_SIZE) for side in sides))


@disallow_multiple
class Terrain(Component):
    """Ground from a grid of heights, centred on its entity. With the plugin "physics", it is solid too.

    Args:
        heights: `heights[z, x]` in metres, or a `Heightmap`.
        holes: `holes[z, x]`, true for each cell that is cut out. It has a row and a column fewer than `heights`.
    """

    __slots__ = (
        "_blend_map",
        "_cached_placement",
        "_cast_shadows",
        "_friction",
        "_layers",
        "_pixel_error",
        "_size",
        "_solid",
        "_working_grid",
    )

    size = check.Field(_size, then="_resized")
    """Metres along X and Z."""
    layers = check.Field(check_layers)
    """What it is painted with, from the bottom up."""
    blend_map = check.Field(check.optional(check.instance), kind=Texture)
    """A picture stretched over it, top row at -Z, whose channels are the shares of the layers that name a `channel`."""
    pixel_error = check.Field(check.number, least=0)
    """The error in pixels that coarser levels of detail may have on screen. With 0, the ground is drawn exactly."""
    cast_shadows = check.Field(check.flag)
    """Whether it blocks light."""
    solid = check.Field(check.flag, then="_update_colliders")
    """Whether it has colliders, when the app has physics."""
    friction = check.Field(check.number, least=0, most=100, then="_update_colliders")
    """The friction of its colliders."""

    def __init__(
        self,
        heights: ArrayLike | Heightmap,
        *,
        size: Vec2Like | float,
        layers: Sequence[TerrainLayer] = GRASS_AND_ROCK,
        blend_map: Texture | None = None,
        holes: ArrayLike | None = None,
        pixel_error: float = 4.0,
        cast_shadows: bool = True,
        solid: bool = True,
        friction: float = 0.5,
    ) -> None:
        self._working_grid = Grid(heights if isinstance(heights, Heightmap) else Heightmap(heights))
        self._cached_placement: Placement | None = None
        self.size, self.layers, self.blend_map, self.pixel_error = size, layers, blend_map, pixel_error
        self.cast_shadows, self.solid, self.friction = cast_shadows, solid, friction
        if holes is not None:
            self.set_holes(check.array(holes, "A terrain's holes, one for each cell,", self.holes.shape, np.uint8))

    @property
    def heights(self) -> Floats:
        """`heights[z, x]` in metres above the entity, with its edits; frozen. Copy it to keep it."""
        return freeze(self._grid.heights)

    @property
    def holes(self) -> AnyArray:
        """`holes[z, x]`: whether each cell is cut out; frozen. Copy it to keep it."""
        return freeze(self._grid.holes)

    def preload(self) -> Loading[None]:
        """Prepare it for drawing over the next frames, not all in the first.

        Keep its entity inactive until that is done.
        """
        if not self.attached:
            raise StateError("A terrain must be on an entity to preload. Spawn it with active=False first.")
        assets = self.app.assets
        return assets.start_loading((step for step in assets.prepare([self])), self.entity.name)

    # Queries

    @overload
    def height_at(self, x: float, z: float) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def height_at(self, x: ArrayLike | float, z: ArrayLike | float) -> AnyArray: ...
    def height_at(self, x: ArrayLike | float, z: ArrayLike | float) -> AnyArray | float:
        """The world's Y of the ground at a world X and Z, for numbers or arrays. NaN in a hole and off the edge."""
        grid, placement = self._grid, self._placement
        scale, offset = placement.lift
        if isinstance(x, _NUMBERS) and isinstance(z, _NUMBERS):
            at: Any = placement.below(float(x), float(z), self.entity)
            return grid.plane(*at)[0] * scale + offset
        xs, zs = _coordinates(x, z)
        heights = grid.planes(*placement.below(xs.ravel(), zs.ravel(), self.entity))[0]
        return (heights * scale + offset).reshape(xs.shape)

    @overload
    def normal_at(self, x: float, z: float) -> vec3: ...  # type: ignore[overload-overlap]
    @overload
    def normal_at(self, x: ArrayLike | float, z: ArrayLike | float) -> AnyArray: ...
    def normal_at(self, x: ArrayLike | float, z: ArrayLike | float) -> AnyArray | vec3:
        """Likewise the unit vector out of the ground's triangle there. Arrays give a last axis of 3."""
        grid, placement = self._grid, self._placement
        if isinstance(x, _NUMBERS) and isinstance(z, _NUMBERS):
            at: Any = placement.below(float(x), float(z), self.entity)
            return self._normal(*at)
        xs, zs = _coordinates(x, z)
        _, along_x, along_z = grid.planes(*placement.below(xs.ravel(), zs.ravel(), self.entity))
        normals = np.column_stack((-along_x, np.ones_like(along_x), -along_z)) @ np.array(placement.normals).T
        result: AnyArray = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        return result.reshape(*xs.shape, 3)

    def raycast(self, origin: Vec3Like, direction: Vec3Like, max_distance: float = math.inf) -> Hit | None:
        """Where a ray first meets the ground, or None. It needs no physics, and builds no collider."""
        start, way = check.vec3(origin, "The origin"), check.direction(direction, "The direction")
        reach = max_distance if max_distance == math.inf else check.number(max_distance, "max_distance", least=0)
        placement = self._placement
        at, along = placement.to_grid * glm.dvec3(start), glm.dmat3(placement.to_grid) * glm.dvec3(way)
        distance = None if placement.flattened else self._grid.cast(at, along, reach)
        if distance is None:
            return None
        point = at + along * distance
        normal = self._normal(point.x, point.z)
        if math.isnan(normal.x):  # On the very rim of a hole.
            normal = vec3(glm.normalize(placement.normals[1]))
        return Hit(self.entity, start + way * distance, -normal if glm.dot(normal, way) > 0 else normal, distance)

    # Edits

    def set_heights(self, heights: ArrayLike, *, row: int = 0, column: int = 0) -> None:
        """Write an array of metres into `heights`, from `heights[row, column]` on."""
        values, grid = check_heights(heights, "The new heights"), self._grid
        grid.write(values, None, *_checked_place(values, row, column, grid.heights, "heights"))

    def set_holes(self, holes: ArrayLike, *, row: int = 0, column: int = 0) -> None:
        """Write an array of true and false into `holes`, from `holes[row, column]` on."""
        values, grid = check.array(holes, "The new holes", (None, None), np.uint8) != 0, self._grid
        grid.write(None, values, *_checked_place(values, row, column, grid.holes, "holes"))

    def sculpt(self, x: float, z: float, *, radius: float, by: float) -> None:
        """Raise the ground at a world X and Z by so many metres, fading to none at `radius`. Below 0, it digs."""
        grid, placement = self._grid, self._placement
        middle = placement.below(check.number(x, "x"), check.number(z, "z"), self.entity)
        radius, by = check.number(radius, "The radius", above=0), check.number(by, "by", least=-MAX_HEIGHT)
        offsets, firsts = [], []
        for at, stretch, last in zip(middle, placement.stretch.xz, (grid.columns, grid.rows), strict=True):
            firsts.append(first := min(max(math.ceil(at - radius / stretch), 0), last + 1))
            end = min(max(math.floor(at + radius / stretch), -1), last) + 1
            offsets.append((np.arange(first, end) - at) * stretch)
        distances = np.hypot(offsets[0], offsets[1][:, None])
        if distances.size:
            (column, row), (rows, columns) = firsts, distances.shape
            rise = (0.5 + 0.5 * np.cos(np.minimum(distances / radius, 1) * np.pi)) * by / placement.lift[0]
            self.set_heights(grid.heights[row : row + rows, column : column + columns] + rise, row=row, column=column)

    # Saving

    def save_state(self) -> dict[str, Any]:
        state, grid = super().save_state(), self._grid
        del state["holes"]
        return state | {"heights": grid.base, "edits": tuple(grid.patches.values())}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings, grid = dict(state), self._grid
        base, edits = settings.pop("heights", grid.base), settings.pop("edits", None)
        if base is not grid.base:
            grid = Grid(base if isinstance(base, Heightmap) else Heightmap(base))
        if edits is not None:
            grid.restore(edits)
        if grid is not self._working_grid:
            self._working_grid, self._cached_placement = grid, None
        super().load_state(settings)

    @engine_hook
    def on_attach(self) -> None:
        self.app[Terrains].attached[id(self)] = self

    @engine_hook
    def on_detach(self) -> None:
        self.app[Terrains].attached.pop(id(self), None)
        self.app[Terrains].remove(self)

    @engine_hook
    def on_enable(self) -> None:
        self.app[Terrains].add(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[Terrains].remove(self)

    @engine_hook
    def on_layer_changed(self) -> None:
        self._update_colliders()

    @property
    def _grid(self) -> Grid:
        grid = self._working_grid
        if grid.original is not grid.base.heights:  # Its file was reloaded.
            self._working_grid, self._cached_placement = Grid(grid.base), None
            if self._working_grid.heights.shape == grid.heights.shape:
                self._working_grid.restore(grid.patches.values())
        return self._working_grid

    @property
    def _placement(self) -> Placement:
        """Read `_grid` first."""
        matrix, placed = self.transform.world_matrix, self._cached_placement
        if placed is None or placed.matrix != matrix:
            placed = self._cached_placement = Placement(self._working_grid, self.size, matrix)
        return placed

    def _normal(self, x: float, z: float) -> vec3:
        _, along_x, along_z = self._working_grid.plane(x, z)
        return vec3(glm.normalize(self._placement.normals * glm.dvec3(-along_x, 1, -along_z)))

    def _resized(self) -> None:
        self._cached_placement = None
        self._update_colliders()

    def _update_colliders(self) -> None:
        if self.attached:
            self.app[Terrains].update_colliders(self)


def _coordinates(x: Any, z: Any) -> Sequence[AnyArray]:
    try:
        return np.broadcast_arrays(np.asarray(x, np.float64), np.asarray(z, np.float64))
    except (TypeError, ValueError):
        raise ArgumentError(f"x and z must be numbers, or arrays of one shape, not {x!r:.60} and {z!r:.60}.") from None


def _checked_place(values: AnyArray, row: int, column: int, whole: AnyArray, name: str) -> tuple[int, int]:
    row, column = check.integer(row, "The row", least=0), check.integer(column, "The column", least=0)
    if row + values.shape[0] > whole.shape[0] or column + values.shape[1] > whole.shape[1]:
        raise ArgumentError(
            f"{values.shape} {name} from row {row} and column {column} do not fit in the terrain's {whole.shape}. "
            "Give fewer, or begin earlier."
        )
    return row, column

"""The tile map as a component."""

import math
import reprlib
from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pyglm import glm

from ancon import (
    AnyArray,
    ArgumentError,
    ArrayLike,
    Component,
    StateError,
    Vec2Like,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    mat4,
    vec3,
    vec4,
)
from ancon_scene import ColorLike, Sprite, SpriteAnimation, rgba
from ancon_tiles import _set
from ancon_tiles._drawing import TileDrawing
from ancon_tiles._set import NUMBER, Tile, TileSet

Place: TypeAlias = tuple[int | slice, int | slice]
MAX_CELLS = 2**22  # The renderer culls each chunk in each frame, which for this many cells takes over a millisecond.
MAX_SIDE = 2**14  # A row of chunks is uploaded whole.


def check_size(columns: int, rows: int) -> None:
    if columns * rows > MAX_CELLS or max(columns, rows) > MAX_SIDE:
        raise ArgumentError(
            f"A tile map may have {MAX_CELLS:,} cells and {MAX_SIDE:,} along a side, and this is {columns:,} by "
            f"{rows:,}. Split it into several."
        )


@disallow_multiple
class TileMap(Component):
    """A grid of tiles in its entity's XY plane. The origin is its top left corner, and rows go down.

    `tile_map[column, row]` reads or writes a cell: 0 for none, or a tile's number, with any of the flips added.
    Slices read and write whole areas, as arrays that are indexed by row first.

    Args:
        cells: (rows, columns) whole numbers, top row first.
    """

    __slots__ = ("_cells", "_frozen", "_parallax", "_pixels_per_metre", "_sorting_layer", "_tile_set", "_tint")
    _cells: AnyArray
    _frozen: AnyArray | None  # A copy for `cells` to give, until the next edit.
    _tile_set: TileSet

    FLIP_X: ClassVar[int] = _set.FLIP_X
    """Swaps a cell's left and right."""
    FLIP_Y: ClassVar[int] = _set.FLIP_Y
    """Swaps its top and bottom."""
    FLIP_DIAGONAL: ClassVar[int] = _set.FLIP_DIAGONAL
    """Swaps its X and Y, before the other flips. With `FLIP_X`, that is a quarter turn clockwise."""

    pixels_per_metre = check.Field(check.number, least=1e-3, most=1e6, then="_changed")
    """How many texels make a metre, before the entity's scale."""
    sorting_layer = check.Field(check.integer, least=-(2**15), most=2**15, then="_restyle")
    """As a `SpriteRenderer`'s. Sprites of the same sorting layer and depth are in front."""
    tint = check.Field(rgba, then="_restyle")
    """An sRGB colour and alpha that multiply the tiles'."""
    parallax = check.Field(check.vec2, then="_restyle")
    """How fast it scrolls along X and Y as the main camera moves: 1 with the world, and 0 not at all.

    It is drawn at its own place when the camera is at its parent's origin, or with no parent, at the world's.
    """

    def __init__(
        self,
        tile_set: TileSet,
        cells: ArrayLike,
        *,
        pixels_per_metre: float = 16,
        sorting_layer: int = 0,
        tint: ColorLike = (1, 1, 1),
        parallax: Vec2Like = (1, 1),
    ) -> None:
        self._replace(tile_set, cells)
        self.pixels_per_metre, self.sorting_layer = pixels_per_metre, sorting_layer
        self.tint, self.parallax = tint, parallax

    @property
    def tile_set(self) -> TileSet:
        """The tiles that its numbers refer to."""
        return self._tile_set

    @tile_set.setter
    def tile_set(self, value: TileSet) -> None:
        self._replace(value, self._cells)

    @property
    def cells(self) -> AnyArray:
        """uint32 (rows, columns); frozen. Assign an array of any size to replace them all."""
        if self._frozen is None:
            self._frozen = freeze(self._cells.copy())
        return self._frozen

    @cells.setter
    def cells(self, values: ArrayLike) -> None:
        self._replace(self._tile_set, values)

    @property
    def size(self) -> tuple[int, int]:
        """How many columns and rows it has."""
        return self._cells.shape[1], self._cells.shape[0]

    def __getitem__(self, place: Place) -> Any:
        found = self._cells[self._index(place)]
        return freeze(found.copy()) if isinstance(found, np.ndarray) else int(found)

    def __setitem__(self, place: Place, value: int | ArrayLike) -> None:
        index = self._index(place)
        before = self._cells[index]
        if value is None or isinstance(value, Tile | Sprite | SpriteAnimation):
            raise ArgumentError("A cell holds a tile's number in the set, from 1, or 0 for none. Assign that number.")
        values = _checked(value, self._tile_set, () if np.isscalar(value) else np.shape(before))
        if (before != values).any():
            self._cells[index], self._frozen = values, None
            rows, columns = (range(length)[part] for part, length in zip(index, self._cells.shape, strict=True))
            self._edited(_covering(columns), _covering(rows))

    def cell_at(self, point: Vec3Like) -> tuple[int, int] | None:
        """The column and row at a point of the world, at any depth; or None if that is off the map."""
        matrix = self._matrix()
        matrix[2] = vec4(glm.cross(vec3(matrix[0]), vec3(matrix[1])), 0)  # A flat game may scale Z by 0.
        local = glm.inverse(matrix) * vec4(check.vec3(point, "The point"), 1)
        column, row = local.x / self._tile_set.size[0], local.y / self._tile_set.size[1]
        columns, rows = self.size
        return (math.floor(column), math.floor(row)) if 0 <= column < columns and 0 <= row < rows else None

    def center_of(self, column: int, row: int) -> vec3:
        """The middle of a cell, in the world."""
        x, y = check.integer(column, "The column") + 0.5, check.integer(row, "The row") + 0.5
        return vec3(self._matrix() * vec4(x * self._tile_set.size[0], y * self._tile_set.size[1], 0, 1))

    def load_state(self, state: Mapping[str, Any]) -> None:
        """The set and the cells are taken together, since each must fit the other."""
        settings = dict(state)
        tile_set, cells = settings.pop("tile_set", self._tile_set), settings.pop("cells", self._cells)
        if tile_set is not self._tile_set or not np.array_equal(cells, self._cells):
            self._replace(tile_set, cells)
        super().load_state(settings)

    @engine_hook
    def on_enable(self) -> None:
        self.app[TileDrawing].enter(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[TileDrawing].leave(self)

    @engine_hook
    def on_layer_changed(self) -> None:
        self._restyle()

    def _matrix(self) -> mat4:
        """The matrix from texels, with y down, to the world."""
        if not self.attached:
            raise StateError("This TileMap is on no entity, so it lies nowhere. Pass it to world.spawn() first.")
        return glm.scale(mat4(self.transform.world_matrix), vec3(1, -1, 1) / self.pixels_per_metre)

    def _index(self, place: Place) -> tuple[int | slice, int | slice]:
        """Convert a (column, row) key to an array index, which has the row first."""
        if not (isinstance(place, tuple) and len(place) == 2):
            raise ArgumentError(f"A cell is given as tile_map[column, row], not by {place!r}.")
        return _bounded(place[1], "The row", self.size[1]), _bounded(place[0], "The column", self.size[0])

    def _replace(self, tile_set: TileSet, cells: ArrayLike) -> None:
        if not isinstance(tile_set, TileSet):
            raise ArgumentError(f"A tile map needs a TileSet, not {reprlib.repr(tile_set)}. Give TileSet(sprites).")
        if isinstance(cells, np.ndarray) and cells.ndim == 2:
            check_size(cells.shape[1], cells.shape[0])
        values = _checked(cells, tile_set, (None, None))
        check_size(values.shape[1], values.shape[0])
        self._tile_set, self._cells = tile_set, values
        self._frozen = None
        self._changed()

    def _changed(self) -> None:
        if self.attached:
            self.app[TileDrawing].rebuild(self)
            self._edited(range(self.size[0]), range(self.size[1]))

    def _restyle(self) -> None:
        if self.attached:
            self.app[TileDrawing].restyle(self)

    def _edited(self, columns: range, rows: range) -> None:
        if self.attached:
            self.app[TileDrawing].edit(self, rows)
            self.app.dispatcher.send(self.entity, "on_tiles_changed", columns, rows)


def _bounded(part: int | slice, what: str, length: int) -> int | slice:
    """Check an index. Negative ones do not wrap around, since a script that looks one cell to its left does not mean
    that.
    """
    if not isinstance(part, slice):
        return check.integer(part, what, least=0, most=length - 1)
    start, stop = (None if end is None else max(check.integer(end, what), 0) for end in (part.start, part.stop))
    return slice(start, stop, check.optional(check.integer)(part.step, "A slice's step", least=1))


def _covering(part: int | range) -> range:
    return range(part, part + 1) if isinstance(part, int) else range(min(part), max(part) + 1)


def _checked(values: object, tile_set: TileSet, shape: tuple[int | None, ...]) -> AnyArray:
    cells = check.array(values, "The array of cells, which has 0 where there is no tile,", shape, np.uint32)
    if (most := int((cells & NUMBER).max(initial=0))) > len(tile_set.tiles):
        raise ArgumentError(f"A cell holds the tile {most}, and the set has {len(tile_set.tiles)}. Tiles count from 1.")
    return cells

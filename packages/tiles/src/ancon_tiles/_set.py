"""Tiles, and the sets that number them."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self, TypeAlias

from ancon import ArgumentError, Asset, Saveable, check
from ancon_scene import Sprite, SpriteAnimation, Texture

Polygon: TypeAlias = tuple[tuple[float, float], ...]
# A cell is a tile's number and these bits, as in Tiled. It is flipped diagonally first.
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
NUMBER = FLIP_DIAGONAL - 1
MAX_TILES = 2**17  # Each tile is a few objects, and this many take a second to make.


@dataclass(frozen=True, slots=True, eq=False)
class Tile(Saveable):
    """What a cell can hold. Its picture stands on the cell's bottom left corner, whatever its pivot."""

    sprite: Sprite | SpriteAnimation
    """An animation runs on `time.elapsed`, so all cells that hold it keep in step."""
    _: KW_ONLY
    solid: bool = False
    """Whether a `TileCollider` fills its cell."""
    shapes: Sequence[Sequence[tuple[float, float]]] = ()
    """Polygons that collide in place of the whole cell, in texels from its picture's top left."""
    offset: tuple[float, float] = (0.0, 0.0)
    """Texels by which it is moved right and down."""
    kind: str = ""
    """For the game: its class in Tiled."""
    properties: Mapping[str, Any] = field(default_factory=dict)
    """Its custom properties, for the game to read."""

    def __post_init__(self) -> None:
        if not isinstance(self.sprite, Sprite | SpriteAnimation):
            raise ArgumentError(
                f"A tile must be a Sprite or a SpriteAnimation, not {reprlib.repr(self.sprite)}. See Sprite.grid()."
            )
        for frame in frames_of(self):
            check.instance(frame.texture, "A tile's texture", Texture)
        check.flag(self.solid, "Tile.solid")
        check.text(self.kind, "Tile.kind")
        if not isinstance(self.shapes, Sequence) or not isinstance(self.properties, Mapping):
            raise ArgumentError("A tile's shapes must be a list of polygons, and its properties a dict.")
        shapes = [check.array(shape, "Each of a tile's shapes", (None, 2), float).tolist() for shape in self.shapes]
        if any(len(shape) < 2 for shape in shapes):
            raise ArgumentError(f"Each of a tile's shapes needs two or more points, and they are {shapes}.")
        object.__setattr__(self, "shapes", tuple(tuple(map(tuple, shape)) for shape in shapes))
        object.__setattr__(self, "offset", tuple(check.vec2(self.offset, "Tile.offset")))
        object.__setattr__(self, "properties", dict(self.properties))

    def __deepcopy__(self, memo: object) -> Self:
        return self


def frames_of(tile: Tile) -> tuple[Sprite, ...]:
    return tile.sprite.frames if isinstance(tile.sprite, SpriteAnimation) else (tile.sprite,)


def size_of(tile: Tile) -> tuple[float, float]:
    """The size of a tile's picture, in texels."""
    _, _, width, height = frames_of(tile)[0].region
    return width, height


class TileSet(Asset):
    """Numbers tiles from 1, since 0 is an empty cell. It never changes.

    Args:
        tiles: A sprite or an animation stands for a plain `Tile`, and None leaves a number unused.
        size: A cell's width and height in texels. By default, those of the first tile.
    """

    __slots__ = ("_size", "_tiles")

    def __init__(
        self, tiles: Sequence[Tile | Sprite | SpriteAnimation | None], size: tuple[float, float] | None = None
    ) -> None:
        if not isinstance(tiles, Sequence):
            raise ArgumentError(f"A TileSet takes a list of tiles, not {tiles!r}. Cut a sheet with Sprite.grid().")
        check.integer(len(tiles), "The number of tiles in a set", most=MAX_TILES)
        self._tiles = tuple(tile if tile is None or isinstance(tile, Tile) else Tile(tile) for tile in tiles)
        if size is None:
            if not any(self._tiles):
                raise ArgumentError("A TileSet with no tiles needs the size of a cell. Give size=(16, 16), say.")
            size = next(map(size_of, filter(None, self._tiles)))
        width, height = (check.number(side, "Each side of a cell", above=0) for side in check.vec2(size, "size"))
        self._size = width, height

    def __repr__(self) -> str:
        return f"<TileSet: {len(self._tiles):,} tiles, cells of {self._size[0]:g} x {self._size[1]:g}>"

    def __getitem__(self, cell: int) -> Tile | None:
        """The tile that a cell of a map holds, whatever its flips; or None."""
        number = check.integer(cell, "A cell", least=0) & NUMBER
        return self._tiles[number - 1] if check.integer(number, "A tile's number", most=len(self._tiles)) else None

    __iter__ = None  # Python would otherwise count up through `__getitem__`.

    @property
    def tiles(self) -> tuple[Tile | None, ...]:
        """Tile 1 is at index 0."""
        return self._tiles

    @property
    def size(self) -> tuple[float, float]:
        """A cell's width and height in texels."""
        return self._size

"""A map that was made in Tiled, as an asset."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from ancon import App, ArgumentError, Asset, AssetError, AssetFile, Entity, NotFoundError, Vec3Like, World, check
from ancon_tiles._set import TileSet
from ancon_tiles._tiled import documents
from ancon_tiles._tiled.layers import Layer, LayerReader, reading
from ancon_tiles._tiled.spawning import Spawner
from ancon_tiles._tiled.tilesets import Images, Tilesets


class TiledMap(Asset):
    """An orthogonal map from Tiled: `app.assets.load("level.tmx", TiledMap).spawn(world)`."""

    __slots__ = ("_background", "_layers", "_name", "_properties", "_size", "_tile_set")
    _background: str | None
    _layers: list[Layer]
    _name: str
    _properties: dict[str, Any]
    _size: tuple[int, int]
    _tile_set: TileSet

    def __init__(self, *_: object) -> None:
        raise ArgumentError('A TiledMap is read from a file. Write app.assets.load("level.tmx", TiledMap).')

    def __repr__(self) -> str:
        return f"<TiledMap {self._name!r}: {self._size[0]} x {self._size[1]}>"

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *, filter: Literal["nearest", "linear"] = "nearest") -> Self:
        """Read a map in XML or JSON, with its tilesets, templates and images. "linear" suits art that is smooth."""
        self, images = cls.__new__(cls), Images(app, check.choice(filter, "filter", ("nearest", "linear")))
        with reading(file, "the map"):
            root, tilesets = documents.read(file, "map"), Tilesets(images)
            if (orientation := root.get("orientation", "orthogonal")) != "orthogonal":
                raise AssetError(f"{file.path} is {orientation}, and only orthogonal maps can be read. Make it one.")
            reader = LayerReader(file, root, images, tilesets)
            for entry in sorted(root.get("tilesets", ()), key=lambda entry: int(entry["firstgid"])):
                with reading(file, f"tileset {entry.get('source') or entry.get('name')!r}"):
                    tilesets.add(file, entry, int(entry["firstgid"]))
            self._layers = list(reader.layers(root, Layer()))
            tiles = [tilesets.tiles.get(number) for number in range(1, max(tilesets.tiles, default=0) + 1)]
            self._tile_set = TileSet(tiles, (int(root["tilewidth"]), int(root["tileheight"])))
            self._name, self._size = file.path, (int(root["width"]), int(root["height"]))
            self._properties = documents.properties(root)
            self._background = documents.color(root.get("backgroundcolor", "")) or None
        return self

    def inner_assets(self) -> Mapping[str, Asset]:
        images = {f"layer {place}": layer.own_set for place, layer in enumerate(self._layers) if layer.own_set}
        sprites = {f"tile {number}": tile.sprite for number, tile in enumerate(self._tile_set.tiles, 1) if tile}
        return {"tiles": self._tile_set, **images, **sprites}

    @property
    def tile_set(self) -> TileSet:
        """All its tilesets as one, numbered as in the file."""
        return self._tile_set

    @property
    def size(self) -> tuple[int, int]:
        """How many columns and rows it has."""
        return self._size

    @property
    def properties(self) -> Mapping[str, Any]:
        """Its custom properties."""
        return dict(self._properties)

    @property
    def background(self) -> str | None:
        """Its background colour, for `Camera.clear_color`; or None."""
        return self._background

    def spawn(
        self,
        world: World,
        *,
        position: Vec3Like = (0, 0, 0),
        parent: Entity | None = None,
        layer: str = "Default",
        pixels_per_metre: float = 16,
        colliders: bool | None = None,
    ) -> Entity:
        """An entity at the map's top left, with a child for each layer, and below those one for each object.

        With `colliders`, what is solid gets static bodies. By default it does if the app has physics.
        """
        has_physics = "physics" in check.instance(world, "The world", World).app.plugins
        colliders = has_physics if colliders is None else check.flag(colliders, "colliders")
        if colliders and not has_physics:
            raise NotFoundError("Colliders need the plugin 'physics'. Install ancon-tiles[physics], and load it.")
        scale = check.number(pixels_per_metre, "pixels_per_metre", least=1e-3, most=1e6)
        with world.building():
            root = world.spawn(self._name.rpartition("/")[2], position=position, parent=parent, layer=layer)
            try:
                Spawner(self._tile_set, scale, colliders).layers(root, self._layers)
            except BaseException:
                root.destroy()
                raise
        return root

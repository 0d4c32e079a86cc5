"""Reads a map's tilesets into one numbering."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ancon import App, AssetFile
from ancon_scene import Sprite, SpriteAnimation, Texture, rgba
from ancon_tiles._set import MAX_TILES, NUMBER, Tile
from ancon_tiles._tiled import documents, shapes
from ancon_tiles._tiled.documents import Node

TILE_PIVOT = (0.5, 1.0)  # The pivot of every tile. It matters where a tile is used as an object.


@dataclass
class Images:
    app: App
    filter: Literal["nearest", "linear"]

    def load(self, file: AssetFile, node: Node) -> Texture:
        """The image of a tileset, a tile or a layer."""
        options: dict[str, Any] = {"filter": self.filter, "mipmaps": self.filter == "linear", "wrap": "clamp"}
        texture = self.app.assets.load(file.sibling(node["image"]), Texture, **options)
        if not (key := node.get("transparentcolor")):
            return texture
        pixels = np.full((*texture.pixels.shape[:2], 4), 255, np.uint8)
        pixels[..., : texture.pixels.shape[2]] = texture.pixels
        pixels[(pixels[..., :3] == np.round(np.array(rgba(documents.color(key)))[:3] * 255)).all(2), 3] = 0
        return Texture(pixels, name=texture.name, **options)


class Tilesets:
    """Tiles by the numbers that the map uses."""

    def __init__(self, images: Images) -> None:
        self.tiles: dict[int, Tile] = {}
        self.anchors: dict[int, tuple[float, float]] = {}  # Where an object's x and y lie in its picture, from 0 to 1.
        self._images = images
        self._firsts: dict[AssetFile, int] = {}

    def add(self, file: AssetFile, entry: Node, first: int) -> None:
        """`entry` is a tileset that lies in `file`, or names its own."""
        if "source" in entry:
            file = file.sibling(entry["source"])
            entry, self._firsts[file] = documents.read(file, "tileset"), first
        described = entry.get("tiles", ())
        if isinstance(described, dict):
            raise ValueError("its tiles are in the JSON of Tiled 1.1 or earlier")
        nodes = {int(node["id"]): node for node in described}
        sprites = self._sprites(file, entry, nodes)
        if first < 1 or min(sprites, default=0) < 0 or first + max(sprites, default=0) > MAX_TILES:
            raise ValueError(f"tiles must be numbered from 1 to {MAX_TILES:,}, so use fewer or smaller tilesets")
        shift, alignment = entry.get("tileoffset", {}), entry.get("objectalignment", "unspecified")
        offset = (float(shift.get("x", 0)), float(shift.get("y", 0))) if isinstance(shift, dict) else (0.0, 0.0)
        anchor = _anchor("bottomleft" if alignment == "unspecified" else alignment)
        for number, sprite in sprites.items():
            node = nodes.get(number)
            tile = Tile(sprite, offset=offset) if node is None else _tile(node, sprite, sprites, offset)
            self.tiles[first + number], self.anchors[first + number] = tile, anchor

    def renumbered(self, template: AssetFile, entry: Node, cell: int) -> int:
        """A template numbers its tile in its own way, from a tileset that the map need not list."""
        file = template.sibling(entry["source"])
        if file not in self._firsts:
            self.add(template, entry, max(self.tiles, default=0) + 1)
        return cell & ~NUMBER | (cell & NUMBER) - int(entry["firstgid"]) + self._firsts[file]

    def _sprites(self, file: AssetFile, entry: Node, nodes: dict[int, Node]) -> dict[int, Sprite]:
        if entry.get("image"):
            size = int(entry["tilewidth"]), int(entry["tileheight"])
            gaps = {name: int(entry.get(name, 0)) for name in ("margin", "spacing")}
            return dict(enumerate(Sprite.grid(self._images.load(file, entry), size, pivot=TILE_PIVOT, **gaps)))
        sprites = {}
        for number, node in nodes.items():
            if node.get("image"):
                texture = self._images.load(file, node)
                whole = zip(("x", "y", "width", "height"), (0, 0, *texture.size), strict=True)
                sprites[number] = Sprite(
                    texture, [int(node.get(name, value)) for name, value in whole], pivot=TILE_PIVOT
                )
        return sprites


def _tile(node: Node, sprite: Sprite, sprites: dict[int, Sprite], offset: tuple[float, float]) -> Tile:
    shown: Sprite | SpriteAnimation = sprite
    if frames := [frame for frame in node.get("animation", ()) if float(frame["duration"]) > 0]:
        if missing := [frame["tileid"] for frame in frames if int(frame["tileid"]) not in sprites]:
            raise ValueError(f"the animation of tile {node['id']} shows tile {missing[0]}, which the image lacks")
        durations = [float(frame["duration"]) / 1000 for frame in frames]
        shown = SpriteAnimation([sprites[int(frame["tileid"])] for frame in frames], durations=durations)
    outlines = [
        shapes.placed(each, shapes.closed(points, shapes.shape_of(each))).tolist()
        for each in node.get("objectgroup", {}).get("objects", ())
        if len(points := shapes.points_of(each)) > 1
    ]
    properties, kind = documents.properties(node), node.get("class") or node.get("type", "")
    solid = documents.flag(properties.get("solid"))
    return Tile(shown, solid=solid, shapes=outlines, offset=offset, kind=kind, properties=properties)


def _anchor(alignment: str) -> tuple[float, float]:
    x = 0.0 if alignment.endswith("left") else 1.0 if alignment.endswith("right") else 0.5
    return x, 0.0 if alignment.startswith("top") else 1.0 if alignment.startswith("bottom") else 0.5

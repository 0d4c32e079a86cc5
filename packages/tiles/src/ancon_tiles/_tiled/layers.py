"""Reads a map's layers and objects. Everything here is in Tiled's pixels, with y down."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ancon import AnconError, AnyArray, AssetError, AssetFile, check, vec2, vec4
from ancon_scene import Sprite, rgba
from ancon_tiles import _set
from ancon_tiles._map import check_size
from ancon_tiles._set import FLIP_DIAGONAL, NUMBER, Tile, TileSet
from ancon_tiles._tiled import documents, shapes
from ancon_tiles._tiled.documents import Node
from ancon_tiles._tiled.tilesets import Images, Tilesets

MAX_CELLS_IN_FILE = 2**26  # 256 MiB. Without a limit, a few kilobytes of compressed zeros could expand to any size.
_HEXAGONAL_TURN = FLIP_DIAGONAL >> 1  # A bit that Tiled may leave set in a map that is no longer hexagonal.
_REPEAT_MARGIN = 1024  # Pixels past the map's edges that a repeated image covers.


class Placed(NamedTuple):
    """An object. `position` is the middle of a rectangle or ellipse, a tile's pivot, or else Tiled's own."""

    id: int
    name: str
    kind: str
    properties: dict[str, Any]
    visible: bool
    opacity: float
    shape: shapes.Shape
    position: vec2
    rotation: float
    scale: vec2
    size: vec2
    points: AnyArray
    cell: int


@dataclass
class Layer:
    """A layer, with the settings that it inherits from its groups already applied."""

    name: str = ""
    kind: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    visible: bool = True
    offset: vec2 = field(default_factory=vec2)
    parallax: vec2 = field(default_factory=lambda: vec2(1))
    tint: vec4 = field(default_factory=lambda: vec4(1))
    cells: AnyArray | None = None
    own_set: TileSet | None = None  # An image is a set of one tile.
    objects: list[Placed] | None = None
    by_height: bool = False


@contextmanager
def reading(file: AssetFile, what: str) -> Iterator[None]:
    """A context that adds the place in the file to any error."""
    try:
        yield
    except AssetError:
        raise
    except AnconError as error:
        raise AssetError(f"{file.path}, {what}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise AssetError(f"{file.path}, {what}: {reason}. Open it in Tiled, and save it again.") from None


class LayerReader:
    def __init__(self, file: AssetFile, root: Node, images: Images, tilesets: Tilesets) -> None:
        self._file, self._images, self._tilesets = file, images, tilesets
        self._cell = vec2(int(root["tilewidth"]), int(root["tileheight"]))
        self._extent = self._cell * vec2(int(root["width"]), int(root["height"]))
        self._parallax_origin = _pair(root, "parallaxorigin", 0)
        self._infinite = documents.flag(root.get("infinite"))
        self._templates: dict[str, Node] = {}
        self._cell_count = 0

    def layers(self, group: Node, inherited: Layer) -> Iterator[Layer]:
        """From the bottom up."""
        for node in group.get("layers", ()):
            with reading(self._file, f"layer {node.get('name', '')!r}"):
                layer = self._styled(node, inherited)
                if node["type"] == "group":
                    yield from self.layers(node, layer)
                    continue
                if node["type"] == "tilelayer":
                    self._read_cells(node, layer)
                elif node["type"] == "objectgroup":
                    layer.objects = [self._object(each) for each in node.get("objects", ())]
                    layer.by_height = node.get("draworder") != "index"
                elif node.get("image"):
                    self._read_image(node, layer)
                if layer.cells is not None:
                    layer.offset = layer.offset - self._parallax_origin * (1 - layer.parallax)
                yield layer

    def _styled(self, node: Node, inherited: Layer) -> Layer:
        tint = rgba(documents.color(node.get("tintcolor") or "#ffffff"), "Its tint")
        tint.w *= check.number(float(node.get("opacity", 1)), "Its opacity", least=0, most=1)
        properties = inherited.properties | documents.properties(node)
        check.integer(properties.get("sorting_layer", 0), "Its property sorting_layer", least=-(2**15), most=2**15)
        return replace(
            inherited,
            name=check.text(node.get("name", ""), "Its name"),
            kind=check.text(node.get("class", ""), "Its class"),
            properties=properties,
            visible=inherited.visible and documents.flag(node.get("visible", True)),
            offset=inherited.offset + _pair(node, "offset", 0),
            parallax=inherited.parallax * _pair(node, "parallax", 1),
            tint=inherited.tint * tint,
        )

    def _read_cells(self, node: Node, layer: Layer) -> None:
        """An infinite map's layer becomes the rectangle around its chunks."""
        parts = node.get("chunks", []) if self._infinite else [node | {"x": 0, "y": 0}]
        areas = [[int(part[name]) for name in ("x", "y", "width", "height")] for part in parts] or [[0, 0, 0, 0]]
        left, top = (min(area[axis] for area in areas) for axis in (0, 1))
        right, bottom = (max(area[axis] + area[axis + 2] for area in areas) for axis in (0, 1))
        cells = layer.cells = self._allocate(right - left, bottom - top)
        for part, (x, y, width, height) in zip(parts, areas, strict=False):
            cells[y - top :, x - left :][:height, :width] = documents.cells(node, part)
        cells &= ~np.uint32(_HEXAGONAL_TURN)
        numbers = cells & NUMBER
        self._check_known(int(numbers.max(initial=0)))
        for number in np.bincount(numbers.ravel()).nonzero()[0].tolist():
            self._check_known(number)
        layer.offset = layer.offset + self._cell * vec2(left, top)

    def _allocate(self, columns: int, rows: int) -> AnyArray:
        check_size(columns, rows)
        self._cell_count += columns * rows
        if self._cell_count > MAX_CELLS_IN_FILE:
            raise AssetError(f"{self._file.path} has over {MAX_CELLS_IN_FILE:,} cells in its layers. Split the map.")
        return np.zeros((rows, columns), np.uint32)

    def _check_known(self, number: int) -> None:
        if number and number not in self._tilesets.tiles:
            raise ValueError(f"it uses tile {number}, which is in none of the tilesets, so an image may have shrunk")

    def _read_image(self, node: Node, layer: Layer) -> None:
        texture = self._images.load(self._file, node)
        before, counts = [0, 0], [1, 1]
        for axis, side in enumerate(texture.size):
            if documents.flag(node.get(f"repeat{'xy'[axis]}")):
                before[axis] = math.ceil((layer.offset[axis] + _REPEAT_MARGIN) / side)
                counts[axis] = math.ceil((self._extent[axis] + 2 * _REPEAT_MARGIN) / side) + 1
        layer.cells, layer.own_set = self._allocate(*counts) + 1, TileSet([Sprite(texture)])
        layer.offset = layer.offset - vec2(*before) * vec2(*texture.size)

    def _object(self, own: Node) -> Placed:
        template = self._template(own["template"]) if "template" in own else {}
        node = template | own
        shape, size, points = shapes.shape_of(node), vec2(*shapes.size_of(node)), shapes.points_of(node)
        cell, scale, pivot = int(node.get("gid", 0)) & ~_HEXAGONAL_TURN, vec2(1), vec2()
        kind, properties = node.get("class") or node.get("type", ""), documents.properties(template)
        if shape == "tile":
            self._check_known(cell & NUMBER)
            tile: Tile = self._tilesets.tiles[cell & NUMBER]
            kind, properties = kind or tile.kind, {**tile.properties, **properties}
            natural = vec2(*_set.size_of(tile))
            scale, size = (size / natural if size.x and size.y else vec2(1)), natural
            feet = vec2(0.5, 0 if cell & _set.FLIP_Y else 1)  # A sprite is flipped about its pivot.
            pivot = ((feet - self._tilesets.anchors[cell & NUMBER]) * size + tile.offset) * scale
            points = np.zeros((0, 2))
        elif shape in ("rectangle", "ellipse", "capsule", "text"):
            pivot = size / 2
        if shape == "text":
            properties["text"] = node["text"].get("text", "")
        return Placed(
            int(node.get("id", 0)),
            check.text(node.get("name", ""), "An object's name"),
            check.text(kind, "An object's class"),
            properties | documents.properties(own),
            documents.flag(node.get("visible", True)),
            check.number(float(node.get("opacity", 1)), "An object's opacity", least=0, most=1),
            shape,
            check.vec2(shapes.placed(node, np.array(pivot)), "An object's position"),
            check.number(float(node.get("rotation", 0)), "An object's rotation"),
            check.vec2(scale, "An object's size"),
            check.vec2(size, "An object's size"),
            check.array(points - np.array(pivot), "An object's points", (None, 2), float),
            cell,
        )

    def _template(self, path: str) -> Node:
        if path not in self._templates:
            file = self._file.sibling(path)
            template = documents.read(file, "template")
            node = self._templates[path] = dict(template["object"])
            if node.get("gid"):
                node["gid"] = self._tilesets.renumbered(file, template["tileset"], int(node["gid"]))
        return self._templates[path]


def _pair(node: Node, name: str, default: float) -> vec2:
    return check.vec2([float(node.get(name + axis, default)) for axis in "xy"], f"Its {name}")

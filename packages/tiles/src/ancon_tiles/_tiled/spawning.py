"""Turns the layers and objects of a Tiled map into entities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from ancon import AnyArray, ArrayLike, Component, Entity, Vec2Like, check, euler, vec2, vec3
from ancon_scene import SpriteRenderer
from ancon_tiles._collider import TileCollider
from ancon_tiles._map import TileMap
from ancon_tiles._outlines import rectangle
from ancon_tiles._set import FLIP_X, FLIP_Y, Tile, TileSet
from ancon_tiles._tiled import shapes
from ancon_tiles._tiled.documents import flag
from ancon_tiles._tiled.layers import Layer, Placed

_DEPTH = 1.0  # Metres along Z, of an object's collider.


class TiledObject(Component):
    """What Tiled says of an object or a layer. Find them with `world.components(TiledObject)`.

    The entity lies at the middle of a rectangle, ellipse or capsule. For a tile it lies at the middle of the bottom
    edge, or of the top edge if the tile is flipped upside down.
    """

    __slots__ = ("_id", "_kind", "_points", "_shape", "_size", "properties")

    kind = check.Field(check.text)
    """Its class, which older versions of Tiled call its type."""
    id = check.Field(check.integer)
    """An object's number in the map, which a property of the type "object" holds. 0 for a layer."""
    shape = check.Field(check.choice, options=(*get_args(shapes.Shape), "layer"))
    """"rectangle", "ellipse", "capsule", "point", "polygon", "polyline", "text", "tile" or "layer"."""
    size = check.Field(check.vec2)
    """Metres along X and Y, before the entity's scale."""
    points = check.Field(check.array, shape=(None, 2))
    """Its outline: (n, 2) metres in the entity's space."""

    def __init__(
        self,
        kind: str = "",
        properties: Mapping[str, Any] | None = None,
        *,
        id: int = 0,
        shape: str = "point",
        size: Vec2Like = (0, 0),
        points: ArrayLike = (),
    ) -> None:
        self.properties: dict[str, Any] = dict(properties or {})
        """Its custom properties, over those of its template and its tile, or of its groups. A text has "text"."""
        self.kind, self.id, self.shape, self.size, self.points = kind, id, shape, size, points


@dataclass
class Spawner:
    tile_set: TileSet
    pixels_per_metre: float
    colliders: bool

    def layers(self, root: Entity, layers: Sequence[Layer]) -> None:
        """The topmost layer of objects gets the sorting layer 0, which is a new sprite's."""
        zero = max((place for place, layer in enumerate(layers) if layer.objects is not None), default=len(layers))
        for place, layer in enumerate(layers):
            sorting_layer = layer.properties.get("sorting_layer", place - zero)
            parts = [TiledObject(layer.kind, layer.properties, shape="layer"), *self._grid(layer, sorting_layer)]
            name, position = layer.name or "Layer", self._metres(layer.offset)
            entity = root.world.spawn(name, *parts, parent=root, position=position, layer=root.layer)
            for placed in layer.objects or ():
                self._object(entity, placed, layer, sorting_layer)

    def _metres(self, pixels: vec2) -> vec3:
        return vec3(pixels.x, 0 - pixels.y, 0) / self.pixels_per_metre

    def _grid(self, layer: Layer, sorting_layer: int) -> list[Component]:
        if layer.cells is None:
            return []
        tile_map = TileMap(
            layer.own_set or self.tile_set,
            layer.cells,
            pixels_per_metre=self.pixels_per_metre,
            sorting_layer=sorting_layer,
            tint=layer.tint,
            parallax=layer.parallax,
        )
        tile_map.enabled, solid = layer.visible, layer.properties.get("solid")
        by_tiles = solid is None and any(tile and (tile.solid or tile.shapes) for tile in tile_map.tile_set.tiles)
        collides = flag(solid) or (by_tiles and layer.parallax == (1, 1))
        return [tile_map, TileCollider(all_solid=flag(solid))] if self.colliders and collides else [tile_map]

    def _object(self, parent: Entity, placed: Placed, layer: Layer, sorting_layer: int) -> None:
        metres, tile = np.array((1, -1)) / self.pixels_per_metre, self.tile_set[placed.cell]
        size, points = placed.size / self.pixels_per_metre, placed.points * metres
        parts: list[Component] = [
            TiledObject(placed.kind, placed.properties, id=placed.id, shape=placed.shape, size=size, points=points)
        ]
        if tile is not None:
            renderer = SpriteRenderer(
                tile.sprite,
                pixels_per_metre=self.pixels_per_metre,
                tint=layer.tint * (1, 1, 1, placed.opacity),
                flip_x=bool(placed.cell & FLIP_X),
                flip_y=bool(placed.cell & FLIP_Y),
                sorting_layer=sorting_layer,
                y_sort=layer.by_height,
            )
            renderer.enabled = layer.visible and placed.visible
            parts.append(renderer)
        solid = placed.properties.get("solid", layer.properties.get("solid", bool(tile and tile.shapes)))
        if self.colliders and flag(solid) and (polygons := _outlines(placed, tile)):
            from ancon_tiles._bodies import RigidBody, extruded

            parts.append(RigidBody.static(*extruded((polygon * metres for polygon in polygons), _DEPTH)))
        parent.world.spawn(
            placed.name or placed.kind or "Object",
            *parts,
            parent=parent,
            position=self._metres(placed.position),
            rotation=euler(roll=-placed.rotation),
            scale=(*placed.scale, 1),
            layer=parent.layer,
        )


def _outlines(placed: Placed, tile: Tile | None) -> list[AnyArray]:
    """In pixels from its entity's origin."""
    if tile is None:
        return [shapes.closed(placed.points, placed.shape)] if len(placed.points) > 1 else []
    flips = -1 if placed.cell & FLIP_X else 1, -1 if placed.cell & FLIP_Y else 1
    feet = placed.size.x / 2, placed.size.y
    return [np.subtract(shape, feet) * flips for shape in tile.shapes or [rectangle(*placed.size)]]

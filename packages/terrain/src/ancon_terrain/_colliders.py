"""A terrain's colliders: a static body for each tile, made when something comes near. It needs ancon-physics."""

import math
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np
from pyglm import glm
from pyglm.glm import dvec3

from ancon import AnyArray, Component, Entity, Service, vec3
from ancon_physics import Collider, ColliderSource, Physics, RigidBody
from ancon_scene import Mesh
from ancon_terrain._grid import TILE, Grid, Key, clip

if TYPE_CHECKING:
    from ancon_terrain._terrain import Terrain

MAX_EAGER_TILES = 64  # A terrain with no more tiles than this gets them all at once.
MAX_SPARE_TILES = 256  # Tiles that are kept although no body is near. Each takes about 0.3 MB.
_MAX_DROPPED_TILES = 8  # In one step.
_MAX_BOX_TESTS = 9  # Up to this many tiles, testing each one's box is quicker than casting a ray.
# Tiles are made from the terrain, so saves leave them out.
_UNSAVED_MARKERS: list[type[Component]] = [import_module("ancon_save").Unsaved] if find_spec("ancon_save") else []


class _TileChanges(Service):
    """Counts how often any tile has been added or removed."""

    count = 0


class _Tile(Component):
    """Records what its entity was built from, to tell whether a tile that a rollback restores is still valid."""

    __slots__ = ("_key", "_source")

    def __init__(self, key: Key, source: object) -> None:
        self._key, self._source = key, source

    def on_enable(self) -> None:
        self.app[_TileChanges].count += 1

    on_disable = on_enable


class Colliders(ColliderSource):
    def __init__(self, terrain: "Terrain") -> None:
        self._terrain, self._world, self._physics = terrain, terrain.world, terrain.app[Physics]
        self._changes = terrain.app[_TileChanges]
        self._tiles: dict[Key, Entity] = {}
        self._checked: tuple[Grid, int, int] | None = None  # The grid, its version, and that of the world's tiles.
        self._complete = False  # Whether no tile is left to make.
        self._physics.add_source(self)

    def invalidate(self) -> None:
        self._checked = None

    def close(self) -> None:
        self._physics.remove_source(self)
        for entity in self._children():
            entity.destroy()

    def before_query(self, origin: vec3, direction: vec3, length: float, radius: float) -> None:
        grid = self._refresh()
        if self._complete:
            return
        placement = self._terrain._placement
        first, margin = placement.to_grid * dvec3(origin), (radius + 0.01) / placement.stretch
        whole = glm.dmat3(placement.to_grid) * dvec3(direction) * length
        keys = _keys(
            grid, glm.min(first, first + whole) - margin, glm.max(first, first + whole) + margin, _MAX_BOX_TESTS
        )
        if keys is None:
            keys = self._keys_along(grid, first, whole, margin, thin=not radius)
        for key in keys:
            if key not in self._tiles:
                cells, (low, high) = grid.cells_of(key), grid.range_of(key)
                box = dvec3(cells.left, low, cells.top) - margin, dvec3(cells.right, high, cells.bottom) + margin
                if clip(first, whole, 1, *box):
                    self._make(grid, key)

    def before_step(self, centers: AnyArray, radii: AnyArray) -> None:
        grid = self._refresh()
        if self._complete:
            return
        placement = self._terrain._placement
        rows = np.array(placement.to_grid)
        at, margins = centers @ rows[:3, :3].T + rows[:3, 3], radii[:, None] / np.array(placement.stretch)
        # Bodies that cover the same tiles, at much the same height, count once.
        boxes = np.floor(np.hstack((at - margins, at + margins)) / TILE).astype(np.int32)
        needed = set()
        for box in np.unique(boxes.view("V24")).view(np.int32).reshape(-1, 6).tolist():
            low, high = dvec3(*box[:3]) * TILE, (dvec3(*box[3:]) + 0.999) * TILE
            for key in _keys(grid, low, high, math.inf) or ():
                needed.add(key)
                if key not in self._tiles and grid.range_of(key)[0] <= high.y and grid.range_of(key)[1] >= low.y:
                    self._make(grid, key)
        if len(self._tiles) > len(needed) + MAX_SPARE_TILES:
            for key in sorted(self._tiles.keys() - needed)[:_MAX_DROPPED_TILES]:
                self._tiles.pop(key).destroy()

    def _keys_along(self, grid: Grid, start: dvec3, way: dvec3, margin: dvec3, *, thin: bool) -> list[Key]:
        """The tiles along a cast.

        It ends where the shape's centre meets the ground, since the first hit cannot be further on.
        """
        hit = grid.cast(start, way, 1)
        inside = (None if hit is None else (hit, hit)) if thin else grid.clip(start, way, hit or 1, margin)
        if inside is None:
            return []
        pieces = math.ceil(glm.length(way.xz) * (inside[1] - inside[0]) / TILE) or 1
        points = [start + way * (inside[0] + (inside[1] - inside[0]) * n / pieces) for n in range(pieces + 1)]
        boxes = ((glm.min(a, b) - margin, glm.max(a, b) + margin) for a, b in pairwise(points))
        return [key for box in boxes for key in _keys(grid, *box, math.inf) or ()]

    def _refresh(self) -> Grid:
        """Rebuild the tiles that were edited, and find again which tiles exist after a rollback."""
        terrain = self._terrain
        grid = terrain._grid
        if (grid, grid.version, self._changes.count) == self._checked:
            return grid
        self._tiles, stale = {}, []
        for entity in self._children():
            tile = entity[_Tile]
            if tile._source == self._source(grid, tile._key):
                self._tiles[tile._key] = entity
            else:
                stale.append(tile)
        whole = terrain.solid and grid.stamps.size <= MAX_EAGER_TILES
        for key in np.ndindex(grid.stamps.shape) if whole else ():
            if key not in self._tiles:
                self._make(grid, (key[0], key[1]))
        for tile in stale:
            tile.entity.destroy()
        self._complete = whole or not terrain.solid
        self._checked = grid, grid.version, self._changes.count
        return grid

    def _children(self) -> list[Entity]:
        return [child for child in self._terrain.entity.children if child.alive and child.has(_Tile)]

    def _source(self, grid: Grid, key: Key) -> object:
        terrain = self._terrain
        return grid, grid.patches.get(key), terrain.size, terrain.friction, terrain.solid, terrain.entity.layer

    def _make(self, grid: Grid, key: Key) -> None:
        terrain, cells = self._terrain, grid.cells_of(key)
        (cell_x, cell_z), (corner_x, corner_z) = terrain._placement.cell, terrain._placement.corner
        points, triangles = grid.triangles(cells)
        points = (points - (cells.left, 0, cells.top)) * (cell_x, 1, cell_z)
        parts = [_Tile(key, self._source(grid, key)), *(mark() for mark in _UNSAVED_MARKERS)]
        if len(triangles):
            mesh = Mesh(points, triangles, name="Terrain tile")
            parts.append(RigidBody.static(Collider.trimesh(mesh, friction=terrain.friction)))
        entity, position = terrain.entity, (corner_x + cells.left * cell_x, 0, corner_z + cells.top * cell_z)
        self._tiles[key] = self._world.spawn(
            "Terrain tile", *parts, parent=entity, position=position, tag=entity.tag, layer=entity.layer
        )
        self._checked = grid, grid.version, self._changes.count


def _keys(grid: Grid, low: dvec3, high: dvec3, limit: float) -> list[Key] | None:
    """The tiles under a box, or None if they are more than `limit`."""
    rows = range(max(int(low.z // TILE), 0), min(int(high.z // TILE) + 1, grid.stamps.shape[0]))
    columns = range(max(int(low.x // TILE), 0), min(int(high.x // TILE) + 1, grid.stamps.shape[1]))
    return list(product(rows, columns)) if len(rows) * len(columns) <= limit else None

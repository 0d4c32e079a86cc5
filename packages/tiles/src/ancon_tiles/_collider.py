"""Static bodies that follow a tile map."""

import zlib
from collections.abc import Mapping
from itertools import product
from typing import Any, TypeAlias

from ancon import App, Component, Entity, Phase, Service, check, disallow_multiple, engine_hook, require
from ancon_tiles._map import TileMap
from ancon_tiles._outlines import outlines
from ancon_tiles._set import TileSet

Chunk: TypeAlias = tuple[int, int]  # Its first column and row.
_SIDE = 32  # A chunk's side, in cells. An edit rebuilds one chunk's colliders.


@disallow_multiple
@require(TileMap)
class TileCollider(Component):
    """Makes its map's solid tiles collide, with neighbours merged into large boxes.

    It keeps a child with a static `RigidBody` for each 32 by 32 cells that need one, with its entity's layer and tag.
    They follow a change before the next `fixed_update` or `update`.
    """

    __slots__ = ("_all_solid", "_built", "_built_from", "_depth", "_friction")
    plugin = "physics"

    all_solid = check.Field(check.flag, then="_recheck")
    """Whether every tile counts as `solid`."""
    depth = check.Field(check.number, least=1e-3, most=1e4, then="_recheck")
    """Metres along Z, half on each side of the map."""
    friction = check.Field(check.number, least=0, most=100, then="_recheck")
    """As a `Collider`'s."""

    def __init__(self, *, all_solid: bool = False, depth: float = 1.0, friction: float = 0.5) -> None:
        # The bodies are saved and rolled back like any others, so each has a checksum of what it was made from.
        self._built: dict[Chunk, tuple[Entity, int]] = {}
        self._built_from: TileSet | None = None
        self.all_solid, self.depth, self.friction = all_solid, depth, friction

    def save_state(self) -> dict[str, Any]:
        built = [[*chunk, entity, checksum] for chunk, (entity, checksum) in self._built.items()]
        return super().save_state() | {"built": built, "built_from": self._built_from}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        if "built" in settings:
            self._built = {(x, y): (entity, checksum) for x, y, entity, checksum in settings.pop("built")}
        self._built_from = settings.pop("built_from", self._built_from)
        super().load_state(settings)
        self._recheck()

    @engine_hook
    def on_enable(self) -> None:
        self._switch(True)
        self.app[DirtyChunks].running[id(self)] = self
        if self._built_from is None:
            self._rebuild_chunks(self._all_chunks())
        else:
            self._recheck()

    @engine_hook
    def on_disable(self) -> None:
        pending = self.app[DirtyChunks]
        pending.running.pop(id(self), None)
        pending.chunks.pop(id(self), None)
        self._switch(False)

    @engine_hook
    def on_detach(self) -> None:
        built, self._built, self._built_from = self._built, {}, None
        for entity, _ in built.values():
            entity.destroy()

    @engine_hook
    def on_layer_changed(self) -> None:
        for entity, _ in self._built.values():
            if entity.alive:
                entity.layer = self.entity.layer

    @engine_hook
    def on_tiles_changed(self, columns: range, rows: range) -> None:
        if (len(columns), len(rows)) == self.entity[TileMap].size:
            self._recheck()
        else:
            firsts = (range(part.start // _SIDE * _SIDE, part.stop, _SIDE) for part in (columns, rows))
            self.app[DirtyChunks].add(self, {(x, y) for x, y in product(*firsts)})

    def _switch(self, on: bool) -> None:
        for entity, _ in self._built.values():
            if entity.alive:
                entity.active = on

    def _recheck(self) -> None:
        if self.attached and self.entity.has(TileMap):
            self.app[DirtyChunks].add(self, self._all_chunks())

    def _all_chunks(self) -> set[Chunk]:
        columns, rows = self.entity[TileMap].size
        return {*product(range(0, columns, _SIDE), range(0, rows, _SIDE)), *self._built}

    def _rebuild_chunks(self, chunks: set[Chunk]) -> None:
        from ancon_tiles._bodies import RigidBody, extruded

        tile_map, own = self.entity[TileMap], self.entity
        tile_set, scale = tile_map.tile_set, 1 / tile_map.pixels_per_metre
        same_set, self._built_from = self._built_from is tile_set, tile_set
        settings = self.all_solid, self.depth, self.friction, scale
        for x, y in sorted(chunks):
            cells = tile_map._cells[y : y + _SIDE, x : x + _SIDE]
            checksum = zlib.crc32(repr((settings, cells.shape)).encode() + cells.astype("<u4").tobytes())
            entity, before = self._built.get((x, y), (None, None))
            if (same_set and checksum == before) or not (entity or cells.any()):
                continue
            polygons = outlines(cells, tile_set, all_solid=self.all_solid)
            colliders = extruded((polygon * (scale, -scale) for polygon in polygons), self.depth, self.friction)
            corner = x * tile_set.size[0] * scale, -y * tile_set.size[1] * scale, 0
            if entity is not None and entity.alive:
                entity[RigidBody].colliders, entity.transform.position = colliders, corner
            elif colliders:
                body = RigidBody.static(*colliders)
                entity = own.world.spawn("Tiles", body, parent=own, position=corner, layer=own.layer, tag=own.tag)
            else:
                continue
            self._built[x, y] = entity, checksum


class DirtyChunks(Service):
    """The chunks that may have changed. Many edits in one frame then cost each chunk one rebuild."""

    def __init__(self, app: App) -> None:
        self.running: dict[int, TileCollider] = {}  # Keyed by id, like the dictionary below.
        self.chunks: dict[int, set[Chunk]] = {}
        app.add_system(self._rebuild_chunks, Phase.FIXED_UPDATE, name="tiles.fixed_colliders", before="physics.prepare")
        app.add_system(self._rebuild_chunks, Phase.UPDATE, name="tiles.colliders", before="behaviours.update")

    def add(self, collider: TileCollider, chunks: set[Chunk]) -> None:
        if id(collider) in self.running:
            self.chunks.setdefault(id(collider), set()).update(chunks)

    def _rebuild_chunks(self, dt: float) -> None:
        while self.chunks:
            key = min(self.chunks, key=lambda key: self.running[key].entity.id)
            self.running[key]._rebuild_chunks(self.chunks.pop(key))

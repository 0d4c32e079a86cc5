"""The running terrains of an app, and what joins them to the renderer, physics and pointers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ancon import App, Service
from ancon_scene import Display, Draw, Hit, HitQuery, HitTester, HitTesters, MeshDraw
from ancon_terrain._drawing.eyes import eyes_of
from ancon_terrain._drawing.ground import GroundPainter
from ancon_terrain._drawing.plants import PlantPainter

if TYPE_CHECKING:
    from ancon_terrain._colliders import Colliders
    from ancon_terrain._scatter import Scatter
    from ancon_terrain._terrain import Terrain


class Terrains(HitTester, Service):
    """All go by id(), since a dataclass that extends a component may have no hash."""

    def __init__(self, app: App) -> None:
        self.running: dict[int, Terrain] = {}
        self.scatters: dict[int, Scatter] = {}
        self._app = app
        self._grounds: dict[int, GroundPainter] = {}
        self._plants: dict[int, PlantPainter] = {}
        self._colliders: dict[int, Colliders] = {}
        app[HitTesters].add(self)
        app[Draw].add_source(self._draws)

    def add(self, terrain: "Terrain") -> None:
        self.running[id(terrain)] = terrain
        self._make_solid(terrain)

    def remove(self, terrain: "Terrain") -> None:
        self.running.pop(id(terrain), None)
        self._grounds.pop(id(terrain), None)
        if colliders := self._colliders.pop(id(terrain), None):
            colliders.close()

    def resurface(self, terrain: "Terrain") -> None:
        """Something has changed that colliders are made from."""
        if id(terrain) in self.running:
            self._make_solid(terrain)

    def remove_scatter(self, scatter: "Scatter") -> None:
        self.scatters.pop(id(scatter), None)
        self._plants.pop(id(scatter), None)

    def hit(self, query: HitQuery) -> Hit | None:
        layers = self._app.world.layers
        wanted = layers.bits(query.layers)
        seen = (one for one in self.running.values() if wanted >> layers.index(one.entity.layer) & 1)
        hits = (terrain.raycast(*query.ray, query.max_distance) for terrain in seen)
        hit = min(filter(None, hits), key=lambda hit: hit.distance, default=None)
        return hit and hit._replace(distance=hit.distance * 0.9999)  # So that it wins over its own colliders.

    def _make_solid(self, terrain: "Terrain") -> None:
        if colliders := self._colliders.get(id(terrain)):
            colliders.outdate()
        elif terrain.solid and "physics" in self._app.plugins:
            from ancon_terrain._colliders import Colliders  # Physics is an extra.

            self._colliders[id(terrain)] = Colliders(terrain)

    def _draws(self) -> Iterator[MeshDraw]:
        if not self.running or self._app.get(Display) is None:
            return
        eyes, layers = eyes_of(self._app), self._app.world.layers
        for key, terrain in self.running.items():
            grid, placement, layer = terrain._grid, terrain._placement, layers.index(terrain.entity.layer)
            if placement.flattened:
                continue
            watching = [eye for eye in eyes if eye.layers >> layer & 1]
            ground = self._grounds.get(key)
            if ground is None or ground.grid is not grid or ground.cell != placement.cell:
                ground = self._grounds[key] = GroundPainter(grid, placement.cell)
            yield from ground.draws(terrain, placement, watching, layer)
            for number, scatter in self.scatters.items():
                if scatter.entity is terrain.entity:
                    plants = self._plants.get(number)
                    if plants is None or not plants.fits(scatter, grid, placement):
                        plants = self._plants[number] = PlantPainter(scatter, grid, placement)
                    yield from plants.draws(placement, watching, layer, ground.tree)

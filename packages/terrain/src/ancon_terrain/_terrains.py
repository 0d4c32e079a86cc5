"""The running terrains of an app, and what joins them to the renderer, physics and pointers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ancon import App, Service
from ancon_scene import Display, Draw, Hit, HitQuery, HitTester, HitTesters, MeshDraw
from ancon_terrain._drawing.eyes import Eye, eyes_of
from ancon_terrain._drawing.ground import GroundRenderer
from ancon_terrain._drawing.plants import PlantRenderer

if TYPE_CHECKING:
    from ancon_terrain._colliders import Colliders
    from ancon_terrain._scatter import Scatter
    from ancon_terrain._terrain import Terrain


class Terrains(HitTester, Service):
    """Its dicts are keyed by id(), since a dataclass that extends a component may have no hash."""

    def __init__(self, app: App) -> None:
        self.attached: dict[int, Terrain] = {}
        self.running: dict[int, Terrain] = {}
        self.scatters: dict[int, Scatter] = {}  # Those that are attached.
        self._app = app
        self._grounds: dict[int, GroundRenderer] = {}
        self._plants: dict[int, PlantRenderer] = {}
        self._colliders: dict[int, Colliders] = {}
        app[HitTesters].add(self)
        app[Draw].add_source(self._draws)
        app.assets.add_preparer(self._prepare)

    def add(self, terrain: "Terrain") -> None:
        self.running[id(terrain)] = terrain
        self._make_solid(terrain)

    def remove(self, terrain: "Terrain") -> None:
        self.running.pop(id(terrain), None)
        self._grounds.pop(id(terrain), None)
        if colliders := self._colliders.pop(id(terrain), None):
            colliders.close()

    def update_colliders(self, terrain: "Terrain") -> None:
        """Call this when something that the colliders are built from has changed."""
        if id(terrain) in self.running:
            self._make_solid(terrain)

    def forget_plants(self, scatter: "Scatter") -> None:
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
            colliders.invalidate()
        elif terrain.solid and "physics" in self._app.plugins:
            from ancon_terrain._colliders import Colliders  # Physics is an extra.

            self._colliders[id(terrain)] = Colliders(terrain)

    def _draws(self) -> Iterator[MeshDraw]:
        if self.running and self._app.get(Display) is not None:
            eyes = eyes_of(self._app)
            for terrain in self.running.values():
                for renderer in self._renderers(terrain):
                    yield from renderer(eyes)

    def _prepare(self, things: Sequence[object]) -> Iterator[Callable[[], object] | None]:
        for thing in things if self._app.get(Display) else ():
            if (terrain := self.attached.get(id(thing))) and id(thing) not in self._grounds:
                yield from self._prepare_one(terrain)

    def _prepare_one(self, terrain: "Terrain") -> Iterator[Callable[[], object] | None]:
        """Do its first frame's work in steps. The game may draw, change or destroy the terrain between them."""
        key, grid, cell, made = id(terrain), terrain._grid, terrain._placement.cell, list[GroundRenderer]()
        yield lambda: made.append(GroundRenderer(grid, cell))
        if key in self.attached:
            looks = self._grounds.setdefault(key, made[0]).looks(terrain)
            for renderer in self._renderers(terrain):
                renderer(eyes_of(self._app))
                yield None
                if key not in self.attached:
                    return
            yield from self._app.assets.prepare([*looks, *(plants.look for plants in self._plants.values())])

    def _renderers(self, terrain: "Terrain") -> Iterator[Callable[[list[Eye]], list[MeshDraw]]]:
        """The functions that give the draws of its ground, and then of each kind of plant."""
        grid, placement = terrain._grid, terrain._placement
        if placement.flattened:
            return
        layer, ground = self._app.world.layers.index(terrain.entity.layer), self._grounds.get(id(terrain))
        if ground is None or not ground.fits(grid, placement):
            ground = self._grounds[id(terrain)] = GroundRenderer(grid, placement.cell)
        yield partial(ground.draws, terrain, placement, layer)
        for key, scatter in list(self.scatters.items()):
            if key in self.scatters and scatter.entity is terrain.entity and scatter.enabled:
                plants = self._plants.get(key)
                if plants is None or not plants.fits(scatter, grid, placement):
                    plants = self._plants[key] = PlantRenderer(scatter, grid, placement)
                yield partial(plants.draws, placement, layer, ground.tree)

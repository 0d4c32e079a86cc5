"""The plugin, which only gives terrains to navigation. A terrain is drawn and solid without it."""

import math
from collections.abc import Iterator
from itertools import product

from pyglm import glm

from ancon import AnyArray, App, LayerMask, Plugin, hookimpl, vec3
from ancon_terrain._grid import Area
from ancon_terrain._terrain import Terrain

_PIECE = 256  # Cells across each piece, so that a bake need not hold the triangles of a large terrain at once.


class TerrainPlugin(Plugin):
    """Lets `Navigation.bake` see terrains, with or without physics."""

    name = "terrain"
    api = 1

    @hookimpl(optionalhook=True)
    def ancon_nav_geometry(
        self, app: App, low: vec3, high: vec3, layers: LayerMask
    ) -> Iterator[tuple[AnyArray, AnyArray]]:
        wanted = app.world.layers.bits(layers)
        for terrain in app.world.components(Terrain):
            entity = terrain.entity
            running = terrain.enabled and terrain.solid and entity.active_in_hierarchy
            if running and wanted >> app.world.layers.index(entity.layer) & 1:
                yield from _pieces(terrain, low, high)


def _pieces(terrain: Terrain, low: vec3, high: vec3) -> Iterator[tuple[AnyArray, AnyArray]]:
    grid, placement = terrain._grid, terrain._placement
    corners = [placement.to_grid * glm.dvec3(*corner) for corner in product(*zip(low, high, strict=True))]
    xs, zs = [corner.x for corner in corners], [corner.z for corner in corners]
    bottom, right = min(math.ceil(max(zs)), grid.rows), min(math.ceil(max(xs)), grid.columns)
    rows, columns = (
        range(max(math.floor(min(zs)), 0), bottom, _PIECE),
        range(max(math.floor(min(xs)), 0), right, _PIECE),
    )
    for top, left in product(rows, columns):
        points, triangles = grid.triangles(Area(top, min(top + _PIECE, bottom), left, min(left + _PIECE, right)))
        mirrored = glm.determinant(placement.to_world) < 0
        if len(triangles):
            yield placement.points_to_world(points), triangles[:, ::-1] if mirrored else triangles

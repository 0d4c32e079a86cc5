"""Draws the mesh, its links and the agents' paths."""

import math

import numpy as np

from ancon import AnyArray, App, mat4
from ancon_nav._arrays import expand
from ancon_nav._crowd import layout as at
from ancon_nav._crowd.crowd import Crowd
from ancon_nav._live import LiveMesh
from ancon_nav._markers import NavLink
from ancon_nav._query.graph import Graph
from ancon_scene import Draw, Mesh, StandardMaterial

_HEIGHT_OFFSET = 0.04  # Metres above the ground, to avoid z-fighting.
_GROUND, _CHEAP, _COSTLY, _BARRED = (
    (0.05, 0.45, 0.9, 0.45),
    (0.1, 0.8, 0.2, 0.45),
    (0.9, 0.4, 0.02, 0.55),
    (0.9, 0.02, 0.02, 0.55),
)
_EDGE, _LINK, _PATH = (0.05, 0.2, 0.45, 1), "#ff40e0", "#ffe020"
_MAX_QUADS = 40_000
_QUAD = np.array((0, 2, 1, 1, 2, 3))


class DebugView:
    def __init__(self, app: App) -> None:
        self._app = app
        self._graph: Graph | None = None
        self._meshes: tuple[Mesh, ...] = ()
        self._material = StandardMaterial(unlit=True, alpha_mode="blend", name="Navigation")

    def draw(self, _dt: float) -> None:
        app, draw = self._app, self._app[Draw]
        graph = app[LiveMesh].graph()
        if graph is None or not len(graph.arrays.polygons):
            return
        if graph is not self._graph:
            self._graph, self._meshes = graph, _meshes(graph)
        for mesh in self._meshes:
            draw.mesh(mesh, self._material, mat4(), cast_shadows=False)
        if links := [link for link in app.world.components(NavLink) if link._running]:
            draw.lines(np.concatenate([_arc(link) for link in links]), _LINK, depth_test=False)
        draw.lines(_paths(app[Crowd]) + np.array((0, 2 * _HEIGHT_OFFSET, 0)), _PATH, depth_test=False)


def _meshes(graph: Graph) -> tuple[Mesh, Mesh]:
    """The surface and the polygons' outlines. There is a quad for each cell, or for several in a large level."""
    polygons, heights, cell = graph.arrays.polygons, graph.arrays.heights, graph.settings.cell_size
    x0, z0, x1, z1, area, first, stride = polygons.T[:7]
    width, depth = x1 - x0, z1 - z0
    step = math.ceil(math.sqrt(width @ depth / _MAX_QUADS))
    across, down = -(-width // step), -(-depth // step)
    owners, places = expand(0 * x0, across * down)
    j, i = np.divmod(places, across[owners])
    i = np.minimum((i[:, None] + (0, 1, 0, 1)) * step, width[owners, None])
    j = np.minimum((j[:, None] + (0, 0, 1, 1)) * step, depth[owners, None])
    y = heights[first[owners, None] + j * stride[owners, None] + i] + _HEIGHT_OFFSET
    corners = np.stack(((x0[owners, None] + i) * cell, y, (z0[owners, None] + j) * cell), axis=-1)
    shades = [_BARRED if cost == np.inf else _COSTLY if cost > 1 else _CHEAP for _, cost in graph.areas]
    colors = np.array([_GROUND, *shades[1:]])[area[owners]].repeat(4, axis=0)
    indices = (4 * np.arange(len(owners))[:, None] + _QUAD).reshape(-1, 3)
    sides = (j[:, 0] == 0, i[:, 0] == 0, i[:, 3] == width[owners], j[:, 3] == depth[owners])
    edges = [corners[outer][:, ends] for outer, ends in zip(sides, ([0, 1], [0, 2], [1, 3], [2, 3]), strict=True)]
    ends = np.concatenate(edges).reshape(-1, 3) + np.array((0, _HEIGHT_OFFSET / 2, 0))
    outlines = Mesh(ends, colors=np.tile(_EDGE, (len(ends), 1)), topology="lines", name="Navigation outlines")
    return Mesh(corners.reshape(-1, 3), indices, colors=colors, name="Navigation mesh"), outlines


def _arc(link: NavLink) -> AnyArray:
    start, end = np.array(link._pose[9:]), np.array(link._in_world(link.end))
    share = (np.arange(12)[:, None, None] + np.array(((0,), (1,)))) / 12
    return np.asarray(start + (end - start) * share + 4 * share * (1 - share) * np.array((0, link.jump_height, 0)))


def _paths(crowd: Crowd) -> AnyArray:
    state = crowd.state[: crowd.count]
    cursor, left = state[:, at.CURSOR], state[:, at.CORNER_COUNT] - state[:, at.CURSOR]
    rows, corners = expand(cursor, left * (state[:, at.STATUS] == at.MOVING))
    starts = np.where((corners == cursor[rows])[:, None], crowd.motion[rows, :3], crowd.corners[rows, corners - 1, :3])
    return np.stack((starts, crowd.corners[rows, corners, :3]), axis=1)

"""The mesh as it is now: what was baked, with the markers laid over it."""

import logging
import math
from typing import TypeAlias

from ancon import ZERO, AnyArray, App, LoadingSteps, Service
from ancon_nav._bake.carving import OBSTACLE, Carver, Volume
from ancon_nav._errors import NavigationError
from ancon_nav._layout import MAX_AREAS
from ancon_nav._markers import BoxMarker, Markers, NavArea, NavLink
from ancon_nav._mesh import NavMesh
from ancon_nav._query.graph import Area, Graph, Link

_GROUND = Area("ground", 1.0)
_MarkerShapes: TypeAlias = tuple[list[Area], list[Volume], list[Link]]
_log = logging.getLogger("ancon")


class LiveMesh(Service):
    """The graph depends on nothing but the mesh and the markers' states, so it is made when it is asked for."""

    def __init__(self, app: App) -> None:
        self._app, self._markers = app, app[Markers]
        self.mesh: NavMesh | None = None
        self._carver: Carver | None = None
        self._graph: Graph | None = None
        self._version = -1
        self._made_from: object = None
        self._unattached: set[Link] = set()

    def use(self, mesh: NavMesh | None, kept: AnyArray | None = None) -> None:
        """`kept` is given for a re-bake of the mesh in use, and is as in `Baked`."""
        if mesh is not self.mesh:
            self.mesh, self._made_from, self._version = mesh, None, -1
            self._graph = None if mesh is None else self._graph  # The next graph reuses parts of this one.
            self._carver = None if mesh is None else _carver_of(mesh, self._carver, kept)

    def use_in_steps(self, mesh: NavMesh, kept: AnyArray | None) -> LoadingSteps[bool]:
        """As `use`, with the graph made on the loading thread. A re-bake gives False if the mesh changes meanwhile."""
        old, wanted, graph = self._carver, self._read_markers(), self._graph
        carver = yield lambda: _carver_of(mesh, old, kept)
        graph = yield lambda: _graph_of(mesh, carver, wanted, graph)
        if kept is not None and self._carver is not old:
            return False
        self.mesh, self._carver, self._graph, self._made_from, self._version = mesh, carver, graph, wanted, -1
        self._warn_of_unattached(wanted[2], graph)
        return True

    def graph(self) -> Graph | None:
        if self._version != self._markers.version and self.mesh and self._carver:
            if (wanted := self._read_markers()) != self._made_from:
                self._graph = _graph_of(self.mesh, self._carver, wanted, self._graph)
                self._warn_of_unattached(wanted[2], self._graph)
            self._made_from, self._version = wanted, self._markers.version
        return self._graph

    def _read_markers(self) -> _MarkerShapes:
        markers = self._markers.settled()
        named = {Area(one.name, one.cost) for one in markers if isinstance(one, NavArea | NavLink)}
        areas = [_GROUND, *sorted(named - {_GROUND})]
        if len(areas) > MAX_AREAS:
            raise NavigationError(
                f"The areas and links have {len(areas) - 1} different pairs of a name and a cost, and the limit is "
                f"{MAX_AREAS - 1}. Let more of them share a name and a cost."
            )
        volumes, links = [], []
        for one in markers:
            if isinstance(one, NavLink):
                ends = one._in_world(ZERO), one._in_world(one.end)
                links.append(Link(*ends, one.two_way, Area(one.name, one.cost), one.entity.id))
            elif isinstance(one, BoxMarker):
                area = areas.index(Area(one.name, one.cost)) if isinstance(one, NavArea) else OBSTACLE
                volumes.append(Volume(*one._box(), area))
        volumes.sort(key=lambda one: (one.area == OBSTACLE, -math.prod(map(one.half_size, range(3))), one))
        return areas, volumes, sorted(links)

    def _warn_of_unattached(self, links: list[Link], graph: Graph) -> None:
        attached = set(graph.links[:, 7].tolist())
        unattached, known = {link for link in links if link.id not in attached}, self._unattached
        self._unattached = unattached
        for link in sorted(unattached - known):
            ends = (", ".join(f"{value:.4g}" for value in end) for end in (link.start, link.end))
            _log.warning(
                "The NavLink from (%s) to (%s) has an end off the navigation mesh, so it is not used. "
                "Its `end` is in its entity's space.",
                *ends,
            )


def _carver_of(mesh: NavMesh, old: Carver | None, kept: AnyArray | None) -> Carver:
    carver = Carver(mesh._ground, mesh._settings)
    if old is not None and kept is not None:
        carver.inherit(old, kept)
    return carver


def _graph_of(mesh: NavMesh, carver: Carver, wanted: _MarkerShapes, old: Graph | None) -> Graph:
    areas, volumes, links = wanted
    return Graph(carver.carve(volumes), mesh._ground.heights, mesh._settings, areas, links, old)

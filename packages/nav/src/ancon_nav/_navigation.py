"""`app[Navigation]`."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from ancon import (
    AnyArray,
    App,
    ArgumentError,
    Entity,
    LayersLike,
    Loading,
    LoadingSteps,
    Phase,
    Saveable,
    Service,
    Vec3Like,
    check,
    freeze,
    vec3,
)
from ancon_nav._bake.level import Baked, Baker, Sources
from ancon_nav._bake.settings import BakeSettings
from ancon_nav._costs import check_costs
from ancon_nav._debug import DebugView
from ancon_nav._errors import NavigationError
from ancon_nav._live import LiveMesh
from ancon_nav._markers import Markers
from ancon_nav._mesh import NavMesh
from ancon_nav._query.graph import Costs, Graph
from ancon_nav._query.rays import CLEAR, nav_raycast
from ancon_nav._query.sampling import random_point
from ancon_nav._query.surface import nav_nearest

PathStatus: TypeAlias = Literal["complete", "start_off_mesh", "goal_off_mesh", "unreachable", "too_far"]
_STATUSES = get_args(PathStatus)


class NavPath(NamedTuple):
    """What `Navigation.path` gives."""

    points: AnyArray
    """(n, 3): the start, each corner and the end, all on the mesh."""
    length: float
    """Metres, from point to point."""
    complete: bool
    """Whether it leads from the start to the goal. If not, it ends as near as it can."""
    status: PathStatus
    """Either "complete", or why not: "start_off_mesh", "goal_off_mesh", "unreachable" or "too_far"."""
    links: tuple[int, ...]
    """The indices of the points from which it takes a `NavLink` to the next."""


class NavHit(NamedTuple):
    """Where a ray left the mesh."""

    point: vec3
    """On the mesh's edge."""
    normal: vec3
    """Level, and into the mesh. Edges follow the cells, so it lies along X or Z."""
    distance: float
    """Metres from the start."""


class Navigation(Service, Saveable):
    """Bakes the navigation mesh, and answers questions about it. Saves and snapshots hold its mesh."""

    __slots__ = ("_app", "_baker", "_baking", "_live", "_sources", "_view")
    plugin = "nav"

    def __init__(self, app: App) -> None:
        self._app, self._live, self._baker, self._sources = app, app[LiveMesh], Baker(app), Sources()
        self._baking: list[Loading[NavMesh]] = []
        self._view: DebugView | None = None

    @property
    def mesh(self) -> NavMesh | None:
        """The mesh in use. Assign one that was loaded, or None."""
        return self._live.mesh

    @mesh.setter
    def mesh(self, mesh: NavMesh | None) -> None:
        self._app.refuse_if_other_thread()
        self._live.use(None if mesh is None else check.instance(mesh, "Navigation.mesh", NavMesh))

    @property
    def debug(self) -> bool:
        """Whether the mesh, its links and the agents' paths are drawn."""
        return self._view is not None

    @debug.setter
    def debug(self, on: bool) -> None:
        if check.flag(on, "Navigation.debug") and self._view is None:
            self._view = DebugView(self._app)
            self._app.add_system(self._view.draw, Phase.LATE_UPDATE, name="nav.debug", after="behaviours.late_update")
        elif not on and self._view is not None:
            self._view = None
            self._app.remove_system("nav.debug")

    def bake(
        self,
        radius: float = 0.4,
        height: float = 1.8,
        step_height: float = 0.4,
        slope_limit: float = 45.0,
        *,
        cell_size: float | None = None,
        meshes: Entity | Iterable[Entity] = (),
        colliders: bool = True,
        layers: LayersLike | None = None,
        bounds: tuple[Vec3Like, Vec3Like] | None = None,
    ) -> NavMesh:
        """Make and use a mesh for agents of this size. `slope_limit` is in degrees; `cell_size` is half the radius.

        It reads static colliders and terrain, unless `colliders` is False, and the renderers on and below `meshes`:
        those in `layers`, and between the two corners of `bounds`. If it raises, the mesh in use stays.
        """
        self._app.refuse_if_other_thread()
        settings = BakeSettings.checked(radius, height, step_height, slope_limit, cell_size)
        sources = self._usable(Sources.checked(meshes, colliders, layers, bounds))
        mesh = NavMesh._of(self._baker.bake(sources, settings)().ground, settings)
        self.mesh, self._sources = mesh, sources
        self._app[Markers].settle()
        return mesh

    def bake_async(
        self,
        radius: float = 0.4,
        height: float = 1.8,
        step_height: float = 0.4,
        slope_limit: float = 45.0,
        *,
        cell_size: float | None = None,
        meshes: Entity | Iterable[Entity] = (),
        colliders: bool = True,
        layers: LayersLike | None = None,
        bounds: tuple[Vec3Like, Vec3Like] | None = None,
    ) -> Loading[NavMesh]:
        """As `bake`, but over the frames to come, within `app.assets.budget`. Until then the mesh in use stays."""
        settings = BakeSettings.checked(radius, height, step_height, slope_limit, cell_size)
        sources = self._usable(Sources.checked(meshes, colliders, layers, bounds))

        def steps() -> LoadingSteps[NavMesh]:
            mesh = NavMesh._of((yield self._baker.bake(sources, settings)).ground, settings)
            yield from self._live.use_in_steps(mesh, None)
            self._sources = sources
            return mesh

        return self._queue_bake(steps())

    def rebake(self, center: Vec3Like, size: Vec3Like | float) -> NavMesh:
        """Bake again only the tiles around a box, where the level has changed. It reads what the last `bake` read."""
        self._app.refuse_if_other_thread()
        old, work = self._plan_rebake(*_corners(center, size))
        ground, kept = work()
        self._live.use(mesh := NavMesh._of(ground, old._settings), kept)
        return mesh

    def rebake_async(self, center: Vec3Like, size: Vec3Like | float) -> Loading[NavMesh]:
        """As `rebake`, but over the frames to come, within `app.assets.budget`."""
        low, high = _corners(center, size)

        def steps() -> LoadingSteps[NavMesh]:
            while True:  # Start again if the mesh changes meanwhile.
                old, work = self._plan_rebake(low, high)
                ground, kept = yield work
                mesh = NavMesh._of(ground, old._settings)
                if self.mesh is old and (yield from self._live.use_in_steps(mesh, kept)):
                    return mesh

        return self._queue_bake(steps())

    def path(self, start: Vec3Like, goal: Vec3Like, *, costs: Mapping[str, float] | None = None) -> NavPath:
        """The cheapest way between two points. `costs` replaces those of areas and links, by their names."""
        graph, a, b = self._graph(), check.vec3(start, "The start"), check.vec3(goal, "The goal")
        rows, length, status = graph.find_path(_costs(graph, costs).rates, a.x, a.y, a.z, b.x, b.y, b.z)
        links = tuple(rows[:, 3].nonzero()[0].tolist()) if len(graph.links) else ()
        return NavPath(rows[:, :3].copy(), length, not status, _STATUSES[status], links)

    def nearest(self, point: Vec3Like, max_distance: float | None = None) -> vec3 | None:
        """The nearest point of the mesh, or None if there is none within `max_distance` metres."""
        limit = math.inf if max_distance is None else check.number(max_distance, "max_distance", above=0)
        x, y, z = check.vec3(point, "The point")
        polygon, *found = nav_nearest(*self._graph().arrays, x, y, z, limit)
        return None if polygon < 0 else vec3(*found)

    def raycast(self, start: Vec3Like, end: Vec3Like, *, costs: Mapping[str, float] | None = None) -> NavHit | None:
        """Walk straight towards the X and Z of `end`. Returns what stops that, or None.

        Areas that may not be entered stop it too. A start that is off the mesh is a hit at no distance.
        """
        graph, origin, target = self._graph(), check.vec3(start, "The start"), check.vec3(end, "The end")
        barred, (polygon, x, y, z) = _costs(graph, costs).barred, graph.locate(*origin)
        if polygon < 0:
            return NavHit(freeze(origin), freeze(vec3()), 0.0)
        axis, *point = nav_raycast(*graph.arrays, polygon, x, z, target.x, target.z, barred)
        if axis == CLEAR:
            return None
        normal = vec3(math.copysign(1, x - target.x), 0, 0) if axis == 0 else vec3(0, 0, math.copysign(1, z - target.z))
        return NavHit(freeze(vec3(*point)), freeze(normal), math.dist((x, y, z), point))

    def random_point(self, near: Vec3Like | None = None, max_distance: float | None = None) -> vec3 | None:
        """A point that is connected to `near`, and within `max_distance` metres across; or None if there is none.

        With no `near`, it is anywhere on the largest connected part. All are equally likely, by `app.random`.
        """
        center = None if near is None else check.vec3(near, "near")
        limit = math.inf if max_distance is None else check.number(max_distance, "max_distance", above=0)
        if center is None and max_distance is not None:
            raise ArgumentError("max_distance needs a point to measure from. Give `near` too.")
        return random_point(self._graph(), self._app.random, center, limit)

    def save_state(self) -> dict[str, Any]:
        return {"mesh": self.mesh, **self._sources._asdict()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        values = self.save_state() | dict(state)
        self._sources, self.mesh = Sources.checked(*(values[name] for name in Sources._fields)), values["mesh"]

    def _plan_rebake(self, low: vec3, high: vec3) -> tuple[NavMesh, Callable[[], Baked]]:
        old = self._live.mesh
        if old is None:
            raise _no_mesh()
        return old, self._baker.rebake(old._ground, self._usable(self._sources), old._settings, low, high)

    def _queue_bake(self, steps: LoadingSteps[NavMesh]) -> Loading[NavMesh]:
        def after(earlier: list[Loading[NavMesh]]) -> LoadingSteps[NavMesh]:
            yield from earlier
            return (yield from steps)

        waiting = [loading for loading in self._baking if not loading.done]
        self._baking = [*waiting, self._app.assets.start_loading(after(waiting), "the navigation mesh")]
        return self._baking[-1]

    def _graph(self) -> Graph:
        graph = self._live.graph()
        if graph is None:
            raise _no_mesh()
        return graph

    def _usable(self, sources: Sources) -> Sources:
        if sources.colliders and not hasattr(self._app.hooks, "ancon_nav_geometry"):
            raise NavigationError("Baking needs the plugin 'nav'. Add it to the app's list of plugins.")
        return sources


def _corners(center: Vec3Like, size: Vec3Like | float) -> tuple[vec3, vec3]:
    middle, half = check.vec3(center, "The centre"), abs(check.scale(size, "The size")) / 2
    return middle - half, middle + half


def _costs(graph: Graph, costs: Mapping[str, float] | None) -> Costs:
    return graph.costs if costs is None else graph.costs_with(check_costs(costs, "costs"))


def _no_mesh() -> NavigationError:
    return NavigationError("There is no navigation mesh yet. Call app[Navigation].bake(), or assign its `mesh`.")

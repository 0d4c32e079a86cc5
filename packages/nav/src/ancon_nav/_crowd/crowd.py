"""The fixed step of all agents."""

import logging
import math

import numpy as np

from ancon import AnyArray, App, Entity, Phase, Service
from ancon_nav._crowd import layout as at
from ancon_nav._crowd.avoidance import nav_avoid
from ancon_nav._crowd.following import nav_slide, nav_steer
from ancon_nav._crowd.table import AgentTable
from ancon_nav._live import LiveMesh
from ancon_nav._markers import NavLink
from ancon_nav._query.graph import Graph
from ancon_nav._query.search import COMPLETE
from ancon_nav._query.surface import distance

MESSAGES = ARRIVED, BLOCKED, LINK = "on_arrived", "on_blocked", "on_link"
PATHS_PER_STEP = 16  # A count, not a time, so that a replay is exact. The rest wait their turn.
_MIN_STOPPING_DISTANCE = 0.01  # Metres.
_log = logging.getLogger("ancon")


class Crowd(AgentTable, Service):
    """Nothing here depends on the order of the rows, which a rollback may change. Ties go by `entity.id`."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self._app, self._table, self._live = app, app.world.table, app[LiveMesh]
        self._graph: Graph | None = None
        self._warned = False
        scripts = "behaviours.fixed_update"
        app.add_system(self.step, Phase.FIXED_UPDATE, name="nav.step", after="physics.prepare", before=scripts)
        if not app.headless:
            first = ("physics.interpolate", "interact.pointers", "behaviours.update")
            app.add_system(self.interpolate, Phase.UPDATE, name="nav.interpolate", before=first)

    def seek(self, row: int, goal: tuple[float, ...] | None) -> None:
        notes, status = self.notes[row], self.state.item(row, at.STATUS)
        notes["seeking"], notes["queued"] = goal is not None, 0 if goal is None else max(notes["queued"], 1)
        if goal is not None:
            self.motion[row, at.GOAL_X : at.GOAL_Z + 1] = goal
        # A moving agent keeps its old path until it has a new one.
        if status < at.ON_LINK and (goal is None or status != at.MOVING):
            self._restart(row)

    def update_barred_areas(self, row: int) -> None:
        """Note which areas an agent may not enter."""
        if self._graph and (agent := self.owners[row]):
            self.state[row, at.BARRED] = self._graph.costs_with(agent.costs).barred

    def step(self, dt: float) -> None:
        count = self.count
        if not count or (graph := self._current_graph()) is None:
            return
        motion, state, notes = self.motion[:count], self.state[:count], self.notes[:count]
        self._follow_entities(graph)
        notes["previous"] = motion[:, :3]
        self._find_paths(graph)
        if not notes["resting"].all():
            nav_steer(*graph.arrays, motion, state, self.corners[:count], dt)
            nav_avoid(motion, state, dt)
            self._move(graph, dt)
            self._turn(dt)
        carried = (self.moves_entity[:count] & (state[:, at.STATUS] != at.OFF_MESH)) | (
            state[:, at.STATUS] == at.ON_LINK
        )
        for row in (state[:, at.STATUS] == at.ON_LINK).nonzero()[0].tolist():
            self._cross_link(graph, row, dt)
        self._write_positions(carried, motion[:, :3])
        self._take_events()

    def interpolate(self, _dt: float) -> None:
        """Show each agent between its last two steps. It changes nothing that a step reads."""
        count = self.count
        if count and self._graph:
            notes, status = self.notes[:count], self.state[:count, at.STATUS]
            carried = (self.moves_entity[:count] & (status != at.OFF_MESH)) | (status == at.ON_LINK)
            previous = notes["previous"]
            between = previous + (self.motion[:count, :3] - previous) * self._app.time.fixed_alpha
            self._write_positions(carried & ~self._entity_positions()[1], between)

    def _current_graph(self) -> Graph | None:
        graph = self._live.graph()
        if graph is not self._graph:
            self._graph = graph
            for row in range(self.count):
                self.update_barred_areas(row)
        if graph is None:
            self.motion[:, at.VX : at.VZ + 1] = 0
            if not self._warned and self.notes["seeking"].any():
                self._warned = True
                _log.warning(
                    "A NavAgent has a destination, but there is no navigation mesh. Call app[Navigation].bake()."
                )
        return graph

    def _entity_positions(self) -> tuple[AnyArray, AnyArray]:
        """The entities' positions, and whether the game has moved each. A parent's pose may add a rounding error."""
        positions = self._table.world_matrices(self.entity_rows[: self.count])[:, :3, 3].astype(np.float64)
        off = np.abs(positions - self.notes["shown"][: self.count]) > 1e-5 + 1e-6 * np.abs(positions)
        return positions, off[:, 0] | off[:, 1] | off[:, 2]

    def _follow_entities(self, graph: Graph) -> None:
        """Move agents to where the game has put their entities, and find their polygons if the mesh has changed."""
        count, (positions, moved) = self.count, self._entity_positions()
        motion, state, notes = self.motion[:count], self.state[:count], self.notes[:count]
        status = state[:, at.STATUS]
        stale = (notes["graph"] != graph.key) | (state[:, at.POLYGON] >= max(len(graph.arrays.polygons), 1))
        externally_moved = moved | ~self.moves_entity[:count]
        if not (externally_moved | stale).any():
            return
        limits = graph.settings.reach, graph.settings.height, graph.settings.reach
        jumped = moved & (np.abs(positions - notes["shown"]) > limits).any(axis=1)
        strayed = externally_moved & (np.abs(positions - motion[:, :3]) > limits).any(axis=1)
        lost = jumped | ((stale | strayed) & (status < at.ON_LINK)) | ((stale | moved) & (status == at.OFF_MESH))
        notes["shown"][moved], notes["resting"][moved] = positions[moved], False
        rows = (externally_moved & ~lost & (status < at.ON_LINK)).nonzero()[0]
        nav_slide(*graph.arrays, motion, state, rows, positions.take(rows, 0)[:, ::2].copy())
        for row in lost.nonzero()[0].tolist():
            restart = jumped[row] or status[row] == at.OFF_MESH
            self._place(graph, row, (positions if externally_moved[row] else motion)[row, :3].tolist(), restart=restart)

    def _place(self, graph: Graph, row: int, position: list[float], *, restart: bool) -> None:
        """Put an agent on the mesh. Without `restart`, it keeps its corners until it has a new path."""
        notes, (polygon, *point) = self.notes[row], graph.locate(*position)
        self.motion[row, :3], self.state[row, at.POLYGON] = position if polygon < 0 else point, max(polygon, 0)
        notes["graph"], notes["resting"] = graph.key, False
        if restart or polygon < 0:
            self.motion[row, at.VX : at.VZ + 1] = 0
            self._restart(row)
        if polygon < 0:
            self.state[row, at.STATUS] = at.OFF_MESH
        elif self.state[row, at.STATUS] in (at.MOVING, at.BLOCKED):
            notes["queued"] = max(notes["queued"], 1)

    def _restart(self, row: int) -> None:
        notes, state = self.notes[row], self.state[row]
        state[at.STATUS], notes["resting"] = at.MOVING if notes["seeking"] else at.IDLE, False
        state[at.CURSOR] = state[at.CORNER_COUNT] = self.motion[row, at.REMAINING] = 0

    def _find_paths(self, graph: Graph) -> None:
        """Find paths for the agents that have waited longest."""
        queued, state = self.notes["queued"][: self.count], self.state[: self.count]
        if queued.any():
            rows = ((queued > 0) & (state[:, at.STATUS] < at.ON_LINK)).nonzero()[0]
            queued[rows] += 1
            for row in rows.take(np.lexsort((state[rows, at.RANK], -queued[rows]))[:PATHS_PER_STEP]).tolist():
                queued[row] = 0
                self._find_path(graph, row)

    def _find_path(self, graph: Graph, row: int) -> None:
        agent, motion, state, notes = self.owners[row], self.motion[row], self.state[row], self.notes[row]
        assert agent is not None
        start, goal = motion[:3].tolist(), motion[at.GOAL_X : at.GOAL_Z + 1].tolist()
        points, length, status = graph.find_path(graph.costs_with(agent.costs).rates, *start, *goal)
        x, y, z = points[-1, :3].tolist()
        gap = distance(goal[0] - x, goal[2] - z)
        reaches = status == COMPLETE or (gap <= agent.stopping_distance and abs(goal[1] - y) <= graph.settings.height)
        if state[at.STATUS] == at.BLOCKED and not reaches and length <= graph.settings.reach:
            return
        count = min(len(points), at.MAX_CORNERS)
        self.corners[row, :count] = points[:count]
        self.corners[row, :count, 4] = length - points[:count, 4]
        state[at.STATUS], state[at.CURSOR], state[at.CORNER_COUNT] = at.MOVING, 1, count
        motion[at.STOP], motion[at.VISIBILITY_TIMER] = max(agent.stopping_distance - gap, _MIN_STOPPING_DISTANCE), 0
        notes["reaches"], notes["resting"] = reaches, False

    def _move(self, graph: Graph, dt: float) -> None:
        motion, state = self.motion[: self.count], self.state[: self.count]
        places, velocities = motion[:, at.X : at.Z + 1 : 2], motion[:, at.VX : at.VZ + 1]
        going, status = (motion[:, at.VX] != 0) | (motion[:, at.VZ] != 0), state[:, at.STATUS]
        self.notes["resting"][: self.count] = ~going & (status != at.MOVING) & (status != at.ON_LINK)
        rows, before = (going & (status < at.ON_LINK)).nonzero()[0], places.copy()
        nav_slide(*graph.arrays, motion, state, rows, (before + velocities * dt).take(rows, 0))
        velocities[:] = (places - before) / dt  # The velocities after sliding along walls.

    def _turn(self, dt: float) -> None:
        """Turn towards the velocity, mixed with the desired one, so that a jostled agent still faces ahead."""
        motion, rates = self.motion[: self.count], self.turn_speed[: self.count]
        x, z = (motion[:, at.VX : at.VZ + 1] + motion[:, at.WANT_X : at.WANT_Z + 1] / 2).T
        status = self.state[: self.count, at.STATUS]
        heading = (status == at.MOVING) | (status == at.ON_LINK)
        rows = (heading & (rates > 0) & (x * x + z * z > (motion[:, at.SPEED] / 4) ** 2)).nonzero()[0]
        entities = self.entity_rows.take(rows)
        _, rotations, _ = self._table.world_poses(entities)
        yaw, most = 2 * np.arctan2(rotations[:, 2], rotations[:, 0], dtype=np.float64), rates.take(rows) * dt
        turn = (np.arctan2(-x.take(rows), -z.take(rows)) - yaw + np.pi) % (2 * np.pi) - np.pi
        half = (yaw + np.minimum(np.maximum(turn, -most), most)) / 2
        rotations[:, 0], rotations[:, 1::2], rotations[:, 2] = np.cos(half), 0, np.sin(half)
        self._table.set_world(entities, rotations=rotations)

    def _write_positions(self, carried: AnyArray, positions: AnyArray) -> None:
        shown = self.notes["shown"][: self.count]
        differs = positions != shown
        rows = (carried & (differs[:, 0] | differs[:, 1] | differs[:, 2])).nonzero()[0]
        if len(rows):
            shown[rows] = positions = positions.take(rows, 0)
            self._table.set_world(self.entity_rows.take(rows), positions.astype(np.float32))

    def _cross_link(self, graph: Graph, row: int, dt: float) -> None:
        motion, notes = self.motion[row], self.notes[row]
        start, end = notes["takeoff"], self.corners[row, self.state[row, at.CURSOR], :3]
        length = math.sqrt(sum(((end - start) ** 2).tolist()))
        notes["travelled"] += motion[at.SPEED] * dt
        share, before = min(notes["travelled"] / length, 1) if length else 1, motion[:3].copy()
        motion[:3] = start + (end - start) * share
        motion[at.Y] += 4 * share * (1 - share) * notes["jump_height"]
        motion[at.VX : at.VZ + 1] = (motion[:3] - before)[::2] / dt
        if share == 1:
            self.state[row, at.STATUS] = at.MOVING if notes["seeking"] else at.IDLE
            self._place(graph, row, end.tolist(), restart=False)

    def _take_events(self) -> None:
        state = self.state[: self.count]
        rows = state[:, at.EVENT].nonzero()[0]
        if not len(rows):
            return
        messages: list[tuple[Entity, str, tuple[NavLink, ...]]] = []
        for row in rows.take(np.argsort(state[rows, at.RANK])).tolist():
            agent, notes, event = self.owners[row], self.notes[row], state.item(row, at.EVENT)
            assert agent is not None
            state[row, at.EVENT] = at.NOTHING
            if notes["queued"]:  # Its path is out of date.
                continue
            if event == at.AT_END:
                state[row, at.STATUS] = at.ARRIVED if notes["reaches"] else at.BLOCKED
                self._widen_stop_radius(row)
                messages.append((agent.entity, ARRIVED if notes["reaches"] else BLOCKED, ()))
            elif event == at.AT_LINK and (link := self.link_at(row, state.item(row, at.CURSOR))):
                notes["takeoff"], notes["travelled"], notes["jump_height"] = self.motion[row, :3], 0, link.jump_height
                state[row, at.STATUS], state[row, at.CURSOR] = at.ON_LINK, state[row, at.CURSOR] + 1
                messages.append((agent.entity, LINK, (link,)))
            else:
                notes["queued"] = 1
        for entity, message, arguments in messages:  # Last, since receivers may add and remove rows.
            self._app.dispatcher.send(entity, message, *arguments)

    def _widen_stop_radius(self, row: int) -> None:
        """Widen the stopping radius of a goal to the circle that its arrived agents fill, so that later ones do not
        form a line.
        """
        motion, status = self.motion[: self.count], self.state[: self.count, at.STATUS]
        radius, stop = motion.item(row, at.RADIUS), motion.item(row, at.STOP)
        dx, dz = motion[:, at.GOAL_X] - motion[row, at.GOAL_X], motion[:, at.GOAL_Z] - motion[row, at.GOAL_Z]
        rows = ((dx * dx + dz * dz < radius * radius) & ((status == at.ARRIVED) | (status == at.BLOCKED))).nonzero()[0]
        motion[rows, at.STOP] = stop + radius * (1.2 * math.sqrt(len(rows)) + 1.2)

    def link_at(self, row: int, corner: int) -> NavLink | None:
        entity = self._app.world.find_by_id(int(self.corners[row, corner, 3]))
        return entity.get(NavLink) if entity else None

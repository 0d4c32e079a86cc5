"""The agent component: a character that follows paths over the navigation mesh."""

import math
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from ancon import ZERO, Component, Vec3Like, check, disallow_multiple, engine_hook, freeze, vec3
from ancon_nav._costs import check_costs
from ancon_nav._crowd import layout as at
from ancon_nav._crowd.crowd import Crowd
from ancon_nav._crowd.table import check_progress
from ancon_nav._markers import NavLink

AgentStatus: TypeAlias = Literal["idle", "moving", "arrived", "blocked", "on_link", "off_mesh"]
_STATUSES: tuple[AgentStatus, ...] = get_args(AgentStatus)
_SETTINGS = ("speed", "acceleration", "turn_speed", "radius", "height", "stopping_distance", "moves_entity", "costs")


@disallow_multiple
class NavAgent(Component):
    """Walks to its `destination` in each fixed step, and avoids other agents. The entity's origin is at its feet.

    It sends its entity `on_arrived()`, `on_blocked()` and `on_link(link)`.
    """

    __slots__ = (*(f"_{name}" for name in _SETTINGS), "_crowd", "_destination", "_progress", "_row")
    plugin = "nav"

    speed = check.Field(check.number, least=0, most=1000, then="_changed")
    """Its top speed, in metres a second. With 0, other agents cannot push it."""
    acceleration = check.Field(check.number, above=0, most=1e6, then="_changed")
    """Metres per second squared."""
    turn_speed = check.Field(check.number, least=0, then="_changed")
    """Degrees a second at which its entity turns to face where it is going. With 0, the rotation is left alone."""
    radius = check.Field(check.number, least=0.01, most=100, then="_changed")
    """Its radius in metres for avoiding other agents. Its distance from walls is the radius that was baked."""
    height = check.Field(check.number, above=0, then="_changed")
    """Metres. It ignores agents that are wholly above or below it."""
    stopping_distance = check.Field(check.number, least=0, then="_repath")
    """It has arrived this many metres from its destination."""
    moves_entity = check.Field(check.flag, then="_changed")
    """If False, the game moves the entity by `velocity`, and the agent follows.

    On a link, the agent always moves it.
    """
    costs = check.Field(check_costs, then="_repath")
    """Its own costs for areas and links, by their names. Assign a new dict to change them."""

    def __init__(
        self,
        speed: float = 3.5,
        *,
        destination: Vec3Like | None = None,
        acceleration: float = 20.0,
        turn_speed: float = 540.0,
        radius: float = 0.4,
        height: float = 1.8,
        stopping_distance: float = 0.05,
        moves_entity: bool = True,
        costs: Mapping[str, float] | None = None,
    ) -> None:
        self._crowd: Crowd | None = None
        self._progress: bytes | None = None  # Held from `load_state` until the agent is enabled.
        self._destination: vec3 | None = None
        self._row = -1
        self.speed, self.acceleration, self.turn_speed = speed, acceleration, turn_speed
        self.radius, self.height, self.stopping_distance = radius, height, stopping_distance
        self.moves_entity, self.costs, self.destination = moves_entity, costs, destination

    @property
    def destination(self) -> vec3 | None:
        """Where it is going, or has arrived. It may be set in every frame. None stops it."""
        return self._destination

    @destination.setter
    def destination(self, point: Vec3Like | None) -> None:
        goal = None if point is None else freeze(check.vec3(point, "NavAgent.destination"))
        if goal != self._destination:
            self._destination = goal
            self._seek()

    @property
    def status(self) -> AgentStatus:
        """One of "idle", "moving", "arrived", "blocked" (as near as it can get), "on_link", or "off_mesh"."""
        return "idle" if self._crowd is None else _STATUSES[self._crowd.state.item(self._row, at.STATUS)]

    @property
    def arrived(self) -> bool:
        """Whether it has reached its destination, or the agents that crowd around that."""
        return self.status == "arrived"

    @property
    def velocity(self) -> vec3:
        """Metres a second over the ground, in this fixed step. Its Y is 0."""
        if self._crowd is None:
            return ZERO
        motion = self._crowd.motion
        return freeze(vec3(motion.item(self._row, at.VX), 0, motion.item(self._row, at.VZ)))

    @property
    def remaining_distance(self) -> float:
        """Metres to the end of its path: 0 with none to follow, and infinite while it waits for its first."""
        if self._crowd is None or self.status not in ("moving", "on_link"):
            return 0.0
        crowd, row = self._crowd, self._row
        return float(crowd.motion[row, at.REMAINING]) if crowd.state[row, at.CORNER_COUNT] else math.inf

    @property
    def link(self) -> NavLink | None:
        """The link that it is crossing, or None."""
        if self._crowd is None or self.status != "on_link":
            return None
        return self._crowd.link_at(self._row, self._crowd.state.item(self._row, at.CURSOR) - 1)

    def save_state(self) -> dict[str, Any]:
        state = super().save_state()
        state["costs"] = dict(self.costs)
        state["progress"] = self._progress if self._crowd is None else self._crowd.progress(self._row)
        return state

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        given = settings.pop("progress", None)
        progress = None if given is None else check_progress(given)
        super().load_state(settings)
        if self._crowd is None:
            self._progress = progress
        elif progress is not None:
            self._crowd.resume(self._row, progress)

    @engine_hook
    def on_enable(self) -> None:
        crowd = self._crowd = self.app[Crowd]
        row = self._row = crowd.add_row(self)
        crowd.entity_rows[row], crowd.state[row, at.RANK] = self.entity.row, self.entity.id
        notes = crowd.notes[row]
        crowd.motion[row, :3] = notes["previous"] = notes["shown"] = tuple(self.transform.world_position)
        self._changed()
        self._repath()
        if self._progress is not None:
            crowd.resume(row, self._progress)
            self._progress = None

    @engine_hook
    def on_disable(self) -> None:
        crowd, self._crowd = self._crowd, None
        if crowd is not None and (moved := crowd.swap_remove(self._row)):
            moved._row = self._row

    def _changed(self) -> None:
        if (crowd := self._crowd) is not None:
            row = self._row
            crowd.motion[row, at.RADIUS :] = self.radius, self.height, self.speed, self.acceleration
            crowd.moves_entity[row], crowd.turn_speed[row] = self.moves_entity, math.radians(self.turn_speed)

    def _repath(self) -> None:
        if self._crowd is not None:
            self._crowd.update_barred_areas(self._row)
            self._seek()

    def _seek(self) -> None:
        if self._crowd is not None:
            self._crowd.seek(self._row, None if self._destination is None else tuple(self._destination))

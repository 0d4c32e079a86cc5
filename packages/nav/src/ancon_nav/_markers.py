"""Components that change the mesh where they are: obstacles, areas and links."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ancon import (
    ONE,
    ZERO,
    App,
    ArgumentError,
    Component,
    Phase,
    Service,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    vec3,
)
from ancon_nav._costs import check_cost

Pose: TypeAlias = tuple[float, ...]  # The columns of a world matrix, three numbers each.
_MOVE_THRESHOLD = (
    0.02  # Metres, or radians. A smaller move is ignored, so that a jittering body does not re-carve its tiles.
)
_SETTLE_SECONDS = 0.2  # Seconds for which a marker must be still before it affects the mesh again.


def _check_size(value: object, what: str) -> vec3:
    size = check.scale(value, what)
    if min(tuple(size)) <= 0:
        raise ArgumentError(f"{what} must be above 0 on each axis, not {tuple(size)}.")
    return size


class Markers(Service):
    """The enabled markers. Each keeps the pose that the mesh uses in its own state, so a rollback restores the mesh."""

    def __init__(self, app: App) -> None:
        self.by_row: dict[int, list[Marker]] = {}
        self.version = 0
        self._watch = app.world.table.watch()
        self._unsettled: set[int] = set()
        app.add_system(
            self._follow, Phase.FIXED_UPDATE, name="nav.markers", before=("nav.step", "behaviours.fixed_update")
        )

    def settled(self) -> list["Marker"]:
        return [marker for markers in self.by_row.values() for marker in markers if marker._wait <= 0]

    def settle(self) -> None:
        """Apply every marker at its current pose, without waiting for it to be still."""
        for markers in self.by_row.values():
            for marker in markers:
                marker._pose, marker._wait = marker._pose_now(), 0.0
        self.version += 1

    def add(self, marker: "Marker") -> None:
        row = marker.entity.row
        if row not in self.by_row:
            self._watch.add(row)
        self.by_row.setdefault(row, []).append(marker)
        self.changed(marker)

    def remove(self, marker: "Marker") -> None:
        row = marker.entity.row
        self.by_row[row].remove(marker)
        if not self.by_row[row]:
            del self.by_row[row]
            self._watch.remove(row)
        self.version += 1

    def changed(self, marker: "Marker") -> None:
        self._unsettled.add(marker.entity.row)
        self.version += 1

    def _follow(self, dt: float) -> None:
        rows, self._unsettled = self._watch.take() | self._unsettled, set()
        for row in rows:
            for marker in self.by_row.get(row, ()):
                pose, counted = marker._pose_now(), marker._wait <= 0
                if any(abs(now - then) > _MOVE_THRESHOLD for now, then in zip(pose, marker._pose, strict=True)):
                    marker._pose, marker._wait = pose, _SETTLE_SECONDS
                elif not counted:
                    marker._wait = max(marker._wait - dt, 0.0)
                    if marker._wait == 0:
                        marker._pose = pose
                if marker._wait > 0:
                    self._unsettled.add(row)
                self.version += counted != (marker._wait <= 0)


class Marker(Component):
    __slots__ = ("_pose", "_running", "_wait")
    plugin = "nav"

    def __init__(self) -> None:
        self._pose: Pose = ()
        self._wait, self._running = 0.0, False

    def save_state(self) -> dict[str, Any]:
        state = super().save_state()
        return state | {"pose": self._pose, "wait": self._wait}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        pose, wait = settings.pop("pose", self._pose), settings.pop("wait", self._wait)
        super().load_state(settings)
        if (pose, wait) != (self._pose, self._wait):
            self._pose = tuple(check.array(pose, "The pose", (12,), float).tolist()) if pose else ()
            self._wait = check.number(wait, "wait", least=0, most=_SETTLE_SECONDS)
            self._changed()

    @engine_hook
    def on_enable(self) -> None:
        self._pose, self._running = self._pose or self._pose_now(), True
        self.app[Markers].add(self)

    @engine_hook
    def on_disable(self) -> None:
        self._pose, self._wait, self._running = (), 0.0, False
        self.app[Markers].remove(self)

    def _changed(self) -> None:
        if self._running:
            self._pose = self._pose or self._pose_now()
            self.app[Markers].changed(self)

    def _pose_now(self) -> Pose:
        return tuple(value for column in self.transform.world_matrix.to_list() for value in column[:3])

    def _in_world(self, point: vec3) -> tuple[float, ...]:
        pose = self._pose
        return tuple(
            pose[at] * point.x + pose[at + 3] * point.y + pose[at + 6] * point.z + pose[at + 9] for at in range(3)
        )


class BoxMarker(Marker):
    __slots__ = ("_offset", "_size")

    size = check.Field(_check_size, then="_changed")
    """Metres along each axis, before the entity's scale."""
    offset = check.Field(check.vec3, then="_changed")
    """The box's middle, in the entity's space."""

    def _box(self) -> tuple[tuple[float, ...], tuple[tuple[float, ...], ...]]:
        halves = (
            tuple(value * self.size[axis] / 2 for value in self._pose[3 * axis : 3 * axis + 3]) for axis in range(3)
        )
        return self._in_world(self.offset), tuple(halves)


class NavObstacle(BoxMarker):
    """A box that is cut out of the navigation mesh while it is enabled and still: a door, or a dropped crate."""

    __slots__ = ()

    def __init__(self, size: Vec3Like | float = ONE, *, offset: Vec3Like = ZERO) -> None:
        super().__init__()
        self.size, self.offset = size, offset


class NavArea(BoxMarker):
    """A box in which the ground has a name and a cost. Where two overlap, the smaller counts."""

    __slots__ = ("_cost", "_name")

    name = check.Field(check.text, then="_changed")
    """The name by which the `costs` of a path or an agent refer to it."""
    cost = check.Field(check_cost, then="_changed")
    """How many metres of ordinary ground one metre of it is worth. With `math.inf` it is not entered."""

    def __init__(self, name: str, size: Vec3Like | float = ONE, *, cost: float = 1.0, offset: Vec3Like = ZERO) -> None:
        super().__init__()
        self.name, self.size, self.cost, self.offset = name, size, cost, offset


@disallow_multiple
class NavLink(Marker):
    """A way from its entity to another point that needs no ground between: a jump or a ladder."""

    __slots__ = ("_cost", "_end", "_jump_height", "_name", "_two_way")

    end = check.Field(check.vec3, then="_changed")
    """Where it leads, in the entity's space."""
    two_way = check.Field(check.flag, then="_changed")
    """Whether it also leads back."""
    jump_height = check.Field(check.number, least=0)
    """The metres by which an agent's arc rises over the straight line."""
    name = check.Field(check.text, then="_changed")
    """The name by which the `costs` of a path or an agent refer to it."""
    cost = check.Field(check_cost, then="_changed")
    """The cost of each metre of it, as for `NavArea.cost`."""

    def __init__(
        self, end: Vec3Like, *, two_way: bool = True, jump_height: float = 0.0, name: str = "link", cost: float = 1.0
    ) -> None:
        super().__init__()
        self.end, self.two_way, self.jump_height, self.name, self.cost = end, two_way, jump_height, name, cost

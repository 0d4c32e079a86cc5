"""Collision and trigger messages: enter, stay and exit, once for each pair of bodies."""

from abc import ABC
from collections import deque
from collections.abc import Set
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from pyglm import glm

from ancon import UP, Dispatcher, Entity, freeze, vec3
from ancon_physics._rapier.probe import SpaceQuery
from ancon_physics._rapier.space import Pair
from ancon_physics._results import ColliderHit

if TYPE_CHECKING:
    from ancon_physics._engine.simulation import Simulation

SORTS = ("collision", "trigger")
MESSAGES = tuple(f"on_{sort}_{moment}" for sort in SORTS for moment in ("enter", "stay", "exit"))
_DEAF = frozenset[str]()
_entity_of = attrgetter("entity")


class Listener(ABC):  # noqa: B024
    """Counts every class that defines one of the messages as its subclass, for `world.components`."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        return any(hasattr(other, message) for message in MESSAGES)


Key: TypeAlias = tuple[str, int]  # The kind of contact, and the other body.


class Touch:
    """One listening body's side of a collision or an overlap."""

    __slots__ = ("after", "hit", "over", "told")

    def __init__(self, hit: ColliderHit, told: bool = False) -> None:
        self.hit = hit
        self.told = told  # Its enter message was sent, so an exit must follow.
        self.over = False  # It has ended: an enter or a stay that is still queued is dropped...
        # ...unless this, the other side, was sent its enter: a bullet that is destroyed on impact still does damage.
        self.after: Touch | None = None


class Message(NamedTuple):
    to: Entity
    sort: str
    moment: str
    touch: Touch


class Messages:
    def __init__(self, simulation: "Simulation") -> None:
        self.pairs: dict[str, set[Pair]] = {sort: set() for sort in SORTS}
        self.touches: dict[int, dict[Key, Touch | None]] = {}  # None on a side that does not listen.
        self.heard: dict[int, frozenset[str]] = {}  # The messages that each listening body defines.
        self.staying: set[int] = set()
        self._simulation = simulation
        self._marks: tuple[list[int], list[Entity]] = [], []  # Listeners' ids, as dataclasses compare by value.
        self._scripts: list[object] = []  # Kept alive, so that no other object reuses one of those ids.
        self._newcomers: set[int] = set()
        self._queue: deque[Message] = deque()
        self._delivering = False
        self._listeners_version = 0

    def find_listeners(self) -> None:
        """Notice scripts that were added to, or taken from, entities that already had a body."""
        world = self._simulation.app.world
        if (version := world.components_version(Listener)) == self._listeners_version:
            return
        self._listeners_version = version
        scripts: list[Any] = world.components(Listener)
        marks = list(map(id, scripts)), list(map(_entity_of, scripts))
        before, now = (dict.fromkeys(zip(*each, strict=True)) for each in (self._marks, marks))
        self._scripts, self._marks = scripts, marks
        for _, entity in [key for key in before | now if key not in before or key not in now]:
            if entity.alive:
                entity.send("_on_listeners_changed")

    @staticmethod
    def heard_by(entity: Entity) -> frozenset[str]:
        listeners = entity.get_all(Listener)
        return frozenset([name for one in listeners for name in MESSAGES if hasattr(one, name)]) if listeners else _DEAF

    def listen(self, slot: int, heard: frozenset[str]) -> None:
        self.heard.pop(slot, None)
        self.staying.discard(slot)
        if heard:
            self.heard[slot] = heard
            self._newcomers.add(slot)
            if any(message.endswith("stay") for message in heard):
                self.staying.add(slot)

    def forget(self, slot: int) -> None:
        """End every touch of a body that is leaving."""
        for sort, other in list(self.touches.get(slot, ())):
            self._end(sort, (min(slot, other), max(slot, other)))
        self.heard.pop(slot, None)
        self.staying.discard(slot)

    def collect(self) -> None:
        """Queue this step's messages. All are computed before any script can change the world."""
        simulation = self._simulation
        if not (self.heard or self.touches):
            return
        now: dict[str, Set[Pair]] = {"collision": simulation.solver.touching(), "trigger": self._overlapping()}
        begun: list[tuple[str, Pair]] = []
        for sort, known in self.pairs.items():
            if now[sort] != known:
                for pair in sorted(known - now[sort]):
                    self._end(sort, pair)
                begun += [(sort, pair) for pair in sorted(now[sort] - known)]
        for slot in sorted(self.staying & self.touches.keys()):
            for (sort, other), touch in self.touches[slot].items():
                if touch is not None and f"on_{sort}_stay" in self.heard[slot]:
                    touch.hit = self._hit(sort, slot, other)
                    self._post(slot, sort, "stay", touch)
        for sort, (first, second) in begun:
            self.pairs[sort].add((first, second))
            earlier, later = self._begin(sort, first, second), self._begin(sort, second, first)
            if later is not None:
                later.after = earlier
        for slot in sorted(self._newcomers):
            for sort, other in [key for key, touch in self.touches.get(slot, {}).items() if touch is None]:
                self._begin(sort, slot, other)
        self._newcomers.clear()

    def deliver(self) -> None:
        """Send what is queued. Messages that a script causes wait until it returns."""
        if self._delivering or not self._queue:
            return
        self._delivering = True
        try:
            with self._simulation.app.dispatcher as dispatcher:
                while self._queue:
                    _send(dispatcher, *self._queue.popleft())
        finally:
            self._delivering = False
            self._queue.clear()

    def _overlapping(self) -> Set[Pair]:
        simulation = self._simulation
        if simulation.mirror:
            heard = {message for kinds in set(self.heard.values()) for message in kinds}
            if not any("trigger" in message for message in heard):
                return set()
            simulation.space().detect()
        return simulation.space().overlapping()

    def _begin(self, sort: str, slot: int, other: int) -> Touch | None:
        listens = any(sort in message for message in self.heard.get(slot, ()))
        touch = Touch(self._hit(sort, slot, other)) if listens else None
        self.touches.setdefault(slot, {})[sort, other] = touch
        if touch is not None:
            self._post(slot, sort, "enter", touch)
        return touch

    def _end(self, sort: str, pair: Pair) -> None:
        self.pairs[sort].remove(pair)
        for slot, other in (pair, pair[::-1]):
            touch = self.touches[slot].pop((sort, other))
            if not self.touches[slot]:
                del self.touches[slot]
            if touch is not None:
                touch.over = True
                self._post(slot, sort, "exit", touch)

    def _post(self, slot: int, sort: str, moment: str, touch: Touch) -> None:
        self._queue.append(Message(self._simulation.bodies[slot].entity, sort, moment, touch))

    def _hit(self, sort: str, slot: int, other: int) -> ColliderHit:
        bodies, pair = self._simulation.bodies, (min(slot, other), max(slot, other))
        point, normal, impulse, parts = (self._contact if sort == "collision" else self._overlap)(pair)
        if slot > other:
            normal, parts = -normal, parts[::-1]
        own, theirs = bodies[slot]._collider_of(parts[0]), bodies[other]._collider_of(parts[1])
        return ColliderHit(bodies[other].entity, freeze(point), freeze(normal), impulse, own, theirs)

    def _contact(self, pair: Pair) -> tuple[vec3, vec3, float, list[int]]:
        point, normal, impulse = self._simulation.solver.contact(*pair)
        parts = []
        for slot in pair:
            solid = [index for index, part in enumerate(self._simulation.specs[slot].parts) if not part.sensor]
            parts.append(solid[0] if len(solid) == 1 else self._nearest(point, slot, solid)[0])
        return point, normal, impulse, parts

    def _overlap(self, pair: Pair) -> tuple[vec3, vec3, float, list[int]]:
        """An overlap has no contact, so its point is the other body's nearest point to the centre of the sensor."""
        simulation = self._simulation
        space = simulation.space()
        parts = [space.owners[handle][1] for handle in space.sensed.by_bodies[pair][0]]
        placed = [
            (simulation.specs[slot].parts[part], simulation.poses.pose(slot))
            for slot, part in zip(pair, parts, strict=True)
        ]
        middles = [position + rotation * part.position for part, (position, rotation) in placed]
        visitor = int(placed[0][0].sensor)
        point = self._nearest(middles[1 - visitor], pair[visitor], [parts[visitor]])[1]
        apart = middles[0] - middles[1]
        return point, glm.normalize(apart) if glm.length2(apart) > 0 else UP, 0.0, parts

    def _nearest(self, point: vec3, slot: int, parts: list[int]) -> tuple[int, vec3]:
        """Which of some parts of a body is nearest to `point`, and where."""
        found = SpaceQuery.of_parts(self._simulation.space(), {(slot, part) for part in parts}).nearest(point)
        return (min(parts), point) if found is None else (found[0][1], found[1])


def _send(dispatcher: Dispatcher, to: Entity, sort: str, moment: str, touch: Touch) -> None:
    owed = moment == "exit" or (moment == "enter" and touch.after is not None and touch.after.told)
    if touch.over and not owed:
        return
    if moment == "enter":
        touch.told = True
    if touch.told:
        dispatcher.send(to, f"on_{sort}_{moment}", touch.hit._replace(impulse=0.0) if moment == "exit" else touch.hit)

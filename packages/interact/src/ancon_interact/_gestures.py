"""From pointers' samples to enters, exits, clicks and drags."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pyglm import glm

from ancon import ZERO, App, Component, Entity, freeze, vec3
from ancon_interact._events import MESSAGES, Drag, EventKind, PointerEvent
from ancon_interact._rays import on_plane
from ancon_scene import Hit, Pointer, PointerAim, PointerSample, Ray, Scene

_DRAG_MESSAGES = (MESSAGES["drag_start"], MESSAGES["drag"], MESSAGES["drag_end"])
_CURSOR_TOLERANCE = 3.0  # Pixels that the cursor may move during a click.
_RAY_TOLERANCE = 0.015  # The same for a hand, which shakes more, as a fraction of the distance.


@dataclass(slots=True)
class _Contact:
    """A pointer on a target."""

    target: Entity
    hit: Hit
    aim: PointerAim


@dataclass(slots=True)
class _Track:
    pointer: Pointer
    hover: _Contact | None = None
    press: _Contact | None = None
    drag: Drag | None = None
    point: vec3 = ZERO  # Where the drag has got to.
    ray: Ray | None = None  # The pointer's last ray.


class Gestures:
    """`app[Gestures]`: tells behaviours what each `Pointer` does to their entity, before `update`."""

    plugin = "interact"

    def __init__(self, app: App) -> None:
        self._scene = app[Scene]
        self._tracks: dict[int, _Track] = {}  # By the pointer's id.
        self._events: list[PointerEvent] = []
        self._dispatcher = app.dispatcher

    @property
    def events(self) -> Sequence[PointerEvent]:
        """All that happened in this frame, in order, also to entities with no callback."""
        return tuple(self._events)

    def hovered(self, pointer: Pointer) -> Entity | None:
        """The target that `pointer` was last found on."""
        track = self._tracks.get(id(pointer))
        return track.hover.target if track and track.hover and track.hover.target.alive else None

    def _update(self, dt: float) -> None:
        self._events = []
        running = {id(pointer): pointer for pointer in self._scene.running(Pointer)}
        for key in [key for key in self._tracks if key not in running]:
            self._follow(self._tracks.pop(key), PointerSample(cast=True, released=True))
        for key, pointer in running.items():
            if pointer.attached and pointer.enabled and pointer.entity.alive:  # An earlier one's callback may end it.
                self._follow(self._tracks.setdefault(key, _Track(pointer)), pointer.sample())

    def _follow(self, track: _Track, sample: PointerSample) -> None:
        hit, aim = sample.hit, sample.aim
        track.ray = aim.ray if aim else track.ray
        if sample.cast:
            found = hit is not None and hit.entity.alive
            self._hover(track, _Contact(_target(hit.entity), hit, aim) if hit and aim and found else None)
        if track.press and not _usable(track.press.target):
            self._release(track, may_click=False)
        elif track.press and sample.pressed:  # It came up and went down again within the frame.
            self._release(track, may_click=True)
        if sample.pressed and track.hover:
            track.press = track.hover
            self._send_event("down", track, track.press)
        elif track.press and aim:
            self._move(track, track.press, aim)
        if track.press and not sample.down:
            self._release(track, may_click=True)

    def _hover(self, track: _Track, contact: _Contact | None) -> None:
        before, track.hover = track.hover, contact
        if (before and before.target) is not (contact and contact.target):
            if before:
                self._send_event("exit", track, before)
            if contact:
                self._send_event("enter", track, contact)

    def _move(self, track: _Track, press: _Contact, aim: PointerAim) -> None:
        if track.drag is None:
            if not (_passed_threshold(press, aim) and _listens(press.target, _DRAG_MESSAGES)):
                return
            track.point = press.hit.point
            track.drag = Drag(press.hit.point, -press.aim.ray.direction, track.pointer.drag)
            self._send_event("drag_start", track, press, ray=press.aim.ray)
        if press.hit.overlay:
            point = None if aim.screen is None else vec3(aim.screen.x, aim.screen.y, 0)
        elif track.drag.policy == "plane":
            point = on_plane(aim.ray, track.drag.start, track.drag.normal)
        else:
            point = track.hover.hit.point if track.hover and track.hover.target is press.target else None
        if aim.ray != press.aim.ray or (point is not None and point != track.point):
            press.aim, delta = aim, ZERO if point is None else point - track.point
            track.point = track.point if point is None else point
            if point is not None or track.drag.policy == "plane":  # Some, such as gizmos, need only the ray.
                self._send_event("drag", track, press, delta=delta)

    def _release(self, track: _Track, *, may_click: bool) -> None:
        press, dragged, track.press = track.press, track.drag is not None, None
        assert press is not None
        if dragged:
            self._send_event("drag_end", track, press)
        track.drag = None
        over = track.hover if track.hover and track.hover.target is press.target else None
        self._send_event("up", track, over or press)
        if over and may_click and not dragged:
            self._send_event("click", track, over)

    def _send_event(
        self, kind: EventKind, track: _Track, contact: _Contact, *, delta: vec3 = ZERO, ray: Ray | None = None
    ) -> None:
        drag, hit = track.drag if kind.startswith("drag") else None, contact.hit
        event = PointerEvent(
            *(kind, track.pointer, contact.target, hit.entity, freeze(track.point if drag else hit.point)),
            *(hit.normal, ray or track.ray or contact.aim.ray, freeze(delta), drag),
        )
        self._events.append(event)
        self._dispatcher.send(contact.target, MESSAGES[kind], event)


def _usable(entity: Entity) -> bool:
    return entity.alive and entity.active_in_hierarchy


def _listens(entity: Entity, messages: Collection[str]) -> bool:
    return any(each.enabled and hasattr(each, name) for each in entity.get_all(Component) for name in messages)


def _target(hit: Entity) -> Entity:
    """The nearest entity at or above the hit that handles pointers. A model's script is on its root, while the ray hits
    a node.
    """
    entity: Entity | None = hit
    while entity is not None and not _listens(entity, MESSAGES.values()):
        entity = entity.parent
    return entity or hit


def _passed_threshold(press: _Contact, aim: PointerAim) -> bool:
    if aim.screen is not None and press.aim.screen is not None and aim.screen != press.aim.screen:
        return glm.distance(aim.screen, press.aim.screen) >= _CURSOR_TOLERANCE
    reach = press.hit.distance
    return glm.distance(aim.ray.at(reach), press.aim.ray.at(reach)) > _RAY_TOLERANCE * reach

"""Pointer events."""

from typing import Literal, NamedTuple, TypeAlias

from ancon import Entity, check, vec3
from ancon_scene import Pointer, Ray

EventKind: TypeAlias = Literal["enter", "exit", "down", "up", "click", "drag_start", "drag", "drag_end"]
MESSAGES: dict[EventKind, str] = {
    "enter": "on_pointer_enter",
    "exit": "on_pointer_exit",
    "down": "on_pointer_down",
    "up": "on_pointer_up",
    "click": "on_pointer_click",
    "drag_start": "on_drag_start",
    "drag": "on_drag",
    "drag_end": "on_drag_end",
}


class Drag:
    """How one drag follows its pointer. Change it in `on_drag_start` to choose for that gesture."""

    __slots__ = ("_normal", "_policy", "_start")

    policy = check.Field(check.choice, options=("plane", "contact"))
    """Initially the pointer's `drag`."""
    normal = check.Field(check.direction)
    """The normal of the plane through `start`. At first it faces the pointer; `UP` drags along the ground."""

    def __init__(self, start: vec3, normal: vec3, policy: str) -> None:
        self._start, self.normal, self.policy = start, normal, policy

    @property
    def start(self) -> vec3:
        """The point of the world that was pressed."""
        return vec3(self._start)


class PointerEvent(NamedTuple):
    """The argument of every pointer message, in world space. On an overlay, points are the window's pixels."""

    kind: EventKind
    """Which gesture it is."""
    pointer: Pointer
    """The pointer that made it."""
    target: Entity
    """The receiver: the nearest entity, at or above the one that was hit, that has a pointer callback."""
    entity: Entity
    """What was hit."""
    point: vec3
    """Where it was hit; in a drag, the point's current position."""
    normal: vec3
    """A unit vector out of the surface that was hit."""
    ray: Ray
    """Where the pointer points now."""
    delta: vec3
    """How far a drag has moved since its last event."""
    drag: Drag | None
    """The drag that it is part of, or None."""

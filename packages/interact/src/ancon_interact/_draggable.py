"""A ready-made behaviour for dragging an entity."""

from ancon import Behaviour, Vec3Like, check, engine_hook
from ancon_interact._events import Drag, PointerEvent


class Draggable(Behaviour):
    """Lets a pointer drag its entity. Only one pointer can drag it at a time."""

    __slots__ = ("_drag", "_normal")
    plugin = "interact"

    normal = check.Field(check.optional(check.direction))
    """The normal of the plane that it moves in: `UP` slides it along the ground. With None, the plane faces the
    pointer.
    """

    def __init__(self, normal: Vec3Like | None = None) -> None:
        self.normal = normal
        self._drag: Drag | None = None

    @property
    def dragging(self) -> bool:
        """Whether a pointer is dragging it."""
        return self._drag is not None

    def on_drag_start(self, event: PointerEvent) -> None:
        if self._drag is None and event.drag is not None:
            # The entity moves with the point, so the "contact" policy would feed back and run away.
            self._drag, event.drag.policy = event.drag, "plane"
            if self.normal is not None:
                event.drag.normal = self.normal

    def on_drag(self, event: PointerEvent) -> None:
        if event.drag is self._drag:
            self.transform.world_position += event.delta

    def on_drag_end(self, event: PointerEvent) -> None:
        if event.drag is self._drag:
            self._drag = None

    @engine_hook
    def on_disable(self) -> None:
        self._drag = None

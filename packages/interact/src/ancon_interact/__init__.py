"""Mesh picking, gestures and gizmos: what pointers do to the world."""

from ancon_interact._draggable import Draggable
from ancon_interact._events import Drag, PointerEvent
from ancon_interact._gestures import Gestures
from ancon_interact._gizmo.gizmo import Gizmo

__all__ = ["Drag", "Draggable", "Gestures", "Gizmo", "PointerEvent"]

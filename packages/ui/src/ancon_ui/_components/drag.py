"""Drag and drop: elements that can be dragged, and those that they can be dropped on."""

from collections.abc import Callable
from typing import Any

from ancon import check, disallow_multiple
from ancon_ui._components.drawable import Drawable
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._values import callback


@disallow_multiple
class DragSource(Drawable):
    """Dragging its element carries a copy of its picture to a `DropTarget`. The element itself stays where it is."""

    __slots__ = ("_carriers", "_on_end", "data")
    blocks_pointer = True

    on_end = check.Field(callback)
    """Called when a drag of it ends, after any `on_drop`, with the target's entity or None."""

    def __init__(self, data: Any = None, *, on_end: Callable[..., object] | None = None) -> None:
        self.data = data
        """The data that a target is given. None means the source's own entity."""
        self.on_end, self._carriers = on_end, 0

    @property
    def dragging(self) -> bool:
        """Whether a pointer is dragging it."""
        return self._carriers > 0

    def _join(self, node: Node) -> None:
        super()._join(node)
        node.drag_source = self


@disallow_multiple
class DropTarget(Drawable):
    """Accepts drops on its element or a descendant, and is outlined while a drag is over it."""

    __slots__ = ("_accepts", "_hoverers", "_on_drop")
    blocks_pointer = True

    on_drop = check.Field(callback)
    """Called with the source's data."""
    accepts = check.Field(callback)
    """Called with the data when a drag enters, and returns whether it may be dropped here. None accepts everything."""

    def __init__(
        self, on_drop: Callable[[Any], object] | None = None, *, accepts: Callable[[Any], object] | None = None
    ) -> None:
        self.on_drop, self.accepts, self._hoverers = on_drop, accepts, 0

    @property
    def hovered(self) -> bool:
        """Whether something that it accepts is held over it."""
        return self._hoverers > 0

    def paint(self, painter: Painter) -> None:
        if self.hovered:
            painter.rect(painter.theme.focus, radius=painter.theme.radius, border=painter.theme.text_size / 10)

    def _join(self, node: Node) -> None:
        super()._join(node)
        node.drop_target = self

"""One drag of a `DragSource`, from the press to the drop."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ancon_ui._input.events import CallbackQueue
from ancon_ui._paint.painter import Painter
from ancon_ui._tree.node import Node
from ancon_ui._tree.popup import Popup
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import Box, Point

if TYPE_CHECKING:
    from ancon_ui._components.drag import DragSource, DropTarget

_DRAG_THRESHOLD = {
    "overlay": 0.25,
    "world": 1.0,
}  # In text sizes: how far the pointer may move before a click becomes a drag.
_GHOST_OPACITY = 0.8


class DragDrop:
    def __init__(self, tree: UiTree, node: Node, source: "DragSource", began: Point) -> None:
        self.node = node
        self._tree, self._source, self._began = tree, source, began
        self._app, self._data = source.app, source.entity if source.data is None else source.data
        self._ghost: _Ghost | None = None
        self._target: DropTarget | None = None
        self._accepted: dict[Node, bool] = {}  # Whether each target that it is over accepts it.

    @classmethod
    def begin(cls, tree: UiTree, pressed: Node, point: Point) -> "DragDrop | None":
        """Start a drag. A slider or a scroll view keeps its own drags, even inside a source."""
        for node in pressed.lineage():
            if node.drag_source:
                return cls(tree, node, node.drag_source, point)
            if node.widget and node.widget._takes_drags:
                break
        return None

    @property
    def lifted(self) -> bool:
        return self._ghost is not None

    @property
    def possible(self) -> bool:
        node, widget = self.node, self.node.widget
        return not node.gone and node.drag_source is self._source and (widget is None or widget._usable())

    def move(self, point: Point, over: Node | None) -> None:
        surface = self.node.surface
        if self._ghost is None:
            if math.dist(point, self._began) <= _DRAG_THRESHOLD[surface.canvas.space] * surface.theme.text_size:
                return
            self._ghost = _Ghost(self._tree, self.node, self._began)
            self._source._carriers += 1
        self._ghost.point = point
        targets = [node for node in over.lineage() if node.drop_target and node is not self.node] if over else []
        self._accepted = {node: self._accepted[node] if node in self._accepted else self._ask(node) for node in targets}
        self._hover(next((node.drop_target for node in targets if self._accepted[node]), None))

    def end(self, *, dropped: bool) -> None:
        if self._ghost is None:
            return
        source, target, events = self._source, self._target if dropped else None, self._app[CallbackQueue]
        self._ghost.close()
        self._hover(None)
        source._carriers -= 1
        if target and target.attached and target.on_drop:
            events.post(target, target.on_drop, (self._data,))
        if source.attached and source.on_end:
            events.post(source, source.on_end, (target.entity if target and target.attached else None,))

    def _ask(self, node: Node) -> bool:
        target, answers = node.drop_target, []
        accepts: Callable[..., object] | None = target.accepts if target else None
        if target is None or accepts is None:
            return True
        self._app.dispatcher.call(target, lambda: answers.append(accepts(self._data)))
        return any(answers)

    def _hover(self, target: "DropTarget | None") -> None:
        if target is not self._target:
            for each, change in ((self._target, -1), (target, 1)):
                if each is not None:
                    each._hoverers += change
                    each.refresh()
            self._target = target


class _Copy:
    """Paints a copy of an element, and blocks no pointer."""

    blocks_pointer = False

    def __init__(self, node: Node) -> None:
        self._node = node

    def paint(self, painter: Painter) -> None:
        for drawable in () if self._node.gone else self._node.drawables:
            drawable.paint(painter)


class _Ghost(Popup):
    blocks_pointer = False

    def __init__(self, tree: UiTree, owner: Node, grip: Point) -> None:
        super().__init__(tree, owner)
        left, top, right, bottom = owner.outline(owner.width, owner.height)
        self.point, self.node.fade = grip, _GHOST_OPACITY
        self._corner = (left + right - owner.width) / 2 - grip[0], (top + bottom - owner.height) / 2 - grip[1]
        self._copies: dict[Node, Node] = {}
        for node in owner.subtree():
            copy = self.add_node([_Copy(node)], self._copies.get(node.parent or node, self.node))
            copy.rect, self._copies[node] = node.rect, copy

    def box(self) -> Box:
        return self.point[0] + self._corner[0], self.point[1] + self._corner[1], self.owner.width, self.owner.height

    def paint(self, painter: Painter) -> None:
        pass

    def follow(self) -> None:
        super().follow()
        for node, copy in self._copies.items() if self.is_open else ():
            box = (0, 0, node.width, node.height) if node is self.owner else node.box
            self.tree.layout.place(copy, box or (0, 0, 0, 0))

"""One entity on a canvas."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ancon import Entity
from ancon_ui._paint.batch import Painted
from ancon_ui._values import FARTHEST, Box

if TYPE_CHECKING:
    from ancon_ui._components.drag import DragSource, DropTarget
    from ancon_ui._components.drawable import Drawable
    from ancon_ui._components.groups import Group
    from ancon_ui._components.rect import RectTransform
    from ancon_ui._components.tooltip import Tooltip
    from ancon_ui._tree.placing import Content
    from ancon_ui._tree.popup import Popup
    from ancon_ui._tree.surface import CanvasState
    from ancon_ui._widgets.scroll import ScrollView
    from ancon_ui._widgets.widget import Widget

Matrix = tuple[float, float, float, float, float, float]  # x' = [0] x + [2] y + [4], and y' = [1] x + [3] y + [5].
EVERYWHERE: Box = (-10 * FARTHEST, -10 * FARTHEST, 10 * FARTHEST, 10 * FARTHEST)
NOT_PAINTED = (0.0, 0.0, -1.0, 1.0, False)
_MAX_MEASUREMENTS = 4


class Node(Painted):
    """Places are in canvas units, with y down. `Layout` and `placing` keep the fields up to date."""

    __slots__ = (
        *("entity", "surface", "parent", "depth", "children", "gone", "_descendants"),
        *("rect", "drawables", "group", "scroller", "widget", "fixed_width", "fixed_height", "grow"),
        *("tooltip", "drag_source", "drop_target", "popup", "fade"),
        *("box", "width", "height", "matrix", "clip", "inner_clip", "bounds", "inner_size", "opacity", "hidden"),
        *("content", "parked", "state", "paint_size", "_measurements", "_forgetful"),
    )

    def __init__(self, entity: Entity, surface: "CanvasState", parent: "Node | None") -> None:
        super().__init__()
        self.entity, self.surface, self.parent = entity, surface, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: list[Node] = []
        self.gone = False
        self._descendants: list[Node] | None = None

        self.rect: RectTransform | None = None  # Only a canvas's own node may have none.
        self.drawables: list[Drawable] = []
        self.group: Group | None = None
        self.scroller: ScrollView | None = None
        self.widget: Widget | None = None
        self.tooltip: Tooltip | None = None
        self.drag_source: DragSource | None = None
        self.drop_target: DropTarget | None = None
        # The popup that it belongs to, if any. It is then not among its parent's children.
        self.popup: Popup | None = None
        self.fade = 1.0  # Its opacity, if it has no `RectTransform`.
        self.fixed_width: float | None = None  # None where its content or its group decides.
        self.fixed_height: float | None = None
        self.grow = 0.0

        self.box: Box | None = None  # In its parent.
        self.width = self.height = 0.0
        self.matrix: Matrix = (1, 0, 0, 1, 0, 0)
        self.clip = self.inner_clip = self.bounds = EVERYWHERE  # Edges: of itself, its children, and what shows.
        self.inner_size: tuple[float, float] | None = None  # The part that its children show in, if it clips them.
        self.opacity = 1.0
        self.hidden = False
        self.content: Content | None = None  # A scroll view's.
        self.parked = False  # So far outside its scroll view that it is not repositioned.
        self.state: object = None  # Everything that its children's positions depend on.
        self.paint_size = NOT_PAINTED  # Its painter's size, layout width, density and snapping.

        # Cached measurements: its content's width, and its height by width.
        self._measurements: dict[float | None, float] = {}
        self._forgetful = False

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def subtree(self) -> list["Node"]:
        """In drawing order."""
        if self._descendants is None:
            found: list[Node] = []
            for child in self.children:
                if child.children:
                    found += child.subtree()
                else:
                    found.append(child)
            self._descendants = found
        return [self, *self._descendants]

    def set_children(self, children: list["Node"]) -> None:
        self.children = children
        for node in self.lineage():
            node._descendants = None

    def to_local(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, across, down = self.matrix
        x, y, area = x - across, y - down, (a * d - b * c) or 1e-30
        return (d * x - c * y) / area, (a * y - b * x) / area

    def contains(self, x: float, y: float) -> bool:
        x, y = self.to_local(x, y)
        return 0 <= x < self.width and 0 <= y < self.height

    def outline(self, width: float, height: float) -> Box:
        """The bounding box, on the canvas, of this part of it, however it is rotated."""
        a, b, c, d, x, y = self.matrix
        if not (b or c) and a > 0 and d > 0:
            return x, y, x + a * width, y + d * height
        xs, ys = (0, a * width, c * height, a * width + c * height), (0, b * width, d * height, b * width + d * height)
        return x + min(xs), y + min(ys), x + max(xs), y + max(ys)

    # Sizes

    def read_size(self) -> bool:
        """Copy what a group needs from its `RectTransform`. Returns whether that has changed."""
        rect, before = self.rect, (self.fixed_width, self.fixed_height, self.grow)
        (width, height), grow = (rect._size, rect._grow) if rect else ((None, None), 0.0)
        now = 0.0 if width and width < 0 else width, 0.0 if height and height < 0 else height, grow
        self.fixed_width, self.fixed_height, self.grow = now
        return now != before

    def wanted_width(self) -> float:
        size = self._measurements.get(None) if self.fixed_width is None else self.fixed_width
        return self._cached_measure(None) if size is None else size

    def wanted_height(self, width: float) -> float:
        size = self._measurements.get(width) if self.fixed_height is None else self.fixed_height
        return self._cached_measure(width) if size is None else size

    def remeasure(self) -> bool:
        """Measure again after its content changed. Returns whether any size that it reported is now wrong."""
        if self._forgetful or any(self._measure(width) != answer for width, answer in self._measurements.items()):
            self._measurements, self._forgetful = {}, False
            return True
        return False

    def _cached_measure(self, width: float | None) -> float:
        if len(self._measurements) >= _MAX_MEASUREMENTS:
            self._measurements, self._forgetful = {}, True
        answer = self._measurements[width] = self._measure(width)
        return answer

    def _measure(self, width: float | None) -> float:
        axis = 0 if width is None else 1
        sizes = [part._measured(width)[axis] for part in self.drawables]
        if self.group is not None:
            across, down = self.scroller._gutter() if self.scroller else (0, 0)
            if width is None:
                sizes.append(self.group._width(self.children) + across)
            else:
                sizes.append(self.group._height(self.children, max(width - across, 0)) + down)
        return max((0.0, *sizes))

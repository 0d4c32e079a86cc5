"""One entity on a canvas."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ancon import Entity
from ancon_ui._paint.quads import Stroke
from ancon_ui._values import FARTHEST, Box

if TYPE_CHECKING:
    from ancon_ui._components.drawable import Drawable
    from ancon_ui._components.groups import Group
    from ancon_ui._components.rect import RectTransform
    from ancon_ui._tree.surface import Surface
    from ancon_ui._widgets.scroll import ScrollView
    from ancon_ui._widgets.widget import Widget

Matrix = tuple[float, float, float, float, float, float]  # x' = [0] x + [2] y + [4], and y' = [1] x + [3] y + [5].
EVERYWHERE: Box = (-10 * FARTHEST, -10 * FARTHEST, 10 * FARTHEST, 10 * FARTHEST)
_MOST_ANSWERS = 4


class Node:
    """Places are in canvas units, with y down. `Surface` and `placing` keep the fields up to date."""

    def __init__(self, entity: Entity, surface: "Surface", parent: "Node | None") -> None:
        self.entity, self.surface, self.parent = entity, surface, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: list[Node] = []
        self.index = 0  # In drawing order.
        self.gone = False

        self.rect: RectTransform | None = None  # Only a canvas's own node may have none.
        self.drawables: list[Drawable] = []
        self.group: Group | None = None
        self.scroller: ScrollView | None = None
        self.widget: Widget | None = None

        self.width = self.height = 0.0
        self.matrix: Matrix = (1, 0, 0, 1, 0, 0)
        self.clip = self.inner_clip = self.bounds = EVERYWHERE  # Edges: of itself, its children, and what shows.
        self.inner_size: tuple[float, float] | None = None  # The part that its children show in, if it clips them.
        self.opacity = 1.0
        self.layout: tuple[list[Box], float, float] | None = None  # A scroll view's boxes and content, unscrolled.
        self.parked = False  # So far out of its scroll view's sight that it is not moved along.
        self.state: object = None  # All that its children's places follow from.

        self.easel = (0.0, 0.0, 0.0, 1.0, False)  # Its painter's size, layout width, density and snapping.
        self.strokes: list[Stroke] = []
        self.placing: tuple[float, ...] = ()
        self.hidden = False

        self._answers: dict[float | None, float] = {}  # Its content's width, and its height by width.
        self._forgetful = False

    def lineage(self) -> Iterator["Node"]:
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def subtree(self) -> Iterator["Node"]:
        """In drawing order."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def to_local(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, across, down = self.matrix
        x, y, area = x - across, y - down, (a * d - b * c) or 1e-30
        return (d * x - c * y) / area, (a * y - b * x) / area

    def contains(self, x: float, y: float) -> bool:
        x, y = self.to_local(x, y)
        return 0 <= x < self.width and 0 <= y < self.height

    def outline(self, width: float, height: float) -> Box:
        """The canvas's edges around this much of it, however it is turned."""
        a, b, c, d, x, y = self.matrix
        if not (b or c) and a > 0 and d > 0:
            return x, y, x + a * width, y + d * height
        xs, ys = (0, a * width, c * height, a * width + c * height), (0, b * width, d * height, b * width + d * height)
        return x + min(xs), y + min(ys), x + max(xs), y + max(ys)

    # Sizes

    def set_size(self, axis: int) -> float | None:
        """Its width (0) or height (1), unless its content or its group decides."""
        size = self.rect.size[axis] if self.rect else None
        return None if size is None else max(size, 0)

    def wanted_width(self) -> float:
        size = self.set_size(0)
        return self._answer(None) if size is None else size

    def wanted_height(self, width: float) -> float:
        size = self.set_size(1)
        return self._answer(width) if size is None else size

    def remeasure(self) -> bool:
        """Its content changed: whether any size that it gave out is now wrong."""
        if self._forgetful or any(self._measure(width) != answer for width, answer in self._answers.items()):
            self._answers, self._forgetful = {}, False
            return True
        return False

    def _answer(self, width: float | None) -> float:
        if width not in self._answers:
            if len(self._answers) >= _MOST_ANSWERS:
                self._answers, self._forgetful = {}, True
            self._answers[width] = self._measure(width)
        return self._answers[width]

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

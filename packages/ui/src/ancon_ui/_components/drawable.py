"""The base classes of an element's components, other than its `RectTransform`."""

import math

from ancon import Component, Vec2Like, check, engine_hook, require, vec2
from ancon_ui._components.canvas import Canvas
from ancon_ui._components.rect import RectTransform
from ancon_ui._paint.painter import Painter
from ancon_ui._text.typesetter import FontLike, height
from ancon_ui._theme import DEFAULT_THEME, Theme
from ancon_ui._tree.node import Node
from ancon_ui._tree.tree import UiTree


@require(RectTransform)
class Element(Component):
    """A component that draws in an entity's box, or lays out its children."""

    __slots__ = ()  # So that a class can extend both this and Behaviour.
    plugin = "ui"

    def refresh(self) -> None:
        """Measure and paint it again before the next frame is drawn. Assigning to a built-in field does this."""
        if self.attached and (node := (tree := self.app[UiTree]).nodes.get(self.entity)):
            tree.layout.content_changed(node)

    @engine_hook
    def on_enable(self) -> None:
        self.app[UiTree].components_changed(self.entity)

    @engine_hook
    def on_disable(self) -> None:
        self.app[UiTree].components_changed(self.entity)

    @property
    def _node(self) -> Node | None:
        return self.app[UiTree].nodes.get(self.entity)

    def _join(self, node: Node) -> None:
        raise NotImplementedError


class Drawable(Element):
    """Extend this to draw your own element: define `paint`, and call `refresh` when it should look different.

    Several on one entity draw in the order in which they were attached.
    """

    __slots__ = ()

    blocks_pointer: bool = False
    """Whether its box blocks pointers, so that clicks there do not reach the game."""

    @property
    def theme(self) -> Theme:
        """The theme of its canvas."""
        node = self._node
        canvas = node.surface.canvas if node else self.entity.get_in_parent(Canvas, include_inactive=True)
        return canvas.theme if canvas else DEFAULT_THEME

    def paint(self, painter: Painter) -> None:
        """Draw it. Called only when it is new, resized or refreshed."""

    def measure(self, width: float | None = None) -> Vec2Like:
        """The size that its content needs at that `width`, or with unlimited width if it is None. Used where a size is
        None.
        """
        return 0, 0

    def _join(self, node: Node) -> None:
        node.drawables.append(self)

    def _measured(self, width: float | None) -> vec2:
        try:
            size = self.measure(width)
            finite = type(size) is vec2 and math.isfinite(size.x + size.y)
            return size if finite else check.vec2(size, "What measure() returns")  # type: ignore[return-value]
        except Exception as error:
            error.add_note(f"Raised in {type(self).__name__}.measure on the entity {self.entity.name!r}.")
            raise

    def _text_extent(
        self,
        text: str,
        size: float | None = None,
        font: FontLike | None = None,
        width: float | None = None,
        spacing: float = 1.0,
    ) -> vec2:
        theme, setter = self.theme, self.app[UiTree].resources.typesetter
        size = size or theme.text_size
        faces = setter.faces(font or theme.font)
        lines = setter.lines(text, faces, math.inf if width is None else width / size)
        return vec2(max([line.width for line in lines]) * size, height(lines, faces, spacing) * size)

"""Rows, columns and grids, which place their entity's children."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, TypeAlias, get_args

from ancon import check, disallow_multiple
from ancon_ui._components.drawable import Element
from ancon_ui._tree.node import Node
from ancon_ui._values import Box, EdgesLike, Watched, edges, length

Justify: TypeAlias = Literal["start", "center", "end"]
CrossAlign: TypeAlias = Literal["start", "center", "end", "stretch"]
_SHARES = {"start": 0.0, "stretch": 0.0, "center": 0.5, "end": 1.0}


@disallow_multiple
class Group(Element):
    """The base of `Row`, `Column` and `Grid`. Its subclasses work within the padding."""

    __slots__ = ("_padding", "_spacing")

    spacing = Watched(length)
    """Canvas units between one child and the next."""
    padding = Watched(edges)
    """Padding around the children, in canvas units: one number, (across, down), or (left, top, right, bottom)."""

    def _join(self, node: Node) -> None:
        node.group = self

    def _width(self, children: list[Node]) -> float:
        return self._inner_width(children) + self.padding[0] + self.padding[2]

    def _height(self, children: list[Node], width: float) -> float:
        left, top, right, bottom = self.padding
        return self._inner_height(children, max(width - left - right, 0)) + top + bottom

    def _boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        left, top, right, bottom = self.padding
        boxes = self._inner_boxes(children, max(width - left - right, 0), max(height - top - bottom, 0))
        return [(x + left, y + top, width, height) for x, y, width, height in boxes] if left or top else boxes

    def _gaps(self, count: int) -> float:
        return self.spacing * max(count - 1, 0)

    def _inner_width(self, children: list[Node]) -> float:
        raise NotImplementedError

    def _inner_height(self, children: list[Node], width: float) -> float:
        raise NotImplementedError

    def _inner_boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        raise NotImplementedError


class Stack(Group):
    """What `Row` and `Column` share."""

    __slots__ = ("_align", "_justify")

    align = Watched(check.choice, options=get_args(CrossAlign))
    """Alignment across its direction. "stretch" fills the space with each child whose size on that axis is None."""
    justify = Watched(check.choice, options=get_args(Justify))
    """Alignment along its direction, when there is space left over and no child grows."""

    def _needed(self, children: list[Node], sizes: list[float]) -> float:
        """The total length at which every child's share is large enough for it."""
        grows = [child.grow for child in children]
        if any(grows):
            share = max(size / grow for size, grow in zip(sizes, grows, strict=True) if grow)
            sizes = [share * grow if grow else size for size, grow in zip(sizes, grows, strict=True)]
        return sum(sizes) + self._gaps(len(children))

    def _along(self, children: list[Node], sizes: list[float], room: float) -> Iterator[tuple[float, float]]:
        """Each child's start and length. In `sizes`, growing children have 0."""
        grows, spacing = [child.grow for child in children], self.spacing
        spare, total = max(room - sum(sizes) - self._gaps(len(children)), 0), sum(grows)
        if total:
            sizes = [spare * grow / total if grow else size for size, grow in zip(sizes, grows, strict=True)]
        first = 0.0 if total else spare * _SHARES[self.justify]
        return zip(accumulate([size + spacing for size in sizes], initial=first), sizes, strict=False)


class Row(Stack):
    """Lays its children out from left to right."""

    __slots__ = ()

    def __init__(
        self,
        *,
        spacing: float = 12.0,
        padding: EdgesLike = 0.0,
        align: CrossAlign = "center",
        justify: Justify = "start",
    ) -> None:
        self.spacing, self.padding, self.align, self.justify = spacing, padding, align, justify

    def _inner_width(self, children: list[Node]) -> float:
        return self._needed(children, [child.wanted_width() for child in children])

    def _inner_height(self, children: list[Node], width: float) -> float:
        spans = self._along(children, [0.0 if child.grow else child.wanted_width() for child in children], width)
        return max((child.wanted_height(size) for child, (_, size) in zip(children, spans, strict=True)), default=0)

    def _inner_boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        spans = self._along(children, [0.0 if child.grow else child.wanted_width() for child in children], width)
        boxes = []
        for child, (x, across) in zip(children, spans, strict=True):
            down = height if self.align == "stretch" and child.fixed_height is None else child.wanted_height(across)
            boxes.append((x, (height - down) * _SHARES[self.align], across, down))
        return boxes


class Column(Stack):
    """Lays its children out from top to bottom."""

    __slots__ = ()

    def __init__(
        self,
        *,
        spacing: float = 12.0,
        padding: EdgesLike = 0.0,
        align: CrossAlign = "stretch",
        justify: Justify = "start",
    ) -> None:
        self.spacing, self.padding, self.align, self.justify = spacing, padding, align, justify

    def _inner_width(self, children: list[Node]) -> float:
        return max((child.wanted_width() for child in children), default=0)

    def _inner_height(self, children: list[Node], width: float) -> float:
        return self._needed(children, list(map(Node.wanted_height, children, self._widths(children, width))))

    def _inner_boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        widths, share = self._widths(children, width), _SHARES[self.align]
        pairs = zip(children, widths, strict=True)
        spans = self._along(children, [0.0 if child.grow else child.wanted_height(at) for child, at in pairs], height)
        return [((width - across) * share, y, across, down) for across, (y, down) in zip(widths, spans, strict=True)]

    def _widths(self, children: list[Node], room: float) -> list[float]:
        if self.align == "stretch":
            return [room if child.fixed_width is None else child.fixed_width for child in children]
        return [
            min(child.wanted_width(), room) if child.fixed_width is None else child.fixed_width for child in children
        ]


class Grid(Group):
    """Lays its children out in columns of one width, row by row. A child with a size is centred in its cell."""

    __slots__ = ("_columns",)

    columns = Watched(check.integer, least=1, most=10_000)
    """How many cells make a row."""

    def __init__(self, columns: int, *, spacing: float = 12.0, padding: EdgesLike = 0.0) -> None:
        self.columns, self.spacing, self.padding = columns, spacing, padding

    def _inner_width(self, children: list[Node]) -> float:
        return max((child.wanted_width() for child in children), default=0) * self.columns + self._gaps(self.columns)

    def _inner_height(self, children: list[Node], width: float) -> float:
        heights = self._row_heights(children, self._cell(width))
        return sum(heights) + self._gaps(len(heights))

    def _inner_boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        cell, y, boxes = self._cell(width), 0.0, []
        for row, tall in enumerate(self._row_heights(children, cell)):
            for column, child in enumerate(children[row * self.columns : (row + 1) * self.columns]):
                across, down = _or(child.fixed_width, cell), _or(child.fixed_height, tall)
                boxes.append(
                    (column * (cell + self.spacing) + (cell - across) / 2, y + (tall - down) / 2, across, down)
                )
            y += tall + self.spacing
        return boxes

    def _cell(self, width: float) -> float:
        return max(width - self._gaps(self.columns), 0) / self.columns

    def _row_heights(self, children: list[Node], cell: float) -> list[float]:
        heights = [child.wanted_height(_or(child.fixed_width, cell)) for child in children]
        return [max(heights[first : first + self.columns]) for first in range(0, len(heights), self.columns)]


def _or(size: float | None, otherwise: float) -> float:
    return otherwise if size is None else size

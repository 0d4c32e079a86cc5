"""Rows, columns and grids, which place their entity's children."""

from collections.abc import Callable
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
    """Canvas units around them all: one number, (across, down), or (left, top, right, bottom)."""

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
        return [(x + left, y + top, width, height) for x, y, width, height in boxes]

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
    """Across its direction. "stretch" fills that room with each child whose size there is None."""
    justify = Watched(check.choice, options=get_args(Justify))
    """Along its direction, when there is room to spare and no child grows."""

    def _needed(self, children: list[Node], sizes: list[float]) -> float:
        """The length in which each child's share is enough for it."""
        pairs = list(zip(sizes, map(_grow, children), strict=True))
        share = max((size / grow for size, grow in pairs if grow), default=0)
        return sum(share * grow if grow else size for size, grow in pairs) + self._gaps(len(children))

    def _along(self, children: list[Node], wanted: Callable[[int], float], room: float) -> list[tuple[float, float]]:
        """Each child's start and length."""
        grows = list(map(_grow, children))
        sizes = [0.0 if grow else wanted(number) for number, grow in enumerate(grows)]
        spare, total = max(room - sum(sizes) - self._gaps(len(children)), 0), sum(grows)
        at, spacing, result = 0.0 if total else spare * _SHARES[self.justify], self.spacing, []
        for size, grow in zip(sizes, grows, strict=True):
            result.append((at, spare * grow / total if grow else size))
            at += result[-1][1] + spacing
        return result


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
        spans = self._along(children, lambda number: children[number].wanted_width(), width)
        return max((child.wanted_height(size) for child, (_, size) in zip(children, spans, strict=True)), default=0)

    def _inner_boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        spans, boxes = self._along(children, lambda number: children[number].wanted_width(), width), []
        for child, (x, across) in zip(children, spans, strict=True):
            down = height if self.align == "stretch" and child.set_size(1) is None else child.wanted_height(across)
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
        return self._needed(children, [child.wanted_height(self._across(child, width)) for child in children])

    def _inner_boxes(self, children: list[Node], width: float, height: float) -> list[Box]:
        widths, share = [self._across(child, width) for child in children], _SHARES[self.align]
        spans = self._along(children, lambda number: children[number].wanted_height(widths[number]), height)
        return [((width - across) * share, y, across, down) for across, (y, down) in zip(widths, spans, strict=True)]

    def _across(self, child: Node, room: float) -> float:
        size = child.set_size(0)
        return size if size is not None else room if self.align == "stretch" else min(child.wanted_width(), room)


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
                across, down = _or(child.set_size(0), cell), _or(child.set_size(1), tall)
                boxes.append(
                    (column * (cell + self.spacing) + (cell - across) / 2, y + (tall - down) / 2, across, down)
                )
            y += tall + self.spacing
        return boxes

    def _cell(self, width: float) -> float:
        return max(width - self._gaps(self.columns), 0) / self.columns

    def _row_heights(self, children: list[Node], cell: float) -> list[float]:
        heights = [child.wanted_height(_or(child.set_size(0), cell)) for child in children]
        return [max(heights[first : first + self.columns]) for first in range(0, len(heights), self.columns)]


def _grow(child: Node) -> float:
    return child.rect.grow if child.rect else 0.0


def _or(size: float | None, otherwise: float) -> float:
    return otherwise if size is None else size

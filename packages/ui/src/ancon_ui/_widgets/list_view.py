"""A virtualised list: only the rows in view exist."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ancon import ArgumentError, Entity, check, engine_hook
from ancon_ui._components.rect import RectTransform
from ancon_ui._input.focus import Focus
from ancon_ui._tree.node import Node
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import FARTHEST, Watched, callback, length
from ancon_ui._widgets.scroll import ScrollView

MAX_COUNT = 1_000_000_000  # Offsets are doubles, so rows this far down still fall on their pixels.
MAX_ROWS_IN_VIEW = 1000  # A list that was given no height must not make an entity for every item.


class ListView(ScrollView):
    """Scrolls through `count` rows of one height. Its entity's children are the rows: give it no others, nor a group.

    A row that leaves the view is filled again for one that comes into it, so keep the data outside the rows.
    """

    __slots__ = ("_count", "_fill_row", "_filled", "_first", "_make_row", "_row_height", "_rows", "_spacing")
    _reuses_children = True

    count = Watched(check.integer, least=0, most=MAX_COUNT, changed="refill")
    """How many rows there are. Changing it fills those in view again."""
    row_height = Watched(check.number, least=1, most=10_000, changed="refill")
    """In canvas units."""
    spacing = Watched(length, changed="refill")
    """Canvas units between one row and the next."""
    make_row = check.Field(callback)
    """Called with each new row, an entity with a `RectTransform`, to add its components and children."""
    fill_row = Watched(callback, changed="refill")
    """Called with a row and an index, to show that item in it."""

    def __init__(
        self,
        count: int = 0,
        *,
        make_row: Callable[[Entity], object] | None = None,
        fill_row: Callable[[Entity, int], object] | None = None,
        row_height: float = 48.0,
        spacing: float = 0.0,
        interactable: bool = True,
    ) -> None:
        super().__init__(interactable=interactable)
        self._rows: dict[int, Entity] = {}
        self._first = 0  # Rows are placed relative to this one, since a `RectTransform` has only float precision.
        self._filled: range | None = None
        self.count, self.row_height, self.spacing = count, row_height, spacing
        self.make_row, self.fill_row = make_row, fill_row

    def refill(self) -> None:
        """Fill the rows in view again before the next frame is drawn. Call it when the items have changed."""
        self._filled = None
        self.refresh()

    def scroll_to(self, index: int) -> None:
        """Scroll the least distance that brings that row into view."""
        top = check.integer(index, "The row's index", least=0, most=self.count - 1) * self._pitch
        node = self.app[UiTree].placed(self.entity) if self.attached else None
        self.offset = min(max(self._offset, top + self.row_height - (node.height if node else 0)), top)

    def index_of(self, entity: Entity) -> int | None:
        """The index that a row shows now, given the row or an entity below it; or None."""
        row: Entity | None = check.instance(entity, "The row", Entity)
        while row is not None and row.parent is not self.entity:
            row = row.parent
        return next((index for index, each in self._rows.items() if each is row), None)

    def load_state(self, state: Mapping[str, Any]) -> None:
        super().load_state(state)
        self.refill()

    @engine_hook
    def on_enable(self) -> None:
        super().on_enable()
        self._filled, self.app[UiTree].lists[id(self)] = None, self

    @engine_hook
    def on_disable(self) -> None:
        super().on_disable()
        self.app[UiTree].lists.pop(id(self), None)

    @property
    def _pitch(self) -> float:
        return self.row_height + self.spacing

    @property
    def _axis(self) -> int:
        return 1

    def _shift(self, node: Node, *content: float) -> tuple[float, float]:
        _, down = super()._shift(node, 0, max(self.count * self._pitch - self.spacing, 0))
        return 0, down - self._first * self._pitch

    def _fill(self) -> None:
        """Fill the visible rows, and one more on each side so that the focus has somewhere to go."""
        node, pitch = self._node, self._pitch
        if node is None:
            return
        first = max(int(self._offset / pitch) - 1, 0)
        wanted = range(first, min(math.ceil((self._offset + node.height) / pitch) + 1, self.count))
        if wanted == self._filled:
            return
        stale, self._filled, self._first = self._filled is None, wanted, first
        self._refuse_misuse(node, wanted)
        focused = self.app[Focus].widget
        kept = self.index_of(focused.entity) if focused else None  # Otherwise the focus would jump to another item.
        children = self.entity.children
        rows = self._rows = {
            index: row
            for index, row in self._rows.items()
            if (index in wanted or index == kept) and index < self.count and row in children
        }
        fresh = [index for index in wanted if index not in rows]
        spare = [row for row in reversed(children) if row not in rows.values()]
        for index in fresh:
            rows[index] = spare.pop() if spare else self._new_row()
        for row in spare:
            row.active = False
        for index, row in rows.items():
            row.active, rect = True, row[RectTransform]
            rect.position, rect.size = (0, min(max((first - index) * pitch, -FARTHEST), FARTHEST)), (0, self.row_height)
        self.app[UiTree].layout.scrolled(node)
        if self.fill_row is not None:
            for index in sorted(rows) if stale else fresh:
                self.app.dispatcher.call(self, self.fill_row, rows[index], index)

    def _new_row(self) -> Entity:
        rect = RectTransform(anchor_min=(0, 1), anchor_max=(1, 1), pivot=(0.5, 1))
        row = self.world.spawn("Row", rect, parent=self.entity)
        if self.make_row is not None:
            self.app.dispatcher.call(self, self.make_row, row)
        return row

    def _refuse_misuse(self, node: Node, wanted: range) -> None:
        if node.group is not None:
            raise ArgumentError(f"{self.entity.name!r} has a ListView, which places its own rows. Remove its group.")
        if len(wanted) > MAX_ROWS_IN_VIEW:
            raise ArgumentError(
                f"{self.entity.name!r} has {len(wanted):,} rows in view, and the most is {MAX_ROWS_IN_VIEW:,}. "
                "Make the list shorter, or its rows taller."
            )

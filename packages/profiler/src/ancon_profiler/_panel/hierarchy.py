"""The list of entities. Python runs for the lines in view, and for a fixed number of names while it filters."""

from collections.abc import Iterator

import numpy as np
from slimgui import imgui

from ancon import Entity, Rows, World
from ancon_profiler._panel.selection import Selection
from ancon_ui import gui

_NAMES_A_FRAME = 2000
_INDENT = 14  # Pixels a level.


class EntityList:
    """Which rows are listed: the tree as far as it is unfolded, or else those whose names hold `filter`."""

    def __init__(self, world: World) -> None:
        self.unfolded: set[Entity] = set()
        self.rows: Rows = np.zeros(0, np.intp)
        self.depths: Rows = self.rows
        self.parents = np.zeros(1, np.bool_)  # By row: whether it has children.
        self._table = world.table
        self._filter = ""
        self._search: Iterator[list[int]] | None = None
        self._searched = False

    def update(self, text: str) -> None:
        wanted = text.strip().casefold()
        if wanted != self._filter:
            self._filter, self._search, self._searched = wanted, None, False
        if wanted:
            self._continue_search()
        else:
            self._list_tree()

    def _list_tree(self) -> None:
        table = self._table
        rows = table.rows()
        parents = table.parents(rows)
        self.parents = np.bincount(parents, minlength=rows.max(initial=0) + 1) > 0
        self.rows = rows[parents == 0]
        self.depths = np.zeros(len(self.rows), np.intp)
        self.unfolded = {entity for entity in self.unfolded if entity.alive}
        for entity in sorted(self.unfolded, key=_depth):
            for at in np.flatnonzero(self.rows == entity.row).tolist():
                children = rows[parents == entity.row]
                self.rows = np.insert(self.rows, at + 1, children)
                self.depths = np.insert(self.depths, at + 1, np.full(len(children), self.depths[at] + 1))

    def _continue_search(self) -> None:
        """Continue the search. The first one shows partial results; later ones, after the world changes, show only when
        done.
        """
        if self._search is None:
            self._search, self._found = self._matches(self._table.rows()), np.zeros(0, np.intp)
        more = next(self._search, None)
        if more is None:
            self._search, self._searched = None, True
        else:
            self._found = np.concatenate((self._found, np.array(more, np.intp)))
        if more is None or not self._searched:
            self.rows, self.depths = self._found, np.zeros(len(self._found), np.intp)
            self.parents = np.zeros(0, np.bool_)

    def _matches(self, rows: Rows) -> Iterator[list[int]]:
        for start in range(0, len(rows), _NAMES_A_FRAME):
            entities = map(self._table.entity, rows[start : start + _NAMES_A_FRAME].tolist())
            yield [entity.row for entity in entities if entity and self._filter in entity.name.casefold()]


class HierarchyPanel:
    def __init__(self, world: World, selection: Selection) -> None:
        self._world, self._selection = world, selection
        self._outline = EntityList(world)
        self._text = ""

    def show(self) -> None:
        imgui.set_next_item_width(-1)
        self._text = gui.input_text("", self._text, hint=f"Filter {self._world.entity_count:,} entities", key="filter")
        outline = self._outline
        outline.update(self._text)
        imgui.begin_child("list")
        try:
            step, top = imgui.get_text_line_height_with_spacing(), imgui.get_cursor_pos_y()
            first = min(int(imgui.get_scroll_y() / step), len(outline.rows))
            shown = slice(first, first + int(imgui.get_window_height() / step) + 2)
            for line, (row, depth) in enumerate(
                zip(outline.rows[shown].tolist(), outline.depths[shown].tolist(), strict=True), first
            ):
                if entity := self._world.table.entity(row):
                    imgui.set_cursor_pos((depth * _INDENT, top + line * step))
                    self._line(entity, folds=row < len(outline.parents) and bool(outline.parents[row]))
            imgui.set_cursor_pos((0, top + len(outline.rows) * step))
            imgui.dummy((0, 0))
        finally:
            imgui.end_child()

    def _line(self, entity: Entity, *, folds: bool) -> None:
        kinds, unfolded = imgui.TreeNodeFlags, self._outline.unfolded
        flags = kinds.OPEN_ON_ARROW | kinds.SPAN_AVAIL_WIDTH | kinds.NO_TREE_PUSH_ON_OPEN
        flags |= (kinds.NONE if folds else kinds.LEAF) | (
            kinds.SELECTED if entity is self._selection.entity else kinds.NONE
        )
        name = entity.name.partition("\n")[0] + ("" if entity.active_in_hierarchy else " (inactive)")
        imgui.set_next_item_open(entity in unfolded)
        imgui.tree_node(f"{gui.literal(name)}##{entity.row}", flags)
        if imgui.is_item_toggled_open():
            unfolded ^= {entity}
        elif imgui.is_item_clicked():
            self._selection.entity = entity


def _depth(entity: Entity) -> int:
    depth, above = 0, entity.parent
    while above is not None:
        depth, above = depth + 1, above.parent
    return depth

"""Which widget the focus goes to next."""

from typing import TYPE_CHECKING

from ancon_ui._tree.node import Node

if TYPE_CHECKING:
    from ancon_ui._widgets.widget import Widget

_SIDEWAYS_COST = 3.0  # How much more a sideways distance counts than a distance ahead.


def next_in_order(scope: Node, widget: "Widget | None", by: int) -> "Widget | None":
    """The next widget in drawing order, wrapping around."""
    widgets = [node.widget for node in _in_order(scope) if node.widget and node.widget._focusable()][::by]
    at = next((number for number, each in enumerate(widgets) if each is widget), -1)
    return widgets[(at + 1) % len(widgets)] if widgets else None


def next_toward(scope: Node, widget: "Widget", way: tuple[int, int]) -> "Widget | None":
    """The nearest widget in that direction. One scrolled out of sight in the same view is preferred to
    one outside it.
    """
    start = widget._node
    if start is None:
        return None
    axis, sign = abs(way[1]), sum(way)
    here, views = start.outline(start.width, start.height), _views(start)
    costs = []
    for index, node in enumerate(nodes := scope.subtree()):
        if node is not start and node.widget and node.widget._focusable():
            there, theirs = node.outline(node.width, node.height), _views(node)
            ahead = there[axis] - here[axis + 2] if sign > 0 else here[axis] - there[axis + 2]
            aside = max(there[1 - axis] - here[3 - axis], here[1 - axis] - there[3 - axis], 0)
            # The overlap allowed between neighbours that touch.
            overlap = min(box[axis + 2] - box[axis] for box in (here, there)) / 2
            if ahead > -overlap and (theirs <= views or not node.hidden):
                costs.append((-len(theirs & views), round(ahead + _SIDEWAYS_COST * aside, 3), index))
    return nodes[min(costs)[2]].widget if costs else None


def _in_order(node: Node) -> list[Node]:
    children = node.children
    if node.scroller and node.scroller._reuses_children:
        children = sorted(children, key=lambda child: child.box[1] if child.box else 0)
    return [node, *(each for child in children for each in _in_order(child))]


def _views(node: Node) -> set[Node]:
    return {each for each in node.lineage() if each.scroller and each is not node}

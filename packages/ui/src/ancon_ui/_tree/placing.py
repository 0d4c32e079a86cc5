"""Where a node's box is in its parent, and so on the canvas."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ancon_ui._tree.node import EVERYWHERE, Matrix, Node
from ancon_ui._values import Box, overlap

if TYPE_CHECKING:
    from ancon_ui._widgets.scroll import ScrollView

_UNMOVED: Matrix = (1, 0, 0, 1, 0, 0)
_LEAST_DENSITY = 1e-3


def anchored(node: Node, room_width: float, room_height: float) -> Box:
    """Its (x, y, width, height) by its anchors, in a parent of that size. A `RectTransform`'s y is up."""
    rect = node.rect
    assert rect is not None
    (x0, y0), (x1, y1) = tuple(rect.anchor_min), tuple(rect.anchor_max)
    (pivot_x, pivot_y), (x, y), (more_x, more_y) = tuple(rect.pivot), tuple(rect.position), rect.size
    width = node.wanted_width() if x0 == x1 else max((x1 - x0) * room_width + (more_x or 0), 0)
    height = node.wanted_height(width) if y0 == y1 else max((y1 - y0) * room_height + (more_y or 0), 0)
    left = (x0 + (x1 - x0) * pivot_x) * room_width + x - pivot_x * width
    bottom = (y0 + (y1 - y0) * pivot_y) * room_height + y - pivot_y * height
    return left, room_height - bottom - height, width, height


def child_boxes(node: Node) -> list[Box]:
    """Those of all its children, by its group or their anchors."""
    if node.group is None:
        return [anchored(child, node.width, node.height) for child in node.children]
    return node.group._boxes(node.children, node.width, node.height)


def scrolled_boxes(node: Node, scroller: "ScrollView", *, every: bool) -> Iterator[tuple[Node, Box]]:
    """A scroll view's children and their boxes. Unless `every`, not those that stay far out of sight."""
    if node.layout is None:
        node.layout = _content(node, scroller)
    (boxes, width, height), axis = node.layout, scroller._axis
    shift, room = scroller._shift(node, width, height), (node.width, node.height)[axis]
    low, high = shift[axis] - room, shift[axis] + 2 * room  # A margin, for what reaches out of its parent.
    for child, box in zip(node.children, boxes, strict=True):
        was_parked, child.parked = child.parked, box[axis] > high or box[axis] + box[axis + 2] < low
        if every or not (was_parked and child.parked):
            yield child, (box[0] - shift[0], box[1] - shift[1], box[2], box[3])


def _content(node: Node, scroller: "ScrollView") -> tuple[list[Box], float, float]:
    children, group, (width, height) = node.children, node.group, scroller._view(node.width, node.height)
    if group is None:
        boxes = [anchored(child, width, height) for child in children]
        width, height = (max((box[axis] + box[axis + 2] for box in boxes), default=0) for axis in (0, 1))
        return boxes, width, height
    if scroller.direction == "horizontal":
        width = max(width, group._width(children))
    else:
        height = max(height, group._height(children, width))
    return group._boxes(children, width, height), width, height


def place(node: Node, box: Box) -> bool:
    """Put it at `box` in its parent. Returns whether anything changed."""
    parent, rect, (x, y, width, height) = node.parent, node.rect, box
    a, b, c, d, across, down = parent.matrix if parent else _UNMOVED
    clip, opacity = (parent.inner_clip, parent.opacity) if parent else (EVERYWHERE, 1.0)
    across, down = across + a * x + c * y, down + b * x + d * y
    if rect is not None:
        opacity *= rect.opacity
        if rect.rotation or rect.scale != 1:
            x, y = rect.pivot.x * width, (1 - rect.pivot.y) * height
            cosine, sine = (rect.scale * part(math.radians(rect.rotation)) for part in (math.cos, math.sin))
            across, down = across + a * x + c * y, down + b * x + d * y
            a, b, c, d = a * cosine - c * sine, b * cosine - d * sine, a * sine + c * cosine, b * sine + d * cosine
            across, down = across - a * x - c * y, down - b * x - d * y
    matrix, density = (a, b, c, d, across, down), node.surface.density
    shown = node.scroller._view(width, height) if node.scroller else (width, height) if rect and rect.clip else None
    state = matrix, width, height, clip, opacity, shown, density
    if state == node.state:
        return False
    if (width, height, shown) != (node.width, node.height, node.inner_size):
        node.layout = None
    node.state, node.matrix, node.clip, node.opacity = state, matrix, clip, opacity
    node.width, node.height, node.inner_size = width, height, shown
    node.inner_clip = overlap(clip, node.outline(*shown)) if shown else clip
    node.bounds = overlap(clip, node.outline(width, height))
    snaps = node.surface.is_overlay and matrix[:4] == _UNMOVED[:4]
    if snaps:  # Both edges go to the nearest pixel, so that neighbours stay neighbours.
        left, top = _pixel(across, density), _pixel(down, density)
        right, bottom = _pixel(across + width, density), _pixel(down + height, density)
        node.easel = (right - left) / density, (bottom - top) / density, width, density, True
        across, down = left / density, top / density
    else:
        node.easel = width, height, width, max(density * math.hypot(a, b), _LEAST_DENSITY), False
    node.placing = (a, b, c, d, across, down, *clip, opacity)
    apart = node.bounds[0] > node.bounds[2] or node.bounds[1] > node.bounds[3]
    node.hidden = apart or not opacity or not (a or b)
    return True


def _pixel(place: float, density: float) -> int:
    return math.floor(place * density + 0.5001)  # Layouts land on halves, where rounding errors would flicker.

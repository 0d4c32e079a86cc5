"""Computing a node's box in its parent, and so on the canvas."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ancon_ui._paint.quads import PLACEMENT
from ancon_ui._tree.node import EVERYWHERE, Matrix, Node
from ancon_ui._values import Box, overlap

if TYPE_CHECKING:
    from ancon_ui._widgets.scroll import ScrollView

_UNMOVED: Matrix = (1, 0, 0, 1, 0, 0)
_MIN_DENSITY = 1e-3
_HALF = 0.5001  # Layouts often land on half pixels, where rounding errors would cause flicker.


def anchored(node: Node, room_width: float, room_height: float) -> Box:
    """Its (x, y, width, height) by its anchors, in a parent of that size. A `RectTransform`'s y is up."""
    rect = node.rect
    assert rect is not None
    low, high, pivot, position = rect._anchor_min, rect._anchor_max, rect._pivot, rect._position
    more_x, more_y = rect._size
    x0, y0, x1, y1, pivot_x, pivot_y, x, y = low.x, low.y, high.x, high.y, pivot.x, pivot.y, position.x, position.y
    width = node.wanted_width() if x0 == x1 else max((x1 - x0) * room_width + (more_x or 0), 0)
    height = node.wanted_height(width) if y0 == y1 else max((y1 - y0) * room_height + (more_y or 0), 0)
    left = (x0 + (x1 - x0) * pivot_x) * room_width + x - pivot_x * width
    bottom = (y0 + (y1 - y0) * pivot_y) * room_height + y - pivot_y * height
    return left, room_height - bottom - height, width, height


def child_boxes(node: Node) -> list[Box]:
    """The boxes of all its children, from its group or their anchors."""
    if node.group is None:
        return [anchored(child, node.width, node.height) for child in node.children]
    return node.group._boxes(node.children, node.width, node.height)


class Content:
    """A scroll view's children, unscrolled."""

    def __init__(self, node: Node, scroller: "ScrollView") -> None:
        self.boxes, self.width, self.height = _content(node, scroller)
        axis = scroller._axis
        self.starts = np.array([box[axis] for box in self.boxes], float)
        self.ends = self.starts + [box[axis + 2] for box in self.boxes]
        self.parked = np.array([child.parked for child in node.children], bool)


def scrolled_boxes(node: Node, scroller: "ScrollView", *, every: bool) -> Iterator[tuple[Node, Box]]:
    """A scroll view's children and their boxes. Unless `every` is set, those that stay far out of view are left out."""
    content = node.content = node.content or Content(node, scroller)
    shift, axis = scroller._shift(node, content.width, content.height), scroller._axis
    room = (node.width, node.height)[axis]
    low, high = shift[axis] - room, shift[axis] + 2 * room  # A margin, for what reaches out of its parent.
    parked = (content.starts > high) | (content.ends < low)
    chosen = np.arange(len(parked)) if every else np.flatnonzero(~(parked & content.parked))
    content.parked = parked
    for number, is_parked in zip(chosen.tolist(), parked[chosen].tolist(), strict=True):
        child, (x, y, width, height) = node.children[number], content.boxes[number]
        child.parked = is_parked
        yield child, (x - shift[0], y - shift[1], width, height)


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
    parent, rect, surface = node.parent, node.rect, node.surface
    x, y, width, height = node.box = box
    a, b, c, d, across, down = parent.matrix if parent else _UNMOVED
    clip, opacity = (parent.inner_clip, parent.opacity) if parent else (EVERYWHERE, 1.0)
    across, down = across + a * x + c * y, down + b * x + d * y
    if rect is None:
        opacity *= node.fade
    else:
        opacity *= rect._opacity
        if rect._rotation or rect._scale != 1:
            x, y, angle = rect._pivot.x * width, (1 - rect._pivot.y) * height, math.radians(rect._rotation)
            cosine, sine = rect._scale * math.cos(angle), rect._scale * math.sin(angle)
            across, down = across + a * x + c * y, down + b * x + d * y
            a, b, c, d = a * cosine - c * sine, b * cosine - d * sine, a * sine + c * cosine, b * sine + d * cosine
            across, down = across - a * x - c * y, down - b * x - d * y
    matrix, density = (a, b, c, d, across, down), surface.density
    shown = node.scroller._view(width, height) if node.scroller else (width, height) if rect and rect._clip else None
    state = matrix, width, height, clip, opacity, shown, density, surface.scale
    if state == node.state:
        return False
    if node.content and (width, height, shown) != (node.width, node.height, node.inner_size):
        node.content = None
    node.state, node.matrix, node.clip, node.opacity = state, matrix, clip, opacity
    node.width, node.height, node.inner_size = width, height, shown
    node.inner_clip = overlap(clip, node.outline(*shown)) if shown else clip
    bounds = node.bounds = overlap(clip, node.outline(width, height))
    if surface.is_overlay and a == d == 1 and b == c == 0:
        # Both edges go to the nearest pixel, so that neighbours stay neighbours.
        left, top = (across * density + _HALF) // 1, (down * density + _HALF) // 1
        right, bottom = ((across + width) * density + _HALF) // 1, ((down + height) * density + _HALF) // 1
        node.paint_size = (right - left) / density, (bottom - top) / density, width, density, True
        across, down = left / density, top / density
    else:
        node.paint_size = width, height, width, max(density * math.hypot(a, b), _MIN_DENSITY), False
    (left, top, right, bottom), by = clip, surface.scale
    node.placement = PLACEMENT.pack(
        a * by, b * by, c * by, d * by, left * by, top * by, right * by, bottom * by, across * by, down * by, opacity
    )
    node.hidden = bounds[0] > bounds[2] or bounds[1] > bounds[3] or not opacity or not (a or b)
    return True

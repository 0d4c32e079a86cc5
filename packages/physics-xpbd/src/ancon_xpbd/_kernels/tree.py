"""A tree of bounding boxes in Morton order, for the world's parts and for each mesh's triangles."""

import numpy as np

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.vectors import Vec
from ancon_xpbd._layout import NODE, Record

_BITS = 21  # For each axis of a Morton code.


def build(boxes: AnyArray) -> AnyArray:
    """A tree over (n, 6) lows and highs. A leaf's `first` is the number of its box."""
    nodes = np.zeros(max(2 * len(boxes) - 1, 0), NODE)
    if len(boxes):
        with np.errstate(invalid="ignore"):  # An empty box runs from infinity to minus infinity.
            middles = np.nan_to_num(boxes[:, :3] + boxes[:, 3:], posinf=0, neginf=0)
        middles -= middles.min(axis=0)
        cells = (middles / (middles.max() or 1) * (2**_BITS - 1)).astype(np.int64)
        codes = np.zeros(len(boxes), np.int64)
        _interleave(cells, codes)
        order = codes.argsort(kind="stable")
        _split(nodes, codes[order], order)
        refit(nodes, boxes)
    return nodes


@kernel
def _interleave(cells: AnyArray, codes: AnyArray) -> None:
    for index in range(len(codes)):
        for bit in range(3 * _BITS):
            codes[index] |= (cells[index, bit % 3] >> bit // 3 & 1) << bit


@kernel
def _split(nodes: AnyArray, codes: AnyArray, order: AnyArray) -> None:
    """Split each run of codes at the highest bit in which they differ."""
    nodes[0].size = len(nodes)
    for index in range(len(nodes)):
        node = nodes[index]
        first, last = v.wide(node.first), node.first + node.size // 2
        if first == last:
            node.first = order[first]
            continue
        low, high = first, last
        while high - low > 1:
            middle = (low + high) // 2
            if codes[middle] ^ codes[first] < codes[middle] ^ codes[last]:
                low = middle
            else:
                high = middle
        if codes[first] == codes[last]:
            high = (first + last + 1) // 2
        left, right = nodes[index + 1], nodes[index + 2 * (high - first)]
        left.first, left.size = first, 2 * (high - first) - 1
        right.first, right.size = high, 2 * (last - high) + 1


@kernel
def refit(nodes: AnyArray, boxes: AnyArray) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        for axis in range(3):
            if node.size == 1:
                node.low[axis], node.high[axis] = boxes[node.first, axis], boxes[node.first, axis + 3]
            else:
                left = nodes[index + 1]
                right = nodes[index + 1 + left.size]
                node.low[axis] = min(left.low[axis], right.low[axis])
                node.high[axis] = max(left.high[axis], right.high[axis])


@inline
def _overlaps(node: Record, low: Vec, high: Vec) -> bool:
    a, b = v.sub(v.load(node.high), low), v.sub(high, v.load(node.low))
    return (a[0] >= 0) & (a[1] >= 0) & (a[2] >= 0) & (b[0] >= 0) & (b[1] >= 0) & (b[2] >= 0)


@inline
def next_leaf(nodes: AnyArray, at: int, end: int, low: Vec, high: Vec) -> int:
    """The first leaf from `at` on that overlaps a box, or else `end`."""
    while at < end:
        node = nodes[at]
        if not _overlaps(node, low, high):
            at += node.size
        elif node.size == 1:
            break
        else:
            at += 1
    return at

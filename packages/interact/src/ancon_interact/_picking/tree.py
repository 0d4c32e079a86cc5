"""A bounding-volume tree that is wide and shallow, so that a ray costs one NumPy pass per level."""

import numpy as np

from ancon import AnyArray, Floats, Rows

_FAN_OUT = 48  # Children per node: a pass over this many costs hardly more than a pass over one.
_BITS = 10  # Of each axis in a Morton code.
_EMPTY = np.nan  # Fails every comparison, and `fmin` ignores it.


class BoxTree:
    """Holds boxes as (6, n): the minimum corners, then the negated maximum corners,
    so that one `minimum` merges both.
    """

    def __init__(self, boxes: Floats, room: int = 0) -> None:
        """There are `room` more items, which are empty until `refit` gives them boxes."""
        count = boxes.shape[1]
        self.capacity = count + room
        self._items = np.concatenate((_morton_codes(boxes[:3] - boxes[3:]).argsort(), np.arange(count, self.capacity)))
        self._places = self._items.argsort()
        self._levels = [_padded(boxes.take(self._items[:count], 1), self.capacity)]  # Each is (6, groups, _FAN_OUT).
        while self._levels[-1].shape[1] > 1:
            self._levels.append(_padded(np.fmin.reduce(self._levels[-1], axis=2), 0))
        self._fresh_size = self._size()

    def refit(self, items: Rows, boxes: Floats) -> bool:
        """Move some boxes. Returns False once nodes have grown so much that a new tree would be worth building."""
        places = self._places[items]
        for level in self._levels:
            level.reshape(6, -1)[:, places] = boxes
            touched = np.zeros(level.shape[1], np.bool_)
            touched[places // _FAN_OUT] = True
            places = np.flatnonzero(touched)
            boxes = np.fmin.reduce(level.take(places, 1), axis=2)
        return self._size() <= 2 * self._fresh_size

    def crossed(self, origin: AnyArray, direction: AnyArray, reach: float) -> tuple[Rows, AnyArray]:
        """The items that the ray enters within `reach` lengths of `direction`, and where."""
        inverse = 1 / np.where(np.abs(direction) < 1e-30, 1e-30, direction)
        starts = np.concatenate((origin, -origin))[:, None, None]
        scales = np.concatenate((inverse, -inverse))[:, None, None]
        groups, entries = np.zeros(1, np.intp), np.zeros(1)
        for level in reversed(self._levels):
            times = (level.take(groups, 1) - starts) * scales
            entries = np.minimum(times[:3], times[3:]).max(axis=0).clip(0)
            among, children = (entries <= np.maximum(times[:3], times[3:]).min(axis=0).clip(max=reach)).nonzero()
            groups, entries = groups[among] * _FAN_OUT + children, entries[among, children]
        return self._items[groups], entries

    def _size(self) -> float:
        """The summed edges of the lowest nodes."""
        nodes = self._levels[min(1, len(self._levels) - 1)]
        return -float(np.nansum(nodes[:3] + nodes[3:], dtype=np.float64))


def corners(low: Floats, high: Floats) -> Floats:
    """Box corners in the tree's layout, slightly enlarged so that rounding cannot miss a flat or edge-on box."""
    slack = np.maximum(np.abs(low), np.abs(high)).max(axis=0) * np.float32(1e-6)
    return np.concatenate((low - slack, -high - slack), dtype=np.float32)


def _padded(boxes: Floats, capacity: int) -> Floats:
    groups = max(-(-max(boxes.shape[1], capacity) // _FAN_OUT), 1)
    level = np.full((6, groups * _FAN_OUT), _EMPTY, np.float32)
    level[:, : boxes.shape[1]] = boxes
    return level.reshape(6, groups, _FAN_OUT)


def _morton_codes(points: Floats) -> AnyArray:
    """Numbers that put near points near each other. The grid spans most of the points, so that one outlier cannot
    coarsen it.
    """
    if not points.size:
        return np.zeros(0, np.uint32)
    low, high = np.quantile(points[:, :: points.shape[1] // 1000 + 1], (0.01, 0.99), axis=1, keepdims=True)
    cells = ((points - low) / max(float((high - low).max()), 1e-30)).clip(0, 1) * (2**_BITS - 1)
    bits = cells.astype(np.uint32)
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        bits = (bits | bits << shift) & mask
    codes: AnyArray = bits[0] | bits[1] << 1 | bits[2] << 2
    return codes

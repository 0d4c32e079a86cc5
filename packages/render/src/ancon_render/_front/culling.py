"""Which objects a view can see."""

import math

import numpy as np

from ancon import AnyArray, Floats, Rows, kernel
from ancon_render._front.frustum import Frustum
from ancon_scene import Renderables

CHUNK = 4096  # Keeps each product in the cache, and under the size at which BLAS would wake its threads.
MAX_VIEWS = 8  # One bit each in a byte.
_BITS = (1 << np.arange(MAX_VIEWS, dtype=np.uint8))[:, None]


def cull(objects: Renderables, planes: Floats, layers: int, *, casters: bool = False) -> AnyArray:
    """For each slot on `layers`, a bit for each view that its box reaches into. `planes` are (views, n, 7)."""
    return cull_boxes(objects.boxes, objects.layers, objects.casts if casters else None, objects.total, planes, layers)


def cull_some(objects: Renderables, slots: Rows, planes: Floats, layers: int, *, casters: bool) -> AnyArray:
    """`cull`, for each of `slots`."""
    casts = objects.casts.take(slots) if casters else None
    return cull_boxes(objects.boxes.take(slots, 1), objects.layers.take(slots), casts, len(slots), planes, layers)


@kernel.twin
def cull_boxes(
    boxes: Floats, layers: AnyArray, casts: AnyArray | None, total: int, planes: Floats, wanted: int
) -> AnyArray:
    masks = np.empty(total, np.uint8)
    for start in range(0, total, CHUNK):
        span = slice(start, min(start + CHUNK, total))
        inside = (np.minimum.reduce(planes @ boxes[:, span], axis=1) >= 0).view(np.uint8)
        masks[span] = inside[0] if len(planes) == 1 else np.bitwise_or.reduce(inside * _BITS[: len(planes)])
    admitted = layers[:total] & np.uint32(wanted) != 0
    masks *= admitted if casts is None else admitted & casts[:total]
    return masks


def depth_range(objects: Renderables, slots: Rows, view: Frustum) -> tuple[float, float]:
    """The least and the greatest depth that the boxes of `slots`, which must not be empty, reach."""
    plane = view.depth_plane.tolist()
    reach = [abs(part) for part in plane[:3]]
    ends = np.array(((*plane, *(-part for part in reach)), (*plane, *reach)), np.float32)
    nearest, farthest = math.inf, -math.inf
    for start in range(0, len(slots), CHUNK):
        boxes = objects.boxes.take(slots[start : start + CHUNK], 1)
        near, far = _within_the_sides(view, boxes, *ends @ boxes) if view.orthographic else ends @ boxes
        nearest, farthest = min(nearest, float(near.min())), max(farthest, float(far.max()))
    return nearest, farthest


def _within_the_sides(view: Frustum, boxes: Floats, near: Floats, far: Floats) -> tuple[Floats, Floats]:
    """Narrow each box's depths to where a parallel view passes through it. Wide ground reaches far outside a view.

    That is where the view's axis crosses the box, once the box is grown by the picture's own extent.
    """
    corners = view.corners(np.zeros(1))[0]
    middle, extent = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
    for axis, speed in enumerate(view.forward):
        if abs(speed) > 1e-3:
            depth, half = (boxes[axis] - middle[axis]) / speed, (boxes[4 + axis] + extent[axis]) / abs(speed)
            near, far = np.maximum(near, depth - half), np.minimum(far, depth + half)
    return np.minimum(near, far), np.maximum(near, far)

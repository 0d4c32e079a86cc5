"""Which objects a view can see."""

import numpy as np

from ancon import Floats, Rows
from ancon_scene import Renderables

_CHUNK = 4096  # Keeps each product in the cache, and under the size at which BLAS would wake its threads.


def cull(objects: Renderables, planes: Floats, layers: int, *, casters: bool = False) -> Rows:
    """The slots, ascending, on `layers` whose boxes reach inside every one of `planes`.

    Those are (n, 7), or (views, n, 7) for what any of several views sees.
    """
    total = objects.total
    visible = objects.layers[:total] & np.uint32(layers) != 0
    if casters:
        visible &= objects.casts[:total]
    for start in range(0, total, _CHUNK):
        span = slice(start, min(start + _CHUNK, total))
        inside = (planes @ objects.boxes[:, span]).min(axis=-2) >= 0
        visible[span] &= inside if planes.ndim == 2 else inside.any(axis=0)
    return np.flatnonzero(visible)


def depth_range(objects: Renderables, slots: Rows, plane: Floats) -> tuple[float, float]:
    """The least and the greatest depth that the boxes of `slots`, which are not none, reach."""
    reach = np.abs(plane[:3])
    ends = np.array(((*plane, *-reach), (*plane, *reach)), np.float32)
    chunks = [ends @ objects.boxes.take(slots[start : start + _CHUNK], 1) for start in range(0, len(slots), _CHUNK)]
    return float(min(chunk[0].min() for chunk in chunks)), float(max(chunk[1].max() for chunk in chunks))

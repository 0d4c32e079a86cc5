"""Which lamps reach each cell of a view.

The view is cut into columns, rows and depth slices, and each of those has a bit per lamp. A pixel
ANDs its three, so the work here grows with columns + rows + slices rather than with their product.
"""

import math
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats
from ancon_gl._front.frustum import Frustum

CELLS = 32  # Along each axis. `lamps.glsl` has the same number.
LAMPS_PER_TEXEL = 128  # Four uints.
_EDGES = np.linspace(-1, 1, CELLS + 1)[:, None]
_DEPTH_SPAN = 200.0  # The last slice is at most this many times as far as the first, which takes all that is nearer.


class Clusters(NamedTuple):
    masks: AnyArray
    """uint8 (3 * CELLS, 16 * texels): the columns, the rows, then the slices."""
    slicing: tuple[float, float, float]
    """A depth's slice is log2(max(depth + [0], tiny)) * [1] + [2]."""


def touching(frustum: Frustum, centers: Floats, radii: Floats) -> AnyArray:
    """Whether each sphere reaches into the view."""
    planes = frustum.planes
    lengths = np.sqrt((planes[:, :3] ** 2).sum(axis=1, keepdims=True))
    result: AnyArray = (planes[:, :3] @ centers.T + planes[:, 3:4] + lengths * radii >= 0).all(axis=0)
    return result


def cluster(frustum: Frustum, centers: Floats, radii: Floats) -> Clusters:
    """For one or more spheres in the view."""
    x, y, _, w = frustum.clip
    # The planes between columns and between rows, facing right and down: (2 * (CELLS + 1), 4).
    planes = np.concatenate((x - _EDGES * w, -y - _EDGES * w))
    planes = (planes / np.sqrt((planes[:, :3] ** 2).sum(axis=1, keepdims=True))).astype(np.float32)
    # Orthographic depths may be negative, so slices start from just before the nearest lamp.
    depths = centers @ frustum.depth_plane[:3] + frustum.depth_plane[3]
    nearest, farthest = max(float((depths - radii).min()), frustum.near), float((depths + radii).max())
    shift = max(farthest - nearest, 1e-6) / 4 - nearest if frustum.orthographic else 0.0
    last = max(farthest + shift, (nearest + shift) * 1.01)
    first = max(nearest + shift, last / _DEPTH_SPAN)
    scale = CELLS / math.log2(last / first)
    edges = (first * np.exp2(np.arange(CELLS + 1) / scale) - shift).astype(np.float32)
    edges[0], edges[-1] = -np.inf, np.inf

    beyond = np.empty((3, CELLS + 1, len(radii)), np.float32)  # How far each centre lies past each plane.
    beyond[:2] = (planes[:, :3] @ centers.T + planes[:, 3:]).reshape(2, CELLS + 1, -1)
    beyond[2] = depths - edges[:, None]
    bits = np.zeros((3, CELLS, len(radii) + -len(radii) % LAMPS_PER_TEXEL), np.bool_)
    bits[..., : len(radii)] = (beyond[:, :-1] >= -radii) & (beyond[:, 1:] <= radii)
    masks = np.packbits(bits, axis=2, bitorder="little").reshape(3 * CELLS, -1)
    return Clusters(masks, (shift, scale, -math.log2(first) * scale))

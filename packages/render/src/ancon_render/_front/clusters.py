"""Light clustering: which point and spot lights reach each cell of a view.

The view is cut into columns, rows and depth slices, and each of those has a bit per light. A pixel ANDs its three, so
the work here grows with columns + rows + slices rather than with their product.
"""

import math
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, kernel
from ancon_render._front.frustum import Frustum

CELLS = 32  # Along each axis. `lamps.glsl` has the same number.
LIGHTS_PER_TEXEL = 128  # Four uints.
_STEPS = np.arange(CELLS + 1)
# From the rows of a clip matrix to the planes between columns and between rows, facing right and down.
_DIVIDERS = np.array([(x, y, 0, 1 - 2 * step / CELLS) for x, y in ((1, 0), (0, -1)) for step in _STEPS])
_CELLS = np.array([axis * (CELLS + 1) + cell for axis in range(3) for cell in range(CELLS)])  # Each one's first plane.
_XYZ = np.array([[1.0], [1], [1], [0]])
_DEPTH_SPAN = 200.0  # The last slice is at most this many times as far as the first, which takes all that is nearer.


class Clusters(NamedTuple):
    masks: AnyArray
    """uint8 (3 * CELLS, 16 * texels): the columns, the rows, then the slices."""
    slicing: tuple[float, float, float]
    """A depth's slice is log2(max(depth + [0], tiny)) * [1] + [2]."""


def touching(frustum: Frustum, spheres: Floats) -> AnyArray:
    """Whether each of `LocalLights.spheres` reaches into the view."""
    result: AnyArray = np.minimum.reduce(frustum.sphere_planes @ spheres) >= 0
    return result


def cluster(frustum: Frustum, spheres: Floats) -> Clusters:
    """For one or more spheres in the view."""
    centers, radii = spheres[:4], spheres[4]
    # Orthographic depths may be negative, so slices start from just before the nearest light.
    depths = frustum.depth_plane @ centers
    nearest = max(np.minimum.reduce(depths - radii).item(), frustum.near)
    farthest = np.maximum.reduce(depths + radii).item()
    shift = max(farthest - nearest, 1e-6) / 4 - nearest if frustum.orthographic else 0.0
    last = max(farthest + shift, (nearest + shift) * 1.01)
    first = max(nearest + shift, last / _DEPTH_SPAN)
    scale = CELLS / math.log2(last / first)
    edges = (first * np.exp2(_STEPS / scale) - shift).astype(np.float32)
    edges[0], edges[-1] = -np.inf, np.inf
    return Clusters(mark_clusters(frustum.clip, spheres, depths, edges), (shift, scale, -math.log2(first) * scale))


@kernel.twin
def mark_clusters(clip: AnyArray, spheres: Floats, depths: Floats, edges: Floats) -> AnyArray:
    """`Clusters.masks`, for spheres at `depths`, where the slices have `edges`."""
    centers, radii, planes = spheres[:4], spheres[4], _DIVIDERS @ clip
    planes /= np.sqrt((planes * planes) @ _XYZ)
    beyond = np.empty((3 * CELLS + 3, len(radii)), np.float32)  # How far each centre lies past each plane.
    np.einsum("pk,kn->pn", planes.astype(np.float32), centers, out=beyond[: len(planes)])  # `@` would wake threads.
    np.subtract(depths, edges[:, None], beyond[len(planes) :])
    reaches = (beyond[:-1] >= -radii) & (beyond[1:] <= radii)
    bits = np.zeros((3 * CELLS, len(radii) + -len(radii) % LIGHTS_PER_TEXEL), np.bool_)
    bits[:, : len(radii)] = reaches.take(_CELLS, 0)
    return np.packbits(bits, bitorder="little").reshape(3 * CELLS, -1)

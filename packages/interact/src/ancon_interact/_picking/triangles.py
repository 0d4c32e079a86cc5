"""The exact test of a ray against a mesh."""

import numpy as np

from ancon import AnyArray, Floats
from ancon_interact._picking.tree import BoxTree, corners

_FEW = 600  # Up to this many triangles, testing all is quicker than a tree.
_EDGE = 1e-6  # Triangles overlap by this share, so that no ray slips between two.


class Triangles:
    def __init__(self, positions: Floats, indices: AnyArray, *, lasting: bool = True) -> None:
        """A tree is built only for a `lasting` mesh."""
        self._points = np.asarray(positions)[indices]  # (n, 3 corners, 3)
        self._tree = None
        if lasting and len(indices) > _FEW:
            self._tree = BoxTree(corners(self._points.min(axis=1).T, self._points.max(axis=1).T))

    def hit(self, origin: AnyArray, direction: AnyArray, reach: float, side: int) -> tuple[float, AnyArray] | None:
        """The nearest hit, in lengths of `direction`, and its face's normal. `side`: 1 fronts, -1 backs, 0 both."""
        points = self._points if self._tree is None else self._points[self._tree.crossed(origin, direction, reach)[0]]
        a, b, c = (points - origin).transpose(1, 2, 0)
        # The volume that the ray spans with each edge is the weight of the corner across from it.
        bc, ca, ab = _cross(b, c), _cross(c, a), _cross(a, b)
        weights = np.array((direction @ bc, direction @ ca, direction @ ab))
        totals = weights.sum(axis=0)  # Negative where the ray meets the front.
        facing = np.flatnonzero(totals * side < 0 if side else totals)
        inside = facing[(weights[:, facing] / totals[facing] >= -_EDGE).all(axis=0)]
        distances = (a[:, inside] * bc[:, inside]).sum(axis=0) / totals[inside]
        distances[(distances < 0) | (distances > reach)] = np.inf
        if not np.isfinite(distances).any():
            return None
        nearest = inside[distances.argmin()]
        return float(distances.min()), bc[:, nearest] + ca[:, nearest] + ab[:, nearest]


def _cross(u: AnyArray, v: AnyArray) -> AnyArray:
    """For (3, n). NumPy's own spends longer on its axes than on the arithmetic."""
    return np.array((u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]))

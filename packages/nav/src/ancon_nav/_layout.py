"""The arrays of a navigation mesh, as the kernel takes them.

A polygon is a rectangle of cells within one tile, with a height at each corner of each cell, so that one can lie over
a hill or a staircase. X and Z are counted in cells from the world's origin, and Y in metres.
"""

from typing import NamedTuple

from ancon import AnyArray

TILE = 32  # Cells along a side. A tile bakes again in a millisecond or two.
EPSILON = 1e-6  # Cells. Points this near to a line are on it.
MAX_AREAS = 63  # One bit each in an int64 mask, ordinary ground included.

# The columns of `polygons`. A bake gives those up to STRIDE.
X0, Z0, X1, Z1, AREA, FIRST_HEIGHT, STRIDE, ISLAND, FIRST_PORTAL, END_PORTAL, FIRST_LINK, END_LINK = range(12)


class MeshArrays(NamedTuple):
    """The first five arguments of each kernel function that reads the mesh."""

    polygons: AnyArray
    """int64 (p, 12), in the order of their tiles."""
    portals: AnyArray
    """int64 (e, 7), the edges by which polygons are left: axis, sign, line, low, high, the polygon beyond, corners.

    A portal crosses its `axis` (0 for X, 1 for Z) at `line`, towards `sign`, and runs from `low` to `high` along the
    other. Bits 0 and 1 of `corners` say whether a path can have reason to turn at those two ends.
    """
    heights: AnyArray
    """float32 (h,). A polygon's corner (i, j) is at FIRST_HEIGHT + j * STRIDE + i."""
    tiles: AnyArray
    """int64 (z, x, 2): where each tile's polygons start and end."""
    grid: AnyArray
    """float64 (5,): a cell's size; the first tile's x and z, in cells; and how far across, and up or down, a point
    may be from the mesh and still count as on it, in metres."""

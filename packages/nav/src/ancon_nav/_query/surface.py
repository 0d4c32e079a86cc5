"""Heights, and the nearest point of the mesh."""

import math
from collections.abc import Sequence

from ancon import AnyArray, kernel
from ancon_nav._layout import ISLAND, TILE, MeshArrays


def height_in(heights: AnyArray, polygon: Sequence[int], x: float, z: float) -> float:
    """Metres, at the point of a row of `polygons` that is nearest to (x, z), which is in cells."""
    x0, z0, x1, z1, _, first, stride = polygon[:7]
    u, v = clamp(x, x0, x1) - x0, clamp(z, z0, z1) - z0
    i, j = min(int(u), x1 - x0 - 1), min(int(v), z1 - z0 - 1)
    at = first + j * stride + i
    a, b, c, d = heights.item(at), heights.item(at + 1), heights.item(at + stride), heights.item(at + stride + 1)
    near, far = a + (b - a) * (u - i), c + (d - c) * (u - i)
    return float(near + (far - near) * (v - j))


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value  # Three times as quick as min and max.


def nearest(
    mesh: MeshArrays, x: float, y: float, z: float, limit: float, island: int
) -> tuple[int, float, float, float]:
    """As `nav_nearest`, but with X and Z in cells."""
    polygons, _, heights, tiles, grid = mesh
    cell, first_x, first_z, _, _ = grid.tolist()
    depth, width, _ = tiles.shape
    found, least = (-1, x, y, z), limit * limit
    column, row = int(clamp((x - first_x) / TILE, 0, width - 1)), int(clamp((z - first_z) / TILE, 0, depth - 1))
    for ring in range(max(width, depth)):
        inner = max(ring - 1, 0) * TILE * cell
        if inner * inner >= least:
            break
        for j in range(max(row - ring, 0), min(row + ring + 1, depth)):
            for i in range(column - ring, column + ring + 1, 1 if abs(j - row) == ring else 2 * ring):
                left, top = first_x + i * TILE, first_z + j * TILE
                dx, dz = (clamp(x, left, left + TILE) - x) * cell, (clamp(z, top, top + TILE) - z) * cell
                if i < 0 or i >= width or dx * dx + dz * dz >= least:
                    continue
                start, end = tiles[j, i].tolist()
                for index, polygon in enumerate(polygons[start:end].tolist(), start):
                    px, pz = clamp(x, polygon[0], polygon[2]), clamp(z, polygon[1], polygon[3])
                    dx, dz = (px - x) * cell, (pz - z) * cell
                    across = dx * dx + dz * dz
                    if across < least and island in (-1, polygon[ISLAND]):
                        py = height_in(heights, polygon, px, pz)
                        if (squared := across + (py - y) * (py - y)) < least:
                            found, least = (index, px, py, pz), squared
    return found


@kernel.twin
def nav_nearest(
    polygons: AnyArray,
    portals: AnyArray,
    heights: AnyArray,
    tiles: AnyArray,
    grid: AnyArray,
    x: float,
    y: float,
    z: float,
    limit: float,
) -> tuple[int, float, float, float]:
    """The nearest polygon within `limit` metres, or -1, and the point on it. `limit` may be infinite."""
    cell = grid.item(0)
    polygon, x, y, z = nearest(MeshArrays(polygons, portals, heights, tiles, grid), x / cell, y, z / cell, limit, -1)
    return polygon, x * cell, y, z * cell


def distance(dx: float, dz: float) -> float:
    return math.sqrt(dx * dx + dz * dz)  # `hypot` rounds differently from one system to the next.

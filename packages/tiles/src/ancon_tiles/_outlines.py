"""The solid parts of a grid of cells, merged into few rectangles, plus any other polygons."""

from collections.abc import Sequence

import numpy as np

from ancon import AnyArray
from ancon_tiles._set import FLIP_DIAGONAL, FLIP_X, FLIP_Y, Tile, TileSet, size_of


def outlines(cells: AnyArray, tile_set: TileSet, *, all_solid: bool) -> list[AnyArray]:
    """Polygons of (n, 2), in texels from the top left of `cells`."""
    rectangles, others = [np.zeros((0, 4))], []
    for cell in np.unique(cells).tolist():
        if (tile := tile_set[cell]) is not None and (shapes := _shapes(tile, cell, tile_set.size, all_solid)):
            places = np.argwhere(cells == cell)[:, ::-1] * tile_set.size
            for shape in shapes:
                if is_rectangle(shape):
                    rectangles.append(np.hstack((places + shape.min(0), places + shape.max(0))))
                else:
                    others += list(places[:, None] + shape)
    merged = _joined(_joined(np.concatenate(rectangles), 0), 1)
    return [*merged[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], *others]


def rectangle(width: float, height: float) -> list[tuple[float, float]]:
    return [(0, 0), (width, 0), (width, height), (0, height)]


def is_rectangle(polygon: AnyArray) -> bool:
    """Along the axes, and with some area."""
    if len(polygon) != 4:
        return False
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = polygon.tolist()
    return bool(ax != cx and ay != cy and (bx, by, dx, dy) in ((cx, ay, ax, cy), (ax, cy, cx, ay)))


def _shapes(tile: Tile, cell: int, cell_size: tuple[float, float], all_solid: bool) -> Sequence[AnyArray]:
    """From the cell's top left, flipped and placed as the picture is."""
    if not tile.shapes:
        return [np.array(rectangle(*cell_size))] if tile.solid or all_solid else []
    axes = [1, 0] if cell & FLIP_DIAGONAL else [0, 1]
    size, flips = np.array(size_of(tile))[axes], (bool(cell & FLIP_X), bool(cell & FLIP_Y))
    corner = np.add(tile.offset, (0, cell_size[1] - size[1]))
    turned = (np.array(shape)[:, axes] for shape in tile.shapes)
    return [np.where(flips, size - shape, shape) + corner for shape in turned]


def _joined(rectangles: AnyArray, axis: int) -> AnyArray:
    """Merge rectangles, given as (left, top, right, bottom), that lie end to end along `axis` and have the same
    thickness.
    """
    if not len(rectangles):
        return rectangles
    start, end, across = axis, axis + 2, [1 - axis, 3 - axis]
    rows = rectangles[np.lexsort((rectangles[:, start], *rectangles[:, across].T))]
    continues = (rows[1:, start] == rows[:-1, end]) & (rows[1:, across] == rows[:-1, across]).all(1)
    joined: AnyArray = rows[np.append(True, ~continues)]
    joined[:, end] = rows[np.append(~continues, True), end]
    return joined

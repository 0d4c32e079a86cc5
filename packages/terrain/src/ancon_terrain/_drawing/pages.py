"""The GPU's copy of a terrain, in pages, so that an edit uploads a part of it."""

import numpy as np

from ancon import AnyArray
from ancon_scene import Material, StorageBuffer, Texture
from ancon_terrain._grid import Area, Grid, corners_of

REACH = 6  # Cells: how far away the ground is that shades a hollow.
_SHADE = 2.5  # How much of the sky a hollow loses, for each unit of the slope up to its rim.


class Page:
    material: Material

    def __init__(self, grid: Grid, cells: Area, cell_size: tuple[float, float]) -> None:
        self.cells, self._grid, self._cell_size = cells, grid, cell_size
        self.heights = StorageBuffer(grid.heights[corners_of(cells)])
        self.surface = Texture(_surface(grid, cells, cell_size), srgb=False, wrap="clamp", name="Terrain surface")
        self.has_holes = bool(grid.holes[cells.slices].any())

    def redo(self, edited: list[Area]) -> None:
        """Take in the cells that were edited, on this page or near it."""
        own, pixels = self.cells, None
        for area in edited:
            top, bottom = max(area.top - REACH, own.top), min(area.bottom + REACH, own.bottom)
            left, right = max(area.left - REACH, own.left), min(area.right + REACH, own.right)
            if top <= bottom and left <= right:
                pixels = self.surface.pixels.copy() if pixels is None else pixels
                within = Area(top - own.top, bottom - own.top, left - own.left, right - own.left)
                pixels[corners_of(within)] = _surface(self._grid, Area(top, bottom, left, right), self._cell_size)
        if pixels is not None:
            self.surface.update(pixels)
            self.heights.update(self._grid.heights[corners_of(own)])
            self.has_holes = bool(self._grid.holes[own.slices].any())


def _surface(grid: Grid, cells: Area, cell_size: tuple[float, float]) -> AnyArray:
    """A texel for each corner of `cells`: the normal, and how open it is to the sky. An alpha of 0 is a hole.

    Light is worked out from this and not from vertices, so that it stays the same at every level of detail.
    """
    top, left = max(cells.top - REACH, 0), max(cells.left - REACH, 0)
    around = grid.heights[top : cells.bottom + REACH + 1, left : cells.right + REACH + 1]
    rows, columns = cells.bottom - cells.top + 1, cells.right - cells.left + 1
    before = REACH - (cells.top - top), REACH - (cells.left - left)
    after = rows + 2 * REACH - before[0] - around.shape[0], columns + 2 * REACH - before[1] - around.shape[1]
    if any(before) or any(after):  # Past the terrain's edge, its slope goes on.
        around = np.pad(around, tuple(zip(before, after, strict=True)), "reflect", reflect_type="odd")

    def shifted(down: int, across: int) -> AnyArray:
        return around[REACH + down : REACH + down + rows, REACH + across : REACH + across + columns]

    x = (shifted(0, -1) - shifted(0, 1)) / np.float32(2 * cell_size[0])
    z = (shifted(-1, 0) - shifted(1, 0)) / np.float32(2 * cell_size[1])
    y = np.float32(127) / np.sqrt(x * x + z * z + 1)
    rim = (shifted(0, -REACH) + shifted(0, REACH) + shifted(-REACH, 0) + shifted(REACH, 0)) / 4 - shifted(0, 0)
    pixels = np.empty((rows, columns, 4), np.uint8)
    pixels[..., 0], pixels[..., 1], pixels[..., 2] = x * y + 128.5, y + 128.5, z * y + 128.5
    pixels[..., 3] = (255 - rim * y * np.float32(_SHADE * 4 / REACH / sum(cell_size))).clip(64, 255)
    holes = grid.holes[corners_of(cells)]
    pixels[: holes.shape[0], : holes.shape[1], 3][holes] = 0
    return pixels

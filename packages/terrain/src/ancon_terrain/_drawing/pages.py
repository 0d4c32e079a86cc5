"""The GPU's copy of a terrain, in pages, so that an edit uploads a part of it."""

import numpy as np

from ancon import AnyArray
from ancon_scene import Material, StorageBuffer, Texture
from ancon_terrain._grid import Area, Grid, corners_of

OCCLUSION_RADIUS = 6  # How many cells away the ground is sampled for ambient occlusion.
_OCCLUSION_STRENGTH = 2.5  # How much of the sky a hollow loses, for each unit of the slope up to its rim.


class Page:
    material: Material

    def __init__(self, grid: Grid, cells: Area, cell_size: tuple[float, float]) -> None:
        self.cells, self._grid, self._cell_size = cells, grid, cell_size
        self.heights = StorageBuffer(grid.heights[corners_of(cells)])
        self.surface = Texture(_surface(grid, cells, cell_size), srgb=False, wrap="clamp", name="Terrain surface")
        self.has_holes = bool(grid.holes[cells.slices].any())

    def update(self, edited: list[Area]) -> None:
        """Upload the changes from edited cells on this page or near it."""
        own, pixels = self.cells, None
        for area in edited:
            top, bottom = max(area.top - OCCLUSION_RADIUS, own.top), min(area.bottom + OCCLUSION_RADIUS, own.bottom)
            left, right = max(area.left - OCCLUSION_RADIUS, own.left), min(area.right + OCCLUSION_RADIUS, own.right)
            if top <= bottom and left <= right:
                pixels = self.surface.pixels.copy() if pixels is None else pixels
                within = Area(top - own.top, bottom - own.top, left - own.left, right - own.left)
                pixels[corners_of(within)] = _surface(self._grid, Area(top, bottom, left, right), self._cell_size)
        if pixels is not None:
            self.surface.update(pixels)
            self.heights.update(self._grid.heights[corners_of(own)])
            self.has_holes = bool(self._grid.holes[own.slices].any())


def _surface(grid: Grid, cells: Area, cell_size: tuple[float, float]) -> AnyArray:
    """A texel for each corner of `cells`: the normal, and ambient occlusion in alpha. An alpha of 0 is a hole.

    Light is worked out from this and not from vertices, so that it stays the same at every level of detail.
    """
    top, left = max(cells.top - OCCLUSION_RADIUS, 0), max(cells.left - OCCLUSION_RADIUS, 0)
    around = grid.heights[top : cells.bottom + OCCLUSION_RADIUS + 1, left : cells.right + OCCLUSION_RADIUS + 1]
    rows, columns = cells.bottom - cells.top + 1, cells.right - cells.left + 1
    before = OCCLUSION_RADIUS - (cells.top - top), OCCLUSION_RADIUS - (cells.left - left)
    after = (
        rows + 2 * OCCLUSION_RADIUS - before[0] - around.shape[0],
        columns + 2 * OCCLUSION_RADIUS - before[1] - around.shape[1],
    )
    if any(before) or any(after):  # Extrapolate the slope past the terrain's edge.
        around = np.pad(around, tuple(zip(before, after, strict=True)), "reflect", reflect_type="odd")

    def shifted(down: int, across: int) -> AnyArray:
        return around[
            OCCLUSION_RADIUS + down : OCCLUSION_RADIUS + down + rows,
            OCCLUSION_RADIUS + across : OCCLUSION_RADIUS + across + columns,
        ]

    x = (shifted(0, -1) - shifted(0, 1)) / np.float32(2 * cell_size[0])
    z = (shifted(-1, 0) - shifted(1, 0)) / np.float32(2 * cell_size[1])
    y = np.float32(127) / np.sqrt(x * x + z * z + 1)
    rim = (
        shifted(0, -OCCLUSION_RADIUS)
        + shifted(0, OCCLUSION_RADIUS)
        + shifted(-OCCLUSION_RADIUS, 0)
        + shifted(OCCLUSION_RADIUS, 0)
    ) / 4 - shifted(0, 0)
    pixels = np.empty((rows, columns, 4), np.uint8)
    pixels[..., 0], pixels[..., 1], pixels[..., 2] = x * y + 128.5, y + 128.5, z * y + 128.5
    pixels[..., 3] = (255 - rim * y * np.float32(_OCCLUSION_STRENGTH * 4 / OCCLUSION_RADIUS / sum(cell_size))).clip(
        64, 255
    )
    holes = grid.holes[corners_of(cells)]
    pixels[: holes.shape[0], : holes.shape[1], 3][holes] = 0
    return pixels

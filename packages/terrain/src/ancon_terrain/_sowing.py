"""Where a scatter's plants stand, in metres from the terrain's first corner.

The ground is cut into square plots with room for one plant each. That plant's values are a hash of the plot's number
and the seed, so the plants of any part of the terrain can be generated alone, in any order.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Floats
from ancon_terrain._grid import Grid
from ancon_terrain._layers import CHANNELS, limits_of

if TYPE_CHECKING:
    from ancon_terrain._scatter import Scatter

# A plant's values: its position and scale; the X and Z of its up vector; its yaw in radians; and a random number.
FLOATS_PER_PLANT = 8
_HASH_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD1B54A32D192ED03)


def _random(keys: AnyArray) -> tuple[AnyArray, Floats]:
    """New keys, and (4, n) numbers from 0 to 1 that are made of their bits."""
    for odd in _HASH_MULTIPLIERS:
        keys = (keys ^ (keys >> np.uint64(31))) * odd
    keys ^= keys >> np.uint64(32)
    parts = keys.astype("<u8", copy=False).view("<u2").reshape(-1, 4).T
    return keys, (parts.astype(np.float32, order="C") + 0.5) / 2**16


class PlantGenerator:
    def __init__(self, scatter: "Scatter", grid: Grid, cell: tuple[float, float]) -> None:
        self.plot = scatter.density**-0.5  # Metres.
        self.size = grid.columns * cell[0], grid.rows * cell[1]
        self._scatter, self._grid, self._cell = scatter, grid, cell
        self._salt = _random(np.array([scatter.seed + 1], np.uint64))[0]

    def around(self, x: float, z: float, reach: float) -> Floats:
        """The plants of a square."""
        columns, rows = (
            np.arange(max(math.floor((at - reach) / self.plot), 0), math.ceil(min(at + reach, side) / self.plot))
            for at, side in zip((x, z), self.size, strict=True)
        )
        return self.plants(np.tile(columns, len(rows)), rows.repeat(len(columns)))[0]

    def plants(self, columns: AnyArray, rows: AnyArray) -> tuple[Floats, AnyArray]:
        """(n, FLOATS_PER_PLANT) for each of the given plots that has a plant, and the indices of those plots."""
        scatter, (cell_x, cell_z) = self._scatter, self._cell
        keys, (across, down, chance, spare) = _random((rows << 32 | columns).astype(np.uint64) + self._salt)
        x, z = (columns + across) * self.plot, (rows + down) * self.plot
        y, along_x, along_z = self._grid.planes(x / cell_x, z / cell_z)
        along_x, along_z = along_x / cell_x, along_z / cell_z
        steepness = along_x * along_x + along_z * along_z
        low, high = limits_of(scatter.height_range)
        flattest, steepest = (
            math.tan(math.radians(min(max(end, 0), 90))) ** 2 for end in limits_of(scatter.slope_range)
        )
        grows = (y >= low) & (y <= high) & (steepness >= flattest) & (steepness <= steepest)  # NaN fails them all.
        if scatter.density_map is not None:
            grows &= chance < self._mapped(scatter.density_map.pixels, x, z)
        kept = grows.nonzero()[0]
        size, turn, _, _ = _random(keys.take(kept))[1]
        lean_x, lean_z = along_x.take(kept) * -scatter.align, along_z.take(kept) * -scatter.align
        length, (least, most) = np.sqrt(lean_x * lean_x + lean_z * lean_z + 1), scatter.scale
        plants = np.empty((len(kept), FLOATS_PER_PLANT), np.float32)
        plants[:, 0], plants[:, 1], plants[:, 2] = x.take(kept), y.take(kept), z.take(kept)
        plants[:, 3], plants[:, 4], plants[:, 5] = least + (most - least) * size, lean_x / length, lean_z / length
        plants[:, 6], plants[:, 7] = turn * math.tau, spare.take(kept)
        return plants, kept

    def _mapped(self, pixels: AnyArray, x: AnyArray, z: AnyArray) -> AnyArray | float:
        rows, columns, channels = pixels.shape
        if (channel := CHANNELS.index(self._scatter.channel)) >= channels:
            return 1.0
        row = np.minimum((z * (rows / self.size[1])).astype(np.intp), rows - 1)
        column = np.minimum((x * (columns / self.size[0])).astype(np.intp), columns - 1)
        values: AnyArray = np.asarray(pixels).ravel().take((row * columns + column) * channels + channel)
        return values / 255 if values.dtype == np.uint8 else values


def matrices_of(plants: Floats) -> AnyArray:
    """(n, 4, 4), as `plants.vert` works them out."""
    lean_x, lean_z, turn = plants[:, 4:7].T
    up = np.column_stack((lean_x, np.sqrt(np.maximum(1 - lean_x**2 - lean_z**2, 0)), lean_z))
    back = np.cross(np.column_stack((np.cos(turn), 0 * turn, -np.sin(turn))), up)
    back /= np.linalg.norm(back, axis=1, keepdims=True)
    matrices = np.zeros((len(plants), 4, 4))
    matrices[:, :3, :3] = np.stack((np.cross(up, back), up, back), axis=2) * plants[:, 3, None, None]
    matrices[:, :3, 3], matrices[:, 3, 3] = plants[:, :3], 1
    return matrices

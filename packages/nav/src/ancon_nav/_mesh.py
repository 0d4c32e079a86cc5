"""A baked mesh as an asset, and its file."""

import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ancon import App, ArgumentError, Asset, AssetFile, BakedFormat, check
from ancon_nav._bake.settings import MAX_COORDINATE, BakeSettings
from ancon_nav._bake.tiles import MAX_CELLS, Ground, corner_counts
from ancon_nav._layout import TILE

FORMAT = BakedFormat("ancon-navmesh", 1, "a navigation mesh")
_MAX_BYTES = 2**30  # Unpacked.


class NavMesh(Asset):
    """Where one size of agent can walk. `Navigation.bake` makes one, and `app.assets.load(path, NavMesh)` reads one.

    It never changes. Obstacles, areas and links are no part of it: `Navigation` lays them over it.
    """

    __slots__ = ("_ground", "_settings")

    _ground: Ground
    _settings: BakeSettings

    def __init__(self) -> None:
        raise ArgumentError("A NavMesh comes from app[Navigation].bake(), or from app.assets.load(path, NavMesh).")

    @classmethod
    def _of(cls, ground: Ground, settings: BakeSettings) -> Self:
        mesh = cls.__new__(cls)
        mesh._ground, mesh._settings = ground, settings
        return mesh

    def __repr__(self) -> str:
        return f"<NavMesh of {self.polygon_count:,} polygons, for a radius of {self.radius:g} m>"

    @property
    def radius(self) -> float:
        """The metres that it keeps from walls and drops."""
        return self._settings.radius

    @property
    def height(self) -> float:
        """The metres of headroom over all of it."""
        return self._settings.height

    @property
    def cell_size(self) -> float:
        """Metres."""
        return self._settings.cell_size

    @property
    def polygon_count(self) -> int:
        """How many polygons it has."""
        return len(self._ground.rectangles)

    @property
    def area(self) -> float:
        """Square metres, as seen from above, of every storey."""
        x0, z0, x1, z1 = self._ground.rectangles.T
        return float((x1 - x0) @ (z1 - z0)) * self.cell_size**2

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file. A failure leaves the old one."""
        rectangles, heights = self._ground
        data = rectangles.astype("<i4").tobytes() + heights.astype("<f4").tobytes()
        FORMAT.write(path, self._settings._asdict() | {"polygons": len(rectangles)}, data)

    @classmethod
    def from_file(cls, file: AssetFile, app: App) -> Self:
        with FORMAT.reading(file) as (header, unpack):
            count, data = check.integer(header.get("polygons"), "polygons", least=0, most=2**26), unpack(_MAX_BYTES)
            rectangles, heights = np.frombuffer(data, "<i4", 4 * count), np.frombuffer(data[16 * count :], "<f4")
            return cls.from_state(header | {"rectangles": rectangles.reshape(-1, 4), "heights": heights})

    def save_state(self) -> dict[str, Any]:
        return self._settings._asdict() | self._ground._asdict()

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        settings = BakeSettings.checked(*map(state.get, BakeSettings._fields))
        corners = check.array(state.get("rectangles"), "A navigation mesh's rectangles", (None, 4), np.float64)
        heights = check.array(state.get("heights"), "A navigation mesh's heights", (None,))
        if np.abs(corners).max(initial=0) > MAX_COORDINATE / settings.cell_size + TILE:
            raise ArgumentError(f"A navigation mesh must lie within {MAX_COORDINATE:g} m of the origin.")
        rectangles = corners.astype(np.int64)
        low, high = rectangles[:, :2], rectangles[:, 2:]
        if (low >= high).any() or (low // TILE != (high - 1) // TILE).any():
            raise ArgumentError("Each polygon of a navigation mesh must have an area, and lie in one tile.")
        if len(heights) != corner_counts(rectangles).sum():
            raise ArgumentError("A navigation mesh must have a height for each corner of each cell.")
        if len(low) and np.prod(high.max(axis=0) - low.min(axis=0), dtype=float) > MAX_CELLS:
            raise ArgumentError(f"A navigation mesh may span at most {MAX_CELLS:,} cells.")
        return cls._of(Ground(rectangles, heights), settings)

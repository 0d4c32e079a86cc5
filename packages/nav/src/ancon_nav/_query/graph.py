"""Joins polygons into what the queries take: portals, links, islands and an index of tiles."""

import math
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_nav._arrays import roots_of
from ancon_nav._bake.settings import BakeSettings
from ancon_nav._layout import (
    END_LINK,
    END_PORTAL,
    FIRST_HEIGHT,
    FIRST_LINK,
    FIRST_PORTAL,
    ISLAND,
    STRIDE,
    TILE,
    X0,
    Z0,
    MeshArrays,
)
from ancon_nav._query.portals import BEYOND, find_portals, fingerprints
from ancon_nav._query.search import nav_find_path
from ancon_nav._query.surface import nav_nearest


class Area(NamedTuple):
    name: str
    cost: float


class Link(NamedTuple):
    start: tuple[float, ...]
    end: tuple[float, ...]
    two_way: bool
    area: Area
    id: int


class Costs(NamedTuple):
    rates: AnyArray
    """For each area, scaled so that the least is 1."""
    barred: int
    """A bit for each area that may not be entered."""


class Graph:
    """The connected polygons. It never changes, and depends only on its arguments, not on the order of the polygons."""

    def __init__(
        self,
        shapes: AnyArray,
        heights: AnyArray,
        settings: BakeSettings,
        areas: Sequence[Area],
        links: Sequence[Link],
        old: "Graph | None",
    ) -> None:
        """`shapes` has the columns of polygons up to STRIDE. `old` only saves time: its unchanged parts are reused."""
        self.settings, self.areas = settings, areas
        polygons, tiles, corner = _in_tiles(shapes, heights)
        grid = np.array((settings.cell_size, *corner, settings.reach, settings.height))
        unjoined = MeshArrays(polygons, np.zeros((0, 7), np.int64), heights, tiles, grid)
        self.hashes: AnyArray = fingerprints(polygons, heights)
        owners, portals = find_portals((unjoined, self.hashes), (old.arrays, old.hashes) if old else None)
        polygons[:, FIRST_PORTAL], polygons[:, END_PORTAL] = _ranges(owners, len(polygons))
        self.arrays: MeshArrays = unjoined._replace(portals=portals)
        pairs = np.array((owners, portals[:, BEYOND])).compress(owners < portals[:, BEYOND], 1)
        owners, self.links = self._attach(links)
        polygons[:, FIRST_LINK], polygons[:, END_LINK] = _ranges(owners, len(polygons))
        polygons[:, ISLAND] = _islands(len(polygons), np.hstack((pairs, (owners, self.links[:, 5].astype(np.int64)))))
        self.costs = self._costs({})
        # Equal graphs have equal keys in any process, so a saved agent can tell whether its polygon is still valid.
        described = self.hashes.tobytes() + self.links[:, :7].tobytes() + repr((settings, areas)).encode()
        self.key = zlib.crc32(described) + 1
        self._points = np.zeros((64, 5))

    def costs_with(self, overrides: Mapping[str, float]) -> Costs:
        return self._costs(overrides) if overrides else self.costs

    def _costs(self, overrides: Mapping[str, float]) -> Costs:
        rates = [overrides.get(*area) for area in self.areas]
        least = min((rate for rate in rates if rate < math.inf), default=1)
        return Costs(np.array(rates) / least, sum(1 << area for area, rate in enumerate(rates) if rate == math.inf))

    def locate(self, x: float, y: float, z: float) -> tuple[int, float, float, float]:
        """The polygon that a point counts as on, or -1, and the nearest point of it."""
        return nav_nearest(*self.arrays, x, y, z, math.hypot(self.settings.reach, self.settings.height))

    def find_path(self, rates: AnyArray, *ends: float) -> tuple[AnyArray, float, int]:
        """The points as `nav_find_path` writes them, which the next call overwrites; the length; and the status."""
        count, length, status = nav_find_path(*self.arrays, self.links, rates, self._points, *ends)
        if count > len(self._points):
            self._points = np.zeros((2 * count, 5))
            return self.find_path(rates, *ends)
        return self._points[:count], length, status

    def _attach(self, links: Sequence[Link]) -> tuple[AnyArray, AnyArray]:
        """The polygon at each link's start, and the rows of `links`. A link with an end off the mesh is left out."""
        cell, rows = self.settings.cell_size, []
        for link in links:
            ends = self.locate(*link.start), self.locate(*link.end)
            if min(ends[0][0], ends[1][0]) >= 0:
                for (polygon, x, y, z), (beyond, to_x, to_y, to_z) in (ends, ends[::-1])[: 1 + link.two_way]:
                    length = math.sqrt((to_x - x) * (to_x - x) + (to_y - y) * (to_y - y) + (to_z - z) * (to_z - z))
                    in_cells = (value / cell for value in (x, z, to_x, to_z, length))
                    rows.append((polygon, *in_cells, beyond, self.areas.index(link.area), link.id))
        table = np.array(sorted(rows)).reshape(-1, 9)
        return table[:, 0].astype(np.int64), np.ascontiguousarray(table[:, 1:])


def _ranges(owners: AnyArray, count: int) -> tuple[AnyArray, AnyArray]:
    counts = np.bincount(owners, minlength=count)
    ends = np.cumsum(counts)
    return ends - counts, ends


def _in_tiles(shapes: AnyArray, heights: AnyArray) -> tuple[AnyArray, AnyArray, AnyArray]:
    """The polygons in order, the index of tiles, and the first tile's corner."""
    x, z = shapes[:, X0] // TILE, shapes[:, Z0] // TILE
    first_x, first_z = (x.min(), z.min()) if len(x) else (0, 0)
    width, depth = x.max(initial=first_x) - first_x + 1, z.max(initial=first_z) - first_z + 1
    tile = (z - first_z) * width + x - first_x
    place = (tile * TILE + shapes[:, Z0] % TILE) * TILE + shapes[:, X0] % TILE
    polygons = np.zeros((len(shapes), END_LINK + 1), np.int64)
    millimetres = (heights.take(shapes[:, FIRST_HEIGHT]) * 1000).astype(np.int64)
    polygons[:, : STRIDE + 1] = shapes.take(np.argsort((place << 32) + millimetres, kind="stable"), 0)
    tiles = np.stack(_ranges(tile, width * depth), axis=1).reshape(depth, width, 2)
    return polygons, tiles, np.array((first_x, first_z)) * TILE


def _islands(count: int, pairs: AnyArray) -> AnyArray:
    """Label each polygon with the lowest index in its connected component."""
    labels = np.arange(count)
    while (pairs := pairs.compress(pairs[0] != pairs[1], 1)).size:
        np.minimum.at(labels, np.maximum(*pairs), np.minimum(*pairs))
        labels = roots_of(labels)
        pairs = labels.take(pairs)
    return labels

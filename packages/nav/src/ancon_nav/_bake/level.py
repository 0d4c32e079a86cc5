"""Bakes a world: all of it, or the tiles in a box."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from ancon import AnyArray, App, ArgumentError, Entity, LayerMask, check, vec3
from ancon_nav._bake import tiles
from ancon_nav._bake.geometry import Gatherer, Piece, Triangles, extent_of, listed, rendered
from ancon_nav._bake.raster import Window
from ancon_nav._bake.settings import MAX_COORDINATE, BakeSettings
from ancon_nav._bake.tiles import MAX_CELLS, Ground
from ancon_nav._errors import NavigationError
from ancon_nav._layout import TILE


class Sources(NamedTuple):
    """What a bake reads."""

    meshes: tuple[Entity, ...] = ()
    colliders: bool = True
    layers: LayerMask | None = None
    bounds: tuple[vec3, vec3] | None = None

    @classmethod
    def checked(cls, meshes: object, colliders: object, layers: object, bounds: Any) -> Self:
        given = meshes if isinstance(meshes, Iterable) and not isinstance(meshes, str) else [meshes]
        entities = tuple(check.instance(one, "Each of meshes", Entity) for one in given)
        if bounds is not None:
            low, high = check.array(bounds, "bounds, a box's low and high corners,", (2, 3))
            if (low >= high).any():
                raise ArgumentError(f"The first corner of bounds must be below the second on each axis, not {bounds}.")
            bounds = vec3(low), vec3(high)
        mask = None if layers is None else LayerMask.of(layers)
        return cls(entities, check.flag(colliders, "colliders"), mask, bounds)

    @property
    def box(self) -> AnyArray:
        return np.array(self.bounds or (vec3(-MAX_COORDINATE), vec3(MAX_COORDINATE)), np.float64)


class Baked(NamedTuple):
    ground: Ground
    kept: AnyArray | None = None
    """After a re-bake, the indices in the old ground of the rectangles with which this one begins."""


class Baker:
    """Its methods read the world, and return the rest of the work as a function that any thread may call."""

    def __init__(self, app: App) -> None:
        self._app, self._gatherer = app, Gatherer()

    def bake(self, sources: Sources, settings: BakeSettings) -> Callable[[], Baked]:
        low, high = sources.box
        pieces = self._pieces(sources, low, high)
        if sources.bounds is None:
            _check_size(*_cells_in(*extent_of(pieces), settings)[2:], settings)
        triangles = self._gatherer.gather(pieces, low, high)
        if not len(triangles.solid):
            raise NavigationError(
                "There is nothing to bake from. Spawn the level first, with static colliders or a terrain, or name "
                "its entities: bake(meshes=[level]). If you gave layers or bounds, check those too."
            )
        low, high = np.maximum(triangles.low.min(axis=1), low), np.minimum(triangles.high.max(axis=1), high)
        window = _cells_in(low, high, settings)
        _check_size(window.width, window.depth, settings)
        return partial(_bake_all, triangles, window, settings)

    def rebake(
        self, ground: Ground, sources: Sources, settings: BakeSettings, low: vec3, high: vec3
    ) -> Callable[[], Baked]:
        """Plan a copy of `ground` in which every tile that the box can affect is baked again."""
        border = (settings.margin + 1) * settings.cell_size
        x, z, width, depth = _cells_in(np.subtract(tuple(low), border), np.add(tuple(high), border), settings)
        first, end = np.array((x, z)) // TILE * TILE, -(-np.array((x + width, z + depth)) // TILE) * TILE
        x0, z0, x1, z1 = ground.rectangles.T
        kept = np.flatnonzero((x0 < first[0]) | (x0 >= end[0]) | (z0 < first[1]) | (z0 >= end[1]))
        least, most = sources.box
        x, z, width, depth = _cells_in(least, most, settings)
        first, end = np.maximum(first, (x, z)), np.minimum(end, (x + width, z + depth))
        if (first >= end).any():
            return lambda: Baked(ground, np.arange(len(x0)))
        width, depth = (
            int(highs.take(kept).max(initial=end[axis]) - lows.take(kept).min(initial=first[axis]))
            for axis, (lows, highs) in enumerate(((x0, x1), (z0, z1)))
        )
        _check_size(width, depth, settings)
        window = Window(*first.tolist(), *(end - first).tolist())
        near, far = tiles.extent(window, settings)
        box = np.maximum(near, least), np.minimum(far, most)
        triangles = self._gatherer.gather(self._pieces(sources, *box), *box)
        return lambda: Baked(tiles.joined((*_parts(ground, kept), tiles.bake(triangles, window, settings))), kept)

    def _pieces(self, sources: Sources, low: AnyArray, high: AnyArray) -> list[Piece]:
        app, layers = self._app, ~LayerMask() if sources.layers is None else sources.layers
        found = [rendered(sources.meshes, layers, low, high)]
        if sources.colliders:
            found += app.hooks.ancon_nav_geometry(app=app, low=vec3(*low), high=vec3(*high), layers=layers)
        return listed(chain(*found))


def _bake_all(triangles: Triangles, window: Window, settings: BakeSettings) -> Baked:
    ground = tiles.bake(triangles, window, settings)
    if not len(ground.rectangles):
        raise NavigationError(
            f"None of the {len(triangles.solid):,} triangles is ground to walk on. That needs a slope of at most "
            f"{settings.slope_limit:g} degrees, {settings.height:g} m of headroom, and a width of more than "
            f"{2 * settings.margin * settings.cell_size:g} m. Check the level's scale, and that Y is up."
        )
    return Baked(ground)


def _parts(ground: Ground, chosen: AnyArray) -> list[Ground]:
    """A `Ground` for each run of consecutive chosen rectangles."""
    starts = np.append(0, np.cumsum(tiles.corner_counts(ground.rectangles)))
    runs = np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)
    spans = [(run[0], run[-1] + 1) for run in runs if len(run)]
    return [Ground(ground.rectangles[a:b], ground.heights[starts[a] : starts[b]]) for a, b in spans]


def _cells_in(low: AnyArray, high: AnyArray, settings: BakeSettings) -> Window:
    x, z = map(math.floor, low[::2].clip(-MAX_COORDINATE, MAX_COORDINATE) / settings.cell_size)
    end_x, end_z = map(math.ceil, high[::2].clip(-MAX_COORDINATE, MAX_COORDINATE) / settings.cell_size)
    return Window(x, z, end_x - x, end_z - z)


def _check_size(width: int, depth: int, settings: BakeSettings) -> None:
    if width * depth > MAX_CELLS:
        cell = settings.cell_size
        enough = cell * math.sqrt(width * depth / MAX_CELLS) * 1.06  # The margin survives rounding in the message.
        raise NavigationError(
            f"A level of {width * cell:,.0f} by {depth * cell:,.0f} m takes {width * depth:,} cells of {cell:g} m, and "
            f"the limit is {MAX_CELLS:,}. Give bake() a cell_size of {enough:.2g} "
            "or more, or bounds around the part that agents use."
        )

"""Levels of detail: a quadtree of chunks, each `TILE` quads across, whose quads double in size with each level."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ancon import AnyArray, Floats
from ancon_terrain._drawing.eyes import Eye
from ancon_terrain._grid import TILE, Area, Grid
from ancon_terrain._placement import Placement


class Chunks(NamedTuple):
    """The selected chunks, which together cover the terrain once. Neighbours differ by at most one level."""

    nodes: AnyArray
    """Indices into the tree's columns."""
    stitches: AnyArray
    """Bits for the sides at -X, +X, -Z and +Z whose neighbour is coarser, which leave out every other vertex."""


class Quadtree:
    """The nodes of all levels lie end to end, finest first, so that one pass measures them all."""

    def __init__(self, grid: Grid, top_level: int) -> None:
        self._grid = grid
        self._shapes = [(-(-grid.rows // (TILE << n)), -(-grid.columns // (TILE << n))) for n in range(top_level + 1)]
        self._starts = np.cumsum([0, *(rows * columns for rows, columns in self._shapes)]).tolist()
        places: list[Any] = [
            (n, *np.divmod(np.arange(rows * wide), wide)) for n, (rows, wide) in enumerate(self._shapes)
        ]
        self.steps: AnyArray = np.concatenate([np.full(len(rows), 1 << n) for n, rows, _ in places])
        rows, columns = (np.concatenate([place[axis] for place in places]) for axis in (1, 2))
        # (3, nodes): the corners of each one's box, in grid space.
        self.lows: Floats = (np.stack((columns, 0 * rows, rows)) * self.steps * TILE).astype(np.float32)
        self.highs: Floats = np.minimum(self.lows + self.steps * TILE, [[grid.columns], [0], [grid.rows]])
        self.highs = self.highs.astype(np.float32)
        # An upper bound on each node's height error, in metres.
        self.errors: Floats = np.zeros(len(self.steps), np.float32)
        self._parents = np.concatenate(
            [self._node(n + 1, rows // 2, columns // 2) for n, rows, columns in places[:-1]] or [np.zeros(0, np.intp)]
        )
        self._neighbours = np.concatenate([self._neighbours_of(*place) for place in places], axis=1)
        self.measure(Area(0, grid.rows, 0, grid.columns))

    def level(self, column: AnyArray, level: int) -> AnyArray:
        """A view of one level's part of a column, by row."""
        return column[self._starts[level] : self._starts[level + 1]].reshape(self._shapes[level])

    def measure(self, cells: Area) -> None:
        """Work out the boxes and errors of the nodes over `cells`."""
        for level in range(len(self._shapes)):
            side = TILE << level
            nodes = Area(cells.top // side, -(-cells.bottom // side), cells.left // side, -(-cells.right // side))
            low, high, error = (self.level(column, level)[nodes.slices] for column in self._measures)
            if level == 0:
                heights = self._samples(nodes, side, 1)[0]
                low[:], high[:] = _blocks(np.minimum, heights, TILE), _blocks(np.maximum, heights, TILE)
                continue
            below = Area(*(2 * end for end in nodes)).slices
            lows, highs, errors = (self.level(column, level - 1)[below] for column in self._measures)
            low[:], high[:] = _pairs(np.minimum, lows), _pairs(np.maximum, highs)
            deviations = _height_errors(*self._samples(nodes, side, 1 << (level - 1)))
            error[:] = _pairs(np.maximum, errors) + _blocks(np.maximum, deviations, 2 * TILE)

    def select(self, eyes: Sequence[Eye], placement: Placement, pixels: float, slack: float) -> Chunks:
        """The coarsest chunks whose error on screen is at most `pixels`, from anywhere within `slack` metres of each
        eye.
        """
        count, finest = len(self.errors), self._starts[1]
        split = np.zeros(count + 1, np.bool_)  # The last stands for what lies off the edge.
        errors, stretch = self.errors[finest:] * placement.stretch.y, np.array(placement.stretch, np.float32)[:, None]
        for eye in eyes:
            distances: AnyArray | float = 1.0
            if not eye.orthographic:
                at = np.array(placement.to_grid * eye.position, np.float32)[:, None]
                gaps = np.maximum(np.maximum(self.lows[:, finest:] - at, at - self.highs[:, finest:]), 0) * stretch
                distances = np.maximum(np.sqrt(np.einsum("in,in->n", gaps, gaps)) - slack, 0)
            split[finest:count] |= errors * eye.focal_length > pixels * distances
        # A node that splits needs its neighbours to exist, or chunks would meet that are two levels apart.
        for start, end in zip(self._starts[1:-2], self._starts[2:-1], strict=True):
            nodes = split[start:end].nonzero()[0] + start
            beside = self._neighbours.take(nodes, 1).ravel()
            split[self._parents.take(nodes)] = split[self._parents.take(beside[beside < count])] = True
        exists = np.ones(count + 1, np.bool_)
        exists[: len(self._parents)] = split.take(self._parents)
        nodes = (exists[:count] & ~split[:count]).nonzero()[0]
        return Chunks(nodes, np.array((1, 2, 4, 8)) @ ~exists.take(self._neighbours.take(nodes, 1)))

    @property
    def _measures(self) -> tuple[Floats, Floats, Floats]:
        return self.lows[1], self.highs[1], self.errors

    def _node(self, level: int, rows: AnyArray, columns: AnyArray) -> AnyArray:
        height, width = self._shapes[level]
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        nodes: AnyArray = np.where(inside, self._starts[level] + rows * width + columns, self._starts[-1])
        return nodes

    def _neighbours_of(self, level: int, rows: AnyArray, columns: AnyArray) -> AnyArray:
        return np.stack([self._node(level, rows + z, columns + x) for z, x in ((0, -1), (0, 1), (-1, 0), (1, 0))])

    def _samples(self, nodes: Area, side: int, step: int) -> tuple[Floats, AnyArray, AnyArray]:
        """Every `step`th height under some nodes, with its rows and columns. Past the edge they repeat, as drawn."""
        grid = self._grid
        z = np.minimum(np.arange(nodes.top * side, nodes.bottom * side + 1, step), grid.rows)
        x = np.minimum(np.arange(nodes.left * side, nodes.right * side + 1, step), grid.columns)
        return grid.heights[:, x[0] : x[-1] + 1][z].take(x - x[0], 1), z, x


def _height_errors(heights: Floats, z: AnyArray, x: AnyArray) -> Floats:
    """How far each height lies from the triangles between every other one."""
    deviations, kept = np.zeros_like(heights), heights[::2, ::2]
    down, across = (
        ((at[1::2] - at[:-1:2]) / np.maximum(at[2::2] - at[:-1:2], 1)).astype(np.float32) for at in (z[:, None], x)
    )
    deviations[::2, 1::2] = heights[::2, 1::2] - kept[:, :-1] - across * np.diff(kept, axis=1)
    deviations[1::2, ::2] = heights[1::2, ::2] - kept[:-1] - down * np.diff(kept, axis=0)
    # The middle of a cell lies on its diagonal. In one that the edge cuts short, it lies towards the far corner.
    right, below, far = kept[:-1, 1:], kept[1:, :-1], kept[1:, 1:]
    deviations[1::2, 1::2] = heights[1::2, 1::2] - far - (1 - across) * (below - far) - (1 - down) * (right - far)
    return np.abs(deviations, out=deviations)


def _blocks(reduce: np.ufunc, values: Floats, side: int) -> Floats:
    """Reduce each square of `side + 1` values a side. Squares share their edges."""
    for _ in range(2):
        inner = reduce.reduce(values[:-1].reshape(-1, side, values.shape[1]), axis=1)
        values = reduce(inner, values[side::side]).T
    return values


def _pairs(reduce: np.ufunc, values: Floats) -> Floats:
    """Reduce each block of two by two values. Blocks at the edge may be smaller."""
    for axis in range(2):
        values = reduce.reduceat(values, np.arange(0, values.shape[axis], 2), axis=axis)
    return values

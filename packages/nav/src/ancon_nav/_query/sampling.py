"""Random points."""

import numpy as np

from ancon import vec3
from ancon_nav._layout import AREA, ISLAND
from ancon_nav._query.graph import Graph
from ancon_nav._query.surface import height_in

# A point in the circle's bounding square nearly always lies in the circle. If none does, the nearest point is used.
_MAX_TRIES = 32


def random_point(graph: Graph, random: np.random.Generator, center: vec3 | None, limit: float) -> vec3 | None:
    polygons, cell = graph.arrays.polygons, graph.settings.cell_size
    low, high, middle = polygons[:, :2] * cell, polygons[:, 2:4] * cell, np.zeros(2)
    allowed = graph.costs.rates.take(polygons[:, AREA]) < np.inf
    if center is None:
        island = np.bincount(polygons[:, ISLAND], (high - low).prod(axis=1), minlength=1).argmax()
    elif (polygon := graph.locate(*center)[0]) < 0:
        return None
    else:
        island, middle = polygons[polygon, ISLAND], np.array((center.x, center.z))
        allowed &= ((middle.clip(low, high) - middle) ** 2).sum(axis=1) < limit**2
    chosen = np.flatnonzero(allowed & (polygons[:, ISLAND] == island))
    if not len(chosen):
        return None
    low, high = np.maximum(low[chosen], middle - limit), np.minimum(high[chosen], middle + limit)
    totals = np.cumsum((high - low).prod(axis=1))
    for _ in range(_MAX_TRIES):
        draw = random.random(3)
        index = np.searchsorted(totals, draw[0] * totals[-1])
        point = low[index] + (high[index] - low[index]) * draw[1:]
        if ((point - middle) ** 2).sum() <= limit**2:
            break
    else:
        point = middle.clip(low[index], high[index])
    x, z = point.tolist()
    return vec3(x, height_in(graph.arrays.heights, polygons[chosen[index]].tolist(), x / cell, z / cell), z)

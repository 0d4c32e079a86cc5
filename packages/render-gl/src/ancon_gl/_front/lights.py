"""The scene's lights as they stand in the world."""

from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows, TransformTable, vec3
from ancon_scene import LightTable

MAX_SUNS = 8  # They live in a uniform block, and every pixel pays for each.
_DIRECTIONAL, _SPOT = 0, 2


class Sun(NamedTuple):
    toward: vec3
    """The unit vector from the scene to it."""
    color: tuple[float, float, float]
    shadows: bool


class Lamps(NamedTuple):
    """Point and spot lights."""

    numbers: Rows
    """Their rows in the `LightTable`."""
    texels: Floats
    """(n, 3, 4), as `lamps.glsl` reads them: position and range; colour and shadow; cone axis and offset."""
    centers: Floats
    radii: Floats
    """With `centers`, the spheres around all that they light."""


def suns(lights: LightTable, layers: int) -> list[Sun]:
    """The directional lights, brightest first."""
    if not lights.lights:
        return []
    chosen = ((lights.kinds == _DIRECTIONAL) & (lights.layers & np.uint32(layers) != 0)).nonzero()[0].tolist()
    found = [
        Sun(-lights.lights[n].transform.forward, tuple(lights.colors[n].tolist()), bool(lights.shadows[n]))
        for n in chosen
    ]
    return sorted(found, key=lambda sun: -sum(sun.color))


def lamps(lights: LightTable, table: TransformTable, layers: int) -> Lamps | None:
    numbers = ((lights.kinds != _DIRECTIONAL) & (lights.layers & np.uint32(layers) != 0)).nonzero()[0]
    if not len(numbers):
        return None
    matrices = table.world_matrices(lights.rows[numbers])
    texels = np.zeros((len(numbers), 3, 4), np.float32)
    centers = texels[:, 0, :3] = matrices[:, :3, 3]
    radii = texels[:, 0, 3] = lights.ranges[numbers]
    texels[:, 1, :3] = lights.colors[numbers]
    texels[:, 2, 3] = 1
    spots = (lights.kinds[numbers] == _SPOT).nonzero()[0]
    if len(spots):
        axes = _unit(-matrices[spots, :3, 2])
        outer, inner = lights.cones[numbers[spots]].T
        sharpness = 1 / np.maximum(inner - outer, 1e-4)
        texels[spots, 2, :3], texels[spots, 2, 3] = axes * sharpness[:, None], -outer * sharpness
        # The smallest sphere around a narrow cone passes through its tip; around a wide one, it is centred on its base.
        narrow = outer > np.sqrt(0.5)
        along = radii[spots] * np.where(narrow, 0.5 / np.maximum(outer, 0.5), outer)
        centers[spots] += axes * along[:, None]
        radii[spots] = np.where(narrow, along, radii[spots] * np.sqrt(1 - outer**2))
    return Lamps(numbers, texels, centers, radii)


def _unit(vectors: AnyArray) -> AnyArray:
    result: AnyArray = vectors / np.maximum(np.sqrt((vectors**2).sum(axis=1, keepdims=True)), 1e-20)
    return result

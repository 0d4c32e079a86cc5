"""The scene's lights as they stand in the world."""

from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows, TransformTable, vec3
from ancon_scene import Light, LightTable

MAX_SUNS = 8  # They live in a uniform block, and every pixel pays for each.
_DIRECTIONAL, _SPOT = 0, 2
_WIDEST_SPOT = 0.4999  # The cosine of half of 120 degrees. A wider cone would stretch one shadow map too far.


class Sun(NamedTuple):
    toward: vec3
    """The unit vector from the scene to it."""
    color: tuple[float, float, float]
    shadows: bool


class LocalLights(NamedTuple):
    """Point and spot lights."""

    components: tuple[Light, ...]
    """All of the `LightTable`'s."""
    numbers: Rows
    """Which of those these are."""
    texels: Floats
    """(n, 3, 4), as `lamps.glsl` reads them: position and range; colour and shadow; cone axis and offset."""
    spheres: Floats
    """(5, n): the centre of the sphere around all that each lights, 1, and its radius."""
    shadowed: Rows
    """Those that ask for shadows."""
    lenses: Floats
    """(n, 8): position and range; for a spot that one shadow map covers, its axis and tan(half its angle)."""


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


def local_lights(lights: LightTable, table: TransformTable, layers: int) -> LocalLights | None:
    numbers = ((lights.kinds != _DIRECTIONAL) & (lights.layers & np.uint32(layers) != 0)).nonzero()[0]
    if not len(numbers):
        return None
    matrices = table.world_matrices(lights.rows.take(numbers))
    texels, lenses = np.zeros((len(numbers), 3, 4), np.float32), np.zeros((len(numbers), 8), np.float32)
    spheres = np.ones((5, len(numbers)), np.float32)
    centers, radii = spheres[:3].T, spheres[4]
    centers[:] = texels[:, 0, :3] = matrices[:, :3, 3]
    radii[:] = texels[:, 0, 3] = lights.ranges.take(numbers)
    texels[:, 1, :3], texels[:, 2, 3], lenses[:, :4] = lights.colors.take(numbers, 0), 1, texels[:, 0]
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
        single = (outer >= _WIDEST_SPOT) & axes.any(axis=1)
        lenses[spots[single], 4:7] = axes[single]
        lenses[spots[single], 7] = np.tan(np.arccos(np.minimum(outer[single].astype(float), 1 - 1e-7)))
    return LocalLights(lights.lights, numbers, texels, spheres, lights.shadows.take(numbers).nonzero()[0], lenses)


def _unit(vectors: AnyArray) -> AnyArray:
    result: AnyArray = vectors / np.maximum(np.sqrt((vectors**2).sum(axis=1, keepdims=True)), 1e-20)
    return result

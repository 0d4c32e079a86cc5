"""The outlines of unit shapes, as (n, 2, 3) segments."""

import itertools

import numpy as np
from pyglm import glm

from ancon import Floats, quat, vec3

_CORNERS = list(itertools.product((-0.5, 0.5), repeat=3))
BOX = np.array(
    [(a, b) for a, b in itertools.combinations(_CORNERS, 2) if sum(map(float.__ne__, a, b)) == 1], np.float32
)

_ANGLES = (np.arange(32)[:, None] + (0, 1)) * np.pi / 16
_CIRCLE = np.stack((np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES), axis=-1) / 2
SPHERE = np.concatenate([_CIRCLE[..., axes] for axes in ([0, 1, 2], [2, 0, 1], [1, 2, 0])]).astype(np.float32)


def placed(ends: Floats, center: vec3, rotation: quat, size: vec3) -> Floats:
    result: Floats = (ends * np.array(size)) @ np.array(glm.mat3_cast(rotation)).T + np.array(center)
    return result

"""All that a canvas draws is quads, a row of numbers each, in their element's own units."""

from typing import NamedTuple

import numpy as np

from ancon import Floats
from ancon_scene import RenderTexture, Texture
from ancon_ui._values import Box

BOX, LINE, GLYPH, PICTURE = range(4)
"""The kinds. `ui.frag` says what each makes of its UVs and its two numbers."""
UVS, MIDDLE, SHAPE, SWEEP, COLOR = slice(4, 8), slice(8, 10), slice(10, 13), 13, slice(14, 18)
KIND, ALPHA = 10, 17
"""The columns, after the left, top, right and bottom."""
Quad = tuple[float, ...]


class Stroke(NamedTuple):
    """Quads in drawing order, of which those of the kind `PICTURE` show `picture`."""

    quads: Floats
    picture: Texture | RenderTexture | None


def cropped(quad: Quad, to: Box) -> Quad | None:
    """The part of `quad` within the edges `to`."""
    x0, y0, x1, y1, u0, v0, u1, v1 = quad[:8]
    left, top, right, bottom = max(x0, to[0]), max(y0, to[1]), min(x1, to[2]), min(y1, to[3])
    if left >= right or top >= bottom:
        return None
    across, down = (u1 - u0) / (x1 - x0), (v1 - v0) / (y1 - y0)
    uvs = u0 + (left - x0) * across, v0 + (top - y0) * down, u0 + (right - x0) * across, v0 + (bottom - y0) * down
    return left, top, right, bottom, *uvs, *quad[8:]


class Quads:
    """Gathers an element's quads into strokes."""

    def __init__(self) -> None:
        self.crop: Box | None = None
        self._runs: list[list[Quad]] = [[]]
        self._pictures: list[Texture | RenderTexture | None] = [None]

    def add(self, quads: list[Quad], picture: Texture | RenderTexture | None = None) -> None:
        if picture is not None:
            if self._pictures[-1] not in (None, picture):
                self._runs.append([])
                self._pictures.append(None)
            self._pictures[-1] = picture
        crop = self.crop
        self._runs[-1] += quads if crop is None else filter(None, (cropped(quad, crop) for quad in quads))

    def strokes(self) -> list[Stroke]:
        pairs = zip(self._runs, self._pictures, strict=True)
        return [Stroke(np.array(run, np.float32), picture) for run, picture in pairs if run]

"""Draws a cloud in one call."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from pyglm import glm

from ancon import AnyArray, App, Floats, mat4, vec3, vec4
from ancon_scene._assets.material import Material, StorageBuffer
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.shader import Shader
from ancon_scene._assets.texture import Texture
from ancon_scene._color import to_linear
from ancon_scene._drawing.draw import Draw
from ancon_scene._particles.cloud import AGE, POSITION, SIZE, TURN
from ancon_scene._tables.scene import Scene

_STEPS = 32  # In the shader's curves.
_SENT = [0, 1, 2, AGE, SIZE, TURN]


@cache
def _shader() -> Shader:
    fragment, vertex = ((Path(__file__).parent / f"particles.{stage}").read_text("ascii") for stage in ("frag", "vert"))
    return Shader(fragment, vertex, name="Particles")


@lru_cache(maxsize=8)
def _quads(count: int) -> Mesh:
    """Its bounds are the unit cube, which the draw's matrix fits around the cloud for culling."""
    corners = np.tile([(-0.5, 0.5, -0.5), (-0.5, -0.5, 0.5), (0.5, -0.5, 0.5), (0.5, 0.5, 0.5)], (count, 1))
    numbers = np.arange(count)
    indices = (numbers[:, None] * 4 + (0, 1, 2, 0, 2, 3)).ravel()
    uvs = numbers.repeat(8).reshape(-1, 2)
    return Mesh(corners, indices, normals=np.zeros_like(corners), uvs=uvs, name="Particles")


def _curve(points: AnyArray) -> AnyArray:
    """From evenly spaced points, (n, parts), to the shader's steps."""
    steps, known = np.linspace(0, 1, _STEPS), np.linspace(0, 1, len(points))
    return np.column_stack([np.interp(steps, known, part) for part in points.T])


class Painter:
    def __init__(
        self, sizes: Sequence[float], colors: Sequence[vec4], intensity: float, texture: Texture | None, additive: bool
    ) -> None:
        self._buffer, self._widest = StorageBuffer(np.zeros(1, np.float32)), max(sizes)
        uniforms = {
            "Particles": self._buffer,
            "sizes": _curve(np.array(sizes)[:, None])[:, 0],
            "colors": to_linear(_curve(np.array([tuple(color) for color in colors]))) * (*[intensity] * 3, 1),
            "round_dot": texture is None,
            **({} if texture is None else {"picture": texture}),
        }
        mode = "additive" if additive else "blend"
        self._material = Material(_shader(), uniforms, alpha_mode=mode, double_sided=True, name="Particles")  # type: ignore[arg-type]
        self._room = 0

    def draw(self, app: App, rows: Floats, to_world: mat4, layer: str) -> None:
        count, sent = rows.shape[1], rows[_SENT]
        if self._material.alpha_mode == "blend" and (camera := app[Scene].main_camera):
            depths = np.array(glm.transpose(glm.mat3(to_world)) * camera.transform.forward) @ rows[POSITION]
            far = depths.max()
            ranks = (far - depths) * np.float32(65535 / max(far - depths.min(), 1e-20))
            sent = sent.take(ranks.astype(np.uint16).argsort(kind="stable"), 1)  # NumPy radix-sorts 16 bits.
        self._buffer.update(sent)
        self._material["count"], self._material["to_world"] = count, to_world
        if not self._room // 4 <= count <= self._room:
            self._room = max(1 << (count - 1).bit_length(), 64)
        low, high = vec3(*rows[POSITION].min(axis=1).tolist()), vec3(*rows[POSITION].max(axis=1).tolist())
        reach = np.abs(np.array(glm.mat3(to_world))) @ np.array(high - low) + 1.5 * rows[SIZE].max() * self._widest
        bounds = glm.scale(glm.translate(to_world * ((low + high) / 2)), vec3(*reach.tolist()))
        app[Draw].mesh(_quads(self._room), self._material, bounds, layer=layer, cast_shadows=False)

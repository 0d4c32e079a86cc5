"""Drawing a buffer of quads: a material that reads the buffer, and a mesh that only supplies quad indices."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from weakref import WeakValueDictionary

import numpy as np

from ancon_scene import Material, Mesh, Shader, StorageBuffer, Texture
from ancon_ui._paint.batch import MAX_PICTURES
from ancon_ui._paint.quads import Picture

_SAMPLERS = (0, 2, MAX_PICTURES)  # The shader's variants.
# At a z of 1, which the shader ignores, so that a canvas sorts in front of a pane that it lies on.
_CORNERS = np.array(((0, 0, 1), (0, 1, 1), (1, 1, 1), (1, 0, 1)), np.float32)
_TRIANGLES = np.array((0, 1, 2, 0, 2, 3), np.uint32)


@cache
def _shader(samplers: int, in_world: bool, extras: bool) -> Shader:
    defines = f"#define PICTURES {samplers}\n#define IN_WORLD {in_world:d}\n#define EXTRAS {extras:d}\n"
    fragment, vertex = (defines + (files(__package__) / name).read_text("utf-8") for name in ("ui.frag", "ui.vert"))
    return Shader(fragment, vertex, name="UI")


class QuadMaterials:
    def __init__(self, glyphs: Texture) -> None:
        self._glyphs = glyphs
        self._meshes: WeakValueDictionary[int, Mesh] = WeakValueDictionary()

    def material(
        self, buffer: StorageBuffer, pictures: Iterable[Picture], *, in_world: bool, extras: bool, order: int = 0
    ) -> Material:
        samplers = {f"ancon_premultiplied{slot}": picture for slot, picture in enumerate(pictures)}
        shader = _shader(next(count for count in _SAMPLERS if count >= len(samplers)), in_world, extras)
        uniforms = {"Records": buffer, "glyphs": self._glyphs, **samplers}
        return Material(shader, uniforms, alpha_mode="blend", double_sided=True, order=order, name="UI")

    def mesh(self, least: int) -> Mesh:
        """A mesh of at least that many unit squares, each with its index as its UVs."""
        count = 1 << (least - 1).bit_length()
        mesh = self._meshes.get(count)
        if mesh is None:
            numbers, corners = np.arange(count, dtype=np.uint32)[:, None], np.tile(_CORNERS, (count, 1))
            indices, uvs = (4 * numbers + _TRIANGLES).ravel(), numbers.repeat(8).reshape(-1, 2)
            mesh = self._meshes[count] = Mesh(corners, indices, normals=np.zeros_like(corners), uvs=uvs, name="UI")
        return mesh

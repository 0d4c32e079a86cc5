"""Pictures and text on the window, gathered into as few meshes as their order allows."""

from array import array
from functools import cache
from importlib.resources import files
from itertools import accumulate, pairwise

import numpy as np

from ancon import Floats
from ancon_scene._assets.material import Material
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.shader import Shader
from ancon_scene._assets.texture import RenderTexture, Texture, TextureMap

_SHEET = "ancon_premultiplied_sheet"
_ACROSS, _DOWN = np.array([[0, 0, 1, 1], [0, 1, 1, 0]], np.float32)[..., None]
_TRIANGLES = np.array((0, 1, 2, 0, 2, 3), np.uint32)
_PER_QUAD = 15  # Its position, size and rotation; its region and pivot; its colour.


@cache
def _shader() -> Shader:
    return Shader((files(__package__) / "sprite.frag").read_text("utf-8"), name="Sprites")


class _SpriteMaterial(Material):
    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(_shader(), alpha_mode="blend", name="Sprites")

    @property
    def color_map(self) -> TextureMap:
        """For a renderer that runs no GLSL, and so reads it as it would a `StandardMaterial`."""
        return TextureMap(self[_SHEET])


class Batch:
    def __init__(self, texture: Texture | RenderTexture) -> None:
        self.mesh = Mesh([], name="Sprites")
        self.material = _SpriteMaterial()
        self.texture = self.material[_SHEET] = texture
        self.numbers: list[float] = []
        self.built: tuple[list[float], tuple[int, int]] | None = None  # The mesh's numbers and size of texture.


class SpriteBatches:
    """Runs of quads that share a texture. Their meshes are reused, and left alone if they would come out the same."""

    def __init__(self) -> None:
        self.last: Batch | None = None
        self._batches: list[Batch] = []
        self._used = 0

    def restart(self) -> None:
        del self._batches[self._used :]
        self._used, self.last = 0, None

    def open(self, texture: Texture | RenderTexture) -> Batch:
        if self._used == len(self._batches):
            self._batches.append(Batch(texture))
        batch = self.last = self._batches[self._used]
        self._used += 1
        if batch.texture is not texture:
            batch.texture = batch.material[_SHEET] = texture
        batch.numbers = []
        return batch

    def flush(self) -> None:
        stale = [batch for batch in self._batches[: self._used] if batch.built != (batch.numbers, batch.texture.size)]
        if not stale:
            return
        numbers, counts = array("f"), [len(batch.numbers) // _PER_QUAD for batch in stale]
        for batch in stale:
            numbers.fromlist(batch.numbers)
            batch.built = batch.numbers.copy(), batch.texture.size
        sizes = np.array([batch.texture.size for batch in stale], np.float32).repeat(counts, 0)
        vertices = _vertices(np.frombuffer(numbers, np.float32).reshape(-1, _PER_QUAD), sizes)
        indices = np.arange(0, 4 * max(counts), 4, dtype=np.uint32)[:, None] + _TRIANGLES
        for batch, (start, end) in zip(stale, pairwise(accumulate(counts, initial=0)), strict=True):
            batch.mesh.update(
                indices=indices[: end - start].reshape(-1, 3),
                **{name: values[4 * start : 4 * end] for name, values in vertices.items()},
            )


def _vertices(quads: Floats, texture_sizes: Floats) -> dict[str, Floats]:
    """A mesh's arrays. The tangents hold the UVs of the corners of each region, for the shader to keep within."""
    x, y, width, height, degrees, left, top, wide, high, pivot_x, pivot_y = quads[:, :11].T.copy()
    across, down = (_ACROSS - pivot_x) * width, (_DOWN - pivot_y) * height  # (4, n)
    cosine, sine = np.cos(angles := np.radians(degrees % 360)), np.sin(angles)
    positions, uvs = np.zeros((len(quads), 4, 3), np.float32), np.empty((len(quads), 4, 2), np.float32)
    positions.T[0], positions.T[1] = x + across * cosine + down * sine, y - across * sine + down * cosine
    uvs.T[0], uvs.T[1] = (left + _ACROSS * wide) / texture_sizes[:, 0], (top + _DOWN * high) / texture_sizes[:, 1]
    return {
        "positions": positions.reshape(-1, 3),
        "normals": np.zeros((4 * len(quads), 3), np.float32),
        "uvs": uvs.reshape(-1, 2),
        "tangents": uvs[:, ::2].reshape(-1, 4).repeat(4, 0),
        "colors": quads[:, 11:].repeat(4, 0),
    }

"""Pictures and text on the window, gathered into as few meshes as their order allows."""

from array import array
from functools import cache
from importlib.resources import files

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
# The first batches get their own meshes, so that a changing score does not update the rest of a HUD. Later batches
# share one, since each update is slow.
_OWN_MESHES = 4


@cache
def _shader() -> Shader:
    return Shader((files(__package__) / "sprite.frag").read_text("utf-8"), name="Sprites")


class _SpriteMaterial(Material):
    __slots__ = ()

    def __init__(self, texture: Texture | RenderTexture) -> None:
        super().__init__(_shader(), {_SHEET: texture}, alpha_mode="blend", name="Sprites")

    @property
    def color_map(self) -> TextureMap:
        """For a renderer that runs no GLSL, and so reads it as it would a `StandardMaterial`."""
        return TextureMap(self[_SHEET])


class OverlayBatch:
    """Consecutive quads that share a texture and an order."""

    __slots__ = ("material", "mesh", "numbers", "order", "span", "texture")

    def __init__(self, texture: Texture | RenderTexture, order: int, material: Material, mesh: Mesh) -> None:
        self.texture, self.order, self.material, self.mesh = texture, order, material, mesh
        self.numbers: list[float] = []
        self.span: tuple[int, int] | None = None  # If it shares its mesh.


class SpriteBatches:
    """Meshes and materials are reused from frame to frame, and a mesh that would come out the same is left alone."""

    def __init__(self) -> None:
        self._batches: list[OverlayBatch] = []
        self._meshes: list[Mesh] = []
        self._contents: dict[Mesh, list[tuple[list[float], tuple[int, int]]]] = {}  # Numbers and sizes of textures.
        self._materials: dict[Texture | RenderTexture, Material] = {}

    def restart(self) -> None:
        if self._batches or self._materials:
            self._materials, self._batches = {batch.texture: batch.material for batch in self._batches}, []

    def open(self, texture: Texture | RenderTexture, order: int) -> OverlayBatch:
        if texture not in self._materials:
            self._materials[texture] = _SpriteMaterial(texture)
        number = min(len(self._batches), _OWN_MESHES)
        if number == len(self._meshes):
            self._meshes.append(Mesh([], name="Sprites"))
        self._batches.append(OverlayBatch(texture, order, self._materials[texture], self._meshes[number]))
        return self._batches[-1]

    def flush(self) -> None:
        for batch in self._batches[:_OWN_MESHES]:
            self._fill(batch.mesh, [batch])
        if sharing := self._batches[_OWN_MESHES:]:
            self._fill(sharing[0].mesh, sharing)
            first = 0
            for batch in sharing:
                batch.span = first, len(batch.numbers) // _PER_QUAD * 2
                first += batch.span[1]

    def _fill(self, mesh: Mesh, batches: list[OverlayBatch]) -> None:
        contents = [(batch.numbers, batch.texture.size) for batch in batches]
        if contents == self._contents.get(mesh):
            return
        numbers, counts = array("f"), [len(batch.numbers) // _PER_QUAD for batch in batches]
        for batch in batches:
            numbers.fromlist(batch.numbers)
        sizes = np.array([size for _, size in contents], np.float32).repeat(counts, 0)
        indices = np.arange(0, 4 * len(sizes), 4, dtype=np.uint32)[:, None] + _TRIANGLES
        quads = np.frombuffer(numbers, np.float32).reshape(-1, _PER_QUAD)
        mesh.update(indices=indices.reshape(-1, 3), **_vertices(quads, sizes))
        self._contents[mesh] = [(own.copy(), size) for own, size in contents]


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

"""The GPU's copies of textures and storage buffers, which go when their assets do."""

from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ancon import AnyArray, ArgumentError
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Buffer, Image, Target, full_chain
from ancon_gl._gl.raster import SOLID, Raster
from ancon_scene import Cubemap, DepthTexture, RenderTexture, StorageBuffer, Texture

Sampled = Texture | Cubemap | RenderTexture | DepthTexture
_T = TypeVar("_T")
_WRAPS = {"repeat": GL.REPEAT, "clamp": GL.CLAMP_TO_EDGE, "mirror": GL.MIRRORED_REPEAT}
_FILTERS = {"linear": GL.LINEAR, "nearest": GL.NEAREST}
_MIPMAP_FILTERS = {"linear": GL.LINEAR_MIPMAP_LINEAR, "nearest": GL.NEAREST_MIPMAP_LINEAR}
_ANISOTROPY = 8
_LARGEST_HALF = 65504.0


@dataclass(slots=True)
class _Copy(Generic[_T]):
    on_gpu: _T
    version: int = -1
    pixels: AnyArray | None = None


class Textures:
    def __init__(self, gl: Gl, raster: Raster) -> None:
        self._gl, self._raster = gl, raster
        self._images: dict[bool, WeakKeyDictionary[Texture | Cubemap, _Copy[Image]]] = {
            False: WeakKeyDictionary(),
            True: WeakKeyDictionary(),
        }
        self._targets: WeakKeyDictionary[RenderTexture, _Copy[Target]] = WeakKeyDictionary()
        self._buffers: WeakKeyDictionary[StorageBuffer, _Copy[Buffer]] = WeakKeyDictionary()
        self._blanks: dict[bool, Texture | Cubemap] = {}

    def image(self, texture: Sampled, *, srgb: bool | None = None) -> Image:
        """Brought up to date. `srgb` says how to read bytes, in place of the texture's own choice."""
        if isinstance(texture, RenderTexture):
            return self.target(texture).picture
        if isinstance(texture, DepthTexture):
            depth = self.target(texture.target).depth
            assert depth is not None
            return depth
        pixels = texture.pixels if isinstance(texture, Texture) else texture.faces
        if srgb is None or pixels.dtype != np.uint8:
            srgb = isinstance(texture, Cubemap) or texture.srgb
        copies = self._images[srgb]
        copy = copies.get(texture)
        if copy is None or copy.version != texture.version:
            format = ("rgba8", "srgb8")[srgb] if pixels.dtype == np.uint8 else ("rgba32f", "rgba16f")[srgb]
            if copy is None or (copy.on_gpu.format, copy.on_gpu.size) != (format, texture.size):
                kind = GL.TEXTURE_CUBE_MAP if isinstance(texture, Cubemap) else GL.TEXTURE_2D
                copy = copies[texture] = _Copy(
                    Image(self._gl, format, texture.size, kind=kind, levels=_levels(texture))
                )
            if copy.pixels is not pixels:
                copy.on_gpu.write(pixels.clip(-_LARGEST_HALF, _LARGEST_HALF) if format == "rgba16f" else pixels)
            copy.pixels, copy.version = pixels, texture.version
            self._set_sampling(copy.on_gpu, texture)
        return copy.on_gpu

    def blank(self, *, cube: bool) -> Image:
        """White, for a sampler that was given nothing."""
        if cube not in self._blanks:
            white = np.full((6, 1, 1, 4), 255, np.uint8)
            self._blanks[cube] = Cubemap(white) if cube else Texture(white[0])
        return self.image(self._blanks[cube])

    def target(self, texture: RenderTexture) -> Target:
        copy = self._targets.get(texture)
        if copy is None:
            color = Image(self._gl, texture.color_format, texture.size, levels=_levels(texture))
            depth = Image(self._gl, texture.depth_format, texture.size) if texture.depth_format else None
            copy = self._targets[texture] = _Copy(Target(color, depth))
            copy.on_gpu.clear_color((0, 0, 0, 0))
            color.make_mipmaps()
            if depth is not None:
                self._raster.use(SOLID)
                copy.on_gpu.clear_depth(1.0)
        if copy.version != texture.version:
            copy.version = texture.version
            self._set_sampling(copy.on_gpu.picture, texture)
        return copy.on_gpu

    def wrap(self, texture: RenderTexture, name: int) -> None:
        gl = self._gl
        if not gl.IsTexture(name) or gl.ask(gl.GetTextureParameteriv, name, GL.TEXTURE_TARGET) != GL.TEXTURE_2D:
            raise ArgumentError(f"{name} is not a 2D texture of this app's context. Make it inside Display.context().")
        size = tuple(gl.ask(gl.GetTextureLevelParameteriv, name, 0, s) for s in (GL.TEXTURE_WIDTH, GL.TEXTURE_HEIGHT))
        if size != texture.size:
            raise ArgumentError(f"The GL texture {name} has the size {size}, not {texture.size}. Give its own.")
        image = Image(gl, texture.color_format, texture.size, borrowed=name)
        self._targets[texture] = _Copy(Target(image, bottom_up=True))

    def buffer(self, storage: StorageBuffer) -> Buffer:
        copy = self._buffers.get(storage)
        if copy is None:
            copy = self._buffers[storage] = _Copy(Buffer(self._gl))
        if copy.version != storage.version:
            copy.version = storage.version
            copy.on_gpu.write(storage.data if storage.data.nbytes else bytes(1))
        return copy.on_gpu

    def _set_sampling(self, image: Image, texture: Texture | Cubemap | RenderTexture) -> None:
        shrunk = (_MIPMAP_FILTERS if image.levels > 1 else _FILTERS)[texture.min_filter]
        image.sample(shrunk, _FILTERS[texture.filter], _WRAPS[texture.wrap[0]], _WRAPS[texture.wrap[1]])
        if not self._gl.info.software and b"GL_EXT_texture_filter_anisotropic" in self._gl.extensions:
            smooth = image.levels > 1 and texture.filter == texture.min_filter == "linear"
            image.set(GL.TEXTURE_MAX_ANISOTROPY, _ANISOTROPY if smooth else 1)


def _levels(texture: Texture | Cubemap | RenderTexture) -> int:
    return full_chain(texture.size) if texture.mipmaps else 1

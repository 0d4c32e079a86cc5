"""The GPU's copies of textures and storage buffers, which go when their assets do."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ancon import AnyArray, ArgumentError
from ancon_gl._back.coverage import Coverage
from ancon_gl._back.programs import Programs
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Buffer, Image, Target, full_chain
from ancon_gl._gl.raster import SOLID, Raster, State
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


@dataclass(slots=True)
class _Premultiplied:
    """What is kept for a texture that is drawn with its alpha."""

    pixels: AnyArray | None = None
    has_alpha: bool = False
    targets: dict[bool, _Copy[Target]] = field(default_factory=dict)  # By whether it holds colours.
    straight: Image | None = None  # Where it is uploaded. Kept only once it has been updated.
    coverage: Coverage = field(default_factory=Coverage)
    thresholds: _Copy[Image] | None = None


class Textures:
    def __init__(self, gl: Gl, raster: Raster, programs: Programs) -> None:
        self._gl, self._raster, self._programs = gl, raster, programs
        self._images: dict[bool, WeakKeyDictionary[Texture | Cubemap, _Copy[Image]]] = {
            False: WeakKeyDictionary(),
            True: WeakKeyDictionary(),
        }
        self._premultiplied: WeakKeyDictionary[Texture, _Premultiplied] = WeakKeyDictionary()
        self._targets: WeakKeyDictionary[RenderTexture, _Copy[Target]] = WeakKeyDictionary()
        self._buffers: WeakKeyDictionary[StorageBuffer, _Copy[Buffer]] = WeakKeyDictionary()
        self._blanks: dict[bool, Texture | Cubemap] = {}

    def image(self, texture: Sampled, *, srgb: bool | None = None, premultiplied: bool = False) -> Image:
        """Brought up to date. `srgb` says how to read bytes, in place of the texture's own choice.

        With `premultiplied` its colours are times their alpha, as a `RenderTexture`'s always are, so that filtering
        gives a clear texel's colour no weight. That is a copy of its own, unless the texture is opaque.
        """
        if isinstance(texture, RenderTexture):
            return self.target(texture).picture
        if isinstance(texture, DepthTexture):
            depth = self.target(texture.target).depth
            assert depth is not None
            return depth
        pixels = texture.pixels if isinstance(texture, Texture) else texture.faces
        if srgb is None or pixels.dtype != np.uint8:
            srgb = isinstance(texture, Cubemap) or texture.srgb
        if premultiplied and isinstance(texture, Texture) and (kept := self._with_alpha(texture)):
            return self._premultiply(texture, kept, srgb)
        copies = self._images[srgb]
        copy = copies.get(texture)
        if copy is None or copy.version != texture.version:
            format = _format(pixels, srgb)
            if copy is None or (copy.on_gpu.format, copy.on_gpu.size) != (format, texture.size):
                kind = GL.TEXTURE_CUBE_MAP if isinstance(texture, Cubemap) else GL.TEXTURE_2D
                copy = copies[texture] = _Copy(
                    Image(self._gl, format, texture.size, kind=kind, levels=_levels(texture))
                )
            if copy.pixels is not pixels:
                _write(copy.on_gpu, pixels)
            copy.pixels, copy.version = pixels, texture.version
            self._set_sampling(copy.on_gpu, texture)
        return copy.on_gpu

    def thresholds(self, texture: Texture | RenderTexture) -> Image | None:
        """The table of `coverage.py`, for a texture that has alpha and mipmaps."""
        if not (isinstance(texture, Texture) and _levels(texture) > 1 and (kept := self._with_alpha(texture))):
            return None
        size = 256, _levels(texture)
        if kept.thresholds is None or kept.thresholds.on_gpu.size != size:
            kept.thresholds = _Copy(Image(self._gl, "rgba16f", size))
        if kept.thresholds.version != texture.version:
            kept.coverage.measure(texture.pixels, size[1], smooth=texture.min_filter == "linear")
            anisotropy = np.full((*size[::-1], 1), self._anisotropy(texture), np.float32)
            kept.thresholds.on_gpu.write(np.concatenate((kept.coverage.table, anisotropy), axis=2))
            kept.thresholds.version = texture.version
        return kept.thresholds.on_gpu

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

    def _with_alpha(self, texture: Texture) -> _Premultiplied | None:
        """None if it is opaque."""
        pixels = texture.pixels
        if pixels.shape[2] == 3:
            return None
        kept = self._premultiplied.get(texture) or self._premultiplied.setdefault(texture, _Premultiplied())
        if kept.pixels is not pixels:
            whole = pixels.dtype == np.uint8  # Alpha is a texel's highest byte, and NumPy is quick on whole texels.
            kept.has_alpha = bool(pixels.view("<u4").min() < 255 << 24 if whole else pixels[..., 3].min() < 1)
            kept.pixels = pixels
        return kept if kept.has_alpha else None

    def _premultiply(self, texture: Texture, kept: _Premultiplied, srgb: bool) -> Image:
        """By blending it over nothing, which is done in linear light, and costs the CPU only the upload."""
        copy, pixels = kept.targets.get(srgb), texture.pixels
        if copy is None or copy.version != texture.version:
            shape = _format(pixels, srgb), texture.size
            if copy is None or (copy.on_gpu.picture.format, copy.on_gpu.size) != shape:
                copy = kept.targets[srgb] = _Copy(Target(Image(self._gl, *shape, levels=_levels(texture))))
            if copy.pixels is not pixels:
                straight = kept.straight
                if straight is None or (straight.format, straight.size) != shape:
                    straight = Image(self._gl, *shape)
                    straight.sample(GL.NEAREST, GL.NEAREST, GL.CLAMP_TO_EDGE, GL.CLAMP_TO_EDGE)
                kept.straight = None if copy.pixels is None else straight
                _write(straight, pixels)
                with self._raster.aside(copy.on_gpu):
                    copy.on_gpu.clear_color((0, 0, 0, 0))
                    self._programs.built_in("copy.frag").use()
                    straight.bind(0)
                    self._raster.cover(State("blend"))
                copy.on_gpu.picture.make_mipmaps()
            copy.pixels, copy.version = pixels, texture.version
            self._set_sampling(copy.on_gpu.picture, texture)
        return copy.on_gpu.picture

    def _set_sampling(self, image: Image, texture: Texture | Cubemap | RenderTexture) -> None:
        shrunk = (_MIPMAP_FILTERS if image.levels > 1 else _FILTERS)[texture.min_filter]
        image.sample(shrunk, _FILTERS[texture.filter], _WRAPS[texture.wrap[0]], _WRAPS[texture.wrap[1]])
        if self._has_anisotropy:
            image.set(GL.TEXTURE_MAX_ANISOTROPY, self._anisotropy(texture) if image.levels > 1 else 1)

    @property
    def _has_anisotropy(self) -> bool:
        return not self._gl.info.software and b"GL_EXT_texture_filter_anisotropic" in self._gl.extensions

    def _anisotropy(self, texture: Texture | Cubemap | RenderTexture) -> int:
        return _ANISOTROPY if self._has_anisotropy and texture.filter == texture.min_filter == "linear" else 1


def _format(pixels: AnyArray, srgb: bool) -> str:
    return ("rgba8", "srgb8")[srgb] if pixels.dtype == np.uint8 else ("rgba32f", "rgba16f")[srgb]


def _write(image: Image, pixels: AnyArray) -> None:
    image.write(pixels.clip(-_LARGEST_HALF, _LARGEST_HALF) if image.format == "rgba16f" else pixels)


def _levels(texture: Texture | Cubemap | RenderTexture) -> int:
    return full_chain(texture.size) if texture.mipmaps else 1

"""The GPU's copies of textures and storage buffers, which are freed with their assets."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ancon import AnyArray
from ancon_render._back.coverage import Coverage
from ancon_render._back.programs import Programs
from ancon_render._contract import Buffer, Device, GpuImage, Target
from ancon_render._descriptors import ImageKind, Sampler, Size
from ancon_scene import Cubemap, DepthTexture, RenderTexture, StorageBuffer, Texture

Sampled = Texture | Cubemap | RenderTexture | DepthTexture
_T = TypeVar("_T")
_CLEAR = (0.0, 0.0, 0.0, 0.0)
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
    straight: GpuImage | None = None  # Where it is uploaded. Kept only once it has been updated.
    coverage: Coverage = field(default_factory=Coverage)
    thresholds: _Copy[GpuImage] | None = None


class Textures:
    def __init__(self, device: Device, programs: Programs) -> None:
        self._device, self._programs = device, programs
        self._images: dict[bool, WeakKeyDictionary[Texture | Cubemap, _Copy[GpuImage]]] = {
            False: WeakKeyDictionary(),
            True: WeakKeyDictionary(),
        }
        self._premultiplied: WeakKeyDictionary[Texture, _Premultiplied] = WeakKeyDictionary()
        self._targets: WeakKeyDictionary[RenderTexture, _Copy[Target]] = WeakKeyDictionary()
        self._depths: WeakKeyDictionary[RenderTexture, Target] = WeakKeyDictionary()
        self._with_depth: WeakKeyDictionary[RenderTexture, Target] = WeakKeyDictionary()
        self._buffers: WeakKeyDictionary[StorageBuffer, _Copy[Buffer]] = WeakKeyDictionary()
        self._blanks: dict[bool, Texture | Cubemap] = {}

    def image(self, texture: Sampled, *, srgb: bool | None = None, premultiplied: bool = False) -> GpuImage:
        """A texture's up-to-date image. `srgb` says how to read bytes, overriding the texture's own choice.

        With `premultiplied` its colours are times their alpha, as a `RenderTexture`'s always are, so that filtering
        gives a clear texel's colour no weight. That is a copy of its own, unless the texture is opaque.
        """
        if isinstance(texture, RenderTexture):
            return self.target(texture).picture
        if isinstance(texture, DepthTexture):
            return self.depth(texture.target).picture
        if (
            isinstance(texture, Texture)
            and self.stays_compressed(texture)
            and not (premultiplied and texture.has_alpha)
        ):
            return self._compressed(texture, texture.srgb if srgb is None else srgb)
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
                kind: ImageKind = "cube" if isinstance(texture, Cubemap) else "2d"
                copy = copies[texture] = _Copy(
                    self._device.image(format, texture.size, kind=kind, levels=_levels(texture))
                )
            if copy.pixels is not pixels:
                _write(copy.on_gpu, pixels)
            copy.pixels, copy.version = pixels, texture.version
            self._set_sampling(copy.on_gpu, texture)
        return copy.on_gpu

    def stays_compressed(self, texture: Sampled) -> bool:
        """Whether it stays compressed on the GPU, which it cannot if it must be premultiplied."""
        return isinstance(texture, Texture) and bool(texture.blocks) and self._device.compressed

    def thresholds(self, texture: Texture | RenderTexture) -> GpuImage | None:
        """The table of `coverage.py`, for a texture that has alpha and mipmaps."""
        if not (isinstance(texture, Texture) and _levels(texture) > 1 and (kept := self._with_alpha(texture))):
            return None
        size = 256, _levels(texture)
        if kept.thresholds is None or kept.thresholds.on_gpu.size != size:
            kept.thresholds = _Copy(self._device.image("rgba16f", size))
        if kept.thresholds.version != texture.version:
            kept.coverage.measure(texture.pixels, size[1], smooth=texture.min_filter == "linear")
            anisotropy = np.full((*size[::-1], 1), self._anisotropy(texture), np.float32)
            kept.thresholds.on_gpu.write(np.concatenate((kept.coverage.table, anisotropy), axis=2))
            kept.thresholds.version = texture.version
        return kept.thresholds.on_gpu

    def blank(self, *, cube: bool) -> GpuImage:
        """White, for a sampler that was given nothing."""
        if cube not in self._blanks:
            white = np.full((6, 1, 1, 4), 255, np.uint8)
            self._blanks[cube] = Cubemap(white) if cube else Texture(white[0])
        return self.image(self._blanks[cube])

    def target(self, texture: RenderTexture) -> Target:
        copy = self._targets.get(texture)
        if copy is None:
            color = self._device.image(texture.color_format, texture.size, levels=_levels(texture))
            copy = self._targets[texture] = _Copy(self._device.target(color))
            self._device.render(copy.on_gpu, [], {}, clear_color=_CLEAR)
            color.make_mipmaps()
        if copy.version != texture.version:
            copy.version = texture.version
            self._set_sampling(copy.on_gpu.picture, texture)
        return copy.on_gpu

    def depth(self, texture: RenderTexture) -> Target:
        """The depth that it keeps, as colours."""
        if texture not in self._depths:
            self._depths[texture] = self._device.target(self._device.image("r32f", texture.size))
            self._device.render(self._depths[texture], [], {}, clear_color=(1, 0, 0, 1))
        return self._depths[texture]

    def target_with_depth(self, texture: RenderTexture) -> Target:
        """For drawing objects straight into it."""
        if texture not in self._with_depth:
            depth = self._device.image("depth32f", texture.size)
            self._with_depth[texture] = self._device.target(self.target(texture).picture, depth)
        return self._with_depth[texture]

    def wrap(self, texture: RenderTexture, name: int) -> None:
        self._targets[texture] = _Copy(self._device.wrap(name, texture.size, texture.color_format))

    def buffer(self, storage: StorageBuffer) -> Buffer:
        copy = self._buffers.get(storage)
        if copy is None:
            copy = self._buffers[storage] = _Copy(self._device.buffer("storage"))
        if copy.version != storage.version:
            data = storage.data
            copy.on_gpu.write(data.tobytes() + bytes(-data.nbytes % 4) if data.nbytes % 4 else data)
            copy.version = storage.version
        return copy.on_gpu

    def _compressed(self, texture: Texture, srgb: bool) -> GpuImage:
        copy, levels = self._images[srgb].get(texture), texture.blocks[: _levels(texture)]
        if copy is None or copy.pixels is not levels[0]:
            image = self._device.image("bc7_srgb" if srgb else "bc7", texture.size, levels=len(levels))
            for level, blocks in enumerate(levels):
                image.write_level(level, blocks)
            copy = self._images[srgb][texture] = _Copy(image, pixels=levels[0])
        if copy.version != texture.version:
            copy.version = texture.version
            self._set_sampling(copy.on_gpu, texture)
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

    def _premultiply(self, texture: Texture, kept: _Premultiplied, srgb: bool) -> GpuImage:
        """On the GPU, which works in linear light, and costs the CPU only the upload."""
        copy, pixels = kept.targets.get(srgb), texture.pixels
        if copy is None or copy.version != texture.version:
            shape = _format(pixels, srgb), texture.size
            if copy is None or (copy.on_gpu.picture.format, copy.on_gpu.size) != shape:
                copy = kept.targets[srgb] = _Copy(
                    self._device.target(self._device.image(*shape, levels=_levels(texture)))
                )
            if copy.pixels is not pixels:
                straight = kept.straight
                if straight is None or (straight.format, straight.size) != shape:
                    straight = self._device.image(*shape)
                    straight.set_sampler(Sampler("nearest", "nearest"))
                kept.straight = None if copy.pixels is None else straight
                _write(straight, pixels)
                lists = [self._programs.cover("copy.frag", frozenset(["PREMULTIPLY"]))]
                self._device.render(copy.on_gpu, lists, {"ancon_picture": straight})
                copy.on_gpu.picture.make_mipmaps()
            copy.pixels, copy.version = pixels, texture.version
            self._set_sampling(copy.on_gpu.picture, texture)
        return copy.on_gpu.picture

    def _set_sampling(self, image: GpuImage, texture: Texture | Cubemap | RenderTexture) -> None:
        anisotropy = self._anisotropy(texture) if image.levels > 1 else 1
        image.set_sampler(Sampler(texture.min_filter, texture.filter, texture.wrap, anisotropy))

    def _anisotropy(self, texture: Texture | Cubemap | RenderTexture) -> int:
        return _ANISOTROPY if self._device.anisotropic and texture.filter == texture.min_filter == "linear" else 1


def _format(pixels: AnyArray, srgb: bool) -> str:
    return ("rgba8", "srgb8")[srgb] if pixels.dtype == np.uint8 else ("rgba32f", "rgba16f")[srgb]


def _write(image: GpuImage, pixels: AnyArray) -> None:
    image.write(pixels.clip(-_LARGEST_HALF, _LARGEST_HALF) if image.format == "rgba16f" else pixels)
    image.make_mipmaps()


def full_chain(size: Size) -> int:
    """The number of mipmap levels down to one texel."""
    return max(size).bit_length()


def _levels(texture: Texture | Cubemap | RenderTexture) -> int:
    return full_chain(texture.size) if texture.mipmaps else 1

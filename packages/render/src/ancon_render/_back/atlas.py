"""Many textures in one image, so that a shader reads them all through one sampler."""

from collections.abc import Mapping, Sequence

import numpy as np

from ancon import Floats, Rows
from ancon_render._back.gpu import Gpu
from ancon_render._back.textures import full_chain
from ancon_render._contract import GpuImage, Target
from ancon_render._descriptors import Rect, Sampler, Size
from ancon_scene import Texture

MAX_SIDE = 8192  # Every device has images this large.
MAX_PICTURE = 2048
_WHITE = 4, 4  # The size of the white patch that is used for no texture.


class TextureAtlas:
    """A texture atlas. Colours are stored premultiplied. A normal map's values are stored unchanged."""

    def __init__(self, gpu: Gpu) -> None:
        self.numbers: Rows = np.zeros(0, np.intp)  # Ascending, from 0, which is white. `regions` go by them.
        self.regions: Floats = np.zeros((0, 4), np.float32)  # Two corners' UVs; negative if its filter is "nearest".
        self._gpu = gpu
        self._target: Target | None = None
        self._held: dict[int, tuple[int, Size, Rect]] = {}  # By number: its version, its size, and where it lies.

    def refresh(self, pictures: Mapping[int, tuple[Texture, bool]]) -> GpuImage:
        """Update the atlas from textures by number, each with whether it holds colours. A freed one stays until the
        next packing.
        """
        held = self._held
        stale = {n: each for n, each in pictures.items() if n not in held or held[n][0] != each[0].version}
        if self._target is None or any(n not in held or held[n][1] != each.size for n, (each, _) in stale.items()):
            self._target = None  # If there is no room, the next call tries again.
            self._target, stale = self._pack(pictures), dict(pictures)
        elif not stale:
            return self._target.picture
        for number, (texture, srgb) in stale.items():
            rect = self._held[number][2]
            self._copy(self._gpu.textures.image(texture, srgb=srgb, premultiplied=srgb), self._target, rect)
            self._held[number] = texture.version, texture.size, rect
            region = self.regions[self.numbers.searchsorted(number)]
            np.copysign(region, -1 if texture.filter == "nearest" else 1, out=region)
        self._target.picture.make_mipmaps()
        return self._target.picture

    def _pack(self, pictures: Mapping[int, tuple[Texture, bool]]) -> Target:
        device, sizes = self._gpu.device, {0: _WHITE} | {n: pictures[n][0].size for n in sorted(pictures)}
        size, rects = pack(list(sizes.values()))
        target = device.target(device.image("srgb8", size, levels=full_chain(size)))
        target.picture.set_sampler(Sampler(anisotropy=8 if device.anisotropic and not device.info.software else 1))
        device.render(target, [], {}, clear_color=(0, 0, 0, 0))
        self._copy(self._gpu.textures.blank(cube=False), target, rects[0])
        self._held = {number: (-1, own, rect) for (number, own), rect in zip(sizes.items(), rects, strict=True)}
        corners = np.array(rects, np.float32)
        corners[:, 2:] += corners[:, :2]
        self.numbers, self.regions = np.array(list(sizes)), (corners / (size * 2)).astype(np.float32)
        return target

    def _copy(self, image: GpuImage, target: Target, rect: Rect) -> None:
        self._gpu.device.render(
            target, [self._gpu.programs.cover("copy.frag")], {"ancon_picture": image}, viewport=rect
        )


def pack(sizes: Sequence[Size]) -> tuple[Size, list[Rect]]:
    """An image's size, and a place in it for each. If they do not fit, the largest are halved until they do."""
    longest = MAX_PICTURE
    while True:
        shrinks = [((max(size) - 1) // longest).bit_length() for size in sizes]
        fitted = [(max(wide >> by, 1), max(tall >> by, 1)) for (wide, tall), by in zip(sizes, shrinks, strict=True)]
        least = max(*(wide for wide, _ in fitted), round(sum(wide * tall for wide, tall in fitted) ** 0.5))
        width = min(1 << (least - 1).bit_length(), MAX_SIDE)
        height, rects = _shelves(fitted, width)
        if height <= MAX_SIDE:
            return (width, 1 << (height - 1).bit_length()), rects
        longest //= 2


def _shelves(sizes: Sequence[Size], width: int) -> tuple[int, list[Rect]]:
    """In rows, tallest first. Returns the height that they take."""
    rects: list[Rect] = [(0, 0, 0, 0)] * len(sizes)
    left = top = bottom = 0
    for at in sorted(range(len(sizes)), key=lambda at: -sizes[at][1]):
        wide, tall = sizes[at]
        if left + wide > width:
            left, top = 0, bottom
        rects[at], left, bottom = (left, top, wide, tall), left + wide, max(bottom, top + tall)
    return bottom, rects

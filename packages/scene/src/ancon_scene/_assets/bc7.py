"""Mipmaps for a compressed picture that came without any, since a GPU cannot make them.

They are in BC7's mode 6: a block is two colours, and for each texel one of 16 steps from the first to the second.
"""

from collections.abc import Iterator

import numpy as np

from ancon import AnyArray
from ancon_scene._color import to_linear

_BLOCKS_AT_ONCE = 4096  # So that the work stays in the cache.
_END_SHIFTS = (7 + 7 * np.arange(2)[:, None] + 14 * np.arange(4)).astype(np.uint64)[..., None]
_STEP_SHIFTS = np.array([1, *range(4, 64, 4)], np.uint64)[:, None]


def mipmaps(pixels: AnyArray, *, srgb: bool) -> Iterator[AnyArray]:
    """The blocks of each level below (height, width, 4) bytes."""
    from PIL import Image

    plain = np.arange(256, dtype=np.float32) / 255
    color = np.asarray(to_linear(plain.repeat(3).reshape(-1, 3)), np.float32)[:, 0] if srgb else plain
    curves = color, color, color, plain
    bands = [Image.fromarray(curve[pixels[..., band]]) for band, curve in enumerate(curves)]
    inverses = [np.interp(np.linspace(0, 1, 2**14), curve, plain * 255).astype(np.float32) for curve in curves]
    while max(size := bands[0].size) > 1:
        bands = [band.resize((max(size[0] // 2, 1), max(size[1] // 2, 1)), Image.Resampling.BOX) for band in bands]
        places = [(np.asarray(band) * (2**14 - 1) + 0.5).astype(np.uint16) for band in bands]
        yield _encoded(np.stack([inverse[at] for inverse, at in zip(inverses, places, strict=True)]))


def _encoded(bands: AnyArray) -> AnyArray:
    _, height, width = bands.shape
    rows, columns = -(-height // 4), -(-width // 4)
    padded = np.pad(bands, ((0, 0), (0, -height % 4), (0, -width % 4)), "edge")
    texels = padded.reshape(4, rows, 4, columns, 4).transpose(0, 2, 4, 1, 3).reshape(4, 16, -1)
    parts = [_blocks(texels[..., at : at + _BLOCKS_AT_ONCE]) for at in range(0, rows * columns, _BLOCKS_AT_ONCE)]
    return np.concatenate(parts).view(np.uint8).reshape(rows, columns, 16)


def _blocks(texels: AnyArray) -> AnyArray:
    """Encode blocks, from (4 channels, 16, n) to (n, 2) words. The two endpoint colours lie on the texels' principal
    axis.
    """
    mean = texels.mean(axis=1)
    offsets = texels - mean[:, None]
    spread = np.einsum("cin,din->cdn", offsets, offsets)
    axis = spread[np.einsum("ccn->cn", spread).argmax(axis=0), :, np.arange(mean.shape[1])].T
    axis = np.einsum("cdn,dn->cn", spread, axis)
    axis /= np.maximum(np.linalg.norm(axis, axis=0), 1e-12)
    along = np.einsum("cin,cn->in", offsets, axis)
    low, high = along.min(axis=0), along.max(axis=0)
    steps = np.rint((along - low) * (15 / np.maximum(high - low, 1e-6))).astype(np.uint64)
    ends = np.stack((mean + axis * low, mean + axis * high)).clip(0, 255)
    turned = steps[0] > 7  # The first texel's step has only three bits.
    ends, steps = np.where(turned, ends[::-1], ends), np.where(turned, 15 - steps, steps)
    odd = (np.rint(ends) % 2).sum(axis=1) > 2  # A colour's four channels share their lowest bit.
    upper = np.rint((ends - odd[:, None]) / 2).clip(0, 127).astype(np.uint64)
    first = 1 << 6 | (upper << _END_SHIFTS).sum(axis=(0, 1)) | odd[0].astype(np.uint64) << 63
    return np.stack((first, odd[1] | (steps << _STEP_SHIFTS).sum(axis=0)), axis=1).astype("<u8")

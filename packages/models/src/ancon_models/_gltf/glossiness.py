"""Specular-glossiness materials as metallic-roughness ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from ancon import AnyArray
from ancon_models._gltf.parts import Part
from ancon_scene import Texture, TextureMap, to_linear, to_srgb

_DIELECTRIC = 0.04  # What a non-metal reflects head on.
_BRIGHTNESS = (0.299, 0.587, 0.114)
_ROWS = 64  # Images are converted in strips, which bounds the memory.


def as_metallic_roughness(
    part: Part, diffuse_map: TextureMap | None, specular_map: TextureMap | None
) -> dict[str, Any]:
    """Options for a `StandardMaterial`."""
    diffuse = part.numbers("diffuseFactor", (1, 1, 1, 1)).clip(0, 1)
    specular = np.r_[part.numbers("specularFactor", (1, 1, 1)), part.number("glossinessFactor", 1.0)].clip(0, 1)
    if specular_map is None and (diffuse_map is None or specular[:3].max() <= _DIELECTRIC):
        color, metallic = _solve(diffuse, specular)
        options = {"color": to_srgb(color), "metallic": float(metallic), "roughness": 1 - float(specular[3])}
        return {**options, "color_map": diffuse_map}
    maps = [each for each in (diffuse_map, specular_map) if each]
    if len({(each.scale, each.rotation, each.offset, each.uv_set) for each in maps}) > 1:
        part.warn(f"the specular map of {part.place} is laid on the mesh as its diffuse map is.")
    size = max(each.texture.size for each in maps)
    images = _pixels(diffuse_map, size), _pixels(specular_map, size)
    colors, surfaces = np.full((2, size[1], size[0], 4), 255, np.uint8)
    for top in range(0, size[1], _ROWS):
        rows = slice(top, top + _ROWS)
        strip = to_linear(images[1][rows] / np.float32(255)) * specular
        color, metallic = _solve(to_linear(images[0][rows] / np.float32(255)) * diffuse, strip)
        colors[rows] = (to_srgb(color) * 255).round()
        surfaces[rows, :, 1], surfaces[rows, :, 2] = ((1 - strip[..., 3]) * 255).round(), (metallic * 255).round()
    baked = {
        "color_map": _like(maps[0], colors, srgb=True),
        "metallic_roughness_map": _like(maps[0], surfaces, srgb=False),
    }
    return {"metallic": 1, "roughness": 1, **baked}


def _solve(diffuse: AnyArray, specular: AnyArray) -> tuple[AnyArray, AnyArray]:
    """The colour, with its alpha, and the metalness that scatter and reflect as much light as these do."""
    scattered = diffuse[..., :3] * (1 - specular[..., :3].max(axis=-1, keepdims=True)) / (1 - _DIELECTRIC)
    matt, shiny = (np.sqrt(each**2 @ _BRIGHTNESS) for each in (scattered, specular[..., :3]))
    # matt = colour * (1 - metallic), and shiny = dielectric * (1 - metallic) + colour * metallic: a quadratic.
    b, c = matt + shiny - 2 * _DIELECTRIC, np.minimum(_DIELECTRIC - shiny, 0)
    root = (np.sqrt(b**2 - 4 * _DIELECTRIC * c) - b) / (2 * _DIELECTRIC)
    metallic = np.where(shiny > _DIELECTRIC * 1.001, root, 0).clip(0, 1)
    reflected = (specular[..., :3] - _DIELECTRIC * (1 - metallic[..., None])).clip(0)
    color = np.where(metallic[..., None] > 0, scattered + reflected, diffuse[..., :3])
    return np.concatenate((color.clip(0, 1), diffuse[..., 3:]), axis=-1), metallic


def _pixels(use: TextureMap | None, size: tuple[int, int]) -> AnyArray:
    if use is None or not isinstance(use.texture, Texture) or use.texture.pixels.dtype != np.uint8:
        return np.full((size[1], size[0], 4), 255, np.uint8)
    bands = Image.fromarray(use.texture.pixels).convert("RGBA").split()  # Apart, as this alpha is not coverage.
    return np.dstack([np.asarray(band.resize(size)) for band in bands])


def _like(use: TextureMap, pixels: AnyArray, *, srgb: bool) -> TextureMap:
    sampling = {name: getattr(use.texture, name) for name in ("name", "wrap", "filter", "min_filter", "mipmaps")}
    return replace(use, texture=Texture(pixels, srgb=srgb, **sampling))

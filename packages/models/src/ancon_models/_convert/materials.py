"""Materials as glTF's, with their images embedded."""

import io
import math
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ancon import AnyArray, AssetError
from ancon_models._convert.glb import Glb
from ancon_models._convert.source import Read, Slot, SourceMap, SourceMaterial, SourceMesh, Warn
from ancon_models._images import stored_texture

_WRAPS = {"repeat": 10497, "clamp": 33071, "mirror": 33648}
_NEAREST = 9728
_CUTOUT_FRACTION = 0.9  # The fraction of fully transparent or opaque pixels above which an image is a cut-out.


class _Image(NamedTuple):
    use: SourceMap
    pixels: AnyArray
    file: bytes = b""  # Empty once the pixels differ from the file's.


class MaterialWriter:
    def __init__(self, glb: Glb, name: str, read: Read, warn: Warn) -> None:
        self._glb, self._name, self._read, self._warn = glb, name, read, warn
        self._materials: dict[object, int] = {}
        self._loaded: dict[str, tuple[AnyArray, bytes] | None] = {}
        self._images: dict[bytes, int] = {}
        self._omitted: dict[str, dict[str, None]] = {}  # Materials' names, by what they lose.

    def material(self, mesh: SourceMesh) -> int:
        """Its number in the GLB. Which UV sets the maps read depends on the mesh."""
        material, maps = mesh.material, dict[Slot, SourceMap]()
        for slot, use in material.maps.items():
            named = mesh.uv_names.index(use.uv_set) if use.uv_set in mesh.uv_names else 0
            number = use.uv_set if isinstance(use.uv_set, int) else named
            if "TEXCOORD_0" not in mesh.attributes:
                self._omit("maps on a mesh with no UVs", material)
            elif f"TEXCOORD_{number}" in mesh.attributes:
                maps[slot] = replace(use, uv_set=number)
            else:
                if number > 1:
                    self._omit("UV sets after the second, for which the first is used", material)
                maps[slot] = replace(use, uv_set=0)
        key = (material, *(use.uv_set for use in maps.values()))
        if key not in self._materials:
            images = {slot: image for slot, use in maps.items() if (image := self._image(use))}
            self._materials[key] = self._glb.add("materials", self._convert(material, images))
        return self._materials[key]

    def report(self) -> None:
        """One warning for each thing left out, however many materials ask for it."""
        for what, materials in self._omitted.items():
            others = f" and {len(materials) - 1} more" if len(materials) > 1 else ""
            self._warn(f"left out of the material {next(iter(materials))!r}{others}: {what}.")

    def _omit(self, what: str, material: SourceMaterial) -> None:
        self._omitted.setdefault(what, {})[material.name] = None

    def _convert(self, material: SourceMaterial, images: dict[Slot, _Image]) -> dict[str, Any]:
        for what in material.omitted:
            self._omit(what, material)
        color = images["color"].use.factor if "color" in images else material.color
        surface: dict[str, Any] = {
            "baseColorFactor": _fractions(*color, material.opacity),
            "metallicFactor": _fractions(material.metallic)[0],
            "roughnessFactor": _fractions(material.roughness)[0],
        }
        fields: dict[str, Any] = {"name": material.name, "pbrMetallicRoughness": surface}
        fields |= {"doubleSided": material.double_sided, "alphaMode": "BLEND" if material.opacity < 1 else "OPAQUE"}
        if image := self._color_and_opacity(material, images):
            surface["baseColorTexture"] = self._texture(image)
            if material.opacity >= 1 and (alpha := _alpha(image.pixels)) is not None:
                if np.isin(alpha, (0, 255)).mean() > _CUTOUT_FRACTION:
                    fields["alphaMode"] = "MASK"
                elif "opacity" in images:
                    fields["alphaMode"] = "BLEND"
                else:  # Games keep gloss and masks there, so it is used as opacity only if the material says so.
                    self._omit("the soft alpha of its colour map, unless you make that its opacity map too", material)
        surface |= self._metallic_roughness(material, images)
        if image := images.get("normal") or self._bump(material, images):
            fields["normalTexture"] = self._texture(image) | {"scale": material.normal_scale}
        if image := images.get("occlusion"):
            fields["occlusionTexture"] = self._texture(image)
        if image := images.get("emissive"):
            fields["emissiveTexture"] = self._texture(image)
        emissive = np.nan_to_num(image.use.factor if image else material.emissive).clip(0)
        strength = max(float(emissive.max()), 1)
        fields["emissiveFactor"] = _fractions(*emissive / strength)
        if strength > 1:
            self._glb.extend(fields, "KHR_materials_emissive_strength", {"emissiveStrength": strength})
        if material.unlit:
            self._glb.extend(fields, "KHR_materials_unlit", {})
        return fields

    def _color_and_opacity(self, material: SourceMaterial, images: dict[Slot, _Image]) -> _Image | None:
        color, opacity = images.get("color"), images.get("opacity")
        if opacity is None:
            return color
        use, alpha = opacity.use, _alpha(opacity.pixels)
        if color and color.use.path == use.path and not use.channel and use.remap == (0, 1):
            return color  # Exporters name the colour map twice to mean its alpha, if it has any.
        lead = self._lead(material, color, opacity)
        colors = color.pixels[..., :3] if color else np.full((*opacity.pixels.shape[:2], 3), 255, np.uint8)
        alpha = _channel(opacity, colors, "R" if alpha is None else "A")
        return _Image(lead.use, np.dstack((colors, alpha)))

    def _metallic_roughness(self, material: SourceMaterial, images: dict[Slot, _Image]) -> dict[str, Any]:
        maps = {"roughnessFactor": images.get("roughness"), "metallicFactor": images.get("metallic")}
        if not any(maps.values()):
            return {}
        lead = self._lead(material, *maps.values())
        packed = np.full((*lead.pixels.shape[:2], 3), 255, np.uint8)
        for channel, image in enumerate(maps.values(), 1):
            if image:
                packed[..., channel] = _channel(image, packed, "R")
        factors = {name: 1 for name, image in maps.items() if image}
        return {**factors, "metallicRoughnessTexture": self._texture(_Image(lead.use, packed))}

    def _lead(self, material: SourceMaterial, *packed: _Image | None) -> _Image:
        """Among maps that are packed into one image, the one whose UV transform they all use."""
        images = [image for image in packed if image]
        if len({(use.scale, use.rotation, use.offset, use.uv_set) for use, *_ in images}) > 1:
            self._omit(f"the scale, offset or UV set of {images[1].use.path!r}, which shares an image", material)
        return images[0]

    def _bump(self, material: SourceMaterial, images: dict[Slot, _Image]) -> _Image | None:
        """Detect a normal map, which is mostly blue: exporters put them where height maps belong."""
        if bump := images.get("bump"):
            red, _, blue = bump.pixels[..., :3].mean(axis=(0, 1))
            if blue > 1.3 * red:
                return bump
            self._omit("its height map, which you can bake to a normal map", material)
        return None

    def _texture(self, image: _Image) -> dict[str, Any]:
        use, data = image.use, image.file
        if not data.startswith((b"\x89PNG", b"\xff\xd8")):
            Image.fromarray(image.pixels).save(stream := io.BytesIO(), "PNG", compress_level=3)
            data = stream.getvalue()
        if data not in self._images:
            fields = {"bufferView": self._glb.view(data), "mimeType": "image/png" if data[0] == 0x89 else "image/jpeg"}
            self._images[data] = self._glb.add("images", fields | {"name": use.path})
        sampler = {"wrapS": _WRAPS[use.wrap[0]], "wrapT": _WRAPS[use.wrap[1]]}
        sampler |= {"magFilter": _NEAREST} if use.nearest else {}
        texture = {"source": self._images[data], "sampler": self._glb.add("samplers", sampler)}
        info = {"index": self._glb.add("textures", texture), "texCoord": use.uv_set}
        if (use.scale, use.rotation, use.offset) != ((1, 1), 0, (0, 0)):  # glTF's origin is the top left corner.
            (across, up), tall = use.offset, use.scale[1]
            offset = across - tall * math.sin(use.rotation), 1 - up - tall * math.cos(use.rotation)
            transform = {"offset": offset, "scale": use.scale, "rotation": use.rotation}
            self._glb.extend(info, "KHR_texture_transform", transform)
        return info

    def _image(self, use: SourceMap) -> _Image | None:
        if use.path not in self._loaded:
            self._loaded[use.path] = self._load(use)
        if (loaded := self._loaded[use.path]) is None:
            return None
        if use.remap == (0, 1):
            return _Image(use, *loaded)
        table = ((use.remap[0] * 255 + use.remap[1] * np.arange(256)).round().clip(0, 255)).astype(np.uint8)
        channels = 4 if use.channel == "A" else 3
        return _Image(use, np.dstack((table[loaded[0][..., :channels]], loaded[0][..., channels:])))

    def _load(self, use: SourceMap) -> tuple[AnyArray, bytes] | None:
        found = (self._read(name) for name in _places(use.path, posixpath.splitext(self._name)[0]))
        data = use.embedded or next(filter(None, found), None)
        if data is None:
            self._warn(f"the texture {use.path!r} is missing, so it is left out. Put it beside the model.")
            return None
        try:
            pixels = np.asarray(stored_texture(data, self._warn, name=use.path).pixels)
        except AssetError as error:
            self._warn(f"a texture is left out. {error}")
            return None
        return pixels if pixels.dtype == np.uint8 else (pixels.clip(0, 1) * 255).astype(np.uint8), data


def _fractions(*values: float) -> list[float]:
    return [float(value) for value in np.nan_to_num(values).clip(0, 1)]


def _alpha(pixels: AnyArray) -> AnyArray | None:
    """An image's alpha, or None if it hides nothing or everything: tools leave an unused channel at either extreme."""
    alpha = pixels[..., -1]
    return alpha if pixels.shape[2] == 4 and alpha.min() < 255 and alpha.max() > 0 else None


def _channel(image: _Image, like: AnyArray, default: str) -> AnyArray:
    name, picture = image.use.channel or default, Image.fromarray(image.pixels)
    channel = picture.convert("L") if name == "L" else picture.convert("RGBA").getchannel(name)
    return np.asarray(channel.resize(like.shape[1::-1]))


def _places(path: str, stem: str) -> Iterator[str]:
    """Where to look, from the model: the path as written, ever shorter tails of it, and the usual folders."""
    parts = [part for part in path.strip(' \t"').replace("\\", "/").split("/") if part and not part.endswith(":")]
    yield from ("/".join(parts[start:]) for start in range(len(parts)))
    yield from (f"{folder}/{name}" for name in parts[-1:] for folder in ("textures", f"{stem}.fbm", "../textures"))

"""Assimp's materials as glTF's, with their pictures embedded."""

import io
import math
import posixpath
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from ancon import AnyArray, AssetError
from ancon_models._convert.glb import Glb
from ancon_models._convert.source import Source
from ancon_scene import Texture

_Material: TypeAlias = dict[tuple[str, int], Any]
# Assimp's kinds of texture for each purpose, best first. Blender writes roughness as shininess.
_COLOR, _NORMAL, _BUMP, _EMISSIVE, _OPACITY = (12, 1), (6, 13), (5,), (14, 4), (8,)
_METALLIC, _ROUGHNESS, _OCCLUSION = (15,), (16, 7), (17,)
_WRAPS = {1: 33071, 2: 33648, 3: 33071}  # Clamp, mirror and decal; the rest repeat.
_MOVED = "KHR_texture_transform"


class Looks:
    def __init__(
        self, source: Source, glb: Glb, name: str, read: Callable[[str], bytes | None], warn: Callable[[str], None]
    ) -> None:
        self._source, self._glb, self._name, self._read, self._warn = source, glb, name, read, warn
        self._materials: dict[tuple[int, bool], int] = {}
        self._pictures: dict[str, tuple[bytes, AnyArray] | None] = {}
        self._images: dict[bytes, int] = {}

    def material(self, index: int, *, has_uvs: bool) -> int:
        if (index, has_uvs) not in self._materials:
            values = {key: v for key, v in self._source.materials[index].items() if has_uvs or key[0] != "$tex.file"}
            self._materials[index, has_uvs] = self._glb.add("materials", self._convert(values))
        return self._materials[index, has_uvs]

    def _convert(self, values: _Material) -> dict[str, Any]:
        def first(key: str, default: float) -> float:
            return min(max(float((values.get((key, 0)) or [default])[0]), 0), 1000)

        def color(key: str, default: float) -> list[float]:
            return np.nan_to_num(values.get((key, 0), [default] * 3)[:3]).clip(0, 1).tolist()  # type: ignore[no-any-return]

        opacity = min(first("$mat.opacity", 1), 1) or 1.0  # Exporters disagree on which end is clear; none means 0.
        shininess = first("$mat.shininess", 0) / (1000 if self._name.endswith(".obj") else 100)  # As Blender maps it.
        surface: dict[str, Any] = {
            "baseColorFactor": [*color("$clr.diffuse", 0.8), opacity],
            "metallicFactor": min(first("$mat.metallicFactor", 0), 1),
            "roughnessFactor": min(first("$mat.roughnessFactor", 0), 1) or max(1 - math.sqrt(shininess), 0.05),
        }
        material = {"name": values.get(("?mat.name", 0), ""), "pbrMetallicRoughness": surface}
        material |= {"emissiveFactor": color("$clr.emissive", 0), "doubleSided": bool(first("$mat.twosided", 0))}
        material["alphaMode"] = "BLEND" if opacity < 1 else "OPAQUE"
        self._paint(values, material, surface)
        self._roughen(values, surface)
        for key, kinds in (
            ("normalTexture", _NORMAL),
            ("emissiveTexture", _EMISSIVE),
            ("occlusionTexture", _OCCLUSION),
        ):
            if found := self._find(values, kinds):
                material[key] = self._use(values, *found)
        if "emissiveTexture" in material and not any(material["emissiveFactor"]):
            material["emissiveFactor"] = [1, 1, 1]
        if "normalTexture" not in material and (bump := self._find(values, _BUMP)):
            red, _, blue = bump[2][..., :3].mean(axis=(0, 1))
            if blue > 1.3 * red:  # OBJ has one keyword for normal maps, which are blue, and height maps.
                material["normalTexture"] = self._use(values, *bump)
            else:
                self._warn(f"the height map of {material['name']!r} is left out. Bake it to a normal map.")
        return material

    def _paint(self, values: _Material, material: dict[str, Any], surface: dict[str, Any]) -> None:
        picture, holes = self._find(values, _COLOR), self._find(values, _OPACITY)
        if picture:  # In these formats a picture replaces the colour.
            surface["baseColorFactor"][:3] = 1, 1, 1
        if holes and not (picture and holes[1] is picture[1] and picture[2].shape[2] == 3):
            alpha = holes[2][..., 3 if holes[2].shape[2] == 4 and holes[2][..., 3].min() < 255 else 0]
            colors = picture[2][..., :3] if picture else np.full((*alpha.shape, 3), 255, np.uint8)
            picture = ((picture or holes)[0], b"", np.dstack((colors, _resized(alpha, colors))))
            crisp = np.isin(alpha, (0, 255)).mean() > 0.9 and material["alphaMode"] == "OPAQUE"
            material["alphaMode"] = "MASK" if crisp else "BLEND"
        if picture:
            surface["baseColorTexture"] = self._use(values, *picture)

    def _roughen(self, values: _Material, surface: dict[str, Any]) -> None:
        maps = {"roughnessFactor": self._find(values, _ROUGHNESS), "metallicFactor": self._find(values, _METALLIC)}
        if lead := next(filter(None, maps.values()), None):
            packed = np.full((*lead[2].shape[:2], 3), 255, np.uint8)
            for channel, (factor, found) in enumerate(maps.items(), 1):
                if found:
                    packed[..., channel], surface[factor] = _resized(found[2][..., 0], packed), 1
            surface["metallicRoughnessTexture"] = self._use(values, lead[0], b"", packed)

    def _use(self, values: _Material, kind: int, data: bytes, pixels: AnyArray) -> dict[str, Any]:
        if not data.startswith((b"\x89PNG", b"\xff\xd8")):
            Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG", compress_level=3)
            data = stream.getvalue()
        if data not in self._images:
            image = {"bufferView": self._glb.view(data), "mimeType": "image/png" if data[0] == 0x89 else "image/jpeg"}
            self._images[data] = self._glb.add("images", image)
        modes = (values.get((f"$tex.mapmode{axis}", kind), [0])[0] for axis in "uv")
        sampler = self._glb.add(
            "samplers", {key: _WRAPS.get(m, 10497) for key, m in zip(("wrapS", "wrapT"), modes, strict=True)}
        )
        use: dict[str, Any] = {"index": self._glb.add("textures", {"source": self._images[data], "sampler": sampler})}
        use["texCoord"] = int(values.get(("$tex.uvwsrc", kind), [0])[0] == 1)
        across, down, wide, tall, turn = values.get(("$tex.uvtrafo", kind), (0, 0, 1, 1, 0))
        if (across, down, wide, tall, turn) != (0, 0, 1, 1, 0):  # Assimp flips the offset, but scales from the bottom.
            use["extensions"] = {_MOVED: {"offset": [across, down + 1 - tall], "scale": [wide, tall], "rotation": turn}}
            self._glb.json["extensionsUsed"] = [_MOVED]
        return use

    def _find(self, values: _Material, kinds: tuple[int, ...]) -> tuple[int, bytes, AnyArray] | None:
        """The kind, the file and the pixels of the first texture that can be had."""
        for kind in kinds:
            if path := values.get(("$tex.file", kind)):
                if path not in self._pictures:
                    self._pictures[path] = self._load(path)
                if picture := self._pictures[path]:
                    return kind, *picture
        return None

    def _load(self, path: str) -> tuple[bytes, AnyArray] | None:
        found = (self._read(name) for name in _places(path, posixpath.splitext(self._name)[0]))
        data = self._source.embedded.get(path) or next(filter(None, found), None)
        if data is None:
            self._warn(f"the texture {path!r} is missing, so it is left out. Put it beside the model.")
            return None
        try:
            pixels = np.asarray(Texture.from_bytes(data, name=path).pixels)
        except AssetError as error:
            self._warn(f"a texture is left out. {error}")
            return None
        return data, pixels if pixels.dtype == np.uint8 else (pixels.clip(0, 1) * 255).astype(np.uint8)


def _places(path: str, stem: str) -> Iterator[str]:
    """Where to look, from the model: the path as written, ever shorter tails of it, and the usual folders."""
    path = path.strip(' \t"')  # Assimp keeps the quotes and the trailing spaces of a line of an MTL file.
    parts = [part for part in path.replace("\\", "/").split("/") if part and not part.endswith(":")]
    yield from ("/".join(parts[start:]) for start in range(len(parts)))
    yield from (f"{folder}/{name}" for name in parts[-1:] for folder in ("textures", f"{stem}.fbm", "../textures"))


def _resized(channel: AnyArray, like: AnyArray) -> AnyArray:
    return np.asarray(Image.fromarray(np.ascontiguousarray(channel)).resize(like.shape[1::-1]))

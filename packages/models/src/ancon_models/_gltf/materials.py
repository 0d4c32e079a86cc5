"""glTF materials and their textures."""

import hashlib
import math
from importlib.util import find_spec
from typing import Any
from weakref import WeakValueDictionary

from ancon import App, AssetError, Service
from ancon_models._gltf.accessors import Accessors
from ancon_models._gltf.extensions import surface_of
from ancon_models._gltf.parts import Part
from ancon_models._gltf.tree import UniqueNames
from ancon_models._images import stored_texture
from ancon_scene import StandardMaterial, Texture, TextureMap, to_srgb

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS = {9728: "nearest", 9729: "linear"}
_MIN_FILTERS = {**_FILTERS, 9984: "nearest", 9985: "linear", 9986: "nearest", 9987: "linear"}
_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_VARIANTS = "KHR_materials_variants"
_FREE_PIXEL_BYTES = 2**30  # One picture of the largest size, which flat colours can pack into a few kilobytes.
_PIXEL_BYTES_PER_BYTE = 128


class SharedTextures(Service):
    """The pieces of a kit each embed the same picture, which is decoded and uploaded once."""

    def __init__(self, app: App) -> None:
        self.by_content: WeakValueDictionary[object, Texture] = WeakValueDictionary()


class Materials:
    """Reads each material when a primitive first uses it."""

    def __init__(self, accessors: Accessors, app: App, root: Part) -> None:
        self._accessors = accessors
        self._variants = variants.children("variants") if (variants := root.extension(_VARIANTS)) else []
        unique = UniqueNames()
        self.variant_names = [unique.claim(each.name(f"Variant {each.index}")) for each in self._variants]
        self._textures = app[SharedTextures].by_content
        self._made: dict[int | None, StandardMaterial] = {}
        self._images: dict[int, tuple[bytes, bytes]] = {}
        self._pixel_bytes = 0

    def of(self, primitive: Part) -> StandardMaterial:
        index = primitive.link("material", "materials").index if "material" in primitive else None
        if index not in self._made:
            # glTF's default is fully metallic, which draws a bare mesh dark. No file asks for that on purpose.
            made = StandardMaterial() if index is None else self._read(primitive.all("materials")[index])
            self._made[index] = made
        return self._made[index]

    def variants_of(self, primitive: Part) -> dict[int, StandardMaterial]:
        """By the number of each variant that gives it a material."""
        if not (extension := primitive.extension(_VARIANTS)):
            return {}
        return {
            variant.index: self.of(mapping)
            for mapping in extension.children("mappings")
            for variant in mapping.links("variants", self._variants)
        }

    def _read(self, material: Part) -> StandardMaterial:
        strength = material.extension("KHR_materials_emissive_strength")
        emissive = material.numbers("emissiveFactor", (0, 0, 0)).clip(0)
        peak = max(float(emissive.max()), 1.0)  # Older exporters put the strength here.
        options: dict[str, Any] = {
            **surface_of(material, self._map),
            "emissive": to_srgb(emissive / peak),
            "emissive_intensity": peak * (strength.number("emissiveStrength", 1.0, least=0) if strength else 1.0),
            "emissive_map": self._map(material, "emissiveTexture", srgb=True),
            "normal_map": self._map(material, "normalTexture", srgb=False),
            "normal_scale": material.child("normalTexture").number("scale", 1.0),
            "occlusion_map": self._map(material, "occlusionTexture", srgb=False),
            "occlusion_strength": material.child("occlusionTexture").number("strength", 1.0, least=0, most=1),
            "alpha_mode": material.option("alphaMode", _ALPHA_MODES, "OPAQUE"),
            "alpha_cutoff": material.number("alphaCutoff", 0.5, least=0),
            "double_sided": material.get("doubleSided", bool, False),
            "unlit": material.extension("KHR_materials_unlit") is not None,
        }
        with material.locating_errors():
            return StandardMaterial(name=material.name(f"Material {material.index}"), **options)

    def _map(self, owner: Part, key: str, *, srgb: bool) -> TextureMap | None:
        if key not in owner:
            return None
        use = owner.child(key)
        texture = use.link("index", "textures")
        source = texture.extension("EXT_texture_webp") or texture
        basis = texture.extension("KHR_texture_basisu")
        if basis and ("source" not in source or find_spec("opengl_basisu")):
            source = basis
        if "source" not in source:
            texture.warn(f"{texture.place} has no PNG, JPEG, WebP or KTX2 image, so it is left out.")
            return None
        moved = use.extension("KHR_texture_transform") or use.child("extensions").child("KHR_texture_transform")
        uv_set = moved.integer("texCoord", use.integer("texCoord", 0))
        if uv_set > 1:
            use.warn(f"{use.place} uses the UV set {uv_set}, and only 0 and 1 are kept. It is drawn with 0.")
        sampler = texture.link("sampler", "samplers") if "sampler" in texture else texture.child("sampler")
        with use.locating_errors():
            return TextureMap(
                self._texture(source.link("source", "images"), sampler, srgb),
                scale=moved.numbers("scale", (1, 1)),
                rotation=math.degrees(moved.number("rotation", 0.0)),
                offset=moved.numbers("offset", (0, 0)),
                uv_set=uv_set if uv_set <= 1 else 0,
            )

    def _texture(self, image: Part, sampler: Part, srgb: bool) -> Texture:
        options = {
            "srgb": srgb,
            "wrap": (sampler.option("wrapS", _WRAPS, 10497), sampler.option("wrapT", _WRAPS, 10497)),
            "filter": sampler.option("magFilter", _FILTERS, 9729),
            "min_filter": sampler.option("minFilter", _MIN_FILTERS, 9987),
            "mipmaps": sampler.get("minFilter", int, 9987) not in _FILTERS,
        }
        data, digest = self._image(image)
        key = (digest, *options.values())
        texture = self._textures.get(key)
        if texture is None:
            uri = "" if "bufferView" in image else image.get("uri", str)
            name = image.name(uri if uri and uri[:5].lower() != "data:" else image.place)
            try:
                texture = self._textures[key] = stored_texture(data, image.warn, name=name, **options)
            except AssetError as error:
                raise AssetError(f"{image.file!r} cannot be read, because of {image.place}. {error}") from None
            self._count(sum(level.nbytes for level in texture.blocks or [texture.pixels]), image)
        return texture

    def _count(self, pixel_bytes: int, part: Part) -> None:
        self._pixel_bytes += pixel_bytes
        limit = _FREE_PIXEL_BYTES + _PIXEL_BYTES_PER_BYTE * self._accessors.input_size
        if self._pixel_bytes > limit:
            part.fail(f"takes the model's pictures past {limit:,} bytes", advice="Make them smaller.")

    def _image(self, image: Part) -> tuple[bytes, bytes]:
        """Its file, and a digest of that."""
        if image.index not in self._images:
            if "bufferView" in image:
                data = bytes(self._accessors.view(image.link("bufferView", "bufferViews"))[0])
            else:
                data = self._accessors.files.read(image)
            self._accessors.charge(len(data), image)
            self._images[image.index] = data, hashlib.sha256(data).digest()
        return self._images[image.index]

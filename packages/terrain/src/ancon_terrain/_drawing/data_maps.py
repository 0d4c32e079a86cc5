"""Textures whose bytes are numbers and not colours, however they were loaded."""

from ancon_scene import Texture


class DataMaps:
    """A custom shader gets a texture decoded from sRGB unless that was loaded with `srgb=False`, which users forget."""

    def __init__(self) -> None:
        self._copies: dict[Texture, tuple[Texture, int]] = {}

    def of(self, texture: Texture, *, clamped: bool = False) -> Texture:
        if not texture.srgb and not (clamped and texture.wrap != ("clamp", "clamp")):
            return texture
        wrap = ("clamp", "clamp") if clamped else texture.wrap
        copy = Texture(texture.pixels, srgb=False, wrap=wrap, filter=texture.filter, name=texture.name)  # type: ignore[arg-type]
        return self._copies.setdefault(texture, (copy, texture.version))[0]

    def refresh(self) -> None:
        """Copy again the textures that were updated."""
        for texture, (copy, version) in self._copies.items():
            if texture.version != version:
                copy.update(texture.pixels)
                self._copies[texture] = copy, texture.version

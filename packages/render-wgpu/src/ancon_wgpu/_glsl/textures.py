"""GLSL's built-in functions on samplers.

A sampler's code names its texture. WGSL's sampler for it has the same name, with `_s_` for `_t_`.
"""

import re

from ancon_wgpu._glsl.datatypes import FLOAT, INT, Type, converts, vector
from ancon_wgpu._glsl.operators import binary, swizzle
from ancon_wgpu._glsl.translation import SourceError, unsupported
from ancon_wgpu._glsl.values import Value, Writer, convert, no_match

NAMES = re.compile(r"texture(Proj)?(Lod|Grad|Gather)?(Offset)?|texelFetch(Offset)?|texture(Size|QueryLevels|Samples)")
_AXES = {"3D": 3, "Cube": 3, "CubeArray": 3, "Buffer": 1}  # Of a coordinate, without its layer. The rest have 2.
_OFFSETS = range(-8, 8)


def sampler_of(texture: str) -> str:
    return texture.replace("_t_", "_s_", 1)


def sampler_type(type: Type) -> str:
    return "sampler_comparison" if type.shadow else "sampler"


def is_filtered(type: Type) -> bool:
    """Whether it is passed to a function together with a WGSL sampler."""
    return type.kind == "sampler" and type.shape != "2DMS" and type.element.base == "float"


def call(writer: Writer, name: str, arguments: list[Value]) -> Value | None:
    """None if the first argument is not a sampler."""
    if not arguments or not arguments[0].type.opaque:
        return None
    call = _Call(writer, name, arguments)
    if name.endswith("Size"):
        result = call.size()
    elif name in ("textureQueryLevels", "textureSamples"):
        call.require(call.type.shape != "Buffer" and (call.type.shape == "2DMS") == (name == "textureSamples"))
        result = Value(INT, f"i32(textureNum{name.removeprefix('texture').removeprefix('Query')}({call.texture}))")
    else:
        result = call.sample() if name.startswith("texture") else call.fetch()
    call.require(not call.rest)
    # As a statement, it stays behind the condition of a `?:` or an `&&`.
    return writer.let(result)


class _Call:
    def __init__(self, writer: Writer, name: str, arguments: list[Value]) -> None:
        self._writer, self._name, self._arguments = writer, name, arguments
        self.type, self.texture, self.rest = arguments[0].type, arguments[0].code, arguments[1:]
        shape = self.type.shape
        self._axes, self._layered, self._cube = _AXES.get(shape, 2), "Array" in shape, "Cube" in shape

    def require(self, condition: object) -> None:
        if not condition:
            raise no_match(self._name, self._arguments)

    def size(self) -> Value:
        shape = self.type.shape
        if shape == "Buffer":
            return self._writer.length_of(self.texture, 16, 16)
        level = "" if shape == "2DMS" else f", {self._take(INT).code}"
        code = f"textureDimensions({self.texture}{level})"
        if "Array" in shape:
            code = f"vec3u({code}, textureNumLayers({self.texture}))"
        type = vector("int", 2 + (shape == "3D" or "Array" in shape))
        return Value(type, f"{type.wgsl}({code})")

    def fetch(self) -> Value:
        self.require(not (self._cube or self.type.shadow))
        place = self._take(vector("int", self._axes + self._layered))
        if self.type.shape == "Buffer":
            self.require(self._name == "texelFetch")
            index = self._writer.hidden(place) if place.constant is not None and place.constant < 0 else place
            return Value(self.type.element, f"{self.texture}[{index.code}]")
        place = self._writer.named(place)
        at, layer = swizzle(place, "xyz"[: self._axes]), [place.at(2).code] if self._layered else []
        level = self._take(INT).code
        if self._name.endswith("Offset"):
            at = binary(self._writer, "+", at, self._take(at.type))
        return Value(self.type.element, f"textureLoad({', '.join([self.texture, at.code, *layer, level])})")

    def sample(self) -> Value:
        name, shadow, gather = self._name, self.type.shadow, "Gather" in self._name
        self.require(self.type.shape not in ("2DMS", "Buffer") and self.rest)
        if self.type.element.base != "float":
            raise unsupported(f"`{name}' on `{self.type.name}'", "Use texelFetch.")
        codes = [self.texture, sampler_of(self.texture), *self._coordinates(shadow and not gather)]
        if gather:
            self.require(self.type.shape != "3D" and "Proj" not in name)
            codes += [self._take(FLOAT).code] if shadow else []
            codes += self._offset()
            if not shadow:
                component = self._take(INT).constant if self.rest else 0
                if component is None or not 0 <= component < 4:
                    raise SourceError(f"the component of `{name}' must be a constant from 0 to 3")
                codes.insert(0, str(component))
            return Value(vector("float", 4), f"textureGather{'Compare' * shadow}({', '.join(codes)})")
        if "Lod" in name:
            how, extra = "Level", [self._take(FLOAT).code]
        elif "Grad" in name:
            how, extra = "Grad", [self._take(vector("float", self._axes)).code for _ in "xy"]
        else:
            how, extra = ("", []) if self._writer.stage == "fragment" else ("Level", ["0.0"])
        offset = self._offset()
        if self.rest and not how:
            how, extra = "Bias", [self._take(FLOAT).code]
        if shadow:  # WGSL compares only at level 0, and shadow maps have no other.
            how, extra = "CompareLevel", []
        return Value(self.type.element, f"textureSample{how}({', '.join(codes + extra + offset)})")

    def _coordinates(self, compared: bool) -> list[str]:
        """The coordinates, then the layer and the depth to compare with, if it has those."""
        length = self._axes + self._layered + compared
        if "Proj" in self._name:
            self.require(not (self._cube or self._layered))
            place = self._writer.named(self._take(vector("float", max(length + 1, min(self.rest[0].type.length, 4)))))
            place = binary(self._writer, "/", place, place.at(place.type.length - 1))
        else:
            place = self._take(vector("float", min(length, 4)))
        if place.type.length == self._axes:
            return [place.code]
        place = self._writer.named(place)
        codes = [swizzle(place, "xyz"[: self._axes]).code]
        if self._layered:
            codes.append(f"max(i32(floor({place.at(self._axes).code} + 0.5)), 0)")
        if compared:
            codes.append((place.at(length - 1) if length <= 4 else self._take(FLOAT)).code)
        return codes

    def _offset(self) -> list[str]:
        if not self._name.endswith("Offset"):
            return []
        self.require(not self._cube)
        offset = self._take(vector("int", self._axes))
        if offset.constant is None or not all(each in _OFFSETS for each in offset.constant.tolist()):
            raise unsupported(f"`{self._name}' with an offset that is not a constant from -8 to 7", "Add it to the UV.")
        return [offset.code]

    def _take(self, type: Type) -> Value:
        self.require(self.rest and converts(self.rest[0].type, type))
        return convert(self.rest.pop(0), type)

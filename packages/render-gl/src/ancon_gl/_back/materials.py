"""Materials, ready to draw with."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from ancon_gl._back.programs import Defines, Program
from ancon_gl._back.textures import Sampled, Textures
from ancon_gl._front.batching import Queue
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Buffer, Image, UniformBlock
from ancon_gl._gl.raster import State
from ancon_scene import (
    DepthTexture,
    Material,
    RenderTexture,
    Shader,
    ShaderError,
    StandardMaterial,
    StorageBuffer,
    TextureMap,
    to_linear,
)

PARAMETERS = 2  # The binding of the uniform block that belongs to a material, or to a pass.
# By texture unit, with whether each holds colours.
_FAINT = 0.05  # A cut-out shows its texels at full strength, and times less alpha than this, bytes lose the colour.
_MAPS = {
    "color_map": True,
    "metallic_roughness_map": False,
    "normal_map": False,
    "occlusion_map": False,
    "emissive_map": True,
}
_SETUP = attrgetter(*_MAPS, "alpha_mode", "double_sided", "depth_test", "order", "unlit")  # All but its numbers.
_M = TypeVar("_M", bound=Material)


class Style(NamedTuple):
    """All about a material that decides its program, its GL state and its place in the order."""

    shader: Shader | None
    defines: Defines
    state: State
    queue: Queue
    order: int
    shapes_its_shadow: bool
    shader_version: int = 0


class Binding:
    """One material's values on the GPU. It must not refer to the material, which is its weak key."""

    def __init__(self, gl: Gl, textures: Textures, revisions: Iterator[int]) -> None:
        self.style: Style
        self.revision = -1  # Changes with the material and with what it samples. No two bindings share one.
        self.animated = False  # Whether it can look different from frame to frame with no such change.
        self.follows_view = False  # Whether its shader asks where the camera or the sun is.
        self.inputs: list[tuple[Any, int]] = []  # Its shader, textures and buffers, with their versions.
        self._gl, self._textures, self._revisions = gl, textures, revisions
        self._version = -1
        self._name = ""
        self._view_fields: set[str] | None = None  # Those of `ancon` that its shader names.
        self._shader_version = 0
        self._sizes_points = False  # GL must be told, and leaves the size undefined if that is untrue.
        self._values: dict[str, Any] = {}
        self._block: UniformBlock | None = None
        self._setup: tuple[object, ...] | None = None  # What `_SETUP` last gave.
        self._mappings: list[float] = []
        self._units: list[tuple[int, Image]] = []

    def refresh(self, material: Material) -> None:
        """Catch up with `material`."""
        changed = [asset for asset, version in self.inputs if asset.version != version]
        same = material.version == self._version
        if same and not changed:
            return
        setup, self._setup, self._version = self._setup, None, -1  # If a texture finds no room, the next call retries.
        if same and all(type(asset) is StorageBuffer for asset in changed):  # As particles and the UI do in each frame.
            self.inputs = [(asset, asset.version) for asset, _ in self.inputs]
            for buffer in changed:
                self._textures.buffer(buffer)
        elif isinstance(material, StandardMaterial):
            now = (*_SETUP(material), material.alpha_cutoff > 0, material.alpha_cutoff >= _FAINT)
            if changed or now != setup:  # Else only its numbers have changed, as in a fade.
                self._read_whole(material, self._read_standard)
            self._fill_block(material)
            setup = now
        else:
            self._read_whole(material, self._read_custom)
        self._name, self._setup = material.name, setup
        self._version, self.revision = material.version, next(self._revisions)

    def bind(self, program: Program) -> None:
        gl, interface = self._gl, program.interface
        if self._block is not None:
            gl.BindBufferBase(GL.UNIFORM_BUFFER, PARAMETERS, self._block.name)
            for unit, image in self._units:
                gl.BindTextureUnit(unit, image.name)
        elif interface is not None:
            interface.set(self._values, self.revision)
            for unit, (name, cube) in enumerate(interface.samplers):
                (self._values.get(name) or self._textures.blank(cube=cube)).bind(unit)
            for binding, name in enumerate(interface.buffers):
                if name not in self._values:
                    raise ShaderError(
                        f"The material {self._name!r} gives its shader no buffer {name!r}. "
                        f"Set material[{name!r}] = StorageBuffer(array)."
                    )
                gl.BindBufferBase(GL.SHADER_STORAGE_BUFFER, binding, self._values[name].name)

    def _read_whole(self, material: _M, read: Callable[[_M], set[str]]) -> None:
        self.inputs, self.animated = [], False
        self.style = _style(material, read(material), sized_points=self._sizes_points)

    def _fill_block(self, material: StandardMaterial) -> None:
        intensity = material.emissive_intensity
        self._block = self._block or UniformBlock(self._gl, PARAMETERS)
        self._block.fill([
            *to_linear(material.color).tolist(),
            *[min(part * intensity, 1e30) for part in to_linear(material.emissive).tolist()],
            *(material.alpha_cutoff, material.metallic, material.roughness),
            *(material.normal_scale, material.occlusion_strength),
            *self._mappings,
        ])  # fmt: skip

    def _read_standard(self, material: StandardMaterial) -> set[str]:
        maps: list[TextureMap | None] = [getattr(material, name) for name in _MAPS]
        self._mappings = [number for each in maps for number in _mapping(each)]
        masked = material.alpha_mode == "mask"
        with_alpha = material.alpha_cutoff >= _FAINT if masked else material.alpha_mode != "opaque"
        self._units = [
            (unit, self._sampled(each.texture, srgb, premultiplied=with_alpha and unit == 0))
            for unit, (each, srgb) in enumerate(zip(maps, _MAPS.values(), strict=True))
            if each is not None
        ]
        defines = {name.upper() for name, each in zip(_MAPS, maps, strict=True) if each is not None}
        if maps[0] is not None and with_alpha:
            defines.add("PREMULTIPLIED")
        if maps[0] and masked and material.alpha_cutoff and (thresholds := self._textures.thresholds(maps[0].texture)):
            self._units.append((len(_MAPS), thresholds))
            defines.add("COVERAGE")
        return defines | {"ANCON_UNLIT"} if material.unlit else defines

    def _read_custom(self, material: Material) -> set[str]:
        shader = material.shader
        assert shader is not None
        self._values = {name: self._uploaded(name, value) for name, value in material.uniforms.items()}
        self.inputs.append((shader, shader.version))
        if self._view_fields is None or self._shader_version != shader.version:
            self._shader_version = shader.version
            code = "\n".join(line.text for line in (*shader.fragment, *(shader.vertex or ())))
            self._view_fields = set(re.findall(r"\bancon\s*\.\s*(\w+)", code))
            self.follows_view = bool(self._view_fields - {"time"})
            self._sizes_points = "gl_PointSize" in code
        self.animated |= "time" in self._view_fields
        return set()

    def _uploaded(self, name: str, value: object) -> Image | Buffer | object:
        if isinstance(value, StorageBuffer):
            self.inputs.append((value, value.version))
            return self._textures.buffer(value)
        if isinstance(value, Sampled):
            return self._sampled(value, None, premultiplied=name.startswith("ancon_premultiplied"))
        return value

    def _sampled(self, texture: Sampled, srgb: bool | None, *, premultiplied: bool) -> Image:
        asset = texture.target if isinstance(texture, DepthTexture) else texture
        self.inputs.append((asset, asset.version))
        self.animated |= isinstance(asset, RenderTexture)
        return self._textures.image(texture, srgb=srgb, premultiplied=premultiplied)


def _mapping(each: TextureMap | None) -> tuple[float, ...]:
    if each is None:
        return (0.0,) * 8
    cosine, sine = math.cos(math.radians(each.rotation)), math.sin(math.radians(each.rotation))
    across, down = each.scale[0], each.scale[1]
    return cosine * across, sine * down, each.offset[0], each.uv_set, -sine * across, cosine * down, each.offset[1], 0


def _style(material: Material, defines: set[str], *, sized_points: bool) -> Style:
    mode, shader = material.alpha_mode, material.shader
    blend = mode if mode in ("blend", "additive") else None
    if mode != "opaque":
        defines.add(f"ANCON_{mode.upper()}")
    if material.double_sided:
        defines.add("ANCON_DOUBLE_SIDED")
    depth_test = GL.GEQUAL if material.depth_test else None
    state = State(blend, depth_test, material.depth_test and not blend, not material.double_sided, False, sized_points)
    queue = Queue.ON_TOP if not material.depth_test else Queue.BLENDED if blend else Queue.OPAQUE
    shapes_its_shadow = mode == "mask" or (shader is not None and shader.vertex is not None)
    return Style(
        shader, frozenset(defines), state, queue, material.order, shapes_its_shadow, shader.version if shader else 0
    )


class Materials:
    def __init__(self, gl: Gl, textures: Textures) -> None:
        self._gl, self._textures = gl, textures
        self._revisions = count()
        self._bindings: WeakKeyDictionary[Material, Binding] = WeakKeyDictionary()

    def binding(self, material: Material) -> Binding:
        """Brought up to date."""
        binding = self._bindings.get(material)
        if binding is None:
            binding = self._bindings[material] = Binding(self._gl, self._textures, self._revisions)
        binding.refresh(material)
        return binding

"""Materials, ready to draw with."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary, WeakSet, proxy

import numpy as np

from ancon import AnyArray
from ancon_render._back.blocks import UniformBlock
from ancon_render._back.extensions import ExtensionBlock, mapping_of
from ancon_render._back.programs import Defines
from ancon_render._back.textures import Sampled, Textures
from ancon_render._contract import BindGroup, Buffer, CommandList, Device, GpuImage, Program, Setup
from ancon_render._descriptors import SHARED, PipelineState
from ancon_render._front.batching import Queue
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

# A cut-out shows its texels at full strength, but 8-bit premultiplied colour loses its hue below this alpha.
_FAINT = 0.05
_MAPS = {  # With whether each holds colours.
    "color_map": True,
    "metallic_roughness_map": False,
    "normal_map": False,
    "occlusion_map": False,
    "emissive_map": True,
}
_SETUP = attrgetter(*_MAPS, "alpha_mode", "double_sided", "depth_test", "order", "unlit")  # All but its numbers.
_M = TypeVar("_M", bound=Material)


class Style(NamedTuple):
    """All about a material that decides its program, its fixed-function state and its place in the order."""

    shader: Shader | None
    defines: Defines
    state: PipelineState
    queue: Queue
    order: int
    shapes_its_shadow: bool
    shader_version: int = 0
    refracts: bool = False
    casts_shadow: bool = True

    @property
    def needs_tangents(self) -> bool:
        return "SMOOTH_TANGENTS" in self.defines


class MaterialBinding:
    """One material's values on the GPU. It must not refer to the material, which is its weak key."""

    def __init__(self, owner: "Materials") -> None:
        self.style: Style
        self.revision = -1  # Changes with the material and with what it samples. No two bindings share one.
        self.animated = False  # Whether it can look different from frame to frame with no such change.
        self.follows_view = False  # Whether its shader asks where the camera or the sun is.
        self.inputs: list[tuple[Any, int]] = []  # Its shader, textures and buffers, with their versions.
        self._owner, self._device, self._textures = proxy(owner), owner.device, owner.textures
        self._version = -1
        self._name = ""
        self._view_fields: set[str] | None = None  # Those of `ancon` that its shader names.
        self._shader_version = 0
        self._numbers: dict[str, AnyArray] = {}
        self._resources: dict[str, Buffer | GpuImage] = {}
        self._groups: dict[Program, BindGroup] = {}
        self._all_groups: WeakSet[BindGroup] = WeakSet()  # With those that hold a mesh's blend shapes.
        self._covers: dict[tuple[Program, PipelineState], CommandList] = {}
        self._block: UniformBlock | None = None
        self._setup: tuple[object, ...] | None = None  # What `_SETUP` last gave.
        self._mappings: list[float] = []
        self._extended: ExtensionBlock | None = None

    def refresh(self, material: Material) -> None:
        """Catch up with `material`."""
        same, changed = material.version == self._version, False
        for at, (asset, version) in enumerate(self.inputs):
            if asset.version != version:
                if type(asset) is not StorageBuffer:
                    changed = True
                    continue
                self._textures.buffer(asset)  # As particles and the UI ask in each frame. Nothing else follows from it.
                self.inputs[at] = asset, asset.version
                self._owner.revisions = self.revision = self._owner.revisions + 1
        if same and not changed:
            return
        setup, self._setup, self._version = self._setup, None, -1  # If a texture finds no room, the next call retries.
        if isinstance(material, StandardMaterial):
            extended = ExtensionBlock.setup(material) if material.extensions else None
            now = (*_SETUP(material), material.alpha_cutoff > 0, material.alpha_cutoff >= _FAINT, extended)
            if changed or now != setup:  # Else only its numbers have changed, as in a fade.
                self._read_whole(material, self._read_standard)
            self._fill_block(material)
            setup = now
        else:
            self._read_whole(material, self._read_custom)
        self._name, self._setup = material.name, setup
        self._owner.revisions += 1
        self._version, self.revision = material.version, self._owner.revisions

    def group(self, program: Program, more: Mapping[str, Buffer] | None = None) -> BindGroup:
        """Its bind group, which follows the material's values, and is valid until `Materials.rebinds` advances."""
        if not more and program in self._groups:
            return self._groups[program]
        resources = {**self._resources, **(more or {})}
        for name, kind in program.reads.items():
            if kind in ("sampler2D", "samplerCube") and name not in resources and name not in SHARED:
                resources[name] = self._textures.blank(cube=kind == "samplerCube")
            elif kind == "buffer" and name not in resources:
                raise ShaderError(
                    f"The material {self._name!r} gives its shader no buffer {name!r}. "
                    f"Set material[{name!r}] = StorageBuffer(array)."
                )
        group = program.bind(resources)
        if group.values:
            self._fill(group)
        self._all_groups.add(group)
        return group if more else self._groups.setdefault(program, group)

    def cover(self, program: Program, state: PipelineState) -> CommandList:
        """Run the material on every pixel, as a full-screen pass."""
        if (program, state) not in self._covers:
            self._covers[program, state] = self._device.record([(Setup(self.group(program), state), 0, 1)])
        return self._covers[program, state]

    def _fill(self, group: BindGroup) -> None:
        """What the material leaves out has the shader's default."""
        for name, default in group.program.defaults.items():
            held = group.values[name]
            # Drivers drop the elements that a shader never reads, so a longer array is not an error.
            given = self._numbers.get(name, default).reshape(-1, *default.shape[1:])[: len(default)]
            if len(given) < len(default):
                held[:] = default
            held[: len(given)] = given
        group.commit()

    def _read_whole(self, material: _M, read: Callable[[_M], tuple[set[str], dict[str, Buffer | GpuImage]]]) -> None:
        self.inputs, self.animated, version = [], False, self._shader_version
        defines, resources = read(material)
        self.style = _style(material, defines)
        self._owner.any_refracts |= self.style.refracts
        if resources != self._resources or version != self._shader_version:
            self._owner.rebinds += bool(self._all_groups)
            self._resources, self._groups, self._covers, self._all_groups = resources, {}, {}, WeakSet()
        elif material.shader is not None:
            for group in self._all_groups:
                self._fill(group)

    def _fill_block(self, material: StandardMaterial) -> None:
        assert self._block is not None
        intensity = material.emissive_intensity
        self._block.set(
            color=to_linear(material.color).tolist(),
            emissive=[min(part * intensity, 1e30) for part in to_linear(material.emissive).tolist()],
            alpha_cutoff=material.alpha_cutoff,
            metallic=material.metallic,
            roughness=material.roughness,
            normal_scale=material.normal_scale,
            occlusion_strength=material.occlusion_strength,
            mappings=self._mappings,
        )
        if self._extended is not None:
            self._extended.fill(material)

    def _read_standard(self, material: StandardMaterial) -> tuple[set[str], dict[str, Buffer | GpuImage]]:
        maps: list[TextureMap | None] = [getattr(material, name) for name in _MAPS]
        self._mappings = [number for each in maps for number in mapping_of(each)]
        masked = material.alpha_mode == "mask"
        with_alpha = material.alpha_cutoff >= _FAINT if masked else material.alpha_mode != "opaque"
        as_it_is = maps[0] is not None and self._textures.stays_compressed(maps[0].texture)  # With its own mipmaps.
        with_alpha, masked = with_alpha and not as_it_is, masked and not as_it_is
        self._block = self._block or UniformBlock(self._device, "standard.frag")
        resources: dict[str, Buffer | GpuImage] = {"Standard": self._block.buffer}
        for (name, srgb), each in zip(_MAPS.items(), maps, strict=True):
            if each is not None:
                resources[name] = self._sampled(each.texture, srgb, premultiplied=with_alpha and name == "color_map")
        defines = {name.upper() for name, each in zip(_MAPS, maps, strict=True) if each is not None}
        if maps[0] is not None and with_alpha:
            defines.add("PREMULTIPLIED")
        if maps[0] and masked and material.alpha_cutoff and (thresholds := self._textures.thresholds(maps[0].texture)):
            resources["thresholds"] = thresholds
            defines.add("COVERAGE")
        if material.extensions and ExtensionBlock.setup(material):
            self._extended = self._extended or ExtensionBlock(self._device)
            defines |= self._extended.read(material, resources, partial(self._sampled, premultiplied=False))
        else:
            self._extended = None
        return defines | {"ANCON_UNLIT"} if material.unlit else defines, resources

    def _read_custom(self, material: Material) -> tuple[set[str], dict[str, Buffer | GpuImage]]:
        shader = material.shader
        assert shader is not None
        values = material.uniforms.items()
        resources = {name: self._uploaded(name, value) for name, value in values if not isinstance(value, np.ndarray)}
        self._numbers = {name: value for name, value in values if name not in resources}
        self.inputs.append((shader, shader.version))
        if self._view_fields is None or self._shader_version != shader.version:
            self._shader_version = shader.version
            code = "\n".join(line.text for line in (*shader.fragment, *(shader.vertex or ())))
            self._view_fields = set(re.findall(r"\bancon\s*\.\s*(\w+)", code))
            self.follows_view = bool(self._view_fields - {"time"})
        self.animated |= "time" in self._view_fields
        return set(), resources

    def _uploaded(self, name: str, value: StorageBuffer | Sampled) -> GpuImage | Buffer:
        if isinstance(value, StorageBuffer):
            self.inputs.append((value, value.version))
            return self._textures.buffer(value)
        return self._sampled(value, None, premultiplied=name.startswith("ancon_premultiplied"))

    def _sampled(self, texture: Sampled, srgb: bool | None, *, premultiplied: bool) -> GpuImage:
        asset = texture.target if isinstance(texture, DepthTexture) else texture
        self.inputs.append((asset, asset.version))
        self.animated |= isinstance(asset, RenderTexture)
        return self._textures.image(texture, srgb=srgb, premultiplied=premultiplied)


def _style(material: Material, defines: set[str]) -> Style:
    mode, shader = material.alpha_mode, material.shader
    blend = mode if mode in ("blend", "additive") else None
    if mode != "opaque":
        defines.add(f"ANCON_{mode.upper()}")
    if material.double_sided:
        defines.add("ANCON_DOUBLE_SIDED")
    state = PipelineState(blend, material.depth_test, material.depth_test and not blend, not material.double_sided)
    queue = Queue.ON_TOP if not material.depth_test else Queue.BLENDED if blend else Queue.OPAQUE
    shapes_its_shadow = mode == "mask" or (shader is not None and shader.vertex is not None)
    casts_shadow, refracts = queue == Queue.OPAQUE and "CLEAR" not in defines, "ANCON_TRANSMISSION" in defines
    if refracts:  # It is sorted among the blended, so that it shows those behind it. It still writes depth.
        queue, shapes_its_shadow = max(queue, Queue.BLENDED), True
    version = shader.version if shader else 0
    return Style(
        shader, frozenset(defines), state, queue, material.order, shapes_its_shadow, version, refracts, casts_shadow
    )


class Materials:
    def __init__(self, device: Device, textures: Textures) -> None:
        self.device, self.textures = device, textures
        self.revisions = 0
        self.any_refracts = False  # Whether any ever has.
        self.computed_in = -1  # The last frame in which a compute shader may have written to a buffer.
        self.rebinds = 0  # Advances when a material that has been drawn reads other resources.
        self._bindings: WeakKeyDictionary[Material, MaterialBinding] = WeakKeyDictionary()

    def binding(self, material: Material) -> MaterialBinding:
        """A material's up-to-date binding."""
        binding = self._bindings.get(material)
        if binding is None:
            binding = self._bindings[material] = MaterialBinding(self)
        binding.refresh(material)
        return binding

"""Meshes in the world."""

from collections.abc import Sequence
from math import hypot

import numpy as np
from pyglm import glm

from ancon import ArgumentError, ArrayLike, Component, Entity, Floats, check, engine_hook, freeze, vec3, vec4
from ancon_scene._assets.material import Material
from ancon_scene._assets.mesh import Bounds, Mesh
from ancon_scene._assets.skin import Skin, check_joints
from ancon_scene._color import ColorLike, rgba
from ancon_scene._tables.looks import Key
from ancon_scene._tables.renderables import CLEAR, NO_SLOT, WHITE, Renderables

_FROZEN = type(CLEAR)


class MeshRenderer(Component):
    """Draws a mesh at its entity. All that share a mesh and a material are drawn in one call."""

    __slots__ = (
        *("_cast_shadows", "_emission", "_flash", "_material", "_mesh", "_receive_shadows", "_slot", "_table", "_tint"),
    )

    material = check.Field(check.optional(check.instance), kind=Material, then="_changed")
    """How it looks; with None, plain white."""
    tint = check.Field(rgba, then="_changed")
    """An sRGB colour and alpha that multiply the material's, for this object alone and at no cost in draws."""
    emission = check.Field(check.number, least=0, most=6e4, then="_flashed")
    """It glows with its own colour times this, at no cost in draws. Above 1, it blooms."""
    cast_shadows = check.Field(check.flag, then="_changed")
    """Whether it blocks light. Blended materials never do."""
    receive_shadows = check.Field(check.flag, then="_changed")
    """Whether shadows fall on it."""

    def __init__(
        self,
        mesh: Mesh,
        material: Material | None = None,
        *,
        tint: ColorLike = WHITE,
        flash: ColorLike = CLEAR,
        emission: float = 0.0,
        cast_shadows: bool = True,
        receive_shadows: bool = True,
    ) -> None:
        self._table: Renderables | None = None  # While it runs.
        self._slot = NO_SLOT
        # Games make hundreds of these a frame, so values that are clearly valid skip their fields' checks.
        self._mesh: Mesh = mesh
        self._material: Material | None = material
        self._tint: vec4 = WHITE
        self._flash: vec4 = CLEAR
        self._emission = 0.0
        self._cast_shadows = self._receive_shadows = True
        if not (isinstance(mesh, Mesh) and isinstance(material, Material)):
            self.mesh, self.material = mesh, material
        if tint is not WHITE:
            self.tint = tint
        if flash is not CLEAR or type(emission) is not float or emission:
            self.flash, self.emission = flash, emission
        if cast_shadows is not True or receive_shadows is not True:
            self.cast_shadows, self.receive_shadows = cast_shadows, receive_shadows

    @property
    def mesh(self) -> Mesh:
        """The geometry."""
        return self._mesh

    @mesh.setter
    def mesh(self, value: Mesh) -> None:
        self._check_fit(check.instance(value, "MeshRenderer.mesh", Mesh))
        self._mesh = value
        self._changed()

    @property
    def flash(self) -> vec4:
        """An sRGB colour that covers it, whatever the light, by as much as its alpha. It costs no draws."""
        return self._flash

    @flash.setter
    def flash(self, value: ColorLike) -> None:
        # A model gives one colour to each of its renderers, in every frame of a fade.
        plain = type(value) is _FROZEN and glm.clamp(value, 0, 1) == value
        self._flash = value if plain else freeze(rgba(value, "MeshRenderer.flash"))  # type: ignore[assignment]
        if self._table is not None:
            self._table._flash(self)

    @property
    def world_bounds(self) -> Bounds:
        """The tightest box around `world_vertices()`."""
        vertices = self.world_vertices() if len(self._mesh.positions) else np.array([self.transform.world_position])
        return Bounds(vec3(*vertices.min(axis=0).tolist()), vec3(*vertices.max(axis=0).tolist()))

    def world_vertices(self) -> Floats:
        """(n, 3): its vertices as they are drawn, in world space, computed on the CPU."""
        return _transformed(np.array(self.transform.world_matrix), self._mesh.positions)

    @engine_hook
    def on_enable(self) -> None:
        self._table = table = self.app[Renderables]
        table._touch(self)
        if self._emission or self._flash is not CLEAR:
            table._flash(self)

    @engine_hook
    def on_disable(self) -> None:
        if self._table is not None:
            self._table._leave(self)
            self._table = None

    @engine_hook
    def on_layer_changed(self) -> None:
        self._changed()

    @engine_hook
    def on_parent_changed(self) -> None:
        if self._table is not None and self._table.lods:
            self._changed()

    def _changed(self) -> None:
        if self._table is not None:
            self._table._touch(self)

    def _flashed(self) -> None:
        if self._table is not None:
            self._table._flash(self)

    def _look_key(self) -> Key:
        return self._mesh, self._material, False, False

    def _check_fit(self, mesh: Mesh) -> None:
        """Raise if it could not draw `mesh`."""


class SkinnedMeshRenderer(MeshRenderer):
    """A mesh that follows bones, blend shapes or both, on the GPU.

    With a `skin`, the bones alone place it, as in glTF. A bone that is destroyed is replaced by
    the renderer's own entity.
    """

    __slots__ = ("_blend_weights", "_bones", "_skin")
    _blend_weights: Floats | list[float]  # A list until it is read.

    def __init__(
        self,
        mesh: Mesh,
        material: Material | None = None,
        *,
        skin: Skin | None = None,
        bones: Sequence[Entity] = (),
        blend_weights: ArrayLike | None = None,
        tint: ColorLike = WHITE,
        flash: ColorLike = CLEAR,
        emission: float = 0.0,
        cast_shadows: bool = True,
        receive_shadows: bool = True,
    ) -> None:
        self._skin = check.optional(check.instance)(skin, "The skin", kind=Skin)
        shadows = {"cast_shadows": cast_shadows, "receive_shadows": receive_shadows}
        super().__init__(mesh, material, tint=tint, flash=flash, emission=emission, **shadows)
        self._bones = tuple(bones)
        for bone in self._bones if {*map(type, self._bones)} != {Entity} else ():
            check.instance(bone, "Each bone", Entity)
        expected = 0 if skin is None else len(skin.inverse_binds)
        if len(self._bones) != expected:
            raise ArgumentError(f"{mesh.name!r} was given {len(self._bones)} bones, and its skin has {expected}.")
        self._check_fit(mesh)
        self.blend_weights = [0.0] * len(mesh.blend_shapes) if blend_weights is None else blend_weights

    @property
    def skin(self) -> Skin | None:
        """The skin that binds the mesh to `bones`, or None if it only has blend shapes."""
        return self._skin

    @property
    def bones(self) -> tuple[Entity, ...]:
        """The entity that each of the skin's joints follows."""
        return self._bones

    @property
    def blend_weights(self) -> Floats:
        """One weight per blend shape of the mesh; frozen. It is culled as if each were within -1 to 1."""
        weights = self._current_weights()
        if isinstance(weights, list):
            weights = self._blend_weights = freeze(np.array(weights, np.float32))
        return weights

    @blend_weights.setter
    def blend_weights(self, values: ArrayLike) -> None:
        count = len(self._mesh.blend_shapes)
        if type(values) is list and len(values) == count and {*map(type, values)} <= {float} and hypot(*values) < 1e30:
            self._blend_weights = values.copy()  # Faces change in every frame, and an array costs ten times as much.
        else:
            self._blend_weights = freeze(check.array(values, "blend_weights", (count,)))
        if self._table is not None:
            self._table._deformers.reweigh(self)

    def world_vertices(self) -> Floats:
        """(n, 3): its vertices posed and blended, in world space, computed on the CPU."""
        mesh = self._mesh
        positions = np.array(mesh.positions)
        for shape, weight in zip(mesh.blend_shapes, self.blend_weights, strict=True):
            positions += shape.positions * weight
        self._check_fit(mesh)
        if self._skin is None or mesh.joints is None or mesh.weights is None:
            return _transformed(np.array(self.transform.world_matrix), positions)
        palette = self.world.transforms(self._living_bones()).world_matrices @ self._skin.inverse_binds
        blended = np.einsum("vk,vkij->vij", mesh.weights, palette[:, :3][mesh.joints])
        result: Floats = np.einsum("vij,vj->vi", blended[:, :, :3], positions) + blended[:, :, 3]
        return result

    @engine_hook
    def on_attach(self) -> None:
        for bone in self._bones:
            if bone.alive and bone.world is not self.world:
                raise ArgumentError(f"The bone {bone.name!r} belongs to another app. Use entities of this world.")

    def _current_weights(self) -> Floats | list[float]:
        if len(self._blend_weights) != len(self._mesh.blend_shapes):  # The mesh was replaced.
            self._blend_weights = [0.0] * len(self._mesh.blend_shapes)
        return self._blend_weights

    def _look_key(self) -> Key:
        mesh = self._mesh
        return mesh, self._material, self._skin is not None and mesh.joints is not None, bool(mesh.blend_shapes)

    def _living_bones(self) -> list[Entity]:
        return [bone if bone.alive else self.entity for bone in self._bones]

    def _check_fit(self, mesh: Mesh) -> None:
        if self._skin is not None:
            check_joints(self._skin, mesh)


def _transformed(matrix: Floats, points: Floats) -> Floats:
    result: Floats = points @ matrix[:3, :3].T + matrix[:3, 3]
    return result

"""A model in the world."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from types import MappingProxyType
from typing import Any

import numpy as np

from ancon import (
    App,
    ArgumentError,
    Built,
    Component,
    ComponentError,
    Entity,
    StateError,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    suggest,
    vec3,
    vec4,
)
from ancon_models._animation.animator import Animator
from ancon_models._animation.host import ModelHost
from ancon_models._animation.system import AnimationSystem
from ancon_models._model import Model, ModelNode
from ancon_scene import Bounds, ColorLike, Material, MeshRenderer, SkinnedMeshRenderer, rgba

_WHITE, _CLEAR = freeze(vec4(1)), freeze(vec4(1, 1, 1, 0))


@disallow_multiple
class ModelInstance(ModelHost):
    """Builds a model's nodes as entities below its own, before `spawn` returns. Removing it destroys them.

    A file is read once, and its meshes and materials are shared by every instance. The nodes take
    the entity's layer. Cameras in the file are there, but disabled.
    """

    __slots__ = (
        "_added",
        "_cast_shadows",
        "_emission",
        "_flash",
        "_given",
        "_hidden",
        "_path",
        "_receive_shadows",
        "_saved_hidden",
        "_tint",
        "_variant",
        "_variant_is_saved",
    )
    plugin = "models"

    cast_shadows = check.Field(check.flag, then="_shade")
    """Sets the same on each of its renderers."""
    receive_shadows = check.Field(check.flag, then="_shade")
    """Sets the same on each of its renderers."""
    tint = check.Field(rgba, then="_set_tints")
    """Sets the same on each renderer that it built: an sRGB colour that multiplies the materials'."""
    flash = check.Field(rgba, then="_set_flashes")
    """Sets the same on each renderer that it built: an sRGB colour that covers the model by as much as its alpha."""
    emission = check.Field(check.number, least=0, most=6e4, then="_set_emissions")
    """Sets the same on each renderer that it built: the model glows with its own colours times this."""

    def __init__(
        self,
        model: str | os.PathLike[str] | Model,
        *,
        cast_shadows: bool = True,
        receive_shadows: bool = True,
        variant: str | None = None,
        tint: ColorLike = _WHITE,
        flash: ColorLike = _CLEAR,
        emission: float = 0.0,
    ) -> None:
        if not isinstance(model, str | os.PathLike | Model):
            raise ArgumentError(f"ModelInstance takes an asset's path or a Model, not {model!r}.")
        self._path = None if isinstance(model, Model) else os.fspath(model)
        self._model = model if isinstance(model, Model) else None
        self._nodes = {}
        self._given: list[Component] = []  # What it put on the nodes.
        self._hidden: list[Entity] = []
        self._saved_hidden: list[str] | None = None  # Loaded, and waiting for the nodes.
        self._added: Animator | None = None
        self._built = False
        self.cast_shadows, self.receive_shadows = cast_shadows, receive_shadows
        self._variant = check.optional(check.text)(variant, "ModelInstance.variant")
        self._variant_is_saved = False  # Then a model that has lost it shows its usual materials.
        self.tint, self.flash, self.emission = tint, flash, emission

    @property
    def path(self) -> str | None:
        """The asset's path, or None if it was given a `Model`."""
        return self._path

    @property
    def model(self) -> Model:
        """The data that it shares with other instances."""
        if self._model is None:
            raise StateError(f"{self._path!r} is read when its ModelInstance is attached. Pass that to spawn() first.")
        return self._model

    @property
    def nodes(self) -> Mapping[str, Entity]:
        """The entity made for each node, by the node's name."""
        return MappingProxyType(self._nodes if self._built else {})

    @property
    def variant(self) -> str | None:
        """One of `model.variants`, or None for its usual materials. A renderer that was given another keeps that."""
        return self._variant

    @variant.setter
    def variant(self, name: str | None) -> None:
        self._require_variant(check.optional(check.text)(name, "ModelInstance.variant"))
        self._apply_materials(name)

    @property
    def world_bounds(self) -> Bounds:
        """The tightest box around what its nodes show, as they are posed, or else the point where it stands.

        It is computed on the CPU from every vertex. Nodes and renderers that the game has switched off are left out.
        """
        boxes = np.array([
            [tuple(corner) for corner in renderer.world_bounds]
            for entity in self.nodes.values()
            if entity.alive and self._shows(entity)
            for renderer in entity.get_all(MeshRenderer)
            if renderer.enabled and len(renderer.mesh.positions)
        ] or [[tuple(self.transform.world_position)] * 2])  # fmt: skip
        return Bounds(vec3(*boxes[:, 0].min(axis=0).tolist()), vec3(*boxes[:, 1].max(axis=0).tolist()))

    @property
    def enabled(self) -> bool:
        """While this is off, the nodes are inactive."""
        return super().enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        Component.enabled.__set__(self, value)  # type: ignore[attr-defined]
        self._reveal()

    def save_state(self) -> dict[str, Any]:
        hidden = [name for name, entity in self.nodes.items() if entity in self._hidden] if self._hidden else []
        path = self.app.assets.portable(self._path) if self._path and self.attached else self._path
        # A prefab that was taken while enabled also has an empty list, and its nodes must all be activated.
        noted = hidden if hidden or self.enabled or not self._built else None
        return super().save_state() | {"model": path or self._model, "hidden": noted}

    def load_state(self, state: Mapping[str, Any]) -> None:
        own = ("model", "hidden", "variant")
        super().load_state({name: value for name, value in state.items() if name not in own})
        if "variant" in state:
            self._variant_is_saved = True
            self._apply_materials(check.optional(check.text)(state["variant"], "ModelInstance.variant"))
        if "hidden" in state and self._built:
            self._hidden = [self._nodes[name] for name in state["hidden"] or () if name in self._nodes]
        elif "hidden" in state:
            self._saved_hidden = [] if state["hidden"] is None else state["hidden"] or None

    @staticmethod
    def files_to_preload(state: Mapping[str, Any]) -> list[tuple[str, type[Model]]]:
        """For a level that loads across frames: what it will load when it is attached, given its saved state."""
        return [(state["model"], Model)] if isinstance(state.get("model"), str) else []

    def built_entities(self) -> Mapping[str, Built]:
        return {
            name: Built(entity, self._above(node), node.position, node.rotation, node.scale, self._components(node))
            for name, entity in self.nodes.items()
            for node in [self.model.nodes[name]]
        }

    @engine_hook
    def on_attach(self) -> None:
        if self._path is not None:
            self._model = self.app.assets.load(self._path, Model)
        if not (self._built or self._variant_is_saved):
            self._require_variant(self._variant)
        if not any(entity.alive for entity in self._nodes.values()):  # Otherwise a rollback has brought them back.
            self._nodes, self._given, self._hidden, self._added = {}, [], [], None
            self._build({})
        self._built = True
        if (hidden := self._saved_hidden) is not None:  # A node that the game had switched off is not among them.
            self._hidden, self._saved_hidden = [self._nodes[name] for name in hidden if name in self._nodes], None
        if animator := self.entity.get(Animator):
            animator._bind(self.model, self._nodes)
        elif self.model.clips or any(node.skin or node.blend_weights for node in self.model.nodes.values()):
            self._added = self.entity.add(Animator())

    @engine_hook
    def on_detach(self) -> None:
        if animator := self.entity.get(Animator):
            animator._unbind()
            if animator is self._added and self.entity.alive:
                with suppress(ComponentError):  # Another component requires it, so it waits for the next model.
                    self.entity.remove(animator)
            animator._waiting = animator.attached and self.entity.alive
        self._built = False
        for entity in self._nodes.values():
            entity.destroy()

    @engine_hook
    def on_layer_changed(self) -> None:
        for entity in self.nodes.values():
            if entity.alive:
                entity.layer = self.entity.layer

    def _build(self, before: Mapping[str, ModelNode]) -> None:
        """Nodes that were there `before` keep their entities, and their poses unless the file's have changed."""
        old, self._nodes, layer = self._nodes, {}, self.entity.layer
        for name, node in self.model.nodes.items():
            pose, parent = (node.position, node.rotation, node.scale), self._above(node)
            if name in old and not old[name].alive:
                entity = old.pop(name)
            elif not parent.alive:
                entity = parent  # The game destroyed that branch.
            elif name in old:
                entity, was = old.pop(name), before[name]
                if was.parent != node.parent:
                    entity.set_parent(parent)
                if (was.position, was.rotation, was.scale) != pose:
                    entity.transform.position, entity.transform.rotation, entity.transform.scale = pose
            else:
                entity = self.world.spawn(
                    name, parent=parent, position=pose[0], rotation=pose[1], scale=pose[2], layer=layer
                )
            self._nodes[name] = entity
        for entity in old.values():
            entity.destroy()
        for name, node in self.model.nodes.items():  # Only now are all the bones there.
            if (node.parts or node.components) and self._nodes[name].alive:
                components = self._components(node)
                self._nodes[name].add(*components)
                self._given += components
        self._reveal()

    def _above(self, node: ModelNode) -> Entity:
        return self.entity if node.parent is None else self._nodes[node.parent]

    def _components(self, node: ModelNode) -> list[Component]:
        if not (node.parts or node.components):
            return []
        components = [deepcopy(component) for component in node.components]
        bones = [self._nodes[bone] for bone in node.bones]
        for (mesh, _), material in zip(node.parts, self._materials(node), strict=True):
            skinned = node.skin is not None and mesh.joints is not None
            if skinned or mesh.blend_shapes:
                renderer: MeshRenderer = SkinnedMeshRenderer(
                    mesh,
                    material,
                    skin=node.skin if skinned else None,
                    bones=bones if skinned else (),
                    blend_weights=node.blend_weights[: len(mesh.blend_shapes)],
                )
            else:
                renderer = MeshRenderer(mesh, material)
            if not (self.cast_shadows and self.receive_shadows):
                renderer.cast_shadows, renderer.receive_shadows = self.cast_shadows, self.receive_shadows
            if (self.tint, self.flash, self.emission) != (_WHITE, _CLEAR, 0):
                renderer.tint, renderer.flash, renderer.emission = self.tint, self.flash, self.emission
            if not node.visible:
                renderer.enabled = False
            components.append(renderer)
        return components

    def _materials(self, node: ModelNode) -> Sequence[Material | None]:
        if self._variant is not None and self._variant in node.variants:
            return node.variants[self._variant]
        return [material for _, material in node.parts]

    def _require_variant(self, name: str | None) -> None:
        if name is not None and self._model is not None and name not in (known := self._model.variants):
            has = ", ".join(map(repr, known)) or "none"
            raise ArgumentError(f"{self._model.name!r} has no variant {name!r}; it has {has}.{suggest(name, known)}")

    def _apply_materials(self, variant: str | None) -> None:
        before, self._variant = self._variant, variant
        for name, entity in self.nodes.items() if variant != before else ():
            if (node := self.model.nodes[name]).variants and entity.alive:
                renderers = list(entity.get_all(MeshRenderer))
                choices = zip(node.parts, self._materials(node), *node.variants.values(), strict=True)
                for (mesh, usual), material, *others in choices:
                    if renderer := next((one for one in renderers if one.mesh is mesh), None):
                        renderers.remove(renderer)
                        if renderer.material in (usual, *others):
                            renderer.material = material

    def _reveal(self) -> None:
        if self.enabled:
            changing, self._hidden = self._hidden, []
        else:
            tops = (entity for name, entity in self._nodes.items() if self.model.nodes[name].parent is None)
            changing = [entity for entity in tops if entity.alive and entity.active]
            self._hidden += changing
        for entity in changing:
            if entity.alive:
                entity.active = self.enabled

    def _shows(self, node: Entity | None) -> bool:
        """Whether it would be active if the instance ran."""
        while node is not None and node is not self.entity:
            if not (node.active or node in self._hidden):
                return False
            node = node.parent
        return True

    def _set_tints(self) -> None:
        self._set_all("tint", self.tint)

    def _set_flashes(self) -> None:
        self._set_all("flash", self.flash)

    def _set_emissions(self) -> None:
        self._set_all("emission", self.emission)

    def _set_all(self, name: str, value: object) -> None:
        for component in self._given:
            if isinstance(component, MeshRenderer):
                setattr(component, name, value)

    def _shade(self) -> None:
        for entity in self.nodes.values():
            for renderer in entity.get_all(MeshRenderer) if entity.alive else ():
                renderer.cast_shadows, renderer.receive_shadows = self.cast_shadows, self.receive_shadows


@contextmanager
def rebuilding(model: Model, app: App) -> Iterator[None]:
    """Change `model` inside this, and its instances follow. Animators go on from where they were."""
    instances = [one for one in app.world.components(ModelInstance) if one._built and one.model is model]
    animators = {one: animator for one in instances if (animator := one.entity.get(Animator))}
    states, before = {one: animator.save_state() for one, animator in animators.items()}, model.nodes
    yield
    app[AnimationSystem].forget(model)
    for instance in instances:
        animator = animators.get(instance)
        layers = animator._layers if animator else []
        if animator:
            animator._unbind()
            animator._first = None
        for component in instance._given:
            if component.attached:
                component.entity.remove(component)
        instance._given = []
        instance._build(before)
        if animator:
            root = states[instance]["root_motion"]
            animator.load_state(states[instance] | {"root_motion": root if root in model.nodes else None})
            animator._layers = layers  # Scripts hold these.
        instance.on_attach()

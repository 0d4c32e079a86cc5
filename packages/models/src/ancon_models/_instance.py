"""A model in the world."""

import os
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from types import MappingProxyType

from ancon import ArgumentError, Component, ComponentError, Entity, StateError, check, disallow_multiple
from ancon_models._animation.animator import Animator
from ancon_models._model import Model, ModelNode
from ancon_scene import MeshRenderer, SkinnedMeshRenderer


@disallow_multiple
class ModelInstance(Component):
    """Builds a model's nodes as entities below its own, before `spawn` returns. Removing it destroys them.

    A file is read once, and its meshes and materials are shared by every instance. The nodes take
    the entity's layer. Cameras in the file are there, but disabled.
    """

    __slots__ = ("_added", "_built", "_cast_shadows", "_hidden", "_model", "_nodes", "_path", "_receive_shadows")
    plugin = "models"

    cast_shadows = check.Field(check.flag, then="_shade")
    """Sets the same on each of its renderers."""
    receive_shadows = check.Field(check.flag, then="_shade")
    """Sets the same on each of its renderers."""

    def __init__(
        self, model: str | os.PathLike[str] | Model, *, cast_shadows: bool = True, receive_shadows: bool = True
    ) -> None:
        if not isinstance(model, str | os.PathLike | Model):
            raise ArgumentError(f"ModelInstance takes an asset's path or a Model, not {model!r}.")
        self._path = None if isinstance(model, Model) else os.fspath(model)
        self._model = model if isinstance(model, Model) else None
        self._nodes: dict[str, Entity] = {}
        self._hidden: list[Entity] = []
        self._added: Animator | None = None
        self._built = False
        self.cast_shadows, self.receive_shadows = cast_shadows, receive_shadows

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
        return MappingProxyType(self._nodes)

    @property
    def enabled(self) -> bool:
        """While this is off, the nodes are inactive."""
        return super().enabled

    @enabled.setter
    def enabled(self, value: bool) -> None:
        Component.enabled.__set__(self, value)  # type: ignore[attr-defined]
        self._reveal()

    def on_attach(self) -> None:
        if self._path is not None:
            self._model = self.app.assets.load(self._path, Model)
        nodes, entities = self.model.nodes.values(), dict[str, Entity]()
        for node in nodes:
            entities[node.name] = self.world.spawn(
                node.name,
                *map(deepcopy, node.components),
                parent=self.entity if node.parent is None else entities[node.parent],
                position=node.position,
                rotation=node.rotation,
                scale=node.scale,
                layer=self.entity.layer,
            )
        self._nodes, self._built = entities, True
        for node in nodes:  # Only now are all the bones there.
            if node.parts:
                self._dress(node)
        self._reveal()
        if animator := self.entity.get(Animator):
            animator._bind(self)
        elif self.model.clips or any(node.skin or node.blend_weights for node in nodes):
            self._added = self.entity.add(Animator())

    def on_detach(self) -> None:
        animator, added, self._added = self.entity.get(Animator), self._added, None
        if animator is not None:
            animator._unbind()
            if animator is added and self.entity.alive:
                with suppress(ComponentError):  # Another component requires it, so it waits for the next model.
                    self.entity.remove(animator)
        nodes, self._nodes, self._hidden, self._built = self._nodes, {}, [], False
        for entity in nodes.values():
            entity.destroy()

    def on_layer_changed(self) -> None:
        for entity in self._nodes.values():
            if entity.alive:
                entity.layer = self.entity.layer

    def _dress(self, node: ModelNode) -> None:
        bones = [self._nodes[bone] for bone in node.bones]
        for mesh, material in node.parts:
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
            self._nodes[node.name].add(renderer)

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

    def _shade(self) -> None:
        for entity in self._nodes.values():
            for renderer in entity.get_all(MeshRenderer) if entity.alive else ():
                renderer.cast_shadows, renderer.receive_shadows = self.cast_shadows, self.receive_shadows

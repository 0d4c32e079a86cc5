"""The blend-shape weights of one instance."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ancon import Entity, NotFoundError, suggest
from ancon_models._model import Model
from ancon_scene import Mesh, SkinnedMeshRenderer

_Place: TypeAlias = tuple[str, SkinnedMeshRenderer, int]  # A node, its renderer, and the number of a shape of that.


class BlendShapeWeights:
    """Gives the renderers what the clips say, except for the shapes that a script holds."""

    def __init__(self, model: Model, entities: Mapping[str, Entity]) -> None:
        self._model = model
        self._renderers = {
            name: entities[name].get_all(SkinnedMeshRenderer)
            for name, node in model.nodes.items()
            if node.blend_weights and entities[name].alive
        }
        self._animated: dict[str, Sequence[float]] = {}
        self.held: dict[str, float] = {}
        self._meshes: list[tuple[Mesh, int]] = []
        self._places: dict[str, list[_Place]] = {}

    @property
    def places(self) -> dict[str, list[_Place]]:
        """By the shape's name. A script may have given a renderer another mesh since the last call."""
        meshes = [(one.mesh, one.mesh.version) for renderers in self._renderers.values() for one in renderers]
        if meshes != self._meshes:
            self._meshes, self._places = meshes, {}
            for node, renderers in self._renderers.items():
                for renderer in renderers:
                    for index, shape in enumerate(renderer.mesh.blend_shapes):
                        self._places.setdefault(shape.name, []).append((node, renderer, index))
        return self._places

    def show(self, node: str, weights: list[float]) -> None:
        self._animated[node] = weights
        for renderer in self._renderers.get(node, ()):
            shapes = renderer.mesh.blend_shapes
            if self.held or len(shapes) > len(weights):
                renderer.blend_weights = [self.held.get(s.name, self._own(node, at)) for at, s in enumerate(shapes)]
            else:
                renderer.blend_weights = weights[: len(shapes)]

    def weight(self, name: str) -> float:
        _, renderer, index = self._find(name)[0]
        return float(renderer.blend_weights[index])

    def hold(self, name: str, weight: float | None) -> None:
        for node, renderer, index in self._find(name):
            weights = renderer.blend_weights.tolist()
            weights[index] = self._own(node, index) if weight is None else weight
            renderer.blend_weights = weights
        if weight is None:
            self.held.pop(name, None)
        else:
            self.held[name] = weight

    def _own(self, node: str, index: int) -> float:
        """The weight that the clips or the file give."""
        weights = self._animated.get(node, self._model.nodes[node].blend_weights)
        return weights[index] if index < len(weights) else 0.0

    def _find(self, name: str) -> list[_Place]:
        places = self.places
        if name not in places:
            has = ", ".join(map(repr, places)) or "none"
            raise NotFoundError(
                f"{self._model.name!r} has no blend shape {name!r}; it has {has}.{suggest(name, places)}"
            )
        return places[name]

"""The blend-shape weights of one instance."""

from collections.abc import Mapping

import numpy as np

from ancon import AnyArray, Entity, NotFoundError, suggest
from ancon_models._model import Model
from ancon_scene import SkinnedMeshRenderer


class Shapes:
    """Gives the renderers what the clips say, except for the shapes that a script holds."""

    def __init__(self, model: Model, entities: Mapping[str, Entity]) -> None:
        self._model = model
        self._renderers = {
            name: entities[name].get_all(SkinnedMeshRenderer)
            for name, node in model.nodes.items()
            if node.blend_weights and entities[name].alive
        }
        self._animated: dict[str, AnyArray] = {}
        self._held: dict[str, float] = {}
        self.places: dict[str, list[tuple[str, SkinnedMeshRenderer, int]]] = {}
        for node, renderers in self._renderers.items():
            for renderer in renderers:
                for index, shape in enumerate(renderer.mesh.blend_shapes):
                    self.places.setdefault(shape.name, []).append((node, renderer, index))

    def show(self, node: str, weights: AnyArray) -> None:
        self._animated[node] = weights
        for renderer in self._renderers.get(node, ()):
            shapes = renderer.mesh.blend_shapes
            if self._held:
                renderer.blend_weights = [self._held.get(s.name, w) for s, w in zip(shapes, weights, strict=False)]
            else:
                renderer.blend_weights = weights[: len(shapes)]

    def weight(self, name: str) -> float:
        _, renderer, index = self._find(name)[0]
        return float(renderer.blend_weights[index])

    def hold(self, name: str, weight: float | None) -> None:
        for node, renderer, index in self._find(name):
            weights = np.array(renderer.blend_weights)
            own = self._animated.get(node, self._model.nodes[node].blend_weights)
            weights[index] = own[index] if weight is None else weight
            renderer.blend_weights = weights
        if weight is None:
            self._held.pop(name, None)
        else:
            self._held[name] = weight

    def _find(self, name: str) -> list[tuple[str, SkinnedMeshRenderer, int]]:
        if name not in self.places:
            has = ", ".join(map(repr, self.places)) or "none"
            raise NotFoundError(
                f"{self._model.name!r} has no blend shape {name!r}; it has {has}.{suggest(name, self.places)}"
            )
        return self.places[name]

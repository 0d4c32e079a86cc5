"""What an animator needs of the `ModelInstance` beside it."""

from ancon import Component, Entity
from ancon_models._model import Model


class ModelHost(Component):
    """The base of `ModelInstance`, which adds animators and so cannot be imported by them."""

    __slots__ = ("_built", "_model", "_nodes")
    _built: bool
    _model: Model | None
    _nodes: dict[str, Entity]

"""Models and animation: glTF read directly, other formats through Assimp."""

from ancon_models._animation.animator import Animator
from ancon_models._animation.clip import Clip, Track
from ancon_models._animation.layer import AnimationLayer
from ancon_models._instance import ModelInstance
from ancon_models._model import Model, ModelNode
from ancon_models._plugin import convert_model

__all__ = [
    "AnimationLayer",
    "Animator",
    "Clip",
    "Model",
    "ModelInstance",
    "ModelNode",
    "Track",
    "convert_model",
]

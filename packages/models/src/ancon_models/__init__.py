"""Models and animation: glTF and FBX read directly, OBJ and DAE through Assimp."""

from ancon_models._animation.animator import Animator
from ancon_models._animation.clip import Clip, Track
from ancon_models._animation.layer import AnimationLayer
from ancon_models._convert import convert_model
from ancon_models._instance import ModelInstance
from ancon_models._model import Model, ModelNode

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

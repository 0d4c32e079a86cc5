"""Models and animation: glTF, FBX and STL read directly, OBJ and DAE through Assimp."""

from ancon_models._animation.animator import Animator
from ancon_models._animation.clip import Clip, Track
from ancon_models._animation.graphs.blend_space import BlendSpace
from ancon_models._animation.graphs.graph import AnimationGraph, AnimationState, Transition
from ancon_models._animation.graphs.machine import StateMachine
from ancon_models._animation.humanoid import humanoid_bones
from ancon_models._animation.ik.components import FootIK, LookAt, TwoBoneIK
from ancon_models._animation.layer import AnimationLayer
from ancon_models._animation.mirror import AnimationMirror
from ancon_models._animation.retarget import retarget
from ancon_models._convert import convert_model
from ancon_models._instance import ModelInstance
from ancon_models._model import Model, ModelNode

__all__ = [
    "AnimationGraph",
    "AnimationLayer",
    "AnimationMirror",
    "AnimationState",
    "Animator",
    "BlendSpace",
    "Clip",
    "FootIK",
    "LookAt",
    "Model",
    "ModelInstance",
    "ModelNode",
    "StateMachine",
    "Track",
    "Transition",
    "TwoBoneIK",
    "convert_model",
    "humanoid_bones",
    "retarget",
]

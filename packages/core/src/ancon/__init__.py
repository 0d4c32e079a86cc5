"""Ancon's core: entities, transforms, the frame loop, input, assets and plugins."""

from pyglm.glm import mat4, quat, vec2, vec3, vec4

from ancon import _kernel as kernel
from ancon._annotations import annotations_of, signature_of
from ancon._app import App
from ancon._assets.assets import Asset, Assets, LoadedAsset
from ancon._assets.files import AssetFile
from ancon._assets.loader import LoadingSteps
from ancon._assets.loading import Loading
from ancon._cli import Commands
from ancon._columns import ColumnStore, column
from ancon._errors import (
    AnconError,
    ArgumentError,
    AssetError,
    AssetNotFoundError,
    CancelledError,
    ComponentError,
    DeadEntityError,
    FrozenError,
    NotFoundError,
    PluginError,
    StateError,
    suggest,
)
from ancon._files.atomic import atomic_replace, atomic_write
from ancon._files.baked import BakedFormat
from ancon._files.pyproject import PyProject
from ancon._files.text import decode_text
from ancon._input.controls import GamepadAxis, GamepadButton, Key, MouseButton
from ancon._input.gamepad import Gamepad
from ancon._input.input import Input
from ancon._loop.sources import FrameSource, RealTime
from ancon._loop.systems import Phase
from ancon._loop.time import Time
from ancon._loop.tracing import Tracer
from ancon._math import check
from ancon._math.frozen import BACK, DOWN, FORWARD, LEFT, ONE, RIGHT, UP, ZERO, freeze
from ancon._math.rotations import euler
from ancon._math.steps import move_towards
from ancon._math.types import AnyArray, ArrayLike, Floats, QuatLike, Rows, Vec2Like, Vec3Like, Vec4Like
from ancon._plugins.plugin import Plugin, hookimpl, hookspec
from ancon._saveable import Saveable
from ancon._services import Service
from ancon._transforms.batch import TransformBatch
from ancon._transforms.table import TransformTable
from ancon._transforms.transform import Transform
from ancon._transforms.watch import TransformWatch
from ancon._world.component import Behaviour, Built, Component, deterministic, disallow_multiple, require
from ancon._world.coroutines import Coroutine
from ancon._world.dispatcher import Dispatcher
from ancon._world.engine_hooks import engine_hook
from ancon._world.entity import Entity
from ancon._world.layers import LayerMask, Layers, LayersLike
from ancon._world.rewind import Mark
from ancon._world.saved_timers import SavedTimers
from ancon._world.world import World

__all__ = [
    "BACK",
    "DOWN",
    "FORWARD",
    "LEFT",
    "ONE",
    "RIGHT",
    "UP",
    "ZERO",
    "AnconError",
    "AnyArray",
    "App",
    "ArgumentError",
    "ArrayLike",
    "Asset",
    "AssetError",
    "AssetFile",
    "AssetNotFoundError",
    "Assets",
    "BakedFormat",
    "Behaviour",
    "Built",
    "CancelledError",
    "ColumnStore",
    "Commands",
    "Component",
    "ComponentError",
    "Coroutine",
    "DeadEntityError",
    "Dispatcher",
    "Entity",
    "Floats",
    "FrameSource",
    "FrozenError",
    "Gamepad",
    "GamepadAxis",
    "GamepadButton",
    "Input",
    "Key",
    "LayerMask",
    "Layers",
    "LayersLike",
    "LoadedAsset",
    "Loading",
    "LoadingSteps",
    "Mark",
    "MouseButton",
    "NotFoundError",
    "Phase",
    "Plugin",
    "PluginError",
    "PyProject",
    "QuatLike",
    "RealTime",
    "Rows",
    "Saveable",
    "SavedTimers",
    "Service",
    "StateError",
    "Time",
    "Tracer",
    "Transform",
    "TransformBatch",
    "TransformTable",
    "TransformWatch",
    "Vec2Like",
    "Vec3Like",
    "Vec4Like",
    "World",
    "annotations_of",
    "atomic_replace",
    "atomic_write",
    "check",
    "column",
    "decode_text",
    "deterministic",
    "disallow_multiple",
    "engine_hook",
    "euler",
    "freeze",
    "hookimpl",
    "hookspec",
    "kernel",
    "mat4",
    "move_towards",
    "quat",
    "require",
    "signature_of",
    "suggest",
    "vec2",
    "vec3",
    "vec4",
]

"""What every pass shares."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ancon import App
from ancon_render._back.blocks import UniformBlock
from ancon_render._back.geometry import Geometry
from ancon_render._back.materials import Materials
from ancon_render._back.plans import Planner
from ancon_render._back.pool import Pool
from ancon_render._back.programs import Defines, Programs
from ancon_render._back.textures import Textures
from ancon_render._back.timers import Timers
from ancon_render._contract import Buffer, CommandList, Device, GpuImage, Setup, Target
from ancon_render._descriptors import PipelineState, Size
from ancon_render._front.frustum import Frustum
from ancon_render._front.lights import Sun
from ancon_render._settings import RenderSettings
from ancon_scene import Draw, Environment, Quality, Renderables, Scene

Shared: TypeAlias = dict[str, Buffer | GpuImage]  # By their names in `SHARED`.
ViewValues: TypeAlias = Mapping[str, Any]  # The members of `AnconView`.


class Gpu:
    def __init__(self, app: App, device: Device, settings: RenderSettings) -> None:
        self.app, self.device, self.settings = app, device, settings
        self.scene, self.draw, self.environment = app[Scene], app[Draw], app[Environment]
        self.quality: Quality | None = None  # The player's choice, which `settings` already follows.
        self.detail = Quality()  # That quality, or the default detail of effects if none is chosen.
        self.objects = app[Renderables]  # While a camera is drawn, a view of the objects at its levels of detail.
        self.finest_objects = self.objects  # The same, at the finest level that any camera uses.
        self.programs = Programs(device)
        self.textures = Textures(device, self.programs)
        self.materials = Materials(device, self.textures)
        self.geometry = Geometry(device)
        self.planner = Planner(self.geometry, self.materials)
        self.pool = Pool()
        self.gathered = np.empty(0, np.uint8)  # Room for rows that are about to be uploaded.
        self.timers = Timers(device, app)
        self.view, self.lighting = UniformBlock(device, "ancon/view.glsl"), UniformBlock(device, "ancon/lighting.glsl")
        self.palette, self.blend_weights = device.buffer("table", 16), device.buffer("table", 16)
        self.shared: Shared = {  # What any pass may read.
            "AnconView": self.view.buffer,
            "AnconLighting": self.lighting.buffer,
            "ancon_palette": self.palette,
            "ancon_blend_weights": self.blend_weights,
        }
        self.draws = self.shadow_maps = 0  # In this frame.
        self._parameters: dict[str, UniformBlock] = {}

    def view_values(self, frustum: Frustum, size: Size, sun: Sun | None) -> ViewValues:
        toward, color = (sun.toward, sun.color) if sun else ((0, 1, 0), (0, 0, 0))
        time = self.app.time.elapsed
        return {**frustum.members, "time": time, "resolution": size, "sun_direction": toward, "sun_color": color}

    def parameters(self, file: str, **members: Any) -> Buffer:
        """The `AnconPass` that one of the engine's shaders declares."""
        block = self._parameters.get(file) or self._parameters.setdefault(file, UniformBlock(self.device, file))
        block.update(members)
        return block.buffer

    def cover(
        self, file: str, defines: Defines, state: PipelineState, own: Shared | None, kept: Pool | None = None
    ) -> CommandList:
        """`Programs.cover` for a shader with resources of its `own`, which live for as long as the list is `kept`."""
        if not own:
            return self.programs.cover(file, defines, state)
        return (kept or self.pool).get(
            (file, defines, state, *[resource.serial for resource in own.values()]),
            lambda: self.device.record([(Setup(self.programs.built_in(file, defines).bind(own), state), 0, 1)]),
        )

    def scratch(self, purpose: object, size: Size, format: str = "rgba16f") -> Target:
        return self.pool.sized(purpose, size, lambda: self.device.target(self.device.image(format, size)))

"""The sky, as a background and as a light."""

from typing import Any

from pyglm import glm

from ancon import vec3
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._back.programs import FLAT
from ancon_render._contract import CommandList, GpuImage
from ancon_render._descriptors import PipelineState
from ancon_render._front.frustum import Frustum, cube_views
from ancon_render._front.lights import Sun
from ancon_render._passes.cubes import DrawnCube, Radiance
from ancon_scene import Cubemap, Material, Skybox, Texture, to_linear

_BEHIND_ALL = PipelineState(depth_test=True)
_SMOOTH_SIDE, _DETAILED_SIDE = 64, 256  # The procedural sky has no fine detail, and may change every frame.


class Sky:
    """What the GPU holds for one `Skybox`."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._faces = [Frustum(view) for view in cube_views(vec3(), 1.0)]
        self._cube: DrawnCube | None = None
        self._radiance: Radiance | None = None
        self._looks: object = None
        self._lit: object = None
        self._values: dict[str, Any] = {}

    def light(self, skybox: Skybox, sun: Sun | None) -> GpuImage:
        """Its light, recomputed if the sky or the sun has changed."""
        gpu, source = self._gpu, skybox.source
        colors = (skybox.zenith_color, skybox.horizon_color, skybox.ground_color)
        looks = (skybox.transform.world_rotation, skybox.intensity, colors)
        if looks != self._looks:
            zenith, horizon, ground = to_linear([tuple(color) for color in colors]).tolist()
            turn = [number for column in glm.mat3_cast(glm.conjugate(looks[0])).to_list() for number in column]
            self._values = {"turn": turn, "zenith": zenith, "horizon": horizon, "ground": ground, "intensity": looks[1]}
            self._looks = looks
        version = gpu.materials.binding(source).revision if isinstance(source, Material) else source and source.version
        lit = (looks, source, version, None if isinstance(source, Texture | Cubemap) else sun)
        if lit != self._lit:
            with gpu.timers.timed("sky_light"):
                self._capture(skybox, sun)
            self._lit = lit
        assert self._radiance is not None
        return self._radiance.image

    @property
    def cube(self) -> GpuImage:
        """As `light` last drew it, before any blur."""
        assert self._cube is not None
        return self._cube.image

    def commands(
        self, skybox: Skybox, shared: Shared, *, as_light: bool, state: PipelineState = _BEHIND_ALL
    ) -> CommandList:
        """The commands that fill the background. What they read is added to `shared`. Call `light` first."""
        gpu, source = self._gpu, skybox.source
        shared["AnconPass"] = gpu.parameters("ancon/sky.glsl", as_light=as_light, **self._values)
        if isinstance(source, Material):
            assert source.shader is not None
            return gpu.materials.binding(source).cover(gpu.programs.custom(source.shader, "sky"), state)
        if source is None:
            return gpu.programs.cover("sky_procedural.frag", state=state)
        shared["ancon_input"] = gpu.textures.image(source)
        return gpu.programs.cover(
            "sky_cubemap.frag" if isinstance(source, Cubemap) else "sky_panorama.frag", state=state
        )

    def _capture(self, skybox: Skybox, sun: Sun | None) -> None:
        gpu, side = self._gpu, _SMOOTH_SIDE if skybox.source is None else _DETAILED_SIDE
        if self._cube is None or self._radiance is None or self._radiance.side != side:
            self._cube, self._radiance = DrawnCube(gpu, side), Radiance(gpu, side)
        shared = gpu.shared.copy()
        lists = [self.commands(skybox, shared, as_light=True, state=FLAT)]
        for frustum, face in zip(self._faces, self._cube.faces, strict=True):
            gpu.view.update(gpu.view_values(frustum, face.size, sun))
            gpu.device.render(face, lists, shared)
        self._cube.image.make_mipmaps()
        self._radiance.blur(self._cube.image)

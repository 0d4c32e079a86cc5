"""The sky, as a background and as a light."""

from pyglm import glm

from ancon import vec3
from ancon_gl._back.gpu import Gpu
from ancon_gl._front.frustum import Frustum, cube_views
from ancon_gl._front.lights import Sun
from ancon_gl._gl.enums import GL
from ancon_gl._gl.raster import FLAT, State
from ancon_gl._passes.cubes import DrawnCube, Radiance
from ancon_scene import Cubemap, Material, Skybox, Texture, to_linear

SKY_UNIT = 24
_BEHIND_ALL = State(depth_test=GL.GEQUAL)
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
        self._values: list[float] = []

    def light(self, skybox: Skybox, sun: Sun | None) -> None:
        """Bind its light, working that out anew if the sky or the sun has changed."""
        gpu, source = self._gpu, skybox.source
        colors = (skybox.zenith_color, skybox.horizon_color, skybox.ground_color)
        looks = (skybox.transform.world_rotation, skybox.intensity, colors)
        if looks != self._looks:
            zenith, horizon, ground = to_linear([tuple(color) for color in colors]).tolist()
            turn = glm.mat4_cast(glm.conjugate(looks[0])).to_list()
            self._values = [*turn[0], *turn[1], *turn[2], *zenith, skybox.intensity, *horizon, 0, *ground]
            self._looks = looks
        version = gpu.materials.binding(source).revision if isinstance(source, Material) else source and source.version
        lit = (looks, source, version, None if isinstance(source, Texture | Cubemap) else sun)
        if lit != self._lit:
            with gpu.timers.timed("sky_light"):
                self._capture(skybox, sun)
            self._lit = lit
        assert self._radiance is not None
        self._radiance.image.bind(SKY_UNIT)

    def draw(self, skybox: Skybox, *, as_light: bool) -> None:
        """Fill what nothing else has. Call `light` first."""
        self._use(skybox, as_light=as_light)
        self._gpu.raster.cover(_BEHIND_ALL)

    def _capture(self, skybox: Skybox, sun: Sun | None) -> None:
        gpu, side = self._gpu, _SMOOTH_SIDE if skybox.source is None else _DETAILED_SIDE
        if self._cube is None or self._radiance is None or self._radiance.side != side:
            self._cube, self._radiance = DrawnCube(gpu, side), Radiance(gpu, side)
        self._use(skybox, as_light=True)
        for frustum, face in zip(self._faces, self._cube.faces, strict=True):
            gpu.view.bind(gpu.view_values(frustum, face.size, sun))
            gpu.raster.aim(face)
            gpu.raster.cover(FLAT)
        self._cube.image.make_mipmaps()
        self._radiance.blur(self._cube.image)

    def _use(self, skybox: Skybox, *, as_light: bool) -> None:
        gpu, source = self._gpu, skybox.source
        if isinstance(source, Material):
            assert source.shader is not None
            program = gpu.programs.custom(source.shader, "sky")
            gpu.materials.binding(source).bind(program)
        elif source is None:
            program = gpu.programs.built_in("sky_procedural.frag")
        else:
            program = gpu.programs.built_in("sky_cubemap.frag" if isinstance(source, Cubemap) else "sky_panorama.frag")
            gpu.textures.image(source).bind(0)
        program.use()
        self._values[-4] = as_light
        gpu.parameters.bind(self._values)

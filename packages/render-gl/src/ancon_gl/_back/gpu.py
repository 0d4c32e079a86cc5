"""What every pass shares."""

from collections.abc import Sequence

from ancon import App
from ancon_gl._back.geometry import Geometry
from ancon_gl._back.materials import PARAMETERS, Materials
from ancon_gl._back.plans import Planner
from ancon_gl._back.pool import Pool
from ancon_gl._back.programs import Programs
from ancon_gl._back.textures import Textures
from ancon_gl._back.timers import Timers
from ancon_gl._front.frustum import Frustum
from ancon_gl._front.lights import Sun
from ancon_gl._gl.api import Gl
from ancon_gl._gl.objects import Image, Size, Target, UniformBlock
from ancon_gl._gl.raster import Raster
from ancon_gl._settings import RenderSettings
from ancon_scene import Renderables

VIEW = 0  # The binding of `AnconView`.
VIEW_TIME = 39  # Which of its floats is the time.


class Gpu:
    def __init__(self, app: App, gl: Gl, settings: RenderSettings) -> None:
        self.app, self.gl, self.settings = app, gl, settings
        self.objects = app[Renderables]
        self.raster = Raster(gl)
        self.programs = Programs(gl)
        self.textures = Textures(gl, self.raster, self.programs)
        self.materials = Materials(gl, self.textures)
        self.geometry = Geometry(gl)
        self.planner = Planner(self.geometry, self.materials)
        self.pool = Pool()
        self.timers = Timers(gl, app)
        self.view = UniformBlock(gl, VIEW)
        self.parameters = UniformBlock(gl, PARAMETERS)
        self.draws = self.shadow_maps = 0  # In this frame.

    def view_values(self, frustum: Frustum, size: Size, sun: Sun | None) -> Sequence[float]:
        """The shaders' `AnconView`."""
        light = (*sun.toward, 0, *sun.color) if sun else (0, 1, 0, 0, 0, 0, 0)
        return [*frustum.block, self.app.time.elapsed, *size, 0, 0, *light]

    def scratch(self, purpose: object, size: Size) -> Target:
        return self.pool.sized(purpose, size, lambda: Target(Image(self.gl, "rgba16f", size)))

import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

from ancon import App, euler
from ancon_render import RenderSettings
from ancon_render._back import glsl
from ancon_render._back.programs import Programs
from ancon_scene import Camera, Display, Environment, Light, Mesh, MeshRenderer, RenderTexture, StandardMaterial

SUFFIXES = {"vertex": "vert", "fragment": "frag", "compute": "comp"}


class Stage:
    """A black, unlit world. Its camera looks down -Z from z = 10, and sees 8 metres across, 8 pixels to the metre."""

    def __init__(self, app):
        self.app, self.world, self.display, self.environment = app, app.world, app[Display], app[Environment]
        self.environment.clear_color = self.environment.ambient_color = (0, 0, 0)
        self.eye = app.world.spawn("Eye", Camera.orthographic(8), position=(0, 0, 10))
        self.camera = self.eye[Camera]

    def perspective(self, position=(0, 0, 10), target=(0, 0, 0), fov=60):
        self.camera.height, self.camera.fov = None, fov
        self.eye.transform.position = position
        self.eye.transform.look_at(target)

    def add(self, material=None, mesh=None, *, position=(0, 0, 0), scale=1, rotation=None, layer="Default", **options):
        """A quad unless another mesh is given. A colour stands for an unlit material."""
        if isinstance(material, tuple):
            material = StandardMaterial(color=material, unlit=True)
        renderer = MeshRenderer(mesh or Mesh.quad(), material, **options)
        return self.world.spawn(renderer, position=position, scale=scale, rotation=rotation, layer=layer)

    def chalk(self, **options):
        return StandardMaterial(roughness=1, **options)

    def sun(self, toward=(0, 0, 1), **options):
        entity = self.world.spawn(Light.directional(**options), position=toward)
        entity.transform.look_at((0, 0, 0), up=(0.01, 1, 0.02))
        return entity

    def floor(self, size=20, **options):
        return self.add(self.chalk(), scale=size, rotation=euler(pitch=-90), **options)

    def shot(self):
        """The next frame, in bytes."""
        self.app.step()
        return self.display.screenshot().astype(int)

    def light(self, size=None):
        """The camera's picture in linear light, before any post effect."""
        target = RenderTexture(*size or self.app.size, color_format="rgba32f")
        self.display.draw(self.camera, target)
        return self.display.read(target)[..., :3]

    def at(self, picture, *point):
        """The pixel that shows a point of the world."""
        seen = self.camera.view(picture.shape[1] / picture.shape[0]).project((*point, 0)[:3])
        assert 0 <= min(seen.x, seen.y) <= max(seen.x, seen.y) < 1, f"{point} is out of view"
        return picture[math.floor(seen.y * picture.shape[0]), math.floor(seen.x * picture.shape[1])].tolist()

    @staticmethod
    def extent(mask):
        """(left, top, right, bottom) of the true pixels."""
        rows, columns = np.nonzero(mask)
        return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def pytest_generate_tests(metafunc):
    """A test that draws runs on each back end, unless it has the mark `gl`."""
    if "backend" in metafunc.fixturenames:
        only_gl = metafunc.definition.get_closest_marker("gl")
        gl = pytest.param("gl", marks=pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no OpenGL 4.5."))
        metafunc.parametrize("backend", [gl] if only_gl else [gl, pytest.param("wgpu", marks=pytest.mark.slow)])


@pytest.fixture
def make_stage(backend):
    apps = []

    def make(size=(64, 64), assets=None, **settings):
        chosen = RenderSettings(**{"msaa": 0, **settings})
        apps.append(App(headless=True, size=size, plugins=[f"render-{backend}"], settings=[chosen], assets=assets))
        return Stage(apps[-1])

    yield make
    for app in apps:
        app.close()


@pytest.fixture
def stage(make_stage):
    return make_stage()


@pytest.fixture(scope="session")
def glslang(tmp_path_factory):
    """Checks (suffix, source) pairs with Khronos's reference compiler, which is stricter than Mesa."""

    def validate(stages):
        if not shutil.which("glslangValidator"):
            pytest.skip("glslangValidator is not installed.")
        folder = tmp_path_factory.mktemp("glsl")
        for number, (suffix, source) in enumerate(stages):
            (folder / f"{number}.{suffix}").write_text(source)
        result = subprocess.run(["glslangValidator", *folder.iterdir()], capture_output=True, text=True, check=False)
        assert result.returncode == 0, "\n".join(line for line in result.stdout.splitlines() if "ERROR" in line)

    return validate


@pytest.fixture(scope="session", autouse=True)
def every_compiled_shader_is_validated(glslang):
    compiled, link = set(), Programs._link

    def recording(self, title, stages, defines):
        program = link(self, title, stages, defines)
        for kind, lines in stages.items():
            compiled.add((SUFFIXES[kind], "".join(f"{line.text}\n" for line in glsl.assemble(lines, defines))))
        return program

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Programs, "_link", recording)
        yield
    if compiled and shutil.which("glslangValidator"):
        glslang(compiled)

"""Which back end an app gets, and what it is told; and the renderer on no GPU at all."""

import os
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest

from ancon import App, ArgumentError, Plugin
from ancon_render.device import Backend, NullBackend
from ancon_scene import (
    Bloom,
    Camera,
    Display,
    DisplayError,
    Light,
    Material,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    PostVolume,
    RenderTexture,
    Shader,
    Skybox,
    StandardMaterial,
    StorageBuffer,
)

REPORT = """
from ancon import App
from ancon_scene import Camera, Display
with App(headless=True, size=(8, 8), plugins={}) as app:
    app.world.spawn(Camera(clear_color=(0, 0, 1), post="off"))
    print(app[Display].backend, app[Display].screenshot()[4, 4], app[Display].fallback_reason)
"""


def report(plugins, **variables):
    env = {name: value for name, value in os.environ.items() if name not in ("XDG_RUNTIME_DIR", "ANCON_RENDERER")}
    command = [sys.executable, "-c", REPORT.format(plugins)]
    done = subprocess.run(command, env=env | variables, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@pytest.mark.slow
def test_with_too_old_an_opengl_a_game_draws_on_wgpu_and_says_why_unless_it_named_opengl():
    said = report(["render"], MESA_GL_VERSION_OVERRIDE="3.3")
    assert said.startswith("wgpu [  0   0 255] 'render-gl' was passed over.")
    assert ("3.3" in said, "4.5" in said, said.count("\n")) == (True, True, 1)
    assert "DisplayError" in report(["render-gl"], MESA_GL_VERSION_OVERRIDE="3.3")


@pytest.mark.slow
def test_when_neither_works_the_error_has_both_reasons(tmp_path):
    said = report(["render"], MESA_GL_VERSION_OVERRIDE="3.3", VK_ICD_FILENAMES=str(tmp_path / "none.json"))
    assert all(words in said for words in ("No back end can draw here", "render-gl: ", "mesa-vulkan-drivers"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plugins", "variable", "chosen"),
    [(["render"], "", "gl"), (None, "", "gl"), (["render-wgpu"], "", "wgpu"), (["render-gl"], " WGPU", "wgpu")],
)
def test_opengl_comes_first_unless_the_game_or_the_player_chooses(monkeypatch, plugins, variable, chosen):
    monkeypatch.setenv("ANCON_RENDERER", variable)
    with App(headless=True, plugins=plugins) as app:
        assert (app[Display].backend, app[Display].fallback_reason) == (chosen, None)


def test_a_misspelt_choice_is_told_the_back_ends(monkeypatch):
    monkeypatch.setenv("ANCON_RENDERER", "wgup")
    with App(headless=True, plugins=["render"]) as app, pytest.raises(DisplayError, match=r"gl, wgpu.*'wgpu'"):
        app.step()


def test_a_third_partys_back_end_takes_part():
    class Broken(Backend):
        name, api = "render-abacus", 1

        def open_device(self, request):
            raise DisplayError("It has no beads.")

    with App(headless=True, plugins=[Broken(), NullBackend()]) as app:
        assert app[Display].backend == "null"
        assert app[Display].fallback_reason == "'render-abacus' was passed over. It has no beads."


@pytest.mark.slow
def test_on_wgpu_raw_opengl_says_what_it_needs():
    with App(headless=True, plugins=["render-wgpu"]) as app:
        display = app[Display]
        for call in (
            display.context().__enter__,
            display.native_handles,
            lambda: display.switch_api("egl"),
            lambda: display.wrap_texture(1, (4, 4), "rgba8"),
        ):
            with pytest.raises(DisplayError, match=r"need the OpenGL back end.*'render-gl'"):
                call()


def test_a_frame_in_which_things_only_move_replays_its_lists_and_records_nothing():
    backend = NullBackend()
    with App(headless=True, plugins=[backend]) as app:
        world = app.world
        world.spawn(Camera(), Skybox(), PostVolume(Bloom()), position=(0, 0, 30))
        world.spawn(Light.directional(shadows=True))
        world.spawn(Light.point(shadows=True))
        materials = [StandardMaterial(roughness=each / 10) for each in range(10)]
        things = [world.spawn(MeshRenderer(Mesh.cube(), material)) for material in materials]
        counts = []
        for _ in range(6):
            things[0].transform.translate((0.01, 0, 0))
            app.step()
            counts.append(dict(backend.counts))
        assert app.stats["render.objects"] == 10
    assert counts[-1].pop("passes") > counts[2].pop("passes")
    assert counts[-1] == counts[2]
    assert counts[2]["recorded"] >= 10


def test_a_frame_that_wgpu_refuses_loses_nothing_that_came_with_it(stage, backend):
    """It refuses a pass in which one material writes a buffer that another reads."""
    numbers, top = StorageBuffer(np.zeros(4, np.float32)), "#include <ancon/surface.glsl>\n"
    writes = Shader(top + "buffer N { float n[]; }; void main() { n[0] = 1.0; ancon_output(vec4(1)); }")
    reads = Shader(top + "readonly buffer N { float n[]; }; void main() { ancon_output(vec4(n[1])); }")
    stage.shot()
    stage.add((0.8, 0, 0), Mesh.cube().copy(), position=(2, 0, 0))
    clashing = [stage.add(Material(shader, {"N": numbers})) for shader in (writes, reads)]
    with pytest.raises(DisplayError) if backend == "wgpu" else nullcontext():
        stage.shot()
    clashing[0].destroy()
    assert stage.at(stage.shot(), 2, 0) == [204, 0, 0]


def test_a_viewport_that_is_too_large_for_one_back_end_is_refused_on_both(stage):
    with pytest.raises(ArgumentError, match="16,384"):
        stage.display.blit(RenderTexture(4, 4), (-200, -200, 400, 400))


def test_a_plugin_that_asks_to_come_after_one_back_end_comes_after_the_renderer():
    class Minimap(Plugin):
        name, api, after = "minimap", 1, ("render-gl",)

    with App(headless=True, plugins=[Minimap(), "render"]) as app:
        assert list(app.plugins)[-2:] == ["render", "minimap"]


def test_the_null_back_end_runs_particles():
    with App(headless=True, plugins=[NullBackend()]) as app:
        app.world.spawn(Camera(), position=(0, 0, 10))
        app.world.spawn(ParticleSystem(rate=200))
        app.step(0.1), app.step(0.1)
        assert app.stats["render.objects"] == 1

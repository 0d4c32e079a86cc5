"""The context: sharing it, freeing memory, and failing to get one."""

import ctypes
import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ancon import App, ArgumentError, StateError, Tracer
from ancon_gl import RenderSettings
from ancon_gl._enums import GL as OURS
from ancon_scene import Display, DisplayError, Mesh, RenderTexture, Skybox, StandardMaterial, Texture


@pytest.fixture(scope="module")
def gl():
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    return pytest.importorskip("OpenGL.GL")


def test_our_constants_are_opengls(gl):
    ours = {name: value for name, value in vars(OURS).items() if name.isupper()}
    assert ours == {name: int(getattr(gl, f"GL_{name}")) & 0xFFFFFFFF for name in ours}


def test_two_apps_draw_in_turn_and_share_assets(make_stage):
    first, second, material = make_stage(), make_stage((32, 32)), StandardMaterial(unlit=True)
    first.add(material, tint=(0.8, 0, 0))
    second.add(material, tint=(0, 0.8, 0))
    for _ in range(2):
        assert first.at(first.shot(), 0, 0) == [204, 0, 0]
        assert second.at(second.shot(), 0, 0) == [0, 204, 0]
    second.app.close()
    assert first.at(first.shot(), 0, 0) == [204, 0, 0]
    with pytest.raises(StateError, match="closed"):
        second.display.screenshot()


@pytest.mark.gl
def test_each_thread_may_have_an_app_but_not_anothers(stage):
    def draw():
        with App(headless=True, size=(8, 8), plugins=["render-gl"]) as app:
            return app[Display].screenshot().shape

    stage.shot()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(draw).result() == (8, 8, 3)
        with pytest.raises(DisplayError, match="one thread"):
            pool.submit(stage.shot).result()


def test_an_app_that_never_draws_opens_no_context():
    code = "import sys, ancon\nwith ancon.App(headless=True, plugins=['render-gl']) as app: app.step(render=False)\n"
    code += "assert not {'glfw', 'ancon_render._renderer'} & set(sys.modules)\n"
    code += "assert 'libEGL' not in open('/proc/self/maps').read()"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.gl
def test_gpu_memory_goes_with_the_assets_that_used_it(stage, gl):
    def used():
        for _ in range(20):
            stage.app.step()
        with stage.display.context():
            names = sum(bool(gl.glIsTexture(name)) + bool(gl.glIsBuffer(name)) for name in range(1, 500))
        return stage.app.stats["render.gpu_bytes"], names

    stage.add((0.8, 0, 0), position=(0, 0, 5))
    lights = stage.world.spawn(Skybox()), stage.sun(shadows=True)  # Their features stay on, with a texel for each.
    stage.shot()
    for light in lights:
        light.destroy()
    before = used()
    gc.disable()  # Reference counts alone must do it.
    try:
        things = [stage.world.spawn(Skybox()), stage.sun(shadows=True)]
        for _ in range(10):
            texture, target = Texture(np.zeros((256, 256, 4), np.uint8)), RenderTexture(64, 64)
            things.append(stage.add(StandardMaterial(color_map=texture, emissive_map=target), Mesh.sphere().copy()))
        del texture, target
        assert used()[0] > before[0] + 10 * 256 * 256 * 4
        for thing in things:
            thing.destroy()
        after = used()
    finally:
        gc.enable()
    assert after[0] - before[0] < 2000
    assert after[1] == before[1]
    assert stage.at(stage.shot(), 0, 0) == [204, 0, 0]


@pytest.mark.gl
def test_raw_gl_cannot_upset_the_next_frame(stage, gl):
    stage.add(StandardMaterial(color_map=Texture(np.full((3, 3, 3), 204, np.uint8)), unlit=True))
    with stage.display.context():
        assert gl.glGetString(gl.GL_RENDERER).decode() == stage.display.gpu.renderer
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(0, 0, 1, 1)
        gl.glColorMask(False, True, True, True)
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 4)
        gl.glCullFace(gl.GL_FRONT)
    assert (stage.shot()[28:36, 28:36] == 204).all()


@pytest.mark.gl
def test_in_debug_a_gl_error_raises(stage):
    with pytest.raises(DisplayError, match="glEnable"), stage.display.context():
        ctypes.CDLL("libGL.so.1").glEnable(0xBAD)
    with stage.display.context():  # The next user of the context starts with no flag set.
        assert ctypes.CDLL("libGL.so.1").glGetError() == 0


@pytest.mark.gl
def test_a_wrapped_texture_is_drawn_bottom_row_first_and_left_to_its_owner(stage, gl):
    stage.add((0.8, 0, 0), position=(0, 2, 0), scale=4)
    with stage.display.context():
        name = int(gl.glGenTextures(1))
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        gl.glTexStorage2D(gl.GL_TEXTURE_2D, 1, gl.GL_SRGB8_ALPHA8, 8, 8)
    with pytest.raises(ArgumentError, match=r"\(8, 8\)"):
        stage.display.wrap_texture(name, (9, 9), "srgb8")
    with pytest.raises(ArgumentError, match="not a 2D texture"):
        stage.display.wrap_texture(9999, (8, 8), "srgb8")
    target = stage.display.wrap_texture(name, (8, 8), "srgb8")
    stage.display.draw(stage.camera, target)
    assert stage.extent(stage.display.read(target)[..., 0] == 204) == (2, 0, 6, 4)
    stage.display.blit(target)
    assert stage.display.screenshot()[8, 32, 0] == 204
    del target
    stage.app.step()
    with stage.display.context():
        raw = np.zeros((8, 8, 4), np.uint8)
        gl.glGetTextureImage(name, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, raw.nbytes, raw)
    assert stage.extent(raw[..., 0]) == (2, 4, 6, 8)
    assert stage.display.native_handles()["api"] == "egl"


def test_passes_are_timed_while_a_tracer_listens(stage):
    stage.add((1, 1, 1))
    stage.app.tracer = Tracer()
    for _ in range(3):
        stage.shot()
    assert {"gpu_ms.scene", "gpu_ms.post"} <= set(stage.app.stats)


def failure(headless, **env):
    code = f"import ancon\nancon.App(headless={headless}, plugins=['render-gl']).step()"
    plain = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    result = subprocess.run([sys.executable, "-c", code], env=plain | env, capture_output=True, text=True, check=False)
    return next(line for line in result.stderr.splitlines() if line.startswith("ancon_scene._errors.DisplayError"))


def test_too_old_a_driver_is_told_what_was_found_and_what_is_needed():
    assert "needs OpenGL 4.5, and llvmpipe" in (
        said := failure(True, MESA_GL_VERSION_OVERRIDE="3.3", LIBGL_ALWAYS_SOFTWARE="1")
    )
    assert "offers 3.3" in said


@pytest.mark.slow
def test_the_same_in_a_window(x_display):
    assert "offers 3.3" in failure(False, DISPLAY=x_display, MESA_GL_VERSION_OVERRIDE="3.3")


def test_with_no_display_the_error_suggests_headless():
    assert "App(headless=True)" in failure(False)


def test_with_no_egl_driver_the_error_says_what_to_install(tmp_path):
    assert "apt install libegl1" in failure(True, __EGL_VENDOR_LIBRARY_DIRS=str(tmp_path))


@pytest.mark.parametrize("settings", [{"msaa": 3}, {"shadow_distance": 0}, {"sun_shadow_resolution": 10**6}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ArgumentError, match=next(iter(settings))):
        RenderSettings(**settings)


def test_a_fork_is_told_that_it_cannot_draw():
    program = """if True:
        import os
        from ancon import App
        from ancon_scene import Display
        def draw():
            with App(headless=True, size=(8, 8), plugins=["render-gl"]) as app:
                app[Display].screenshot()
        draw()
        os.wait() if os.fork() else draw()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False, timeout=60)
    assert "is a fork of one that has drawn" in done.stderr


def test_glfw_loads_without_cffis_parser_and_leaves_it_importable():
    program = "import sys, ancon_render._window.glfw_library; print('pycparser' in sys.modules, 'cffi' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False False\n"


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the process's size as Linux gives it.")
def test_dropped_apps_free_their_contexts():
    program = """if True:
        import gc, mmap, pathlib
        from ancon import App
        from ancon_scene import Camera
        for count in (3, 10):
            for _ in range(count):
                app = App(headless=True, size=(1280, 720), plugins=["render-gl"])
                app.world.spawn(Camera())
                app.step()
                del app
                gc.collect()
            print(int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE)
    """
    before, after = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert after - before < 10 * 1280 * 720 * 4  # One that stayed would keep several pictures.


@pytest.mark.gl
def test_a_call_inside_the_context_leaves_the_framebuffer_and_the_texture_unit(stage, gl):
    with stage.display.context():
        name, framebuffer = int(gl.glGenTextures(1)), gl.glGenFramebuffers(1)
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        gl.glTexStorage2D(gl.GL_TEXTURE_2D, 1, gl.GL_RGBA8, 4, 4)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, name, 0)
        target = stage.display.wrap_texture(name, (4, 4), "rgba8")
        assert gl.glGetIntegerv(gl.GL_ACTIVE_TEXTURE) == gl.GL_TEXTURE0
        gl.glClearColor(1, 0, 0, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
    assert stage.display.read(target)[0, 0].tolist() == [255, 0, 0, 255]

"""Games built for players, moved to an awkward folder, and run from elsewhere with no Python on PATH."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import font_roboto
import numpy as np
import psutil
import pytest
import soundfile
from PIL import Image

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
DEMO = ROOT / "examples/showcase/main.py"  # Any game's main script will do.
MONADO = ROOT / "build" / "monado" / "root"
ship = pytest.mark.skipif(not os.environ.get("ANCON_TEST_SHIP"), reason="It runs in the tox environment ship.")

EXTRAS = """
import hashlib
import os
import sqlite3
import sys

import numpy as np

from ancon import kernel
from ancon_audio import Audio
from ancon_models import ModelInstance
from ancon_scene import Material, Mesh, MeshRenderer, Shader, StorageBuffer
from ancon_ui import RectTransform, Text


def add(app):
    if "crash" in sys.argv:
        os.remove(os.path.join(os.path.dirname(sys.argv[0]), "crash.log"))  # As another copy does when it ends.
        raise ValueError("Le dragon a été mangé")
    assert hashlib.sha256(b"abc").hexdigest().startswith("ba7816bf")
    assert sqlite3.connect(":memory:").execute("select 6 * 7").fetchone() == (42,)
    assert kernel.reason_unused() is None, kernel.reason_unused()
    world = app.world
    world.spawn(ModelInstance("models\\\\SIGN.obj"), position=(-3, 1, 2), scale=2)
    world.spawn(ModelInstance("models/gem.gltf"), position=(3, 1, 2))
    water = Material(app.assets.load("water.frag", Shader, vertex="water.vert"))
    water["Sources"] = StorageBuffer(np.array([(0, 3, 0.5, 0.1)], np.float32))
    world.spawn(MeshRenderer(Mesh.plane(), water), position=(0, 0.1, 3), scale=2)
    title = Text("Été", size=90, font="Fonts/e\\u0301te\\u0301.ttf")
    world.spawn(RectTransform.center((0, 300), (300, 120)), title, parent=world.find("Canvas"))
    app[Audio].play_music(app[Audio].load("music.ogg", stream=True), start=1)
    print("Music:", np.abs(app[Audio].mix(0.2)).max() > 0.1)
"""
XR_GAME = """
from ancon import App
from ancon_scene import Camera, Skybox
from ancon_xr import Xr, XrHead, XrOrigin

with App(size=(64, 64), plugins=["render", "xr"]) as app:
    app.world.spawn(Camera(), XrHead(), Skybox(), parent=app.world.spawn(XrOrigin()))
    name = app[Xr].probe().name
    assert app[Xr].start(), app[Xr].last_error
    for _ in range(30):
        app.step()
    print(name, app[Xr].is_focused)
"""
WINDOWS_GAME = """
import ctypes
from ctypes import c_void_p

from ancon import App, Phase

kernel, user, imm = map(ctypes.WinDLL, ("kernel32", "user32", "imm32"))
kernel.GetModuleHandleW.restype = user.FindWindowW.restype = imm.ImmGetContext.restype = c_void_p
process = ctypes.CDLL("self", handle=kernel.GetModuleHandleW(None))
names = "NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"
print([ctypes.c_uint32.in_dll(process, name).value for name in names])

with App("Laptop", size=(64, 64), plugins=["renderer"]) as app:
    app.add_system(lambda _: typing and app.input.text, Phase.UPDATE, name="field")
    has_input_method = []
    for typing in (False, True, False):
        app.step(), app.step()
        has_input_method.append(bool(imm.ImmGetContext(c_void_p(user.FindWindowW(None, "Laptop")))))
    print(has_input_method)
"""


def run(*command, cwd, status=0, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, errors="replace", timeout=900, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def pixels(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return {"ANCON_CACHE": str(tmp_path_factory.mktemp("cache")), **os.environ}


@pytest.fixture(scope="module")
def ancon(env):
    return lambda *words, **options: run(sys.executable, "-m", "ancon", *words, **{"env": env, **options})


@pytest.fixture(scope="module")
def game(ancon, tmp_path_factory):
    """What `ancon new` makes, with a module of its own that loads every kind of asset."""
    folder = tmp_path_factory.mktemp("source") / "roll"
    ancon("new", folder, cwd=folder.parent)
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-q", cwd=folder).stdout
    assets = folder / "assets"
    shutil.copytree(ROOT / "examples/rendering/assets", assets, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/models/assets", assets / "models")
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n"
    (assets / "models/sign.obj").write_text(f"mtllib sign.mtl\n{corners}usemtl paint\nf 1/1 2/2 3/3\n")
    (assets / "models/sign.mtl").write_text("newmtl paint\nKd 1 1 1\nmap_Kd ../paint.png\n")
    Image.new("RGB", (4, 4), (255, 0, 255)).save(assets / "paint.png")
    (assets / "fonts").mkdir()
    shutil.copy(font_roboto.font_files["RobotoBlackItalic"], assets / "fonts/été.ttf")
    soundfile.write(assets / "music.ogg", np.sin(np.arange(96_000) / 20) / 2, 48_000)
    (folder / "server.sh").write_text("#!/bin/sh\n")
    (folder / "server.sh").chmod(0o755)
    (folder / "extras.py").write_text(EXTRAS, "utf-8")
    for name, old, new in (
        ("main.py", "    app.run()", "    import extras\n    extras.add(app)\n    app.run()"),
        ("pyproject.toml", '["render",', '["render-gl",'),
        ("pyproject.toml", '"save"]', '"save", "models"]\nbuild.loose = ["server.sh"]'),
    ):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
    return folder


@pytest.fixture(scope="module")
def built(ancon, game):
    return ancon("build", "--target", "linux", cwd=game).stdout


@pytest.fixture
def away(tmp_path):
    """Moves a build's copy to a folder with spaces and accents."""
    return lambda build: shutil.copytree(build, tmp_path / "Mes jeux préférés" / "à côté", copy_function=shutil.copy)


def play(executable, *words, cwd, status=0):
    return run(executable, "--headless", *words, cwd=cwd, status=status, env={"PATH": "", "HOME": str(cwd)})


def build_and_move(ancon, away, script, target, folder):
    """The executable, once its folder is all that is left of the build, and the build's plugins."""
    said = ancon("build", script, "--target", target, "--output", "builds", cwd=folder).stdout
    assert "Warning" not in said
    executable = Path(re.search("^Built (.+)", said, re.MULTILINE)[1])
    moved = away(executable.parent)
    shutil.rmtree(folder / "builds")
    return moved / executable.name, re.search(r"the plugins: (.+)\.", said)[1].split(", ")


def test_the_demo_gives_the_same_first_frame_as_from_source(ancon, away, tmp_path):
    source = ancon("run", DEMO, "--headless", "--screenshot", "source.png", cwd=tmp_path)
    executable, plugins = build_and_move(ancon, away, DEMO, "linux", tmp_path)
    done = play(executable, "--screenshot", "built.png", cwd=tmp_path)
    assert (done.stdout, done.stderr) == (source.stdout, "")
    assert np.array_equal(pixels(tmp_path / "built.png"), pixels(tmp_path / "source.png"))
    ours = {path.name.partition("-")[0] for path in executable.parent.glob("runtime/packages/ancon*.dist-info")}
    assert {"render-gl", "render-wgpu"} < {*plugins}
    old_driver = {"PATH": "", "HOME": str(tmp_path), "MESA_GL_VERSION_OVERRIDE": "3.3"}
    assert not run(executable, "--headless", "--screenshot", "wgpu.png", cwd=tmp_path, env=old_driver).stderr
    assert np.abs(pixels(tmp_path / "wgpu.png").astype(int) - pixels(tmp_path / "source.png")).mean() < 0.5
    assert ours == {f"ancon_{name.replace('-', '_')}" for name in ("core", "kernel", "scene", "controls", *plugins)}


@ship
def test_barrow_and_its_server_run_as_builds(ancon, away, tmp_path):
    folder = ROOT / "examples/barrow"
    server, plugins = build_and_move(ancon, away, folder / "server.py", "linux", tmp_path)
    assert set(plugins) == {"models", "physics", "terrain", "nav", "save", "net"}
    packages = {path.name for path in server.parent.glob("runtime/packages/*")}
    assert "ancon_net" in packages
    assert packages.isdisjoint({"ancon_render", "ancon_ui", "ancon_audio", "glfw", "OpenGL", "wgpu"})
    assert play(server, "--frames", "120", "--", "127.0.0.1", "0", cwd=tmp_path).stdout.startswith("Join with: ancon:")
    (saved,) = tmp_path.rglob("quest.json")
    assert '"brute"' in saved.read_text(encoding="utf-8")  # It has loaded the wood, and stocked it.
    shutil.rmtree(server.parent)

    game, _ = build_and_move(ancon, away, folder, "linux", tmp_path)
    alone = {"PATH": "", "HOME": str(tmp_path)}
    done = run(game, "--headless", "--frames", "60", "--screenshot", "title.png", cwd=tmp_path, env=alone)
    assert not done.stderr
    red, green, blue = pixels(tmp_path / "title.png")[500:, 1000:, :3].mean(axis=(0, 1))
    assert green > max(40, 1.5 * blue, 0.8 * red)  # Grass, and no longer the loading screen.


def test_every_kind_of_asset_loads_from_the_pak(ancon, game, built, away, tmp_path):
    ancon("run", game / "main.py", "--headless", "--frames", "3", "--screenshot", "source.png", cwd=tmp_path)
    folder = away(game / "builds/linux/roll")
    done = play(folder / "roll", "--frames", "3", "--screenshot", "built.png", cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("Music: True\n", "")
    picture = pixels(tmp_path / "built.png")
    assert np.array_equal(picture, pixels(tmp_path / "source.png"))
    assert (picture[..., 1] < picture[..., (0, 2)].min(axis=2) / 2).sum() > 1000  # The sign's magenta paint.
    with zipfile.ZipFile(folder / "assets.pak") as pak:
        assert pak.read("assets/models/sign.obj").startswith(b"glTF")
    listing = sorted(path.name for path in folder.iterdir())
    assert listing == ["assets.pak", "licenses", "main.py", "pyproject.toml", "roll", "runtime", "server.sh"]
    assert os.access(folder / "server.sh", os.X_OK)


def test_a_build_is_small_and_holds_licences_and_only_what_the_game_needs(game, built):
    folder = game / "builds/linux/roll"
    files = [file for file in folder.rglob("*") if file.is_file()]
    total = sum(file.stat().st_size for file in files)
    assert total < 125e6
    assert f"{total / 1e6:.1f} MB  in all" in built
    assert re.search(r"\[5/5].*MB  numpy\n", built, re.DOTALL)
    sizes = {name: float(size) for size, name in re.findall(r"([\d.]+) MB  (.+)", built)}
    extras = (
        "ancon-ui",
        "ancon-models",
        "slimgui",
        "uharfbuzz",
        "font-roboto",
        "ancon-save",
        "platformdirs",
        "assets.pak",
        "mapbox-earcut",
        "unicode-segmentation-rs",
        "sqlite",
    )
    sizes["sqlite"] = sum(file.stat().st_size for file in files if "sqlite3" in file.name) / 1e6  # For extras.py.
    assert sizes["in all"] - sum(sizes[name] for name in extras) < 110  # The aim for rendering, physics and audio.
    unwanted = "_imagingft|wgpu|openxr|ancon_xr|libassimp|pyassimp|ancon_tools|conformance|pybullet|libcrypto"
    unwanted += r"|direct_url\.json|ancon_kernel/(c/|_compile)|ancon_kernel\.pth"
    assert [file for file in files if re.search(unwanted, str(file.relative_to(folder)), re.IGNORECASE)] == []
    licensed = {path.parent.name for path in folder.glob("licenses/*/*")}
    assert {"ancon", "python", "numpy", "pillow", "glfw", "rapier3d", "soundfile", "font-roboto"} <= licensed


def test_a_module_that_names_the_games_folder_finds_the_pak(game, built, away, tmp_path):
    folder = away(game / "builds/linux/roll")
    (folder / "main.py").write_text("import where")
    (folder / "runtime/game/where.py").write_text(
        "import ancon, pathlib\nhere = pathlib.Path(__file__).parent\n"
        "print([ancon.App(plugins=[], assets=a).assets.exists('coin.wav') for a in (here, here / 'assets', 'assets')])"
    )
    assert play(folder / "roll", cwd=tmp_path).stdout == "[True, True, True]\n"


def test_the_build_has_an_openal_for_players_who_have_none(game, built, away, tmp_path):
    folder = away(game / "builds/linux/roll")
    # An empty file by the system's name, which the loader finds first, stands for a missing library.
    (tmp_path / "libopenal.so.1").touch()
    (folder / "main.py").write_text("import openal\nprint(open('/proc/self/maps', encoding='utf-8').read())")
    maps = run(folder / "roll", cwd=tmp_path, env={"PATH": "", "LD_LIBRARY_PATH": str(tmp_path)}).stdout
    assert "/runtime/openal/libopenal.so.1" in maps


def test_a_crash_leaves_a_log_beside_the_game_or_else_in_the_players_home(game, built, away, tmp_path):
    folder = away(game / "builds/linux/roll")
    done = play(folder / "roll", "--", "crash", cwd=tmp_path, status=1)
    assert done.stderr.endswith("crash.log\n")
    assert re.search(r"roll crashed at .*extras\.py.*a été mangé", (folder / "crash.log").read_text("utf-8"), re.DOTALL)

    (folder / "crash.log").unlink()
    (folder / "crash.log").mkdir()  # Not even root can write to that.
    (folder / "main.py").write_text("import ctypes\nctypes.string_at(0)")
    play(folder / "roll", cwd=tmp_path, status=-11)
    assert "Segmentation fault" in (tmp_path / ".local/state/roll/crash.log").read_text("utf-8")


@pytest.fixture
def keeps_the_build(game, built):
    def state():
        return {path: path.stat().st_mtime_ns for path in game.glob("builds/linux/*/**/*")}

    before = state()
    yield
    assert state() == before
    assert [path.name for path in (game / "builds/linux").iterdir()] == ["roll"]


def test_a_failed_build_leaves_the_last_good_one(ancon, game, keeps_the_build):
    (game / "assets/broken.fbx").write_bytes(b"Not a model")
    try:
        assert "broken.fbx" in ancon("build", "--target", "linux", cwd=game, status=1).stderr
    finally:
        (game / "assets/broken.fbx").unlink()


def test_a_build_that_does_not_fit_says_so_briefly(ancon, game, keeps_the_build):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    said = ancon("build", "--target", "linux", cwd=game, status=1, preexec_fn=limit).stderr
    assert re.fullmatch(r"ancon: The linux build failed, .* kept\. \[Errno 27] File too large.{0,500}\n", said)


def test_a_killed_or_interrupted_build_leaves_no_process_and_no_litter(env, game, keeps_the_build):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-m", "ancon", "build", "--target", "linux"]
    for how, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):  # The second clears up after the first.
        with psutil.Popen(command, cwd=game, env=env, stdout=subprocess.PIPE, preexec_fn=as_in_a_terminal) as build:
            assert any(line.startswith(b"[3/5]") for line in build.stdout)
            while len(programs := build.children(recursive=True)) < 2:
                assert build.poll() is None
                time.sleep(0.01)
            build.send_signal(how)
            assert build.wait(60) == status
        deadline = time.monotonic() + 20
        while programs:
            assert time.monotonic() < deadline, programs
            with suppress(psutil.NoSuchProcess):
                if programs[-1].status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)
                    continue
            programs.pop()


def test_a_plugin_that_does_not_declare_what_it_imports_stops_the_build(ancon, env, tmp_path):
    about = tmp_path / "site/wind-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: wind\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[ancon.plugins]\nwind = wind:Wind\n")
    (about / "RECORD").write_text(
        "wind.py,,\n" + "".join(f"{about.name}/{name},,\n" for name in ("METADATA", "entry_points.txt", "RECORD"))
    )
    (tmp_path / "site/wind.py").write_text("import ancon, distlib\nclass Wind(ancon.Plugin): name, api = 'wind', 1")
    (tmp_path / "gale.py").write_text("import ancon\nancon.App(plugins=['wind'])")
    env = {**env, "PYTHONPATH": str(tmp_path / "site")}
    said = ancon("build", "gale.py", "--target", "linux", cwd=tmp_path, env=env, status=1).stderr
    assert re.search("does not start.*'wind'.*No module named 'distlib'", said, re.DOTALL)


def test_a_build_goes_on_without_a_kernel_that_does_not_load(ancon, env, tmp_path):
    (tmp_path / "site/ancon_kernel").mkdir(parents=True)
    (tmp_path / "site/ancon_kernel/__init__.py").write_text("raise ImportError('damaged')")
    (tmp_path / "plain.py").write_text("import ancon\nancon.App(plugins=[])\nprint(ancon.kernel.reason_unused())")
    env = {**env, "PYTHONPATH": str(tmp_path / "site")}
    said = ancon("build", "plain.py", "--target", "linux", cwd=tmp_path, env=env).stdout
    assert re.search("Warning: .* no kernel.*damaged", said)
    assert play(tmp_path / "builds/linux/plain/plain", cwd=tmp_path).stdout == "ancon-kernel is not installed.\n"


def test_the_doctor_tries_each_part_and_gives_remedies(tmp_path):
    broken = {"XR_RUNTIME_JSON": str(tmp_path / "none.json"), "ANCON_ASSIMP": str(tmp_path / "none.so")}
    env = {**os.environ, "ALSOFT_DRIVERS": "null", **broken}
    said = run(sys.executable, "-m", "ancon", "doctor", cwd=tmp_path, status=1, env=env).stdout
    assert re.findall(r"^(\w+) +(\w+)", said, re.MULTILINE) == [
        ("kernel", "ok"),
        ("graphics", "ok"),
        ("audio", "ok"),
        ("assimp", "failed"),
        ("xr", "failed"),
    ]
    assert re.search("render-gl: llvmpipe.* OpenGL 4.*\n +render-wgpu: llvmpipe.* Vulkan", said)
    assert re.search("ANCON_ASSIMP.*SteamVR or Monado", said, re.DOTALL)


@pytest.fixture(scope="module")
def wine(tmp_path_factory, x_display):
    if missing := [program for program in ("wine", "micromamba", "ld") if not shutil.which(program)]:
        pytest.skip(f"A Windows build cannot be tested without {', '.join(missing)}.")
    prefix = tmp_path_factory.mktemp("wine")
    env = {**os.environ, "WINEPREFIX": str(prefix), "DISPLAY": x_display, "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    env["WINEDLLOVERRIDES"] = "ucrtbase=n,b;mscoree=;mshtml="  # NumPy needs Microsoft's C library.
    run("wine", "wineboot", "--init", cwd=prefix, env=env)
    # Rust's libraries, Rapier among them, call a function of Windows 10 that Wine 8 has only under an older name.
    if not (library := prefix / "drive_c/windows/system32/bcryptprimitives.dll").exists():
        (prefix / "random.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, "random.def", cwd=prefix)
    return lambda *words, **options: run("wine", *words, env=env, **options)


@ship
@pytest.mark.parametrize("name", ["demo", "roll"])
def test_a_windows_build_gives_the_same_first_frame_under_wine(ancon, game, wine, away, tmp_path, name):
    script = DEMO if name == "demo" else game / "main.py"
    said = ancon("run", script, "--headless", "--screenshot", "source.png", cwd=tmp_path).stdout
    executable, _ = build_and_move(ancon, away, script, "windows", tmp_path)
    assert wine(executable, "--headless", "--screenshot", "built.png", cwd=tmp_path).stdout == said
    # Trigonometry may differ there in its last bit, which can change a few pixels.
    difference = np.abs(pixels(tmp_path / "built.png").astype(int) - pixels(tmp_path / "source.png")).max(axis=2)
    assert difference.max() <= 8
    assert np.count_nonzero(difference) <= (100 if name == "demo" else 0)
    assert not (executable.parent / "crash.log").exists()


@ship
def test_on_windows_a_game_asks_for_the_fast_gpu_and_has_an_input_method_only_for_text(ancon, wine, away, tmp_path):
    (tmp_path / "laptop.py").write_text(WINDOWS_GAME)
    executable, _ = build_and_move(ancon, away, "laptop.py", "windows", tmp_path)
    assert wine(executable, cwd=tmp_path).stdout.splitlines() == ["[1, 1]", "[False, True, False]"]
    licensed = {path.parent.name for path in executable.parent.glob("licenses/*/*")}
    assert {"python", "libffi", "libzlib", "ucrt", "vc14_runtime"} <= licensed


@ship
def test_a_build_with_xr_runs_on_monado(ancon, away, x_display, tmp_path, tmp_path_factory):
    if not MONADO.exists():
        pytest.skip(f"Monado is not at {MONADO}. Run scripts/monado build/monado.")
    (tmp_path / "vr.py").write_text(XR_GAME)
    ancon("build", "vr.py", "--target", "linux", cwd=tmp_path)
    folder = away(tmp_path / "builds/linux/vr")
    assert len(list(folder.rglob("*openxr_loader*"))) == 1

    libraries, home = MONADO / "usr/lib/x86_64-linux-gnu", tmp_path_factory.mktemp("run")
    loader = libraries / "ld-linux-x86-64.so.2"  # Monado comes from a later Debian, and needs its C library.
    env = {
        **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(home)),
        **dict.fromkeys(("SIMULATED_ENABLE", "XRT_NO_STDIN", "XRT_COMPOSITOR_FORCE_XCB"), "1"),
        "XRT_COMPOSITOR_SCALE_PERCENTAGE": "25",
        "DISPLAY": x_display,
        "LD_LIBRARY_PATH": ":".join(str(libraries / each) for each in (".", "pulseaudio", "blas", "lapack", "..")),
        "XR_RUNTIME_JSON": str(MONADO / "usr/share/openxr/1/openxr_monado.json"),
        "VK_DRIVER_FILES": str(MONADO / "usr/share/vulkan/icd.d/lvp_icd.json"),
    }
    offline = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
    command = [*offline, "env", "-i", *map("=".join, env.items()), loader, MONADO / "usr/bin/monado-service"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as service:
        try:
            deadline = time.monotonic() + 60
            while not (home / "monado_comp_ipc").exists():
                assert time.monotonic() < deadline, "Monado did not start."
                time.sleep(0.05)
            said = run(loader, folder / "vr", cwd=tmp_path, env=env).stdout
        finally:
            service.kill()
    assert re.fullmatch("Monado.* True\n", said)

"""Every example runs, and draws its picture in the gallery, and the same on both back ends.

After a change that is meant, run with ANCON_ACCEPT_PICTURES=1, and look at what changed in docs/images.
"""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from ancon import App
from ancon_scene import Display, Mesh, MeshRenderer, Scene

ROOT = Path(__file__).parent.parent
TESTED_APART = {"simulation", "showcase", "barrow"}  # Folders.
EXAMPLES = sorted(
    path for path in ROOT.glob("examples/**/*.py") if TESTED_APART.isdisjoint(path.relative_to(ROOT).parts)
)
FRAMES = 30
pytestmark = pytest.mark.slow


def name_of(example):
    return "-".join(example.relative_to(ROOT / "examples").with_suffix("").parts)


def last_picture(example, renderer):
    """Runs it headless for half a second, drawing only the last frame. None if it shows nothing."""
    pictures, make = [], App.__init__

    def run(app, frames=None):
        with app:
            for frame in range(FRAMES):
                app.step(render=frame == FRAMES - 1)
            if app.get(Display) and app[Scene].cameras:
                pictures.append(Image.fromarray(app[Display].screenshot()))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANCON_RENDERER", renderer)
        patch.setattr(App, "__init__", lambda app, *title, **options: make(app, *title, **options | {"headless": True}))
        patch.setattr(App, "run", run)
        patch.syspath_prepend(example.parent)
        patch.setattr(sys, "argv", [str(example)])
        runpy.run_path(str(example), run_name="__main__")
    return pictures[-1] if pictures else None


def looks_like(picture, reference, differences):
    """Brightness is compared in 240 blocks across. Colour, which JPEG keeps less well, is compared in 60."""
    with Image.open(reference) as accepted:
        picture, side = picture.resize(accepted.size, Image.LANCZOS), accepted.width // 240
        brightness = differences(picture.convert("L"), accepted.convert("L"), side)
        colour = differences(picture, accepted, 4 * side)
    return brightness.max() < 20 and colour.max() < 16 and colour.mean() < 1


@pytest.mark.parametrize("example", EXAMPLES, ids=name_of)
def test_an_example_draws_its_picture_or_says_what_it_found(example, differences, capsys):
    picture, reference = last_picture(example, "gl"), ROOT / "docs" / "images" / f"{name_of(example)}.jpg"
    assert example.relative_to(ROOT).as_posix() in (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")
    if picture is None:
        assert capsys.readouterr().out
        return
    assert not capsys.readouterr().err
    if os.environ.get("ANCON_ACCEPT_PICTURES"):
        width = 1024 if example.stem == "demo" else 480
        picture.resize((width, width * picture.height // picture.width), Image.LANCZOS).save(
            reference, quality=88, subsampling=0
        )
    assert looks_like(picture, reference, differences)
    on_wgpu = differences(picture, last_picture(example, "wgpu"), 4).max(axis=2)
    assert on_wgpu.mean() < 0.5
    assert (on_wgpu > 8).mean() < 0.01  # The two APIs put a thin line on different pixels.
    assert on_wgpu.max() < 64


def test_the_comparison_notices_that_one_small_thing_has_lost_its_shadow(differences, monkeypatch):
    example, make = ROOT / "examples/rendering/outline.py", MeshRenderer.__init__

    def without_the_balls_shadow(renderer, mesh, **options):
        make(renderer, mesh, cast_shadows=mesh is not Mesh.sphere(), **options)

    monkeypatch.setattr(MeshRenderer, "__init__", without_the_balls_shadow)
    assert not looks_like(last_picture(example, "gl"), ROOT / "docs/images/rendering-outline.jpg", differences)


@pytest.mark.parametrize("frames", [[], ["--frames", "2"]])
def test_the_command_saves_a_screenshot_and_prints_nothing(tmp_path, frames):
    command = [sys.executable, "-m", "ancon", "run", ROOT / "examples/basics/spinner.py", "--headless", *frames]
    result = subprocess.run(
        [*command, "--screenshot", "new folder/é.png"], cwd=tmp_path, capture_output=True, check=False
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    with Image.open(tmp_path / "new folder/é.png") as picture:
        red, green, blue = picture.getpixel((640, 360))
    assert picture.size == (1280, 720)
    assert red > 2 * max(green, blue)  # The cube.

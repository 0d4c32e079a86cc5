"""`ancon run --record`, and pictures in notebooks."""

import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from ancon import PluginError
from ancon._cli import main
from ancon_scene import Camera, Display

GAME = """
from ancon import App
from ancon_scene import Camera

with App(size=(32, 18), plugins={plugins}) as app:
    camera = app.world.spawn(Camera(clear_color="#ff0000"))[Camera]
    for frame in range(24):
        camera.clear_color = "#ff0000" if frame < 12 else "#0000ff"
        app.step()
"""


@pytest.mark.slow
def test_the_file_plays_the_run_at_its_speed(tmp_path):
    (game := tmp_path / "game.py").write_text(GAME.format(plugins=["render"]))
    assert main(["run", str(game), "--headless", "--record", str(tmp_path / "run.gif")]) == 0
    with Image.open(tmp_path / "run.gif") as image:
        frames = [
            (np.argmax(one.convert("RGB").getpixel((9, 9))), one.info["duration"])
            for one in ImageSequence.Iterator(image)
        ]
    assert frames == [(0, 200), (2, 200)]  # Red, and then blue.


@pytest.mark.slow
def test_it_needs_a_renderer_and_a_known_suffix(tmp_path, capsys):
    (game := tmp_path / "game.py").write_text(GAME.format(plugins=[]))
    with pytest.raises(PluginError, match="needs a renderer"):
        main(["run", str(game), "--headless", "--record", str(tmp_path / "run.gif")])
    with pytest.raises(SystemExit):
        main(["run", str(game), "--record", "run.avi"])
    assert ".gif, .webp or .mp4" in capsys.readouterr().err


@pytest.mark.slow
def test_an_app_and_a_capture_show_themselves_to_a_notebook(make_app):
    app = make_app(plugins=["render"], size=(32, 18))
    camera = app.world.spawn(Camera(clear_color="#ff0000"))[Camera]
    capture = app[Display].capture(camera, (8, 6))
    assert np.array_equal(Image.open(io.BytesIO(capture._repr_png_())), capture)
    assert np.array_equal(Image.open(io.BytesIO(app._repr_png_())), np.broadcast_to(capture[0, 0], (18, 32, 3)))
    app.close()
    assert app._repr_png_() is make_app(plugins=[])._repr_png_() is None

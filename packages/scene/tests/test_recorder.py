import io
import pickle
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageSequence

from ancon import ArgumentError, StateError
from ancon_scene import DisplayError, Mesh, VideoRecorder
from ancon_scene._picture import Picture

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]


def record(path, **options):
    with VideoRecorder(path, **options) as recorder:
        for colour, width in zip(COLOURS, (33, 33, 20), strict=True):
            recorder.add(np.full((17, width, 3), colour, np.uint8))
    return recorder


@pytest.mark.parametrize("suffix", [".gif", ".WebP"])
def test_an_animation_has_each_picture_for_its_time(tmp_path, suffix):
    recorder = record(path := tmp_path / "new" / f"run{suffix}", fps=30)
    with Image.open(path) as image:
        frames = [
            (frame.convert("RGB").getpixel((32, 8)), frame.info["duration"]) for frame in ImageSequence.Iterator(image)
        ]
    assert np.array([colour for colour, _ in frames]) == pytest.approx(np.array(COLOURS), abs=6)
    assert sum(duration for _, duration in frames) == 100
    with pytest.raises(StateError, match="closed"):
        recorder.add(np.zeros((17, 33, 3), np.uint8))


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="There is no ffmpeg on the path.")
def test_an_mp4_has_each_picture_whatever_its_size_and_name(tmp_path):
    record(path := tmp_path / "-i $(a): é.mp4")
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
    assert np.frombuffer(raw, np.uint8).reshape(3, 18, 34, 3)[:, 8, 8] == pytest.approx(np.array(COLOURS), abs=8)


def test_mistakes_are_named_and_write_nothing(tmp_path, monkeypatch):
    with pytest.raises(ArgumentError, match=r"\.gif, \.webp or \.mp4"):
        VideoRecorder(tmp_path / "run.avi")
    with VideoRecorder(tmp_path / "run.gif") as recorder, pytest.raises(ArgumentError, match="uint8"):
        recorder.add(np.zeros((4, 4, 3)))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DisplayError, match="needs ffmpeg"):
        VideoRecorder(tmp_path / "run.mp4")
    assert not list(tmp_path.iterdir())


def test_what_came_before_the_limit_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("ancon_scene._recorder.MAX_PIXELS", 2 * 17 * 33)
    with pytest.raises(DisplayError, match="1,122 pixels"):
        record(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as image:
        assert image.n_frames == 2


def test_a_picture_shows_itself_and_is_otherwise_an_array():
    pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
    picture = pixels.view(Picture)
    assert np.array_equal(Image.open(io.BytesIO(picture[::-1]._repr_png_())), pixels[::-1])
    assert picture[..., 0]._repr_png_() is picture.astype(float)._repr_png_() is None
    assert {type(picture / 2), type(picture.mean(axis=2)), type(pickle.loads(pickle.dumps(picture)))} == {np.ndarray}
    assert type(picture.max()) is np.uint8


def test_a_point_cloud_skips_what_is_not_finite():
    points = np.array([[(1, 2, 3), (np.nan, 0, 0)], [(0, np.inf, 0), (4, 5, 6)]])
    cloud = Mesh.point_cloud(points, np.array([COLOURS[:2], COLOURS[1:]], np.uint8))
    assert (cloud.topology, cloud.positions.tolist()) == ("points", [[1, 2, 3], [4, 5, 6]])
    assert cloud.colors.tolist() == [[1, 0, 0, 1], [0, 0, 1, 1]]
    assert not len(Mesh.point_cloud(points[0, 1:]).positions)
    with pytest.raises(ArgumentError, match="colours in its shape"):
        Mesh.point_cloud(points, COLOURS)

"""A save opens whole though the importer now reads its model better than the release that wrote the save."""

from pathlib import Path

import pytest
from PIL import Image

from ancon import App
from ancon_models import ModelInstance
from ancon_save import Saves
from ancon_scene import MeshRenderer

SAMPLES = Path(__file__).parent / "formats"


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("ANCON_CACHE", str(tmp_path / "cache"))
    model = (SAMPLES / "crate.fbx").read_bytes().replace(b"Ball", "ボール".encode("shift-jis"))
    (tmp_path / "crate-1.fbx").write_bytes(model)
    Image.new("RGB", (1, 1), (200, 100, 50)).save(tmp_path / "wood.png")
    with App(headless=True, plugins=["models", "save"], assets=tmp_path) as app:
        yield app


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_hidden_mesh_a_name_in_shift_jis_and_a_map_that_is_switched_off(app, tmp_path, caplog, saved_again):
    (crate,) = app[Saves].load(SAMPLES / "world-1-crate.json")
    if saved_again:
        app[Saves].save(tmp_path / "again.json")
        (crate,) = app[Saves].load(tmp_path / "again.json")
    hull, ball = crate[ModelInstance].nodes.values()
    assert not crate[ModelInstance].model.nodes["Hull"].visible
    assert (hull[MeshRenderer].enabled, tuple(hull[MeshRenderer].tint)) == (True, (0, 1, 0, 1))
    assert tuple(ball.transform.position) == (1, 2, 3)
    assert ball[MeshRenderer].material.color_map.texture.pixels.tolist() == [[[255, 0, 0]]]  # The file's colour.
    assert ["no longer has the map" in message for message in caplog.messages] == [True]

"""Frames that go wrong, and sizes that nobody should need."""

import numpy as np
import pytest

from ancon_render._back import textures
from ancon_scene import DisplayError, StandardMaterial, Texture

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("change", ["new look", "larger texture"])
def test_a_frame_that_found_no_room_is_made_good_by_the_next(stage, monkeypatch, change):
    def no_room(*_):
        raise DisplayError("No room.")

    texture, red = Texture(np.zeros((1, 1), np.uint8)), np.full((2, 2, 3), (204, 0, 0), np.uint8)
    stage.add(StandardMaterial(color_map=texture, unlit=True))
    stage.shot()
    if change == "new look":
        stage.add(StandardMaterial(color_map=Texture(red), unlit=True), position=(0, 0, 1))
    else:
        texture.update(red)
    with monkeypatch.context() as patch, pytest.raises(DisplayError):  # noqa: PT012
        patch.setattr(textures, "_write", no_room)
        stage.shot()
    assert stage.at(stage.shot(), 0, 0) == [204, 0, 0]


@pytest.mark.filterwarnings("error")
def test_a_thing_of_astronomical_size_is_drawn_without_a_warning(stage):
    stage.add((0.8, 0, 0), scale=1e15)
    stage.shot()
    assert stage.app.stats["render.objects"] == 1

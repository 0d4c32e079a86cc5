import numpy as np
import pytest

from ancon import Key, MouseButton
from ancon_models import Animator, Clip, Model, ModelNode, Track
from ancon_models._viewer import ClipPlayer, stage
from ancon_scene import Mesh, MeshRenderer, Scene


def box(size):
    slide = Clip("Slide", [Track("Box", "position", [0, 1, 2], [(0, 0, 0), (4 * size, 0, 0), (0, 0, 0)])])
    return Model([ModelNode("Box", parts=[(Mesh.cube(), None)], scale=size)], [slide, Clip("Rest", [])])


@pytest.mark.parametrize("size", [1e-3, 1, 1e4])
def test_a_model_of_any_size_stays_in_view_through_its_clip(app, spawn, size):
    model = spawn(box(size), ClipPlayer("Slide"))
    stage(model, 30, 20)
    camera = app[Scene].main_camera
    for _ in range(4):
        app.step(0.5)
        seen = np.array(
            [camera.world_to_screen(point) for point in model.get_in_children(MeshRenderer).world_vertices()]
        )
        assert (seen > (0, 0, camera.near)).all()
        assert (seen < (*app.size, camera.far)).all()
        assert np.ptp(seen[:, 1]) > 100


def test_keys_choose_and_pause_clips_and_a_drag_orbits(app, spawn):
    model = spawn(box(1), ClipPlayer("Slide"))
    stage(model, 0, 0)
    for control in (Key.LEFT, Key.SPACE, MouseButton.LEFT):
        app.input.press(control)
    for x in (400, 100):  # 0.3 degrees a pixel.
        app.input.move_cursor(x, 0)
        app.step()
    assert (model[Animator].current, model[Animator].paused) == ("Rest", True)
    assert tuple(app[Scene].main_camera.transform.forward) == pytest.approx((-1, 0, 0), abs=1e-5)

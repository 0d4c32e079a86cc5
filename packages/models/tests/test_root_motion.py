import numpy as np
import pytest

from ancon import euler
from ancon_models import Animator, Clip, Model, ModelNode, Track

# As exporters leave it: Z-up centimetres, under a node that sets that right. The model's +Z is its -Y.
NODES = [ModelNode("Armature", rotation=euler(pitch=-90), scale=0.01), ModelNode("Hips", parent="Armature")]
ANGLES = np.linspace(0, np.pi / 2, 31)
MODEL = Model(
    NODES,
    [
        Clip("Walk", [Track("Hips", "position", [0, 0.5, 1], [(0, 0, 100), (0, -100, 110), (0, -200, 100)])]),
        Clip("Idle", [Track("Hips", "position", [0, 1], [(0, 0, 100)] * 2)]),
        Clip(
            "Curve",  # A quarter of a circle of radius 1 m, starting 0.5 m from the origin.
            [
                Track(
                    "Hips",
                    "position",
                    np.linspace(0, 1, 31),
                    [(150 - 100 * np.cos(a), -100 * np.sin(a), 100) for a in ANGLES],
                ),
                Track("Hips", "rotation", [0, 1], [(1, 0, 0, 0), tuple(euler(roll=90))]),
            ],
        ),
    ],
)


def near(vector):
    return pytest.approx(tuple(vector), abs=2e-3)


@pytest.mark.parametrize("frames", [1, 7, 150])
@pytest.mark.parametrize("speed", [1, -1])
def test_travel_goes_to_the_entity_and_the_bob_stays(app, spawn, frames, speed):
    walker = spawn(MODEL, Animator("Walk", root_motion="Hips", speed=speed), rotation=euler(yaw=90), scale=2)
    for _ in range(frames):
        app.step(2.5 / frames)
    assert near(walker.transform.position) == (10 * speed, 0, 0)
    assert near(walker[Animator].find_node("Hips").transform.world_position) == (10 * speed, 2.2, 0)


def test_the_first_lap_looks_the_same_with_and_without(app, spawn):
    both = [spawn(MODEL, Animator("Curve", root_motion=root))[Animator].find_node("Hips") for root in (None, "Hips")]
    for _ in range(9):
        app.step(0.1)
        plain, extracted = (np.array(hips.transform.world_matrix) for hips in both)
        assert extracted == pytest.approx(plain, abs=2e-3)


@pytest.mark.parametrize("frames", [1, 50])
def test_laps_of_a_turn_add_up(app, spawn, frames):
    walker = spawn(MODEL, Animator("Curve", root_motion="Hips"))
    for _ in range(frames):
        app.step(2 / frames)
    assert near(walker.transform.position) == (3, 0, 0)
    assert near(walker.transform.forward) == (0, 0, 1)


def test_a_blend_reports_its_share_for_a_script_to_apply(app, spawn):
    walker = spawn(MODEL, Animator(root_motion="Hips", apply_root_motion=False), scale=2)
    walker[Animator].blend({"Walk": 1, "Idle": 3})
    app.step(0.5)
    assert near(walker[Animator].root_delta) == (0, 0, 0.5)
    assert walker.transform.position == (0, 0, 0)
    walker[Animator].paused = True
    app.step(0.5)
    assert walker[Animator].root_delta == (0, 0, 0)


def test_a_turn_is_reported_in_degrees_to_the_left(app, spawn):
    walker = spawn(MODEL, Animator("Curve", root_motion="Hips", apply_root_motion=False))
    app.step(0.5)
    assert walker[Animator].root_turn == pytest.approx(45, abs=0.1)
    assert walker.transform.forward == (0, 0, -1)

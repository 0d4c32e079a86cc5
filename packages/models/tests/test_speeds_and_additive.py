import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, NotFoundError, euler, quat
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track


def slide(node, start, end, seconds=1.0):
    return Track(node, "position", [0, seconds], [(start, 0, 0), (end, 0, 0)])


def turn(node, start, end):
    return Track(node, "rotation", [0, 1], [tuple(start), tuple(end)])


DOLL = Model(
    [ModelNode("Hips"), ModelNode("Arm", parent="Hips", position=(-1, 0, 0), rotation=euler(roll=70))],
    [
        Clip("Walk", [slide("Hips", 0, 1), slide("Arm", 5, 5)]),
        Clip("Run", [slide("Hips", 10, 12, seconds=0.5)]),
        Clip("Sway", [slide("Hips", 100, 104), slide("Arm", 20, 22)]),
        Clip("Lean", [Track("Arm", "position", [0], [(2, 0, 0)])]),
        Clip("Swell", [Track("Arm", "scale", [0, 1], [[0] * 3, [2] * 3, [0] * 3, [0] * 3, [4] * 3, [0] * 3], "cubic")]),
    ],
)


@pytest.fixture
def animator(spawn):
    return spawn(DOLL)[Animator]


def x(animator, node="Hips"):
    return pytest.approx(animator.find_node(node).transform.position.x, abs=1e-3)


def test_the_speeds_of_animator_layer_and_clip_multiply(app, animator):
    animator.play("Walk")
    arm = animator.add_layer("Arm", speed=0.5)
    arm.play("Sway")
    animator.speed = 2
    animator.set_clip_speed("Sway", 3)
    app.step(0.1)
    assert (animator.time, arm.time) == pytest.approx((0.2, 0.3))
    arm.speed = 0
    app.step(0.1)
    assert (animator.time, arm.time, animator.clip_speed("Sway")) == pytest.approx((0.4, 0.3, 3))


def test_a_clip_with_a_negative_speed_starts_at_its_end(app, animator):
    animator.set_clip_speed("Walk", -1)
    animator.play("Walk", loop=False)
    app.step(0.25)
    assert x(animator) == 0.75
    app.step(1)
    assert animator.finished


def test_a_blend_keeps_in_step_at_the_mean_of_its_clips_speeds(app, animator):
    animator.set_clip_speed("Run", -3)
    animator.blend({"Walk": 0.5, "Run": 0.5})
    app.step(0.075)  # A lap takes 0.75 s at speed 1, and the mean speed is 2.
    assert x(animator) == (0.2 + 11.6) / 2


def test_a_restart_fades_from_the_same_clip(app, animator):
    animator.play_at("Walk", seconds=0.5, loop=False)
    animator.cross_fade("Walk", 0.2, loop=False, restart=True)
    app.step(0.1)
    assert (animator.time, animator.weights) == (pytest.approx(0.1), {"Walk": pytest.approx(1)})
    assert x(animator) == (0.6 + 0.1) / 2
    app.step(0.2)
    assert x(animator) == 0.3


@pytest.mark.parametrize(
    ("clip", "options", "hips", "arm"),
    [
        ("Sway", {}, 0.5 + 2, 5 + 1),
        ("Sway", {"weight": 0.5}, 0.5 + 1, 5 + 0.5),
        ("Sway", {"mask": "Arm"}, 0.5, 5 + 1),
        ("Sway", {"reference": "Walk"}, 0.5 + 102, 5 + 16),
        ("Lean", {}, 0.5, 5 + 3),  # One pose goes by the rest pose.
    ],
)
def test_an_additive_layer_adds_its_change(app, spawn, animator, clip, options, hips, arm):
    other = spawn(DOLL, Animator("Walk"))[Animator]
    other.add_layer().play("Run")  # The same place in the pass, and not additive.
    animator.play("Walk")
    animator.add_layer(additive=True, **options).play(clip)
    app.step(0.5)
    assert (x(animator), x(animator, "Arm"), x(other)) == (hips, arm, 12)


def test_an_additive_cubic_scale_is_added_to_the_rest_pose(app, animator):
    animator.add_layer(additive=True).play("Swell")
    app.step(0.5)
    assert tuple(animator.find_node("Arm").transform.scale) == pytest.approx((2, 2, 2), abs=1e-3)


turns = st.builds(euler, *[st.integers(-80, 80)] * 3)


@settings(max_examples=15)
@given(turns, turns, turns)
def test_an_additive_turn_is_in_the_bones_own_space(base, start, change):
    with App(headless=True, plugins=["models"]) as app:
        animator = app.world.spawn(ModelInstance(DOLL))[Animator]
        animator.add_clip(Clip("Base", [turn("Arm", base, base)]))
        animator.add_clip(Clip("Add", [turn("Arm", start, quat(start) * quat(change))]))
        animator.play("Base")
        animator.add_layer(additive=True).play_at("Add", seconds=1, loop=False)
        found = animator.find_node("Arm").transform.rotation
        assert abs(np.dot(tuple(found), tuple(quat(base) * quat(change)))) == pytest.approx(1, abs=1e-5)


def test_they_are_saved_and_unused_ones_add_nothing_to_the_state(app, spawn, animator):
    animator.play("Walk")
    assert set(animator.save_state()["playback"]["layers"][0]) == {"mask", "weight", "clips"}
    animator.set_clip_speed("Walk", 0.5)
    animator.add_layer(additive=True, reference="Walk", speed=2).play("Sway")
    app.step(0.1)
    twin = spawn(DOLL)[Animator]
    twin.load_state(animator.save_state())
    app.step(0.1)
    assert x(twin) == 0.1 + 101.6
    assert twin.save_state() == animator.save_state()


def test_bad_input_adds_no_layer(animator):
    with pytest.raises(ArgumentError, match="additive=True"):
        animator.add_layer(reference="Walk")
    with pytest.raises(NotFoundError, match="no clip 'Wlak'"):
        animator.add_layer(additive=True, reference="Wlak")
    with pytest.raises(ArgumentError, match="speed of 'Walk'"):
        animator.set_clip_speed("Walk", float("nan"))
    assert len(animator.layers) == 1

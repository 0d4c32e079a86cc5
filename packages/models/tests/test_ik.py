import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import (
    App,
    ArgumentError,
    ComponentError,
    NotFoundError,
    Plugin,
    PluginError,
    euler,
    hookimpl,
    quat,
    vec3,
)
from ancon_models import Animator, Clip, FootIK, LookAt, Model, ModelInstance, ModelNode, Track, TwoBoneIK

ANKLE = 0.1


def figure(*, loose_feet=False):
    """It faces -Z with straight limbs. Some bones are turned at rest, as a rigger's are."""
    nodes = [
        ModelNode("Hips", position=(0, 1, 0)),
        ModelNode("Chest", parent="Hips", position=(0, 0.5, 0)),
        ModelNode("Head", parent="Chest", position=(0, 0.2, 0), rotation=euler(roll=90)),
    ]
    for side, x in (("L", -1), ("R", 1)):
        foot = {"position": (0.2 * x, ANKLE, 0)} if loose_feet else {"parent": f"Shin_{side}", "position": (0, 0.4, 0)}
        nodes += [
            ModelNode(f"UpperArm_{side}", parent="Chest", position=(0.2 * x, 0, 0)),
            ModelNode(f"Forearm_{side}", parent=f"UpperArm_{side}", position=(0.3 * x, 0, 0)),
            ModelNode(f"Hand_{side}", parent=f"Forearm_{side}", position=(0.4 * x, 0, 0)),
            ModelNode(f"Thigh_{side}", parent="Hips", position=(0.2 * x, 0, 0), rotation=euler(pitch=180)),
            ModelNode(f"Shin_{side}", parent=f"Thigh_{side}", position=(0, 0.5, 0)),
            ModelNode(f"Foot_{side}", **foot),
        ]
    twist = Track("Chest", "rotation", [0, 1], [tuple(euler()), tuple(euler(yaw=60))])
    return Model(nodes, [Clip("Twist", [twist])], name="Figure")


FIGURE = figure()


def node(entity, name):
    return entity[Animator].find_node(name).transform


def at(entity, name):
    return vec3(node(entity, name).world_position)


def near(point, within=1e-3):
    return pytest.approx(tuple(point), abs=within)


points = st.builds(vec3, *[st.integers(-10, 10).map(lambda tenths: tenths / 10)] * 3)
turns = st.builds(euler, *[st.integers(-180, 180)] * 3)


@settings(max_examples=25)
@given(points, points, turns, st.sampled_from([(1, 1, 1), (2, 2, 2), (-1, 1, 1)]))
def test_a_hand_gets_as_near_as_it_can_and_the_elbow_faces_the_pole(offset, pole, turn, scale):
    with App(headless=True, plugins=["models"]) as app:
        hero = app.world.spawn(ModelInstance(FIGURE), position=(3, 1, 2), rotation=turn, scale=scale)
        shoulder, size, before = at(hero, "UpperArm_R"), scale[1], node(hero, "Hand_R").world_matrix
        hero.add(TwoBoneIK("Hand_R", shoulder + offset, pole=shoulder + pole))
        app.step(), app.step()
        hand, elbow, distance = at(hero, "Hand_R") - shoulder, at(hero, "Forearm_R") - shoulder, glm.length(offset)
        assert glm.length(hand) == pytest.approx(min(max(distance, 0.1 * size), 0.7 * size), abs=1e-3)
        assert (glm.length(elbow), glm.distance(elbow, hand)) == pytest.approx((0.3 * size, 0.4 * size), abs=1e-3)
        np.testing.assert_allclose(
            np.array(node(hero, "Hand_R").world_matrix)[:3, :3], np.array(before)[:3, :3], 0, 1e-3
        )
        if distance:
            assert tuple(glm.normalize(hand)) == near(offset / distance)
            bent, wanted = glm.cross(offset, elbow), glm.cross(offset, pole)
            if min(glm.length(bent), glm.length(wanted)) > 0.01:
                assert tuple(glm.normalize(bent)) == near(glm.normalize(wanted), 0.01)


def test_a_hand_follows_an_entity_by_its_weight_and_is_given_back(app, spawn):
    grip = app.world.spawn(position=(0.5, 1.3, -0.3), rotation=euler(yaw=80))
    hero = spawn(FIGURE, TwoBoneIK("Hand_R", grip, match_rotation=True, weight=0.5))
    app.step(), app.step()
    assert tuple(at(hero, "Hand_R")) == near((0.7, 1.4, -0.15))
    assert tuple(node(hero, "Hand_R").world_rotation) == near(euler(yaw=40))
    assert at(hero, "Forearm_R").z > -0.15 * 3 / 7  # A straight arm's elbow goes backwards.
    mark = app.world.mark()
    grip.destroy()
    app.step(), app.world.spawn(position=(9, 9, 9)), app.step()
    assert tuple(at(hero, "Hand_R")) == near((0.9, 1.5, 0))
    app.world.rewind(mark)
    app.step()
    assert tuple(at(hero, "Hand_R")) == near((0.7, 1.4, -0.15))
    hero.remove(hero[TwoBoneIK])
    app.step()
    assert tuple(at(hero, "Hand_R")) == near((0.9, 1.5, 0))


def gaze(hero, bone="Head"):
    return node(hero, bone).world_rotation * vec3(0, 0, -1)


@pytest.mark.parametrize(("degrees", "options", "turned"), [(50, {}, 50), (-120, {}, -80), (60, {"weight": 0.5}, 30)])
def test_a_head_turns_as_far_as_its_limit_and_weight_allow(app, spawn, degrees, options, turned):
    hero = spawn(FIGURE, LookAt("Head", vec3(0, 1.7, 0) + euler(yaw=degrees) * vec3(0, 0, -5), **options))
    app.step(), app.step()
    assert tuple(gaze(hero)) == near(euler(yaw=turned) * vec3(0, 0, -1))


def test_a_chest_a_head_and_a_hand_are_solved_from_the_top_down(app, spawn):
    target, grip = vec3(-3, 4, -2), vec3(0.2, 1.4, -0.4)
    parts = TwoBoneIK("Hand_R", grip), LookAt("Head", target), LookAt("Chest", target, weight=0.4)
    hero = spawn(FIGURE, Animator("Twist"), *parts)
    app.step(0.2)
    assert tuple(gaze(hero)) == near(glm.normalize(target - at(hero, "Head")))
    assert tuple(at(hero, "Hand_R")) == near(grip)
    assert gaze(hero, "Chest").y > 0.2


class Ground(Plugin):
    """A slope that rises to the right, or a step up at x = 0."""

    name, api, requires = "ground", 1, ("models",)

    def __init__(self, degrees=0, step=0):
        self.slope, self.step, self.calls = math.radians(degrees), step, 0

    @hookimpl
    def ancon_find_ground(self, origins):
        self.calls += 1
        heights = origins[:, 0] * math.tan(self.slope) + self.step * (origins[:, 0] > 0)
        return origins[:, 1] - heights, np.tile((-math.sin(self.slope), math.cos(self.slope), 0), (len(origins), 1))


@pytest.mark.parametrize("model", [FIGURE, figure(loose_feet=True)], ids=["attached", "loose"])
@pytest.mark.parametrize("degrees", [0, 20, -35])
def test_feet_lie_flat_on_a_slope(model, degrees):
    with App(headless=True, plugins=["models", ground := Ground(degrees)]) as app:
        heroes = app.world.spawn_many(3, ModelInstance(model), FootIK(smoothing=0))
        flat = quat(node(heroes[0], "Foot_L").world_rotation)
        app.step(), app.step()
        normal = euler(roll=degrees) * vec3(0, 1, 0)
        for foot in ("Foot_L", "Foot_R"):
            assert glm.dot(at(heroes[2], foot), normal) == pytest.approx(ANKLE, abs=0.002 + abs(degrees) / 1500)
            turned = quat(node(heroes[2], foot).world_rotation)
            assert abs(glm.dot(turned, euler(roll=degrees) * flat)) == pytest.approx(1, abs=1e-5)
        assert ground.calls == 2  # Once a frame, for all.


def test_on_stairs_the_hips_sink_smoothly_and_a_knee_goes_forward():
    with App(headless=True, plugins=["models", Ground(step=0.3)]) as app:
        hero = app.world.spawn(ModelInstance(FIGURE), FootIK(smoothing=0.1), position=(0, 0.3, 0))
        app.step(0.1)
        assert at(hero, "Hips").y == pytest.approx(1 + 0.3 / math.e, abs=1e-3)
        mark = app.world.mark()
        app.step(0.05)
        then = at(hero, "Hips")
        app.step(3)
        assert [at(hero, bone).y for bone in ("Hips", "Foot_L", "Foot_R")] == near((1, ANKLE, 0.3 + ANKLE))
        assert at(hero, "Shin_R").z < -0.2
        hero.destroy()
        app.step()
        app.world.rewind(mark)
        app.step(0.05)
        assert at(hero, "Hips") == then
        hero[FootIK].weight = 0
        app.step(3)
        assert at(hero, "Foot_L").y == pytest.approx(0.3 + ANKLE)
        hero[FootIK].weight, hero.transform.position = 1, (0, 2, 0)  # The ground is out of reach.
        app.step(3)
        assert at(hero, "Foot_L").y == pytest.approx(2 + ANKLE)


def test_a_destroyed_limb_stops_only_its_own_constraint(app, spawn):
    first, second = (spawn(FIGURE, TwoBoneIK("Hand_R", (0.5, 1.5, -0.2))) for _ in range(2))
    first[Animator].find_node("Forearm_R").destroy()
    app.step()
    stranger = app.world.spawn_many(2, rotations=euler(yaw=10))[0]
    app.step()
    assert tuple(at(second, "Hand_R")) == near((0.5, 1.5, -0.2))
    assert tuple(stranger.transform.rotation) == near(euler(yaw=10))


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: TwoBoneIK("Hand_r"), NotFoundError, "no bone 'Hand_r', which TwoBoneIK needs. Did you mean 'Hand_"),
        (lambda: TwoBoneIK("Chest"), ArgumentError, "two bones above 'Chest'"),
        (lambda: TwoBoneIK(["Hand_R", "Forearm_R", "UpperArm_R"]), ArgumentError, "from the top down"),
        (lambda: TwoBoneIK("Hand_R", "Sword"), ArgumentError, "3 finite numbers"),
        (lambda: LookAt("Neck"), NotFoundError, "no bone 'Neck', which LookAt needs"),
        (FootIK, PluginError, "no way to find the ground"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_spawned(app, spawn, make, error, words):
    with pytest.raises(error, match=re.escape(words)):
        spawn(FIGURE, make())
    app.step()
    assert app.world.entity_count == 0


def test_feet_must_be_found_or_named_and_there_must_be_an_animator():
    with App(headless=True, plugins=["models", Ground()]) as app:
        with pytest.raises(NotFoundError, match=r"named like 'left_upper_leg'.* Name its feet"):
            app.world.spawn(ModelInstance(Model([ModelNode("Blob")])), Animator(), FootIK())
        with pytest.raises(ArgumentError, match="must differ"):
            app.world.spawn(ModelInstance(FIGURE), FootIK(["Foot_L", "Foot_L"]))
        with pytest.raises(ComponentError, match="needs an Animator"):
            app.world.spawn(LookAt("Head"))

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, ArgumentError, NotFoundError, euler, vec3
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track, humanoid_bones, retarget

ART = Path(os.environ.get("ANCON_TEST_DATA") or Path(__file__).parents[4] / "shared" / "data") / "art"
STYLES = {
    "mixamo": "mixamorig:{Side}{}, Arm ForeArm Hand UpLeg Leg Foot",
    "unreal": "{}_{s}, upperarm lowerarm hand thigh calf foot",
    "rigify": "DEF-{}.{S}, upper_arm forearm hand thigh shin foot",
    "vrm": "J_Bip_{S}_{}, UpperArm LowerArm Hand UpperLeg LowerLeg Foot",
    "biped": "Bip01 {S} {}, UpperArm Forearm Hand Thigh Calf Foot",
}
PARTS = ("upper_arm", "lower_arm", "hand", "upper_leg", "lower_leg", "foot")


def names_of(style, side):
    pattern, words = STYLES[style].split(", ")
    return [pattern.format(word, Side=side.title(), s=side[0], S=side[0].upper()) for word in words.split()]


def human(style, *, thigh=0.45, shin=0.45, droop=0, yaw=0, unit=1):
    """Its arms hang `droop` degrees below a T-pose, and it is made in units of `unit` metres."""
    nodes = [ModelNode("Rig", rotation=euler(yaw=yaw), scale=unit)]

    def bone(name, parent, *position, **options):
        nodes.append(ModelNode(name, parent=parent, position=vec3(position) / unit, **options))

    (
        bone("Pelvis", "Rig", 0, thigh + shin + 0.1, 0),
        bone("Spine", "Pelvis", 0, 0.4, 0),
        bone("Head", "Spine", 0, 0.2, 0),
    )
    for side, x in (("left", -1), ("right", 1)):
        arm, forearm, hand, upper, lower, foot = names_of(style, side)
        bone(arm, "Spine", 0.2 * x, 0, 0, rotation=euler(roll=-droop * x))
        bone(forearm, arm, 0.3 * x, 0, 0), bone(hand, forearm, 0.3 * x, 0, 0)
        bone(upper, "Pelvis", 0.1 * x, 0, 0), bone(lower, upper, 0, -thigh, 0), bone(foot, lower, 0, -shin, 0)
    return Model(nodes, name=style)


def posed(app, model, clip, seconds=0):
    """Where each part is."""
    animator = app.world.spawn(ModelInstance(model), Animator())[Animator]
    animator.add_clip(clip, "It")
    animator.play_at("It", seconds=seconds)
    return {
        role: vec3(animator.find_node(name).transform.world_position) for role, name in humanoid_bones(model).items()
    }


def way(places, start, end):
    return glm.normalize(places[end] - places[start])


@pytest.mark.parametrize("style", STYLES)
def test_the_usual_names_are_understood(style):
    limbs = {f"{side}_{p}": n for side in ("left", "right") for p, n in zip(PARTS, names_of(style, side), strict=True)}
    assert humanoid_bones(human(style)) == {"hips": "Pelvis", "chest": "Spine", "head": "Head", **limbs}


turns = st.builds(euler, *[st.integers(-70, 70)] * 3)


@settings(max_examples=8)
@given(turns, turns, turns, st.integers(5, 70))
def test_arms_point_the_same_way_and_feet_stay_on_the_floor(spine, arm, forearm, squat):
    source, target = human("mixamo"), human("unreal", thigh=0.15, shin=0.3, droop=50, yaw=180, unit=0.01)
    turned = {"Spine": spine, "mixamorig:LeftArm": arm, "mixamorig:LeftForeArm": forearm}
    turned |= {"mixamorig:LeftUpLeg": euler(pitch=squat), "mixamorig:LeftLeg": euler(pitch=-2 * squat)}
    height = 0.9 * glm.cos(glm.radians(squat)) + 0.1
    tracks = [Track(name, "rotation", [0], [tuple(turn)]) for name, turn in turned.items()]
    clip = Clip("Squat", [*tracks, Track("Pelvis", "position", [0], [(0, height, -2)])])
    with App(headless=True, plugins=["models"]) as app:
        old, new = posed(app, source, clip), posed(app, target, retarget(clip, source, target))
    for ends in (("left_upper_arm", "left_lower_arm"), ("left_lower_arm", "left_hand"), ("chest", "head")):
        assert tuple(way(new, *ends)) == pytest.approx(tuple(euler(yaw=180) * way(old, *ends)), abs=1e-3)
    assert tuple(new["hips"]) == pytest.approx((0, (height - 0.1) / 2 + 0.1, 1), abs=1e-3)
    if squat < 70:  # Beyond that, the short thigh cannot fold far enough.
        assert tuple(new["left_foot"]) == pytest.approx((0.1, 0.1, 1), abs=1e-3)
    assert new["left_lower_leg"].z > 1  # The knee bends the way that it faces.


def test_a_missing_bone_is_named_and_can_be_given():
    source, clip = human("vrm"), Clip("Nod", [Track("Head", "rotation", [0], [tuple(euler(pitch=20))])])
    nodes = [node for node in source.nodes.values() if node.name != "J_Bip_L_Foot"]
    odd = Model([*nodes, ModelNode("Paw", parent="J_Bip_L_LowerLeg", position=(0, -0.4, 0))], name="Odd")
    with pytest.raises(NotFoundError, match=r"No bone of 'Odd' is named like 'left_foot'.*target_bones="):
        retarget(clip, source, odd)
    with pytest.raises(NotFoundError, match="Did you mean 'Paw'"):
        retarget(clip, source, odd, target_bones={"left_foot": "Paws"})
    with pytest.raises(ArgumentError, match="Did you mean 'left_foot'"):
        retarget(clip, source, odd, target_bones={"leftfoot": "Paw"})
    with pytest.raises(ArgumentError, match="moves no node of 'vrm'"):
        retarget(Clip("Other", [Track("Tail", "position", [0], [(0, 0, 0)])]), source, source)
    assert "Paw" in {track.node for track in retarget(clip, source, odd, target_bones={"left_foot": "Paw"}).tracks}


@pytest.mark.slow
@pytest.mark.skipif(not ART.is_dir(), reason=f"The public data is not at {ART}.")
def test_the_robots_clips_play_on_the_knight(app):
    robot = app.assets.load(ART / "robot/RobotExpressive.glb", Model)
    knight = app.assets.load(ART / "kaykit-adventurers/Knight.glb", Model)
    for name in ("Walking", "Running", "Wave", "Dance"):
        clip = retarget(robot.clips[name], robot, knight)
        for seconds in (0.2, 0.7):
            old, new = posed(app, robot, robot.clips[name], seconds), posed(app, knight, clip, seconds)
            for side in ("left", "right"):
                for ends in ((f"{side}_upper_arm", f"{side}_lower_arm"), (f"{side}_lower_arm", f"{side}_hand")):
                    assert glm.dot(way(old, *ends), way(new, *ends)) > 0.99
                # The knight's legs are a quarter as long, and its ankles rest 0.145 m up.
                assert new[f"{side}_foot"].y == pytest.approx(0.145 + (old[f"{side}_foot"].y - 0.02) / 4, abs=0.03)

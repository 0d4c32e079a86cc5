import math

import numpy as np
import pytest

from ancon import FORWARD, RIGHT, UP, ArgumentError, StateError, euler, quat, vec3

NAN = math.nan


def near(*parts):
    return pytest.approx(parts, abs=1e-5)


@pytest.fixture
def pose(world):
    return world.spawn().transform


@pytest.fixture
def child(world):
    """Under a parent at (10, 0, 0) that is twice the size and turned left by a right angle."""
    return world.spawn(parent=world.spawn(position=(10, 0, 0), rotation=euler(yaw=90), scale=2)).transform


def test_the_axes_are_right_handed_with_forward_down_minus_z(pose):
    assert (pose.forward, pose.right, pose.up) == ((0, 0, -1), (1, 0, 0), (0, 1, 0))
    pose.rotate(UP, 90)
    assert tuple(pose.forward) == near(-1, 0, 0)


def test_euler_turns_left_then_looks_up_then_tilts_left():
    assert tuple(euler(pitch=30, yaw=90) * FORWARD) == near(-math.sqrt(3) / 2, 0.5, 0)
    assert tuple(euler(yaw=90, roll=90) * UP) == near(0, 0, 1)


@pytest.mark.parametrize(("space", "at"), [("parent", (10, 0, -2)), ("self", (10, 2, 0)), ("world", (11, 0, 0))])
def test_translate_follows_the_axes_of_its_space(child, space, at):
    child.rotation = euler(roll=90)
    child.translate(RIGHT, space)
    assert tuple(child.world_position) == near(*at)


@pytest.mark.parametrize(("space", "up"), [("parent", (0, 0, 1)), ("self", (1, 0, 0)), ("world", (0, -1, 0))])
def test_rotate_takes_its_axis_in_its_space(child, space, up):
    child.rotation = euler(roll=90)
    child.rotate((5, 0, 0), 90, space)
    assert tuple(child.up) == near(*up)


@pytest.mark.parametrize("axis", [UP, vec3(0, 3, 0), (0, 1, 0), [0, 1, 0], np.array([0, 1, 0]), (0, 1e-30, 0)])
def test_any_three_numbers_are_an_axis(pose, axis):
    pose.rotate(axis, np.float32(90))
    assert tuple(pose.forward) == near(-1, 0, 0)


def test_many_small_turns_keep_unit_length(pose):
    for _ in range(20_000):
        pose.rotate((1, 2, 3), 0.018)
    assert np.linalg.norm(pose.rotation) == pytest.approx(1, abs=1e-5)
    assert tuple(pose.forward) == pytest.approx((0, 0, -1), abs=1e-2)


@pytest.mark.parametrize("space", ["parent", "self", "world"])
@pytest.mark.parametrize(
    ("axis", "degrees"),
    [((0, 0, 0), 1), ((0, NAN, 0), 1), ((0, 1), 1), ((0, 1, 0, 0), 1), (1, 1), (UP, NAN), (UP, math.inf), (UP, "9")],
)
def test_a_bad_turn_is_refused_and_changes_nothing(pose, axis, degrees, space):
    with pytest.raises(ArgumentError, match=r"axis|degrees"):
        pose.rotate(axis, degrees, space)
    assert pose.rotation == quat()


@pytest.mark.parametrize("name", ["position", "world_position", "scale", "rotation", "world_rotation"])
@pytest.mark.parametrize("value", [(1, 2), (1, NAN, 3), (1, 2, 1e39), (1, 2, 3, NAN), (1,) * 5, "123", None, {1, 2, 3}])
def test_setters_refuse_nan_and_wrong_lengths(pose, name, value):
    before = getattr(pose, name)
    with pytest.raises(ArgumentError, match=name):
        setattr(pose, name, value)
    assert getattr(pose, name) == before


def test_setters_copy_and_reads_do_not_follow_later_writes(pose):
    pose.position = given = vec3(1, 2, 3)
    given.x = 9
    read = pose.position
    pose.position += (1, 1, 1)
    assert (read, pose.position) == ((1, 2, 3), (2, 3, 4))


def test_a_rotation_is_given_unit_length_but_one_written_back_keeps_its_bits(pose):
    pose.rotation = (2, 0, 0, 0)
    assert pose.rotation == quat()
    pose.rotation = euler(11, 22, 33)
    pose.rotation = list(pose.rotation)
    assert pose.rotation == euler(11, 22, 33)


@pytest.mark.parametrize("way", [(1, 2, 3), (0, 5, 0), (0, -5, 0), (0, 0, 1)])
def test_look_at_points_forward_at_a_world_position_with_a_level_horizon(child, way):
    child.look_at(child.world_position + way)
    assert tuple(child.forward) == near(*np.divide(way, np.linalg.norm(way)))
    assert child.right.y == pytest.approx(0, abs=1e-5)


def test_looking_at_its_own_place_does_nothing(child):
    child.look_at(child.world_position)
    assert child.rotation == quat()


def test_points_go_to_the_world_and_back(child):
    assert tuple(child.transform_point((1, 1, 0))) == near(10, 2, -2)
    assert tuple(child.inverse_transform_point((10, 2, -2))) == near(1, 1, 0)


def test_leaving_a_parent_with_keep_world_makes_the_world_pose_the_local_one(child):
    child.entity.set_parent(None, keep_world=True)
    assert (*child.position, *child.forward, *child.scale) == near(10, 0, 0, -1, 0, 0, 2, 2, 2)


def test_a_scale_of_zero_above_is_explained(world):
    flat, loose = world.spawn(scale=(1, 0, 1)), world.spawn(position=(1, 2, 3))
    with pytest.raises(StateError, match="is zero"):
        world.spawn(parent=flat).transform.world_position = (1, 1, 1)
    with pytest.raises(ArgumentError, match="scale is zero"):
        loose.set_parent(flat, keep_world=True)
    assert (loose.parent, loose.transform.position) == (None, (1, 2, 3))


def test_a_misspelt_space_is_explained(pose):
    with pytest.raises(ArgumentError, match="Did you mean 'world'"):
        pose.translate(UP, "World")

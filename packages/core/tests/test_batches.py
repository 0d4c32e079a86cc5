import copy

import numpy as np
import pytest

from ancon import UP, App, ArgumentError, DeadEntityError, FrozenError, euler


@pytest.fixture
def batch(world):
    return world.transforms(world.spawn_many(3, positions=np.eye(3)))


def test_arrays_are_in_the_order_given_and_meet_each_transform(world, batch):
    backwards = world.transforms(reversed(batch.entities))
    backwards.positions += [[1, 0, 0], [2, 0, 0], [3, 0, 0]]
    assert [entity.transform.position for entity in batch.entities] == [(4, 0, 0), (2, 1, 0), (1, 0, 1)]


def test_one_value_serves_for_all(batch):
    batch.positions, batch.scales, batch.rotations = UP, 2, euler(yaw=180)
    assert (batch.positions.tolist(), batch.scales.tolist()) == ([[0, 1, 0]] * 3, [[2, 2, 2]] * 3)
    np.testing.assert_allclose(batch.rotations, [[0, 0, 1, 0]] * 3, atol=1e-6)


def test_each_entity_may_turn_by_its_own_angle_past_the_first_chunk(world):
    degrees = np.linspace(0, 180, 9000)
    batch = world.transforms(world.spawn_many(9000))
    batch.rotate(UP, degrees)
    np.testing.assert_allclose(batch.world_matrices[:, 0, 2], np.sin(np.radians(degrees)), atol=1e-5)


@pytest.mark.parametrize("degrees", [90, [10, 90, 90]])
def test_an_entity_that_comes_twice_turns_once(world, degrees):
    twice, once = world.spawn_many(2)
    world.transforms([twice, once, twice]).rotate(UP, degrees)
    np.testing.assert_allclose([twice.transform.right, once.transform.right], [(0, 0, -1)] * 2, atol=1e-6)


@pytest.mark.parametrize("count", [1, 3])
def test_the_table_takes_the_fields_of_packed_records(world, batch, count):
    packet = np.zeros(count, [("kind", "u1"), ("row", np.intp), ("position", "<f4", 3)])
    packet["row"], packet["position"] = [entity.row for entity in batch.entities[:count]], (4, 5, 6)
    world.table.set_local(packet["row"], packet["position"])
    assert world.table.world_matrices(packet["row"])[:, :3, 3].tolist() == [[4, 5, 6]] * count


def test_a_copy_of_a_transform_is_that_transform(batch):
    transform = batch.entities[0].transform
    assert copy.copy(transform) is copy.deepcopy(transform) is transform


def test_editing_part_of_an_array_raises(batch):
    with pytest.raises(FrozenError, match=r"array\.copy\(\)"):
        batch.positions[:, 1] = 0
    with pytest.raises(FrozenError):
        batch.positions[:, 1] += 1
    assert batch.positions.tolist() == np.eye(3).tolist()


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("positions", np.zeros((2, 3)), r"shape \(3, 3\), but its shape is \(2, 3\)"),
        ("positions", [[0, 0, 0], [0, np.nan, 0], [0, 0, 0]], r"nan at \[1, 1\]"),
        ("positions", [[0, 0, 0], [0], [0, 0, 0]], "must be an array"),
        ("rotations", np.zeros((3, 4)), "Row 0 of rotations"),
        ("scales", "big", "scales must be"),
    ],
)
def test_bad_arrays_are_explained_and_change_nothing(batch, name, value, words):
    before = getattr(batch, name)
    with pytest.raises(ArgumentError, match=words):
        setattr(batch, name, value)
    assert np.array_equal(getattr(batch, name), before)


def test_a_batch_outlives_growth_and_other_deaths_but_not_its_own(world, batch):
    world.spawn_many(1000)[0].destroy()
    batch.positions *= 2
    assert batch.entities[0].transform.position == (2, 0, 0)
    batch.entities[1].destroy()
    heir = world.spawn()
    with pytest.raises(DeadEntityError, match=r"'Entity \(1\)' in this batch"):
        batch.positions = UP
    assert heir.transform.position == (0, 0, 0)


def test_an_empty_batch_works(world):
    batch = world.transforms([])
    batch.positions += UP
    batch.world_positions = []
    batch.rotate(UP, 10)
    assert batch.world_matrices.shape == (0, 4, 4)


def test_only_living_entities_of_this_world_may_join(world):
    with App(plugins=[]) as other, pytest.raises(ArgumentError, match="another app"):
        world.transforms([other.world.spawn()])
    with pytest.raises(ArgumentError, match="list of entities"):
        world.transforms(world.spawn())

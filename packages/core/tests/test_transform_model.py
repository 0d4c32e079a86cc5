"""Poses after random edits, against matrices that NumPy multiplies out from scratch."""

import itertools
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App

seeds = st.integers(0, 2**32)
EDITS = ("move", "turn", "scale", "reparent", "destroy", "spawn", "batch", "look")


def turn_matrix(axis, radians):
    cross = np.cross(np.eye(3), axis / np.linalg.norm(axis))
    return np.eye(3) + np.sin(radians) * cross + (1 - np.cos(radians)) * cross @ cross


def quat_matrix(rotation):
    w, *vector = map(float, rotation)
    return turn_matrix(np.array(vector), 2 * np.arctan2(np.linalg.norm(vector), w)) if any(vector) else np.eye(3)


class Forest:
    """Entities beside a model of each: its parent, position, 3 x 3 rotation and scale."""

    def __init__(self, world, seed, count, *, even=False):
        self.world, self.chance, self.even, self.nodes = world, np.random.default_rng(seed), even, {}
        self.width = self.chance.choice([2, 8, 1000])  # How many of the oldest entities may be parents.
        for _ in range(count):
            self.spawn()

    def pick(self, among=None):
        return list(self.nodes)[self.chance.integers(min(among or len(self.nodes), len(self.nodes)))]

    def some(self):
        return [entity for entity in self.nodes if self.chance.random() < 0.7]

    def scale(self):
        return self.chance.uniform(0.8, 1.2, 1 if self.even else 3) * self.chance.choice([1, 1, -1], 3)

    def spawn(self):
        parent = self.pick(self.width) if self.nodes and self.chance.random() < 0.8 else None
        position, rotation, scale = self.chance.normal(size=3), self.chance.normal(size=4), self.scale()
        entity = self.world.spawn(parent=parent, position=position, rotation=rotation, scale=scale)
        self.nodes[entity] = {"parent": parent, "position": position, "turn": quat_matrix(rotation), "scale": scale}

    def lineage(self, entity):
        return [] if entity is None else [entity, *self.lineage(self.nodes[entity]["parent"])]

    def matrix(self, entity):
        result = np.eye(4)
        for node in map(self.nodes.get, self.lineage(entity)):
            local = np.eye(4)
            local[:3, :3], local[:3, 3] = node["turn"] * node["scale"], node["position"]
            result = local @ result
        return result

    def edit(self, kind):
        entity, vector = self.pick(), self.chance.normal(size=3)
        node = self.nodes[entity]
        if kind == "move":
            entity.transform.position = node["position"] = vector
        elif kind == "turn":
            entity.transform.rotate(vector, 50)
            node["turn"] = turn_matrix(vector, np.radians(50)) @ node["turn"]
        elif kind == "scale":
            entity.transform.scale = node["scale"] = self.scale()
        elif kind == "reparent":
            parent = self.pick()
            entity.parent = node["parent"] = None if entity in self.lineage(parent) else parent
        elif kind == "destroy":
            self.nodes = {other: kept for other, kept in self.nodes.items() if entity not in self.lineage(other)}
            entity.destroy()
            self.spawn()
        elif kind == "spawn":
            self.spawn()
        elif kind == "batch":
            batch = self.world.transforms(self.some())
            batch.positions += vector
            batch.rotate(vector, 70, "self")
            for node in map(self.nodes.get, batch.entities):
                node["position"] = node["position"] + vector
                node["turn"] = node["turn"] @ turn_matrix(vector, np.radians(70))


def close(actual, expected):
    np.testing.assert_allclose(np.array(actual), expected, atol=2e-3)


@settings(max_examples=40)
@given(seeds, st.sampled_from([3, 30, 280]), st.lists(st.sampled_from(EDITS), min_size=4, max_size=14))
def test_world_matrices_agree_one_at_a_time_and_in_bulk(seed, count, edits):
    with App(plugins=[]) as app:
        forest, table = Forest(app.world, seed, count), app.world.table
        seen, version = {}, 0
        for kind in ["look", *edits, "look"]:
            forest.edit(kind)
            entity = forest.pick()
            close(entity.transform.world_matrix, forest.matrix(entity))
            close(entity.transform.transform_point((1, 2, 3)), (forest.matrix(entity) @ (1, 2, 3, 1))[:3])
            if kind == "look":
                matrices = {entity: forest.matrix(entity) for entity in forest.nodes}
                close(app.world.transforms(matrices).world_matrices, list(matrices.values()))
                changed = table.changed(np.array([entity.row for entity in matrices]), version)
                for flagged, (entity, matrix) in zip(changed, matrices.items(), strict=True):
                    assert flagged or np.array_equal(matrix, seen[entity])
                seen, version = matrices, table.sync()


@settings(max_examples=30)
@given(seeds)
def test_world_poses_multiply_out_to_the_world_matrix_even_when_mirrored(seed):
    with App(plugins=[]) as app:
        forest = Forest(app.world, seed, 12, even=True)
        poses = app.world.table.world_poses(np.array([entity.row for entity in forest.nodes]))
        for entity, *bulk in zip(forest.nodes, *poses, strict=True):
            pose = entity.transform
            for position, rotation, scale in (bulk, (pose.world_position, pose.world_rotation, pose.world_scale)):
                close(position, forest.matrix(entity)[:3, 3])
                close(quat_matrix(rotation) * np.array(scale), forest.matrix(entity)[:3, :3])


@settings(max_examples=30)
@given(seeds, st.booleans())
def test_a_world_pose_that_is_written_reads_back(seed, in_bulk):
    with App(plugins=[]) as app:
        forest = Forest(app.world, seed, 12)
        entities = forest.some()
        positions = forest.chance.normal(size=(len(entities), 3)).astype(np.float32)
        rotations = forest.chance.normal(size=(len(entities), 4)).astype(np.float32)
        rotations /= np.linalg.norm(rotations, axis=1, keepdims=True)
        if in_bulk:  # Children come first here, which the table must put right.
            rows = np.array([entity.row for entity in entities], np.intp)
            app.world.table.set_world(rows[::-1], positions[::-1], rotations[::-1])
        for entity, position, rotation in zip(entities, positions, rotations, strict=True):
            if not in_bulk:
                entity.transform.world_position, entity.transform.world_rotation = position, rotation
            close(entity.transform.world_position, position)
            close(quat_matrix(entity.transform.world_rotation), quat_matrix(rotation))


@settings(max_examples=30)
@given(seeds)
def test_keep_world_leaves_the_world_matrix_as_it_was(seed):
    with App(plugins=[]) as app:
        forest = Forest(app.world, seed, 12, even=True)
        entity, parent = forest.pick(), forest.pick()
        entity.set_parent(None if entity in forest.lineage(parent) else parent, keep_world=True)
        close(entity.transform.world_matrix, forest.matrix(entity))


def test_a_chain_thousands_deep_adds_up(world):
    chain = [world.spawn(position=(1, 0, 0))]
    for _ in range(2999):
        chain.append(world.spawn(parent=chain[-1], position=(1, 0, 0)))
    batch = world.transforms(chain)
    assert batch.world_positions[:, 0].tolist() == list(range(1, 3001))
    chain[0].transform.translate((0, 5, 0))
    assert batch.world_positions[-1].tolist() == pytest.approx([3000, 5, 0])


def test_a_crowd_of_skeletons_stays_right_as_the_same_rows_move_and_change_parents(world):
    roots, bones = [world.spawn(position=(x, 0, 0), scale=(1, 2, 1)) for x in range(30)], []
    for parent in roots:
        for _ in range(4):
            bones.append(world.spawn(parent=bones[-1] if len(bones) % 4 else parent, position=(0, 1, 0)))
    batch = world.transforms(bones)
    for change in (
        None,
        None,
        lambda: roots[0].transform.translate((0, 5, 0)),
        None,
        lambda: bones[2].set_parent(bones[7]),
    ):
        if change:
            change()
        batch.rotate((1, 2, 3), 20)
        assert batch.world_matrices == pytest.approx(
            np.array([bone.transform.world_matrix for bone in bones]), abs=1e-4
        )


@settings(max_examples=25)
@given(seeds, st.lists(st.sampled_from(EDITS), min_size=4, max_size=10))
def test_poses_far_down_a_chain_stay_right_between_edits(seed, edits):
    with App(plugins=[]) as app:
        forest = Forest(app.world, seed, 90, even=True)
        for parent, child in itertools.pairwise(list(forest.nodes)):
            child.parent = forest.nodes[child]["parent"] = parent
        for kind in edits:
            forest.edit(kind)
            if kind == "look":
                app.world.table.sync()
            for entity in (forest.pick(), forest.pick(), forest.pick()):
                pose, expected = entity.transform, forest.matrix(entity)
                close(pose.world_matrix, expected)
                close(pose.world_position, expected[:3, 3])
                close(quat_matrix(pose.world_rotation) * np.array(pose.world_scale), expected[:3, :3])
            pose.world_rotation = pose.world_rotation
            close(quat_matrix(pose.rotation), forest.nodes[entity]["turn"])
        close(app.world.transforms(forest.nodes).world_matrices, [forest.matrix(entity) for entity in forest.nodes])


@pytest.mark.parametrize("writes", [False, True], ids=["reading", "reading and writing"])
def test_going_down_a_chain_takes_calls_in_proportion_to_its_length(world, writes):
    def calls(length):
        chain, events = [world.spawn()], []
        for _ in range(length):
            chain.append(world.spawn(parent=chain[-1], position=(1, 0, 0)))
        sys.setprofile(lambda *_: events.append(None))
        try:
            for link in chain:
                if writes:
                    link.transform.translate((0, 1, 0))
                end = link.transform.world_matrix[3]
        finally:
            sys.setprofile(None)
        assert tuple(end) == (length, writes * (length + 1), 0, 1)
        return len(events)

    assert calls(800) < 5 * calls(200)


def test_a_deferred_write_is_made_once_before_the_next_use(world):
    entity, runs = world.spawn(), []
    for use in (lambda: entity.transform.position, world.table.sync, world.spawn):
        for _ in range(2):
            world.table.defer(lambda: runs.append(entity.transform.translate((1, 0, 0))))
        assert not runs
        use()
        assert len(runs) == 2
        runs.clear()
    assert entity.transform.position.x == 6

"""`TransformWatch`, against a plain model of who was moved."""

import random

import numpy as np
import pytest

from ancon import App, vec3


def lineage(entity):
    while entity is not None:
        yield entity
        entity = entity.parent


def test_a_second_write_is_seen_and_the_matrices_still_follow():
    with App(headless=True, plugins=[]) as app:
        parent = app.world.spawn()
        child, watch = app.world.spawn(parent=parent), app.world.table.watch()
        watch.add(child.row)
        assert watch.take() == set()
        for x in (1, 2):
            parent.transform.position = (x, 0, 0)
            assert (watch.take(), watch.take()) == ({child.row}, set())
        assert app.world.table.world_matrices(np.array([child.row]))[0, 0, 3] == 2


@pytest.mark.parametrize("seed", range(8))
def test_it_misses_no_move_however_the_hierarchy_changes(seed):
    dice = random.Random(seed)
    with App(headless=True, plugins=[]) as app:
        world, watches = app.world, [app.world.table.watch() for _ in range(2)]
        entities, watched, moved = [world.spawn() for _ in range(40)], set(), [set(), set()]

        def wrote(written):
            for pending in moved:
                pending.update(one for one in watched if not set(written).isdisjoint(lineage(one)))

        for _ in range(600):
            one, other = dice.sample(entities, 2)
            match dice.randrange(8):
                case 0:
                    one.transform.translate((1, 0, 0))
                    wrote([one])
                case 1:
                    many = dice.sample(entities, 20)
                    world.transforms(many).positions = (0, 1, 0)
                    wrote(many)
                case 2 | 3 if one not in lineage(other) and one.parent is not other:
                    one.set_parent(other if one.parent is None or dice.random() < 0.7 else None)
                    wrote([one])
                case 4:
                    for watch in watches:
                        (watch.remove if one in watched else watch.add)(one.row)
                    watched ^= {one}
                    moved = [pending & watched for pending in moved]
                case 5 if one not in watched and not one.children:
                    entities.remove(one)
                    one.destroy()
                    app.step()
                    entities.append(world.spawn(parent=other))
                case 6:
                    world.table.sync()
                case 7:
                    which = dice.randrange(2)
                    assert {each.row for each in moved[which]} <= watches[which].take() <= {e.row for e in watched}
                    assert watches[which].take() == set()
                    moved[which] = set()
                    below = [each.row for each in watched if one in lineage(each.parent)]
                    assert sorted(watches[which].below(one.row)) == sorted(below)


def test_a_watch_can_skip_its_own_writes_and_others_still_see_them():
    with App(headless=True, plugins=[]) as app:
        table, parent, other = app.world.table, app.world.spawn(), app.world.spawn()
        child, mine, theirs = app.world.spawn(parent=parent), table.watch(), table.watch()
        for watch in (mine, theirs):
            for entity in (parent, other, child):
                watch.add(entity.row)
        assert child.transform.world_position.x == 0
        table.set_local(rows := np.array([other.row, child.row]), np.ones((2, 3)))
        assert not mine.idle()
        assert mine.skip(rows)
        assert (mine.idle(), mine.take(), theirs.idle(), theirs.take()) == (True, set(), False, set(rows.tolist()))
        assert child.transform.world_position.x == table.world_matrices(rows)[0, 0, 3] == 1
        table.set_local(rows := np.array([parent.row]), np.ones((1, 3)))
        assert not mine.skip(rows)
        assert mine.take() == {parent.row, child.row}


def test_a_lone_pose_is_given_only_while_no_other_row_has_moved():
    with App(headless=True, plugins=[]) as app:
        walker, door, scenery = (app.world.spawn() for _ in range(3))
        hat, watch, other = app.world.spawn(parent=walker), app.world.table.watch(), app.world.table.watch()
        for entity in (walker, door, hat):
            watch.add(entity.row)
        other.add(walker.row)
        walker.transform.scale, scenery.transform.scale = 2, 3
        assert watch.lone_pose(walker.row)[2] == (2, 2, 2)
        watch.move(walker.row, vec3(1, 0, 0))
        assert walker.transform.position == (1, 0, 0)
        assert (watch.take(), other.take()) == ({hat.row}, {walker.row})
        door.transform.scale = 2
        assert watch.lone_pose(walker.row) is None
        assert watch.take() == {door.row}


@pytest.mark.parametrize("seed", range(6))
def test_matrices_that_nobody_asked_for_are_right_when_somebody_does(seed):
    dice = random.Random(seed)
    with App(headless=True, plugins=[]) as app:
        entities = [app.world.spawn() for _ in range(160)]
        for step in range(120):
            flatten = step % 40 == 39
            for one in entities if flatten else dice.sample(entities, dice.choice((1, 8, 100))):
                other = dice.choice(entities)
                one.transform.position = (dice.random(), 0, 0)
                one.transform.rotate((0, 1, 0), 20)
                if flatten or (dice.random() < 0.3 and one not in lineage(other)):
                    one.set_parent(None if flatten else other)
            asked = dice.sample(entities[: 2 + step * 2], dice.choice((1, 2, min(2 + step * 2, 90))))
            found = app.world.table.world_matrices(np.array([one.row for one in asked]))
            assert np.allclose(found, [np.array(one.transform.world_matrix) for one in asked], atol=1e-4)


@pytest.mark.parametrize("forget", ["move", "skip"])
def test_forgetting_a_write_does_not_forget_a_change_of_parent(forget):
    with App(headless=True, plugins=[]) as app:
        boat, watch = app.world.spawn(), app.world.table.watch()
        sailor = app.world.spawn(parent=boat)
        watch.add(sailor.row)
        sailor.set_parent(None)
        watch.move(sailor.row, vec3(1)) if forget == "move" else watch.skip(np.array([sailor.row]))
        boat.transform.scale = 2
        assert (watch.take(), watch.below(boat.row)) == (set(), [])

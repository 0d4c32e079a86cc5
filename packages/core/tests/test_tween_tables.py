"""Tweens that share a table must be indistinguishable from those that run one by one."""

import random

import numpy as np
import pytest

from ancon import App, Behaviour, euler
from ancon._world import tween_tables
from ancon._world.easings import ARRAY_EASINGS, EASINGS


def rows_in_tables(app):
    return sum(getattr(item, "count", 0) for item in app.world._coroutines._new)


@pytest.mark.parametrize("name", EASINGS)
def test_an_easing_of_an_array_is_that_of_each_number(name):
    times = np.linspace(0, 1, 101)
    assert ARRAY_EASINGS[name](times) == pytest.approx([EASINGS[name](t) for t in times.tolist()], abs=1e-12)


def test_a_crowd_of_tweens_shares_a_table_and_each_keeps_its_own_time(app, world):
    owner, entities = world.spawn(Behaviour())[Behaviour], world.spawn_many(100)
    tweens = [
        owner.start_tween(entity.transform, "position", (seconds, 0, 0), seconds, ease="linear")
        for seconds, entity in enumerate(entities, 1)
    ]
    for _ in range(20):
        app.step(0.5)
    assert rows_in_tables(app) == 90
    assert [entity.transform.position.x for entity in entities] == [min(end, 10) for end in range(1, 101)]
    assert [tween.done for tween in tweens] == [True] * 10 + [False] * 90


def play(seed):
    """A random game of tweens, and all that its scripts saw."""
    chance, seen, handles, most = random.Random(seed), [], [], 0
    with App(headless=True, plugins=[]) as app:
        world = app.world
        entities = world.spawn_many(150)

        def look():
            poses = [entity.transform for entity in entities if entity.alive]
            seen.extend(number for pose in poses for number in (*pose.position, *pose.rotation, *pose.scale))
            seen.append(sum(handle.done for handle in handles))

        def watch(waited):
            yield from waited
            look()
            act()

        def act():
            roll, at = chance.random(), chance.randrange(len(entities))
            if roll < 0.25:
                attribute, to = chance.choice(
                    [("position", (at, 1, 2)), ("scale", 3), ("rotation", euler(yaw=at * 2.3))]
                )
                options = {"ease": chance.choice(["out_back", "in_out_sine"]), "unscaled": chance.random() < 0.3}
                for entity in entities[at : at + chance.choice([1, 40, 40])]:
                    if entity.alive:
                        seconds = chance.random() * 2
                        handles.append(owner.start_tween(entity.transform, attribute, to, seconds, **options))
            elif roll < 0.4 and handles:
                chance.choice(handles[-60:]).stop()
            elif roll < 0.5:
                entities[at].destroy()
                entities[at] = world.spawn()
            elif roll < 0.55 and handles:
                owner.start_coroutine(watch(handles[-1]))
            elif roll < 0.65:
                owner.start_timer(chance.random() / 4, lambda: (look(), act()))
            elif roll < 0.7:
                app.time.scale = chance.choice([0, 1, 2])

        script = type("Script", (Behaviour,), {"update": lambda *_: act(), "late_update": lambda *_: act()})
        owner = world.spawn(script())[Behaviour]
        for _ in range(60):
            act()
            app.step(0.05, render=False)
            look()
            most = max(most, rows_in_tables(app))
    return seen, most


@pytest.mark.parametrize("seed", range(8))
def test_scripts_see_the_same_with_tables_and_without(seed, monkeypatch):
    together, rows = play(seed)
    monkeypatch.setattr(tween_tables.TweenTables, "consider", lambda *_: None)
    alone, no_rows = play(seed)
    assert (rows > 20, no_rows) == (True, 0)
    np.testing.assert_allclose(together, alone, atol=2e-5)


def test_a_rollback_stops_later_tweens_and_earlier_ones_follow_a_revived_entity(app, world):
    owner, entities = world.spawn(Behaviour())[Behaviour], world.spawn_many(80)

    def start(entities):
        return [owner.start_tween(each.transform, "position", (8, 0, 0), 8, ease="linear") for each in entities]

    earlier = start(entities[:40])
    mark = world.mark()
    later = start(entities[40:])
    app.step(1)
    assert rows_in_tables(app) == 80
    entities[0].destroy()
    entities[50].destroy()
    world.spawn_many(2)
    world.rewind(mark)
    app.step(1)
    assert [tween.done for tween in earlier + later] == [False] * 40 + [True] * 40
    assert [entity.transform.position.x for entity in entities] == [2] * 40 + [0] * 40

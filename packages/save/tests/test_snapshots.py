import multiprocessing
import os
from dataclasses import dataclass, field
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import UP, App, ArgumentError, Behaviour, Component, Plugin, StateError, hookimpl
from ancon_save import Saves


@dataclass
class Imp(Behaviour):
    """Does something to the world at random in each frame, so that any slip in a rollback grows."""

    friend: Any = None
    seen: list = field(default_factory=list)

    def start(self):
        self.seen.append("start")

    def fixed_update(self, dt):
        self.transform.rotate(UP, self.app.time.elapsed)

    def update(self, dt):
        everyone = self.world.find_all()
        other = everyone[self.app.random.integers(len(everyone))]
        self.seen.append(other.name)
        match int(self.app.random.integers(10)):
            case 0 | 1 if len(everyone) < 12:
                self.friend = self.world.spawn(Imp(self.entity), parent=other, position=self.app.random.random(3))
            case 2 if len(everyone) > 4:
                other.destroy()
            case 3:
                other.active = not other.active or other.parent is None
            case 4 if not self.entity.children and other is not self.entity:
                self.entity.parent = other
            case 5 if other.has(Imp):
                other.remove(Imp)
            case 6 if len(other.get_all(Imp)) < 2:
                other.add(Imp()).enabled = bool(self.app.random.integers(4))
            case 7:
                other.name, other.tag, other.parent = f"{other.name}!", other.name, None


def outline(app):
    names = {entity: number for number, entity in enumerate(app.world.find_all())}
    return app.time.elapsed, [
        (
            (entity.name, entity.tag, entity.active_in_hierarchy, [names[child] for child in entity.children]),
            entity.transform.world_matrix.to_tuple(),
            [(imp.enabled, list(imp.seen), names.get(imp.friend)) for imp in entity.get_all(Imp)],
        )
        for entity in names
    ]


def play(app, frames):
    return [app.step(1 / 50) or outline(app) for _ in range(frames)]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(0, 12))
def test_a_replay_is_identical_whatever_scripts_did_to_the_world(seed, lead_in):
    with App(headless=True, plugins=["save"], seed=seed) as app:
        app.world.spawn_many(6, Imp())
        play(app, lead_in)
        snapshot, then, entities = app[Saves].snapshot(), outline(app), app.world.find_all()
        first = play(app, 12)
        for _ in range(2):
            app[Saves].restore(snapshot)
            assert (outline(app), app.world.find_all()) == (then, entities)
            assert play(app, 12) == first


def test_destroyed_things_return_as_themselves_and_do_not_wake_again(app, world, saves):
    heard = []
    names = ("on_attach", "awake", "on_enable", "start", "on_disable", "on_destroy", "on_detach")
    Loud = type("Loud", (Behaviour,), {name: lambda self, name=name: heard.append(name) for name in names})  # noqa: N806
    entity = world.spawn("Coin", Loud(), tag="Pickup", position=(1, 2, 3))
    transform, loud = entity.transform, entity[Loud]
    app.step()
    snapshot = saves.snapshot()
    entity.destroy()
    world.spawn_many(3)
    heard.clear()
    saves.restore(snapshot)
    app.step()
    assert heard == ["on_attach", "on_enable"]
    assert (world.find_all(), world.find(tag="Pickup"), entity[Loud]) == ([entity], entity, loud)
    assert transform.position == (1, 2, 3)


def test_a_script_may_restore_in_the_frame_of_a_destroy(app, world, saves):
    class Undo(Behaviour):
        def update(self, dt):
            victim.destroy()
            saves.restore(snapshot)

    victim = world.spawn("Victim", Imp(), parent=world.spawn(Undo()))
    victim[Imp].enabled = False
    snapshot = saves.snapshot()
    app.step()
    assert victim.alive
    assert victim[Imp].attached


def test_a_plain_class_loses_attributes_that_it_gained(app, world, saves):
    class Counter(Behaviour):
        count = 0

        def update(self, dt):
            self.count += 1

    counter = world.spawn(Counter())[Counter]
    snapshot = saves.snapshot()
    play(app, 3)
    saves.restore(snapshot)
    assert counter.count == 0


def test_later_coroutines_stop_and_earlier_timers_keep_their_time(app, world, saves):
    rung, owner = [], world.spawn(Behaviour())[Behaviour]
    owner.start_timer(1.0, lambda: rung.append(round(app.time.elapsed, 3)))
    snapshot = saves.snapshot()
    play(app, 25)
    later = owner.start_timer(0.1, lambda: rung.append("later"))
    saves.restore(snapshot)
    play(app, 60)
    assert (rung, later.done) == ([1.0], True)


def test_plugins_join_through_the_hook():
    class Tide(Plugin):
        name, api, requires, level = "tide", 1, ("save",), 1

        @hookimpl
        def ancon_snapshot(self, app):
            return lambda level=self.level: setattr(self, "level", level)

    with App(headless=True, plugins=[tide := Tide()]) as app:
        snapshot, tide.level = app[Saves].snapshot(), 2
        app[Saves].restore(snapshot)
    assert tide.level == 1


def test_wrong_moments_and_wrong_snapshots_are_refused(app, world, saves):
    snapshot = saves.snapshot()
    with App(headless=True, plugins=["save"]) as other, pytest.raises(ArgumentError, match="another app"):
        other[Saves].restore(snapshot)
    leaving = world.spawn(type("Leaving", (Behaviour,), {"on_destroy": lambda self: saves.restore(snapshot)})())
    with pytest.raises(StateError, match="being freed"):
        leaving.destroy()
    world.spawn(type("Hasty", (Behaviour,), {"fixed_update": lambda self, dt: saves.snapshot()})())
    with pytest.raises(StateError, match="fixed step"):
        app.step()


def test_state_that_cannot_be_copied_is_named(world, saves):
    class Reader(Component):
        def __init__(self):
            self.lines = (line for line in "abc")

    world.spawn(Reader())
    with pytest.raises(ArgumentError, match="state of Reader cannot be copied"):
        saves.snapshot()


class Counted(Component):
    __slots__ = ("_height", "loads")

    def __init__(self):
        self._height, self.loads = 1, []

    def load_state(self, state):
        self._height = state["height"]
        self.loads.append(state)


def test_a_plugin_may_name_the_fields_that_a_snapshot_notes():
    class Tide(Plugin):
        name, api, requires = "tide", 1, ("save",)

        @hookimpl
        def ancon_snapshot_fields(self, app):
            return {Counted: ["height"]}

    with App(headless=True, plugins=[Tide()]) as app:
        changed, removed, idle = (entity[Counted] for entity in app.world.spawn_many(3, Counted()))
        snapshot, changed._height = app[Saves].snapshot(), 2
        removed.entity.destroy()
        app[Saves].restore(snapshot)
    assert [one.loads for one in (changed, removed, idle)] == [[{"height": 1}], [{"height": 1}], []]


def test_a_list_that_two_components_share_is_rolled_back_as_one(world, saves):
    first, second = world.spawn(Imp())[Imp], world.spawn(Imp())[Imp]
    first.seen = second.friend = [1]
    snapshot = saves.snapshot()
    for _ in range(2):
        first.seen.append(2)
        saves.restore(snapshot)
        assert (first.seen, first.seen is second.friend) == ([1], True)


@pytest.mark.parametrize("seed", [None, 3])
def test_random_numbers_replay_from_before_the_first_was_drawn(seed):
    with App(headless=True, plugins=["save"], seed=seed) as app:
        snapshot = app[Saves].snapshot()
        first = app.random.random(4).tolist()
        app[Saves].restore(snapshot)
        assert app.random.random(4).tolist() == first


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_an_app_with_no_seed_draws_its_own_numbers():
    with App(headless=True, plugins=["save"]) as app:
        app[Saves].snapshot()
        reader, writer = multiprocessing.Pipe()
        child = multiprocessing.get_context("fork").Process(target=lambda: writer.send(app.random.random()))
        child.start()
        child.join()
        assert reader.poll()
        assert reader.recv() != app.random.random()


def test_a_behaviour_that_is_removed_as_a_rollback_attaches_it_stays_detached(world, saves):
    class Leaver(Behaviour):
        leaves = False

        def on_attach(self):
            if self.leaves:
                self.entity.remove(self)

    entity = world.spawn(leaver := Leaver())
    snapshot = saves.snapshot()
    entity.remove(leaver)
    Leaver.leaves = True
    saves.restore(snapshot)
    assert not leaver.attached
    entity.destroy()

import json
import threading
from dataclasses import dataclass

import numpy as np
import pytest

from ancon import ArgumentError, Asset, Behaviour, CancelledError, Component, Entity, Saveable, Service, StateError
from ancon_save import SaveError, Saves, SaveSettings, Unsaved, _levels

LOG = []


@dataclass
class Sentry(Behaviour):
    friend: Entity | None = None
    rings: int = 0

    def awake(self):
        LOG.append(("awake", self.entity.name, self.friend and self.friend.has(Sentry)))
        if self.entity.name == "Timed":
            self.start_timer(1, self.ring, repeat=True)
        if self.entity.name == "Clumsy" and self.rings:
            raise ValueError("Dropped it.")

    def ring(self):
        self.rings += 1

    def update(self, dt):
        assert self.friend is None or self.friend.alive

    def on_world_loaded(self):
        LOG.append(("loaded", self.entity.name))


@dataclass
class Scenery(Component):
    paint: Asset | None = None

    def on_enable(self):
        LOG.append(("scenery", self.entity.name))


class Varnish(Asset):
    def __init__(self, coats=1):
        self.coats = coats
        LOG.append(("paint", threading.get_ident()))

    @classmethod
    def from_file(cls, file, app, /):
        return cls(len(file.read()))


@dataclass
class LevelTally(Saveable, Service):
    app: object = None
    points: int = 0

    def save_state(self):
        return {"points": self.points}


@pytest.fixture
def app(make_app, tmp_path):
    app = make_app(plugins=["save"], assets=tmp_path, settings=[SaveSettings(folder=tmp_path)])
    app.assets.budget = 1e-9  # A step a frame.
    return app


def finish(app, loading):
    LOG.clear()
    progress = [0]
    while not loading.done:
        if not app[Saves].busy:
            app.assets.budget = 0.001
        app.step(0)
        app.assets.budget = 1e-9
        progress.append(loading.progress)
    assert progress == sorted(progress)
    return loading.result()


def until_begun(app, count):
    app.assets.budget = 1e-4
    while app.world.entity_count == count:
        app.step(0)
    app.assets.budget = 1e-9


def populate(world, random, count):
    made = []
    for number in range(count):
        parent = made[random.integers(len(made))] if made and random.random() < 0.7 else None
        parts = [[], [Scenery()], [Sentry()]][random.integers(3)]
        made.append(world.spawn(f"E{number}", *parts, parent=parent, active=bool(random.random() < 0.9)))
    guards = world.components(Sentry)
    for guard in guards:
        guard.friend = guards[random.integers(len(guards))].entity


@pytest.mark.parametrize("seed", range(5))
def test_a_level_in_steps_is_the_world_that_was_saved(app, seed, monkeypatch):
    monkeypatch.setattr(_levels, "MAX_UNIT_SIZE", 4)
    saves, random = app[Saves], np.random.default_rng(seed)
    populate(app.world, random, 40)
    app[LevelTally].points = 7
    saves.save("level.json")
    saved = saves.save_bytes()
    running = sorted(guard.entity.name for guard in app.world.components(Sentry) if guard.entity.active_in_hierarchy)
    populate(app.world, random, 30)
    app[LevelTally].points = 0
    tops = finish(app, saves.load_async("level.json"))
    assert sorted(json.loads(saves.save_bytes())["entities"], key=str) == sorted(json.loads(saved)["entities"], key=str)
    assert (set(tops), app[LevelTally].points) == ({one for one in app.world.find_all() if one.parent is None}, 7)
    assert sorted(entry[1:] for entry in LOG if entry[0] == "awake") == [(name, True) for name in running]
    assert sorted(entry[1] for entry in LOG if entry[0] == "loaded") == running
    assert finish(app, saves.unload_async(tops)) is None
    assert app.world.entity_count == 0


def test_levels_are_added_in_turn_and_wake_their_scenery_first(app):
    saves, player = app[Saves], app.world.spawn("Player", Sentry())
    level = [app.world.spawn("Sentry", Sentry(player)), app.world.spawn("Floor", Scenery())]
    saves.save("level.json", skip=[player])
    app[LevelTally].points = 3
    first, second = (saves.load_async("level.json", add=True) for _ in range(2))
    tops = finish(app, second)
    assert LOG == [("scenery", "Floor"), ("awake", "Sentry", True), ("loaded", "Sentry")] * 2
    assert (tops[0][Sentry].friend, app[LevelTally].points) == (player, 3)
    assert len({entity.id for entity in app.world.find_all()}) == 7
    finish(app, saves.unload_async(first.result()))
    assert app.world.find_all() == [player, *level, *tops]


def test_what_is_kept_stays_and_a_timer_goes_on_once(app):
    saves, world = app[Saves], app.world
    world.spawn("Timed", Sentry())
    app.step(0.75)
    saves.save("level.json")
    screen, player = world.spawn(Unsaved()), world.spawn("Player", Sentry(), parent=world.spawn("Cart"))
    (timed,) = finish(app, saves.load_async("level.json", keep=[player]))
    assert (world.find_all(), ("loaded", "Player") in LOG) == ([screen, player, timed], True)
    rings = []
    for seconds in (0.3, 0.8):
        app.step(seconds)
        rings.append(timed[Sentry].rings)
    assert rings == [1, 1]


def test_assets_are_made_on_the_loading_thread(app, tmp_path):
    (tmp_path / "red.paint").write_text("red")
    shared = Varnish(5)
    for paint in (app.assets.load("red.paint", Varnish), Varnish(4), shared, shared):
        app.world.spawn(Scenery(paint))
    app[Saves].save("level.json")
    app.assets.unload()
    paints = [top[Scenery].paint for top in finish(app, app[Saves].load_async("level.json"))]
    assert ([paint.coats for paint in paints], paints[2] is paints[3]) == ([3, 4, 5, 5], True)
    assert [entry[1] == threading.get_ident() for entry in LOG if entry[0] == "paint"] == [False] * 3


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ({"id": 1}, "Two entities have the id"),
        ({"parent": 99}, "99"),
        ({"components": [{"type": "Sentry", "state": {"fiend": 1}}]}, "fiend"),
        (
            {"components": [{"type": "Scenery", "state": {"paint": {"$asset": {"type": "Varnish", "path": "x"}}}}]},
            "'x'",
        ),
        ("text", "braces"),
    ],
)
def test_a_faulty_level_changes_nothing(app, tmp_path, last, cause):
    entities = [{"id": 1, "components": [{"type": "Sentry"}]}, {"parent": 1}, last]
    (tmp_path / "bad.json").write_text(json.dumps({"format": "ancon-world", "version": 1, "entities": entities}))
    old = app.world.spawn()
    with pytest.raises(SaveError, match=rf"bad\.json.*{cause}"):
        finish(app, app[Saves].load_async("bad.json"))
    assert (app.world.find_all(), LOG, app[Saves].busy) == ([old], [], False)


def test_half_a_level_is_not_saved_and_goes_when_it_is_cancelled(app):
    saves = app[Saves]
    populate(app.world, np.random.default_rng(0), 200)
    saves.save("level.json")
    before, snapshot, loading = app.world.find_all(), saves.snapshot(), saves.load_async("level.json")
    until_begun(app, 200)
    for act in (saves.save_bytes, saves.snapshot, lambda: saves.restore(snapshot), lambda: saves.load("level.json")):
        with pytest.raises(StateError, match="half loaded"):
            act()
    assert loading.cancel()
    with pytest.raises(CancelledError):
        loading.result()
    while saves.busy:
        app.step(0)
    assert app.world.find_all() == before


def test_a_script_that_raises_does_not_take_the_level_with_it(app):
    app.world.spawn("Clumsy", Sentry())[Sentry].rings = 1
    app.world.spawn("Other", Sentry())
    app[Saves].save("level.json")
    with pytest.raises(ValueError, match="Dropped it"):
        app[Saves].load_async("level.json").result()
    assert [entity.active for entity in app.world.find_all()] == [True, True]


def test_slips_are_named_and_closing_ends_a_level_halfway(app):
    saves, entities = app[Saves], app.world.spawn_many(200)
    with pytest.raises(ArgumentError, match="Leave out"):
        saves.load_async("level.json", add=True, keep=entities)
    with pytest.raises(SaveError, match="no file"):
        saves.load_async("level.json").result()
    saves.save("level.json")
    loading = saves.load_async("level.json", add=True)
    until_begun(app, 200)
    app.close()
    assert (loading.cancelled, saves.busy) == (True, False)

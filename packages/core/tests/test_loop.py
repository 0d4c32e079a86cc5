import gc
import sys
import time
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, ArgumentError, FrameSource, Phase, StateError


class Script(FrameSource):
    def __init__(self, *lengths):
        self.wait = iter(lengths).__next__


def steps_of(app):
    steps = []
    app.add_system(steps.append, Phase.FIXED_UPDATE, name="count")
    return steps


@given(st.lists(st.integers(0, 50), max_size=30))
def test_fixed_steps_cover_the_time_that_has_passed(milliseconds):
    with App(plugins=[]) as app:
        app.time.fixed_delta, steps = 0.01, steps_of(app)
        for length in milliseconds:
            app.step(length / 1000)
        whole, rest = divmod(sum(milliseconds), 10)
        assert (steps, app.time.fixed_alpha) == ([0.01] * whole, pytest.approx(rest / 10))
        assert (app.time.frame, app.time.elapsed) == (len(milliseconds), pytest.approx(sum(milliseconds) / 1000))


@pytest.mark.parametrize("dt", [1 / 60, 0.0166666, 0.0166667])
def test_nearly_a_fixed_step_is_exactly_one_every_frame(app, dt):
    for _ in range(500):
        app.step(dt)
        assert (app.stats["fixed_steps"], app.time.fixed_alpha) == (1, 0)


def test_step_is_never_capped_and_reads_no_clock(app, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "perf_counter", None)
        app.step(10)
    assert (app.stats["fixed_steps"], app.time.delta) == (600, 10)


@pytest.mark.parametrize(("scale", "steps"), [(0, 0), (0.5, 3), (2, 12)])
def test_scale_changes_delta_and_the_number_of_steps_but_not_their_length(app, scale, steps):
    app.time.scale, seen = scale, steps_of(app)
    app.step(0.1)
    assert (app.time.delta, app.time.unscaled_delta, seen) == (0.1 * scale, 0.1, [1 / 60] * steps)


def test_bad_times_are_refused(app):
    for attempt in (
        lambda: app.step(-1),
        lambda: app.step(float("nan")),
        lambda: setattr(app.time, "scale", -1),
        lambda: setattr(app.time, "fixed_delta", 0),
    ):
        with pytest.raises(ArgumentError):
            attempt()
    assert app.time.frame == 0


def test_a_stall_in_run_is_capped_and_forgiven(app):
    app.frame_source, steps = Script(30.0, 1 / 60), steps_of(app)
    app.run(frames=2)
    assert (len(steps), app.time.elapsed) == (6 + 1, pytest.approx(0.25 + 1 / 60))


def test_headless_run_advances_one_fixed_step_a_frame_however_long(app):
    app.time.fixed_delta, steps = 2.0, steps_of(app)
    app.run(frames=5)
    assert (steps, app.time.elapsed) == ([2.0] * 5, 10)


def test_a_server_sleeps_to_keep_real_time(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))
    app = App(plugins=[])
    app.run(frames=61)
    assert (app.time.wall, app.time.elapsed) == pytest.approx((1, 1))


def test_quit_ends_run_after_the_frame_and_closes_the_app(script, probe, log):
    app = App(headless=True, plugins=[])
    app.world.spawn(script(update=lambda self, dt: self.app.quit()), probe("a", frames=True))
    app.run()
    assert (app.time.frame, app.closed, "a.on_gui" in log, log[-1]) == (1, True, True, "a.on_detach")
    with pytest.raises(StateError, match="closed"):
        app.step()


def test_in_a_with_block_run_may_be_repeated(app):
    app.run(frames=2)
    app.run(frames=3)
    assert (app.time.frame, app.closed) == (5, False)


def test_an_error_in_run_reaches_the_caller_and_the_app_closes(probe, log, fail):
    app = App(headless=True, plugins=[])
    app.world.spawn(probe("a", update=fail))
    with pytest.raises(ZeroDivisionError):
        app.run()
    assert (app.closed, gc.isenabled(), "a.on_destroy" in log) == (True, True, True)


def test_the_same_seed_gives_the_same_numbers():
    first, second, third = (App(plugins=[], seed=seed).random.random() for seed in (1, 1, 2))
    assert first == second != third


@pytest.mark.parametrize("given", [{"size": (0, 10)}, {"size": 5}, {"seed": -1}, {"headless": "no"}, {"title": 3}])
def test_bad_arguments_to_an_app_are_refused(given):
    with pytest.raises(ArgumentError):
        App(plugins=[], **given)


# Garbage


class Knot:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collections():
    """The generation of each collection."""
    seen = []
    gc.callbacks.append(lambda phase, info: phase == "start" and seen.append(info["generation"]))
    yield seen
    gc.callbacks.pop()


def test_run_collects_between_frames_and_never_fully_while_memory_is_steady(app, collections, script):
    inside = []

    def churn(self, dt):
        before = len(collections)
        for entity in self.world.spawn_many(3):
            entity.destroy()
        [Knot() for _ in range(1000)]
        inside.extend(collections[before:])

    app.world.spawn(script(start=lambda self: collections.clear(), update=churn))
    app.run(frames=130)
    assert (inside, set(collections), gc.isenabled()) == ([], {0, 1}, True)


def test_old_cycles_are_collected_once_memory_has_grown(app, monkeypatch):
    held = [Knot()]
    knot = weakref.ref(held[0])
    gc.collect()
    held.clear()
    monkeypatch.setattr("sys.getallocatedblocks", lambda: 1_000_000 + 5000 * app.time.frame)
    alive = []
    app.add_system(lambda dt: alive.append(knot() is not None), Phase.UPDATE, name="watch")
    app.run(frames=130)
    assert alive == [True] * 128 + [False] * 2


def test_the_frame_that_makes_a_great_many_objects_pays_for_collecting_them(app, collections):
    held, marks = [], []

    def load(dt):
        marks.append(len(collections))
        if len(marks) == 3:
            held.extend([] for _ in range(sys.getallocatedblocks() * 6 // 10))

    app.add_system(load, Phase.UPDATE, name="load")
    app.run(frames=70)
    assert collections[marks[2] : marks[3]] == [1, 2]
    assert 2 not in collections[marks[3] :]


def test_a_game_that_turned_the_collector_off_keeps_charge_of_it(app, collections):
    gc.disable()
    try:
        collections.clear()
        app.run(frames=70)
        assert (collections, gc.isenabled()) == ([], False)
    finally:
        gc.enable()


def test_a_freed_entity_and_its_behaviours_go_with_no_collection(app, script):
    def wait(self):
        yield 100

    behaviour = script(start=wait, update=lambda self, dt: None)
    entity = app.world.spawn("Named", behaviour, parent=app.world.spawn(), tag="Tagged")
    app.step()
    gone = weakref.ref(entity), weakref.ref(behaviour)
    gc.disable()
    try:
        entity.destroy()
        del entity, behaviour
        assert [reference() for reference in gone] == [None, None]
    finally:
        gc.enable()

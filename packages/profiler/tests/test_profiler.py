import itertools
import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, ArgumentError, Behaviour, Key, Phase, StateError, deterministic
from ancon_profiler import Profiler, _recorder, profiled


@pytest.fixture
def app():
    with App(headless=True, plugins=["profiler"]) as app:
        yield app


@pytest.fixture
def spend(monkeypatch):
    """Time passes only by `spend(ms)`."""
    now = [0]
    monkeypatch.setattr(_recorder, "perf_counter_ns", lambda: now[0])
    return lambda ms: now.__setitem__(0, now[0] + round(ms * 1e6))


def test_time_is_split_by_phase_system_class_scope_and_function(app, spend):
    @profiled
    def search(ms):
        spend(ms)
        return "found"

    class Hunter(Behaviour):
        def update(self, dt):
            spend(1)
            with self.app.scope("think"):
                assert search(self.app.time.frame) == "found"

    app.world.spawn_many(2, Hunter())
    app.step()
    assert (app[Profiler].report(), app.tracer) == (None, None)
    app[Profiler].enabled = True
    for _ in range(3):
        app.step()
    assert app[Profiler].frame_ms == [6, 8, 10]
    path = [scope for scope in app[Profiler].report().walk() if scope.ms]
    assert [(scope.name.rpartition("<locals>.")[2], scope.ms, scope.own_ms, scope.calls) for scope in path] == [
        ("frame", 8, 0, 1),
        ("update", 8, 0, 1),
        ("behaviours.update", 8, 0, 1),
        ("Hunter.update", 8, 2, 1),
        ("think", 6, 0, 2),
        ("search", 6, 6, 2),
    ]
    assert app[Profiler].report(1).ms == 10


def test_errors_and_switching_in_the_middle_of_a_frame_leave_the_tree_whole(app):
    class Meddler(Behaviour):
        @profiled
        def update(self, dt):
            self.app[Profiler].enabled = self.app.time.frame != 3
            if self.app.time.frame == 2:
                raise KeyError

    app.world.spawn(Meddler())
    app.step()
    with pytest.raises(KeyError):
        app.step()
    for _ in range(3):
        app.step()
    assert len(app[Profiler].frame_ms) == 3
    assert [scope.name for scope in app[Profiler].report().walk()].count("frame") == 1


def test_another_threads_scope_does_not_disturb_the_frames(app):
    app[Profiler].enabled = True
    loading = app.scope("loading")
    with ThreadPoolExecutor(1) as worker:
        worker.submit(loading.__enter__).result()
        app.step()
        app.add_system(lambda _: worker.submit(loading.__exit__).result(), Phase.UPDATE, name="wait")
        app.step()
    assert len(app[Profiler].frame_ms) == 2
    assert {scope.calls for scope in app[Profiler].report().children} == {1}


@pytest.mark.parametrize("held", ["around the steps", "across a yield"])
def test_a_scope_that_outlasts_a_frame_does_not_swallow_the_next(app, held):
    def think():
        with app.scope("think"):
            while True:
                yield

    app[Profiler].enabled, thinking = True, think()
    if held == "around the steps":
        next(thinking)
    else:
        app.world.spawn(Behaviour())[Behaviour].start_coroutine(thinking)
    for _ in range(4):
        app.step()
    thinking.close()
    app.step()
    assert len(app[Profiler].frame_ms) == 5


def test_a_function_counts_only_for_the_app_that_runs_it(app):
    work = profiled(lambda: None)
    app[Profiler].enabled = True
    app.step()
    with App(headless=True, plugins=["profiler"]) as other:
        other.world.spawn(type("Worker", (Behaviour,), {"update": lambda self, dt: work()})())
        other.step()
    app.step()
    assert not [scope for scope in app[Profiler].report().walk() if "lambda" in scope.name]


trees = st.recursive(st.just([]), lambda inner: st.lists(st.tuples(st.text(max_size=5), inner), max_size=3))


@given(trees, st.floats())
def test_a_trace_is_json_that_nests_as_the_scopes_did(tmp_path, tree, figure):
    def play(nodes):
        for name, children in nodes:
            with app.scope(name):
                yield name
                yield from play(children)
            yield None

    with App('A "title"', headless=True, plugins=["profiler"]) as app:
        app.stats["figure"] = figure
        app[Profiler].start_trace(tmp_path / "new/trace.json")
        expected = list(play(tree))
    events = json.loads((tmp_path / "new/trace.json").read_text(), parse_constant=pytest.fail)["traceEvents"]
    scopes = [event for event in events if event["ph"] in "BE"]
    assert [event.get("name") for event in scopes] == expected
    assert all(first["ts"] <= second["ts"] for first, second in itertools.pairwise(scopes))
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["trace.json"]


def test_a_trace_replaces_its_file_only_when_whole_and_never_a_script(app, tmp_path):
    profiler, path = app[Profiler], tmp_path / "trace.json"
    path.write_text("old")
    for wrong in (tmp_path, tmp_path / "game.py", path / "below.json", None):
        with pytest.raises(ArgumentError):
            profiler.start_trace(wrong)
    profiler.start_trace(path)
    app.step()
    with pytest.raises(StateError, match="stop_trace"):
        profiler.start_trace(path)
    assert path.read_text() == "old"
    assert [scope.name for scope in profiler.stop_trace()] == ["frame"]
    assert (profiler.enabled, path.read_text()[0]) == (False, "{")


def test_the_flag_profiles_a_game_that_lists_no_plugins(tmp_path):
    (tmp_path / "server.py").write_text(
        "import ancon\nclass Slow(ancon.Behaviour):\n    def update(self, dt): sum(range(10**6))\n"
        "app = ancon.App(plugins=[])\napp.world.spawn(Slow())\napp.run()\n"
    )
    command = [sys.executable, "-m", "ancon", "run", "server.py", "--headless", "--frames", "5", "--profile", "t.json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Slow.update" in result.stdout
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert [event.get("name") for event in events].count("frame") == 5
    assert [event["args"] for event in events if event.get("name") == "entities"] == [{"value": 1}]


def test_host_figures_are_ready_after_a_second_reading(app):
    first = app[Profiler].host
    assert (first.cpu_percent, first.gpu_renderer) == (None, None)
    assert 10 < first.process_ram_mb < first.ram_total_mb > first.ram_used_mb > 0
    while app[Profiler].host is first:
        sum(range(1000))
    assert 0 < app[Profiler].host.process_cpu_percent <= 100
    assert 0 < app[Profiler].host.cpu_percent <= 100


def test_a_deterministic_behaviour_may_not_read_timings(app):
    @deterministic
    class Peeker(Behaviour):
        def update(self, dt):
            return self.app[Profiler].frame_ms

    app.world.spawn(Peeker())
    with pytest.raises(StateError, match="profiler"):
        app.step()


def test_without_its_plugins_the_panel_says_what_to_install(app, caplog):
    app.input.press(Key.F3)
    with caplog.at_level(logging.WARNING):
        app.step()
    assert "ancon-profiler[panel]" in caplog.text
    assert not app[Profiler].panel_open

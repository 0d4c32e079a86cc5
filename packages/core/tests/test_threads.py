from concurrent.futures import ThreadPoolExecutor
from threading import Event, get_ident

import pytest

from ancon import App, ArgumentError, Asset, Behaviour, StateError

CHANGES = {
    "spawn": lambda e: e.world.spawn(),
    "spawn_many": lambda e: e.world.spawn_many(2),
    "destroy": lambda e: e.destroy(),
    "add": lambda e: e.add(Behaviour()),
    "remove": lambda e: e.remove(Behaviour),
    "parent": lambda e: e.set_parent(e.world.find("Other")),
    "active": lambda e: setattr(e, "active", False),
    "name": lambda e: setattr(e, "name", "New"),
    "tag": lambda e: setattr(e, "tag", "New"),
    "layer": lambda e: setattr(e, "layer", "New"),
    "enabled": lambda e: setattr(e[Behaviour], "enabled", False),
    "send": lambda e: e.send("update", 0),
    "timer": lambda e: e[Behaviour].start_timer(0, e.destroy),
    "clear": lambda e: e.world.clear(),
    "mark": lambda e: e.world.mark(),
    "step": lambda e: e.world.app.step(),
    "run": lambda e: e.world.app.run(),
    "close": lambda e: e.world.app.close(),
    "plugin": lambda e: e.world.app.refuse_if_other_thread(),
}


@pytest.fixture
def worker():
    with ThreadPoolExecutor(1) as pool:
        yield pool


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_from_another_thread_in_a_frame_is_refused_and_changes_nothing(app, script, worker, log, change):
    app.world.spawn("Other")
    entity = app.world.spawn(
        "It", script(update=lambda *_: log.append(worker.submit(CHANGES[change], entity).exception()))
    )
    app.run(frames=2)
    assert [(type(error), "call_soon" in str(error)) for error in log] == [(StateError, True)] * 2
    assert (app.world.entity_count, app.time.frame, len(entity.get_all(Behaviour))) == (2, 2, 1)
    assert (entity.name, entity.tag, entity.layer, entity.parent) == ("It", "Untagged", "Default", None)
    assert entity.active
    assert entity[Behaviour].enabled


def test_threads_may_take_turns(worker, script, log):
    app = App(headless=True, plugins=[])
    app.step()
    worker.submit(app.world.spawn, script(update=lambda *_: log.append(get_ident()))).result()
    worker.submit(app.step).result()
    app.step()
    worker.submit(app.run, 1).result()
    assert ([thread == get_ident() for thread in log], app.closed) == ([False, True, False], True)


def test_a_frame_waits_for_a_change_that_another_thread_has_begun(app, worker, script, log):
    began = Event()

    def awake(self):
        began.set()
        Event().wait(0.05)
        log.append("awake")

    worker.submit(app.world.spawn, script(awake=awake, update=lambda *_: log.append("update")))
    began.wait()
    app.step()
    assert log == ["awake", "update"]


def test_work_that_is_handed_over_runs_in_order_before_the_next_frames_scripts(app, worker, script, log):
    spawned = worker.submit(app.call_soon, app.world.spawn, script(update=lambda *_: log.append("update"))).result()
    worker.submit(app.call_soon, lambda: (log.append(get_ident()), app.call_soon(log.append, "later"))).result()
    app.call_soon(log.append, "cancelled").cancel()
    app.step()
    assert (log, spawned.result(0).alive) == ([get_ident(), "update"], True)


def test_an_error_in_handed_work_reaches_the_future_and_the_frame(app, fail, log):
    failed, sound = app.call_soon(fail), app.call_soon(abs, -1)
    with pytest.raises(ZeroDivisionError, match="call_soon"):
        app.step()
    app.step()
    assert (type(failed.exception(0)), sound.result(0)) == (ZeroDivisionError, 1)
    with pytest.raises(ArgumentError, match="takes a function"):
        app.call_soon(None)


def test_closing_leaves_no_thread_waiting(app):
    future = app.call_soon(print)
    app.close()
    assert future.cancelled()
    with pytest.raises(StateError, match="closed"):
        app.call_soon(print)


def test_assets_that_load_on_two_threads_keep_their_own_sources(tmp_path, worker):
    began, go_on = Event(), Event()

    class Note(Asset):
        @classmethod
        def from_file(cls, file, app):
            if file.path == "slow":
                began.set()
                go_on.wait()
            else:
                loading.append(worker.submit(app.assets.load, "slow", Note))
                began.wait()
            file.read()
            return cls()

    loading = []
    (tmp_path / "slow").touch(), (tmp_path / "quick").touch()
    with App(plugins=[], assets=tmp_path) as app:
        app.assets.load("quick", Note)
        go_on.set()
        loading[0].result()
        assert [[file.path for file in each.sources] for each in app.assets.loaded] == [["quick"], ["slow"]]

import asyncio
import gc
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field

import pytest

from ancon import (
    App,
    ArgumentError,
    Asset,
    AssetError,
    AssetNotFoundError,
    Behaviour,
    CancelledError,
    StateError,
    deterministic,
)


class Note(Asset):
    @classmethod
    def from_file(cls, file, app, /, *, shout=False):
        note = cls()
        note.text, note.thread = file.read_text().upper() if shout else file.read_text(), threading.get_ident()
        if not note.text:
            raise AssetError(f"{file.path} is empty.")
        return note


@dataclass
class Routine(Behaviour):
    routine: object
    log: list = field(default_factory=list)

    def start(self):
        self.log.append((yield from self.routine()))


@pytest.fixture
def app(make_app, tmp_path):
    (tmp_path / "a.txt").write_text("hello")
    (tmp_path / "empty.txt").write_text("")
    return make_app(plugins=[], assets=tmp_path)


def run_until(app, condition):
    end = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < end
        app.step()


def outcome(app, routine):
    script = app.world.spawn(Routine(routine))[Routine]
    run_until(app, lambda: script.log)
    return script.log[0]


def test_a_coroutine_gets_the_shared_asset_which_another_thread_read(app):
    def routine():
        loading = app.assets.load_async("a.txt", Note, shout=True)
        assert (loading.done, loading.progress, app.assets.busy) == (False, 0, True)
        note = yield loading
        assert (loading.done, loading.progress, (yield from loading)) == (True, 1, note)
        return note

    note = outcome(app, routine)
    assert (note.text, note.thread == threading.get_ident()) == ("HELLO", False)
    assert app.assets.load("a.txt", Note, shout=True) is note
    assert app.assets.load_async("a.txt", Note, shout=True).done


@pytest.mark.parametrize(("name", "error"), [("b.txt", AssetNotFoundError), ("empty.txt", AssetError)])
def test_an_error_is_raised_where_the_load_is_awaited(app, name, error):
    def routine():
        loading = app.assets.load_async(name, Note)
        with pytest.raises(error, match=name):
            yield loading
        return loading

    with pytest.raises(error):
        outcome(app, routine).result()


def test_an_error_that_nothing_asks_for_is_logged(app, caplog):
    app.assets.load_async("empty.txt", Note)
    run_until(app, lambda: not app.assets.busy)
    run_until(app, lambda: (gc.collect(), "empty.txt is empty" in caplog.text)[1])


def test_slips_are_refused_at_once(app):
    @deterministic
    class Replayed(Behaviour):
        def awake(self):
            self.app.assets.load_async("a.txt", Note)

    with pytest.raises(ArgumentError, match="shout"):
        app.assets.load_async("a.txt", Note, shut=True)
    with pytest.raises(ArgumentError, match="class of asset"):
        app.assets.load_async("a.txt", str)
    with pytest.raises(StateError, match="deterministic"):
        app.world.spawn(Replayed())


def test_result_finishes_the_load_with_no_frame(app):
    assert app.assets.load_async("a.txt", Note).result().text == "hello"
    assert app.time.frame == 0


def test_cancelling_and_closing_end_a_load_that_has_not_begun(app):
    first, second = (app.assets.load_async(name, Note) for name in ("a.txt", "empty.txt"))
    assert (first.cancel(), first.done, first.cancelled) == (True, True, True)
    with pytest.raises(CancelledError, match=r"a\.txt"):
        first.result()
    app.close()
    assert (second.cancelled, app.assets.loaded) == (True, ())
    with pytest.raises(StateError, match="closed"):
        app.assets.load_async("a.txt", Note)


def test_python_on_the_loading_thread_runs_only_in_its_turn_even_once_cancelled(app):
    counts, stop = [0], []

    def tick():
        counts[0] += 1

    def spin():
        while not stop:
            tick()

    def steps():
        yield spin

    loading, progress = app.assets.start_loading(steps(), "spin"), []
    try:
        for frame in range(8):
            before = counts[0]
            run_until(app, lambda before=before: counts[0] > before)
            after = counts[0]
            time.sleep(0.002)  # Which gives up Python's lock.
            assert counts[0] <= after + 1
            progress.append(loading.progress)
            if frame == 4:
                loading.cancel()
    finally:
        stop.append(True)
    assert 0 < progress[0] < progress[4] == progress[7] < 1


def test_steps_keep_to_the_budget_and_may_tidy_up_when_cancelled(app):
    log = []

    def steps():
        try:
            for step in range(9):
                log.append(step)
                yield (0.5, 0.2)[step % 2]
        except CancelledError:
            yield
            log.append("tidy")

    app.assets.budget = 1e-9
    loading = app.assets.start_loading(steps(), "steps", cancellable=lambda: len(log) > 2)
    app.step(), app.step()
    assert (log, loading.progress, loading.cancel()) == ([0, 1], 0.5, False)
    app.step()
    assert loading.cancel()
    app.step(), app.step()
    assert (log, app.assets.busy, loading.cancelled) == ([0, 1, 2, "tidy"], False, True)


def test_preparers_run_before_a_load_is_done(app):
    log = []

    def prepare(things):
        yield lambda: log.append(threading.get_ident())
        log.extend(things)

    app.assets.add_preparer(prepare)
    note = app.assets.load_async("a.txt", Note).result()
    assert (log[0] == threading.get_ident(), log[1:]) == (False, [note])


def test_a_load_cannot_wait_for_itself(app):
    def steps():
        yield loading.result()

    loading = app.assets.start_loading(steps(), "circle")
    with pytest.raises(StateError, match="Yield it"):
        loading.result()


def test_a_coroutine_waits_for_futures(app):
    given, cancelled = Future(), Future()
    cancelled.cancel()
    app.call_soon(given.set_result, 7)

    def routine():
        with pytest.raises(CancelledError):
            yield cancelled
        return (yield given)

    assert outcome(app, routine) == 7


def test_tasks_run_between_the_frames_of_run_async_and_share_its_loads(app):
    async def double(number):
        await asyncio.sleep(0)
        return 2 * number

    def routine():
        return (yield asyncio.ensure_future(double(21)))

    async def helper():
        script = app.world.spawn(Routine(routine))[Routine]
        note = await app.assets.load_async("a.txt", Note)
        while not script.log:
            await asyncio.sleep(0)
        app.quit()
        return note.text, script.log, app.time.frame

    async def main():
        return await asyncio.gather(app.run_async(), helper())

    assert asyncio.run(main())[1] == ("hello", [42], app.time.frame)


def test_awaiting_needs_no_frames(app):
    async def main():
        return await app.assets.load_async("a.txt", Note)

    assert (asyncio.run(main()).text, app.time.frame) == ("hello", 0)


def test_run_async_gives_its_idle_time_to_tasks_and_closes_the_app_when_cancelled():
    app, turns = App(plugins=[], headless=True), []
    app.time.fixed_delta = 60

    async def main():
        game = asyncio.create_task(app.run_async(real_time=True))
        for _ in range(20):
            await asyncio.sleep(0)
            turns.append(app.time.frame)
        game.cancel()
        with pytest.raises(asyncio.CancelledError):
            await game

    asyncio.run(main())
    assert (turns[-1], app.closed, gc.isenabled()) == (1, True, True)

import gc
import itertools
import multiprocessing
import signal
import sys
import weakref
from contextlib import suppress

import pytest

from ancon import App
from ancon._cli import main

SIGNALS = [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]


@pytest.fixture(autouse=True)
def default_handlers():
    """A background job starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler), signal.signal(signal.SIGTERM, signal.SIG_DFL)
    yield
    after = signal.signal(signal.SIGINT, before[0]), signal.signal(signal.SIGTERM, before[1])
    assert after == (signal.default_int_handler, signal.SIG_DFL)


@pytest.fixture
def game(script, log):
    def make(number, times=1):
        def update(self, dt):
            for _ in range(times):
                signal.raise_signal(number)
            log.append("update")

        app = App(headless=True, plugins=[])
        app.world.spawn(
            script(update=update, on_gui=lambda _: log.append("gui"), on_destroy=lambda _: log.append("destroyed"))
        )
        return app

    return make


@pytest.mark.parametrize(("number", "error"), SIGNALS)
def test_a_signal_ends_a_run_after_its_frame_and_closes_the_app(game, log, number, error):
    with pytest.raises(error) as caught:
        game(number).run(frames=3)
    assert log == ["update", "gui", "destroyed"]
    assert getattr(caught.value, "code", 143) == 143


@pytest.mark.parametrize(("number", "error"), SIGNALS)
def test_in_a_with_block_a_signal_waits_for_the_end_of_a_step(game, log, number, error):
    with game(number) as app:
        for _ in range(2):
            with pytest.raises(error):
                app.step()
        with pytest.raises(error):
            signal.raise_signal(number)
    assert log == ["update", "gui"] * 2 + ["destroyed"]


@pytest.mark.parametrize(("number", "error"), SIGNALS)
def test_a_second_signal_stops_a_stuck_script_and_the_app_still_closes(game, log, number, error):
    with pytest.raises(error):
        game(number, times=2).run(frames=3)
    assert log == ["destroyed"]


def test_a_signal_waits_for_the_end_of_closing(script, log):
    app = App(headless=True, plugins=[])
    app.world.spawn(script(on_destroy=lambda _: (signal.raise_signal(signal.SIGINT), log.append("saved"))))
    with pytest.raises(KeyboardInterrupt):
        app.run(frames=1)
    assert log == ["saved"]


def test_under_the_command_a_signal_waits_for_the_end_of_a_bare_step(tmp_path, capsys):
    (path := tmp_path / "main.py").write_text(
        "import signal, ancon\napp = ancon.App(plugins=[])\n"
        "app.call_soon(signal.raise_signal, signal.SIGINT), app.call_soon(print, 'whole'), app.step(), print('on')"
    )
    assert (main(["run", str(path)]), capsys.readouterr().out) == (130, "whole\n")


def test_a_games_own_handler_is_left_alone(game, log):
    signal.signal(signal.SIGTERM, lambda *_: log.append("mine"))
    game(signal.SIGTERM).run(frames=2)
    assert log == ["mine", "update", "gui"] * 2 + ["destroyed"]
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def test_apps_may_end_in_any_order():
    first, second = App(plugins=[]).__enter__(), App(plugins=[]).__enter__()
    first.__exit__()
    with pytest.raises(SystemExit):
        signal.raise_signal(signal.SIGTERM)
    second.__exit__()


@pytest.mark.skipif(sys.platform != "linux", reason="It forks.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_is_forked_in_a_frame_dies_of_sigterm(script):
    child = multiprocessing.get_context("fork").Process(target=signal.raise_signal, args=[signal.SIGTERM])
    with App(headless=True, plugins=[]) as app:
        app.world.spawn(script(start=lambda _: child.start()))
        app.step()
    child.join()
    assert child.exitcode == -signal.SIGTERM


def test_nothing_keeps_a_dropped_app(script):
    app = App(headless=True, plugins=[])
    owner = script()
    app.world.spawn(owner)
    owner.start_tween(owner.transform, "scale", 2, 9), owner.start_timer(9, app.quit), app.step()
    app.call_soon(app.quit)
    watcher = weakref.ref(app)
    del app, owner
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize(("number", "error"), SIGNALS)
def test_a_signal_between_frames_waits_for_the_change_under_way(script, log, number, error):
    def awake(self):
        signal.raise_signal(number)
        log.append("awake")

    with pytest.raises(error), App(headless=True, plugins=[]) as app:
        app.world.spawn(script(awake=awake, on_destroy=lambda _: log.append("destroyed")))
    assert (log, app.closed) == (["awake", "destroyed"], True)


def test_ctrl_c_at_any_call_between_frames_lets_the_app_close(script):
    def interrupt_at(wanted):
        calls = itertools.count()
        return lambda _frame, event, _argument: (
            event in ("call", "c_return") and next(calls) == wanted and signal.raise_signal(signal.SIGINT)
        )

    for wanted in itertools.count():
        with suppress(KeyboardInterrupt), App(headless=True, plugins=[]) as app:
            entity = app.world.spawn(script())
            sys.setprofile(interrupt_at(wanted))
            entity.active = False
            entity.destroy()
            sys.setprofile(None)
            break
        assert app.closed
    assert wanted > 20

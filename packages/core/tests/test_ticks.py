import time

import pytest

from ancon import Behaviour, Key, Phase, StateError


class Counter(Behaviour):
    def awake(self):
        self.ticks = []

    def fixed_update(self, dt):
        self.ticks.append((self.app.time.tick, self.app.input.pressed(Key.SPACE)))


def test_the_tick_counts_fixed_steps_and_rolls_back(app):
    app.step(3 / 60)
    mark = app.world.mark()
    app.step(2.5 / 60)
    assert (app.time.tick, app.time.frame) == (5, 2)
    app.world.rewind(mark)
    assert (app.time.tick, app.time.frame) == (3, 2)


def test_a_frame_can_step_the_fixed_phase_again(app):
    counter, seen = app.world.spawn(Counter())[Counter], []

    def again(dt):
        app.step_fixed(2)
        seen.append((app.phase, app.input.pressed(Key.SPACE)))

    app.add_system(again, Phase.UPDATE, name="again")
    app.input.press(Key.SPACE)
    app.step(0)
    app.remove_system("again")
    app.step(1 / 60)
    assert counter.ticks == [(1, False), (2, False), (3, True)]
    assert (seen, app.time.elapsed) == ([(Phase.UPDATE, True)], pytest.approx(3 / 60))


def test_a_fixed_step_cannot_hold_another(app):
    app.add_system(lambda dt: app.step_fixed(), Phase.FIXED_UPDATE, name="nested")
    with pytest.raises(StateError, match="inside a fixed step"):
        app.step_fixed()
    assert (app.phase, app.time.tick) == (None, 1)


def test_a_headless_run_can_keep_real_time(app):
    source, start = app.frame_source, time.perf_counter()
    app.run(4, real_time=True)
    assert time.perf_counter() - start >= 3 / 60 - 1e-3
    assert app.frame_source is source

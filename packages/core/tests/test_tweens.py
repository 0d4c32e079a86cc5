from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, ArgumentError, Behaviour, check, euler, vec4
from ancon._world.easings import EASINGS


@pytest.fixture
def owner(world):
    return world.spawn(Behaviour())[Behaviour]


@pytest.mark.parametrize("name", EASINGS)
def test_every_easing_runs_from_0_to_1_without_a_jump(name):
    values = [EASINGS[name](step / 2000) for step in range(2001)]
    assert (values[0], values[-1]) == pytest.approx((0, 1), abs=1e-9)
    assert max(abs(b - a) for a, b in zip(values, values[1:], strict=False)) < 0.01  # noqa: RUF007


@pytest.mark.parametrize(
    ("ease", "quarter"), [("linear", 0.25), ("in_quad", 1 / 16), ("out_quad", 7 / 16), (abs, 0.25)]
)
def test_a_tween_follows_its_easing_and_ends_exactly(app, owner, ease, quarter):
    tween = owner.start_tween(owner.transform, "position", (16, 0, 0.1), 1, ease=ease)
    app.step(0.25)
    assert owner.transform.position.x == 16 * quarter
    app.step(5)
    assert (owner.transform.position, tween.done) == ((16, 0, 0.1), True)


@given(st.lists(st.floats(0, 0.3), max_size=12))
def test_a_tween_depends_on_time_and_not_on_frames(steps):
    with App(headless=True, plugins=[]) as app:
        owner = app.world.spawn(type("Dial", (Behaviour,), {"value": 0})())[Behaviour]
        owner.start_tween(owner, "value", 10, 1, ease="linear")
        for dt in steps:
            app.step(dt)
        assert owner.value == pytest.approx(min(sum(steps), 1) * 10, abs=1e-4)


def test_rotations_go_the_short_way_and_one_number_scales_evenly(app, owner):
    owner.transform.rotation = euler(yaw=170)
    owner.start_tween(owner.transform, "rotation", euler(yaw=-170), 1)
    owner.start_tween(owner.transform, "scale", 3, 1)
    app.step(0.5)
    assert owner.transform.forward.to_tuple() == pytest.approx((0, 0, 1), abs=1e-5)
    assert owner.transform.scale == (2, 2, 2)


def test_only_an_unscaled_tween_runs_in_a_pause(app, owner):
    app.time.scale = 0
    owner.start_tween(owner.transform, "position", (2, 0, 0), 1)
    owner.start_tween(owner.transform, "scale", 3, 1, unscaled=True)
    app.step(0.5)
    assert (owner.transform.position, owner.transform.scale) == ((0, 0, 0), (2, 2, 2))


def test_a_tween_ends_quietly_with_its_target(app, owner, world):
    target = world.spawn()
    tween = owner.start_tween(target.transform, "position", (1, 0, 0), 1)
    target.destroy()
    app.step()
    assert tween.done


def test_a_coroutine_may_wait_for_a_tween(app, owner, log):
    def sequence():
        yield from owner.start_tween(owner.transform, "position", (1, 0, 0), 0.5)
        log.append(owner.transform.position)

    owner.start_coroutine(sequence())
    for _ in range(31):
        app.step()
    assert log == [(1, 0, 0)]


def test_a_repeating_timer_keeps_its_beat_at_any_frame_rate(app, owner, log):
    owner.start_timer(0.25, lambda: log.append("once"))
    timer = owner.start_timer(0.1, lambda: log.append("beat"), repeat=True)
    for _ in range(70):
        app.step(1 / 70 * 3)
    assert (log.count("once"), log.count("beat")) == (1, 30)
    timer.stop()
    app.step(1)
    assert len(log) == 31


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("postion", (1, 0, 0), 1), {}, "Did you mean 'position'"),
        (("position", (1, 0), 1), {}, "end of the tween"),
        (("position", (1, 0, 0), -1), {}, "seconds"),
        (("position", (1, 0, 0), 1), {"ease": "out_qaud"}, "out_quad"),
        (("entity", 1, 1), {}, "a number, a vector"),
    ],
)
def test_a_bad_tween_is_refused_at_once(owner, arguments, options, words):
    with pytest.raises(ArgumentError, match=words):
        owner.start_tween(owner.transform, *arguments, **options)


class Lamp:
    level = check.Field(check.number, least=0, most=1)
    color = check.Field(lambda value, what: vec4(1, 0, 0, 1) if isinstance(value, str) else check.vec4(value, what))

    def __init__(self):
        self.level, self.color = 1, (0, 0, 1, 1)


@pytest.mark.parametrize("ease", ["in_out_back", "out_elastic"])
def test_an_easing_overshoots_only_as_far_as_the_attribute_allows(app, owner, ease):
    tween = owner.start_tween(lamp := Lamp(), "level", 0, 1, ease=ease)
    for _ in range(20):
        app.step(0.05)
    assert (lamp.level, tween.done) == (0, True)


def test_a_colour_may_be_given_as_its_attribute_takes_it(app, owner):
    owner.start_tween(lamp := Lamp(), "color", "#ff0000", 1)
    assert lamp.color == (0, 0, 1, 1)
    app.step(0.5)
    assert lamp.color.to_tuple() == pytest.approx((0.5, 0, 0.5, 1))


def test_a_tween_takes_numpys_numbers(app, owner):
    target = SimpleNamespace(glow=np.float32(1))
    owner.start_tween(target, "glow", 3, 1, ease="linear")
    app.step(0.5)
    assert target.glow == 2


def test_a_timer_and_a_tween_go_on_from_their_states(app, owner, log):
    timer = owner.start_timer(1, lambda: log.append(app.time.elapsed), repeat=True)
    tween = owner.start_tween(owner.transform, "position", (4, 0, 0), 4, ease="linear")
    app.step(0.75)
    for handle in (timer, tween):
        state = handle._state()
        handle.stop()
        app.world._coroutines.resume(app.world._coroutines.from_state(owner, state))
    for _ in range(6):
        app.step(0.25)
    assert (log, owner.transform.position.x, timer._state(), tween._state()) == ([1, 2], 2.25, None, None)


def test_the_state_of_a_timer_in_its_own_callback_does_not_repeat_that_call(app, owner, log):
    once = owner.start_timer(1, lambda: log.append(once._state()))
    beat = owner.start_timer(1, lambda: log.append(beat._state()["left"]), repeat=True)
    app.step(1)
    assert log == [None, 1]

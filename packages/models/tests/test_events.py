import math
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ancon import App, Behaviour
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode

MODEL = Model([ModelNode("Hips")], [Clip(name, [], length_seconds=1) for name in ("Walk", "Run")])


class Ear(Behaviour):
    def awake(self):
        self.heard = []

    def on_animation_event(self, name):
        self.heard.append(name)

    def on_animation_finished(self, clip):
        self.heard.append(f"{clip} finished")


def listening(app, **events):
    entity = app.world.spawn(ModelInstance(MODEL), Ear())
    for name, seconds in events.items():
        entity[Animator].add_event("Walk", seconds, name)
    return entity[Animator], entity[Ear].heard


@given(st.lists(st.integers(0, 150), max_size=20), st.sampled_from([1, -1]))
def test_each_event_comes_once_a_lap_in_order_whatever_the_frames(frames, speed):
    with App(headless=True, plugins=["models"]) as app:
        animator, heard = listening(app, early=0.25, late=0.5)
        animator.speed = speed
        animator.play("Walk")
        for sixtieths in frames:
            app.step(sixtieths / 60)
    names = {15: "early", 30: "late"}
    assert heard == [names[at] for tick in range(sum(frames) + 1) if (at := tick * speed % 60) in names]


def test_a_clip_that_plays_once_has_events_at_both_ends(app):
    animator, heard = listening(app, first=0, last=1)
    animator.play("Walk", loop=False)
    for _ in range(60):
        app.step(1 / 60)
    assert heard == ["first", "last", "Walk finished"]
    app.step(5)
    assert len(heard) == 3


def test_it_can_be_wound_back_from_its_end_and_finish_again(app):
    animator, heard = listening(app)
    animator.play("Walk", loop=False)
    for speed, seconds, finished in ((1, 2, True), (-1, 0.5, False), (1, 2, True), (-1, 2, True)):
        animator.speed = speed
        app.step(seconds)
        assert animator.finished == finished
    assert heard == ["Walk finished"] * 3


def test_a_jump_and_a_clip_that_is_fading_out_send_nothing(app):
    animator, heard = listening(app, early=0.25, late=0.75)
    animator.play("Walk")
    animator.time = 0.5
    animator.cross_fade("Run", 1)
    app.step(0.5)
    assert heard == []


@pytest.mark.parametrize("destroys", [False, True])
def test_a_handler_may_play_or_destroy(app, destroys):
    class Next(Behaviour):
        def on_animation_finished(self, clip):
            self.entity.destroy() if destroys else self.entity[Animator].cross_fade("Run", 0.1)

    entity = app.world.spawn(ModelInstance(MODEL), Next())
    entity[Animator].play("Walk", loop=False)
    app.step(1)
    app.step(1)
    assert not entity.alive if destroys else entity[Animator].weights == {"Run": 1}


@pytest.mark.parametrize(("speed", "rest"), [(1, ["late"]), (-1, ["early"])])
def test_fading_to_one_run_of_a_looping_clip_ends_it_with_that_lap(app, speed, rest):
    animator, heard = listening(app, early=0.25, middle=0.5, late=0.75)
    animator.speed = speed
    animator.play("Walk")
    app.step(2.5)
    heard.clear()
    animator.cross_fade("Walk", loop=False)
    assert animator.time == pytest.approx(0.5)
    app.step(3)
    assert (heard, animator.finished) == ([*rest, "Walk finished"], True)


def test_an_error_in_one_handler_loses_no_other_entitys_messages(app):
    class Faulty(Behaviour):
        def on_animation_finished(self, clip):
            raise KeyError(clip)

    app.world.spawn(ModelInstance(MODEL), Faulty())[Animator].play("Walk", loop=False)
    animator, heard = listening(app)
    animator.play("Walk", loop=False)
    with pytest.raises(KeyError):
        app.step(2)
    assert heard == ["Walk finished"]


def expected_events(events, length, steps):
    """In exact fractions: each (time, name) that a loop meets on its way, from the start of its first lap."""
    heard, time, fresh = [], None, True
    for step in filter(None, steps):
        time = (0 if step > 0 else length) if time is None else time
        low, high = sorted((time, time + step))
        laps = range(math.floor(low / length) - 1, math.floor(high / length) + 1)
        marks = [(lap * length + at, lap, name) for lap in laps for at, name in sorted(events)]
        met = [name for at, lap, name in marks if low <= at <= high and (at != time or (fresh and lap == 0))]
        heard += met if step > 0 else met[::-1]
        time, fresh = time + step, False
    return heard


@given(
    length=st.sampled_from([Fraction(1), Fraction(1, 30), Fraction(4, 5), Fraction(7, 3)]),
    places=st.sets(st.integers(0, 12), min_size=1, max_size=4),
    fps=st.sampled_from([3, 24, 30, 50, 60, 90, 144]),
    stretches=st.lists(st.tuples(st.integers(-6, 6), st.integers(1, 150)), min_size=1, max_size=3),
)
@example(length=Fraction(1), places={6}, fps=60, stretches=[(2, 600)])
@example(length=Fraction(1), places={0, 12}, fps=60, stretches=[(-2, 180), (0, 2), (2, 180)])
@example(length=Fraction(1), places={6}, fps=60, stretches=[(2, 33), (-2, 9)])
def test_events_come_once_a_lap_wherever_they_lie_at_any_rate_speed_and_direction(length, places, fps, stretches):
    events = [(length * place / 12, str(place)) for place in places]
    model = Model([ModelNode("Hips")], [Clip("Walk", [], length_seconds=float(length))])
    with App(headless=True, plugins=["models"]) as app:
        entity = app.world.spawn(ModelInstance(model), Ear())
        animator = entity[Animator]
        for at, name in events:
            animator.add_event("Walk", float(at), name)
        animator.speed = next((halves for halves, _ in stretches if halves), 1)
        animator.play("Walk")
        for halves, frames in stretches:
            animator.speed = halves / 2
            for _ in range(frames):
                app.step(1 / fps)
        steps = [Fraction(halves, 2 * fps) for halves, frames in stretches for _ in range(frames)]
        assert entity[Ear].heard == expected_events(events, length, steps)


def test_an_event_that_a_pause_stops_on_is_not_sent_again_after_a_load(app):
    animator, heard = listening(app, middle=0.5)
    animator.play("Walk")
    app.step(0.5)
    app.step(0)
    animator.load_state(animator.save_state())
    app.step(0.25)
    assert heard == ["middle"]


def test_a_clip_that_joins_a_blend_on_an_event_does_not_repeat_it(app):
    animator, heard = listening(app, step=0.5)
    animator.add_event("Run", 0.5, "step")
    animator.blend({"Walk": 1.0})
    app.step(0.5)
    animator.blend({"Walk": 0.1, "Run": 0.9})
    app.step(0.25)
    assert heard == ["step"]

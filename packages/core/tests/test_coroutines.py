import pytest

from ancon import ArgumentError, StateError


@pytest.fixture
def owner(world, script):
    return world.spawn("Owner").add(script())


def steps(app, count, dt=1 / 60):
    for _ in range(count):
        app.step(dt)


def test_it_runs_to_the_first_yield_at_once_then_waits_frames_or_seconds(app, owner, log):
    def routine():
        for wait in (None, 1.0, 0, 0.5):
            log.append(app.time.frame)
            yield wait
        log.append(app.time.frame)

    coroutine = owner.start_coroutine(routine())
    assert not coroutine.done
    steps(app, 100)
    assert log == [0, 1, 61, 62, 92]
    assert coroutine.done


def test_it_resumes_between_update_and_late_update_and_never_in_the_frame_of_its_yield(app, script, log):
    def start(self):
        yield
        log.append("resumed")

    app.world.spawn(
        script(start=start, update=lambda *_: log.append("update"), late_update=lambda *_: log.append("late"))
    )
    steps(app, 2)
    assert log == ["update", "late", "update", "resumed", "late"]


def test_waits_are_in_scaled_time(app, owner):
    timed, framed = owner.start_coroutine(wait for wait in [1]), owner.start_coroutine(wait for wait in [None])
    app.time.scale = 0
    app.step(100)
    assert (timed.done, framed.done) == (False, True)
    app.time.scale = 4
    app.step(0.25)
    assert timed.done


def test_those_due_together_resume_in_the_order_in_which_they_yielded(app, owner, log):
    def routine(wait):
        yield wait
        log.append(wait)

    for wait in (0.3, 0.1, 0.2):
        owner.start_coroutine(routine(wait))
    app.step(1)
    assert log == [0.3, 0.1, 0.2]


@pytest.mark.parametrize(
    "end",
    [
        lambda owner, coroutine: coroutine.stop(),
        lambda owner, coroutine: owner.entity.destroy(),
        lambda owner, coroutine: owner.entity.remove(owner),
        lambda owner, coroutine: setattr(owner.entity, "active", False),
    ],
)
@pytest.mark.parametrize("from_inside", [False, True])
def test_ending_one_runs_its_finally_block_and_nothing_more(app, owner, log, end, from_inside):
    def routine():
        try:
            yield
            if from_inside:
                end(owner, coroutine)
            yield
            log.append("went on")
        finally:
            log.append("finally")

    coroutine = owner.start_coroutine(routine())
    app.step()
    if not from_inside:
        end(owner, coroutine)
    assert log == ["finally"]
    steps(app, 2)
    assert log == ["finally"]
    assert coroutine.done


def test_disabling_the_behaviour_does_not_stop_it(app, owner, log):
    owner.start_coroutine(log.append(n) for n in range(3))
    owner.enabled = False
    steps(app, 2)
    assert log == [0, 1, 2]


def test_a_finally_block_that_reactivates_the_entity_leaves_the_behaviour_running(app, script, log):
    def start(self):
        try:
            yield 10
        finally:
            self.entity.active = True

    entity = app.world.spawn(script(start=start, update=lambda *_: log.append("update")))
    app.step()
    entity.active = False
    app.step()
    assert log == ["update", "update"]


@pytest.mark.parametrize("callback", ["on_disable", "on_destroy"])
def test_a_behaviour_that_is_being_removed_cannot_start_one(app, script, log, callback):
    behaviour = script(**{callback: lambda self: self.start_coroutine(log.append(n) for n in range(9))})
    with pytest.raises(StateError, match="it was removed"):
        app.world.spawn(behaviour).remove(behaviour)
    app.step()
    assert log == []


def test_an_error_names_the_coroutine_and_the_others_go_on(app, owner):
    def explode():
        yield
        raise ZeroDivisionError

    bad, good = owner.start_coroutine(explode()), owner.start_coroutine(wait for wait in [None])
    with pytest.raises(ZeroDivisionError, match=r"Script\.explode on the entity 'Owner'"):
        app.step()
    app.step()
    assert (bad.done, good.done) == (True, True)


def test_an_error_in_a_finally_block_is_noted_too(owner):
    def explode():
        try:
            yield
        finally:
            raise ZeroDivisionError

    owner.start_coroutine(explode())
    with pytest.raises(ZeroDivisionError, match=r"Script\.explode"):
        owner.entity.destroy()


def test_mistakes_are_explained(owner):
    def blink():
        yield

    with pytest.raises(ArgumentError, match=r"self\.blink\(\)"):
        owner.start_coroutine(blink)
    with pytest.raises(ArgumentError, match="yield from"):
        owner.start_coroutine(wait for wait in [blink()])
    with pytest.raises(ArgumentError, match="at least 0"):
        owner.start_coroutine(wait for wait in [-1])
    owner.entity.active = False
    with pytest.raises(StateError, match="inactive"):
        owner.start_coroutine(blink())


def test_many_stopped_waits_do_not_disturb_the_living(app, owner):
    kept = [owner.start_coroutine(wait for wait in [seconds]) for seconds in (3, 1, 2)]
    for _ in range(500):
        owner.start_coroutine(wait for wait in [1000]).stop()
    app.step(2)
    assert [coroutine.done for coroutine in kept] == [False, True, True]

"""Spawning many as one, going on after errors, and classes that change."""

import pytest

from ancon import Behaviour, ComponentError, NotFoundError, Phase, Tracer, move_towards, vec3


def test_nothing_wakes_until_the_outermost_block_ends(world, probe, log):
    with world.building():
        world.spawn(probe("a"))
        with world.building():
            world.spawn(probe("b", plain=True))
        assert log == ["a.on_attach", "b.on_attach"]
    assert log[2:] == ["b.on_enable", "a.awake", "a.on_enable"]


def test_a_block_that_raises_leaves_nothing_and_wakes_nothing(world, probe, log, fail):
    old = world.spawn()
    with pytest.raises(ZeroDivisionError), world.building():
        fail(world.spawn(probe("a"), parent=old))
    assert (world.find_all(), log) == ([old], ["a.on_attach", "a.on_detach"])


def test_components_added_together_all_arrive_or_none_does(world, probe, fail):
    entity = world.spawn()
    with pytest.raises(ZeroDivisionError):
        entity.add(probe("a"), probe("b", awake=fail))
    assert not entity.has(Behaviour)


def test_single_wants_exactly_one(world):
    only = world.spawn().add(Behaviour())
    assert world.single(Behaviour) is only
    world.spawn(Behaviour())
    with pytest.raises(NotFoundError, match="has 2 of Behaviour"):
        world.single(Behaviour)


@pytest.mark.parametrize("tracer", [None, Tracer()])
def test_with_a_handler_the_frame_goes_on_past_each_fault(app, script, log, fail, tracer):
    errors = []
    app.on_error, app.tracer = errors.append, tracer
    app.world.spawn("Bad", script(update=fail), script(update=fail), script(update=lambda self, dt: log.append(1)))
    app.add_system(fail, Phase.UPDATE, name="bad")
    app.add_system(lambda dt: log.append(2), Phase.UPDATE, name="good")
    app.step()
    assert log == [1, 2]
    assert ["'Bad'" in error.__notes__[0] for error in errors] == [True, True, False]


def test_a_handler_that_raises_ends_the_frame_and_is_not_asked_again(app, script, fail):
    asked = []

    def handler(error):
        asked.append(error)
        raise error

    app.on_error = handler
    app.world.spawn(script(update=fail))
    with pytest.raises(ZeroDivisionError):
        app.step()
    assert len(asked) == 1


def test_rescan_finds_new_callbacks_and_refuses_wrong_ones(app, script, log):
    cls = type(app.world.spawn().add(script(update=lambda self, dt: log.append("old"))))
    app.step()
    del cls.update
    cls.late_update = lambda self, dt: log.append("new")
    app.world.rescan()
    cls.update = lambda self: None
    with pytest.raises(ComponentError, match="wrong parameters"):
        app.world.rescan()
    app.step()
    assert log == ["old", "new"]


def test_move_towards_never_passes_its_goal():
    assert (move_towards(1, -5, 2), move_towards(1, 2, 9)) == (-1, 2)
    assert move_towards((0, 0, 0), (6, 8, 0), 5) == vec3(3, 4, 0)
    assert move_towards(vec3(1), (1, 1, 1), 0) == vec3(1)


def test_with_a_handler_faults_in_start_and_coroutines_delay_nobody(app, script, log, fail):
    def ticks(self, faulty=False):
        while True:
            yield
            log.append(fail() if faulty else "tick")

    app.on_error = lambda error: None
    app.world.spawn(script(start=lambda self: ticks(self, True)), script(start=ticks))
    spawner = script(update=lambda self, dt: self.world.spawn(script(start=fail)))
    app.world.spawn(spawner, script(late_update=lambda self, dt: log.append("late")))
    app.run(frames=2)
    assert log == ["late", "tick", "late"]


def test_a_loop_of_short_runs_sees_a_quit(app, script):
    app.world.spawn(script(update=lambda self, dt: app.time.frame == 7 and app.quit()))
    while not app.quitting and app.time.frame < 99:
        app.run(frames=5)
    assert app.time.frame == 7


@pytest.mark.parametrize("in_frame", [False, True])
def test_a_world_says_when_it_is_half_built_or_half_cleared(app, world, script, in_frame):
    def changing_in(action):
        seen = set()
        names = ("on_attach", "awake", "on_disable", "on_destroy", "on_detach")
        watcher = script(**{name: lambda _, name=name: world.changing and seen.add(name) for name in names})
        if in_frame:
            app.call_soon(action, watcher)
            app.step()
        else:
            action(watcher)
        assert not world.changing
        return seen - {"on_attach", "on_detach"} if {"on_attach", "on_detach"} <= seen else None

    def built(watcher):
        with world.building():
            entity = world.spawn(watcher)
        entity.destroy()

    assert changing_in(lambda watcher: world.spawn(watcher).destroy()) == set()
    assert changing_in(lambda watcher: (world.spawn(watcher), world.clear())) == {"on_disable", "on_destroy"}
    assert changing_in(lambda watcher: world.spawn_many(2, watcher)[0].destroy()) == {"awake"}
    assert changing_in(built) == set()
    with world.building():
        assert world.changing


def test_with_a_handler_each_fault_in_on_destroy_is_its_own_error(app, world, script, log, fail):
    world.spawn_many(3, script(update=lambda self, dt: self.entity.destroy(), on_destroy=fail))
    app.on_error = log.append
    app.step()
    assert len(log) == 3

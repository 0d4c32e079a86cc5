import pytest

from ancon import ArgumentError, NotFoundError, Phase, Service, StateError, Tracer


@pytest.fixture
def add(app, log):
    return lambda name, phase=Phase.UPDATE, **order: app.add_system(
        lambda dt: log.append(name), phase, name=name, **order
    )


def test_cores_stages_have_their_public_names(app):
    assert [app.systems(phase) for phase in Phase] == [
        ("input.snapshot", "input.publish", "behaviours.start"),
        ("behaviours.fixed_update",),
        ("behaviours.update", "behaviours.coroutines"),
        ("behaviours.late_update",),
        ("behaviours.render", "behaviours.post_render"),
        ("behaviours.on_gui",),
    ]


@pytest.mark.parametrize(("render", "phases"), [(True, 6), (False, 4)])
def test_phases_run_in_order_with_their_dt(app, render, phases):
    seen = []
    for phase in reversed(Phase):
        app.add_system(lambda dt: seen.append((app.phase, dt)), phase, name=phase.name)
    app.step(0.02, render=render)
    assert seen == [(phase, 1 / 60 if phase is Phase.FIXED_UPDATE else 0.02) for phase in Phase][:phases]
    assert app.phase is None


def test_systems_go_last_unless_ordered_even_against_those_yet_to_come(app, add):
    add("c", after=["b", "absent.stage"])
    add("a", before="behaviours.coroutines")
    add("b")
    assert app.systems(Phase.UPDATE) == ("behaviours.update", "a", "behaviours.coroutines", "b", "c")


def test_an_impossible_order_is_named_and_changes_nothing(app, add):
    add("a", before="b")
    before = app.systems(Phase.UPDATE)
    with pytest.raises(ArgumentError, match="'a' waits for 'b' waits for 'a'"):
        add("b", before="a")
    with pytest.raises(ArgumentError, match="'a' cannot run before 'b'"):
        add("b", Phase.INPUT)
    with pytest.raises(ArgumentError, match="already a system named 'a'"):
        add("a")
    assert app.systems(Phase.UPDATE) == before


def test_a_system_that_would_never_run_is_refused(app):
    def waits(dt):
        yield

    with pytest.raises(ArgumentError, match="never run"):
        app.add_system(waits, Phase.UPDATE, name="waits")


def test_removing_takes_effect_at_once_and_adding_in_the_next_pass(app, add, log):
    def swap(dt):
        app.remove_system("swap")
        app.remove_system("old")
        add("new")

    app.add_system(swap, Phase.UPDATE, name="swap")
    add("old")
    app.step()
    app.step()
    assert log == ["new"]
    with pytest.raises(NotFoundError, match="Did you mean 'new'"):
        app.remove_system("news")


def test_an_error_names_its_system(app, fail):
    app.add_system(fail, Phase.LATE_UPDATE, name="wind.blow")
    with pytest.raises(ZeroDivisionError, match=r"in the system 'wind\.blow'"):
        app.step()


def test_a_tracer_hears_nested_scopes_that_all_close_even_after_an_error(app, script):
    class Paths(Tracer):
        def __init__(self):
            self.open, self.seen = [], []

        def begin(self, name):
            self.open.append(name)
            self.seen.append("/".join(self.open))

        def end(self):
            self.open.pop()

    def think(self, dt):
        with self.app.scope("think"):
            raise KeyError

    app.world.spawn(script(update=think))
    app.tracer = Paths()
    with pytest.raises(KeyError):
        app.step()
    assert (app.tracer.seen[-1], app.tracer.open) == ("frame/update/behaviours.update/Script.update/think", [])


def test_stats_count_the_living(app):
    app.world.spawn_many(3)[0].destroy()
    app.step(1 / 30)
    assert app.stats == {"entities": 2, "fixed_steps": 2}


def test_a_service_is_found_by_its_class_or_says_what_to_install(app):
    class Wind:
        plugin = "wind"

    assert app.get(Wind) is None
    with pytest.raises(NotFoundError, match="Install ancon-wind"):
        app[Wind]
    gust = type("Gust", (Wind,), {})()
    app.provide(gust, Wind)
    with pytest.raises(StateError, match="already has a Wind"):
        app.provide(Wind())
    assert app[Wind] is gust


def test_a_plain_service_is_made_once_on_first_use(app):
    class Scores(Service):
        def __init__(self, app):
            self.app = app

    assert app[Scores] is app.get(Scores)
    assert app[Scores].app is app

from dataclasses import dataclass

import pytest

from ancon import (
    AnconError,
    ArgumentError,
    Behaviour,
    Component,
    ComponentError,
    PluginError,
    StateError,
    check,
    deterministic,
    disallow_multiple,
    require,
    vec3,
)


@disallow_multiple
class Body(Component):
    pass


class SoftBody(Body):
    pass


@require(Body)
class Thruster(Behaviour):
    pass


def test_require_checks_and_never_adds(world):
    with pytest.raises(ComponentError, match="Thruster requires Body, which 'Ship' lacks"):
        world.spawn("Ship", Thruster())
    bare = world.spawn()
    with pytest.raises(ComponentError):
        bare.add(type("Booster", (Thruster,), {})())
    assert world.find_all() == [bare]
    assert bare.get_all(Component) == []
    assert world.spawn(Thruster(), SoftBody()).has(Thruster)


def test_a_required_component_stays_until_what_needs_it_leaves(world):
    ship = world.spawn(Body(), Thruster())
    with pytest.raises(ComponentError, match="Remove the Thruster first"):
        ship.remove(Body)
    ship.remove(Thruster)
    ship.remove(Body)
    assert ship.get_all(Component) == []


def test_a_leaving_behaviour_may_take_what_it_required_with_it(world):
    class Tidy(Thruster):
        def on_destroy(self):
            self.entity.remove(Body)

    ship = world.spawn(Body(), Tidy())
    ship.remove(Tidy)
    assert ship.get_all(Component) == []


def test_disallow_multiple_counts_subclasses(world):
    entity = world.spawn(SoftBody())
    with pytest.raises(ComponentError, match="only one Body"):
        entity.add(Body())
    assert len(entity.get_all(Body)) == 1


def test_equal_dataclasses_are_told_apart(app, log):
    @dataclass
    class Same(Behaviour):
        def update(self, dt):
            log.append(id(self))

    first, second = Same(), Same()
    entity = app.world.spawn(first, second)
    entity.remove(second)
    with pytest.raises(ComponentError, match="is not on"):
        entity.remove(second)
    app.step()
    assert entity[Same] is first
    assert log == [id(first)]


def test_a_removed_behaviour_says_farewell_at_once_and_can_begin_again_elsewhere(app, probe, log):
    behaviour = probe("a")
    first = app.world.spawn(behaviour)
    app.step()
    first.remove(behaviour)
    assert not behaviour.attached
    second = app.world.spawn(behaviour)
    app.step()
    arrival = ["a.on_attach", "a.awake", "a.on_enable", "a.start"]
    assert log == [*arrival, "a.on_disable", "a.on_destroy", "a.on_detach", *arrival]
    assert behaviour.entity is second


def test_a_failed_add_leaves_the_entity_as_it_was(world, script):
    def awake(self):
        self.entity.add(Body())
        world.spawn(parent=self.entity)
        raise ZeroDivisionError

    kept = Component()
    entity = world.spawn(kept)
    with pytest.raises(ZeroDivisionError):
        entity.add(script(awake=awake))
    assert (entity.get_all(Component), world.find_all()) == ([kept], [entity])


def test_a_component_whose_plugin_is_absent_says_what_to_install(world):
    with pytest.raises(PluginError, match="ancon-wind"):
        world.spawn(type("Sail", (Component,), {"plugin": "wind"})())


def test_using_the_entity_in_init_points_to_awake():
    class Eager(Behaviour):
        def __init__(self):
            self.transform.position = (1, 2, 3)

    with pytest.raises(StateError, match="from __init__ to awake"):
        Eager()


def test_a_forgotten_or_frozen_dataclass_decorator_is_explained():
    class Bare(Behaviour):
        speed: float = 1.0

    with pytest.raises(ArgumentError, match="@dataclass"):
        Bare(speed=2)
    with pytest.raises(ArgumentError, match="frozen"):
        dataclass(frozen=True)(Bare)()


def test_ordinary_private_names_are_the_games_own(app, log):
    class Boss(Behaviour):
        order = check.Field(check.integer)

        def __init__(self):
            self._stage, self.order, self._enabled, self._coroutines = "intro", 7, False, [1]

        def update(self, dt):
            log.append((self._stage, self.order))

    app.world.spawn_many(1, Boss())
    app.step()
    app.world.clear()
    assert log == [("intro", 7)]


def test_fields_may_be_named_for_callbacks_that_the_class_does_not_define(app):
    @dataclass
    class Patrol(Behaviour):
        start: vec3
        awake: bool = False
        render: bool = True

        def update(self, dt):
            self.transform.position = self.start

    guard = app.world.spawn(Patrol(vec3(1, 2, 3)))
    app.step()
    assert guard.transform.position == (1, 2, 3)


def test_a_field_that_hides_a_callback_is_named(app, script):
    app.world.spawn(script(awake=lambda self: setattr(self, "start", 0.0), start=lambda self: None))
    with pytest.raises(ComponentError, match=r"'start' hides Script\.start\(\)"):
        app.step()


def test_a_field_may_have_the_name_of_a_callback_that_the_class_leaves_out(app, script, log):
    laser = script(update=lambda self, dt: log.append("update"))
    laser.start, laser.awake, laser.on_destroy = (0, 0, 0), True, None
    app.world.spawn(laser)
    app.step()
    laser.entity.destroy()
    assert (log, laser.attached) == (["update"], False)


def test_a_callback_that_replaces_itself_with_a_field_keeps_its_own_error(world, script):
    with pytest.raises(TypeError, match=r"Raised in Script\.awake"):
        world.spawn(script(awake=lambda self: setattr(self, "awake", True) + 1))


async def _async(self, dt):
    pass


def _generator(self, dt):
    yield


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        ({"update": lambda self: None}, r"Write def update\(self, dt\)"),
        ({"start": lambda self, dt: None}, r"Write def start\(self\)"),
        ({"update": _async}, "async"),
        ({"update": _generator}, "start_coroutine"),
        ({"enabled": False}, "hides the attribute"),
        ({"world": 3}, "hides the attribute"),
    ],
)
def test_a_class_that_could_not_work_is_refused_with_the_fix(world, script, methods, words):
    with pytest.raises(ComponentError, match=words):
        world.spawn(script(**methods))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Update", "update"),
        ("udpate", "update"),
        ("on_start", "start"),
        ("on_destory", "on_destroy"),
        ("onGUI", "on_gui"),
    ],
)
def test_a_near_miss_of_a_callback_is_warned_of_once(world, script, caplog, typed, meant):
    world.spawn_many(2, script(**{typed: lambda self: None}))
    assert caplog.messages == [f"Script.{typed} is never called by the engine. Did you mean {meant}?"]


def test_ordinary_methods_draw_no_warning(world, script, caplog):
    names = ("wake", "restart", "updated", "update_score", "renderer", "enable", "destroy", "on_hit")
    world.spawn(script(**dict.fromkeys(names, lambda self: None)))
    assert caplog.messages == []


def test_update_on_a_plain_component_is_warned_of(world, caplog):
    world.spawn(type("Mover", (Component,), {"update": lambda self, dt: None})())
    assert "Extend Behaviour" in caplog.text


@pytest.mark.parametrize("callback", ["start", "update", "fixed_update"])
def test_a_deterministic_behaviour_may_not_read_the_wall_clock(app, script, callback):
    behaviour = script(**{callback: lambda self, *_: self.app.time.wall})
    deterministic(type(behaviour))
    app.world.spawn(behaviour)
    with pytest.raises(StateError, match="Script is @deterministic, so it may not read the wall clock"):
        app.step()
    assert app.time.wall >= 0


@pytest.mark.parametrize("decorator", [require, disallow_multiple, deterministic, require(Body)])
def test_decorators_take_only_component_classes(decorator):
    with pytest.raises(ArgumentError, match="subclasses of Component"):
        decorator(dict)


def test_a_component_that_removes_itself_in_on_attach_is_still_detached(world, probe, log):
    entity = world.spawn(probe("a", on_attach=lambda self: self.entity.remove(self)))
    assert log == ["a.on_attach", "a.on_detach"]
    assert entity.get_all(Component) == []


def test_a_classs_version_advances_only_when_one_of_its_own_comes_or_goes(world):
    class Mine(Behaviour):
        pass

    versions = [world.components_version(Mine)]
    entity = world.spawn(type("Sub", (Mine,), {})())
    versions.append(world.components_version(Mine))
    world.spawn(Behaviour()).destroy()
    versions.append(world.components_version(Mine))
    entity.destroy()
    assert versions[0] < versions[1] == versions[2] < world.components_version(Mine)


def test_a_class_may_be_made_deterministic_after_it_was_used(app, script):
    cls = type(script(awake=lambda self: app.refuse_if_deterministic("The clock")))
    app.world.spawn(cls())
    with pytest.raises(AnconError, match="The clock"):
        app.world.spawn(deterministic(cls)())

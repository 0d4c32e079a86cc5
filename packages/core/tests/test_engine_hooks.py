from functools import wraps

import pytest

from ancon import Component, engine_hook

NAMES = ("on_attach", "on_enable", "on_layer_changed", "on_disable", "on_detach")


@pytest.fixture
def built_in(log):
    def hook(name):
        return engine_hook(lambda self: log.append(f"engine {name}"))

    return type("BuiltIn", (Component,), {name: hook(name) for name in NAMES})


def live(world, component):
    entity = world.spawn(component)
    entity.layer = "Water"
    entity.destroy()


@pytest.mark.parametrize("mixin", [False, True])
def test_hooks_run_around_overrides_that_skip_super(world, built_in, log, mixin):
    methods = {name: lambda self, name=name: log.append(name) for name in NAMES}
    cls = type("Mine", (type("Mixin", (), methods), built_in), {}) if mixin else type("Mine", (built_in,), methods)
    live(world, cls())
    arriving = [line for name in NAMES[:3] for line in (f"engine {name}", name)]
    assert log == arriving + [line for name in NAMES[3:] for line in (name, f"engine {name}")]


def test_super_runs_the_hook_once_at_the_moment_that_the_override_chooses(world, built_in, log):
    class Mine(built_in):
        def on_attach(self):
            log.append("before")
            super().on_attach()

        def on_enable(self):
            built_in.on_enable(self)
            log.append("after")

        def on_layer_changed(self):
            self.refresh()

        def refresh(self):
            super().on_layer_changed()

        def on_disable(self):
            super().on_disable()
            log.append("after")

    live(world, Mine())
    assert [line.removeprefix("engine on_") for line in log] == [
        *("before", "attach", "enable", "after", "layer_changed", "disable", "after", "detach")
    ]


def test_a_hook_runs_when_the_call_of_super_is_not_reached(world, built_in, log):
    class Mine(built_in):
        def on_enable(self):
            if not self.enabled:
                super().on_enable()

    live(world, Mine())
    assert log == [f"engine {name}" for name in NAMES]


def test_a_hook_that_extends_another_runs_both_once(world, built_in, log):
    class Derived(built_in):
        @engine_hook
        def on_enable(self):
            super().on_enable()
            log.append("derived")

    world.spawn(type("Mine", (Derived,), {"on_enable": lambda self: log.append("mine")})())
    assert log == ["engine on_attach", "engine on_enable", "derived", "mine"]


@pytest.mark.parametrize("name", ["on_attach", "on_enable", "on_disable", "on_detach"])
def test_every_hook_has_its_opposite_when_an_override_raises(world, built_in, log, fail, name):
    with pytest.raises(ZeroDivisionError, match=f"Mine.{name}"):
        world.spawn(type("Mine", (built_in,), {name: fail})()).destroy()
    moments = ["attach", "detach"] if name == "on_attach" else ["attach", "enable", "disable", "detach"]
    assert log == [f"engine on_{moment}" for moment in moments]


def test_a_slotted_class_keeps_the_decorators_and_the_error_notes_of_its_hooks(world, log, fail):
    def logged(method):
        return wraps(method)(lambda self: (log.append("decorator"), method(self)))

    hooks = {"on_enable": logged(engine_hook(lambda self: log.append("hook"))), "on_disable": engine_hook(fail)}
    entity = world.spawn("Lamp", type("Slotted", (Component,), {"__slots__": (), **hooks})())
    assert log == ["decorator", "hook"]
    with pytest.raises(ZeroDivisionError, match=r"Slotted\.on_disable on the entity 'Lamp'"):
        entity.destroy()


@pytest.mark.parametrize("rescan", [False, True])
def test_a_hook_may_be_replaced_after_its_class_was_used(world, log, rescan):
    cls = type("Slotted", (Component,), {"__slots__": (), "on_disable": engine_hook(lambda self: log.append("old"))})
    entity = world.spawn(cls())
    cls.on_disable = engine_hook(lambda self: log.append("new"))
    if rescan:
        world.rescan()
    entity.destroy()
    assert log == ["new"]

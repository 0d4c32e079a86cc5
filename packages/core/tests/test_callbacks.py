import pytest

from ancon import Behaviour, StateError


def test_a_frame_calls_the_phases_in_order(app, probe, log):
    app.world.spawn(probe("a", frames=True))
    log.clear()
    app.step(2 / 60)
    assert (
        " ".join(log).replace("a.", "")
        == "start fixed_update fixed_update update late_update render post_render on_gui"
    )
    log.clear()
    app.step(0, render=False)
    assert log == ["a.update", "a.late_update"]


def test_every_start_comes_before_any_update(app, probe, log):
    for label in "ab":
        app.world.spawn(probe(label, update=lambda _: None))
    log.clear()
    app.step()
    assert log == ["a.start", "b.start", "a.update", "b.update"]


def test_attach_order_survives_switching_off_and_on(app, script, log):
    behaviours = [script(update=lambda self, dt, n=n: log.append(n)) for n in range(8)]
    entities = [app.world.spawn() for _ in behaviours]
    for entity, behaviour in zip(reversed(entities), behaviours, strict=True):
        entity.add(behaviour)
    for off in ([], [2], [0, 3, 4, 6], [7], []):
        for n in (5, 2, 7, 0, 4, 1, 6, 3):
            behaviours[n].enabled = n not in off
        log.clear()
        app.step()
        assert log == [n for n in range(8) if n not in off]


def test_what_is_spawned_in_a_pass_starts_before_the_next_pass(app, probe, script, log):
    def update(self, dt):
        self.enabled = False
        app.world.spawn(probe("new", frames=True))

    app.world.spawn(script(update=update))
    app.step(render=False)
    assert log == ["new.on_attach", "new.awake", "new.on_enable", "new.start", "new.late_update"]


def test_a_disabled_behaviour_wakes_but_starts_only_once_enabled(app, probe, log):
    behaviour = probe("a")
    behaviour.enabled = False
    app.world.spawn(behaviour)
    app.step()
    assert log == ["a.on_attach", "a.awake"]
    for _ in range(2):
        behaviour.enabled = True
        app.step()
        behaviour.enabled = False
    assert log[2:] == ["a.on_enable", "a.start", "a.on_disable", "a.on_enable", "a.on_disable"]


def test_awake_ends_before_on_enable_even_if_it_sets_enabled(world, probe, log):
    def awake(self):
        self.enabled = True
        log.append("awake ends")

    world.spawn(probe("a", awake=awake))
    assert log == ["a.on_attach", "a.awake", "awake ends", "a.on_enable"]


def test_callbacks_may_be_static_or_inherited(app, log):
    class Base(Behaviour):
        update = staticmethod(log.append)

    app.world.spawn(type("Derived", (Base,), {})())
    app.step(0.25)
    assert log == [0.25]


@pytest.mark.parametrize("callback", ["start", "fixed_update", "update", "late_update", "render", "on_gui"])
def test_an_error_names_the_entity_and_the_behaviour_and_the_app_goes_on(app, probe, log, fail, callback):
    culprit = app.world.spawn("Culprit", probe("bad", **{callback: fail}))
    app.world.spawn(probe("good", frames=True))
    with pytest.raises(ZeroDivisionError) as caught:
        app.step()
    assert caught.value.__notes__ == [f"Raised in Probe.{callback} on the entity 'Culprit'."]
    assert app.phase is None
    culprit.destroy()
    app.step()
    assert log[-1] == "good.on_gui"
    assert log.count("good.start") == 1


def test_an_error_in_one_on_enable_does_not_hold_back_the_rest_of_the_subtree(world, probe, log, fail):
    top = world.spawn(probe("bad", on_enable=fail), active=False)
    world.spawn(probe("good"), parent=top)
    with pytest.raises(ZeroDivisionError):
        top.active = True
    top.destroy()
    assert "good.on_enable" in log
    assert "bad.on_disable" not in log


@pytest.mark.parametrize("callback", ["awake", "update"])
@pytest.mark.parametrize("method", ["step", "run", "close"])
def test_the_app_cannot_be_driven_from_its_own_callbacks(app, script, log, callback, method):
    def meddle(self, *_):
        with pytest.raises(StateError, match="callback"):
            getattr(app, method)()
        log.append("refused")

    app.world.spawn(script(**{callback: meddle}))
    app.step()
    assert log == ["refused"]

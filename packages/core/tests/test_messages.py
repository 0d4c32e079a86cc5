import pytest

from ancon import App, ArgumentError, Plugin


def test_a_message_reaches_running_components_in_attach_order(world, script, log):
    def listener(label):
        return script(on_hit=lambda self, *args: log.append((label, *args)))

    deaf = listener("disabled")
    entity = world.spawn(listener("a"), script(), deaf, script(on_hit=25), listener("b"))
    world.spawn(listener("child"), parent=entity)
    deaf.enabled = False
    entity.send("on_hit", 1, 2)
    entity.active = False
    entity.send("on_hit", 3)
    assert log == [("a", 1, 2), ("b", 1, 2)]


def test_a_message_stops_when_its_entity_is_destroyed_which_stays_readable_until_then(world, script, log):
    def on_hit(self):
        self.entity.destroy()
        log.append(self.transform.position)

    world.spawn(script(on_hit=on_hit), script(on_hit=on_hit), position=(1, 2, 3)).send("on_hit")
    assert log == [(1, 2, 3)]


def test_a_message_does_not_follow_a_component_to_another_entity(world, script, log):
    mover = script(on_hit=lambda self: log.append("heard"))
    world.spawn(script(on_hit=lambda self: (self.entity.remove(mover), world.spawn(mover))), mover).send("on_hit")
    assert log == []


def test_an_error_in_a_message_is_noted(world, script, fail):
    entity = world.spawn("Door", script(on_knock=fail))
    with pytest.raises(ZeroDivisionError, match=r"Script\.on_knock on the entity 'Door'"):
        entity.send("on_knock")
    with pytest.raises(ArgumentError, match="must be a string"):
        entity.send(print)


def test_real_changes_of_parent_and_layer_are_announced(world, script, log):
    entity = world.spawn(
        script(
            on_parent_changed=lambda self: log.append(self.entity.parent),
            on_layer_changed=lambda self: log.append(self.entity.layer),
        )
    )
    parent = world.spawn()
    for _ in range(2):
        entity.parent, entity.layer = parent, "Water"
    assert log == [parent, "Water"]


def test_a_change_of_parent_is_announced_even_if_a_callback_raises(world, script, log, fail):
    entity = world.spawn(
        script(on_parent_changed=lambda self: log.append("moved")), script(awake=fail), parent=world.spawn(active=False)
    )
    with pytest.raises(ZeroDivisionError):
        entity.parent = None
    assert log == ["moved"]


def test_a_misspelt_message_of_a_loaded_plugin_is_warned_of(script, caplog):
    plugin = type("Touch", (Plugin,), {"name": "touch", "api": 1, "messages": ("on_trigger_enter",)})()
    with App(plugins=[plugin]) as app:
        app.world.spawn(script(on_trigger_entr=lambda self, hit: None))
    assert "Did you mean on_trigger_enter?" in caplog.text

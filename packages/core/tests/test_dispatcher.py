import sys
from contextlib import suppress

import pytest

from ancon import Behaviour, Phase, StateError, deterministic


@pytest.fixture
def doors(world, script, fail, log):
    return [
        world.spawn(name, script(on_knock=fail), script(on_knock=lambda self: log.append(self.entity.name)))
        for name in "abc"
    ]


def knock_each_frame(app, doors):
    app.add_system(lambda dt: [app.dispatcher.send(door, "on_knock") for door in doors], Phase.UPDATE, name="knock")


def test_in_a_frame_each_error_goes_to_the_handler_and_the_others_hear(app, doors, log):
    errors = []
    app.on_error = errors.append
    knock_each_frame(app, doors)
    app.step()
    assert log == list("abc")
    assert [error.__notes__ for error in errors] == [[f"Raised in Script.on_knock on the entity {n!r}."] for n in "abc"]


def test_with_no_handler_the_first_error_ends_the_frame_once_the_system_returns(app, doors, log):
    knock_each_frame(app, doors)
    app.add_system(log.append, Phase.UPDATE, name="later")
    with pytest.raises(ZeroDivisionError) as caught:
        app.step()
    assert log == list("abc")
    assert [note.rpartition(" ")[2] for note in caught.value.__notes__] == ["'a'.", "'b'.", "'c'."]
    app.remove_system("knock")
    app.step()


def test_a_handler_that_raises_is_given_each_error_once(app, doors, log):
    def handler(error):
        log.append("handled")
        raise error

    app.on_error = handler
    knock_each_frame(app, doors)
    with pytest.raises(ZeroDivisionError):
        app.step()
    assert log == ["a", "handled", "b", "handled", "c", "handled"]


def test_between_frames_the_block_or_the_call_raises(app, doors, log):
    app.on_error = log.append
    with pytest.raises(ZeroDivisionError), app.dispatcher:
        [app.dispatcher.send(door, "on_knock") for door in doors]
    with pytest.raises(ZeroDivisionError):
        app.dispatcher.send(doors[0], "on_knock")
    doors[0].destroy()
    app.dispatcher.send(doors[0], "on_knock")
    assert log == list("abca")


def test_a_script_catches_the_first_error_of_its_send_and_the_handler_gets_the_rest(app, world, script, fail, log):
    def update(self, dt):
        with suppress(ZeroDivisionError):
            door.send("on_knock")
            log.append("not raised")

    door = world.spawn(script(on_knock=fail), script(on_knock=fail), script(on_knock=lambda self: log.append("heard")))
    world.spawn(script(update=update))
    app.on_error = lambda error: log.append(type(error))
    app.step()
    assert log == ["heard", ZeroDivisionError]


def test_a_callback_is_named_with_its_source_and_guarded(app, world, script):
    @deterministic
    class Player(Behaviour):
        def pressed(self):
            return self.app.time.wall

    button, player = script(), Player()
    world.spawn("Start", button, player)
    with pytest.raises(StateError, match=r"(?s)@deterministic.*Player\.pressed, a callback of the Script on .*'Start'"):
        app.dispatcher.call(button, player.pressed)


@pytest.mark.parametrize("callback", ["on_enable", "on_disable", "on_destroy", "awake"])
def test_errors_of_one_change_each_reach_the_handler(app, world, script, fail, callback):
    top = world.spawn(active=callback in ("on_disable", "on_destroy"))
    world.spawn(*(script(**{callback: fail}) for _ in range(3)), parent=top)
    errors = []
    app.on_error = errors.append
    app.call_soon(top.destroy if callback == "on_destroy" else lambda: setattr(top, "active", not top.active))
    app.step()
    assert len(set(errors)) == len(errors) == 3


def test_an_exit_is_not_hidden_by_an_error_before_it(app, world, script, fail):
    top = world.spawn(script(on_disable=fail), script(on_disable=lambda _: sys.exit(3)))
    app.on_error = lambda _: None
    app.call_soon(top.destroy)
    with pytest.raises(SystemExit):
        app.step()

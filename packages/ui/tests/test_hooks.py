"""What the UI owes the rest of the engine: its hooks, its callbacks' errors, and the input method."""

from ancon import Behaviour
from ancon_ui import Button, Image, TextField, gui


def test_a_subclass_need_not_call_super(desk):
    class Quiet(Image):
        def on_enable(self):
            pass

        def on_disable(self):
            pass

    image = desk.add(Quiet(), size=(10, 10))
    for enabled in (True, False, True):
        image.enabled = enabled
        assert len(desk.drawn()) == enabled


def test_a_callbacks_error_goes_to_on_error(desk):
    errors = []
    desk.app.on_error = errors.append
    desk.click(desk.add(Button("Go", on_click=lambda: 1 / 0)))
    assert [type(error) for error in errors] == [ZeroDivisionError]


def test_text_is_wanted_only_while_a_field_has_the_focus(desk):
    class Debug(Behaviour):
        def on_gui(self):
            with gui.window("Debug", position=(0, 0)):
                gui.input_text("Name", "")

    def wanted():
        for _ in range(3):
            desk.app.step()
        return desk.input.text_wanted

    desk.world.spawn(Debug())
    field = desk.add(TextField())
    assert not wanted()
    field.focus()
    assert wanted()
    field.blur()
    assert not wanted()
    desk.click((30, 45))
    assert wanted()

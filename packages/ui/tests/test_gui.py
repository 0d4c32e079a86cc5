"""Dear ImGui, driven through the engine's input."""

import gc
import weakref

import pytest
from slimgui import imgui

from ancon import App, ArgumentError, Behaviour, Key, MouseButton, Phase, StateError, vec3
from ancon_scene import Draw, Texture
from ancon_ui import Button, RectTransform, TextField, gui


class Tool(Behaviour):
    """A window with one widget, which `draw` takes the value through."""

    def __init__(self, draw, value=None):
        self.draw, self.value = draw, value

    def on_gui(self):
        with gui.window("Debug", position=(10, 10), size=(400, 300)):
            self.value = self.draw(self.value)
            self.box = (*imgui.get_item_rect_min(), *imgui.get_item_rect_max())

    def place(self, across=30):
        return self.box[0] + across, (self.box[1] + self.box[3]) / 2


@pytest.fixture
def tool(desk):
    def make(draw, value=None):
        tool = desk.world.spawn(Tool(draw, value))[Tool]
        desk.app.step()
        desk.app.step()
        return tool

    return make


def test_a_slider_keeps_its_value_exactly_until_it_is_dragged(desk, tool):
    speed = tool(lambda value: gui.slider("Speed", value, 0.0, 10.0), 0.1)
    assert speed.value == 0.1
    desk.point(speed.place())
    desk.hold()
    assert not desk.input.pressed(MouseButton.LEFT)
    desk.point((790, 590))
    desk.app.step()
    desk.let_go()
    assert speed.value == 10
    assert desk.click((790, 590))


@pytest.mark.parametrize(
    ("draw", "before", "kind"),
    [
        (lambda value: gui.slider("Lives", value, 0, 9), 9, int),
        (lambda value: gui.drag("Place", value), vec3(1, 2, 3), vec3),
        (lambda value: gui.drag("Mass", value), 1.5, float),
        (lambda value: gui.color("Tint", value), (0.0, 0.0, 0.0), tuple),
        (lambda value: gui.checkbox("A long label", value), False, bool),
    ],
)
def test_an_edit_keeps_the_type(desk, tool, draw, before, kind):
    widget = tool(draw, before)
    desk.point(widget.place(10))
    desk.hold()
    desk.point(widget.place(40))
    desk.app.step()
    desk.let_go()
    assert widget.value != before
    assert type(widget.value) is kind


def test_a_choice_among_labels_that_repeat(desk, tool):
    options = [1, "1"]
    choice = tool(lambda value: gui.choice("Mode", value, options), 1)
    x, y = choice.place()
    desk.click((x, y))
    desk.app.step()  # ImGui measures the list for a frame before it shows it.
    desk.click((x, y + 45))
    assert choice.value == "1"


def test_typing_and_the_clipboard_which_canvases_share(desk, tool):
    name = tool(lambda value: gui.input_text("Name", value), "")
    field = desk.add(TextField("é→"), RectTransform.bottom_right())
    assert desk.tap(Key.W)
    desk.click(field)
    for key in (Key.A, Key.C):
        desk.tap(Key.LEFT_CONTROL, key)
    desk.click(name.place())
    desk.type("ab")
    assert not desk.tap(Key.BACKSPACE)
    desk.tap(Key.LEFT_CONTROL, Key.V)
    assert (name.value, field.text) == ("aé→", "é→")
    for key in (Key.A, Key.X):
        desk.tap(Key.LEFT_CONTROL, key)
    desk.click(field)
    desk.tap(Key.LEFT_CONTROL, Key.V)
    assert (name.value, field.text) == ("", "é→aé→")


@pytest.mark.parametrize("frames", [0, 1, 2])
def test_what_is_typed_straight_after_the_click_is_kept(desk, tool, frames):
    name = tool(lambda value: gui.input_text("Name", value), "")
    desk.point(name.place())
    desk.input.press(MouseButton.LEFT)
    desk.input.release(MouseButton.LEFT)
    for _ in range(frames):
        desk.app.step()
    desk.type("ab")
    for _ in range(3):
        desk.app.step()
    assert name.value == "ab"


def test_a_panel_covers_a_canvas(desk, tool):
    under = desk.add(Button("Quit", on_click=desk.app.quit), RectTransform.top_left((100, -100)))
    tool(gui.text)
    desk.click(under)
    assert not desk.app.quitting


@pytest.mark.parametrize("label", ["a##b", "###", "100%s%n%s", "a\0b", "\ud800", "#"])
def test_labels_show_as_typed(tool, label):
    def draw(_):
        gui.text(label, color="#ff0")
        left, right = imgui.get_item_rect_min()[0], imgui.get_item_rect_max()[0]
        gui.button(label, key=label)
        return right - left

    button = tool(draw)
    assert button.value > 0
    assert button.box[2] - button.box[0] - 2 * imgui.get_style().frame_padding[0] == pytest.approx(button.value, abs=1)


@pytest.mark.parametrize(
    "leave_open",
    [
        lambda: None,
        lambda: imgui.begin("Other"),
        lambda: (imgui.begin_table("t", 2), imgui.push_id("a"), imgui.begin_child("c")),
        lambda: (imgui.begin_disabled(), imgui.push_style_var(imgui.StyleVar.ALPHA, 0.0), imgui.begin_group()),
        lambda: (imgui.begin_tab_bar("t"), imgui.begin_tooltip()),
    ],
)
def test_an_exception_in_a_panel_leaves_it_usable(desk, tool, leave_open, capfd):
    def fail(_):
        with gui.tree("Branch", open=True):
            leave_open()
            raise KeyError("mine")

    panel = tool(lambda value: gui.button("A button") or value, False)
    working, panel.draw = panel.draw, fail
    with pytest.raises(KeyError, match="mine"):
        desk.app.step()
    panel.draw = working
    desk.app.step()
    desk.click(panel.place())
    assert panel.value
    assert capfd.readouterr() == ("", "")


def test_gui_raises_outside_on_gui(desk):
    class Early(Behaviour):
        def update(self, dt):
            gui.text("Hello")

    desk.app.step(render=False)
    with pytest.raises(StateError, match="on_gui"):
        gui.button("Go")
    desk.world.spawn(Early())
    with pytest.raises(StateError, match="on_gui"):
        desk.app.step()


def test_bad_values_are_refused_before_imgui_sees_them(tool):
    def draw(_):
        for call in (
            lambda: gui.slider("Speed", float("nan"), 0, 1),
            lambda: gui.slider("Speed", 0, 0, 2**40),
            lambda: gui.drag("Speed", [1] * 5),
            lambda: gui.input_text("Speed", 5),
        ):
            with pytest.raises(ArgumentError, match="'Speed'"):
                call()
        gui.plot("", [])
        return True

    assert tool(draw).value


def test_a_texture_is_drawn_and_let_go_when_it_is_no_longer_shown(desk, tool):
    picture = tool(lambda value: (gui.image(value) if value else gui.separator()) or value, Texture([[1, 2]]))
    texture = weakref.ref(picture.value)
    assert texture() in [overlay.material.color_map.texture for overlay in desk.app[Draw].overlays]
    picture.value = None
    for _ in range(125):
        desk.app.step()
    gc.collect()
    assert texture() is None


def test_apps_have_a_context_each_and_write_no_files(desk, tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours = tool(lambda _: imgui.get_io().display_size)
    with App(headless=True, size=(64, 32), plugins=["ui"]) as other:
        theirs = other.world.spawn(Tool(ours.draw))[Tool]
        for app in (other, desk.app, other):
            app.step(10)
    desk.app.step(0)
    assert (ours.value, theirs.value) == ((800, 600), (64, 32))
    assert not list(tmp_path.iterdir())


def test_imgui_runs_only_in_frames_in_which_something_could_use_it(desk, tool):
    app, frames = desk.app, []

    def count(_dt):
        frames.append(imgui.get_frame_count())

    for _ in range(3):
        app.step()
    assert not app.may_call("on_gui")
    app.add_system(count, Phase.GUI, name="count", after="behaviours.on_gui", before="ui.gui_end")
    app.step()
    assert frames == [1]
    app.remove_system("count")
    assert tool(lambda _: imgui.get_frame_count()).value == 3
    assert app.may_call("on_gui")
    with pytest.raises(ArgumentError, match="on_gui"):
        app.may_call("on_gu")


def test_a_system_at_the_start_of_the_gui_phase_has_an_open_frame(desk):
    clicks = []
    desk.app.add_system(lambda _: clicks.append(gui.button("Early")), Phase.GUI, name="early", before="ui.gui_begin")
    desk.app.step()
    assert clicks == [False]

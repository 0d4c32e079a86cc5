"""Overlays under the mouse, with no Pointer and no camera."""

import pytest

from ancon import Behaviour, MouseButton
from ancon_ui import Button, Canvas, Column, Image, Panel, RectTransform, ScrollView, Slider, Text, Toggle


@pytest.fixture
def clicks():
    return []


@pytest.fixture
def button(desk, clicks):
    return desk.add(Button("Go", on_click=lambda: clicks.append("go")), size=(200, 60))


def test_a_click_fires_on_release_and_the_game_sees_none_of_it(desk, button, clicks):
    seen = []

    class Gun(Behaviour):
        def update(self, dt):
            controls = self.app.input
            seen.append(controls.action_pressed("Fire") or controls.action_down("Fire"))
            seen.append(controls.action_released("Fire"))

        fixed_update = update

    desk.world.spawn(Gun())
    desk.point(button)
    desk.hold()
    assert (button.hovered, button.held, clicks) == (True, True, [])
    desk.let_go()
    assert (button.held, clicks, any(seen)) == (False, ["go"], False)
    assert desk.click((5, 5))


def test_a_move_and_a_tap_within_the_first_frame_click(desk, button, clicks):
    desk.input.move_cursor(400, 300)
    desk.input.press(MouseButton.LEFT)
    desk.input.release(MouseButton.LEFT)
    desk.app.step(render=False)
    assert clicks == ["go"]


@pytest.mark.parametrize("leave", ["cursor", "focus", "disable", "destroy", "hide", "lock"])
def test_a_press_that_is_interrupted_is_no_click(desk, button, clicks, leave):
    desk.point(button)
    desk.hold()
    {
        "cursor": lambda: desk.point((5, 5)),
        "focus": lambda: desk.input.set_focus(False),
        "disable": lambda: setattr(button, "interactable", False),
        "destroy": button.entity.destroy,
        "hide": lambda: setattr(desk.canvas, "active", False),
        "lock": lambda: setattr(desk.input, "cursor_locked", True),
    }[leave]()
    desk.let_go()
    assert (clicks, button.held) == ([], False)


def test_a_press_that_began_in_the_game_ends_there(desk, button, clicks):
    desk.point((5, 5))
    desk.hold()
    desk.point(button)
    desk.let_go()
    assert desk.input.released(MouseButton.LEFT)
    assert not clicks


def test_what_stops_the_mouse(desk, button, clicks):
    desk.add(Image(), parent=button.entity, size=(20, 20))  # Its icon.
    desk.add(Text("A caption"), Image(blocks_pointer=False), RectTransform.fullscreen())
    faded = desk.add(Panel(), size=(50, 50), opacity=0)
    assert (desk.click(button), desk.click((5, 5)), clicks) == (False, True, ["go"])
    faded.entity[RectTransform].opacity = 1
    assert (desk.click(button), clicks) == (False, ["go"])


def test_a_turned_button_is_hit_where_it_shows(desk, button):
    button.entity[RectTransform].rotation = 45
    assert [desk.click(place) for place in ((450, 250), (450, 350))] == [False, True]


def test_a_higher_canvas_wins_and_a_modal_one_takes_everything(desk, button, clicks):
    other = desk.world.spawn(Canvas.overlay(order=-1, reference=(400, 300)))
    desk.add(Button(on_click=lambda: clicks.append("other")), parent=other, size=(10, 10))
    desk.click(button)
    other[Canvas].order = 1
    desk.click(button)
    other[Canvas].modal = True
    assert not desk.click(button, 0.1)
    assert not desk.click((5, 5))
    assert clicks == ["go", "other"]


def test_a_callback_may_clear_the_world_and_its_error_names_the_widget(desk, button):
    button.entity.name, button.on_click = "Divide", lambda: 1 / 0
    with pytest.raises(ZeroDivisionError, match="Button on the entity 'Divide'"):
        desk.click(button)
    button.on_click = desk.world.clear
    desk.click(button)
    assert not len(desk.drawn())
    assert desk.click((400, 300))


def test_a_toggle_tells_only_of_the_players_changes(desk, clicks):
    toggle = desk.add(Toggle("Music", on_change=clicks.append))
    toggle.value = True
    desk.click(toggle, 0.9)
    assert (toggle.value, clicks) == (False, [False])


def test_a_slider_follows_a_drag_past_its_ends_in_steps(desk, clicks):
    slider = desk.add(Slider(0, 0, 1, step=0.1, on_change=clicks.append), size=(426.4, 40))  # The knob travels 400.
    desk.point((323, 300))
    desk.hold()
    for place in ((324, 20), (2000, 20), (-50, 500)):
        desk.point(place)
        desk.app.step()
    assert clicks == [0.3, 1, 0]
    slider.value = 7
    assert slider.value == 1


@pytest.fixture
def view(desk, clicks):
    view = desk.add(ScrollView(), Column(spacing=50), RectTransform.top_left((0, 0), (218, 200)))
    for number in range(10):
        desk.add(Button(on_click=lambda number=number: clicks.append(number)), parent=view.entity, size=(None, 50))
    return view


def test_the_wheel_scrolls_and_what_is_clipped_cannot_be_clicked(desk, view, clicks):
    assert view.max_offset == 750
    assert desk.click((100, 225))
    desk.point((100, 40))
    desk.input.scroll(0, -1)
    desk.app.step()
    assert (view.offset, desk.input.wheel) == (72, (0, 0))
    desk.click((100, 40))
    view.offset = 1e6
    desk.click((100, 190))
    assert (view.offset, clicks) == (750, [1, 9])
    for child in view.entity.children[1:]:
        child.destroy()
    assert view.offset == 0


@pytest.mark.parametrize(("start", "end", "offset"), [((100, 90), (100, 30), 60), ((214, 10), (214, 500), 750)])
def test_the_content_and_the_bar_can_be_dragged(desk, view, start, end, offset):
    desk.point(start)
    desk.hold()
    desk.point(end)
    desk.let_go()
    assert view.offset == offset


@pytest.mark.parametrize(("moved", "offset", "heard"), [(10, 0, [1]), (40, 40, [])])
def test_a_drag_that_begins_on_a_button_scrolls_and_does_not_click(desk, view, clicks, moved, offset, heard):
    desk.point((100, 145))
    desk.hold()
    desk.point((100, 145 - moved))
    desk.app.step()
    desk.let_go()
    assert (view.offset, clicks, view.held) == (offset, heard, False)


def test_a_modal_canvas_ends_a_drag_under_it(desk):
    slider = desk.add(Slider())
    desk.point(slider)
    desk.hold()
    desk.world.spawn(Canvas.overlay(modal=True))
    desk.point(slider, 1)
    desk.app.step()
    assert (slider.value, slider.held) == (pytest.approx(0.5), False)


def test_a_hovered_widget_is_not_repainted_while_the_window_has_no_focus(desk, clicks):
    desk.point(desk.add(type("Counted", (Button,), {"paint": lambda *_: clicks.append("paint")})()))
    desk.input.set_focus(False)
    for _ in range(4):
        desk.app.step()
    assert clicks == ["paint"]


def test_a_slider_works_over_a_tiny_range(desk):
    slider = desk.add(Slider(0, 0, 1e-14))
    desk.click(slider)
    assert slider.value * 1e14 == pytest.approx(0.5)

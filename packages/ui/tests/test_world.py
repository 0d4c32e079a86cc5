"""Canvases in the world, under any Pointer; and canvases as hit testers see them."""

import math

import pytest

from ancon import BACK, FORWARD, GamepadButton, MouseButton, euler, vec3
from ancon_scene import Camera, Draw, Hit, HitTester, HitTesters, Pointer, PointerDriver, Ray
from ancon_ui import Button, Canvas, DragSource, DropTarget, Panel, RectTransform, Slider, TextField

TRIGGER = "xr/right/trigger"


class Controller(PointerDriver):
    trigger_control = TRIGGER


@pytest.fixture
def clicks():
    return []


@pytest.fixture
def board(desk):
    """A metre wide and half as tall, two metres ahead."""
    return desk.world.spawn(Canvas.world_space((1000, 500)), position=(0, 0, -2))


@pytest.fixture
def button(desk, board, clicks):
    return desk.add(Button("Go", on_click=lambda: clicks.append("go")), parent=board, size=(200, 100))


def test_a_ray_hits_through_a_turned_and_scaled_parent(desk, board):
    board.set_parent(desk.world.spawn(rotation=euler(yaw=90), scale=2))
    corner = desk.add(Panel(), RectTransform.top_right((0, 0), (100, 100)), parent=board)
    cast, ray = desk.app[HitTesters].cast, Ray(vec3(0, 0.4, -0.9), vec3(-1, 0, 0))
    hit = cast(ray)
    assert (hit.entity, hit.overlay) == (corner.entity, False)
    assert (*hit.point, *hit.normal, hit.distance) == pytest.approx((-4, 0.4, -0.9, 1, 0, 0, 4), abs=1e-5)
    assert cast(Ray(vec3(0, 0.4, 0.9), ray.direction)) is None
    assert cast(ray, 3.9) is cast(ray, layers=[]) is cast(Ray(ray.origin, -ray.direction)) is None
    desk.app.step()
    top_right = desk.app[Draw].meshes[0].matrices[0] @ (1, 0, 0, 1)  # With half a unit for the edge to fade in.
    assert top_right == pytest.approx((-4, 0.501, -1.001, 1), abs=1e-4)
    board.transform.scale = 0
    assert cast(ray) is None


def test_an_overlay_wins_for_a_cursor_only(desk, button):
    panel, cast, ray = desk.add(Panel(), size=(10, 10)), desk.app[HitTesters].cast, Ray(vec3(), FORWARD)
    assert cast(ray, screen=(400, 300))[:2] == (panel.entity, (400, 300, 0))
    assert cast(ray, screen=(5, 5)).entity is cast(ray).entity is button.entity


def test_the_mouse_works_it_through_a_pointer_unless_an_overlay_is_in_the_way(desk, button, clicks):
    pointer = desk.world.spawn(Camera.perspective(), Pointer())[Pointer]
    assert (desk.click((400, 300)), desk.click((5, 5)), clicks) == (False, True, ["go"])
    desk.add(Panel(), size=(10, 10))
    desk.point((400, 300))
    desk.hold()
    assert (pointer.sample().hit.overlay, pointer.sample().pressed) == (True, False)
    desk.let_go()
    desk.input.cursor_locked = True  # The crosshair passes overlays by.
    assert (desk.tap(MouseButton.LEFT), clicks) == (False, ["go", "go"])


def test_a_controller_clicks_and_its_trigger_does_not_reach_the_game(desk, button, clicks):
    hand = desk.world.spawn(Controller(), Pointer())
    assert (desk.tap(TRIGGER), clicks) == (False, ["go"])
    hand.transform.rotation = euler(yaw=40)
    assert (desk.tap(TRIGGER), clicks, button.hovered) == (True, ["go"], False)


def test_a_gaze_clicks_once_by_dwelling(desk, button, clicks):
    desk.world.spawn(PointerDriver(), Pointer(dwell_seconds=0.5))
    assert [desk.app.step(0.25) or len(clicks) for _ in range(6)] == [0, 0, 1, 1, 1, 1]


def test_what_stands_in_front_blocks_it(desk, button, clicks):
    class Wall(HitTester):
        def hit(self, query):
            return Hit(desk.canvas, query.ray.at(1), BACK, 1)

    desk.app[HitTesters].add(Wall())
    desk.world.spawn(Controller(), Pointer())
    assert (desk.tap(TRIGGER), clicks) == (True, [])


def test_a_drag_goes_on_off_the_canvas_and_ends_with_its_pointer(desk, board):
    slider = desk.add(Slider(), parent=board, size=(826.4, 50))  # The knob travels 0.8 m.
    hand = desk.world.spawn(Controller(), Pointer())
    desk.hold(TRIGGER)
    hand.transform.position, hand.transform.rotation = (0, 3, 0), euler(yaw=-math.degrees(math.atan(0.1)))
    desk.app.step()
    assert (slider.value, slider.held) == (pytest.approx(0.75, abs=1e-4), True)
    hand.destroy()
    desk.app.step()
    assert not slider.held


def test_two_pointers_hover_apart(desk, button):
    hands = [desk.world.spawn(Controller(), Pointer()) for _ in range(2)]
    states = []
    for hand in hands:
        desk.app.step()
        states.append(button.hovered)
        hand.active = False
    desk.app.step()
    assert [*states, button.hovered] == [True, True, False]


def test_a_pointer_that_hits_nothing_leaves_a_menus_focus_alone(desk, board, clicks):
    desk.world.spawn(Pointer(control=GamepadButton.A))
    desk.add(Button(on_click=lambda: clicks.append("menu"))).focus()
    desk.tap(GamepadButton.A)
    assert clicks == ["menu"]


def pull(desk, hand, x, y, *changes):
    """Aim at a place on the board, in its units from its middle."""
    hand.transform.position = x / 1000, y / 1000, 0
    desk.app.step()
    for change in changes or (desk.hold, desk.let_go):
        change(TRIGGER)


def test_a_controller_gets_a_keyboard_which_may_hang_off_the_canvas(desk, board):
    for _ in range(5):  # So many that rays are first tried against their outlines.
        desk.world.spawn(Canvas.world_space((9, 9)), position=(9, 0, 0))
    hand = desk.world.spawn(Controller(), Pointer())
    field = desk.add(TextField(), RectTransform.bottom_left(size=(200, 48)), parent=board)
    pull(desk, hand, -400, -230)
    assert field.keyboard_shown
    pull(desk, hand, -500 + 2.65 * 45.6, -256 - 1.65 * 45.6)
    assert field.text == "e"


def test_a_controller_drags_and_drops(desk, board, clicks):
    hand = desk.world.spawn(Controller(), Pointer())
    desk.add(DragSource("gem"), parent=board, size=(100, 100))
    desk.add(DropTarget(clicks.append), parent=board, size=(100, 100), position=(300, 0))
    pull(desk, hand, 0, 0, desk.hold)
    pull(desk, hand, 300, 0, desk.let_go)
    assert clicks == ["gem"]

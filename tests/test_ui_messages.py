"""Pointer messages on overlay elements."""

import pytest

from ancon import App, Behaviour, MouseButton
from ancon_scene import Camera, Mesh, MeshRenderer, Pointer
from ancon_ui import Button, Canvas, Image, RectTransform


class Log(Behaviour):
    def __init__(self, heard):
        self.heard = heard

    def note(self, event):
        self.heard.append((event.kind, self.entity.name, event.point.x, event.delta.x))

    on_pointer_enter = on_pointer_exit = on_pointer_down = on_pointer_up = on_pointer_click = note
    on_drag_start = on_drag = on_drag_end = note


@pytest.fixture
def app():
    with App(headless=True, size=(400, 100), plugins=["ui", "interact"]) as app:
        app.world.spawn(Camera.perspective(), Pointer())
        app.world.spawn("Canvas", Canvas.overlay(), layer="UI")
        app.input.move_cursor(50, 50)
        yield app


def element(app, x, *components):
    return app.world.spawn(
        str(x), RectTransform.top_left((x, 0), (100, 100)), *components, parent=app.world.find("Canvas")
    )


def press(app, *path):
    app.input.press(MouseButton.LEFT)
    app.step()
    assert not app.input.pressed(MouseButton.LEFT)
    for x in path:
        app.input.move_cursor(x, 50)
        app.step()
    app.input.release(MouseButton.LEFT)
    app.step()


@pytest.mark.parametrize("kind", [Image, Button])
def test_an_element_hears_clicks_and_drags_in_pixels(app, kind):
    heard = []
    element(app, 0, kind(), Log(heard))
    other = element(app, 200, kind())
    press(app)
    assert [kind for kind, *_ in heard] == ["enter", "down", "up", "click"]
    heard.clear()
    press(app, 150, 250)
    assert [(kind, x, by) for kind, _, x, by in heard if "drag" in kind] == [
        ("drag_start", 50, 0),
        ("drag", 150, 100),
        ("drag", 250, 100),
        ("drag_end", 250, 0),
    ]
    assert app.world.single(Pointer).sample().hit.entity is other


def test_the_world_behind_hears_no_press_even_from_a_pointer_that_misses_the_canvas(app):
    heard = []
    app.world.spawn("Wall", MeshRenderer(Mesh.cube()), Log(heard), position=(0, 0, -3), scale=(99, 99, 1))
    element(app, 0, Image(), Log([]))
    press(app, 250)
    app.input.move_cursor(50, 50)
    app.world.single(Pointer).layers = app.world.find("Wall").layer
    press(app)
    assert {kind for kind, *_ in heard} - {"exit"} == {"enter"}


def test_a_pointer_sees_no_press_on_an_element_that_does_not_listen(app):
    element(app, 0, Button())
    app.input.press(MouseButton.LEFT)
    app.step()
    assert not app.world.single(Pointer).sample().pressed

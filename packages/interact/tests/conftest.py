import pytest

from ancon import App, MouseButton
from ancon_scene import Camera, Pointer


@pytest.fixture
def app():
    with App(headless=True, size=(800, 600), plugins=["interact"]) as app:
        yield app


class Mouse:
    """Points at places in the world through a camera."""

    def __init__(self, app):
        self.app = app
        self.eye = app.world.spawn("Eye", Camera.perspective(), Pointer(), position=(0, 0, 10))

    def look_from(self, *position):
        self.eye.transform.position = position
        self.eye.transform.look_at((0, 0, 0))

    def to(self, point):
        self.app.input.move_cursor(*self.eye[Camera].world_to_screen(point).xy)
        self.app.step()

    def down(self):
        self.app.input.press(MouseButton.LEFT)
        self.app.step()

    def up(self):
        self.app.input.release(MouseButton.LEFT)
        self.app.step()

    def drag(self, start, *path):
        self.to(start)
        self.down()
        for point in path:
            self.to(point)
        self.up()


@pytest.fixture
def mouse(app):
    return Mouse(app)

"""The panel, driven with the mouse and keys as a user would. It needs no renderer."""

from dataclasses import dataclass
from typing import NamedTuple

import pytest
from slimgui import imgui

from ancon import App, Behaviour, Key, MouseButton, euler, quat, vec3
from ancon_profiler import Profiler
from ancon_scene import Camera, Light, Mesh, MeshRenderer, StandardMaterial


@dataclass
class Engine(Behaviour):
    power: float = 1
    label: str = "100% ##fast"
    huge: int = 10**30
    cargo: tuple = ("a", None)
    lost = property(lambda self: quat(float("nan"), 0, 0, 0), lambda self, value: None)

    @property
    def broken(self):
        raise KeyError

    @broken.setter
    def broken(self, value):
        pass


class User:
    """Finds widgets by their labels, by listening to what the panel asks of ImGui."""

    def __init__(self, app, monkeypatch):
        self.app, self.places = app, {}
        for name in ("tree_node", "drag_float", "drag_float3", "checkbox", "input_text_with_hint"):
            monkeypatch.setattr(imgui, name, self._spy(getattr(imgui, name)))
        self.tap(Key.F3)

    def _spy(self, widget):
        def spy(label, *arguments, **options):
            result = widget(label, *arguments, **options)
            self.places[label.partition("##")[0] or "filter"] = imgui.get_item_rect_min()
            return result

        return spy

    def wait(self, frames=2):
        for _ in range(frames):
            self.places.clear()
            self.app.step()

    def tap(self, control):
        self.app.input.press(control)
        self.wait()
        self.app.input.release(control)
        self.wait()

    def point(self, where, across=30):
        x, y = (self.places[where][0] + across, self.places[where][1] + 7) if isinstance(where, str) else where
        self.app.input.move_cursor(x, y)
        self.wait()
        return x, y

    def click(self, where, across=30):
        self.point(where, across)
        self.tap(MouseButton.LEFT)

    def drag(self, where, by):
        x, y = self.point(where)
        self.app.input.press(MouseButton.LEFT)
        self.wait()
        for part in (0.2, 0.6, 1):
            self.point((x + by * part, y))
        self.app.input.release(MouseButton.LEFT)
        self.wait()


@pytest.fixture
def app():
    with App(headless=True, size=(1280, 1400), plugins=["ui", "interact", "profiler"]) as app:
        app.world.spawn("Eye", Camera.perspective(), position=(0, 0, 5))
        app.world.spawn("Ship", Engine(), MeshRenderer(Mesh.cube(), StandardMaterial()), rotation=euler(10, 20, 30))
        yield app


@pytest.fixture
def user(app, monkeypatch):
    return User(app, monkeypatch)


def test_a_click_selects_the_gizmo_moves_and_closing_leaves_nothing_behind(app, user):
    ship, rotation = app.world.find("Ship"), app.world.find("Ship").transform.rotation
    assert app[Profiler].enabled
    assert "power" not in user.places
    user.click((640, 700))
    assert "power" in user.places
    user.drag((640 + 200, 700), 100)
    assert ship.transform.position.to_tuple() == pytest.approx((100 / 700 * 5 * 3**-0.5, 0, 0), abs=1e-3)
    assert (ship.transform.rotation, ship[Engine]) == (rotation, Engine())
    user.tap(Key.F3)
    assert ([entity.name for entity in app.world.find_all()], app.tracer) == (["Eye", "Ship"], None)


def test_the_inspector_edits_fields_and_survives_a_refused_value_and_a_destroyed_entity(app, user):
    ship = app.world.find("Ship")
    user.click("Ship")
    user.drag("power", 100)
    assert ship[Engine].power == pytest.approx(3, abs=0.5)
    user.click("cast_shadows", across=5)
    assert not ship[MeshRenderer].cast_shadows
    forward = ship.transform.forward
    user.drag("rotation", 40)
    assert ship.transform.forward.y > forward.y + 0.2
    assert ship.transform.forward.x / ship.transform.forward.z == pytest.approx(forward.x / forward.z, abs=1e-3)
    lamp = app.world.spawn("Lamp", Light.point(intensity=0.1))
    user.wait()
    user.click("Lamp")
    user.drag("intensity", -200)
    assert lamp[Light].intensity >= 0
    lamp.destroy()
    user.wait()
    assert "intensity" not in user.places


def test_the_hierarchy_folds_filters_and_touches_only_what_is_in_view(app, user):
    app.world.spawn("Cabin", parent=app.world.spawn("Deck", parent=app.world.find("Ship")))
    app.world.spawn_many(9000)
    app.world.spawn("Last cabin")
    user.wait()
    assert "Deck" not in user.places
    assert len(user.places) < 60
    user.click("Ship", across=8)
    user.click("Deck", across=8)
    assert user.places["Ship"][0] < user.places["Deck"][0] < user.places["Cabin"][0]
    user.click("filter")
    app.input.type_text("CABIN")
    user.wait(10)
    assert [name for name in user.places if name[0] in "CDELS" and name != "Counts"] == ["Cabin", "Last cabin"]


def test_in_a_split_screen_a_click_selects_and_drags_in_its_own_half(app, user):
    app.world.find("Eye")[Camera].viewport = (0, 0, 1, 0.6)
    app.world.spawn("Second", Camera.orthographic(5.6, viewport=(0, 0.6, 1, 0.4)), position=(50, 0, 5))
    buoy = app.world.spawn("Buoy", Engine(), MeshRenderer(Mesh.cube()), position=(50, 0, 0))
    user.click((640, 1120))
    assert "power" in user.places
    user.drag((640 + 50, 1120), 100)
    assert buoy.transform.position.to_tuple() == pytest.approx((51, 0, 0), abs=1e-3)


def test_an_edit_keeps_a_values_type_and_survives_any_refusal(app, user):
    class Spot(NamedTuple):
        x: float
        y: float
        z: float

    class Crane(Behaviour):
        load = property(lambda self: 1.0, lambda self, value: {}[value])

        def __init__(self):
            self.spot, self.aim = Spot(0.0, 2.0, 3.0), vec3()

    crane = app.world.spawn("Crane", Crane())[Crane]
    user.wait()
    user.click("Crane")
    for name in ("load", "spot", "aim"):
        user.drag(name, 100)
    assert min(crane.spot.x, crane.aim.x) > 1

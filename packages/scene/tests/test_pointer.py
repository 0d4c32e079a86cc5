import pytest

from ancon import App, MouseButton, euler, vec3
from ancon_scene import Camera, Hit, HitTester, HitTesters, Pointer, PointerDriver


class Wand(PointerDriver):
    driving = tracked = True
    trigger_control = "wand/trigger"


class Wall(HitTester):
    """Is hit by any ray that goes towards -Z, 5 m along it."""

    def __init__(self, entity):
        self.entity, self.queries = entity, []

    def hit(self, query):
        self.queries.append(query)
        return Hit(self.entity, query.ray.at(5), vec3(0, 0, 1), 5) if query.ray.direction.z < 0 else None


@pytest.fixture
def app():
    with App(headless=True, size=(200, 100), plugins=[]) as app:
        app.wall = Wall(app.world.spawn("Wall"))
        app[HitTesters].add(app.wall)
        yield app


def edges(pointer, dt=1 / 60):
    pointer.app.step(dt)
    sample = pointer.sample()
    return [name for name in ("pressed", "down", "released") if getattr(sample, name)]


def test_under_a_camera_it_follows_the_cursor_and_the_left_button(app):
    camera = app.world.spawn(Camera.perspective(fov=90, viewport=(0.5, 0, 0.5, 1), culling_mask="Seen"))
    pointer = app.world.spawn(Pointer(max_distance=9), parent=camera)[Pointer]
    app.input.move_cursor(150, 0)
    app.input.press(MouseButton.LEFT)
    assert edges(pointer) == ["pressed", "down"]
    assert pointer.sample().aim.ray.direction.to_tuple() == pytest.approx((0, 0.5**0.5, -(0.5**0.5)), abs=1e-5)
    assert [(q.screen, q.max_distance, "Default" in q.layers) for q in app.wall.queries] == [((150, 0), 9, False)]
    app.input.move_cursor(10, 0)
    assert edges(pointer) == ["down"]
    app.input.release(MouseButton.LEFT)
    assert edges(pointer) == ["released"]
    assert pointer.aim() is None
    app.input.cursor_locked = True
    assert pointer.aim().ray.direction == (0, 0, -1)


def test_an_outer_driver_wins_over_the_camera_while_it_drives(app):
    rig = app.world.spawn(Wand(), position=(1, 2, 3), rotation=euler(yaw=90))
    pointer = app.world.spawn(Camera(), Pointer(), parent=rig)[Pointer]
    ray, screen, control = pointer.aim()
    assert (*ray.origin, *ray.direction) == pytest.approx((1, 2, 3, -1, 0, 0), abs=1e-6)
    assert (screen, control) == (None, "wand/trigger")
    rig[Wand].driving = False
    assert pointer.aim().control == MouseButton.LEFT


def test_losing_tracking_releases_and_a_trigger_held_since_does_not_press_again(app):
    entity = app.world.spawn(Wand(), Pointer())
    app.input.press("wand/trigger")
    assert edges(entity[Pointer]) == ["pressed", "down"]
    entity[Wand].tracked = False
    assert edges(entity[Pointer]) == ["released"]
    entity[Wand].tracked = True
    assert edges(entity[Pointer]) == []


def test_on_demand_it_casts_when_pressed_or_asked(app):
    pointer = app.world.spawn(Wand(), Pointer(mode="on_demand"))[Pointer]
    edges(pointer)
    assert (pointer.sample().cast, app.wall.queries) == (False, [])
    pointer.request_cast()
    edges(pointer)
    assert pointer.sample().hit.entity.name == "Wall"
    edges(pointer)
    app.input.press("wand/trigger")
    app.input.release("wand/trigger")
    assert edges(pointer) == ["pressed", "released"]
    assert len(app.wall.queries) == 2


def test_a_gaze_clicks_once_after_dwelling_and_again_after_looking_away(app):
    head = app.world.spawn(PointerDriver(), Pointer(dwell_seconds=0.3))
    for _ in range(2):
        assert [edges(head[Pointer], 0.1) for _ in range(6)] == [[], [], [], ["pressed", "released"], [], []]
        head.transform.rotation = euler(yaw=180)
        edges(head[Pointer])
        head.transform.rotation = euler()


@pytest.mark.parametrize(("height", "reach"), [(None, 10 * 2**0.5), (5, 10)])
def test_a_cursor_reaches_no_further_than_its_camera_sees(app, height, reach):
    eye = app.world.spawn(Camera(fov=90, height=height, near=1, far=11), Pointer(), rotation=euler(yaw=30))
    app.input.move_cursor(100, 0)
    edges(eye[Pointer])
    assert app.wall.queries[0].max_distance == pytest.approx(reach, rel=1e-4)


def test_an_inset_hides_what_is_under_it_from_the_cursor(app):
    pointer = app.world.spawn(Camera(), Pointer())[Pointer]
    inset = app.world.spawn(Camera(viewport=(0, 0, 0.25, 0.25), priority=1))[Camera]
    assert pointer.aim() is None
    inset.clear = "depth"
    assert pointer.aim().screen == (0, 0)

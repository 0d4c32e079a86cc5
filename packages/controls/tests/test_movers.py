import pytest
from pyglm import glm

from ancon import App, ArgumentError, Behaviour, ComponentError, GamepadAxis, Key, MouseButton, euler
from ancon_controls import FirstPersonMover, FollowCamera, Mover, ThirdPersonMover
from ancon_physics import CharacterController, Collider, PhysicsSettings, RigidBody
from ancon_scene import Camera

STANDING = 0.905


class Log(Behaviour):
    def __init__(self):
        self.heard = []

    def on_jump(self):
        self.heard.append("jump")

    def on_land(self, speed):
        self.heard.append(speed)


@pytest.fixture
def stand(app, world):
    def spawn(mover, *others, position=(0, STANDING, 0), **pose):
        world.spawn(mover, *others, position=position, **pose)
        app.step(3 / 60)
        return mover

    return spawn


@pytest.mark.parametrize("fixed_rate", [30, 120])
def test_a_jump_is_as_high_as_asked_at_any_rate(app, floor, stand, record, fixed_rate):
    app.time.fixed_delta = 1 / fixed_rate
    log = Log()
    mover = stand(Mover(jump_height=2), log)
    mover.jump()
    assert max(record(1.1, lambda: mover.transform.position.y)) == pytest.approx(STANDING + 2, abs=0.01)
    assert log.heard == ["jump", pytest.approx((2 * 20 * 2) ** 0.5, abs=0.7)]
    assert mover.grounded


def test_it_cannot_jump_twice_but_a_press_just_before_landing_counts(app, floor, stand):
    log = Log()
    mover = stand(Mover(), log)
    for seconds in (0.05, 0.55, 0.3):  # A jump lasts 0.69 s.
        mover.jump()
        app.step(seconds)
    assert [one == "jump" for one in log.heard] == [True, False, True]


@pytest.mark.parametrize(("late", "jumps"), [(0.05, True), (0.2, False)])
def test_it_can_jump_just_past_an_edge(app, block, stand, late, jumps):
    block((0, -0.5, 0), (2, 1, 2))
    mover = stand(Mover())
    mover.direction = (1, 0, 0)
    while mover.grounded:
        app.step(1 / 60)
    app.step(late)
    mover.jump()
    app.step(1 / 60)
    assert (mover.velocity.y > 0) == jumps


def test_a_ceiling_ends_a_jump(floor, block, stand, record):
    block((0, 2.5, 0), (4, 1, 4))
    mover = stand(Mover())
    mover.jump()
    assert record(0.25, lambda: mover.grounded)[-1]


@pytest.mark.parametrize(("degrees", "climbs"), [(30, True), (60, False)])
def test_it_climbs_only_gentle_slopes_and_stands_still_on_them(app, world, floor, stand, degrees, climbs):
    ramp = RigidBody.static(Collider.cube(40, 1, 9, offset=(20, -0.5, 0)))
    world.spawn(ramp, position=(1, 0, 0), rotation=euler(roll=degrees))
    mover = stand(Mover())
    mover.direction = (1, 0, 0)
    app.step(1)
    mover.direction = (0, 0, 0)
    app.step(0.3)
    place = mover.transform.position
    app.step(0.3)
    assert (place.y > 2) == climbs
    assert glm.distance(mover.transform.position, place) < 1e-3


def test_it_slides_along_a_wall_and_pushes_a_crate(app, floor, block, stand):
    block((0, 1, -1), (40, 2, 1))
    crate = block((2, 0.5, 5), (1, 1, 1), RigidBody.dynamic)
    slider, pusher = stand(Mover()), stand(Mover(), position=(0, STANDING, 5))
    slider.direction, pusher.direction = (1, 0, -1), (1, 0, 0)
    app.step(1)
    assert tuple(slider.velocity) == pytest.approx((5 / 2**0.5, 0, 0), abs=0.1)
    assert crate.transform.position.x > 5


def test_it_jumps_on_a_moving_platform_and_lands_where_it_stood(app, block, stand):
    platform = block((0, -0.5, 0), (3, 1, 3), RigidBody.kinematic)
    mover = stand(Mover())
    platform[RigidBody].velocity = (4, 1, 0)
    app.step(0.2)
    mover.jump()
    app.step(1)
    assert mover.grounded
    assert mover.transform.position.x == pytest.approx(platform.transform.position.x, abs=0.1)


def test_it_turns_with_a_turntable(app, block, stand):
    table = block((0, -0.5, 0), (6, 1, 6), RigidBody.kinematic)
    mover = stand(Mover(), position=(2, STANDING, 0))
    table[RigidBody].angular_velocity = (0, 90, 0)
    app.step(1)
    assert tuple(mover.transform.position) == pytest.approx((0, STANDING, -2), abs=0.05)
    assert tuple(mover.transform.forward) == pytest.approx((-1, 0, 0), abs=0.05)


def test_it_keeps_a_controller_that_it_is_given(floor, stand):
    own = CharacterController(height=1, planar=True)
    assert stand(Mover(), own).entity.get_all(CharacterController) == [own]


def test_first_person_looks_walks_and_sprints(app, world, floor, stand):
    player = stand(FirstPersonMover())
    eyes = world.spawn(Camera.perspective(70), parent=player.entity, position=(0, 0.7, 0))
    for cursor in ((0, 0), (600, -200)):
        app.input.move_cursor(*cursor)
        app.step()
    assert tuple(eyes.transform.forward) == pytest.approx((0.75**0.5, 0.5, 0), abs=1e-4)
    assert tuple(player.transform.up) == pytest.approx((0, 1, 0))
    for key, speed in ((Key.W, 5), (Key.LEFT_SHIFT, 8)):
        app.input.press(key)
        app.step(0.3)
        assert tuple(player.velocity) == pytest.approx((speed, 0, 0), abs=1e-3)
    app.input.move_cursor(600, -5000)
    player.reads_input = False
    app.step(0.3)
    assert (eyes.transform.forward.y, glm.length(player.velocity)) == pytest.approx((0.5, 0), abs=1e-4)


def test_escape_frees_the_cursor_and_a_click_locks_it(app, floor, stand):
    stand(FirstPersonMover())
    seen = [app.input.cursor_locked]
    for control in (Key.ESCAPE, MouseButton.LEFT):
        app.input.press(control)
        app.step()
        seen.append(app.input.cursor_locked)
    assert seen == [True, False, True]


def test_first_person_glides_between_fixed_steps_while_it_turns():
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(interpolate=True)]) as app:
        app.world.spawn(RigidBody.static(Collider.cube(99, 2, 99)), position=(0, -1, 0))
        pose = app.world.spawn(FirstPersonMover(), position=(0, STANDING, 0)).transform
        app.input.press(Key.W)
        app.input.set_control(GamepadAxis.RIGHT_X, 0.4)
        places = [(app.step(1 / 144), pose.position)[1] for _ in range(100)][50:]
        assert list(map(glm.distance, places, places[1:])) == pytest.approx([5 / 144] * 49, rel=0.02)


def test_third_person_goes_as_its_camera_sees_and_faces_that_way(app, world, floor, stand):
    player = stand(ThirdPersonMover())
    world.spawn("Minimap", Camera.perspective(60))
    world.spawn(Camera.perspective(60), FollowCamera(player.entity, yaw=90))
    app.step()
    app.input.press(Key.D)
    app.input.press(Key.S)
    for _ in range(30):
        app.step()
    way = (0.5**0.5, 0, -(0.5**0.5))
    assert tuple(player.velocity / 5) == pytest.approx(way, abs=1e-3)
    assert tuple(player.transform.forward) == pytest.approx(way, abs=1e-3)


def test_bad_settings_are_refused(world):
    with pytest.raises(ComponentError, match="Camera on a child"):
        world.spawn(FirstPersonMover(), Camera.perspective(60))
    with pytest.raises(ArgumentError, match="jump_height"):
        FirstPersonMover(jump_height=-1)
    with pytest.raises(ArgumentError, match="camera must be an Entity"):
        ThirdPersonMover(camera=Camera.perspective(60))

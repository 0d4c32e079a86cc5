import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import AnconError, App, Behaviour, StateError, euler, require, vec3
from ancon_physics import CharacterController, Collider, CollisionFlags, Joint, Physics, PhysicsSettings, RigidBody
from ancon_scene import Mesh

DT = 1 / 60


def block(world, position, size, **options):
    return world.spawn("Block", RigidBody.static(Collider.cube(*size)), position=position, **options)


def ramp(world, degrees):
    """Rises along +X from x = 2."""
    collider = Collider.cube(40, 1, 20, offset=(20, -0.5, 0))
    return world.spawn("Ramp", RigidBody.static(collider), position=(2, 0, 0), rotation=euler(roll=degrees))


def stairs(world, rise, tread, count, collider=None):
    for step in range(count):
        body = RigidBody.static(collider or Collider.cube())
        world.spawn(body, position=(12 + step * tread, rise * (step + 0.5), 0), scale=(20, rise, 4))


def player(world, position=(0, 0.91, 0), **options):
    character = world.spawn("Player", CharacterController(**options), position=position)[CharacterController]
    character.move((0, -0.02, 0))
    return character


def walk(character, velocity, seconds, dt=DT, down=3):
    return [character.move(vec3(velocity[0], -down, velocity[1]) * dt) for _ in range(round(seconds / dt))]


def feet(character):
    return character.transform.position - vec3(0, 0.9, 0)


GROUNDS = {
    "cube": lambda world: block(world, (0, -1, 0), (100, 2, 100)),
    "vast cube": lambda world: block(world, (0, -0.5, 0), (2000, 1, 2000)),
    "tiles": lambda world: [block(world, (x, -0.5, z), (1, 1, 1)) for x in range(-1, 22) for z in range(-1, 9)],
    "trimesh": lambda world: world.spawn(RigidBody.static(Collider.trimesh(Mesh.plane(segments=100))), scale=50),
    "two triangles": lambda world: world.spawn(RigidBody.static(Collider.trimesh(Mesh.plane())), scale=1000),
    "heightfield": lambda world: world.spawn(RigidBody.static(Collider.heightfield(np.zeros((65, 65)), 50, 50))),
}


@pytest.mark.parametrize("down", [0, 60])
@pytest.mark.parametrize("ground", GROUNDS)
def test_it_keeps_an_even_speed_on_flat_ground_however_hard_it_is_pushed_down(world, ground, down):
    GROUNDS[ground](world)
    character = player(world)
    moves = walk(character, (4, 1.5), 5, down=down)
    assert all(move.grounded and move.flags == CollisionFlags.BELOW for move in moves)
    assert np.abs(np.array([move.velocity.xz for move in moves]) - (4, 1.5)).max() < 0.02
    assert max(abs(move.delta.y) for move in moves) < 0.004
    assert feet(character).y == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("yaw", [0, 37])
@pytest.mark.parametrize("wall", [Collider.cube(), Collider.trimesh(Mesh.cube())], ids=["cube", "trimesh"])
def test_it_slides_along_a_wall_of_many_blocks_at_an_even_speed(world, floor, wall, yaw):
    turn = euler(yaw=yaw)
    for x in range(-2, 24, 2):
        world.spawn(RigidBody.static(wall), position=turn * vec3(x, 1.5, 1), rotation=turn, scale=(2, 3, 1))
    character = player(world)
    push = turn * vec3(4, 0, 3)
    moves = walk(character, (push.x, push.z), 5)[10:]
    assert all(move.grounded and CollisionFlags.SIDES in move.flags for move in moves)
    along = turn * vec3(1, 0, 0)
    assert [np.dot(move.velocity, along) for move in moves] == pytest.approx([4] * len(moves), abs=0.1)
    assert tuple(euler(yaw=-yaw) * feet(character)) == pytest.approx((20, 0, 0.2), abs=0.03)


@pytest.mark.parametrize("angle", [30, 90, 150])
def test_it_comes_to_rest_in_a_corner(world, floor, angle):
    for side in (1, -1):
        wall = RigidBody.static(Collider.cube(20, 4, 1, offset=(-8, 0, side / 2)))
        world.spawn(wall, position=(4, 2, 0), rotation=euler(yaw=side * angle / 2))
    character = player(world, (0, 0.91, 0.1))
    moves = walk(character, (4, 0), 3)
    assert feet(character).x == pytest.approx(4 - 0.305 / math.sin(math.radians(angle / 2)), abs=0.03)
    assert max(np.linalg.norm(move.delta) for move in moves[-30:]) < 0.003


@pytest.mark.parametrize("degrees", [10, 30, 48])
def test_it_walks_up_and_down_gentle_slopes_and_stands_still_on_them(world, floor, degrees):
    ramp(world, degrees)
    character = player(world)
    moves = walk(character, (4, 0), 2)
    rest = 0.3 / math.cos(math.radians(degrees)) - 0.3
    assert tuple(feet(character)) == pytest.approx((8, 6 * math.tan(math.radians(degrees)) + rest, 0), abs=0.03)
    start = feet(character)
    moves += walk(character, (0, 0), 1, down=20)
    assert tuple(feet(character)) == pytest.approx(tuple(start), abs=0.003)
    moves += walk(character, (-8, 0), 1, down=0)
    assert tuple(feet(character)) == pytest.approx((0, 0, 0), abs=0.03)
    assert all(move.grounded for move in moves)


@pytest.mark.parametrize("speed", [0.2, 4, 15])
@pytest.mark.parametrize("degrees", [53, 75])
def test_it_cannot_climb_a_steep_slope(world, floor, degrees, speed):
    ramp(world, degrees)
    character = player(world, (1.6, 0.91, 0))
    moves = walk(character, (speed, speed / 10), 3)
    assert feet(character).y < 0.02
    assert all(move.grounded for move in moves)
    assert moves[-1].flags == CollisionFlags.SIDES | CollisionFlags.BELOW


def test_it_slides_down_a_steep_slope(world, floor):
    ramp(world, 60)
    character = player(world, (4, 4.8, 0))
    moves = walk(character, (0, 0), 3)
    assert not moves[30].grounded
    assert moves[-1].grounded
    assert feet(character).y == pytest.approx(0, abs=0.02)


def test_wedged_between_steep_slopes_it_is_grounded(world):
    for side in (1, -1):
        block(world, (0, 0, 0), (20, 0.1, 20), rotation=euler(roll=60 * side))
    assert walk(player(world, (0, 2, 0)), (0, 0), 1)[-1].grounded


@pytest.mark.parametrize(("speed", "dt"), [(1, 1 / 240), (3, 1 / 60), (8, 1 / 30)])
@pytest.mark.parametrize(("rise", "tread"), [(0.2, 0.25), (0.3, 0.4)])
@pytest.mark.parametrize("collider", [None, Collider.trimesh(Mesh.cube())], ids=["cube", "trimesh"])
def test_it_takes_stairs_at_full_speed_both_ways(world, floor, collider, rise, tread, speed, dt):
    stairs(world, rise, tread, 4, collider)
    character = player(world, (1.5, 0.91, 0))
    moves = walk(character, (speed, 0), 2.4 / speed, dt)
    assert tuple(feet(character)) == pytest.approx((3.9, 4 * rise, 0), abs=0.1)
    moves += walk(character, (-speed, 0), 2.4 / speed, dt, down=0.5)
    assert tuple(feet(character)) == pytest.approx((1.5, 0, 0), abs=0.1)
    assert all(move.grounded for move in moves)


@pytest.mark.parametrize(("rise", "limit", "climbs"), [(0.35, 0.3, False), (0.15, 0, False), (0.55, 0.6, True)])
def test_step_height_decides_which_ledges_it_climbs(world, floor, rise, limit, climbs):
    stairs(world, rise, 1, 1)
    character = player(world, step_height=limit)
    walk(character, (3, 0), 1.5)
    assert feet(character).y == pytest.approx(rise * climbs, abs=0.01)


def test_it_does_not_step_up_under_a_low_ceiling(world, floor):
    stairs(world, 0.25, 1, 1)
    block(world, (0, 2.4, 0), (20, 1, 20))
    character = player(world)
    walk(character, (3, 0), 2)
    assert feet(character).x < 2
    assert feet(character).y < 0.11


def test_a_jump_leaves_the_ground_and_meets_the_ceiling(world, floor):
    ceiling = block(world, (0, 3, 0), (10, 1, 10))
    character = player(world)
    assert character.move((0, 0.1, 0))[:2] == (False, CollisionFlags.NONE)
    move = character.move((0, 5, 0))
    assert (move.flags, move.hits[0].entity, character.grounded) == (CollisionFlags.ABOVE, ceiling, False)
    assert feet(character).y == pytest.approx(0.7, abs=0.01)


def test_it_walks_off_a_cliff_and_is_not_snapped_down_it(world, floor):
    block(world, (0, 1, 0), (2, 2, 2))
    character = player(world, (0, 2.91, 0))
    moves = walk(character, (3, 0), 1, down=0)
    assert not moves[-1].grounded
    assert feet(character).y > 1.6


def test_no_speed_takes_it_through_a_thin_wall(world, floor):
    world.spawn(RigidBody.static(Collider.trimesh(Mesh.quad())), position=(0, 0, -5), scale=20)
    assert player(world).move((0, 0, -1000)).delta.z == pytest.approx(-4.7, abs=0.01)


def test_it_comes_out_of_the_floor_and_is_pushed_by_a_kinematic_wall(app, world, floor):
    character = player(world, (0, 0.7, 0))
    assert feet(character).y == pytest.approx(0, abs=0.01)
    world.spawn(RigidBody.kinematic(Collider.cube(1, 4, 4), velocity=(2, 0, 0)), position=(-1, 2, 0))
    for _ in range(60):
        app.step(DT)
        character.move((0, -0.05, 0))
    assert tuple(feet(character)) == pytest.approx((1.8, 0, 0), abs=0.02)


def test_layers_its_own_children_and_other_characters(world, floor):
    world.layers.set_collision("Default", "Ghost", False)
    block(world, (1, 1, 0), (0.2, 2, 2), layer="Ghost")
    character, other = player(world), player(world, (4, 0.91, 0))
    world.spawn("Shield", RigidBody.kinematic(Collider.cube(0.1, 1, 1)), parent=character.entity, position=(0.4, 0, 0))
    walk(character, (3, 0), 0.7)
    assert feet(character).x == pytest.approx(2.1, abs=0.01)
    assert other.move((-3, 0, 0)).delta.x == pytest.approx(2.1 + 0.45 + 0.3 - 4, abs=0.01)


def test_scale_offset_and_crouching_reach_the_capsule(world, physics, floor):
    entity = world.spawn(CharacterController(2, 0.5, offset=(0, 1, 0)), position=(0, 1, 0), scale=2)
    character = entity[CharacterController]
    character.move((0, -5, 0))
    assert entity.transform.position.y == pytest.approx(0, abs=0.01)
    assert physics.raycast((0, 10, 0), (0, -1, 0)).point.y == pytest.approx(4, abs=0.01)
    character.height, character.offset = 1, (0, 0.5, 0)
    assert physics.raycast((0, 10, 0), (0, -1, 0)).point.y == pytest.approx(2, abs=0.01)
    with pytest.raises(AnconError, match=r"'Entity'.*at least its diameter"):
        character.height = 0.2
    assert character.height == 1


@pytest.mark.parametrize("callback", ["update", "fixed_update"])
def test_it_knows_the_velocity_of_the_ground_under_its_feet(app, world, callback):
    deck = world.spawn(RigidBody.kinematic(Collider.cube(20, 1, 20)), position=(0, -0.5, 0))
    character, moves = player(world), []
    character.entity.add(
        type("Stand", (Behaviour,), {callback: lambda *_: moves.append(character.move((0, -DT, 0)))})()
    )
    deck.add(type("Ferry", (Behaviour,), {"fixed_update": lambda self, dt: self.transform.translate((3 * dt, 0, 0))})())
    for _ in range(5):
        app.step(DT)
    assert tuple(moves[-1].ground_velocity) == pytest.approx((3, 0, 0), abs=1e-3)
    assert tuple(character.move((0, 1, 0)).ground_velocity) == (0, 0, 0)


def test_a_teleport_takes_it_off_its_platform(app, world):
    world.spawn(RigidBody.kinematic(Collider.cube(4, 1, 4), velocity=(3, 0, 0)), position=(0, -0.5, 0))
    character = player(world)
    character.transform.position = (0, 50, 0)
    app.step(0.5)
    assert (tuple(character.transform.position), character.grounded) == ((0, 50, 0), False)


@pytest.mark.parametrize("callback", ["update", "fixed_update"])
def test_on_a_lift_at_144_frames_a_second_it_stays_on_the_deck(app, world, physics, callback):
    physics.interpolate = True
    deck = RigidBody.kinematic(Collider.cube(40, 1, 4), velocity=(1, 2, 0))
    lift = world.spawn(deck, position=(0, -0.5, 0))
    character = player(world)
    stroll = type("Stroll", (Behaviour,), {callback: lambda self, dt: character.move(vec3(2, -3, 0) * dt)})
    character.entity.add(stroll())
    app.step(0.1)
    gaps = []
    for _ in range(100):
        app.step(1 / 144)
        gaps.append(feet(character) - lift.transform.position)
    assert np.diff(gaps, axis=0) == pytest.approx(np.tile((2 / 144, 0, 0), (99, 1)), abs=1e-3)


def test_its_body_comes_and_goes_with_it(world):
    needy = require(RigidBody)(type("Needy", (Behaviour,), {}))
    entity = world.spawn(CharacterController(), needy())
    entity.remove(needy)
    entity.remove(CharacterController)
    entity.add(RigidBody.dynamic(Collider.cube()))
    assert [body.kind for body in entity.get_all(RigidBody)] == ["dynamic"]


def test_what_cannot_walk_says_why(world):
    with pytest.raises(AnconError, match="'Crate' has a dynamic body"):
        world.spawn("Crate", RigidBody.dynamic(Collider.cube()), CharacterController())
    character = player(world)
    with pytest.raises(AnconError, match=r"'Player'.*motion"):
        character.move((0, math.nan, 0))
    character.entity.active = False
    with pytest.raises(StateError, match="'Player' cannot move"):
        character.move((1, 0, 0))


@pytest.mark.parametrize("mass", [0, 40])
@pytest.mark.parametrize("dt", [1 / 60, 1 / 30])
def test_its_weight_stretches_a_spring_by_hookes_law(app, world, mass, dt):
    slab = RigidBody.dynamic(Collider.cube(4, 1, 4), mass=100, gravity_scale=0, lock_rotation=True)
    world.spawn(slab, Joint.spring(stiffness=1000, damping=600, other_anchor=(0, 5, 0)), position=(0, -0.5, 0))
    character = player(world, mass=mass)
    for _ in range(round(3 / dt)):
        character.move((0, -dt, 0))
        app.step(dt)
    assert character.grounded
    assert feet(character).y == pytest.approx(-mass * 9.81 / 1000, abs=0.03)


@pytest.mark.parametrize("side", [-1, 1])
def test_its_weight_tips_a_seesaw_to_its_own_side(app, world, side):
    plank = RigidBody.dynamic(Collider.cube(6, 0.2, 2), mass=200, angular_damping=3)
    hinge = world.spawn(plank, Joint.revolute(axis=(0, 0, 1), limits=(-10, 10)), position=(0, -0.1, 0))[Joint]
    character = player(world, (2 * side, 0.91, 0), mass=70)
    for _ in range(90):
        character.move((0, -DT, 0))
        app.step(DT)
    assert hinge.position == pytest.approx(-10 * side, abs=0.5)


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_among_random_rocks_it_never_ends_up_inside_one(seed):
    random = np.random.default_rng(seed)
    with App(headless=True, plugins=["physics"]) as app:
        block(app.world, (0, -1, 0), (100, 2, 100))
        shapes = [Collider.cube(), Collider.sphere(), Collider.cylinder(), Collider.trimesh(Mesh.cone())]
        for index in range(30):
            pose = {"rotation": random.normal(size=4), "scale": random.uniform(0.3, 2.5, 3)}
            app.world.spawn(
                RigidBody.static(shapes[index % 4]), position=random.uniform(-5, 5, 3) * (1, 0.2, 1), **pose
            )
        character = player(app.world, (0, 5, 0))
        for _ in range(15):
            heading = random.uniform(-6, 6, 2) - np.array(character.transform.position.xz)
            for _ in range(20):
                (move,) = walk(character, heading, DT, down=6)
                assert np.linalg.norm(move.delta.xz) < np.linalg.norm(heading) * DT + 0.2
                slim = {"height": 1.79, "diameter": 0.59, "ignore": character.entity}
                assert not app[Physics].overlap_capsule(character.transform.position, **slim)


def test_it_walks_on_when_its_floor_is_switched_off_and_on(world):
    crate, floor = block(world, (50, 0, 0), (1, 1, 1)), block(world, (0, -1, 0), (20, 2, 20))
    character = player(world)
    walk(character, (1, 0), 0.1)
    floor.active = crate.active = False
    floor.active = True  # In the crate's slot.
    assert all(move.grounded for move in walk(character, (1, 0), 0.1))


def test_a_move_between_steps_leaves_the_rotation_of_a_turning_body_alone():
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(interpolate=True)]) as app:
        block(app.world, (0, -1, 0), (20, 2, 20))
        character = player(app.world)
        body = character.entity[RigidBody]
        body.move_to(rotation=euler(yaw=90))
        app.step(app.time.fixed_delta * 1.5)
        walk(character, (1, 0), DT)
        assert tuple(body.rotation) == pytest.approx(tuple(euler(yaw=90)))

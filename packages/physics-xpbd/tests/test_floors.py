import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, euler
from ancon_physics import Collider, PhysicsSettings, RigidBody
from ancon_scene import Mesh

LYING = euler(pitch=90)
ROLLERS = [Collider.sphere(), Collider.cylinder(1, 1, rotation=LYING), Collider.capsule(2, 1, rotation=LYING)]
TILES = [Collider.cube(), Collider.convex(Mesh.cube()), Collider.trimesh(Mesh.cube())]


@pytest.mark.parametrize("collider", ROLLERS)
@pytest.mark.parametrize("floor_first", [True, False])
def test_a_slow_roll_gains_no_speed(app, collider, floor_first):
    floor = RigidBody.static(Collider.cube(20, 1, 20))
    body = RigidBody.dynamic(collider, can_sleep=False)
    for one in (floor, body) if floor_first else (body, floor):
        app.world.spawn(one, position=(0, 0.5 if one is body else -0.5, 0))
    body.velocity = (0.03, 0, 0)
    app.step(1)
    rolling = body.velocity.x
    app.step(5)
    assert body.velocity.x == pytest.approx(rolling, rel=0.02)


@settings(max_examples=40, deadline=None)
@given(
    collider=st.sampled_from([Collider.cube(), Collider.cylinder(1, 1), *ROLLERS]),
    tile=st.sampled_from(TILES),
    speed=st.sampled_from([0.5, 6, 20]),
    aside=st.sampled_from([0, 0.3, 0.5]),
    drop=st.sampled_from([0, 0.3]),
    yaw=st.sampled_from([0, 30]),
)
def test_a_body_with_no_friction_keeps_its_speed_over_level_tiles(collider, tile, speed, aside, drop, yaw):
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver="xpbd")]) as app:
        places = [(x, -0.5, z) for x in range(-2, int(speed) + 3) for z in range(-2, 3)]
        app.world.spawn_many(len(places), RigidBody.static(tile), positions=places)
        body = RigidBody.dynamic(collider, friction=0)
        app.world.spawn(body, position=(0, 0.5 + drop, aside), rotation=euler(yaw=yaw))
        body.velocity = (speed, 0, 0)
        app.step(1)
        assert tuple(body.velocity) == pytest.approx((speed, 0, 0), abs=0.01 * speed)
        assert body.position.y == pytest.approx(0.5, abs=0.002)


def test_a_tile_that_stands_higher_still_stops_a_box(app):
    for x in range(4):
        app.world.spawn(RigidBody.static(Collider.cube()), position=(x, -0.5 + 0.02 * (x == 3), 0))
    box = app.world.spawn(RigidBody.dynamic(Collider.cube(), friction=0), position=(0, 0.5, 0))[RigidBody]
    box.velocity = (1, 0, 0)
    app.step(3)
    assert box.position.x < 2.05


def test_a_box_that_overhangs_a_mesh_table_stays_where_it_is(app):
    app.world.spawn(RigidBody.static(Collider.trimesh(Mesh.cube())), position=(0, -1, 0), scale=2)
    box = app.world.spawn(RigidBody.dynamic(Collider.cube(), can_sleep=False), position=(0.8, 0.5, 0))[RigidBody]
    app.step(1)
    assert tuple(box.position) == pytest.approx((0.8, 0.5, 0), abs=0.002)

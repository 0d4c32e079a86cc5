import numpy as np
import pytest

from ancon import DOWN, euler, vec3
from ancon_physics import CharacterController, Collider, Physics, RigidBody
from ancon_save import Saves
from ancon_terrain import Terrain, _colliders

LARGE = 321  # Heights a side: too many tiles to be made at once.


@pytest.fixture
def app(make_app):
    return make_app(plugins=["physics", "save"])


def ball(app, *position, **options):
    return app.world.spawn(RigidBody.dynamic(Collider.sphere(), **options), position=position)


def run(app, frames):
    for _ in range(frames):
        app.step()


@pytest.mark.parametrize("side", [50, LARGE])
def test_every_query_meets_the_ground_where_it_is(app, hills, side):
    pose = {"position": (5, 3, -4), "rotation": euler(yaw=30), "scale": (1, 2, 1)}
    ground = app.world.spawn(Terrain(hills(side, side), size=(400, 300)), tag="Ground", **pose)
    terrain, physics, random = ground[Terrain], app[Physics], np.random.default_rng(0)
    origins = random.uniform((-90, 40, -90), (90, 50, 90), (8, 3))
    heights = terrain.height_at(origins[:, 0], origins[:, 2])
    assert physics.raycast_many(origins[:3], DOWN).points[:, 1] == pytest.approx(heights[:3], abs=2e-3)
    for origin in origins[3:6]:
        way = random.normal((0, -1.5, 0), 0.5)
        hit, expected = physics.raycast(origin, way), terrain.raycast(origin, way)
        assert (hit.distance, *hit.normal) == pytest.approx((expected.distance, *expected.normal), abs=2e-3)
        assert (hit.entity.parent, hit.entity.tag) == (ground, "Ground")
    assert physics.sphere_cast(origins[6], DOWN, diameter=0.02).point.y == pytest.approx(heights[6], abs=0.05)
    assert physics.overlap_sphere((origins[7, 0], heights[7], origins[7, 2]), diameter=1)
    assert len(ground.children) <= 12


def test_a_ball_rolls_level_over_tiles_that_come_and_go(app, monkeypatch):
    monkeypatch.setattr(_colliders, "MAX_SPARE_TILES", 2)
    ground = app.world.spawn(Terrain(np.zeros((LARGE, LARGE)), size=LARGE - 1, friction=0))
    rolling = ball(app, -150, 0.5, 10.3, velocity=(60, 0, 0))
    for _ in range(200):
        app.step()
        assert rolling.transform.position.y == pytest.approx(0.5, abs=0.02)
    assert rolling.transform.position.x == pytest.approx(50, abs=1)
    assert len(ground.children) <= 5


def test_a_character_stands_on_it_at_its_first_move(app):
    app.world.spawn(Terrain(np.full((LARGE, LARGE), 7), size=1000))
    walker = app.world.spawn(CharacterController(height=2), position=(300, 8.5, 300))
    assert walker[CharacterController].move((0, -5, 0)).grounded
    assert walker.transform.position.y == pytest.approx(8, abs=0.02)


def test_a_sleeping_ball_follows_the_ground_down_and_falls_through_a_hole(app):
    terrain = app.world.spawn(Terrain(np.zeros((9, 9)), size=16))[Terrain]
    resting = ball(app, 1, 0.5, 1)
    run(app, 150)
    assert resting[RigidBody].sleeping
    terrain.set_heights(np.full((9, 9), -1))
    run(app, 50)
    assert resting.transform.position.y == pytest.approx(-0.5, abs=0.02)
    terrain.set_holes([[True]], row=4, column=4)
    run(app, 50)
    assert resting.transform.position.y < -3


def test_a_rollback_over_edits_and_new_tiles_replays_exactly_and_saves_hold_no_tiles(app, hills):
    terrain = app.world.spawn(Terrain(hills(LARGE, LARGE, rough=0), size=160))[Terrain]
    rolling = ball(app, 3, terrain.height_at(3, 3) + 0.6, 3, velocity=(30, 0, 0))
    run(app, 5)
    terrain.sculpt(9, 3, radius=3, by=-0.2)
    snapshot, ends = app[Saves].snapshot(), []
    for _ in range(2):
        run(app, 10)
        terrain.sculpt(14, 3, radius=5, by=-1)
        run(app, 25)
        ends.append((vec3(rolling.transform.position), len(terrain.entity.children)))
        app[Saves].restore(snapshot)
    assert ends[0] == ends[1]
    app[Saves].load_bytes(app[Saves].save_bytes())
    assert app.world.entity_count == 2
    assert app[Physics].raycast((-50, 50, 0), DOWN)


def test_the_colliders_follow_its_switches_and_size(app):
    terrain, physics = app.world.spawn(Terrain(np.zeros((3, 3)), size=10))[Terrain], app[Physics]
    snapshot = physics.snapshot()
    app.step()
    physics.restore(snapshot)
    for owner, name, off, on in (
        (terrain, "solid", False, True),
        (terrain, "enabled", False, True),
        (terrain.entity, "active", False, True),
        (terrain, "size", 2, 10),
        (terrain.entity, "layer", "Other", "Default"),
    ):
        for value in (off, on):
            setattr(owner, name, value)
            assert len(physics.raycast_all((4, 1, 4), DOWN, layers="Default")) == (value == on), name
    terrain.entity.remove(terrain)
    assert app.world.entity_count == 1

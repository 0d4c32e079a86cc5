import pytest

from ancon import App
from ancon_physics import Collider, Physics, RigidBody


@pytest.mark.parametrize(("frames_before", "steps"), [(0, 31), (1, 32)])
def test_episodes_from_one_snapshot_get_the_same_steps_at_any_frame_rate(frames_before, steps):
    with App(headless=True, plugins=["physics"]) as app:
        ball = app.world.spawn(RigidBody.dynamic(Collider.sphere()))[RigidBody]
        for _ in range(frames_before):
            app.step(1.5 / 60)
        start, heights = app[Physics].snapshot(), set()
        for _ in range(3):
            app[Physics].restore(start)
            taken = 0
            for _ in range(21):
                app.step(1.5 / 60)
                taken += app.stats["fixed_steps"]
            heights.add(ball.position.y)
            assert taken == steps
        assert len(heights) == 1


def test_a_child_that_is_already_in_its_place_stays_there_when_its_parent_is_put_back(world, physics):
    ship = world.spawn(RigidBody.kinematic(Collider.cube()))
    crate = world.spawn(RigidBody.kinematic(Collider.cube()), parent=ship, position=(0, 2, 0))
    start = physics.snapshot()
    ship.transform.position, crate.transform.position = (1, 0, 0), (-1, 2, 0)
    physics.restore(start)
    assert tuple(crate.transform.world_position) == tuple(crate[RigidBody].position) == (0, 2, 0)

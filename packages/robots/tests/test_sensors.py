import numpy as np
import pytest

from ancon import ArgumentError, euler
from ancon_physics import Collider, RigidBody
from ancon_robots import Imu, Lidar


def test_a_lidar_measures_a_wall_through_its_own_robot(app, arm):
    wall = app.world.spawn(RigidBody.static(Collider.cube(1, 100, 100)), position=(-3.5, 0, 0))
    mount = app.world.spawn(
        Lidar(8, pitches=(0, 30), max_distance=20), parent=arm.link("base"), rotation=euler(pitch=90)
    )
    hits = mount[Lidar].scan()
    leftward = np.outer(np.cos(np.radians((0, 30))), np.sin(np.radians(np.arange(-157.5, 180, 45)))).ravel()
    assert hits.distances == pytest.approx(np.where(leftward > 0, 3 / leftward, np.inf), rel=1e-4)
    assert hits.points[hits.hit, 0] == pytest.approx(-3)
    assert np.isnan(hits.points[~hits.hit]).all()
    assert set(hits.entities) == {wall, None}
    mount[Lidar].layers = "Nothing"
    assert not mount[Lidar].scan().hit.any()


@pytest.mark.parametrize(
    "options", [{"rays": 0}, {"fov": 361}, {"pitches": ()}, {"pitches": [91]}, {"max_distance": 0}]
)
def test_a_lidar_refuses_nonsense(options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        Lidar(**options)


def test_an_imu_feels_nothing_as_it_falls_and_gravity_at_rest(app):
    app.world.spawn(RigidBody.static(Collider.cube(9, 1, 9)))
    imu = app.world.spawn(RigidBody.dynamic(Collider.cube()), Imu(), position=(0, 2, 0), rotation=euler(roll=90))[Imu]
    app.step(0.2)
    assert tuple(imu.acceleration) == pytest.approx((0, 0, 0), abs=1e-3)
    app.step(2)
    assert tuple(imu.acceleration) == pytest.approx((9.81, 0, 0), abs=0.01)


def test_an_imu_on_a_turning_link_feels_the_pull_to_its_axis(app, urdf):
    robot = urdf.lever()
    imu = app.world.spawn(Imu(), parent=robot.link("tip"), position=(2, 0, 0))[Imu]
    robot.target_velocities = np.degrees(1.5)
    app.step(0.5)
    assert tuple(imu.angular_velocity) == pytest.approx((0, 0, np.degrees(1.5)), abs=0.01)
    assert tuple(imu.acceleration) == pytest.approx((-2 * 1.5**2, 0, 9.81), abs=0.07)

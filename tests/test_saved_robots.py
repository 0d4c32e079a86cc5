"""Robots and their sensors through saves, prefabs and snapshots."""

from pathlib import Path

import numpy as np
import pytest

from ancon_physics import Collider, RigidBody
from ancon_robots import Imu, Lidar, Robot
from ancon_save import Prefab, Saves
from ancon_scene import Camera, Mesh, MeshRenderer

FOLDER = Path(__file__).parents[1] / "examples" / "simulation"


@pytest.fixture(params=[True, False], ids=["fixed", "free"])
def arm(make_app, request):
    app = make_app(plugins=["robots", "save"], assets=FOLDER)
    app.world.spawn(RigidBody.static(Collider.cube(20, 1, 20)), position=(0, -0.5, 0))
    arm = app.world.spawn("Arm", Robot("arm.urdf", fixed=request.param), position=(1, 2, 3))[Robot]
    app.world.spawn("Sensors", Imu(), Lidar(8, pitches=(0, 5), layers="Default"), parent=arm.link("hand"))
    arm.targets, arm.torques, arm.max_velocities = 40, {"waist": 0.5}, {"elbow": np.inf}
    arm.link("forearm")[RigidBody].mass, arm.link("hand")[MeshRenderer].tint = 0.7, "#ff0000"
    app.step(0.1)
    return arm


def state(arm):
    hand = arm.link("hand")[RigidBody]
    return np.hstack((arm.positions, arm.velocities, arm.targets, hand.position, hand.velocity))


def test_a_loaded_robot_goes_on_as_the_saved_one_would(arm):
    app, saved, ids = arm.app, state(arm), [arm.link(name).id for name in arm.link_names]
    data = app[Saves].save_bytes()
    app.step(0.2)
    later = state(arm)
    app[Saves].load_bytes(data)
    arm = app.world.single(Robot)
    assert state(arm) == pytest.approx(saved, abs=1e-4)
    assert [arm.link(name).id for name in arm.link_names] == ids
    assert (arm.link("forearm")[RigidBody].mass, arm.link("hand")[MeshRenderer].tint.g) == (0.7, 0)
    assert app.world.single(Lidar).entity.parent is arm.link("hand")
    app.step(0.2)
    assert state(arm) == pytest.approx(later, abs=0.02)


@pytest.mark.parametrize("destroyed", [False, True])
def test_a_rollback_replays_it_bit_for_bit(arm, destroyed):
    app, snapshot, imu, runs = arm.app, arm.app[Saves].snapshot(), arm.world.single(Imu), []
    for _ in range(2):
        app.step(1)
        runs.append((*state(arm), *imu.acceleration))
        arm.targets = -10
        if destroyed:
            arm.entity.destroy()
        app.step(0.1)
        app[Saves].restore(snapshot)
    assert runs[0] == runs[1]


def test_a_prefab_and_spawn_many_make_robots_of_their_own(arm):
    copy = Prefab(arm.entity).spawn(arm.world, position=np.add(arm.transform.position, (5, 0, 0)))[Robot]
    assert copy.positions == pytest.approx(arm.positions)
    assert copy.link("hand")[RigidBody].position.x == pytest.approx(
        arm.link("hand")[RigidBody].position.x + 5, abs=1e-4
    )
    first, second = (one[Robot] for one in arm.world.spawn_many(2, Robot("arm.urdf"), positions=[(9, 1, 0), (9, 1, 5)]))
    first.positions = 20
    assert not second.positions.any()


def test_a_pinhole_camera_and_a_point_cloud_keep_their_lens_and_size(make_app):
    app = make_app(plugins=["save"])
    app.world.spawn(
        "Eye", Camera.pinhole(50, 70, 20.5, 31, (48, 40)), MeshRenderer(Mesh.point_cloud([(1, 2, 3)], size=5))
    )
    copy = Prefab(app.world.find("Eye")).spawn(app.world)
    assert (copy[Camera].intrinsics, copy[MeshRenderer].mesh.point_size) == ((50, 70, 20.5, 31, 48, 40), 5)

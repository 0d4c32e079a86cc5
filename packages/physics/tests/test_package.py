"""The plugin as a whole, and what it assumes of its libraries."""

import struct
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import rapier3d

from ancon import App, Phase, PluginError, quat, vec3
from ancon_physics import Collider, Joint, Physics, PhysicsSettings, RigidBody, UnsupportedError
from ancon_physics.solver import Motion, Solver
from ancon_scene import Draw, Mesh

needs_bullet = pytest.mark.skipif(not find_spec("pybullet"), reason="pybullet is not installed.")


def test_a_body_keeps_what_it_is_told_before_it_is_spawned(world):
    body = RigidBody.dynamic(Collider.sphere(diameter=1.0, friction=0.1), mass=2.0, ccd=True)
    body.velocity = (0, 0, -5)
    body.apply_impulse((0, 4, 0))
    copies = world.spawn_many(2, body, positions=[(0, 0, 0), (5, 0, 0)])
    assert [entity[RigidBody].velocity for entity in (*copies, world.spawn(body))] == [(0, 2, -5)] * 3


def test_its_stages_stand_around_the_scripts(app):
    assert app.systems(Phase.FIXED_UPDATE) == ("physics.prepare", "behaviours.fixed_update", "physics.step")
    assert app.systems(Phase.UPDATE)[:2] == ("physics.interpolate", "behaviours.update")


@pytest.mark.parametrize(
    ("collider", "half"),
    [
        (Collider.cube(1, 2, 3), (0.5, 1, 1.5)),
        (Collider.sphere(2), (1, 1, 1)),
        (Collider.capsule(3, 1), (0.5, 1.5, 0.5)),
        (Collider.cylinder(3, 1), (0.5, 1.5, 0.5)),
        (Collider.convex(Mesh.cone()), (0.5, 0.5, 0.5)),
        (Collider.trimesh(Mesh.cube()), (0.5, 0.5, 0.5)),
    ],
)
def test_debug_lines_outline_each_shape(app, world, physics, collider, half):
    world.spawn(RigidBody.static(collider), position=(5, 0, 0), rotation=(0.5, 0.5, 0.5, 0.5), scale=2)
    app.step()
    assert not app[Draw].segments
    physics.debug = True
    app.step()
    points = app[Draw].segments[0].ends.reshape(-1, 3) - (5, 0, 0)
    assert points.max(axis=0) == pytest.approx(2 * np.roll(half, 1), abs=1e-4)
    assert points.min(axis=0) == pytest.approx(-2 * np.roll(half, 1), abs=1e-4)


def test_debug_lines_join_a_joints_anchors(app, world, physics):
    physics.debug = True
    world.spawn(RigidBody.dynamic(gravity_scale=0), Joint.rope(other_anchor=(0, 5, 0)), position=(1, 0, 0))
    app.step()
    assert app[Draw].segments[0].ends[0].ravel() == pytest.approx([1, 0, 0, 0, 5, 0], abs=1e-4)


class Ballistic(Solver):
    """The least that a solver can be: arrays, public names, and no contacts."""

    name = "ballistic"

    def __init__(self, app):
        self.state, self.falling = np.zeros((16, 10)), np.zeros(16, bool)

    def set_gravity(self, gravity):
        self.gravity = np.array(gravity)

    def step(self, dt):
        rows = np.flatnonzero(self.falling)
        self.state[rows, 7:] += self.gravity * dt
        self.state[rows, :3] += self.state[rows, 7:] * dt
        return Motion(rows, self.state[rows, :3], self.state[rows, 3:7])

    def add_body(self, body, spec, position, rotation):
        self.state[body], self.falling[body] = (*position, *quat(rotation), 0, 0, 0), spec.kind == "dynamic"

    def remove_body(self, body):
        self.falling[body] = False

    def velocity(self, body):
        return vec3(*self.state[body, 7:]), vec3()

    def snapshot(self):
        return self.state.copy()

    def restore(self, snapshot):
        self.state = snapshot.copy()

    def touching(self):
        return set()

    features = frozenset({"snapshots"})
    update_body = set_pose = set_target = set_velocity = set_force = sleeping = set_sleeping = None
    contact = add_joint = remove_joint = None


def test_a_new_solver_gets_queries_rollback_and_refusals_for_free():
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=Ballistic)]) as app:
        ball, physics = app.world.spawn("Ball", RigidBody.dynamic(Collider.sphere())), app[Physics]
        snapshot = physics.snapshot()
        app.step(1)
        assert physics.raycast((0, 0, 0), (0, -1, 0)).distance == pytest.approx(4.4, abs=0.1)
        physics.restore(snapshot)
        assert physics.overlap_sphere((0, 0, 0), diameter=0.1) == [ball]
        with pytest.raises(UnsupportedError, match=r"'Ball' needs continuous.*'ballistic' lacks.*'rapier'"):
            ball[RigidBody].ccd = True
        assert not ball[RigidBody].ccd


def test_rapiers_serialised_poses_have_the_layout_that_is_read_in_bulk():
    pose = rapier3d.Isometry3((1, 2, 3), rapier3d.Rotation3(0.8, 0.6, 0, 0))
    assert struct.unpack("<8x7f", pose.to_bytes()) == pytest.approx((0.6, 0, 0, 0.8, 1, 2, 3))
    assert struct.unpack("<8x3f", rapier3d.Vec3(1, 2, 3).to_bytes()) == (1, 2, 3)


@pytest.mark.parametrize(("solver", "bump"), [("rapier", 0.005), pytest.param("bullet", 0.02, marks=needs_bullet)])
def test_a_crate_does_not_snag_on_the_seams_of_a_mesh(solver, bump):
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver)]) as app:
        app.world.spawn(RigidBody.static(Collider.trimesh(Mesh.plane(segments=20), friction=0)), scale=20)
        crate = app.world.spawn(RigidBody.dynamic(Collider.cube()), position=(-8, 0.5, 0.3))[RigidBody]
        app.step(0.3)
        crate.velocity = (5, 0, 1)
        for _ in range(180):
            app.step()
            assert crate.position.y == pytest.approx(0.5, abs=bump)
        assert tuple(crate.velocity) == pytest.approx((5, 0, 1), abs=0.1)


@pytest.mark.parametrize(("solver", "seconds"), [("rapier", 60), pytest.param("bullet", 6, marks=needs_bullet)])
def test_a_twenty_row_pyramid_stands(solver, seconds):
    places = np.array([(x + row / 2 - 10, row + 0.5, 0) for row in range(20) for x in range(20 - row)])
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver)]) as app:
        app.world.spawn(RigidBody.static(Collider.cube(100, 2, 100)), position=(0, -1, 0))
        crates = app.world.spawn_many(len(places), RigidBody.dynamic(Collider.cube()), positions=places)
        app.step(seconds)
        assert np.abs(app[Physics].bodies(crates).positions - places).max() < 0.05


def test_bullet_without_pybullet_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    with pytest.raises(PluginError, match=r"ancon-physics\[bullet\]"):
        App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver="bullet")])


@needs_bullet
def test_bullet_takes_a_mesh_too_large_for_one_call_and_a_body_of_many_parts():
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver="bullet")]) as app:
        app.world.spawn(RigidBody.static(Collider.heightfield(np.zeros((301, 301)), 300, 300)))
        parts = [Collider.cube(offset=(0, index, 0)) for index in range(20, 0, -1)]
        tower = app.world.spawn(RigidBody.dynamic(*parts, lock_rotation=True), position=(140, 0, 140))
        app.step(1)
        assert tower.transform.position.y == pytest.approx(-0.5, abs=0.02)


@pytest.mark.parametrize("solver", ["rapier", pytest.param("bullet", marks=needs_bullet)])
def test_a_game_prints_nothing_and_loads_no_gl(solver):
    game = f"""
import sys
from ancon import App
from ancon_physics import *
from ancon_scene import Mesh
with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver={solver!r})]) as app:
    app.world.spawn(RigidBody.static(Collider.trimesh(Mesh.plane())))
    app.world.spawn(RigidBody.dynamic(Collider.cube(), Collider.convex(Mesh.cone())), Joint.revolute())
    app.step(0.1)
assert not {{"OpenGL", "glfw", "pytest"}} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", game], capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import DOWN, RIGHT, App, ArgumentError, Behaviour, euler
from ancon_physics import Collider, RigidBody
from ancon_physics.conformance._checks.mass import trough
from ancon_scene import Mesh, MeshRenderer

pytestmark = pytest.mark.slow


def test_the_tensor_of_a_box_is_the_textbook_one(world):
    box = world.spawn(RigidBody.dynamic(Collider.cube(1, 2, 3), mass=12))[RigidBody]
    assert box.inertia is None
    assert box.inertia_tensor == pytest.approx(np.diag((13, 10, 5)), abs=1e-4)
    box.inertia = (1, 2, 3)
    assert box.inertia_tensor == pytest.approx(np.diag((1, 2, 3)))
    box.kind = "static"
    assert box.inertia_tensor is None


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(0.5, 50)] * 3), st.tuples(*[st.floats(-180, 180)] * 3))
def test_an_angular_impulse_obeys_any_tensor(moments, angles):
    turn = np.array(glm.mat3_cast(euler(*angles)), float)
    tensor = turn @ np.diag(moments) @ turn.T
    with App(headless=True, plugins=["physics"]) as app:
        body = app.world.spawn(RigidBody.dynamic(Collider.cube(), inertia=tensor))[RigidBody]
        body.apply_torque_impulse((1, 2, 3))
        assert tensor @ np.radians(tuple(body.angular_velocity)) == pytest.approx((1, 2, 3), abs=0.01)


def test_the_centre_of_mass_scales_and_turns_with_the_entity(world):
    body = RigidBody.dynamic(Collider.cube(), local_center_of_mass=(1, 0, 0))
    world.spawn(body, scale=2, rotation=euler(yaw=90), position=(0, 5, 0))
    assert tuple(body.center_of_mass) == pytest.approx((0, 5, -2), abs=1e-5)
    body.local_center_of_mass = None
    assert tuple(body.center_of_mass) == pytest.approx((0, 5, 0), abs=1e-5)


@pytest.mark.parametrize(
    "inertia", [(0, 1, 1), (1, 2), "big", 3, np.triu(np.ones((3, 3))), ((1, 2, 0), (2, 1, 0), (0, 0, 1))]
)
def test_a_bad_inertia_is_refused_and_changes_nothing(world, inertia):
    body = world.spawn("Top", RigidBody.dynamic(Collider.cube(), inertia=(1, 2, 3)))[RigidBody]
    with pytest.raises(ArgumentError, match=r"'Top'.*inertia"):
        body.inertia = inertia
    assert body.inertia == (1, 2, 3)


def test_a_decomposed_collider_is_one_collider_to_rays_and_messages(app, world, physics):
    class Log(Behaviour):
        def on_collision_enter(self, hit):
            self.met = hit.other_collider

    pieces, knob = Collider.convex_decomposition(trough()), Collider.sphere(offset=(5, 0.7, 0))
    world.spawn(RigidBody.static(pieces, knob))
    hits = physics.raycast_all((-3, 0.7, 0), RIGHT)
    assert [hit.collider for hit in hits] == [pieces, knob]
    assert [hit.point.x for hit in hits] == pytest.approx((-1, 4.5), abs=0.01)
    log = world.spawn(RigidBody.dynamic(Collider.sphere()), Log(), position=(5, 1.8, 0))[Log]
    app.step(0.3)
    assert log.met is knob


def test_a_decomposition_takes_renderers_and_scale_and_weighs_its_volume(world, physics):
    body = RigidBody.dynamic(Collider.convex_decomposition(), density=1)
    world.spawn(MeshRenderer(trough()), body, scale=2)
    assert physics.raycast((0.6, 5, 0), DOWN).point.y == pytest.approx(0.4, abs=0.1)
    assert body.mass == pytest.approx(8 * (0.8 + 2 * 0.4), rel=0.15)


@pytest.mark.parametrize(
    ("mesh", "words"),
    [(Mesh.plane, "one plane"), (lambda: Mesh(np.eye(3), topology="points"), "needs triangles")],
)
def test_a_mesh_with_no_volume_cannot_be_decomposed(world, mesh, words):
    with pytest.raises(ArgumentError, match=words):
        world.spawn(RigidBody.dynamic(Collider.convex_decomposition(mesh())))
    assert world.entity_count == 0

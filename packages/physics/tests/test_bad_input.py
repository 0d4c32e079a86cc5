import math
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import DOWN, AnconError, App, Behaviour, DeadEntityError, PluginError, StateError
from ancon_physics import CharacterController, Collider, Joint, Physics, PhysicsSettings, RigidBody
from ancon_scene import Mesh, MeshRenderer

NAN = math.nan
CUBE = Collider.cube()
SOLVERS = ["rapier", pytest.param("bullet", marks=pytest.mark.skipif(not find_spec("pybullet"), reason="no pybullet"))]

BAD_SPAWNS = {
    "zero size": (lambda: [RigidBody.static(Collider.cube(1, 0, 1))], "above 0"),
    "negative size": (lambda: [RigidBody.dynamic(Collider.sphere(-1))], "not -1"),
    "NaN size": (lambda: [RigidBody.dynamic(Collider.cylinder(NAN))], "not nan"),
    "text size": (lambda: [RigidBody.dynamic(Collider.sphere("1"))], "not '1'"),
    "vast size": (lambda: [RigidBody.dynamic(Collider.sphere(1e9))], "across"),
    "squat capsule": (lambda: [RigidBody.dynamic(Collider.capsule(0.5, 1))], "includes its caps"),
    "friction": (lambda: [RigidBody.static(CUBE, friction=-1)], "friction"),
    "restitution": (lambda: [RigidBody.static(Collider.cube(restitution=2))], "restitution"),
    "offset": (lambda: [RigidBody.static(Collider.cube(offset=(0, NAN, 0)))], "offset"),
    "zero mass": (lambda: [RigidBody.dynamic(CUBE, mass=0)], "mass"),
    "NaN mass": (lambda: [RigidBody.dynamic(CUBE, mass=NAN)], "mass"),
    "negative density": (lambda: [RigidBody.dynamic(CUBE, density=-2)], "density"),
    "mass and density": (lambda: [RigidBody.dynamic(CUBE, mass=1, density=1)], "not both"),
    "flat hull": (lambda: [RigidBody.dynamic(Collider.convex(Mesh.plane()))], "one plane"),
    "one point": (lambda: [RigidBody.dynamic(Collider.convex(Mesh(np.ones((3, 3)))))], "one plane"),
    "no area": (lambda: [RigidBody.static(Collider.trimesh(Mesh(np.eye(3), [0, 1, 1])))], "no triangle"),
    "empty mesh": (lambda: [RigidBody.static(Collider.bounding_box(Mesh([])))], "empty"),
    "lines": (lambda: [RigidBody.static(Collider.trimesh(Mesh(np.eye(2, 3), topology="lines")))], "needs triangles"),
    "no renderer": (lambda: [RigidBody.static(Collider.trimesh())], "no MeshRenderer"),
    "not a mesh": (lambda: [RigidBody.static(Collider.trimesh("level.glb"))], "must be a Mesh"),
    "dynamic trimesh": (lambda: [RigidBody.dynamic(Collider.trimesh(Mesh.cube()))], r"Collider\.convex"),
    "thin terrain": (lambda: [RigidBody.static(Collider.heightfield([[1, 2]], 1, 1))], "at least 2"),
    "NaN terrain": (lambda: [RigidBody.static(Collider.heightfield([[1, 2], [NAN, 1]], 1, 1))], "nan"),
    "vast terrain": (lambda: [RigidBody.static(Collider.heightfield(np.zeros((1100, 1100)), 1, 1))], "tiles"),
    "not a collider": (lambda: [RigidBody.static(Mesh.cube())], "must be a Collider"),
    "axes": (lambda: [RigidBody.dynamic(CUBE, lock_rotation="w")], "'xz'"),
    "velocity": (lambda: [RigidBody.dynamic(CUBE, velocity=(NAN, 0, 0))], "velocity"),
    "moving static": (lambda: [RigidBody.static(CUBE, velocity=(1, 0, 0))], "is static"),
    "two bodies": (lambda: [RigidBody.static(), RigidBody.static()], "only one"),
    "bodiless joint": (lambda: [Joint.fixed()], "requires RigidBody"),
    "axis": (lambda: [RigidBody.dynamic(CUBE), Joint.revolute(axis=(0, 0, 0))], "direction"),
    "limits": (lambda: [RigidBody.dynamic(CUBE), Joint.revolute(limits=(10, -10))], "least and then"),
    "wide limits": (lambda: [RigidBody.dynamic(CUBE), Joint.revolute(limits=(0, 270))], "180"),
    "rope motor": (lambda: [RigidBody.dynamic(CUBE), Joint.rope(motor_speed=1)], "no motor_speed"),
    "stiffness": (lambda: [RigidBody.dynamic(CUBE), Joint.spring(stiffness=-1)], "stiffness"),
    "character": (lambda: [CharacterController(height=-1)], "height"),
}


def assert_world_goes_on(app):
    ball = app.world.spawn(RigidBody.dynamic(Collider.sphere()), position=(500, 0, 0))
    app.step(1)
    assert ball.transform.position.y == pytest.approx(-4.9, abs=0.1)


@pytest.mark.parametrize("case", BAD_SPAWNS)
def test_a_bad_spawn_names_the_entity_and_leaves_nothing(app, world, physics, case):
    components, words = BAD_SPAWNS[case]
    with pytest.raises(AnconError, match=words) as caught:
        world.spawn("Suspect", *components())
    assert "'Suspect'" in str(caught.value)
    assert (world.entity_count, physics.overlap_sphere((0, 0, 0), diameter=10)) == (0, [])
    assert_world_goes_on(app)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("mass", -1),
        ("density", NAN),
        ("velocity", (1, 2)),
        ("angular_velocity", (1e30, 0, 0)),
        ("position", (1e20, 0, 0)),
        ("rotation", (0, 0, 0, 0)),
        ("kind", "fixed"),
        ("linear_damping", -1),
        ("colliders", [Collider.trimesh(Mesh.cube())]),
        ("colliders", [Collider.convex(Mesh.quad())]),
    ],
)
def test_a_bad_change_names_the_entity_and_changes_nothing(app, world, name, value):
    body = world.spawn("Suspect", RigidBody.dynamic(CUBE))[RigidBody]
    before = getattr(body, name)
    with pytest.raises(AnconError, match="'Suspect'"):
        setattr(body, name, value)
    assert getattr(body, name) == before
    assert_world_goes_on(app)


@pytest.mark.parametrize("shape", ["trimesh", "convex", "bounding_box"])
def test_a_model_at_a_scale_of_zero_is_refused_for_its_scale(world, shape):
    model = world.spawn("Suspect", scale=(0, 1, 1))
    world.spawn(MeshRenderer(Mesh.cube()), parent=model)
    with pytest.raises(AnconError, match=r"'Suspect'.*scale of \(0"):
        model.add(RigidBody.static(getattr(Collider, shape)()))
    assert not model.has(RigidBody)


def test_a_name_is_no_entity_to_ignore(physics):
    with pytest.raises(AnconError, match="must be an Entity, not 'Player'"):
        physics.raycast((0, 0, 0), DOWN, ignore="Player")


def test_a_joint_needs_another_living_body(world):
    body, bare, dead = world.spawn("Door", RigidBody.dynamic(CUBE)), world.spawn("Bare"), world.spawn("Dead")
    dead.destroy()
    for other, words in ((body, "is itself"), (bare, "no RigidBody"), (dead, "was destroyed"), ("Frame", "Entity")):
        with pytest.raises(AnconError, match=f"'Door'.*{words}"):
            body.add(Joint.fixed(other))
    assert not body.has(Joint)


def test_the_body_of_a_destroyed_entity_refuses(world, physics):
    entity = world.spawn("Gone", RigidBody.dynamic(CUBE))
    body, batch = entity[RigidBody], physics.bodies([entity])
    entity.destroy()
    for use in (
        lambda: body.position,
        lambda: body.velocity,
        lambda: body.apply_impulse(DOWN),
        lambda: body.apply_force(DOWN),
        lambda: batch.positions,
        lambda: physics.bodies([entity]),
    ):
        with pytest.raises(DeadEntityError, match="'Gone'"):
            use()


def test_forces_are_for_dynamic_bodies_in_the_world(world, physics):
    wall = world.spawn("Wall", RigidBody.static(CUBE))
    for use in (lambda: wall[RigidBody].apply_impulse(DOWN), lambda: physics.bodies([wall]).apply_impulses(DOWN)):
        with pytest.raises(AnconError, match="'Wall' is static"):
            use()
    with pytest.raises(StateError, match="Spawn it first"):
        RigidBody.dynamic(CUBE).apply_force(DOWN)


def test_a_33rd_layer_is_refused(app, world):
    for index in range(31):
        world.layers.index(str(index))
    with pytest.raises(AnconError, match=r"'Suspect'.*at most 32"):
        world.spawn("Suspect", RigidBody.static(CUBE), layer="Another")
    assert_world_goes_on(app)


@pytest.mark.parametrize(
    "query",
    [
        lambda physics: physics.raycast((0, 0, 0), (0, 0, 0)),
        lambda physics: physics.raycast((NAN, 0, 0), DOWN),
        lambda physics: physics.raycast((0, 0, 0), DOWN, -1),
        lambda physics: physics.raycast_many(np.zeros((2, 3)), np.ones((3, 3))),
        lambda physics: physics.raycast_many(np.zeros((2, 3)), np.zeros((2, 3))),
        lambda physics: physics.raycast_many(None, DOWN),
        lambda physics: physics.sphere_cast((0, 0, 0), DOWN, diameter=0),
        lambda physics: physics.overlap_cube((0, 0, 0), size=(1, -1, 1)),
        lambda physics: physics.overlap_capsule((0, 0, 0), height=1, diameter=2),
    ],
)
def test_bad_queries_are_refused(physics, query):
    with pytest.raises(AnconError):
        query(physics)


def test_bad_settings_and_a_missing_plugin_say_what_to_do():
    with pytest.raises(PluginError, match="Did you mean 'bullet'"):
        App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver="bulet")])
    with pytest.raises(AnconError, match="gravity"):
        PhysicsSettings(gravity=-9.81)
    with App(headless=True, plugins=[]) as app, pytest.raises(PluginError, match="ancon-physics"):
        app.world.spawn(RigidBody.static(CUBE))


def test_a_body_that_blows_up_is_named_and_stopped(app, world, physics):
    rocket = world.spawn("Rocket", RigidBody.dynamic(CUBE), position=(1, 2, 3))
    for _, raw in physics.raw.rigid_bodies:
        if raw.is_dynamic:
            raw.linvel = (NAN, 0, 0)
    with pytest.raises(AnconError, match="'Rocket' blew up"):
        app.step(1 / 60)
    assert rocket.transform.position == (1, 2, 3)
    assert_world_goes_on(app)
    assert rocket.transform.position.y == pytest.approx(2 - 4.9, abs=0.1)


class Pairing(Behaviour):
    """Destroys some of what it meets, and checks that every hit can be read."""

    def on_collision_enter(self, hit):
        assert np.isfinite([*hit.point, *hit.normal, hit.impulse]).all()
        if hit.other.row % 2:
            hit.other.destroy()

    def on_collision_exit(self, hit):
        assert hit.other.transform.entity is hit.other

    on_trigger_enter, on_trigger_exit = on_collision_enter, on_collision_exit


numbers = st.sampled_from([1, 1, 1, 0.5, 2, 3, 0, -1, 1e-4, 1e-9, 1e5, 1e8, 1e12, 1e30, NAN])
vectors = st.tuples(numbers, numbers, numbers)
colliders = st.one_of(
    st.builds(Collider.cube, numbers, numbers, numbers, sensor=st.booleans()),
    st.builds(Collider.sphere, numbers, offset=vectors, restitution=numbers),
    st.builds(Collider.capsule, numbers, numbers),
    st.sampled_from([CUBE, Collider.convex(Mesh.cone()), Collider.trimesh(Mesh.cube())]),
)
kinds = st.sampled_from(["dynamic", "dynamic", "kinematic", "static"])
MISCHIEF = {
    "spawn": lambda draw, a, b: a.world.spawn(RigidBody(draw(kinds), *draw(st.lists(colliders, max_size=2)))),
    "walker": lambda draw, a, b: a.world.spawn(CharacterController(), parent=b)[CharacterController].move(
        draw(vectors)
    ),
    "listen": lambda draw, a, b: a.add(Pairing()),
    "destroy": lambda draw, a, b: a.destroy(),
    "switch": lambda draw, a, b: setattr(a, "active", not a.active),
    "parent": lambda draw, a, b: a.set_parent(b, keep_world=draw(st.booleans())),
    "place": lambda draw, a, b: setattr(a.transform, "position", draw(vectors)),
    "scale": lambda draw, a, b: setattr(a.transform, "scale", draw(vectors)),
    "kind": lambda draw, a, b: setattr(a[RigidBody], "kind", draw(kinds)),
    "mass": lambda draw, a, b: setattr(a[RigidBody], "mass", draw(numbers)),
    "shape": lambda draw, a, b: setattr(a[RigidBody], "colliders", draw(colliders)),
    "speed": lambda draw, a, b: setattr(a[RigidBody], "velocity", draw(vectors)),
    "spin": lambda draw, a, b: setattr(a[RigidBody], "angular_velocity", draw(vectors)),
    "strike": lambda draw, a, b: a[RigidBody].apply_impulse(draw(vectors), at=draw(vectors)),
    "push": lambda draw, a, b: a[RigidBody].apply_force(draw(vectors)),
    "hinge": lambda draw, a, b: a.add(Joint.revolute(b, anchor=draw(vectors))),
    "spring": lambda draw, a, b: a.add(Joint.spring(b, stiffness=draw(numbers))),
    "cast": lambda draw, a, b: a.world.app[Physics].cube_cast(draw(vectors), draw(vectors), size=draw(vectors)),
    "step": lambda draw, a, b: a.world.app.step(0.04),
}


@pytest.mark.parametrize("solver", SOLVERS)
@settings(max_examples=15)
@given(data=st.data())
def test_any_run_of_calls_raises_only_engine_errors_and_keeps_poses_finite(solver, data):
    with App(headless=True, plugins=["physics"], settings=[PhysicsSettings(solver=solver, interpolate=True)]) as app:
        app.world.spawn_many(4, RigidBody.dynamic(CUBE), positions=np.eye(4, 3))
        for name in data.draw(st.lists(st.sampled_from(list(MISCHIEF)), min_size=15, max_size=30)) + ["step"] * 3:
            entities = st.sampled_from(app.world.find_all() or [app.world.spawn(RigidBody.static())])
            with suppress(AnconError):
                MISCHIEF[name](data.draw, data.draw(entities), data.draw(entities))
        for body in app.world.components(RigidBody):
            with suppress(AnconError):
                assert np.isfinite(body.position).all()

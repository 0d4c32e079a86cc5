import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, ArgumentError, ComponentError, NotFoundError, StateError, euler, vec3
from ancon_controls import Ragdoll
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_physics import CharacterController, Collider, Joint, RigidBody
from ancon_scene import Mesh


def dummy(unit=1):
    """Of boxes, in units of `unit` metres, facing -Z. The neck has no body, and lies between two that have."""
    nodes = [ModelNode("Rig", scale=unit)]

    def bone(name, parent, joint, size, drop, **options):
        nodes.append(ModelNode(name, parent=parent, position=vec3(joint) / unit, **options))
        box = {"position": (0, -drop / unit, 0), "scale": vec3(size) / unit, "parts": [(Mesh.cube(), None)]}
        nodes.append(ModelNode(f"Box {len(nodes)}", parent=name, **box))

    bone("Hips", "Rig", (0, 0.95, 0), (0.35, 0.2, 0.2), -0.05)
    bone("Chest", "Hips", (0, 0.2, 0), (0.4, 0.35, 0.22), -0.17)
    bone("Neck", "Chest", (0, 0.35, 0), (0.1, 0.1, 0.1), 0, rotation=euler(pitch=-20, yaw=15))
    bone("Head", "Neck", (0, 0.08, 0), (0.2, 0.24, 0.2), -0.12)
    for side, x in (("L", -1), ("R", 1)):
        bone(f"UpperArm_{side}", "Chest", (0.27 * x, 0.3, 0), (0.1, 0.3, 0.1), 0.15)
        bone(f"Forearm_{side}", f"UpperArm_{side}", (0, -0.3, 0), (0.09, 0.28, 0.09), 0.14)
        bone(f"Hand_{side}", f"Forearm_{side}", (0, -0.28, 0), (0.08, 0.1, 0.08), 0.05)
        bone(f"Thigh_{side}", "Hips", (0.1 * x, -0.05, 0), (0.15, 0.42, 0.15), 0.21)
        bone(f"Shin_{side}", f"Thigh_{side}", (0, -0.42, 0), (0.12, 0.4, 0.12), 0.2)
        bone(f"Foot_{side}", f"Shin_{side}", (0, -0.4, 0), (0.12, 0.08, 0.14), 0.04)
    turns = {"UpperArm_R": euler(roll=150), "Shin_L": euler(pitch=-60)}
    return Model(nodes, [Clip("Wave", [Track(n, "rotation", [0], [tuple(q)]) for n, q in turns.items()])], name="Dummy")


DUMMY, SMALL_UNITS = dummy(), dummy(0.01)


@pytest.fixture
def app():
    with App(headless=True, plugins=["models", "physics"]) as app:
        app.world.spawn(RigidBody.static(Collider.cube(50, 1, 50)), position=(0, -0.5, 0))
        yield app


def spawn(app, *components, model=DUMMY, **place):
    hero = app.world.spawn(ModelInstance(model), Animator("Wave"), *components, **place)
    app.step(1 / 60)
    return hero


def run(app, frames):
    for _ in range(frames):
        app.step(1 / 60)


def places(hero):
    return np.array([node.transform.world_position for node in hero[ModelInstance].nodes.values()])[1:]


@settings(max_examples=4)
@given(st.builds(euler, *[st.integers(-180, 180)] * 3), st.sampled_from([0.5, 2]), st.booleans())
def test_in_the_air_it_falls_as_one_from_the_pose_that_it_had(turn, scale, small):
    with App(headless=True, plugins=["models", "physics"]) as app:
        hero = spawn(app, model=SMALL_UNITS if small else DUMMY, position=(1, 9, 2), rotation=turn, scale=scale)
        before, ragdoll = places(hero), hero.add(Ragdoll(mass=80))
        ragdoll.fall((3, 0, 0))
        run(app, 15)
        moved = places(hero) - before
        assert (len(ragdoll.bodies), sum(one.mass for one in ragdoll.bodies.values())) == (11, pytest.approx(80))
        np.testing.assert_allclose(moved, np.tile(moved[0], (len(moved), 1)), atol=0.01)
        np.testing.assert_allclose(moved[0], (3 / 4, -9.81 / 32, 0), atol=0.06)


def test_it_lies_down_in_one_piece_and_gets_up_where_it_lies(app):
    walker = app.world.spawn(CharacterController(), position=(0, 0.9, 0))
    hero = spawn(app, Ragdoll(limp=False), parent=walker, position=(0, -0.9, 0))
    standing, count, ragdoll = places(hero), app.world.entity_count, hero[Ragdoll]
    ragdoll.fall((0, 0, -3))
    ragdoll.body("Hand_L").apply_impulse((0, 0, -5))
    assert (hero[Animator].enabled, walker[CharacterController].enabled) == (False, False)
    run(app, 100)
    lying = places(hero)
    assert 0 < lying[:, 1].min() < lying[:, 1].max() < 0.6
    for bone, body in ragdoll.bodies.items():
        node = hero[ModelInstance].nodes[bone].transform
        assert glm.distance(node.world_position, body.transform.world_position) < 1e-4
        assert bone == "Hips" or glm.distance(vec3(node.position), vec3(DUMMY.nodes[bone].position)) < 0.02
    for bone, folds in (("Shin_R", -1), ("Forearm_R", 1)):  # Knees fold backwards, and elbows forwards.
        hinge = ragdoll.body(bone).entity[Joint]
        assert (tuple(hinge.axis), -3 < hinge.position < 143) == (pytest.approx((folds, 0, 0)), True)
    ragdoll.recover(0.5)
    np.testing.assert_allclose(places(hero), lying, atol=1e-3)
    shift = np.array((lying[0, 0], 0, lying[0, 2]))
    assert shift[2] < -0.5
    run(app, 15)
    assert places(hero)[0, 1] == pytest.approx((lying[0, 1] + 0.95) / 2, abs=1e-3)
    run(app, 15)
    np.testing.assert_allclose(places(hero), standing + shift, atol=1e-3)
    assert (ragdoll.limp, ragdoll.recovering, app.world.entity_count) == (False, False, count)
    assert walker[CharacterController].move((0, -0.1, 0)).grounded


def test_it_may_fall_again_while_it_gets_up_and_removing_it_puts_all_back(app):
    hero = spawn(app)
    before = [node.transform.position for node in hero[ModelInstance].nodes.values()]
    ragdoll = hero.add(Ragdoll(["Hips", "Head", "Thigh_L"]))
    run(app, 10), ragdoll.recover(1), run(app, 5), ragdoll.fall(), run(app, 5)
    assert list(ragdoll.bodies) == ["Hips", "Head", "Thigh_L"]
    hero[Animator].find_node("Head").destroy()
    run(app, 2)
    hero.remove(ragdoll)
    run(app, 1)
    for node, position in zip(hero[ModelInstance].nodes.values(), before, strict=True):
        assert not node.alive or node.transform.position == position
    assert hero[Animator].enabled
    assert len(app.world.components(RigidBody)) == 1


def test_ragdolls_that_fall_and_go_at_different_times_each_follow_their_own_bodies(app):
    heroes = []
    for number in range(4):
        heroes.append(spawn(app, position=(3 * number, 0.2, 0), rotation=euler(yaw=40 * number)))
        heroes[-1].add(Ragdoll(["Hips", "Chest", "Head"] if number == 1 else None)).fall((0, 1, number))
        run(app, 3)
    heroes.pop(0).destroy()
    heroes.pop(1)[Ragdoll].recover()
    run(app, 10)
    for hero in heroes:
        for bone, body in hero[Ragdoll].bodies.items():
            place = hero[ModelInstance].nodes[bone].transform.world_position
            np.testing.assert_allclose(place, body.transform.world_position, atol=1e-4)


def test_a_skeleton_that_is_no_humanoid_gets_a_body_for_each_mesh(app):
    link = {"position": (0, 0, 1), "parts": [(Mesh.cube(), None)]}
    snake = Model([ModelNode(str(n), parent=str(n - 1) if n else None, **link) for n in range(4)])
    hero = app.world.spawn(ModelInstance(snake), Ragdoll(), position=(0, 1, 0))
    run(app, 40)
    assert list(hero[Ragdoll].bodies) == ["0", "1", "2", "3"]
    np.testing.assert_allclose(places(hero)[:, 1], 0.5, atol=0.05)


def test_bad_input_leaves_nothing_behind(app):
    hero = spawn(app)
    count = app.world.entity_count
    with pytest.raises(NotFoundError, match=r"no bone 'Haed', which Ragdoll needs\. Did you mean 'Head'"):
        hero.add(Ragdoll(["Hips", "Haed"]))
    with pytest.raises(ArgumentError, match="list of names"):
        Ragdoll("Hips")
    with pytest.raises(ArgumentError, match="no bones"):
        app.world.spawn(ModelInstance(Model([ModelNode("Empty")])), Ragdoll())
    with pytest.raises(ComponentError, match="requires ModelInstance"):
        app.world.spawn(Ragdoll())
    with pytest.raises(StateError, match=r"Call fall\(\) first"):
        hero.add(Ragdoll(limp=False)).body("Head")
    assert (app.world.entity_count, hero[Animator].enabled) == (count, True)

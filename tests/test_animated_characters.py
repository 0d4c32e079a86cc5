"""State machines, IK and ragdolls with physics' ground, and through saves, snapshots and reloads."""

import numpy as np
import pytest

from ancon import App, euler
from ancon_controls import Ragdoll
from ancon_models import (
    AnimationGraph,
    AnimationState,
    BlendSpace,
    Clip,
    FootIK,
    LookAt,
    Model,
    ModelInstance,
    ModelNode,
    StateMachine,
    Track,
    Transition,
    TwoBoneIK,
)
from ancon_physics import CharacterController, Collider, PhysicsSettings, RigidBody
from ancon_save import Prefab, Saves

pytestmark = pytest.mark.slow


def figure():
    nodes = [ModelNode("Hips", position=(0, 1, 0)), ModelNode("Head", parent="Hips", position=(0, 0.7, 0))]
    for side, x in (("L", -0.2), ("R", 0.2)):
        for limb, top in ((("UpperArm", "Forearm", "Hand"), 0.5), (("Thigh", "Shin", "Foot"), -0.1)):
            names = [f"{part}_{side}" for part in limb]
            nodes.append(ModelNode(names[0], parent="Hips", position=(x, top, 0)))
            nodes += [ModelNode(names[n], parent=names[n - 1], position=(0, -0.4, 0)) for n in (1, 2)]
    swings = {"Idle": 0, "Walk": 40, "Hit": -90}
    tracks = {
        n: Track("UpperArm_L", "rotation", [0, 1], [(1, 0, 0, 0), tuple(euler(pitch=d))]) for n, d in swings.items()
    }
    return Model(nodes, [Clip(name, [track]) for name, track in tracks.items()])


FIGURE = figure()
GRAPH = AnimationGraph(
    [AnimationState("Move", BlendSpace("speed", {"Idle": 0, "Walk": 1})), AnimationState("Hit", loop=False, speed=3)],
    [Transition("*", "Hit", "hit"), Transition(["Hit"], "Move", exit_time=1)],
    parameters={"speed": 0.5},
    triggers=["hit"],
)


@pytest.fixture
def make():
    apps = []

    def make(**options):
        apps.append(App(headless=True, plugins=["models", "physics", "save"], **options))
        return apps[-1]

    yield make
    for app in apps:
        app.close()


def stage(app, **options):
    """A floor, and a step under the right foot."""
    app.world.spawn(RigidBody.static(Collider.cube(50, 1, 50)), position=(0, -0.5, 0))
    return app.world.spawn(RigidBody.static(Collider.cube(1, 0.4, 1)), position=(0.5, 0, 0), **options)


def run(app, frames):
    """Returns where the hero's nodes then are."""
    for _ in range(frames):
        app.step(1 / 60)
    return {name: tuple(node.transform.world_position) for name, node in hero_of(app)[ModelInstance].nodes.items()}


def hero_of(app):
    return app.world.find("Hero")


def assert_near(first, second, within):
    np.testing.assert_allclose(list(first.values()), list(second.values()), atol=within)


@pytest.mark.parametrize("nested", [False, True])
def test_feet_find_colliders_on_their_layers_and_no_character(make, nested):
    app = make()
    stage(app, layer="Steps")
    capsule = CharacterController(offset=(0, 0.9, 0))
    parent, own = (app.world.spawn(capsule), []) if nested else (None, [capsule])
    hero = app.world.spawn("Hero", ModelInstance(FIGURE), FootIK(smoothing=0), *own, parent=parent)
    app.world.spawn(CharacterController(0.3, 0.3), position=(-0.2, 0.15, 0))
    app.world.spawn(RigidBody.static(Collider.cube(3, 0.6, 3, sensor=True)))
    for layers, step in ((["Default", "Steps"], 0.2), ("Default", 0)):
        hero[FootIK].layers = layers
        places = run(app, 1)
        assert (places["Foot_L"][1], places["Foot_R"][1]) == pytest.approx((0.1, 0.1 + step), abs=1e-4)


def busy_hero(app):
    ball = app.world.spawn("Ball", position=(1, 1.5, -0.4))
    stage(app)
    parts = StateMachine(GRAPH), FootIK(smoothing=0.3), LookAt("Hips", ball, weight=0.2), Ragdoll(limp=False)
    hero = app.world.spawn("Hero", ModelInstance(FIGURE), TwoBoneIK("Hand_R", ball, pole=(0, 0, 5)), *parts)
    run(app, 5)
    hero[StateMachine].trigger("hit")
    run(app, 5)
    return hero


MOMENTS = {
    "fading": lambda app, ragdoll: None,
    "limp": lambda app, ragdoll: (ragdoll.fall((1, 2, 0)), run(app, 3)),
    "recovering": lambda app, ragdoll: (ragdoll.fall(), run(app, 10), ragdoll.recover(1), run(app, 3)),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_loaded_character_goes_on_as_the_saved_one_does(make, moment):
    first, second = make(), make()
    MOMENTS[moment](first, busy_hero(first)[Ragdoll])
    second[Saves].load_bytes(first[Saves].save_bytes())
    assert second.world.entity_count == first.world.entity_count
    assert_near(run(first, 8), run(second, 8), 0.03 if moment == "limp" else 1e-5)  # A file has no contacts.
    for app in (first, second):
        hero_of(app)[Ragdoll].recover(0)
    assert_near(run(first, 20), run(second, 20), 0.05 if moment == "limp" else 1e-5)
    assert hero_of(second)[StateMachine].state == "Move"


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_rollback_replays_a_character_exactly(make, moment):
    app = make()
    hero = busy_hero(app)
    MOMENTS[moment](app, hero[Ragdoll])
    snapshot, expected = app[Saves].snapshot(), run(app, 15)
    for disturb in (hero[Ragdoll].recover, hero[Ragdoll].fall, lambda: hero.remove(hero[Ragdoll]), hero.destroy):
        disturb()
        app.step(0.05)
        app[Saves].restore(snapshot)
        assert run(app, 15) == expected


def test_copies_of_a_limp_character_have_bodies_of_their_own(make):
    app = make()
    hero = app.world.spawn("Hero", ModelInstance(FIGURE), StateMachine(GRAPH), FootIK(), Ragdoll())
    before = run(app, 5)
    copy = Prefab(hero).spawn(app.world, position=(9, 0, 0))
    copy[Ragdoll].fall((0, 9, 0))
    assert run(app, 5)["Hips"][1] < before["Hips"][1] < copy[ModelInstance].nodes["Hips"].transform.world_position.y


def test_a_ragdoll_falls_on_a_solver_with_no_limits(make):
    pytest.importorskip("pybullet")
    app = make(settings=[PhysicsSettings(solver="bullet")])
    busy_hero(app)[Ragdoll].fall((-2, 0, 0))
    assert max(y for _, y, _ in run(app, 90).values()) < 0.7


def test_they_follow_a_reloaded_model_and_wait_while_it_lacks_a_bone(make, caplog):
    app, model = make(), figure()
    stage(app)
    app.world.spawn("Hero", ModelInstance(model), StateMachine(GRAPH), FootIK(smoothing=0), LookAt("Head", (1, 1, 1)))
    run(app, 30)
    model.reload(Model([node for node in FIGURE.nodes.values() if node.name != "Head"], FIGURE.clips.values()), app)
    assert run(app, 30)["Foot_R"][1] == pytest.approx(0.3, abs=1e-4)
    assert hero_of(app)[StateMachine].loops_played == pytest.approx(1)
    assert caplog.text.count("no bone 'Head'") == 1

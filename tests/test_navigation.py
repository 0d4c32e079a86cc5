"""Navigation with the packages that it meets: colliders, terrain, characters, root motion and saves."""

import math
from pathlib import Path

import numpy as np
import pytest

from ancon import App, Behaviour, euler, vec3
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_nav import NavAgent, NavArea, Navigation, NavLink, NavMesh, NavObstacle
from ancon_physics import CharacterController, Collider, RigidBody
from ancon_save import Prefab, Saves
from ancon_scene import Mesh
from ancon_terrain import Terrain

SAMPLES = Path(__file__).parent / "formats"  # If one does not open, migrate: never edit a sample.


@pytest.fixture
def app():
    with App(headless=True, plugins=["nav", "physics", "models", "save"]) as app:
        app.world.spawn(RigidBody.static(Collider.cube(12, 1, 12)), position=(0, -0.5, 0))
        yield app


def run(app, steps):
    for _ in range(steps):
        app.step(1 / 60)


@pytest.mark.parametrize(
    "collider",
    [
        Collider.cube(2, 4, 2),
        Collider.cube(4, 2, 2, rotation=euler(0, 0, 90)),
        Collider.sphere(2),
        Collider.capsule(4, 2),
        Collider.cylinder(4, 2),
        Collider.convex(Mesh.capsule(height=4, diameter=2)),
        Collider.trimesh(Mesh.capsule(height=4, diameter=2)),
    ],
)
def test_each_shape_of_static_collider_stands_in_the_way(app, collider):
    app.world.spawn(RigidBody.static(collider), position=(1, 1, 0), scale=1.2)
    app[Navigation].bake()
    assert app[Navigation].raycast((-5, 0, 0), (5, 0, 0)).point.x == pytest.approx(1 - 1.2 - 0.4, abs=0.01)


def test_only_solid_static_colliders_in_the_layers_are_baked(app):
    app.world.spawn(RigidBody.dynamic(Collider.cube()), position=(-2, 0.5, 0))
    app.world.spawn(RigidBody.static(Collider.cube(sensor=True)), position=(0, 0.5, 0))
    crate = app.world.spawn(RigidBody.static(Collider.cube()), position=(2, 0.5, 0), layer="Props")
    navigation = app[Navigation]
    assert navigation.bake(layers="Default").area == pytest.approx(11.2**2)
    navigation.bake()
    crate.transform.position = (2, 0.5, 2)
    navigation.rebake((2, 0, 1), 3)
    assert [navigation.raycast((-5, 0, z), (5, 0, z)) is None for z in (0, 2)] == [True, False]


def test_a_height_field_is_followed(app):
    app.world.spawn(RigidBody.static(Collider.heightfield([[0, 3], [0, 3]], 10, 10)), position=(20, 0, 0))
    app[Navigation].bake()
    assert app[Navigation].path((16, 0.3, 0), (24, 2.7, 0)).length == pytest.approx(math.hypot(8, 2.4), abs=0.01)


class Walker(Behaviour):
    def fixed_update(self, dt):
        self.entity[CharacterController].move((self.entity[NavAgent].velocity + vec3(0, -5, 0)) * dt)


def test_it_leads_a_character_controller_around_a_wall_and_up_a_step(app):
    app.world.spawn(RigidBody.static(Collider.cube(0.4, 3, 4)), position=(0, 1.5, 0))
    app.world.spawn(RigidBody.static(Collider.cube(4, 0.25, 12)), position=(4, 0.125, 0))
    app[Navigation].bake()
    agent = NavAgent(destination=(4, 0.25, 0), moves_entity=False)
    orc = app.world.spawn(agent, CharacterController(offset=(0, 0.9, 0)), Walker(), position=(-3, 0.1, 0))
    run(app, 180)
    assert (agent.arrived, math.dist(orc.transform.position, (4, 0.25, 0)) < 0.1) == (True, True)


class Strider(Behaviour):
    def update(self, dt):
        self.entity[Animator].speed = math.hypot(*self.entity[NavAgent].velocity) / 2


def test_it_steers_root_motion(app):
    app.world.spawn(RigidBody.static(Collider.cube(0.4, 3, 2)), position=(0, 1.5, 0))
    app[Navigation].bake()
    walk = Clip("Walk", [Track("Hips", "position", [0, 1], [(0, 1, 0), (0, 1, -2)])])
    model, agent = Model([ModelNode("Hips")], clips=[walk]), NavAgent(2, destination=(2, 0, 0), moves_entity=False)
    orc = app.world.spawn(
        ModelInstance(model), Animator("Walk", root_motion="Hips"), agent, Strider(), position=(-2, 0, 0)
    )
    run(app, 210)
    assert (agent.arrived, math.dist(orc.transform.position, (2, 0, 0)) < 0.1) == (True, True)


def test_a_save_and_a_snapshot_go_on_exactly_as_the_game_did(app):
    world, saves = app.world, app[Saves]
    app[Navigation].bake()
    world.spawn(NavObstacle((1, 2, 8)), position=(0, 1, 0))
    world.spawn(NavArea("pit", (2, 1, 2), cost=math.inf), position=(2, 0, 4))
    world.spawn(NavLink((3, 0, 0), jump_height=2), position=(-1.5, 0, 0))
    for z in range(-4, 5, 2):
        world.spawn(NavAgent(destination=(4, 0, -z), costs={"link": 1.5}), position=(-3, 0, z))
    run(app, 30)
    saves.save("slot.json")
    snapshot = saves.snapshot()

    def play():
        run(app, 45)
        return np.array([one.transform.world_matrix for one in world.components(NavAgent)]).tobytes()

    first = play()
    saves.restore(snapshot)
    assert play() == first
    world.clear(), saves.restore(snapshot)
    assert play() == first
    app[Navigation].mesh = None
    saves.load("slot.json")
    assert play() == first


def test_copies_and_prefabs_of_an_agent_walk_on_their_own(app):
    app[Navigation].bake()
    places = [(-4, 0, z) for z in (-3, 0)]
    orcs = list(app.world.spawn_many(2, NavAgent(destination=(0, 0, 0), costs={"mud": 2}), positions=places))
    run(app, 10)
    orcs.append(Prefab(orcs[0]).spawn(app.world, position=(4, 0, 4)))
    run(app, 1)
    assert math.dist(orcs[2].transform.position, (4, 0, 4)) < 0.1
    run(app, 150)
    assert [(orc[NavAgent].arrived, dict(orc[NavAgent].costs)) for orc in orcs] == [(True, {"mud": 2})] * 3


def test_a_mesh_of_version_1_and_a_world_that_was_saved_on_it():
    with App(headless=True, plugins=["nav", "save"], assets=SAMPLES) as app:
        app[Saves].load(app.assets.find("world-navigation.json"))
        navigation, agent = app[Navigation], app.world.single(NavAgent)
        assert navigation.mesh is app.assets.load("mesh-1.navmesh", NavMesh)
        assert (navigation.mesh.radius, navigation.mesh.area) == (0.4, pytest.approx(7.2 * 3.2 + 3.2**2))
        assert navigation.raycast((-3, 0, 0), (3, 0, 0)).point.x == pytest.approx(-0.8)
        assert (agent.status, agent.link.name, app.world.single(NavArea).cost) == ("on_link", "ladder", math.inf)
        run(app, 120)
        assert math.dist(agent.transform.position, (8, 3, 1)) < 0.06


def test_a_terrain_is_baked_and_walked():
    z, x = np.mgrid[:17, :17]
    with App(headless=True, plugins=["nav", "terrain"]) as app:
        terrain = app.world.spawn(Terrain(np.sin(x / 3) * np.cos(z / 4), size=(16, 16)))[Terrain]
        app[Navigation].bake(), app[Navigation].rebake((0, 0, 0), 1)
        orc = app.world.spawn(NavAgent(8, destination=(5, 0, 4)), position=(-5, 0, -4))
        for _ in range(15):
            run(app, 10)
            x, y, z = orc.transform.position
            assert y == pytest.approx(terrain.height_at(x, z), abs=0.02)
        assert orc[NavAgent].arrived

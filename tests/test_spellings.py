"""The spine of the API, spelt as a game spells it: one test for each subject."""

import base64
import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from PIL import Image

from ancon import (
    UP,
    App,
    Behaviour,
    Component,
    ComponentError,
    GamepadButton,
    Key,
    MouseButton,
    NotFoundError,
    Phase,
    Plugin,
    StateError,
    deterministic,
    disallow_multiple,
    euler,
    hookimpl,
    mat4,
    quat,
    require,
    vec2,
    vec3,
    vec4,
)
from ancon_audio import Audio, AudioListener, AudioSource
from ancon_models import Animator, ModelInstance
from ancon_physics import CharacterController, Collider, ColliderHit, CollisionFlags, Joint, Physics, RigidBody
from ancon_render import RenderSettings
from ancon_save import Saves
from ancon_scene import Camera, Display, Mesh, MeshRenderer, Pointer, SkinnedMeshRenderer, StandardMaterial
from ancon_ui import gui
from ancon_xr import Xr, XrController, XrHead, XrOrigin

GAME = """
from dataclasses import dataclass

from ancon import UP, App, Behaviour
from ancon_models import ModelInstance
from ancon_physics import Collider, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial


@dataclass
class Spinner(Behaviour):
    speed: float = 90.0

    def update(self, dt: float) -> None:
        self.transform.rotate(UP, self.speed * dt)


app = App("My Game", size=(160, 90), vsync=True)
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), position=(2, 3, 1)).transform.look_at((0, 0, 0))
world.spawn("Lamp", Light.point(color=(1, 0.9, 0.8), intensity=5, range=20), position=(2, 3, 1))
world.spawn("Camera", Camera.perspective(fov=60, near=0.1, far=1000), position=(0, 1.5, 6))
world.spawn("Level", ModelInstance("level.gltf"), RigidBody.static(Collider.trimesh()))
red = StandardMaterial(color=(0.8, 0.1, 0.1), metallic=0.0, roughness=0.4)
world.spawn("Crate", MeshRenderer(Mesh.cube(), red), RigidBody.dynamic(Collider.cube(1, 1, 1)), position=(2, 1, 0))
world.spawn("Coin", MeshRenderer(Mesh.cylinder(), red), Spinner(speed=180), tag="Pickup")
app.run()
"""


@dataclass
class Spinner(Behaviour):
    speed: float = 90.0

    def update(self, dt):
        self.transform.rotate(UP, self.speed * dt)


def near(values, within=1e-4):
    return pytest.approx(tuple(values), abs=within)


def write_gltf(path, arrays, **document):
    """Each array becomes the accessor of its own index."""
    kinds = {"float32": 5126, "uint16": 5123}
    shapes = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
    uris = ["data:application/octet-stream;base64," + base64.b64encode(array).decode() for array in arrays]
    document["buffers"] = [{"byteLength": array.nbytes, "uri": uri} for array, uri in zip(arrays, uris, strict=True)]
    document["bufferViews"] = [{"buffer": index, "byteLength": array.nbytes} for index, array in enumerate(arrays)]
    document["accessors"] = [
        {"bufferView": index, "count": len(a), "componentType": kinds[a.dtype.name], "type": shapes[a.shape[1]]}
        for index, a in enumerate(arrays)
    ]
    path.write_text(json.dumps({"asset": {"version": "2.0"}, **document}))


@pytest.mark.slow
def test_a_game_run_by_the_command_from_another_folder(tmp_path):
    (assets := tmp_path / "game" / "assets").mkdir(parents=True)
    (assets.parent / "game.py").write_text(GAME)
    floor = np.float32([(-20, 0, 20), (20, 0, 20), (0, 0, -20)])
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}}]}]
    write_gltf(assets / "level.gltf", [floor], meshes=meshes, nodes=[{"mesh": 0}])
    words = ["run", "game/game.py", "--headless", "--frames", "40", "--screenshot", "last.png"]
    done = subprocess.run([sys.executable, "-m", "ancon", *words], cwd=tmp_path, capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    with Image.open(tmp_path / "last.png") as picture:
        red, green, blue = np.asarray(picture, int)[:, 95:].transpose(2, 0, 1)
    rows = np.nonzero(red > 2 * np.maximum(green, blue))[0]
    lens = 45 / np.tan(
        np.radians(30)
    )  # The crate stands on the level: its top is 0.5 m below the eye, and its foot 1.5.
    assert (rows.min(), rows.max() + 1) == near((45 + lens * 0.5 / 6.5, 45 + lens * 1.5 / 5.5), 1.5)


@pytest.mark.slow
def test_a_headless_app():
    with App(headless=True, size=(32, 18), plugins=["render"], settings=[RenderSettings(msaa=0)], seed=1) as app:
        camera = app.world.spawn(Camera.perspective(), position=(0, 0, 3))[Camera]
        app.world.spawn(MeshRenderer(Mesh.cube()))
        app.input.press(MouseButton.LEFT)
        app.input.move_cursor(4, 5)
        app.input.scroll(0, 2)
        app.step(1 / 60, render=False)
        assert (app.input.pressed(MouseButton.LEFT), app.input.cursor, app.input.wheel) == (True, (4, 5), (0, 2))
        assert not app.stats.get("render.draws")
        color, depth = app[Display].capture(camera, depth=True)
        assert (color.shape, depth[9, 16], depth[0, 0]) == ((18, 32, 3), pytest.approx(2.5, abs=1e-3), np.inf)
        time = app.time
        assert (time.delta, time.scale, time.fixed_delta, time.elapsed, time.frame) == near(
            (1 / 60, 1, 1 / 60, 1 / 60, 1)
        )
        time.fixed_delta = 0.1
        app.step(0.05, render=False)
        assert time.fixed_alpha == pytest.approx(0.5)
        assert app.random.random() == np.random.default_rng(1).random()
        app.world.clear()
        assert app.world.entity_count == 0


def test_a_plugin_with_settings_and_a_component():
    @dataclass(frozen=True)
    class WindSettings:
        speed: float = 3.0

    class WindField:
        def __init__(self, settings):
            self.speed, self.sails = settings.speed, []

        def blow(self, dt):
            for sail in self.sails:
                sail.entity[RigidBody].apply_impulse((self.speed * dt, 0, 0))

    class Sail(Component):
        def on_attach(self):
            self.app[WindField].sails.append(self)

        def on_detach(self):
            self.app[WindField].sails.remove(self)

    class Wind(Plugin):
        name = "wind"
        api = 1
        requires = ("physics",)

        @hookimpl
        def ancon_setup(self, app):
            field = WindField(app.settings(WindSettings))
            app.provide(field)
            app.add_system(field.blow, Phase.FIXED_UPDATE, name="wind.blow", before="physics.step")

    for settings, speed in ([], 3), ([WindSettings(speed=8)], 8):
        with App(headless=True, plugins=[Wind()], settings=settings) as app:
            boat = app.world.spawn(RigidBody.dynamic(Collider.cube(), gravity_scale=0), Sail())
            app.step(0.5)
            boat.remove(Sail)
            app.step(0.5)
            assert near(boat[RigidBody].velocity, 1e-3) == (speed / 2, 0, 0)
    with App(plugins=[]) as app:
        assert app.get(WindField) is None


def test_entities(make_app):
    world = make_app(plugins=[]).world
    parent = world.spawn(position=(0, 3, 0))
    child = world.spawn("Child", parent=parent, position=(1, 0, 0), scale=(2, 2, 2), layer="Enemy")
    assert (parent.name, world.spawn().name) == ("Entity", "Entity (1)")
    assert (child.name, child.tag, child.layer, child.parent) == ("Child", "Untagged", "Enemy", parent)
    assert (list(parent.children), {child: "hashable"}[world.find("Child")]) == ([child], "hashable")

    with pytest.raises(NotFoundError):
        child[Spinner]
    assert child.get(Spinner) is None
    spinner, second = child.add(Spinner()), child.add(Spinner())
    assert child[Spinner] is child.get(Spinner) is parent.get_in_children(Spinner) is child.get_in_parent(Spinner)
    assert child[Spinner] is spinner
    child.active = False
    assert (child.active_in_hierarchy, child.alive, child.has(Spinner)) == (False, True, True)
    assert parent.get_in_children(Spinner, include_inactive=False) is None
    assert len(parent.get_all_in_children(Spinner, include_inactive=True)) == len(child.get_all(Spinner)) == 2
    assert len(child.get_all_in_parent(Spinner, include_inactive=True)) == 2
    child.remove(child.get_all(Spinner)[0])
    assert [each is second for each in world.components(Spinner)] == [True]

    child.tag = "Pickup"
    assert world.find_all(tag="Pickup") == world.find_all(layer="Enemy") == world.find_all(name="Child") == [child]
    world.layers.set_collision("Enemy", "Player", False)
    assert not world.layers.get_collision("Player", "Enemy")
    child.set_parent(None, keep_world=True)
    assert child.transform.position == (1, 3, 0)
    child.set_parent(parent)
    assert child.transform.world_position == (1, 6, 0)
    child.destroy()
    assert (child.alive, world.find("Child")) == (False, None)


def test_transforms_one_at_a_time_and_in_bulk(make_app):
    world = make_app(plugins=[]).world
    t = world.spawn(parent=world.spawn(scale=2, rotation=euler(yaw=90))).transform
    assert all(map(isinstance, (t.position, t.rotation, t.scale, t.world_matrix), (vec3, quat, vec3, mat4)))
    t.position += (1, 0, 0)
    t.translate((0, 1, 0))
    t.rotate(UP, 90)
    assert (near(t.world_position), near(t.world_scale)) == ((0, 2, -2), (2, 2, 2))
    assert (near(t.forward), near(t.right), near(t.up)) == ((0, 0, 1), (-1, 0, 0), (0, 1, 0))
    assert near(t.transform_point((1, 0, 0))) == (-2, 2, -2) == near((t.world_matrix * vec4(1, 0, 0, 1)).xyz)
    t.translate((0, 0, -1), space="self")
    t.translate((0, 0, 1), space="world")
    assert near(t.world_position) == (0, 2, 1)
    t.look_at(t.world_position + vec3(1, 0, 0))
    assert near(t.world_rotation * vec3(0, 0, -1)) == (1, 0, 0)
    t.rotation = euler(pitch=-30, yaw=45)
    assert t.forward.y == pytest.approx(-0.5)

    array, velocities = np.arange(300.0).reshape(100, 3), np.ones((100, 3))
    mesh, red = Mesh.cube(), StandardMaterial(color=(0.8, 0.1, 0.1))
    swarm = world.spawn_many(100, MeshRenderer(mesh, red), positions=array)
    batch = world.transforms(swarm)
    batch.positions += velocities * 0.5
    batch.scales *= 3
    batch.rotate(UP, 180)
    last = swarm[-1].transform
    assert (last.position, last.scale, near(batch.rotations[0])) == ((297.5, 298.5, 299.5), (3, 3, 3), (0, 0, 1, 0))
    assert swarm[0][MeshRenderer] is not swarm[1][MeshRenderer]
    assert swarm[0][MeshRenderer].material is swarm[1][MeshRenderer].material is red


def test_a_behaviour_with_every_decorator(make_app):
    @disallow_multiple
    @require(RigidBody)
    @deterministic
    class Fuse(Behaviour):
        def awake(self):
            self.start_coroutine(self.burn())

        def burn(self):
            yield None
            yield 0.5
            self.entity.destroy()

    app = make_app(plugins=["physics"])
    with pytest.raises(ComponentError, match="RigidBody"):
        app.world.spawn(Fuse())
    bomb = app.world.spawn(RigidBody.dynamic(Collider.sphere()), fuse := Fuse())
    assert (fuse.entity, fuse.transform, fuse.world, fuse.app, fuse.enabled) == (
        bomb,
        bomb.transform,
        app.world,
        app,
        True,
    )
    with pytest.raises(ComponentError):
        bomb.add(Fuse())
    alive = []
    for _ in range(4):
        app.step(0.3)
        alive.append(bomb.alive)
    assert alive == [True, True, False, False]


def test_input(make_app):
    app = make_app(plugins=[])
    app.input.bind_action("Interact", Key.E, GamepadButton.X)
    app.input.cursor_locked = True
    app.input.move_cursor(0, 0)
    for key in (Key.D, Key.W, Key.E, Key.SPACE):
        app.input.press(key)
    app.step()
    assert (app.input.axis("Horizontal"), app.input.axis("Vertical"), app.input.action_pressed("Jump")) == (1, 1, True)
    assert (app.input.pressed(Key.E), app.input.down(Key.E), app.input.action_down("Interact")) == (True, True, True)
    app.input.release(Key.E)
    app.input.move_cursor(3, 4)
    app.step()
    assert (app.input.released(Key.E), app.input.action_released("Interact")) == (True, True)
    assert app.input.cursor_delta == vec2(3, 4)


def test_bodies_and_queries(make_app):
    class Volume(Behaviour):
        def on_trigger_enter(self, hit: ColliderHit):
            hit.other.destroy()

    app = make_app(plugins=["physics"])
    world, physics = app.world, app[Physics]
    body = RigidBody.dynamic(Collider.sphere(diameter=1.0, friction=0.1), mass=2.0, ccd=True, can_sleep=False)
    body.velocity = (0, 0, -5)
    ball = world.spawn(body)
    body.apply_impulse((0, 4, 0))
    assert near(physics.bodies([ball]).velocities[0]) == (0, 2, -5)
    hit = physics.raycast((0, 10, 0), (0, -1, 0), 100)
    assert (hit.entity, near(hit.point), near(hit.normal), hit.distance) == (ball, (0, 0.5, 0), (0, 1, 0), 9.5)

    world.spawn(RigidBody.static(Collider.cube(2, 2, 2, sensor=True)), Volume(), position=(0, 0, -2), layer="Wall")
    post = world.spawn(
        RigidBody.kinematic(Collider.capsule(height=1.8, diameter=0.6)), position=(0, 0, -4.5), layer="Wall"
    )
    assert physics.raycast((0, 0, 0.6), (0, 0, -1), 5, layers=["Wall"], sensors=False).entity is post
    assert physics.raycast((0, 0, 0.6), (0, 0, -1), 5, layers=["Wall"], ignore=post, sensors=False) is None
    rays = physics.raycast_many([(0, 10, 0), (9, 10, 0)], [(0, -1, 0)] * 2, 50)
    assert (rays.hit.tolist(), rays.distances[0]) == ([True, False], 9.5)
    app.step(0.3)
    assert not ball.alive


def test_a_character_and_a_door(make_app):
    app = make_app(plugins=["physics"])
    world = app.world
    world.spawn(RigidBody.static(Collider.cube(20, 1, 20)), position=(0, -0.5, 0))
    player = world.spawn(CharacterController(height=1.7, diameter=0.6), position=(5, 0.86, 0))
    moved = player[CharacterController].move(vec3(3, -3, 0) / 60)
    assert (moved.grounded, moved.flags) == (True, CollisionFlags.BELOW)
    assert (moved.delta.x, moved.velocity.x) == near((0.05, 3), 0.01)

    frame = world.spawn(RigidBody.static(Collider.cube(1, 2, 0.1)), position=(-1, 1.1, 0))
    door = world.spawn(RigidBody.dynamic(Collider.cube(1, 2, 0.1)), position=(0, 1.1, 0))
    door.add(Joint.revolute(frame, axis=UP, anchor=(-0.5, 0, 0), other_anchor=(0.5, 0, 0)))
    door[RigidBody].apply_impulse((0, 0, -1))
    app.step(0.5)
    assert near(door.transform.transform_point((-0.5, 0, 0)), 0.01) == (-0.5, 1.1, 0)
    assert door.transform.position.z < -0.25


def test_a_character_model(make_app, tmp_path):
    arrays = [
        np.float32([(0, 0, 0), (1, 0, 0), (0, 1, 0)]),
        np.zeros((3, 4), np.uint16),
        np.float32([(1, 0, 0, 0)] * 3),
        np.float32([(0, 0, 1)] * 3),  # The smile.
        np.float32([[0], [2]]),
        np.float32([(0, 0, 0), (2, 0, 0)]),  # The walk, and the run.
        np.float32([(0, 4, 0), (0, 4, 0)]),
    ]
    part = {"attributes": {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}, "targets": [{"POSITION": 3}]}
    channels = [{"sampler": 0, "target": {"node": 1, "path": "translation"}}]
    write_gltf(
        tmp_path / "Fox.gltf",
        arrays,
        meshes=[{"primitives": [part], "extras": {"targetNames": ["Smile"]}}],
        nodes=[{"mesh": 0, "skin": 0}, {"name": "Hand_R"}],
        skins=[{"joints": [1]}],
        animations=[
            {"name": name, "channels": channels, "samplers": [{"input": 4, "output": keys}]}
            for name, keys in (("Walk", 5), ("Run", 6))
        ],
    )
    app = make_app(plugins=["models"], assets=tmp_path)
    fox = app.world.spawn(ModelInstance("Fox.gltf"))
    animator = fox[Animator]
    assert (animator.clips["Walk"].length_seconds, animator.clips["Walk"].duration) == (2, 2000)
    sword = app.world.spawn(parent=animator.find_node("Hand_R")).transform
    animator.play_at("Walk", seconds=0.5)
    assert near(sword.world_position) == (0.5, 0, 0)
    animator.play_at("Walk", ticks=1500)
    assert near(sword.world_position) == (1.5, 0, 0)
    animator.play("Walk", loop=True)
    animator.speed, animator.normalized_time = 1.0, 0.5
    for _ in range(2):
        animator.cross_fade("Run", 0.25)
        app.step(0.0625)
    assert near(sword.world_position) == (1.125 / 2, 2, 0)
    animator.set_blend_shape_weight("Smile", 1.0)
    app.step(1)
    (renderer,) = fox.get_all_in_children(MeshRenderer)
    assert isinstance(renderer, SkinnedMeshRenderer)
    assert renderer.world_vertices() == pytest.approx(renderer.mesh.positions + np.array((0, 4, 1)), abs=1e-4)
    assert Mesh(renderer.mesh.positions, renderer.mesh.indices).normals.tolist() == [[0, 0, 1]] * 3


def test_sound(make_app, tmp_path):
    (tmp_path / "sfx").mkdir()
    tone = 0.5 * np.sin(np.arange(48_000) * 0.06)
    soundfile.write(tmp_path / "sfx/click.wav", tone[:4800], 48_000)
    soundfile.write(tmp_path / "sfx/step.ogg", tone, 48_000)
    app = make_app(plugins=["audio"], assets=tmp_path)
    app.world.spawn(Camera.perspective()).add(AudioListener())
    app[Audio].play("sfx/click.wav", volume=1.0)
    samples = app[Audio].mix(0.5)
    assert (samples.shape, samples.dtype) == ((24_000, 2), np.float32)
    assert (np.abs(samples[:4800]).max(), np.abs(samples[6000:]).max()) == near((0.5, 0), 0.02)
    for x in (2, -30):  # The second is out of range.
        app.world.spawn(
            AudioSource("sfx/step.ogg", spatial=True, max_distance=25, play_on_start=True), position=(x, 0, 0)
        )
    app.step(0)
    left, right = np.abs(app[Audio].mix(0.2)).max(axis=0)
    assert right > 0.1 > 2 * left


def test_gui_is_for_on_gui_alone(make_app):
    make_app(plugins=["ui"]).step()
    with pytest.raises(StateError, match="on_gui"), gui.window("Debug"):
        pass


def test_saving(make_app, tmp_path):
    app = make_app(plugins=["save"])
    coin = app.world.spawn("Coin", Spinner(speed=180))
    app[Saves].save(path := tmp_path / "slot.json")
    snapshot = app[Saves].snapshot()
    app.step(0.5)
    app[Saves].restore(snapshot)
    assert coin.transform.forward == (0, 0, -1)
    app.world.clear()
    app[Saves].load(path)
    app.step(0.5)
    assert near(app.world.find("Coin").transform.forward) == (-1, 0, 0)


@pytest.mark.slow
def test_a_game_with_no_headset_goes_on_flat(make_app, monkeypatch, tmp_path):
    monkeypatch.setenv("XR_RUNTIME_JSON", str(tmp_path / "absent.json"))
    app = make_app(plugins=["xr"])
    origin = app.world.spawn(XrOrigin(tracking="floor"))
    head = app.world.spawn("Head", Camera.perspective(), XrHead(), Spinner(), parent=origin)
    app.world.spawn(XrController.left(pose="aim"), Pointer(), parent=origin)
    assert not app[Xr].start()
    assert app[Xr].last_error.startswith("No OpenXR runtime answers")
    app.step(1)
    assert near(head.transform.forward) == (-1, 0, 0)

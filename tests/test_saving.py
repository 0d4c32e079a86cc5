"""Every built-in component through saves, prefabs and snapshots."""

import importlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ancon_models as models
import ancon_scene as scene
import ancon_ui as ui
from ancon import UP, App, Behaviour, Component, Entity, LayerMask, Saveable, euler
from ancon_audio import Audio, AudioClip, AudioListener, AudioSource, Reverb, ReverbZone
from ancon_interact import Draggable, Gizmo
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_physics import CharacterController, Collider, Joint, Physics, PhysicsSettings, RigidBody, Vehicle, Wheel
from ancon_save import Prefab, SaveError, Saves
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, StandardMaterial, Texture
from ancon_xr import XrController, XrHand, XrHead, XrOrigin

FRAGMENT = "#include <ancon/post.glsl>\nuniform float gain;\nuniform sampler2D mask;\nvoid main() {}"


@pytest.fixture
def make():
    apps = []

    def make(*plugins, **options):
        apps.append(App(headless=True, plugins=["save", *plugins], seed=0, **options))
        return apps[-1]

    yield make
    for app in apps:
        app.close()


@dataclass
class Menu(Behaviour):
    clicks: int = 0

    def click(self, *_):
        self.clicks += 1


def puppet():
    bar = Mesh.cube()
    weights = {"joints": (bar.positions[:, 1:2] > 0).astype(int), "weights": np.ones((len(bar.positions), 1))}
    mesh = Mesh(bar.positions, bar.indices, blend_shapes=[scene.BlendShape("Fat", bar.positions)], **weights)
    skinned = {"skin": scene.Skin([np.eye(4)] * 2), "bones": ["Hip", "Hand"]}
    nodes = [
        ModelNode("Hip"),
        ModelNode("Hand", parent="Hip", position=(0, 0.5, 0), components=[Light.point()]),
        ModelNode("Body", parts=[(mesh, StandardMaterial(color="#d08030"))], **skinned),
    ]
    wave = Clip("Wave", [Track("Hand", "position", [0, 1], [(0, 0.5, 0), (1, 0.5, 0)])])
    return Model(nodes, [wave, Clip("Hop", [Track("Hip", "position", [0, 1, 2], [(0, 0, 0), (0, 1, 0), (0, 0, 0)])])])


def everything(app):
    """One of each, with values that are not the defaults."""
    spawn, checker = app.world.spawn, Texture(np.indices((4, 4)).sum(0) % 2 == 0, filter="nearest", wrap="mirror")
    cube = scene.Cubemap(np.full((6, 2, 2, 3), 0.5))
    effect = scene.PostEffect(scene.Material(scene.Shader(FRAGMENT), {"gain": 2, "mask": checker}), after_tonemap=True)
    target = scene.RenderTexture(8, 4, color_format="rgba16f", depth_format="depth24", mipmaps=True)
    camera = spawn(Camera(fov=40, culling_mask=~LayerMask("UI"), target=target), AudioListener(), scene.FreeFly(2))
    spawn(scene.Pointer(max_distance=3, layers="Hand"), scene.PointerDriver(), parent=camera)
    spawn(Light.spot(color="#ff8000", angle=30, inner_angle=10), scene.Skybox(cube, intensity=2))
    spawn(scene.PostVolume(scene.Bloom(levels=3), scene.Tonemap.aces(exposure=2), scene.Fxaa(), effect, size=4))
    table = scene.ColorLut(np.arange(24).reshape(2, 2, 2, 3) / 24, curves=np.eye(3))
    light = scene.AmbientOcclusion(radius=2), scene.ScreenSpaceReflections(max_distance=9), scene.TemporalAa()
    lens = scene.AutoExposure(max_darken=1), scene.DepthOfField(3), scene.Vignette(color="#f00")
    spawn(scene.PostVolume(*light, *lens, scene.ColorGrading(table, tint=0.5), weight=0))
    spawn(scene.ReflectionProbe.custom(cube, size=3))
    spawn(scene.Lod([Mesh.cube(), Mesh.quad()], sizes=[0.5, 0.1], bias=2), MeshRenderer(Mesh.sphere()))
    spawn(scene.Lod(["Near", "Far"], distances=[9], max_distance=30, hysteresis=0.2))
    spawn(scene.LightProbeVolume((1, 2, 3), scene.LightProbes(np.full((1, 2, 1, 9, 9, 4), 0.3)), blend_distance=2))
    spawn(scene.HeightFog(0.5, falloff=3, color="#80c0ff", shafts=True))
    for emitter in (scene.Emitter.cone(20, 1), scene.Emitter.sphere(2), scene.Emitter.box((1, 2, 3))):
        spawn(scene.ParticleSystem(emitter, speed=(1, 2), texture=checker, seed=4))
    extras = {"flipbook": (2, 2, 3), "cycles": 2, "stretch": 0.1, "softness": 1, "lit": True, "friction": 0}
    spawn(
        scene.ParticleSystem(plane=((0, 1, 0), (1, 2, 3)), restitution=0.2, **extras), scene.TrailRenderer(2, width=3)
    )
    spawn(scene.Decal(checker, layers="Hand", lifetime=9, age=2, roughness=0.1, normal_map=checker, tint="#f00"))
    spawn(scene.LineRenderer(np.eye(3), colors=["#f00", "#00f"], closed=True, space="world", texture=checker))
    spawn(MeshRenderer(Mesh.quad(), flash="#ff000080", emission=2), scene.Billboard(camera=camera[Camera]))
    spawn(ModelInstance(puppet(), tint="#00ff00", flash="#ffffff80", emission=1))
    walk = scene.SpriteAnimation(scene.Sprite.grid(checker, (2, 2)), durations=[1, 2, 3, 4], loop=False)
    spawn(scene.SpriteRenderer(walk, tint="#ff0000", flip_y=True, sorting_layer=2, order=-1, speed=2, time=1.5))
    spawn(Camera.orthographic(auto_draw=False), scene.PixelPerfect((64, 48), pixels_per_metre=8, letterbox=True))
    material = StandardMaterial(color=(1, 0, 0, 0.5), color_map=scene.TextureMap(checker, scale=(2, 3)), unlit=True)
    hill = RigidBody.static(Collider.heightfield([[0, 1], [1, 0]], 4, 4), Collider.convex(Mesh.cone(), sensor=True))
    frame = spawn(MeshRenderer(Mesh.capsule(height=2), material, tint="#00ff00"), hill, Draggable(normal=UP))
    body = RigidBody.dynamic(Collider.cube(friction=0.1), density=3, velocity=(1, 0, 0), lock_rotation="x", ccd=True)
    spawn(body, Joint.revolute(frame, limits=(-10, 20), motor_speed=5), Joint.rope(length=9), position=(0, 5, 0))
    spawn(
        CharacterController(1.5, 0.4, snap=0.1), Gizmo(frame, mode="rotate", camera=camera[Camera]), position=(9, 0, 0)
    )
    chassis = RigidBody.dynamic(Collider.cube(), local_center_of_mass=(0, -0.2, 0), inertia=(1, 2, 3))
    car = spawn(
        chassis,
        Vehicle(top_speed=9, suspension_frequency=2),
        Joint.rope(length=30, break_force=99),
        position=(20, 0, 0),
    )
    spawn(Wheel(0.5, steer_angle=20, driven=False), parent=car, position=(1, -0.5, 0))
    spawn(AudioSource(AudioClip(np.linspace(-1, 1, 99), 8000), min_distance=200, max_distance=300, cone=(10, 20)))
    animator = spawn(ModelInstance(puppet(), cast_shadows=False))[Animator]
    animator.play("Hop"), animator.add_layer("Hand", weight=0.5).play("Wave", loop=False)
    animator.add_event("Hop", 0.5, "land"), animator.set_blend_shape_weight("Fat", 0.25)
    spawn(scene.SkinnedMeshRenderer(animator.find_node("Body")[MeshRenderer].mesh, blend_weights=[0.5]))
    graph = models.AnimationGraph(
        [models.AnimationState("Go", models.BlendSpace("x", {"Hop": 0}))], parameters={"x": 2}
    )
    leg = Model([*puppet().nodes.values(), *(ModelNode(n, parent=p) for n, p in (("Knee", "Hand"), ("Toe", "Knee")))])
    spawn(
        ModelInstance(puppet()),
        Animator(),
        models.StateMachine(graph),
        models.LookAt("Hand", frame, max_angle=20, forward=UP),
    )
    spawn(
        ModelInstance(leg),
        Animator(),
        models.TwoBoneIK("Toe", (1, 2, 3), pole=frame),
        models.FootIK(["Toe"], layers="Hand"),
    )
    theme = replace(ui.Theme(), accent="#ff0000", font=ui.Font.default(bold=True))
    canvas = spawn(ui.Canvas.overlay(reference=(640, 360), theme=theme), menu := Menu())
    for widget in (
        ui.Text("Hi", size=12, font=scene.BitmapFont(checker, columns=2, characters="Hi")),
        ui.Image(scene.Sprite(checker, (0, 0, 2, 2)), radius=3, fill=0.5),
        *(ui.Panel(), ui.Drawable(), ui.Row(spacing=3), ui.Column(padding=4), ui.Grid(3), ui.ScrollView("horizontal")),
        *(ui.Button("Go", on_click=menu.click), ui.Toggle("On", True, on_change=menu.click), ui.Widget(False)),
        *(ui.Slider(25, 10, 30, step=5), ui.TextField("typed", placeholder="name", on_submit=menu.click)),
        *(ui.Dropdown(["a", "b"], 1, on_change=menu.click), ui.Tabs(["a", "b"], 1, pages=[spawn(), spawn()])),
        *(ui.TextArea("a\nb", lines=2, keyboard=["12"]), ui.ListView(0, fill_row=menu.click, row_height=9)),
        *(ui.DragSource([1], on_end=menu.click), ui.DropTarget(menu.click), ui.Tooltip("Help", delay=2)),
    ):
        spawn(ui.RectTransform.top_left((3, -4), (100, 20)), widget, parent=canvas)
    spawn(ui.MenuStack())[ui.MenuStack].push(spawn(ui.Canvas.overlay()), closable=False)
    spawn(ReverbZone(Reverb.cave(), (1, 2, 3), blend_distance=4, priority=1, bus="music"))
    rig = spawn(XrOrigin(tracking="device"))
    spawn(Camera(), XrHead(mirror="none"), parent=rig)
    spawn(XrController.left(pose="aim"), parent=rig), spawn(XrHand("right"), parent=rig)
    app[scene.Environment].fog_far, app[Physics].gravity = 50, (0, -3, 0)


def public(value, depth=0):
    """All that a user can read from it, which is more than it saves."""
    if isinstance(value, Entity):
        return value.name
    if isinstance(value, Saveable) and depth < 4:
        names = [name for name in dir(value) if name[0] != "_" and name not in ("app", "world", "transform", "version")]
        found = {}
        for name in set(names) - {"captures", "solver_index", "raw", "solver"}:
            try:
                found[name] = public(getattr(value, name), depth + 1)
            except Exception as error:
                found[name] = type(error)
        return found
    if hasattr(value, "items") and not isinstance(value, type):
        return {key: public(item, depth) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [public(item, depth) for item in value]
    if isinstance(value, np.ndarray):
        return value.round(5).tolist()
    if hasattr(value, "to_tuple"):
        return value.to_tuple()
    return value if isinstance(value, str | int | float | None) else getattr(value, "__name__", type(value).__name__)


def outline(app):
    found = {entity.name: [public(one) for one in entity.get_all(Component)] for entity in app.world.find_all()}
    return found | {"services": [public(app[scene.Environment]), app[Physics].gravity]}


ALL = ("physics", "models", "audio", "ui", "interact", "xr")


def test_the_scene_has_every_built_in_component(make):
    everything(app := make(*ALL))
    packages = [importlib.import_module(f"ancon_{name}") for name in ("scene", *ALL)]
    exported = {getattr(package, name) for package in packages for name in package.__all__}
    classes = {cls for cls in exported if isinstance(cls, type) and issubclass(cls, Component)}
    assert classes <= {type(component) for component in app.world.components(Component)}


def test_every_built_in_component_reads_the_same_after_a_load(make):
    first, second = make(*ALL), make(*ALL)
    everything(first)
    first[Saves].save("all.json")
    second[Saves].load("all.json")
    before, after = outline(first), outline(second)
    for name in before:
        assert after[name] == before[name]
    second.world.single(ui.Button).on_click()
    assert second.world.single(Menu).clicks == 1


def test_every_built_in_component_reads_the_same_after_a_clear_and_a_restore(make):
    everything(app := make(*ALL))
    before, snapshot = outline(app), app[Saves].snapshot()
    app.step(render=False)
    app.world.clear()
    app[Saves].restore(snapshot)
    after = outline(app)
    for name in before:
        assert after[name] == before[name]
    assert len(after) == len(before)


@pytest.mark.slow
def test_a_loaded_world_draws_the_same_picture(make):
    first, second = (make("render", "models", "ui", size=(160, 90)) for _ in range(2))
    spawn = first.world.spawn
    spawn(Camera(), scene.PostVolume(scene.Bloom()), position=(0, 1, 3)), spawn(scene.Skybox())
    spawn(Light.directional(shadows=True), rotation=euler(-50, 30))
    tiles = StandardMaterial(color_map=Texture(np.indices((8, 8)).sum(0) % 2 == 0, filter="nearest"))
    spawn(MeshRenderer(Mesh.plane(), tiles), scale=6, position=(0, -0.5, 0))
    spawn(ModelInstance(puppet()), Animator("Wave"))
    spawn(ui.RectTransform.top_left((4, -4), (99, 30)), ui.Text("Saved"), parent=spawn(ui.Canvas.overlay()))
    first.step(0.4)
    first[Saves].save("picture.json")
    second[Saves].load("picture.json")
    first.step(0.2), second.step(0.2)
    assert first[Display].screenshot().std() > 20
    np.testing.assert_array_equal(first[Display].screenshot(), second[Display].screenshot())


def test_a_fade_goes_on_and_a_sword_stays_in_the_hand(make):
    first, second = make("models"), make("models")
    animator = first.world.spawn(ModelInstance(puppet()), Animator("Hop"))[Animator]
    first.world.spawn("Sword", parent=animator.find_node("Hand"), position=(0, 1, 0))
    first.step(0.3)
    animator.cross_fade("Wave", 1.0)
    first.step(0.3)
    first[Saves].save("fade.json")
    second[Saves].load("fade.json")
    first.step(0.3), second.step(0.3)
    assert second.world.entity_count == 5
    assert second.world.single(Animator).weights == pytest.approx({"Hop": 0.4, "Wave": 0.6})
    assert second.world.find("Sword").transform.world_position == first.world.find("Sword").transform.world_position


def test_a_model_from_a_file_is_saved_by_its_path_and_so_are_its_parts(make, data):
    fox = next(data.rglob("Fox.glb"))
    app = make("models", assets=fox.parent)
    source = app.world.spawn(ModelInstance("Fox.glb")).get_in_children(MeshRenderer)
    source.material = source.material.copy()
    app.world.spawn("Statue", MeshRenderer(source.mesh))
    mesh, texture = source.mesh, source.material.color_map.texture
    app[Saves].save("fox.json")
    app[Saves].load("fox.json")
    assert Path(app[Saves].folder, "fox.json").stat().st_size < 3000
    assert app.world.find("Statue")[MeshRenderer].mesh is mesh
    assert app.world.single(scene.SkinnedMeshRenderer).material.color_map.texture is texture


def test_music_goes_on_from_where_it_was(make):
    first, second = make("audio"), make("audio")
    source = first.world.spawn(AudioSource(AudioClip(np.zeros(16000), 8000)))[AudioSource]
    source.play(start=1.25)
    first[Saves].save("music.json")
    second[Saves].load("music.json")
    second.step(0)
    second[Audio].mix(0.01)
    assert second.world.single(AudioSource).sound.time == pytest.approx(1.26, abs=0.02)


def test_a_loaded_hinge_keeps_its_zero_and_a_door_prefab_hangs_where_it_is_put(make):
    app = make("physics")
    hinge = Joint.revolute(anchor=(-0.5, 0, 0), motor_target=40, motor_speed=200)
    door = app.world.spawn(RigidBody.dynamic(Collider.cube(1, 2, 0.1)), hinge)
    copy = Prefab(door).spawn(app.world, position=(10, 0, 0), rotation=euler(yaw=90))
    for _ in range(90):
        app.step()
    assert list(copy.transform.transform_point((-0.5, 0, 0))) == pytest.approx([10, 0, 0.5], abs=0.01)
    app[Saves].save("doors.json")
    app[Saves].load("doors.json")
    assert [joint.position for joint in app.world.components(Joint)] == pytest.approx([40, 40], abs=0.5)


@dataclass
class Wrecker(Behaviour):
    hits: int = 0

    def fixed_update(self, dt):
        self.entity[CharacterController].move((2 * dt, -3 * dt, 0))
        if self.app.random.random() < 0.1:
            ball = RigidBody.dynamic(Collider.sphere(0.4), velocity=(0, -5, 0))
            self.world.spawn(ball, Shell(self), position=self.app.random.random(3) + np.array((0, 4, 0)))


@dataclass
class Shell(Behaviour):
    owner: Wrecker

    def on_collision_enter(self, hit):
        self.owner.hits += 1
        (hit.other if hit.other.tag == "Crate" and self.owner.hits % 2 else self.entity).destroy()


@pytest.mark.parametrize("interpolate", [False, True])
def test_a_replay_on_rapier_is_bit_identical_through_spawns_and_destroys(make, interpolate):
    app = make("physics", "models", settings=[PhysicsSettings(interpolate=interpolate)])
    world, below = app.world, None
    world.spawn(RigidBody.static(Collider.cube(30, 1, 30)), position=(0, -0.5, 0))
    for level in range(12):
        crate = world.spawn(ModelInstance(puppet()), RigidBody.dynamic(Collider.bounding_box()), tag="Crate", scale=0.5)
        crate[RigidBody].teleport((level % 3 * 0.55, 0.3 + level // 3 * 0.55, 0.1 * level))
        crate[Animator].play("Hop")
        crate.add(Joint.spring(below, stiffness=2))
        below = crate
    wrecker = world.spawn(CharacterController(), Wrecker(), position=(-2, 1, 0))[Wrecker]

    def play(frames):
        frames = [app.step(1 / 45) or world.transforms(world.find_all()).world_matrices for _ in range(frames)]
        return [frame.tobytes() for frame in frames], wrecker.hits

    play(15)
    snapshot, crates = app[Saves].snapshot(), world.find_all(tag="Crate")
    first = play(70)
    assert not all(crate.alive for crate in crates)
    for _ in range(2):
        app[Saves].restore(snapshot)
        assert play(70) == first


def test_bullet_rolls_back_poses_and_velocities(make):
    pytest.importorskip("pybullet")
    app = make("physics", settings=[PhysicsSettings(solver="bullet")])
    ball = app.world.spawn(RigidBody.dynamic(Collider.sphere(), velocity=(1, 4, 0)))[RigidBody]
    snapshot = app[Saves].snapshot()
    app.step(0.5)
    landed = ball.position
    app[Saves].restore(snapshot)
    app.step(0.5)
    assert list(ball.position) == pytest.approx(list(landed), abs=1e-4)


class Barrel(RigidBody):
    def __init__(self, size):
        super().__init__("dynamic", Collider.cube(size), mass=5)
        self.label = "oil"


class Wall(MeshRenderer):
    def __init__(self):
        super().__init__(Mesh.cube())


class Hinge(Joint):
    def __init__(self, frame=None):
        super().__init__("revolute", frame)


def test_subclasses_of_built_in_components_with_their_own_constructors_load(make):
    app = make("physics")
    frame = app.world.spawn("Frame", RigidBody.static(Collider.cube()), position=(5, 0, 0))
    app.world.spawn(Barrel(2), Wall(), Hinge(frame))[Wall].mesh = Mesh.sphere()
    app[Saves].save("mine.json")
    app[Saves].load("mine.json")
    barrel, wall, hinge = map(app.world.single, (Barrel, Wall, Hinge))
    assert (barrel.mass, barrel.label, wall.mesh, hinge.other) == (5, "oil", Mesh.sphere(), app.world.find("Frame"))


class Radio(AudioSource):
    station = 1


def test_a_subclass_of_audio_source_keeps_its_attributes(make):
    app = make("audio")
    app.world.spawn(Radio(volume=0.5))[Radio].station = 4
    app[Saves].save("radio.json")
    app[Saves].load("radio.json")
    assert (app.world.single(Radio).station, app.world.single(Radio).volume) == (4, 0.5)


def test_overrides_reach_what_a_model_built(make):
    world = make("models").world
    prefab = Prefab(world.spawn(ModelInstance(puppet())))
    assert prefab.spawn(world, overrides={"Hand": {Light: {"intensity": 3}}}).get_in_children(Light).intensity == 3


def test_copies_of_a_prefab_throw_their_own_sparks(make):
    world = make().world
    world.spawn(first := scene.ParticleSystem(scene.Emitter.sphere(1)))
    first.burst(1)
    one, other = (Prefab(first.entity).spawn(world)[scene.ParticleSystem] for _ in range(2))
    one.burst(1), other.burst(1)
    assert one.positions.tolist() != other.positions.tolist()


def test_an_asset_that_was_loaded_by_its_absolute_path_is_found_where_the_game_moves(make, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    (old / "assets").mkdir(parents=True)
    Image.new("RGB", (2, 3)).save(old / "assets/tile.png")
    (old / "assets/wedge.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    first = make("models", assets=old)
    tile = first.assets.load(old / "assets/tile.png", Texture)
    first.world.spawn(scene.ParticleSystem(texture=tile), ModelInstance(old / "assets/wedge.obj"))
    first[Saves].save("moved.json")
    old.rename(new)
    second = make("models", assets=new)
    second[Saves].load("moved.json")
    assert second.world.single(scene.ParticleSystem).texture.pixels.shape[:2] == (3, 2)
    assert second.world.single(ModelInstance).path == "wedge.obj"


def test_a_file_names_only_public_classes(make):
    everything(app := make(*ALL))
    app[Saves].save("all.json")
    for module, name in re.findall(r'"(ancon\w*)\.([\w.]+)"', (app[Saves].folder / "all.json").read_text()):
        assert name in importlib.import_module(module).__all__


def test_a_node_that_was_off_stays_off_when_its_loaded_model_comes_on(make):
    app = make("models")
    instance = app.world.spawn(ModelInstance(puppet()))[ModelInstance]
    instance.nodes["Body"].active, instance.enabled = False, False
    app[Saves].save("hidden.json")
    app[Saves].load("hidden.json")
    app.world.single(ModelInstance).enabled = True
    assert (app.world.find("Hip").active, app.world.find("Body").active) == (True, False)


def test_an_override_picks_an_animators_clip(make):
    world = make("models").world
    prefab = Prefab(world.spawn(ModelInstance(puppet()), Animator("Hop")))
    assert prefab.spawn(world)[Animator].current == "Hop"
    assert prefab.spawn(world, overrides={Animator: {"clip": "Wave"}})[Animator].current == "Wave"


class Gun(ModelInstance):
    owner = None


def test_a_builder_that_could_not_be_loaded_is_refused_at_the_save(make):
    app = make("models")
    gun = app.world.spawn(Gun(puppet()))[Gun]
    gun.owner = app.world.spawn("Hunter")
    with pytest.raises(SaveError, match=r"Gun\.owner: .* cannot refer to 'Hunter'"):
        app[Saves].save("gun.json")


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    elif path[-1] != "zlib" and not str(value).endswith(".Menu"):  # These differ between machines and test runners.
        yield path, value


def test_a_save_of_format_version_1_opens_whole(make):
    """Players have files like this one. If it fails, write a migration: never write the file anew."""
    app, old = make(*ALL), Path(__file__).parent / "formats" / "world-1.json"
    app[Saves].load(old)
    app[Saves].save("again.json")
    then, now = (dict(leaves(json.loads(file.read_bytes()))) for file in (old, app[Saves].folder / "again.json"))
    for path, key in list(now.items()):  # A value that a newer field has too is written once, under "shared".
        if path[-1] == "$shared" and path not in then:
            now |= {(*path[:-1], *at[2:]): value for at, value in now.items() if at[:2] == ("shared", key)}
    assert {path: now.get(path) for path in then} == pytest.approx(then)


def test_a_level_written_by_hand_loads(make, tmp_path):
    Image.new("RGB", (2, 3)).save(tmp_path / "brick.png")
    brick = {"color": "#ff0000", "color_map": {"$asset": {"type": "Texture", "path": "brick.png"}}}
    wall = {"mesh": {"$object": {"type": "Mesh", "state": {"shape": "cube"}}}, "material": {"$shared": "brick"}}
    body = {"kind": "static", "colliders": [{"$object": {"type": "Collider", "state": {"shape": "cube"}}}]}
    components = [{"type": "MeshRenderer", "state": wall}, {"type": "RigidBody", "state": body}]
    level = {
        "format": "ancon-world",
        "version": 1,
        "entities": [{"name": "Wall", "parent": "room", "scale": 2, "components": components}, {"id": "room"}],
        "shared": {"brick": {"$object": {"type": "StandardMaterial", "state": brick}}},
    }
    (tmp_path / "level.json").write_text(json.dumps(level))
    app = make("physics", assets=tmp_path)
    app[Saves].load(app.assets.find("level.json"))
    assert app[Physics].raycast((0, 5, 0), (0, -1, 0)).distance == pytest.approx(4)
    assert app.world.single(MeshRenderer).material.color_map.texture is app.assets.load("brick.png", Texture)


def test_settings_that_only_a_constructor_checks_together_are_refused_at_the_save(make):
    app = make()
    camera = app.world.spawn("Eye", Camera())[Camera]
    app[Saves].save("slot.json")
    camera.near = 2000
    with pytest.raises(SaveError, match=r"On 'Eye': Camera could not be loaded as it is now: .*near is 2000"):
        app[Saves].save("slot.json")
    assert app[Saves].load("slot.json")[0][Camera].near == pytest.approx(0.1)

"""Short programs that most games begin from, each run to its result."""

from dataclasses import dataclass

import numpy as np
import pytest
import soundfile
from PIL import Image

from ancon import DOWN, UP, Behaviour, GamepadButton, Key, LayerMask, MouseButton, euler, vec3
from ancon_audio import Audio, AudioListener, AudioSource
from ancon_models import Animator, Model, ModelInstance, ModelNode
from ancon_physics import CharacterController, Collider, CollisionFlags, Physics, RigidBody
from ancon_profiler import Profiler
from ancon_scene import (
    BitmapFont,
    Bloom,
    Camera,
    Display,
    Environment,
    FreeFly,
    Light,
    Material,
    Mesh,
    MeshRenderer,
    PostEffect,
    PostVolume,
    ReflectionProbe,
    RenderTexture,
    Shader,
    SkinnedMeshRenderer,
    Skybox,
    StandardMaterial,
    StorageBuffer,
    Tonemap,
)
from ancon_ui import Canvas, RectTransform, Text, gui
from ancon_xr import Xr, XrController, XrHead, XrOrigin, XrSimulator

RED, GREEN, BLACK = (204, 0, 0), (0, 204, 0), (0, 0, 0)
slow = pytest.mark.slow


def near(values, within=1e-3):
    return pytest.approx(tuple(values), abs=within)


def flat(color):
    return StandardMaterial(color=np.divide(color, 255), unlit=True)


def middle(app):
    app.step()
    return near(app[Display].screenshot()[16, 16].tolist(), 2)


@pytest.fixture
def studio(make_app, tmp_path):
    """A black picture of 32 by 32 pixels, from a camera at z = 3."""
    app = make_app(size=(32, 32), plugins=["render", "ui", "xr", "profiler"], assets=tmp_path)
    app[Environment].clear_color = BLACK
    app.world.spawn("Eye", Camera.perspective(), position=(0, 0, 3))
    return app


@slow
def test_a_first_scene_with_a_sky_a_model_a_lamp_a_probe_and_a_flying_camera(make_app):
    app = make_app("First", size=(32, 32), plugins=["render", "models", "audio"])
    app[Display].mode, app[Display].vsync = "windowed", True
    app[Environment].ambient_color, app[Environment].fog_far = (0.1, 0.1, 0.15), 80
    world, chalk = app.world, StandardMaterial(roughness=1)
    world.spawn(Skybox())
    eye = world.spawn(Camera.perspective(80, 0.05, 500), FreeFly(speed=2), AudioListener(), position=(0, 0, 3))
    world.spawn(ModelInstance(Model([ModelNode("Wall", parts=[(Mesh.cube(), chalk)])])))
    lamp = world.spawn(Light.point(color=(1, 0.2, 0.1), intensity=6, range=12), position=(0, 0, 2))
    world.spawn(ReflectionProbe.on_start(16, size=(30, 15, 30), blend_distance=3, intensity=0.5), position=(0, 2, 0))
    app.step()
    lit = app[Display].screenshot().astype(int)
    lamp.active = False
    app.input.press(Key.W)
    app.step(0.25)
    assert lit[0, 16, 2] > lit[0, 16, 0]  # The sky.
    assert lit[16, 16, 0] > app[Display].screenshot()[16, 16, 0] + 50
    assert near(eye.transform.position) == (0, 0, 2.5)


def test_a_ball_falls_through_a_trigger_onto_a_model(make_app):
    class Hoop(Behaviour):
        scorers = ()

        def on_trigger_enter(self, hit):
            self.scorers += (hit.other,)

    app = make_app(plugins=["physics", "models"])
    court = Model([ModelNode("Boards", parts=[(Mesh.plane(), None)], scale=(10, 1, 10))])
    ground = app.world.spawn(ModelInstance(court), RigidBody.static(Collider.trimesh(), friction=0.7))
    ball = app.world.spawn(RigidBody.dynamic(Collider.sphere(0.5, friction=0.2)), position=(0, 4, 0))
    hoop = app.world.spawn(RigidBody.static(Collider.sphere(1, sensor=True)), Hoop(), position=(0, 2, 0))
    app.step(2)
    assert hoop[Hoop].scorers == (ball,)
    assert app[Physics].raycast((0, 8, 0), DOWN, 50).distance == pytest.approx(7.5, abs=0.01)
    assert app[Physics].raycast((0, 8, 0), DOWN, 50, sensors=True).entity is hoop
    assert app[Physics].raycast((0, 8, 0), DOWN, 50, ignore=ball).entity is ground


def test_a_player_walks_through_ghosts_and_bumps_its_head(make_app):
    class Walker(Behaviour):
        rising, bumps = 0.0, 0

        def update(self, dt):
            controls = self.app.input
            self.rising = 6.0 if controls.action_pressed("Jump") else self.rising - 10 * dt
            wish = vec3(2 * controls.axis("Horizontal"), self.rising, -2 * controls.axis("Vertical"))
            moved = self.entity[CharacterController].move(wish * dt)
            self.bumps += CollisionFlags.ABOVE in moved.flags
            if moved.grounded or CollisionFlags.ABOVE in moved.flags:
                self.rising = 0.0

    app = make_app(plugins=["physics"])
    world = app.world
    world.layers.set_collision("Hero", "Ghost", False)
    for height in (-0.5, 3):
        world.spawn(RigidBody.static(Collider.cube(20, 1, 20)), position=(0, height, 0))
    world.spawn(RigidBody.static(Collider.cube(0.2, 5, 20)), position=(1, 0, 0), layer="Ghost")
    hero = world.spawn(CharacterController(height=1.6, slope_limit=40), Walker(), position=(0, 0.81, 0), layer="Hero")
    for key in (Key.D, Key.W, Key.SPACE):
        app.input.press(key)
    for _ in range(60):
        app.step(1 / 60)
    assert (near(hero.transform.position, 0.02), hero[Walker].bumps) == ((2, 0.8, -2), 1)


@pytest.mark.parametrize("shape", ["cube", "sphere", "capsule", "cylinder"])
def test_a_primitive_is_solid_where_it_is_drawn(make_app, shape):
    app = make_app(plugins=["physics"])
    renderer = MeshRenderer(getattr(Mesh, shape)(), StandardMaterial())
    app.world.spawn(renderer, RigidBody.static(getattr(Collider, shape)()), scale=3)
    reach = [10 - app[Physics].raycast(axis * 10, -axis, 20).distance for axis in np.eye(3)]
    assert near(reach, 0.01) == tuple(renderer.world_vertices().max(axis=0))


@slow
def test_an_fbx_character_is_scaled_played_and_posed(make_app, request, tmp_path, monkeypatch):
    monkeypatch.setenv("ANCON_CACHE", str(tmp_path))
    app = make_app(plugins=["models"], assets=request.config.rootpath / "packages/models/tests/samples")
    puppets = [app.world.spawn(ModelInstance("puppet.fbx"), scale=scale) for scale in (1, 0.01)]
    rest = puppets[0].get_in_children(SkinnedMeshRenderer).world_vertices()
    for animator in (puppet[Animator] for puppet in puppets):
        animator.add_clip(clip := app.assets.load("door.fbx", Model).clips["Open"])
        animator.play_at("Open", ticks=clip.duration / 2)
        assert (animator.normalized_time, animator.time) == near((0.5, clip.length_seconds / 2))
        animator.set_blend_shape_weight("Poke", 1.0)
    app.step(0)
    large, small = (puppet.get_in_children(SkinnedMeshRenderer).world_vertices() for puppet in puppets)
    assert small == pytest.approx(large / 100, abs=1e-6)
    assert large != pytest.approx(rest, abs=1e-3)


@slow
def test_a_shader_from_files_reads_a_uniform_and_a_storage_block(studio, tmp_path):
    (tmp_path / "moved.vert").write_text("""#include <ancon/vertex.glsl>
    layout(std430) readonly buffer Moves { mat4 moves[]; };
    void main() { Vertex v = ancon_vertex(); v.position += moves[1][3].xyz; ancon_emit(v); }""")
    (tmp_path / "paint.frag").write_text("""#include <ancon/surface.glsl>
    uniform vec4 paint;
    void main() { ancon_output(paint); }""")
    material = Material(studio.assets.load("paint.frag", Shader, vertex="moved.vert"), alpha_mode="opaque")
    moves = np.zeros((2, 4, 4), np.float32)
    material["paint"], material["Moves"] = (0.6038, 0, 0, 1), StorageBuffer(moves)
    studio.world.spawn(MeshRenderer(Mesh.quad(), material))
    assert middle(studio) == RED
    moves[1, 3, 0] = 1
    material["Moves"].update(moves)
    assert middle(studio) == BLACK
    assert near(studio[Display].screenshot()[16, 25].tolist(), 2) == RED


@slow
def test_a_child_with_a_tag_and_a_layer_outlives_its_parent(studio):
    world = studio.world
    boat = world.spawn()
    fish = world.spawn(MeshRenderer(Mesh.quad(), flat(RED)))
    fish.set_parent(boat)
    fish.name, fish.tag, fish.layer = "Fish", "Catch", "Water"
    assert world.find("Fish") is world.find(tag="Catch") is world.find(layer="Water") is fish
    world.single(Camera).culling_mask = "Default"
    assert middle(studio) == BLACK
    world.single(Camera).culling_mask = LayerMask("Default") | LayerMask("Water")
    fish.set_parent(None)
    boat.destroy()
    assert middle(studio) == RED


@slow
def test_a_hud_in_a_font_cut_from_a_picture(studio, tmp_path):
    Image.new("RGBA", (16, 8), "white").save(tmp_path / "blocks.png")
    font = studio.assets.load("blocks.png", BitmapFont, columns=2, characters="01")
    canvas = studio.world.spawn(RectTransform.fullscreen(), Canvas.overlay(reference=(64, 64), match=0.5))
    score = studio.world.spawn(RectTransform.top_left((8, -16), (48, 16)), Text("10", font=font, size=16))
    score.set_parent(canvas)
    studio.step()
    rows, columns = np.nonzero(studio[Display].screenshot()[..., 0] > 128)
    assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == (4, 8, 20, 16)


def test_a_loaded_sound_and_a_source_that_starts_itself(make_app, tmp_path):
    soundfile.write(tmp_path / "hum.wav", 0.5 * np.sin(np.arange(4800) * 0.06), 48_000)
    app = make_app(plugins=["audio"], assets=tmp_path)
    app.world.spawn(AudioListener())
    app[Audio].load("hum.wav")
    app[Audio].play("hum.wav", 0.5, pan=-1)
    assert near(np.abs(app[Audio].mix(0.2)).max(axis=0), 0.01) == (0.25, 0)
    source = AudioSource("hum.wav", spatial=True, max_distance=20, play_on_start=True)
    app.world.spawn(source, position=(3, 0, 0))
    app.step(0)
    left, right = np.abs(app[Audio].mix(0.05)).max(axis=0)
    assert (source.playing, right > 2 * left) == (True, True)


def test_a_script_turns_by_a_quaternion_while_an_action_is_held(make_app):
    @dataclass
    class Crank(Behaviour):
        speed: float

        def update(self, dt):
            if self.app.input.action_down("Wind up"):
                self.transform.rotation = euler(yaw=self.speed * dt) * self.transform.rotation

    app = make_app(plugins=[])
    app.input.bind_action("Wind up", Key.R, GamepadButton.Y)
    crank = app.world.spawn(Crank(speed=60))
    for control in (Key.R, GamepadButton.Y, Key.T):
        app.input.press(control)
        app.step(0.75)
        app.input.release(control)
    assert (near(crank.transform.forward), near(crank.transform.up)) == ((-1, 0, 0), tuple(UP))


def test_a_debug_slider_tunes_a_field(make_app):
    @dataclass
    class Tuning(Behaviour):
        pace: float = 1.0

        def on_gui(self):
            with gui.window("Tuning", position=(0, 0), size=(300, 100)):
                self.pace = gui.slider("Pace", self.pace, 0.0, 8.0)

    app = make_app(plugins=["ui"])
    tuning = app.world.spawn(Tuning())[Tuning]
    app.input.move_cursor(60, 44)
    app.step()
    app.step()
    app.input.press(MouseButton.LEFT)
    app.step()
    app.input.move_cursor(500, 44)
    app.step()
    assert tuning.pace == 8


@slow
def test_the_hosts_figures_name_the_driver(studio):
    host = studio[Profiler].host
    assert 0 < host.process_ram_mb < host.ram_total_mb
    assert (host.gpu_vendor, host.gpu_renderer, host.gpu_version) == studio[Display].gpu[:3]
    assert all((host.gpu_vendor, host.gpu_renderer, host.gpu_version))


@slow
def test_two_cameras_are_presented_by_hand(studio):
    world, display = studio.world, studio[Display]
    first = world.single(Camera)
    second = world.spawn(Camera.perspective(viewport=(0.75, 0, 0.25, 0.25)), position=(50, 0, 1))[Camera]
    for x, color in ((0, RED), (50, GREEN)):
        world.spawn(MeshRenderer(Mesh.quad(), flat(color)), position=(x, 0, 0))
    display.auto_present = False
    studio.step()
    for camera in (first, second):
        display.draw(camera)
    display.present()
    picture = display.screenshot()
    assert (near(picture[16, 16].tolist(), 2), near(picture[4, 28].tolist(), 2)) == (RED, GREEN)


@slow
def test_a_room_has_more_bloom_than_outdoors_and_no_colour(studio):
    grey = Shader("""#include <ancon/post.glsl>
    void main() { ancon_output(vec4(vec3(dot(ancon_source(ancon_uv).rgb, vec3(1.0 / 3.0))), 1.0)); }""")
    world, camera = studio.world, studio.world.single(Camera)
    world.spawn(MeshRenderer(Mesh.quad(), StandardMaterial(emissive=(1, 0, 0), emissive_intensity=9)), scale=0.5)
    world.spawn(PostVolume(Bloom(threshold=1.2, intensity=0.2, levels=3), Tonemap.aces()))
    indoors = Bloom(intensity=1, levels=3), PostEffect(Material(grey), after_tonemap=True)
    room = world.spawn(PostVolume(*indoors, size=(8, 4, 8), blend_distance=2, priority=5), position=(30, 0, 0))
    halos = []
    for x, camera.post in ((30, "auto"), (0, "auto"), (0, "off")):
        room.transform.position = (x, 0, 0)
        studio.step()
        halos.append(studio[Display].screenshot()[16, 20].astype(int))
    outside, inside, plain = halos
    assert outside[0] > 2 * outside[2]
    assert (np.ptp(inside) <= 1, inside.sum() > outside.sum(), plain.tolist()) == (True, True, [0, 0, 0])


@slow
def test_a_portal_on_a_wall_and_a_float_picture_drawn_by_hand(studio):
    world, picture = studio.world, RenderTexture(16, 16)
    portal = world.spawn(Camera.perspective(target=picture, priority=3), position=(50, 0, 0.5))[Camera]
    world.spawn(MeshRenderer(Mesh.quad(), beyond := flat(GREEN)), position=(50, 0, 0))
    world.spawn(MeshRenderer(Mesh.quad(), StandardMaterial(color_map=picture, unlit=True)))
    assert middle(studio) == GREEN
    beyond.unlit, beyond.color, beyond.emissive, beyond.emissive_intensity = False, BLACK, (0, 1, 0), 5
    bright = RenderTexture(8, 8, color_format="rgba16f", depth_format="depth32f_stencil8", mipmaps=True)
    studio[Display].draw(portal.view(aspect=1), bright)
    assert near(studio[Display].read(bright)[4, 4, :3], 0.05) == (0, 5, 0)
    portal.post = "on"
    studio[Display].draw(portal, bright)
    assert 0.8 < studio[Display].read(bright)[4, 4, 1] <= 1


@slow
def test_a_headset_starts_before_its_controller_is_spawned_and_stops_again(studio):
    world, headset = studio.world, XrSimulator(size=(32, 32))
    origin = world.spawn(XrOrigin(tracking="floor"), position=(0, 0, 2))
    world.find("Eye").destroy()
    world.spawn(Camera.perspective(post="off"), head := XrHead(), parent=origin)
    assert (head.target_eye, head.mirror, studio[Xr].start(headset)) == ("both", "left", True)
    hand = world.spawn(XrController.left(), MeshRenderer(Mesh.sphere(), flat(RED)), parent=origin)
    headset.head_position, headset.left.position = (0, 1.5, 0), (0, 1.5, -2)
    assert (middle(studio), studio[Xr].is_running, near(hand.transform.world_position)) == (RED, True, (0, 1.5, 0))
    studio[Xr].stop()
    assert (middle(studio), studio[Xr].last_error) == (BLACK, None)

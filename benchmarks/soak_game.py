"""The game that the soak plays: a little of everything, all the time."""

import math
import random
import shutil
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

import ancon_scene as scene
import ancon_ui as ui
from ancon import UP, Behaviour, MouseButton, euler
from ancon_audio import Audio, AudioListener, AudioSource
from ancon_controls import Spline, SplineFollower
from ancon_interact import Draggable
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_nav import NavAgent, Navigation, NavObstacle
from ancon_net import Network, Replicated, synced
from ancon_physics import CharacterController, Collider, Joint, PhysicsSettings, RigidBody
from ancon_profiler import Profiler
from ancon_robots import Robot
from ancon_save import Prefab, Saves, Unsaved
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Pointer, StandardMaterial, Texture
from ancon_terrain import Scatter, Terrain
from ancon_tiles import TileMap, TileSet
from ancon_ui import gui
from ancon_xr import Xr, XrController, XrHead, XrOrigin, XrSimulator

PLUGINS = ["render", "models", "physics", "audio", "ui", "interact", "profiler", "xr", "save"]
PLUGINS += ["nav", "net", "robots", "terrain"]
ROUND = 60  # Frames in which each everyday thing happens at least once.
FILES = 3  # Of each kind, which are loaded, reloaded and unloaded in turn.
GEM = Path(__file__).parents[1] / "examples/models/assets/gem.gltf"
ARM = Path(__file__).parents[1] / "examples/simulation/arm.urdf"


def write_assets(folder):
    noise = np.random.default_rng(0)
    for number in range(FILES):
        Image.fromarray(noise.integers(0, 256, (64, 64, 3), np.uint8)).save(folder / f"{number}.png")
        soundfile.write(folder / f"{number}.wav", noise.uniform(-0.1, 0.1, 4410), 22050)
        shutil.copy(GEM, folder / f"{number}.gltf")
    shutil.copy(ARM, folder)
    soundfile.write(folder / "music.ogg", np.sin(np.arange(11 * 8000) / 5) / 10, 8000)


def puppet():
    bar = Mesh.cube()
    joints, weights = (bar.positions[:, 1:2] > 0).astype(int), np.ones((len(bar.positions), 1))
    fat = scene.BlendShape("Fat", bar.positions)
    part = (Mesh(bar.positions, bar.indices, joints=joints, weights=weights, blend_shapes=[fat]), StandardMaterial())
    body = ModelNode("Body", parts=[part], skin=scene.Skin([np.eye(4)] * 2), bones=["Hip", "Hand"])
    wave = Clip("Wave", [Track("Hand", "position", [0, 1], [(0, 0.5, 0), (1, 0.5, 0)])])
    hop = Clip("Hop", [Track("Hip", "position", [0, 0.5, 1], [(0, 0, 0), (0, 1, 0), (0, 0, 0)])])
    return Model([ModelNode("Hip"), ModelNode("Hand", parent="Hip", position=(0, 0.5, 0)), body], [wave, hop])


@dataclass
class Coin(Behaviour):
    def start(self):
        self.start_tween(self.transform, "scale", (0.5, 0.5, 0.5), 0.3, ease="out_back")
        self.start_timer(0.2, self.flash, repeat=True)

    def update(self, dt):
        self.transform.rotate(UP, 90 * dt)

    def flash(self):
        self.entity[MeshRenderer].tint = (self.app.random.random(), 1, 1)


@dataclass
class Crate(Behaviour):
    knocks: int = 0

    def on_collision_enter(self, hit):
        self.knocks += 1

    def on_trigger_enter(self, hit):
        self.app[Audio].play_at("0.wav", self.transform.position)


@dataclass
class Walker(Behaviour):
    def fixed_update(self, dt):
        turn = self.app.time.elapsed
        self.entity[CharacterController].move((math.cos(turn) * dt, -dt, math.sin(turn) * dt))


@dataclass
class Orc(Behaviour):
    steps: int = synced(0)

    def fixed_update(self, dt):
        self.steps += 1


@dataclass
class Hud(Behaviour):
    clicks: int = 0

    def click(self):
        self.clicks += 1

    def on_gui(self):
        with gui.window("Soak"):
            gui.text(f"Frame {self.app.time.frame}")


class Director:
    """It is a system and not a behaviour, so that it counts on through a rollback."""

    def __init__(self, app, entities, cycle, seed, client):
        self.app, self.world, self.cycle, self.chance = app, app.world, cycle, random.Random(seed)
        self.frame, self.asked, self.snapshot = -1, "", None
        self.cube, self.paint, self.puppet = Mesh.cube(), StandardMaterial(), puppet()
        self.crate = Prefab(crate := self._model_crate())
        crate.destroy()
        self.cells = scene.Sprite.grid(Texture(np.full((16, 32, 3), 200, np.uint8)), (16, 16))
        self._stage()
        app[Navigation].bake()
        self.client = client
        client[Network].join(app[Network].host())
        # What comes and goes: how it is made, how many live at once, and the frames from one to the next.
        self.casts = {
            "Rock": (self._rock, 0, 1),
            "Coin": (self._coin, 20, 4),
            "Crate": (self._crate, 8, 12),
            "Puppet": (self._puppet, 8, 20),
            "Prop": (self._prop, 2, 30),
            "Fire": (self._fire, 1, 60),
            "Label": (self._label, 3, 30),
            "Orc": (self._orc, 4, 20),
            "Door": (self._door, 1, 60),
            "Mark": (self._mark, 4, 10),
        }
        if app.settings(PhysicsSettings).solver == "rapier":
            self.casts["Arm"] = self._arm, 1, 60
        self._gather()
        for tag, (make, count, _) in self.casts.items():
            self.living[tag].extend(make() for _ in range(count))
        self.living["Rock"].extend(self._rock() for _ in range(max(entities - self.world.entity_count, 20)))
        self.headset = XrSimulator(size=(app.size[1], app.size[1]))
        assert app[Xr].start(self.headset), app[Xr].last_error
        app[Profiler].enabled = True
        app[Audio].play_music("music.ogg")

    def play(self, dt):
        self.frame += 1
        for number, (tag, (make, _, every)) in enumerate(self.casts.items()):
            if (self.frame + number * 7) % every == 0:
                self.living[tag].popleft().destroy()
                self.living[tag].append(make())
        self._handle_assets()
        self._point()
        if self.frame % 15 == 0:
            self.chance.choice(self.living["Puppet"])[Animator].cross_fade(self.chance.choice(["Wave", "Hop"]), 0.2)
        if self.frame % ROUND == 25:
            self.world.single(TileMap)[self.chance.randrange(8), 0] = self.chance.randrange(3)
            self.world.single(Terrain).set_heights(np.full((2, 2), self.chance.random()), row=self.chance.randrange(30))
        self._keep_the_world()

    def _handle_assets(self):
        beat, file = self.frame % ROUND, self.frame // ROUND % FILES
        if beat % 10 == 3:
            path = f"{file}.{('png', 'gltf', 'wav')[beat // 10 % 3]}"
            (self.app.assets.reload if beat < 30 else self.app.assets.unload)(path)
        if beat % 20 == 8:
            self.app[Audio].play(f"{file}.wav", pan=self.chance.uniform(-1, 1))

    def _point(self):
        turn, controls = self.frame / 40, self.app.input
        self.headset.head_rotation = euler(yaw=20 * math.sin(turn))
        self.headset.right.rotation = euler(pitch=-15, yaw=15 * math.cos(turn))
        self.headset.right.trigger = float(self.frame % ROUND > 45)
        controls.move_cursor(40 + 30 * math.sin(turn), 20)
        if self.frame % 30 in (0, 2):
            (controls.release if self.frame % 30 else controls.press)(MouseButton.LEFT)

    def _keep_the_world(self):
        saves, beat = self.app[Saves], self.frame % self.cycle
        plan = {self.cycle * part // 10: what for part, what in enumerate(("save", "load", "snapshot", "rollback"), 3)}
        self.asked = plan.get(beat, "")
        if self.asked == "save":
            saves.save("soak.json")
        elif self.asked == "load":
            saves.load("soak.json")
        elif self.asked == "snapshot":
            self.snapshot = saves.snapshot()
        elif self.asked == "rollback":
            saves.restore(self.snapshot)
            self.snapshot = None
        if self.asked in ("load", "rollback"):
            self._gather()

    def _gather(self):
        self.living = {tag: deque(self.world.find_all(tag=tag)) for tag in self.casts}
        self.canvas = self.world.single(Hud).entity
        # A load copies what was made in code. Rocks live long, so each load would add a generation of copies.
        look = self.world.single(Draggable).entity[MeshRenderer]
        self.cube, self.paint = look.mesh, look.material

    def _stage(self):
        spawn = self.world.spawn
        rig = spawn("Rig", XrOrigin(), Unsaved(), position=(0, 0, 12))
        spawn(Camera(far=30), XrHead(mirror_overlays=True), AudioListener(), parent=rig)
        spawn(XrController.right(pose="aim"), Pointer(max_distance=20), parent=rig)
        spawn(Light.directional(), scene.Skybox(), rotation=euler(-50, 30))
        spawn(RigidBody.static(Collider.cube(40, 1, 40)), position=(0, -0.5, 0))
        spawn(RigidBody.static(Collider.cube(8, 0.2, 8, sensor=True)), position=(0, 1.5, 0))
        spawn(MeshRenderer(self.cube, self.paint), Draggable(UP), position=(0, 0.5, 9))
        spawn(CharacterController(), Walker(), position=(10, 1, 0))
        spawn(Terrain(np.zeros((33, 33)), size=32), Scatter(self.cube, self.paint, density=0.05), position=(0, -3, 0))
        spawn(TileMap(TileSet(self.cells), np.ones((8, 8), int)), position=(-4, 8, -6))
        canvas = spawn(ui.Canvas.overlay(), hud := Hud())
        spawn(ui.RectTransform.top_left((0, 0), (80, 40)), ui.Button("Go", on_click=hud.click), parent=canvas)

    def _near(self, height=0.5, reach=4):
        return self.chance.uniform(-reach, reach), height, self.chance.uniform(-reach, reach)

    def _rock(self):
        return self.world.spawn(MeshRenderer(self.cube, self.paint), position=self._near(-1, 150), tag="Rock")

    def _coin(self):
        return self.world.spawn(MeshRenderer(self.cube, self.paint), Coin(), position=self._near(3), tag="Coin")

    def _model_crate(self):
        body = RigidBody.dynamic(Collider.cube(1, 1, 1))
        crate = self.world.spawn(MeshRenderer(self.cube, self.paint), body, Crate(), tag="Crate")
        self.world.spawn(MeshRenderer(self.cube, self.paint), parent=crate, position=(0, 0.5, 0), scale=0.2)
        return crate

    def _crate(self):
        crate = self.crate.spawn(self.world, position=self._near(3))
        if self.chance.random() < 0.3:
            crate.add(Joint.rope(length=2))
        return crate

    def _puppet(self):
        return self.world.spawn(ModelInstance(self.puppet), Animator("Hop"), position=self._near(), tag="Puppet")

    def _prop(self):
        """With a mesh and a material of its own, and files that may have to be read again."""
        file = self.chance.randrange(FILES)
        skin = StandardMaterial(color_map=self.app.assets.load(f"{file}.png", Texture))
        hum = AudioSource(f"{file}.wav", spatial=True, loop=True, play_on_start=True)
        prop = self.world.spawn(ModelInstance(f"{file}.gltf"), Animator("Spin"), hum, position=self._near(), tag="Prop")
        self.world.spawn(MeshRenderer(Mesh(self.cube.positions / 2, self.cube.indices), skin), parent=prop)
        return prop

    def _fire(self):
        return self.world.spawn(scene.ParticleSystem(), Light.point(range=5), position=self._near(), tag="Fire")

    def _orc(self):
        orc = self.world.spawn(NavAgent(), Orc(), Replicated(), position=self._near(0, 15), tag="Orc")
        orc[NavAgent].destination = self._near(0, 15)
        return orc

    def _door(self):
        return self.world.spawn(NavObstacle((2, 2, 0.2)), position=self._near(1, 15), tag="Door")

    def _arm(self):
        arm = self.world.spawn(Robot("arm.urdf", fixed=True), position=(self.chance.uniform(-15, -10), 0, 0), tag="Arm")
        arm[Robot].targets = 30, 40, 50
        return arm

    def _mark(self):
        ride = SplineFollower(Spline([self._near() for _ in range(3)], closed=True))
        sprite = scene.SpriteRenderer(scene.SpriteAnimation(self.cells, fps=8))
        return self.world.spawn(ride, sprite, scene.TrailRenderer(0.3), scene.Decal(self.cells[0].texture), tag="Mark")

    def _label(self):
        place = ui.RectTransform.top_left((100, -self.chance.randrange(100)), (200, 30))
        return self.world.spawn(place, ui.Text(f"Score {self.frame}"), parent=self.canvas, tag="Label")

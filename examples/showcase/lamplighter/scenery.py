"""The sky, the sea, and the lighthouse's beam."""

import numpy as np
from pyglm import glm

from ancon import UP, Behaviour, LayerMask, euler, move_towards, vec3
from ancon_audio import AudioSource
from ancon_scene import (
    Bloom,
    Camera,
    Display,
    Environment,
    Light,
    Material,
    Mesh,
    MeshRenderer,
    PostVolume,
    RenderTexture,
    Shader,
    Skybox,
    StandardMaterial,
)
from lamplighter.builder import model
from lamplighter.course import LIGHTHOUSE
from lamplighter.effects import LAMPLIGHT, UNMIRRORED
from lamplighter.keeper import Keeper

SUNLIGHT = 4.8  # Lux.
LOW_DETAIL = (512, 288)  # Pixels, for a computer with no GPU.


class Scenery(Behaviour):
    night = 0.0

    def __init__(self, camera: Camera) -> None:
        self.camera = camera

    def awake(self) -> None:
        self.add_sky()
        self.add_sea()
        self.add_beacon()
        self.add_stacks()

    def add_sky(self) -> None:
        self.sky = self.material("sky")
        self.sun = Light.directional(color="#ffd0a0", intensity=SUNLIGHT, shadows=True)
        self.world.spawn(self.sun, parent=self.entity, rotation=euler(pitch=-25, yaw=-88), layer=UNMIRRORED)
        self.world.spawn(Skybox(self.sky), PostVolume(Bloom(threshold=1.1, intensity=0.7)), parent=self.entity)
        self.app[Environment].fog_near, self.app[Environment].fog_far = 35, 380

    def add_sea(self) -> None:
        self.mirror, self.water = Camera(culling_mask=~LayerMask(UNMIRRORED, LAMPLIGHT)), self.material("sea")
        self.world.spawn("Mirror", self.mirror, parent=self.entity)
        self.set_detail(self.app[Display].resolution is None)
        surf = AudioSource("sounds/sea.ogg", volume=0.2, loop=True, play_on_start=True)
        sea = MeshRenderer(Mesh.plane(), self.water, cast_shadows=False)
        self.world.spawn("Sea", sea, surf, parent=self.entity, scale=1600, layer=UNMIRRORED)

    def add_beacon(self) -> None:
        lens = MeshRenderer(Mesh.sphere(), StandardMaterial(color="#ffe0a8", metallic=1, roughness=0.1))
        self.world.spawn("Lens", lens, parent=self.entity, position=LIGHTHOUSE + UP * 16.3, scale=1.8)
        self.beacon = self.world.spawn("Beacon", parent=self.entity, position=LIGHTHOUSE + UP * 16.3, active=False)
        blaze = StandardMaterial(emissive="#ffd080", emissive_intensity=30)
        self.world.spawn(MeshRenderer(Mesh.sphere(), blaze), parent=self.beacon, scale=1.9)
        glare = Material(self.app.assets.load("beam.frag", Shader), alpha_mode="additive")
        for side in (-1, 1):
            cone, turn = MeshRenderer(Mesh.cone(), glare), euler(roll=90 * side)
            self.world.spawn(cone, parent=self.beacon, position=(40 * side, 0, 0), rotation=turn, scale=(16, 90, 16))

    def add_stacks(self) -> None:
        """On either hand, too far off to reach."""
        random = np.random.default_rng(2)
        for _ in range(46):
            x, z = int(random.choice((-1, 1))) * random.uniform(36, 130), random.uniform(-230, 40)
            width, height = random.uniform(4, abs(x) / 4), random.uniform(3, abs(x) / 5)
            for name, y, scale in (("rock", 0, (width, height, width)), ("turf", height + 0.3, (width, 1.5, width))):
                self.world.spawn(model(name), parent=self.entity, position=(x, y, z), scale=scale)
            for dx, dz in random.uniform(-0.3, 0.3, (int(width / 3), 2)) * width:
                at = (x + dx, height, z + dz)
                self.world.spawn(model("pine"), parent=self.entity, position=at, scale=random.uniform(1, 2))

    def material(self, name: str) -> Material:
        return Material(self.app.assets.load(f"{name}.frag", Shader))

    def set_detail(self, high: bool) -> None:
        self.app[Display].resolution = None if high else LOW_DETAIL
        self.sun.shadows, self.camera.culling_mask = high, LayerMask.ALL if high else ~LayerMask(LAMPLIGHT)
        size = (1280, 720) if high else (256, 144)
        self.water["mirror"] = self.mirror.target = RenderTexture(*size, color_format="rgba16f")

    def update(self, dt: float) -> None:
        self.beacon.active = won = self.world.single(Keeper).won
        self.beacon.transform.rotate(UP, 25 * dt)
        if self.night != won:
            self.sky["night"] = self.water["night"] = self.night = move_towards(self.night, float(won), dt / 3)
            self.sun.intensity = SUNLIGHT * (1 - 0.9 * self.night)

    def render(self) -> None:
        """The sea shows what a camera sees from as far below it as the player's is above."""
        view = self.camera.view()
        self.mirror.adopt(view.matrix * glm.scale(vec3(1, -1, 1)), view.projection)

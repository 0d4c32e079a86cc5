"""Input and a coroutine: move with WASD or a stick, and jump with Space. The camera follows."""

import math

from ancon import App, Behaviour, euler, vec3
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial


class Player(Behaviour):
    jumping = False

    def update(self, dt: float) -> None:
        controls = self.app.input
        self.transform.translate(vec3(controls.axis("Horizontal"), 0, -controls.axis("Vertical")) * 5 * dt)
        if controls.action_pressed("Jump") and not self.jumping:
            self.start_coroutine(self.jump())

    def jump(self):
        self.jumping, part = True, 0.0
        while part < 1:
            part = min(part + self.app.time.delta / 0.6, 1)
            x, _, z = self.transform.position
            self.transform.position = (x, 0.5 + math.sin(part * math.pi), z)
            yield
        self.jumping = False

    def late_update(self, dt: float) -> None:
        camera.transform.position = self.transform.position * (1, 0, 1) + (0, 3, 5)


app = App("Player", seed=1)
world = app.world
camera = world.spawn(Camera.perspective(), rotation=euler(pitch=-22))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=50))
world.spawn(MeshRenderer(Mesh.plane(), tint="#b0a58c"), scale=400)
posts = app.random.uniform((-30, 0.5, -30), (30, 0.5, 30), (150, 3))
world.spawn_many(150, MeshRenderer(Mesh.cone(), tint="#4c7a4a"), positions=posts)
world.spawn(MeshRenderer(Mesh.capsule(), StandardMaterial(color="#2f6fd0")), Player(), position=(0, 0.5, 0))
app.run()

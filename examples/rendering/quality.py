"""Ambient occlusion, reflections and temporal anti-aliasing, from one preset. Keys 1 to 4 choose another."""

from ancon import App, Behaviour, Key, euler
from ancon_scene import Camera, Display, FreeFly, Light, Mesh, MeshRenderer, Quality, Skybox, StandardMaterial


class Menu(Behaviour):
    def update(self, dt):
        for key, preset in zip((Key.DIGIT_1, Key.DIGIT_2, Key.DIGIT_3, Key.DIGIT_4), Quality.PRESETS, strict=True):
            if self.app.input.pressed(key):
                self.app[Display].quality = preset


app = App("Quality", size=(960, 540))
app[Display].quality = "high"
world = app.world
world.spawn(Camera.perspective(50), FreeFly(), Menu(), position=(3.5, 1.7, 5)).transform.look_at((-0.6, 0.6, -1))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-40, yaw=-35))


def put(mesh, color, position, scale, *, roughness=0.9, yaw=0):
    material = StandardMaterial(color=color, roughness=roughness)
    world.spawn(MeshRenderer(mesh, material), position=position, scale=scale, rotation=euler(yaw=yaw))


put(Mesh.cube(), "#30343a", (0, -0.1, 4), (20, 0.2, 8), roughness=0.12)  # A polished floor, and a matt step.
put(Mesh.cube(), "#d8d0c4", (0, 0, -2), (20, 0.3, 4))
put(Mesh.cube(), "#d8d0c4", (0, 2, -3), (20, 4, 0.4))
put(Mesh.cube(), "#d8d0c4", (-4, 2, 0), (0.4, 4, 8))
for x in range(-3, 6, 2):
    put(Mesh.cylinder(), "#e8e0d4", (x, 2, -2.3), (0.5, 4, 0.5))
put(Mesh.cube(), "#c8553d", (-2.4, 0.65, -0.9), 1, yaw=20)
put(Mesh.cube(), "#f2b134", (-2.3, 1.45, -0.9), 0.6, yaw=-15)
put(Mesh.sphere(), "#4f9d9b", (0, 0.65, -1.2), 1)
put(Mesh.sphere(), "#e9e9e9", (-0.3, 0.4, 1), 0.8)
put(Mesh.cone(), "#c8553d", (1.6, 0.6, 0.6), (0.7, 1.2, 0.7))
app.run()

"""A glTF file, spawned five times: it is read once, and each copy plays its clip at its own speed."""

from ancon import App, euler
from ancon_models import Animator, ModelInstance
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

app = App("Loading a model")
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-30))
world.spawn("Camera", Camera.perspective(45), position=(0, 2, 5.5)).transform.look_at((0, 0.7, 0))
world.spawn("Floor", MeshRenderer(Mesh.plane(), StandardMaterial(color=(0.6, 0.6, 0.62))), scale=40)

for x in range(-2, 3):
    world.spawn("Gem", ModelInstance("gem.gltf"), Animator("Spin", speed=x), position=(x * 1.4, 0.9, 0))
app.run()

"""Indoors, a probe takes the sky's place. Box projection puts the floor's reflections under the walls."""

from ancon import App, euler
from ancon_scene import Camera, FreeFly, Light, Mesh, MeshRenderer, ReflectionProbe, StandardMaterial

app = App("Reflection probe")
world = app.world
world.spawn(Camera.perspective(), FreeFly(), position=(2, 1.5, 3.8), rotation=euler(pitch=-8, yaw=20))
world.spawn(ReflectionProbe.on_start(256, size=(8, 4, 8)), position=(0, 2, 0))
world.spawn(Light.point(intensity=18), position=(0, 3, 0))
for yaw, color in ((0, "#e8e4da"), (90, "#c2392f"), (180, "#e8e4da"), (270, "#3a9a54")):
    wall = world.spawn(rotation=euler(yaw=yaw))
    world.spawn(MeshRenderer(Mesh.quad(), tint=color), parent=wall, position=(0, 2, -4), scale=(8, 4, 1))
    window = MeshRenderer(Mesh.quad(), StandardMaterial(emissive="#cfe4ff", emissive_intensity=2))
    world.spawn(window, parent=wall, position=(0, 2, -3.99), scale=(1.5, 1.8, 1))
world.spawn(MeshRenderer(Mesh.plane()), position=(0, 4, 0), rotation=euler(roll=180), scale=8)
world.spawn(MeshRenderer(Mesh.plane(), StandardMaterial(color="#909090", metallic=1, roughness=0.08)), scale=8)
world.spawn(MeshRenderer(Mesh.sphere(segments=64), StandardMaterial(metallic=1, roughness=0)), position=(0, 1.7, 0))
app.run()

"""Water from shader files, with an include and a storage buffer. Lights and shadows come from the engine."""

import numpy as np

from ancon import App, euler
from ancon_scene import Camera, FreeFly, Light, Material, Mesh, MeshRenderer, Shader, Skybox, StorageBuffer, to_linear

app = App("Custom shader")
world = app.world
water = Material(app.assets.load("water.frag", Shader, vertex="water.vert"))
water["deep"], water["crest"] = to_linear((0.03, 0.3, 0.45)), to_linear((0.45, 0.8, 0.8))
water["Sources"] = StorageBuffer(np.array([(-1.5, 0, 1.1, 0.2), (2, -1, 0.7, 0.12)], np.float32))
world.spawn(MeshRenderer(Mesh.plane(segments=200), water), scale=16)
world.spawn(MeshRenderer(Mesh.sphere(), tint="#f0503a"), position=(-1.5, 0.7, 0))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-35, yaw=-125))
world.spawn(Camera.perspective(fov=40), FreeFly(), position=(0, 4.5, 6), rotation=euler(pitch=-38))
app.run()

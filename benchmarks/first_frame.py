"""Opens a window, draws one lit cube, and leaves at once. run.py times the whole process."""

import ctypes
import os

from ancon import App, euler
from ancon_scene import Camera, Light, Mesh, MeshRenderer

app = App(size=(320, 180), vsync=False, plugins=["render-gl"])
app.world.spawn(Camera.perspective(), position=(0, 0, 3.5))
app.world.spawn(Light.directional(), rotation=euler(pitch=-35, yaw=-25))
app.world.spawn(MeshRenderer(Mesh.cube()))
app.step()
ctypes.CDLL("libGL.so.1").glFinish()
os._exit(0)

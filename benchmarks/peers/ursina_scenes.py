"""Ursina: static, flyby, spin and churn, with its cheapest lit shader."""

import sys
import time
from collections import deque
from itertools import count

from panda3d.core import load_prc_file_data
from ursina import DirectionalLight, Entity, Ursina, Vec3, camera, destroy
from ursina.shaders import basic_lighting_shader

import protocol

SCENE, COUNT = sys.argv[1], int(sys.argv[2])


class Spinner(Entity):
    def update(self):
        self.rotation_y += 90 * time.dt  # Ursina puts `dt` on the standard module.


def spawn():
    return (Spinner if SCENE == "spin" else Entity)(model="cube", position=(*protocol.slot(next(numbers), COUNT), 0))


def update():  # Ursina calls the main module's.
    if SCENE == "flyby":
        pitch, roll = protocol.nod(next(frames))
        camera.rotation = (-pitch, 0, -roll)
    for _ in range(protocol.CHURN if SCENE == "churn" else 0):
        destroy(cubes.popleft())
        cubes.append(spawn())


load_prc_file_data("", "audio-library-name null")
app = Ursina(size=protocol.SIZE, vsync=False, development_mode=False, editor_ui_enabled=False, fullscreen=False)
Entity.default_shader = basic_lighting_shader
camera.position = (0, 0, -protocol.distance(COUNT))
camera.perspective_lens.set_min_fov(60)
DirectionalLight(shadows=False).look_at(Vec3(0.35, -0.57, 0.74))
numbers, frames = count(), count()
cubes = deque(spawn() for _ in range(COUNT))
protocol.measure(SCENE, app.step)
if protocol.PICTURE:
    app.win.save_screenshot(protocol.PICTURE)

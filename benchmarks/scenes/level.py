"""A level of many different models, with sun shadows, under a moving camera."""

import protocol
from ancon import Behaviour, euler
from ancon_models import ModelInstance
from ancon_scene import Camera, Light

PLUGINS = ["render-gl", "models"]


class Circle(Behaviour):
    def update(self, dt):
        self.transform.position = protocol.level_camera(self.app.time.frame)
        self.transform.look_at((0, 0, 0))


def build(app, count):
    app.world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-25))
    app.world.spawn(Camera.perspective(60, 1, 1000), Circle())
    for file, x, z, yaw in protocol.level_pieces(count):
        app.world.spawn(ModelInstance(file), position=(x, 0, z), rotation=euler(yaw=yaw))

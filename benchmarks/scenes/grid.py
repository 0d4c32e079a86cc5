"""The camera and the light of the scenes that stand on a grid."""

import protocol
from ancon import euler
from ancon_scene import Camera, Light


def stage(app, count):
    """Returns the camera's entity."""
    app.world.spawn(Light.directional(), rotation=euler(pitch=-35, yaw=-25))
    return app.world.spawn(Camera.perspective(60, 1, 1000), position=(0, 0, protocol.distance(count)))


def slot(number, count):
    return (*protocol.slot(number, count), 0)

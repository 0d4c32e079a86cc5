"""The level, drawn for both eyes of the simulated headset, with two controllers and the mirror."""

import protocol
from ancon_scene import Scene
from ancon_xr import Xr, XrController, XrHead, XrOrigin, XrSimulator
from scenes import level

PLUGINS = [*level.PLUGINS, "xr"]


def build(app, count):
    level.build(app, count)
    flat = app[Scene].main_camera
    origin = flat.entity
    origin.remove(flat)
    origin.add(XrOrigin(tracking="device"))
    app.world.spawn(flat, XrHead(), parent=origin)
    for controller in (XrController.left(), XrController.right()):
        app.world.spawn(controller, parent=origin)
    app[Xr].start(XrSimulator(size=protocol.SIZE))

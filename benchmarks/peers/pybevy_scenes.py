"""PyBevy: spin. It draws through Vulkan, so only whole frames compare; it needs a driver such as lavapipe."""

import math
import sys

from pybevy import prelude as bevy
from pybevy.app import AppExit
from pybevy.audio import AudioPlugin
from pybevy.render import Msaa, RenderPlugin
from pybevy.window import PresentMode, Window, WindowPlugin, WindowResolution
from pybevy.winit import WinitPlugin, WinitSettings

import protocol

COUNT = int(sys.argv[2])
stopwatch = protocol.Stopwatch("spin")


def setup(
    commands: bevy.Commands,
    meshes: bevy.ResMut[bevy.Assets[bevy.Mesh]],
    materials: bevy.ResMut[bevy.Assets[bevy.StandardMaterial]],
) -> None:
    lens = bevy.Projection.Perspective(bevy.PerspectiveProjection(fov=math.radians(60), near=1.0, far=1000.0))
    commands.spawn(bevy.Camera3d(), Msaa.Off, bevy.Transform.from_xyz(0.0, 0.0, protocol.distance(COUNT)), lens)
    toward = bevy.Transform.from_xyz(-0.35, 0.57, 0.74).looking_at(bevy.Vec3.ZERO, bevy.Vec3.Y)
    commands.spawn(bevy.DirectionalLight(illuminance=3000.0), toward)
    mesh = bevy.Mesh3d(meshes.add(bevy.Cuboid(1.0, 1.0, 1.0)))
    material = bevy.MeshMaterial3d(materials.add(bevy.StandardMaterial()))
    for number in range(COUNT):
        commands.spawn(bevy.Transform.from_xyz(*protocol.slot(number, COUNT), 0.0), mesh, material)


def spin(query: bevy.Query[bevy.Mut[bevy.Transform], bevy.With[bevy.Mesh3d]]) -> None:
    for transform in query:
        transform.rotate_y(math.pi / 120)


def tick(leave: bevy.MessageWriter[AppExit]) -> None:
    if stopwatch.tick():
        leave.write(AppExit.Success())


@bevy.entrypoint
def main(app: bevy.App) -> bevy.App:
    resolution = WindowResolution(*protocol.SIZE, scale_factor_override=1.0)
    window = WindowPlugin(primary_window=Window(resolution=resolution, present_mode=PresentMode.AutoNoVsync))
    plugins = bevy.DefaultPlugins().set(window).set(RenderPlugin(synchronous_pipeline_compilation=True))
    app.add_plugins(plugins.set(WinitPlugin(settings=WinitSettings.continuous())).disable(AudioPlugin))
    return app.add_systems(bevy.Startup, setup).add_systems(bevy.First, tick).add_systems(bevy.Update, spin)


if __name__ == "__main__":
    main().run()

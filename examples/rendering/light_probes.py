"""Baked light: a room is lit only through its window, and the red wall tints the floor. Space turns it off and on."""

from ancon import App, Behaviour, Key, euler
from ancon_scene import Camera, FreeFly, Light, LightProbeVolume, Mesh, MeshRenderer, PostVolume, Skybox, Tonemap


class Switch(Behaviour):
    def update(self, dt):
        if self.app.input.pressed(Key.SPACE):
            self.entity[LightProbeVolume].enabled ^= True


app = App("Light probes")
world = app.world
world.spawn(Camera.perspective(fov=62), FreeFly(), position=(1.2, 1.5, 2.8), rotation=euler(pitch=-6, yaw=14))
world.spawn(Skybox(), PostVolume(Tonemap.neutral(exposure=2.5)))
world.spawn(Light.directional(intensity=8, shadows=True), rotation=euler(pitch=-28, yaw=132))

white, red = "#e0e0e0", "#d02018"
for position, size, tint in [
    ((0, -0.1, 0), (40, 0.2, 40), white),
    ((0, 3.1, 0), (6.4, 0.2, 6.4), white),
    ((-3.1, 1.5, 0), (0.2, 3, 6.4), red),
    ((3.1, 1.5, 0), (0.2, 3, 6.4), white),
    ((0, 1.5, 3.1), (6, 3, 0.2), white),
    ((-2.25, 1.5, -3.1), (1.5, 3, 0.2), white),  # Four pieces around the window.
    ((2.25, 1.5, -3.1), (1.5, 3, 0.2), white),
    ((0, 0.45, -3.1), (3, 0.9, 0.2), white),
    ((0, 2.8, -3.1), (3, 0.4, 0.2), white),
    ((1.6, 0.5, -1.2), (1, 1, 1), "#4070c0"),
]:
    world.spawn(MeshRenderer(Mesh.cube(), tint=tint), position=position, scale=size)

volume = world.spawn(LightProbeVolume((6, 3, 6), blend_distance=0.2), Switch(), position=(0, 1.5, 0))[LightProbeVolume]
volume.bake(spacing=1.0)  # A game would do this once: `.save("room.probes")`, and then `app.assets.load`.
world.spawn(MeshRenderer(Mesh.sphere()), position=(-1.2, 1.5, -0.4), scale=0.7)  # What comes later is lit by it too.
app.run()

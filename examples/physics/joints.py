"""The six joints, from left to right: a weld, a motor, a chain, a lift, a rope and a spring. Tab shows the lines."""

from ancon import BACK, UP, App, Behaviour, Key, euler
from ancon_physics import Collider, Joint, Physics, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox


class Shuttle(Behaviour):
    """Sends a slider from one limit to the other."""

    def fixed_update(self, dt):
        slider = self.entity[Joint]
        if abs(slider.position - slider.motor_target) < 0.01:
            slider.motor_target = sum(slider.limits) - slider.motor_target


class Lines(Behaviour):
    def update(self, dt):
        if self.app.input.pressed(Key.TAB):
            self.app[Physics].debug = not self.app[Physics].debug


def part(position, scale, tint, *more):
    looks = MeshRenderer(Mesh.cube(), tint=tint)
    return world.spawn(looks, RigidBody.dynamic(Collider.cube()), *more, position=position, scale=scale)


app = App("Joints")
world, app[Physics].debug = app.world, True
world.spawn(Skybox(), Light.directional(shadows=True), Lines(), rotation=euler(pitch=-50, yaw=25))
world.spawn(Camera.perspective(45), position=(0, 4, 13)).transform.look_at((0, 2.5, 0))
ground = MeshRenderer(Mesh.cube(), tint=(0.35, 0.37, 0.4)), RigidBody.static(Collider.cube())
world.spawn(*ground, position=(0, -0.5, 0), scale=(20, 1, 8))

handle = part((-7, 3, 0), (0.2, 2, 0.2), (0.6, 0.4, 0.2))
part((-7, 4.2, 0), (1, 0.4, 0.4), (0.7, 0.7, 0.75), Joint.fixed(handle))
part((-4.5, 3, 0), (2.5, 0.3, 0.3), (0.9, 0.3, 0.2), Joint.revolute(axis=BACK, motor_speed=90))

link = None  # The first link hangs from the world. Anchors are in the entity's own space, so they scale with it.
for number in range(5):
    link = part(
        (-1.2 + 0.6 * number, 5, 0), (0.6, 0.15, 0.15), (0.9, 0.8, 0.2), Joint.spherical(link, anchor=(-0.5, 0, 0))
    )

lift = Joint.prismatic(axis=UP, limits=(0, 3), motor_target=3, motor_speed=1.5)
part((2.2, 0.5, 0), (1.4, 0.2, 1.4), (0.2, 0.5, 0.9), lift, Shuttle())
part((2.2, 0.9, 0), 0.6, (0.8, 0.5, 0.2))
part((5.5, 3.5, 0), 0.6, (0.3, 0.8, 0.4), Joint.rope(anchor=(0, 0.5, 0), other_anchor=(4.5, 5.5, 0)))
part((7, 4, 0), 0.6, (0.7, 0.3, 0.8), Joint.spring(stiffness=8, anchor=(0, 0.5, 0), other_anchor=(7, 5.5, 0)))
app.run()

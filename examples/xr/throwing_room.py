"""Squeeze the grip to pick up what you point at or touch, and let go to throw it. The right stick turns you.

With no headset it falls back on the simulator: point with the mouse, hold G to grab, and right-drag to look.
"""

from ancon import UP, App, Behaviour, euler
from ancon_physics import Collider, Physics, RigidBody
from ancon_scene import Camera, Draw, Light, Mesh, MeshRenderer, Skybox
from ancon_xr import Xr, XrController, XrHead, XrOrigin, XrSimulator


class Grabber(Behaviour):
    held = None

    def update(self, dt: float) -> None:
        controller, pose = self.entity[XrController], self.transform
        if self.held is None:
            hit = self.app[Physics].sphere_cast(pose.world_position, pose.forward, 3, diameter=0.12, layers="Toy")
            self.app[Draw].line(
                pose.world_position, pose.transform_point((0, 0, -3)), "#ffd426" if hit else "#ffffff60"
            )
            if hit and controller.pressed("grip") and hit.entity[RigidBody].kind == "dynamic":
                self.held = hit.entity[RigidBody]
                self.held.kind = "kinematic"
                controller.vibrate()
        elif controller.down("grip"):
            self.held.teleport(pose.transform_point((0, 0, -0.15)), pose.world_rotation)
        else:
            body, self.held = self.held, None
            body.kind, body.velocity, body.angular_velocity = (
                "dynamic",
                controller.velocity,
                controller.angular_velocity,
            )


class SnapTurn(Behaviour):
    def update(self, dt: float) -> None:
        if self.app.input.pressed("xr/right/stick_x"):
            degrees, before = -30 if self.app.input.value("xr/right/stick_x") > 0 else 30, head.transform.world_position
            self.transform.rotate(UP, degrees)
            self.transform.world_position += before - head.transform.world_position  # About the head, not the origin.


def solid(position, size, color):
    world.spawn(
        MeshRenderer(Mesh.cube(), tint=color), RigidBody.static(Collider.cube(1, 1, 1)), position=position, scale=size
    )


app = App("Throwing room")
world = app.world
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-55, yaw=25))
solid((0, -0.1, 0), (9, 0.2, 9), "#9a8468")
for x, z, size in (
    (0, -4.5, (9, 2.6, 0.2)),
    (0, 4.5, (9, 2.6, 0.2)),
    (-4.5, 0, (0.2, 2.6, 9)),
    (4.5, 0, (0.2, 2.6, 9)),
):
    solid((x, 1.3, z), size, "#d9d2c4")
solid((0, 0.5, -1.5), (1.8, 1, 0.6), "#5d6b78")
solid((0, 0.55, -3.6), (1.4, 1.1, 0.4), "#5d6b78")
for column, color in enumerate(("#d8442e", "#e8a02a", "#4aa84e", "#2e7fd8")):
    ball = MeshRenderer(Mesh.sphere(), tint=color), RigidBody.dynamic(Collider.sphere(restitution=0.5), ccd=True)
    world.spawn(*ball, position=(column * 0.35 - 0.52, 1.08, -1.4), scale=0.16, layer="Toy")
for row in range(4):
    for column in range(4 - row):
        block = MeshRenderer(Mesh.cube(), tint="#f0e0b0"), RigidBody.dynamic(Collider.cube(1, 1, 1), mass=0.2)
        world.spawn(*block, position=((column + row / 2 - 1.5) * 0.25, 1.2 + row * 0.2, -3.6), scale=0.2, layer="Toy")

origin = world.spawn(XrOrigin(tracking="floor"), SnapTurn())
head = world.spawn("Head", Camera.perspective(near=0.05), XrHead(), parent=origin, position=(0, 1.6, 0))
for controller in (XrController.left(pose="aim"), XrController.right(pose="aim")):
    hand = world.spawn(controller, Grabber(), parent=origin)
    world.spawn(MeshRenderer(Mesh.capsule(), tint="#30343a"), parent=hand, rotation=euler(pitch=90), scale=0.09)

if app.headless or not app[Xr].start():
    print(app[Xr].last_error or "A headless run uses no headset.")
    app[Xr].start(XrSimulator(interactive=not app.headless))
app.run()

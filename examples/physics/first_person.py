"""A first-person level: WASD walks, the mouse looks, Space jumps and Escape quits."""

from ancon import UP, App, Behaviour, Key, euler
from ancon_physics import CharacterController, Collider, CollisionFlags, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox


class Player(Behaviour):
    yaw = pitch = rise = 0.0

    def update(self, dt):
        keys, pose, legs = self.app.input, self.transform, self.entity[CharacterController]
        self.yaw -= keys.cursor_delta.x * 0.15
        self.pitch = max(-89, min(self.pitch - keys.cursor_delta.y * 0.15, 89))
        pose.rotation, eyes.transform.rotation = euler(yaw=self.yaw), euler(pitch=self.pitch)
        self.rise = 6 if legs.grounded and keys.action_pressed("Jump") else self.rise - 15 * dt
        walk = pose.right * keys.axis("Horizontal") + pose.forward * keys.axis("Vertical")
        if legs.move((walk * 5 + UP * self.rise) * dt).flags & (CollisionFlags.ABOVE | CollisionFlags.BELOW):
            self.rise = 0
        if keys.pressed(Key.ESCAPE):
            self.app.quit()


def block(position, scale, tint, body=RigidBody.static, **pose):
    world.spawn(MeshRenderer(Mesh.cube(), tint=tint), body(Collider.cube()), position=position, scale=scale, **pose)


app = App("First person")
world, app.input.cursor_locked = app.world, True
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=40))
block((0, -0.5, 0), (40, 1, 40), (0.4, 0.55, 0.35))
block((4, 0.9, -8), (3, 0.2, 6), (0.7, 0.7, 0.75), rotation=euler(pitch=20))
for step in range(8):
    block((-4, step / 8 + 0.125, -5 - step / 2), (3, step / 4 + 0.25, 0.5), (0.7, 0.7, 0.75))
for level in range(3):
    block((0, level + 0.5, -6), 1, (0.8, 0.5, 0.2), RigidBody.dynamic, rotation=euler(yaw=20 * level))
player = world.spawn("Player", CharacterController(height=1.7, diameter=0.6), Player(), position=(0, 1, 2))
eyes = world.spawn(Camera.perspective(70), parent=player, position=(0, 0.7, 0))
app.run()

"""The first-person level for four. Run it to host, and again with the invite that it prints to join."""

import sys
from typing import Annotated, NamedTuple

from ancon import UP, App, Key, euler, vec2
from ancon_net import NetSettings, Network, Predicted, Range, Replicated, synced
from ancon_physics import CharacterController, Collider, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox


class Controls(NamedTuple):
    walk: Annotated[vec2, Range(-1, 1)]
    yaw: float
    jump: bool


class Player(Predicted):
    rise: float = synced(0.0)
    yaw = pitch = 0.0

    def read_input(self):
        keys = self.app.input
        return Controls(vec2(keys.axis("Horizontal"), keys.axis("Vertical")), self.yaw, keys.action_pressed("Jump"))

    def simulate(self, controls: Controls, dt):
        legs, pose = self.entity[CharacterController], self.transform
        pose.rotation = euler(yaw=controls.yaw)
        self.rise = (6 * controls.jump if legs.grounded else self.rise) - 15 * dt
        legs.move(((pose.right * controls.walk.x + pose.forward * controls.walk.y) * 5 + UP * self.rise) * dt)

    def late_update(self, dt):
        if self.entity[Replicated].mine:
            keys = self.app.input
            self.yaw -= keys.cursor_delta.x * 0.15
            self.pitch = max(-89, min(self.pitch - keys.cursor_delta.y * 0.15, 89))
            eyes.position, eyes.rotation = self.transform.position + UP * 0.65, euler(yaw=self.yaw, pitch=self.pitch)
            keys.cursor_locked ^= keys.pressed(Key.ESCAPE)


def block(position, scale, tint, body=RigidBody.static, **pose):
    looks = MeshRenderer(Mesh.cube(), tint=tint)
    return world.spawn(looks, body(Collider.cube()), position=position, scale=scale, **pose)


app = App("Four players", settings=[NetSettings(version="four players 1", max_players=4)])
world, network, app.input.cursor_locked = app.world, app[Network], True
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=40))
block((0, -0.5, 0), (40, 1, 40), (0.4, 0.55, 0.35))
block((4, 0.9, -8), (3, 0.2, 6), (0.7, 0.7, 0.75), rotation=euler(pitch=20))
for step in range(8):
    block((-4, step / 8 + 0.125, -5 - step / 2), (3, step / 4 + 0.25, 0.5), (0.7, 0.7, 0.75))
for level in range(3):
    block((0, level + 0.5, -6), 1, (0.8, 0.5, 0.2), RigidBody.dynamic, rotation=euler(yaw=20 * level)).add(Replicated())
eyes = world.spawn(Camera.perspective(70), position=(0, 2, 6)).transform

body = Mesh.capsule(height=1.8, diameter=0.6)
network.register(
    "player", lambda world: world.spawn(MeshRenderer(body, tint="#d04030"), CharacterController(), Player())
)
network.on_join = lambda peer: network.spawn("player", owner=peer, position=(peer.id % 4 - 1, 1, 2 - peer.id % 2))
if len(sys.argv) > 1:
    network.join(sys.argv[1])
else:
    print("Join with:", network.host(play_as="Host"), flush=True)
app.run()

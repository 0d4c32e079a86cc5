"""Dummies that are knocked over, and get up again where they lie. Space knocks them over."""

from ancon import App, Behaviour, Key, euler
from ancon_controls import Ragdoll
from ancon_models import Model, ModelInstance, ModelNode
from ancon_physics import Collider, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

paint = StandardMaterial(color=(0.95, 0.55, 0.15))


def bone(name, parent, joint, size, rise):
    box = ModelNode(f"Box on {name}", parent=name, position=(0, rise, 0), scale=size, parts=[(Mesh.cube(), paint)])
    return [ModelNode(name, parent=parent, position=joint), box]


nodes = bone("Hips", None, (0, 0.95, 0), (0.35, 0.2, 0.2), 0.05)
nodes += bone("Chest", "Hips", (0, 0.18, 0), (0.42, 0.38, 0.22), 0.19)
nodes += bone("Head", "Chest", (0, 0.42, 0), (0.22, 0.25, 0.22), 0.13)
for side, x in (("L", -1), ("R", 1)):
    nodes += bone(f"UpperArm_{side}", "Chest", (0.28 * x, 0.34, 0), (0.1, 0.3, 0.1), -0.15)
    nodes += bone(f"Forearm_{side}", f"UpperArm_{side}", (0, -0.31, 0), (0.09, 0.36, 0.09), -0.18)
    nodes += bone(f"Thigh_{side}", "Hips", (0.1 * x, -0.06, 0), (0.15, 0.43, 0.15), -0.22)
    nodes += bone(f"Shin_{side}", f"Thigh_{side}", (0, -0.44, 0), (0.13, 0.44, 0.13), -0.22)
model = Model(nodes)


class Dummy(Behaviour):
    def start(self):
        yield (self.transform.position.x + 2) / 8
        yield from self.tumble()

    def update(self, dt):
        if self.app.input.pressed(Key.SPACE) and not self.entity[Ragdoll].limp:
            self.start_coroutine(self.tumble())

    def tumble(self):
        ragdoll = self.entity[Ragdoll]
        ragdoll.fall()
        ragdoll.body("Chest").apply_impulse(self.app.random.uniform((-60, 0, -140), (-20, 20, -90)))
        yield 3
        ragdoll.recover(0.8)


app = App("Ragdolls", seed=1)
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-30))
world.spawn("Camera", Camera.perspective(45), position=(-1, 2, 4.2)).transform.look_at((-0.2, 0.7, 0))
floor = MeshRenderer(Mesh.cube(), StandardMaterial(color=(0.6, 0.6, 0.62))), RigidBody.static(Collider.cube())
world.spawn("Floor", *floor, position=(0, -0.5, 0), scale=(60, 1, 60))
for x in range(-2, 3):
    world.spawn(ModelInstance(model), Ragdoll(limp=False), Dummy(), position=(x, 0, 0), rotation=euler(yaw=180))
app.run()

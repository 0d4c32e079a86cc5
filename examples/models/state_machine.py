"""A state machine, foot IK and a look-at, on a slope and on stairs. Up and Down set the pace; Space waves."""

from dataclasses import dataclass

from ancon import App, Behaviour, Key, euler
from ancon_models import (
    AnimationGraph,
    AnimationState,
    BlendSpace,
    Clip,
    FootIK,
    LookAt,
    Model,
    ModelInstance,
    ModelNode,
    StateMachine,
    Track,
    Transition,
)
from ancon_physics import Collider, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

paint = StandardMaterial(color=(0.95, 0.55, 0.15))


def bone(name, parent, joint, size, middle):
    box = ModelNode(f"Box on {name}", parent=name, position=middle, scale=size, parts=[(Mesh.cube(), paint)])
    return [ModelNode(name, parent=parent, position=joint), box]


def swing(node, seconds, *poses):
    return Track(node, "rotation", [seconds * key / (len(poses) - 1) for key in range(len(poses))], poses)


def march(name, seconds, degrees):
    """On the spot: each leg in turn folds, and keeps its foot level."""
    tracks = []
    for part, share in (("Thigh", 1), ("Shin", -2), ("Foot", 1)):
        down, up = tuple(euler()), tuple(euler(pitch=degrees * share))
        tracks += [swing(f"{part}_L", seconds, down, up, down, down, down)]
        tracks += [swing(f"{part}_R", seconds, down, down, down, up, down)]
    return Clip(name, tracks)


nodes = bone("Hips", None, (0, 0.9, 0), (0.55, 0.6, 0.28), (0, 0.3, 0))
nodes += bone("Head", "Hips", (0, 0.65, 0), (0.28, 0.28, 0.36), (0, 0.14, -0.04))
for side, x in (("L", -1), ("R", 1)):
    nodes += bone(f"Arm_{side}", "Hips", (0.37 * x, 0.55, 0), (0.14, 0.6, 0.14), (0, -0.26, 0))
    nodes += bone(f"Thigh_{side}", "Hips", (0.2 * x, 0, 0), (0.18, 0.4, 0.18), (0, -0.2, 0))
    nodes += bone(f"Shin_{side}", f"Thigh_{side}", (0, -0.4, 0), (0.15, 0.4, 0.15), (0, -0.2, 0))
    nodes += bone(f"Foot_{side}", f"Shin_{side}", (0, -0.4, 0), (0.18, 0.1, 0.32), (0, -0.05, -0.06))
wave = Clip("Wave", [swing("Arm_R", 1.5, *(tuple(euler(roll=roll)) for roll in (160, 120, 160, 120, 160)))])
model = Model(nodes, [march("Stand", 1, 0), march("March", 1.2, 35), march("Jog", 0.6, 60), wave])

graph = AnimationGraph(
    [
        AnimationState("Move", BlendSpace("pace", {"Stand": 0, "March": 1, "Jog": 2})),
        AnimationState("Wave", loop=False),
    ],
    [Transition("Move", "Wave", when="wave and pace < 1.5"), Transition("Wave", "Move", exit_time=1)],
    parameters={"pace": 0},
    triggers=["wave"],
)


@dataclass
class Drill(Behaviour):
    pace: float = 0

    def update(self, dt):
        controls, machine = self.app.input, self.entity[StateMachine]
        self.pace = min(max(self.pace + (controls.down(Key.UP) - controls.down(Key.DOWN)) * dt, 0), 2)
        machine.set("pace", self.pace)
        if controls.pressed(Key.SPACE):
            machine.trigger("wave")


app = App("A state machine, and feet on the ground")
world = app.world


def block(position, size, roll=0, color=(0.45, 0.6, 0.4)):
    solid = MeshRenderer(Mesh.cube(), StandardMaterial(color=color)), RigidBody.static(Collider.cube())
    world.spawn(*solid, position=position, scale=size, rotation=euler(roll=roll))


world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-30))
world.spawn("Camera", Camera.perspective(45), position=(1.2, 2, 5.2)).transform.look_at((0, 1.1, 0))
ball = world.spawn(MeshRenderer(Mesh.sphere(), StandardMaterial(color="#3070e0")), position=(0, 2.5, 1.5), scale=0.2)
block((0, -0.5, 0), (60, 1, 60), color=(0.6, 0.6, 0.62))
block((-2, -0.25, 0), (2.4, 1, 1.5), roll=-25)
for step in range(3):
    block((1.75 + step * 0.5, 0.125 * (step + 1), 0), (0.5, 0.25 * (step + 1), 1.5))
for x, y, pace in ((-2, 0.3, 0), (0, 0, 1.2), (2, 0.25, 0)):
    parts = StateMachine(graph), FootIK(), LookAt("Head", ball), Drill(pace)
    hero = world.spawn(ModelInstance(model), *parts, position=(x, y, 0), rotation=euler(yaw=180))
hero[StateMachine].trigger("wave")
app.run()

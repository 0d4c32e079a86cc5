"""A character made in code: a blend, a masked layer, events and root motion. Up and Down set its pace; Space waves."""

from ancon import UP, App, Behaviour, Key, euler
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

paint = StandardMaterial(color=(0.95, 0.55, 0.15))


def limb(name, parent, joint, size, offset):
    """A joint, and a box that hangs on it."""
    box = ModelNode(f"{name} box", parent=name, position=(0, offset, 0), scale=size, parts=[(Mesh.cube(), paint)])
    return [ModelNode(name, parent=parent, position=joint), box]


def swing(node, seconds, *poses):
    times = [seconds * key / (len(poses) - 1) for key in range(len(poses))]
    return Track(node, "rotation", times, [tuple(pose) for pose in poses])


def gait(name, seconds, metres, degrees):
    ahead, behind = euler(pitch=degrees), euler(pitch=-degrees)
    return Clip(
        name,
        [
            Track("Hips", "position", [0, seconds], [(0, 0.8, 0), (0, 0.8, -metres)]),
            *(swing(node, seconds, ahead, behind, ahead) for node in ("Leg_L", "Arm_R")),
            *(swing(node, seconds, behind, ahead, behind) for node in ("Leg_R", "Arm_L")),
        ],
    )


model = Model(
    [
        *limb("Hips", None, (0, 0.8, 0), (0.5, 0.65, 0.28), 0.32),
        *limb("Head", "Hips", (0, 0.7, 0), 0.32, 0.16),
        *limb("Arm_L", "Hips", (-0.35, 0.6, 0), (0.15, 0.65, 0.15), -0.28),
        *limb("Arm_R", "Hips", (0.35, 0.6, 0), (0.15, 0.65, 0.15), -0.28),
        *limb("Leg_L", "Hips", (-0.14, 0, 0), (0.2, 0.8, 0.2), -0.4),
        *limb("Leg_R", "Hips", (0.14, 0, 0), (0.2, 0.8, 0.2), -0.4),
    ],
    [
        gait("Walk", seconds=1.1, metres=1.3, degrees=24),
        gait("Run", seconds=0.6, metres=2.4, degrees=50),
        Clip("Wave", [swing("Arm_R", 1.5, *(euler(roll=roll) for roll in (160, 120, 160, 120, 160)))]),
    ],
)


class Stroll(Behaviour):
    pace = 0.0

    def awake(self):
        self.animator = self.entity[Animator]
        self.arm = self.animator.add_layer("Arm_R")
        self.arm.play("Wave", loop=False)
        for name in ("Walk", "Run"):
            self.animator.add_event(name, 0, "Leg_L")
            self.animator.add_event(name, self.animator.clips[name].length_seconds / 2, "Leg_R")

    def update(self, dt):
        controls = self.app.input
        self.pace = min(max(self.pace + (controls.down(Key.UP) - controls.down(Key.DOWN)) * dt, 0), 1)
        self.animator.blend({"Walk": 1 - self.pace, "Run": self.pace})
        self.transform.rotate(UP, 35 * (1 + 2.4 * self.pace) * dt)  # The clips move it, and the script steers.
        if controls.pressed(Key.SPACE):
            self.arm.cross_fade("Wave", 0.2, loop=False)

    def on_animation_event(self, name):
        x, _, z = self.animator.find_node(name).transform.transform_point((0, -0.8, 0))
        mark = self.world.spawn(MeshRenderer(Mesh.cylinder(), paint), position=(x, 0, z), scale=(0.2, 0.02, 0.2))
        self.start_coroutine(self.wipe(mark))

    def on_animation_finished(self, clip):
        self.arm.stop(fade=0.3)

    def wipe(self, mark):
        yield 3
        mark.destroy()


app = App("A character")
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-30))
world.spawn("Camera", Camera.perspective(45), position=(0, 3, 7)).transform.look_at((0, 0.6, 0))
world.spawn("Floor", MeshRenderer(Mesh.plane(), StandardMaterial(color=(0.6, 0.6, 0.62))), scale=60)
world.spawn(
    "Hero", ModelInstance(model), Animator(root_motion="Hips"), Stroll(), position=(0, 0, 2), rotation=euler(yaw=-90)
)
app.run()

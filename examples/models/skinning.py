"""A bed of 150 skinned stalks with a blend shape. Each has its own time, and all are one draw."""

import numpy as np

from ancon import App, euler
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_scene import BlendShape, Camera, Light, Mesh, MeshRenderer, Skin, Skybox, StandardMaterial

BONES, RINGS, SIDES = 4, 17, 10
NAMES = [f"Bone {number}" for number in range(BONES)]

# A tube 2 m tall. Each vertex hangs between the two bones nearest to it.
heights = np.linspace(0, 2, RINGS).repeat(SIDES)
angles = np.tile(np.linspace(0, 2 * np.pi, SIDES, endpoint=False), RINGS)
outward = np.column_stack((np.sin(angles), 0 * angles, np.cos(angles)))
positions = outward * 0.1 * np.sqrt(1 - heights / 2)[:, None] + heights[:, None] * (0, 1, 0)
here = np.arange((RINGS - 1) * SIDES)
beside = here - here % SIDES + (here + 1) % SIDES
lower, share = np.divmod(heights / 2 * (BONES - 1) * 0.999, 1)
mesh = Mesh(
    positions,
    np.column_stack((here, beside, beside + SIDES, here, beside + SIDES, here + SIDES)).ravel(),
    joints=np.column_stack((lower, lower + 1)).astype(int),
    weights=np.column_stack((1 - share, share)),
    blend_shapes=[BlendShape("Bud", outward * 0.14 * np.exp(-(((heights - 1.65) / 0.17) ** 2))[:, None])],
)
binds = np.tile(np.eye(4), (BONES, 1, 1))
binds[:, 1, 3] = -0.5 * np.arange(BONES)

bones = [
    ModelNode(name, parent=NAMES[n - 1] if n else None, position=(0, 0.5 * bool(n), 0)) for n, name in enumerate(NAMES)
]
stalk = ModelNode("Stalk", parts=[(mesh, StandardMaterial(color=(0.3, 0.7, 0.35)))], skin=Skin(binds), bones=NAMES)
times = np.linspace(0, 3, 25)
sway = [
    Track(name, "rotation", times, [tuple(euler(roll=14 * np.sin(time / 3 * 2 * np.pi - n))) for time in times])
    for n, name in enumerate(NAMES)
]
model = Model([*bones, stalk], [Clip("Sway", [*sway, Track("Stalk", "weights", [0, 1.5, 3], [[0], [1], [0]])])])

app = App("Skinning", seed=1)
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=-30))
world.spawn("Camera", Camera.perspective(45), position=(0, 3.5, 9)).transform.look_at((0, 0.8, 0))
world.spawn("Floor", MeshRenderer(Mesh.plane(), StandardMaterial(color=(0.75, 0.68, 0.52))), scale=80)
places = app.random.uniform((-6, 0, -5), (6, 0, 3), (150, 3))
for plant in world.spawn_many(len(places), ModelInstance(model), Animator("Sway"), positions=places):
    plant[Animator].time = plant.transform.position.x * 0.4
app.run()

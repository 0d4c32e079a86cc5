"""An arm from a URDF file follows a ball by inverse kinematics, and sweeps crates aside. A lidar rides on it."""

import math

from ancon import App, Behaviour, euler
from ancon_physics import Collider, RigidBody
from ancon_robots import Lidar, Robot
from ancon_scene import Camera, Draw, Light, Mesh, MeshRenderer, Skybox


class Lure(Behaviour):
    def fixed_update(self, dt: float) -> None:
        angle = 2 * math.sin(0.6 * self.app.time.elapsed)
        self.transform.position = 0.7 * math.cos(angle), 0.4 + 0.2 * math.cos(3 * angle), -0.7 * math.sin(angle)
        arm.targets = arm.solve_ik("hand", self.transform.position)

    def render(self) -> None:
        hits = lidar.scan()
        self.app[Draw].lines([(lidar.transform.world_position, point) for point in hits.points[hits.hit]], "#ff2020")


app = App("Robot arm", assets="../simulation")
spawn = app.world.spawn
spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=40))
spawn(Camera.perspective(fov=35), position=(0.9, 1.3, 2.3)).transform.look_at((0.3, 0.35, 0))
spawn(
    MeshRenderer(Mesh.cube(), tint="#8890a0"),
    RigidBody.static(Collider.cube()),
    position=(0, -0.5, 0),
    scale=(40, 1, 40),
)
crate = MeshRenderer(Mesh.cube(), tint="#2860f0"), RigidBody.dynamic(Collider.cube(), mass=0.2)
app.world.spawn_many(3, *crate, positions=[(0.35, 0.15, -0.65), (-0.5, 0.15, 0.4), (1.2, 0.15, 0.1)], scales=0.3)

arm = spawn("Arm", Robot("arm.urdf", fixed=True))[Robot]
arm.positions = 0, 20, 80
# A link's own Z is up, as in its file.
lidar = spawn(Lidar(120, max_distance=3), parent=arm.link("turret"), position=(0, 0, 0.05), rotation=euler(pitch=90))[
    Lidar
]
spawn(MeshRenderer(Mesh.sphere(), tint="#20d040"), Lure(), scale=0.11)
app.run()

"""A third-person level: WASD runs, the mouse turns the camera and Space jumps. A hard landing shakes the view."""

from ancon import App, Behaviour, euler
from ancon_controls import CameraShake, FollowCamera, Spline, SplineFollower, ThirdPersonMover
from ancon_physics import Collider, RigidBody
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox

STONE = (0.7, 0.7, 0.75)


class Thud(Behaviour):
    def on_land(self, speed):
        camera[CameraShake].shake(max(speed - 8, 0) / 6)


def block(position, scale, tint, body=RigidBody.static, **pose):
    looks = MeshRenderer(Mesh.cube(), tint=tint)
    return world.spawn(looks, body(Collider.cube()), position=position, scale=scale, **pose)


app = App("Third person")
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=40))
block((0, -0.5, 0), (60, 1, 60), (0.4, 0.55, 0.35))
block((-5, 1.5, -3), (1, 3, 8), STONE)
block((5, 2, -14), (5, 4, 5), STONE)

path = Spline([(1, 0.2, -4), (-2, 1.5, -9), (1, 3.8, -14)])
lift = block((1, 0.2, -4), (2.5, 0.3, 2.5), (0.9, 0.7, 0.2), RigidBody.kinematic)
lift.add(SplineFollower(path, speed=2, repeat="ping_pong", face_forward=False))
world.spawn_many(30, MeshRenderer(Mesh.sphere(), tint=(0.9, 0.7, 0.2)), positions=path.sample(30), scales=0.12)

hero = world.spawn("Hero", ThirdPersonMover(), Thud(), position=(0, 1, 0))
world.spawn(MeshRenderer(Mesh.capsule(height=1.8, diameter=0.6), tint=(0.85, 0.3, 0.2)), parent=hero)
world.spawn(
    MeshRenderer(Mesh.cube(), tint=(0.1, 0.1, 0.1)), parent=hero, position=(0, 0.55, -0.25), scale=(0.4, 0.12, 0.2)
)
camera = world.spawn(Camera.perspective(60), FollowCamera(hero, shoulder=0.6, lock_cursor=True), CameraShake())
app.run()

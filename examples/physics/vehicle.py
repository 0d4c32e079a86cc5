"""A car: W and S drive, A and D steer, and Space is the handbrake. The gate's bars snap off when it hits them."""

from ancon import App, Behaviour, euler
from ancon_controls import FollowCamera
from ancon_physics import Collider, Joint, RigidBody, Vehicle, Wheel
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox


class Driver(Behaviour):
    def fixed_update(self, dt):
        controls, vehicle = self.app.input, self.entity[Vehicle]
        pedal = controls.axis("Vertical")
        slowing = pedal * vehicle.speed < -0.5
        vehicle.throttle, vehicle.brake = (0, abs(pedal)) if slowing else (pedal, 0)
        vehicle.steering = controls.axis("Horizontal") / (1 + abs(vehicle.speed) / 10)
        vehicle.handbrake = controls.action_down("Jump")


def box(tint, *components, **pose):
    return world.spawn(MeshRenderer(Mesh.cube(), tint=tint), *components, **pose)


app = App("A car")
world = app.world
world.spawn(Skybox(), Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=40))
box((0.45, 0.47, 0.45), RigidBody.static(Collider.cube()), position=(0, -0.5, 0), scale=(400, 1, 400))
ramp = {"position": (-9, 0.6, -18), "rotation": euler(pitch=12), "scale": (6, 0.4, 8)}
box((0.7, 0.7, 0.75), RigidBody.static(Collider.cube()), **ramp)
for side in (-1, 1):
    box((0.9, 0.9, 0.9), RigidBody.static(Collider.cube()), position=(3.2 * side, 0.7, -12), scale=(0.3, 1.4, 0.3))
    weld = Joint.fixed(anchor=(side / 2, 0, 0), break_torque=2000)
    bar = RigidBody.dynamic(Collider.cube(), mass=15)
    box((0.95, 0.7, 0.1), bar, weld, position=(1.52 * side, 0.9, -12), scale=(3, 0.25, 0.15))

body = RigidBody.dynamic(Collider.cube(1.7, 0.6, 4), mass=1200, local_center_of_mass=(0, -0.35, 0))
car = world.spawn("Car", body, Vehicle(), Driver(), position=(0, 0.75, 0))
box((0.8, 0.15, 0.1), parent=car, scale=(1.7, 0.6, 4))
box((0.15, 0.2, 0.25), parent=car, position=(0, 0.52, 0.3), scale=(1.5, 0.45, 1.9))
for x, z in ((-0.85, -1.3), (0.85, -1.3), (-0.85, 1.3), (0.85, 1.3)):
    tyre = MeshRenderer(Mesh.cylinder(segments=14), tint=(0.1, 0.1, 0.1))
    wheel = Wheel(0.7, steer_angle=32 if z < 0 else 0)
    world.spawn(tyre, wheel, parent=car, position=(x, -0.4, z), rotation=euler(roll=90), scale=(0.7, 0.3, 0.7))
world.spawn(Camera.perspective(60), FollowCamera(car, 7, yaw=70, recenter=2))
app.run()

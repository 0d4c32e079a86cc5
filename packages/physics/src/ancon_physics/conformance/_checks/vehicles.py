"""The vehicle, as far as it depends on the solver."""

import math
from typing import Any

import pytest
from pyglm import glm

from ancon import World, euler
from ancon_physics import Collider, RigidBody, Vehicle, Wheel
from ancon_physics.conformance._checks.lab import Checks, G, Lab, near


def car(world: World, position: Any = (0, 0.75, 0), **pose: Any) -> Vehicle:
    """A tonne, with a wheelbase of 2.6 m, that rests with its origin 0.75 m up."""
    body = RigidBody.dynamic(Collider.cube(1.8, 0.6, 4), mass=1000, local_center_of_mass=(0, -0.3, 0))
    entity = world.spawn("Car", body, Vehicle(), position=position, **pose)
    for x, z in ((-0.8, -1.3), (0.8, -1.3), (-0.8, 1.3), (0.8, 1.3)):
        world.spawn(Wheel(0.7, steer_angle=30 if z < 0 else 0), parent=entity, position=(x, -0.4, z))
    return entity[Vehicle]


class VehicleChecks(Checks):
    def test_a_vehicle_settles_as_modelled_then_speeds_up_and_stops(self, lab: Lab) -> None:
        lab.floor()
        vehicle = car(lab.world, (0, 1.2, 0))
        lab.run(1.5)
        assert tuple(vehicle.transform.position) == near((0, 0.75, 0), 0.01)
        assert [wheel.load for wheel in vehicle.wheels] == pytest.approx([250 * G] * 4, rel=0.02)
        vehicle.throttle = 1
        lab.run(1)
        speed, start = vehicle.speed, vehicle.transform.position.z
        assert speed == pytest.approx(5 - 0.015 * G, rel=0.03)
        vehicle.throttle, vehicle.brake = 0, 1
        lab.run(1.2)
        assert start - vehicle.transform.position.z == pytest.approx(speed**2 / (2 * 8), rel=0.06)

    def test_a_vehicle_turns_on_the_circle_of_its_wheelbase(self, lab: Lab) -> None:
        lab.floor()
        vehicle = car(lab.world)
        vehicle.top_speed, vehicle.throttle, vehicle.steering = 3, 1, 1
        lab.run(1.5)
        turning = math.radians(vehicle.entity[RigidBody].angular_velocity.y)
        assert vehicle.speed / -turning == pytest.approx(2.6 / math.tan(math.radians(30)), rel=0.04)

    def test_a_braked_vehicle_does_not_creep_on_a_slope(self, lab: Lab) -> None:
        tilt = euler(pitch=12, roll=12)
        lab.block(tilt * glm.vec3(0, -0.5, 0), (20, 1, 20), rotation=tilt)
        vehicle = car(lab.world, tilt * glm.vec3(0, 0.75, 0), rotation=tilt)
        vehicle.brake = 1
        lab.run(1.5)
        start = vehicle.transform.position
        lab.run(1)
        assert glm.distance(vehicle.transform.position, start) < 0.002

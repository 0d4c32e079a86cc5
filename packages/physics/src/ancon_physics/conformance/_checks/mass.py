"""Bodies whose mass is not spread evenly, and concave ones."""

import math

import numpy as np
import pytest

from ancon import euler
from ancon_physics import Collider
from ancon_physics.conformance._checks.lab import Checks, Lab, near
from ancon_scene import Mesh


def trough() -> Mesh:
    """A floor 2 m square whose top is at 0.2, between two walls that reach 1.2."""
    cube = Mesh.cube()
    boxes = ((0, 0.1, 0), (2, 0.2, 2)), ((0.9, 0.7, 0), (0.2, 1, 2)), ((-0.9, 0.7, 0), (0.2, 1, 2))
    points = np.concatenate([np.asarray(cube.positions) * size + middle for middle, size in boxes])
    return Mesh(points, np.concatenate([np.asarray(cube.indices) + len(cube.positions) * box for box in range(3)]))


class MassChecks(Checks):
    def test_a_body_turns_about_the_centre_of_mass_that_it_was_given(self, lab: Lab) -> None:
        crate = lab.crate((0, 0, 0), gravity_scale=0)
        crate.local_center_of_mass, crate.angular_velocity = (1, 0, 0), (0, 0, 90)
        lab.run(1)
        assert tuple(crate.center_of_mass) == near((1, 0, 0), 0.01)
        assert tuple(crate.position) == near((1, -1, 0), 0.03)

    def test_a_weighted_ball_rights_itself(self, lab: Lab) -> None:
        lab.floor(friction=1)
        ball = lab.ball(local_center_of_mass=(0, -0.3, 0), angular_damping=8)
        ball.rotation = euler(roll=100)
        lab.run(3)
        assert (ball.transform.up.y, ball.position.y) == (near(1, 0.02), near(0.5, 0.02))

    @pytest.mark.parametrize(
        ("inertia", "torque", "moment"),
        [((2, 4, 5), (0, 1, 0), 4), (((3, 1, 0), (1, 3, 0), (0, 0, 5)), (1, -1, 0), 2)],
    )
    def test_a_torque_spins_a_body_by_the_inertia_that_it_was_given(
        self, lab: Lab, inertia: object, torque: tuple[float, float, float], moment: float
    ) -> None:
        crate = lab.crate(inertia=inertia, gravity_scale=0)
        crate.apply_torque(torque)
        lab.record(0.5, lambda: crate.apply_torque(torque))
        assert tuple(crate.angular_velocity) == near([math.degrees(part / moment / 2) for part in torque], 0.2)

    def test_a_concave_body_holds_a_ball_in_its_hollow(self, lab: Lab) -> None:
        lab.floor()
        basin = lab.dynamic(Collider.convex_decomposition(trough()), (0, 0.1, 0), mass=20)
        ball = lab.dynamic(Collider.sphere(0.6), (0.3, 1.5, 0))
        lab.run(1)
        assert (basin.position.y, ball.position.y) == (near(0, 0.02), near(0.5, 0.06))

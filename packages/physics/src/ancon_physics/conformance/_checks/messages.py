"""Collision and trigger messages."""

import math
from collections.abc import Callable

import pytest

from ancon import Behaviour, Entity
from ancon_physics import Collider, ColliderHit, RigidBody
from ancon_physics.conformance._checks.lab import DT, Checks, G, Lab, near, needs

_GOES: dict[str, Callable[[Entity], object]] = {
    "destroyed": Entity.destroy,
    "deactivated": lambda entity: setattr(entity, "active", False),
    "disarmed": lambda entity: entity.remove(RigidBody),
    "teleported": lambda entity: entity.transform.translate((0, 50, 0)),
}


def _note(message: str) -> Callable[["MessageLog", ColliderHit], None]:
    return lambda self, hit: self.entries.append((message, hit))


class MessageLog(Behaviour):
    def __init__(self) -> None:
        self.entries: list[tuple[str, ColliderHit]] = []

    on_collision_enter, on_collision_stay, on_collision_exit = _note("hit"), _note("touching"), _note("parted")
    on_trigger_enter, on_trigger_stay, on_trigger_exit = _note("entered"), _note("inside"), _note("left")

    def story(self) -> list[str]:
        return [message for message, _ in self.entries if message not in ("touching", "inside")]

    def hits(self, message: str) -> list[ColliderHit]:
        return [hit for noted, hit in self.entries if noted == message]


class MessageChecks(Checks):
    @pytest.mark.parametrize("height", [0.5, 1.0, 1.03, 2.0, 2.05, 5.0])
    def test_a_landing_has_its_point_normal_and_impulse(self, lab: Lab, height: float) -> None:
        floor, ball = lab.floor(), lab.ball((3, 0.5 + height, 0), mass=2)
        below, above = floor.add(MessageLog()), ball.entity.add(MessageLog())
        lab.run(1.6)
        assert above.story() == below.story() == ["hit"]
        (hit,), (mirrored,) = above.hits("hit"), below.hits("hit")
        assert (hit.other, mirrored.other) == (floor, ball.entity)
        assert tuple(hit.point) == near((3, 0, 0), 0.1)
        assert (*hit.normal, *mirrored.normal) == near((0, 1, 0, 0, -1, 0), 0.01)
        assert hit.impulse == mirrored.impulse == pytest.approx(2 * math.sqrt(2 * G * height), rel=0.25)

    def test_stay_comes_at_each_step_with_the_weight_borne(self, lab: Lab) -> None:
        lab.floor()
        log = lab.crate(mass=3, can_sleep=False).entity.add(MessageLog())
        lab.run(1)
        before = len(log.hits("touching"))
        lab.run(0.5)
        assert len(log.hits("touching")) == before + 30
        assert log.hits("touching")[-1].impulse == pytest.approx(3 * G * DT, rel=0.1)

    def test_falling_asleep_is_no_exit_but_a_jump_is(self, lab: Lab) -> None:
        lab.floor()
        crate = lab.crate()
        log = crate.entity.add(MessageLog())
        lab.run(3)
        assert crate.sleeping
        assert log.story() == ["hit"]
        crate.velocity = (0, 3, 0)
        lab.run(1.5)
        assert log.story() == ["hit", "parted", "hit"]

    def test_a_bounce_is_one_enter_and_one_exit(self, lab: Lab) -> None:
        lab.floor()
        log = lab.ball((0, 2.5, 0), restitution=0.8).entity.add(MessageLog())
        lab.run(1.2)
        assert log.story() == ["hit", "parted"]
        assert log.hits("hit")[0].impulse == pytest.approx(1.8 * math.sqrt(2 * G * 2), rel=0.15)

    @needs("ccd")
    def test_a_swept_bullet_reports_its_hit(self, lab: Lab) -> None:
        wall = lab.block((10.3, 0, 0), (0.05, 10, 10))
        bullet = lab.dynamic(
            Collider.sphere(0.1), (0, 0, 0), ccd=True, velocity=(300, 0, 0), restitution=0.5, mass=0.01
        )
        log = bullet.entity.add(MessageLog())
        lab.run(0.2)
        assert log.story() == ["hit", "parted"]
        assert log.hits("hit")[0].other is wall
        assert log.hits("hit")[0].impulse == pytest.approx(1.5 * 300 * 0.01, rel=0.1)

    def test_a_ball_falls_through_a_sensor(self, lab: Lab) -> None:
        zone = lab.world.spawn(RigidBody.static(Collider.cube(2, 2, 2, sensor=True)))
        ball = lab.ball((0, 3, 0), gravity_scale=0, velocity=(0, -3, 0))
        logs = zone.add(MessageLog()), ball.entity.add(MessageLog())
        lab.run(2)
        for log, other in zip(logs, (ball.entity, zone), strict=True):
            assert log.story() == ["entered", "left"]
            assert {hit.other for _, hit in log.entries} == {other}
            assert len(log.hits("inside")) == near(60, 2)
        assert ball.velocity.y == near(-3, 1e-4)

    @pytest.mark.parametrize("kinds", ["static kinematic", "kinematic static", "kinematic kinematic", "dynamic static"])
    def test_sensors_notice_every_kind_of_body(self, lab: Lab, kinds: str) -> None:
        lab.physics.gravity = (0, 0, 0)
        sensor, solid = (getattr(RigidBody, kind) for kind in kinds.split())
        log = lab.world.spawn(sensor(Collider.sphere(sensor=True))).add(MessageLog())
        lab.world.spawn(solid(Collider.cube()), position=(0.5, 0, 0))
        lab.run(0.2)
        assert log.story() == ["entered"]

    def test_static_sensors_ignore_static_bodies_and_other_layers(self, lab: Lab) -> None:
        lab.floor()
        lab.world.layers.set_collision("Zone", "Ghost", False)
        log = lab.world.spawn(RigidBody.static(Collider.sphere(3, sensor=True)), layer="Zone").add(MessageLog())
        ball = lab.ball()
        ball.entity.layer = "Ghost"
        lab.run(0.2)
        assert log.story() == []
        ball.entity.layer = "Default"
        lab.run(2 * DT)
        assert log.story() == ["entered"]

    @pytest.mark.parametrize("how", _GOES)
    def test_a_body_that_goes_gives_exactly_one_exit(self, lab: Lab, how: str) -> None:
        floor = lab.floor().add(MessageLog())
        zone = lab.world.spawn(RigidBody.static(Collider.sphere(3, sensor=True))).add(MessageLog())
        crate = lab.crate().entity
        lab.run(3)
        _GOES[how](crate)
        lab.run(0.2)
        assert (floor.story(), zone.story()) == (["hit", "parted"], ["entered", "left"])

    def test_a_body_of_many_colliders_enters_once_and_names_which(self, lab: Lab) -> None:
        floor = lab.floor()
        roof, feet = Collider.cube(offset=(0, 1, 0)), [Collider.cube(offset=(x, 0, 0)) for x in (-0.5, 0.5)]
        log = lab.world.spawn(RigidBody.dynamic(roof, *feet), position=(0, 1, 0)).add(MessageLog())
        lab.run(1)
        (hit,) = log.hits("hit")
        assert hit.collider in feet
        assert hit.other_collider is floor[RigidBody].colliders[0]

    def test_a_change_to_a_resting_body_is_no_new_touch(self, lab: Lab) -> None:
        lab.floor()
        crate = lab.crate()
        log = crate.entity.add(MessageLog())
        lab.run(0.5)
        crate.transform.scale, crate.mass = (2, 1, 2), 4
        lab.run(0.5)
        assert log.story() == ["hit"]

    def test_a_script_added_later_hears_of_what_is_touching(self, lab: Lab) -> None:
        floor, crate = lab.floor(), lab.crate()
        lab.run(3)
        first = crate.entity.add(MessageLog())
        lab.run(0.1)
        second = floor.add(MessageLog())
        lab.run(0.1)
        assert first.story() == second.story() == ["hit"]

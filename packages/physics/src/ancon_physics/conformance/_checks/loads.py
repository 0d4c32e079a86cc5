"""The forces in joints, and joints that break."""

from typing import Any

import pytest
from pyglm import glm

from ancon import BACK, UP, Behaviour
from ancon_physics import Joint
from ancon_physics.conformance._checks.lab import DT, Checks, G, Lab, near, needs


class BreakLog(Behaviour):
    def __init__(self) -> None:
        self.broken: list[Joint] = []

    def on_joint_break(self, joint: Joint) -> None:
        self.broken.append(joint)


def _load(joint: Joint) -> tuple[float, ...]:
    return *joint.force, *joint.torque


class LoadChecks(Checks):
    @needs("joint_forces")
    def test_joints_bear_a_weight_and_its_moment_even_asleep(self, lab: Lab) -> None:
        held: list[tuple[str, dict[str, Any], float]] = [
            ("fixed", {"anchor": (-2, 0, 0)}, 2),
            ("spherical", {"anchor": (0, 1, 0)}, 0),
            ("rope", {"other_anchor": (0, 1, 6)}, 0),
            ("spring", {"other_anchor": (0, 1, 9), "stiffness": 2000, "damping": 200}, 0),
        ]
        if {"prismatic", "limits", "motors"} <= lab.physics.solver.features:
            held += [
                ("revolute", {"anchor": (-1, 0, 0), "axis": BACK, "limits": (0, 90)}, 1),
                ("revolute", {"anchor": (-1, 0, 0), "axis": BACK, "motor_speed": 0, "motor_force": 500}, 1),
                ("prismatic", {"anchor": (-1, 0, 0), "axis": UP, "limits": (0, 1)}, 1),
                ("spherical", {"anchor": (-1, 0, 0), "axis": (1, 0, 0), "swing": 1}, 1),
            ]
        joints = [
            lab.crate((0, 0, 3 * at), mass=10).entity.add(Joint(kind, measure_forces=True, **options))  # type: ignore[arg-type]
            for at, (kind, options, _) in enumerate(held)
        ]
        for seconds in (0.4, 2.5):
            lab.run(seconds)
            for joint, (kind, _, arm) in zip(joints, held, strict=True):
                assert _load(joint) == near((0, 10 * G, 0, 0, 0, arm * 10 * G), 3), kind

    @needs("joint_forces")
    def test_each_link_of_a_chain_bears_what_hangs_below_it(self, lab: Lab) -> None:
        above, joints = None, []
        for link in range(4):
            entity = lab.ball((0, -link, 0), mass=2).entity
            joints.append(entity.add(Joint.spherical(above, anchor=(0, 0.5, 0), measure_forces=link != 2)))
            above = entity
        lab.run(0.4)
        assert [joints[link].force.y for link in (0, 1, 3)] == pytest.approx([8 * G, 6 * G, 2 * G], rel=0.02)

    @needs("joint_forces")
    def test_a_rope_that_whirls_a_weight_bears_m_v_squared_over_r(self, lab: Lab) -> None:
        rope = lab.ball((2, 0, 0), mass=3, gravity_scale=0, velocity=(0, 0, 4)).entity.add(
            Joint.rope(measure_forces=True)
        )
        lab.run(0.2)
        assert glm.length(rope.force) == pytest.approx(3 * 4**2 / 2, rel=0.05)

    @needs("joint_forces")
    def test_a_rope_that_drags_a_crate_bears_its_friction(self, lab: Lab) -> None:
        lab.floor()
        tractor = lab.crate((3, 0.5, 0))
        tractor.kind = "kinematic"
        tractor.velocity = (1, 0, 0)
        rope = lab.crate(mass=10).entity.add(Joint.rope(tractor.entity, measure_forces=True))
        lab.run(0.5)
        assert sum(lab.record(0.5, lambda: rope.force.x)) / 30 == pytest.approx(0.5 * 10 * G, rel=0.1)

    @needs("joint_forces")
    def test_so_does_a_tow_bar(self, lab: Lab) -> None:
        lab.floor()
        tractor = lab.crate((3, 0.5, 0))
        tractor.kind = "kinematic"
        tractor.velocity = (1, 0, 0)
        bar = lab.ball((1.5, 0.5, 0), gravity_scale=0, collides_with=()).entity
        bar.add(Joint.spherical(tractor.entity, anchor=(1.5, 0, 0)))
        hitch = lab.crate(mass=10).entity.add(Joint.spherical(bar, anchor=(0.5, 0, 0), measure_forces=True))
        lab.run(0.5)
        assert sum(lab.record(0.5, lambda: hitch.force.x)) / 30 == pytest.approx(0.5 * 10 * G, rel=0.1)

    @needs("joint_forces")
    def test_a_blow_counts_whole_in_every_joint_that_it_passes(self, lab: Lab) -> None:
        lab.physics.gravity = (0, 0, 0)
        post, target = lab.crate((1.5, 0, 0), mass=5), lab.crate((0, 0, 0), mass=5)
        welds = (
            post.entity.add(Joint.fixed(measure_forces=True)),
            target.entity.add(Joint.fixed(post.entity, measure_forces=True)),
        )
        ball = lab.ball((-1.37, 0, 0), mass=2, velocity=(10, 0, 0))
        forces = lab.record(0.3, lambda: [weld.force.x for weld in welds])
        for weld in zip(*forces, strict=True):
            assert sum(weld) * DT == pytest.approx(2 * (ball.velocity.x - 10), rel=0.05)

    @needs("joint_forces")
    def test_a_joint_breaks_past_its_strength_and_says_so_once(self, lab: Lab) -> None:
        joints = [
            Joint.fixed(break_force=110),
            Joint.fixed(break_force=90),
            Joint.fixed(anchor=(1, 0, 0), break_torque=90),
            Joint.rope(other_anchor=(0, 0, 9), length=1, break_force=500),  # The jerk snaps it, and not the weight.
        ]
        crates = [lab.crate((0, 0, 3 * at), mass=10).entity for at in range(4)]
        logs = [crate.add(BreakLog(), joint) for crate, joint in zip(crates, joints, strict=True)]
        lab.run(1.5)
        assert [log.broken for log in logs] == [[], *([joint] for joint in joints[1:])]
        assert [crate.transform.position.y < -3 for crate in crates] == [one.broken for one in joints]
        assert [joint.connected for joint in joints] == [True, False, False, False]

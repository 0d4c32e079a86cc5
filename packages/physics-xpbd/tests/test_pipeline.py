import logging
import math

import numba
import pytest

from ancon import ArgumentError
from ancon_physics import Collider, Physics, PhysicsError, RigidBody
from ancon_xpbd._kernels.compiler import announcing


@pytest.fixture
def pipeline(app):
    return app[Physics].solver.pipeline


@pytest.fixture
def ball(app):
    return app.world.spawn("Ball", RigidBody.dynamic(Collider.sphere()), position=(0, 1, 0))[RigidBody]


def test_systems_run_beside_any_stage_for_each_step_or_substep(app, pipeline, ball):
    calls, steps, substeps = [], pipeline.step_stages, pipeline.substep_stages
    for stage in (*steps, *substeps):
        for side in ("before", "after"):
            pipeline.add(f"{side} {stage}", lambda _, dt, at=(side, stage): calls.append((*at, dt)), **{side: stage})
    app.step(1 / 60)
    expected = [(side, stage, 1 / 60) for stage in steps for side in ("before", "after")]
    inner = [(side, stage, 1 / 60 / 6) for stage in substeps for side in ("before", "after")]
    expected[5:5] = inner * 6
    assert calls == expected


def test_a_stage_can_be_replaced_and_put_back(app, pipeline, ball):
    def float_up(state, h):
        state.bodies["position"][state.bodies["awake"], 1] += h

    built_in = pipeline.replace("integrate", float_up)
    app.step(0.25)
    assert ball.position.y == pytest.approx(1.25)
    pipeline.replace("integrate", built_in)
    app.step(0.5)
    assert ball.position.y == pytest.approx(1.25 - 9.81 / 8, abs=0.01)


def test_without_the_velocity_solve_there_is_no_friction(app, pipeline, floor, ball):
    pipeline.remove("solve_velocities")
    ball.velocity = (3, 0, 0)
    app.step(1)
    assert tuple(ball.position) == pytest.approx((3, 0.5, 0), abs=0.01)


def test_a_system_can_switch_contacts_off_for_a_one_way_platform(app, pipeline, ball):
    def one_way(state, h):
        state.contacts["active"] &= state.bodies["previous_position"][ball.solver_index, 1] > 2.59

    app.world.spawn(RigidBody.static(Collider.cube(4, 0.2, 4)), position=(0, 2, 0))
    pipeline.add("one_way", one_way, after="narrow_phase")
    ball.velocity = (0, 7, 0)
    app.step(2)
    assert ball.position.y == pytest.approx(2.6, abs=0.005)


def test_a_shift_moves_a_body_and_becomes_its_velocity(app, pipeline, ball):
    def ground(state, h):
        body = state.bodies[ball.solver_index]
        body["shift"][1] += max(-body["position"][1], 0)

    pipeline.add("ground", ground, before="update_velocities")
    app.step(0.8)
    assert (ball.position.y, ball.velocity.y) == pytest.approx((0, 0), abs=1e-6)


def test_an_error_in_a_system_undoes_the_step(app, pipeline, ball):
    pipeline.add("broken", lambda state, h: 1 / 0, after="integrate")
    with pytest.raises(ZeroDivisionError):
        app.step(1 / 60)
    assert (ball.position.y, ball.velocity.y) == (1, 0)


def test_a_system_may_spawn_and_destroy(app, pipeline, floor, ball):
    def swap(state, h):
        if floor.alive:
            floor.destroy()
            app.world.spawn_many(40, RigidBody.static(Collider.cube(9, 1, 9)), positions=[(0, -2.5, 0)] * 40)

    app.step(0.4)
    pipeline.add("swap", swap, after="narrow_phase")
    app.step(2)
    assert ball.position.y == pytest.approx(-1.5, abs=0.01)


def test_a_body_that_blows_up_is_named_and_spares_the_floor(app, pipeline, floor, ball):
    def poison(state, h):
        state.bodies["velocity"][ball.solver_index] = math.nan

    other = app.world.spawn("Other", RigidBody.dynamic(Collider.cube(), can_sleep=False), position=(5, 0.5, 0))
    app.step(0.5)
    pipeline.add("poison", poison, before="integrate")
    with pytest.raises(PhysicsError, match="of 'Ball' blew up"):
        app.step(1 / 60)
    pipeline.remove("poison")
    app.step(1)
    assert (ball.position.y, other.transform.position.y) == pytest.approx((0.5, 0.5), abs=0.005)


def test_bad_stages_are_refused_and_change_nothing(pipeline):
    before = pipeline.step_stages, pipeline.substep_stages
    for call, message in (
        (lambda: pipeline.add("mine", print, after="integrat"), "integrate"),
        (lambda: pipeline.add("mine", print), "before= or after="),
        (lambda: pipeline.add("mine", print, before="finish", after="islands"), "before= or after="),
        (lambda: pipeline.add("finish", print, after="integrate"), "already"),
        (lambda: pipeline.replace("finish", None), "function"),
        (lambda: pipeline.remove("mine"), "mine"),
    ):
        with pytest.raises(ArgumentError, match=message):
            call()
    assert (pipeline.step_stages, pipeline.substep_stages) == before


def test_compiling_is_announced_once_and_only_when_it_happens(app, make_app, caplog):
    caplog.clear()
    make_app()
    assert not caplog.records
    with announcing():
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert [(record.levelno, "Compiling" in record.message) for record in caplog.records] == [(logging.WARNING, True)]


def test_a_broad_phase_may_drop_pairs(app, pipeline, floor, ball):
    def all_but_the_ball(state, dt):
        built_in(state, dt)
        state.contacts = state.contacts[(state.contacts["a"] != ghost) & (state.contacts["b"] != ghost)]

    crate = app.world.spawn(RigidBody.dynamic(Collider.cube()), position=(3, 0.6, 0))
    ghost, built_in = ball.solver_index, pipeline.replace("broad_phase", all_but_the_ball)
    app.step(1)
    assert (ball.position.y, crate.transform.position.y) == pytest.approx((1 - 9.81 / 2, 0.5), abs=0.02)

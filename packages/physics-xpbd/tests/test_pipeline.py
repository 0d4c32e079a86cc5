import logging
import math
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import ancon_xpbd
from ancon import ArgumentError, Behaviour
from ancon_physics import Collider, Physics, PhysicsError, RigidBody
from ancon_scene import Mesh
from ancon_xpbd._kernels.compiler import log_compilation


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
    with pytest.raises(ZeroDivisionError, match="XPBD stage 'broken'"):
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
        (lambda: pipeline.add("mine", print, before="substeps", after="islands"), "before= or after="),
        (lambda: pipeline.add("islands", print, after="integrate"), "already"),
        (lambda: pipeline.replace("islands", None), "function"),
        (lambda: pipeline.remove("mine"), "mine"),
    ):
        with pytest.raises(ArgumentError, match=message):
            call()
    assert (pipeline.step_stages, pipeline.substep_stages) == before


def test_compiling_is_announced_once_and_only_when_it_happens(app, make_app, caplog):
    caplog.clear()
    make_app()
    assert not caplog.records
    with log_compilation():
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert [(record.levelno, "Compiling" in record.message) for record in caplog.records] == [(logging.WARNING, True)]


@pytest.mark.slow
def test_the_cache_is_used_until_anything_that_a_kernel_calls_changes(tmp_path, monkeypatch):
    shutil.copytree(Path(ancon_xpbd.__file__).parent, tmp_path / "ancon_xpbd", ignore=lambda *_: ["__pycache__"])
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    program = (
        "import numpy as np\nfrom ancon_xpbd._kernels import compiler, tree\n"
        "with compiler.log_compilation(): tree.refit(np.zeros(0, tree.NODE), np.zeros((0, 6)))"
    )

    def compiles():
        done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True, text=True)
        return "Compiling the XPBD solver" in done.stderr

    assert [compiles(), compiles()] == [True, False]
    with (tmp_path / "ancon_xpbd" / "_kernels" / "vectors.py").open("a") as helpers:
        helpers.write("# A later release.\n")
    assert compiles()


def overlapping(state, dt):
    low, high = state.swept_bounds().transpose(1, 0, 2)
    meet = (low[:, None] <= high).all(axis=2)
    state.set_pairs(np.argwhere(meet & meet.T))


def every_pair(state, dt):
    state.set_pairs(np.argwhere(np.ones((len(state.bodies),) * 2)))


@pytest.mark.parametrize("broad_phase", [overlapping, every_pair])
def test_a_broad_phase_of_your_own_gives_the_bits_of_the_built_in_one(make_app, broad_phase):
    runs = []
    for own in (False, True):
        app = make_app()
        if own:
            app[Physics].solver.pipeline.replace("broad_phase", broad_phase)
        app.world.spawn(RigidBody.static(Collider.heightfield(np.zeros((9, 9)), 20, 20)))
        app.world.spawn(RigidBody.dynamic(Collider.sphere()), position=(0, 9, 0)).destroy()
        dumbbell = Collider.cube(offset=(-0.6, 0, 0)), Collider.cube(offset=(0.6, 0, 0))
        places = [(0.1 * level, 0.6 + 1.1 * level, 0) for level in range(4)]
        heap = app.world.spawn_many(4, RigidBody.dynamic(*dumbbell), positions=places)
        app.step(2)
        assert heap[-1][RigidBody].sleeping
        assert app[Physics].solver.state.contacts["count"].any()
        runs.append(app[Physics].bodies(heap).positions)
    assert runs[1][:, 1] == pytest.approx([0.5, 1.5, 2.5, 3.5], abs=0.01)
    assert np.array_equal(*runs)


def test_only_the_pairs_that_a_broad_phase_gives_collide(app, pipeline, floor, ball):
    crate = app.world.spawn(RigidBody.dynamic(Collider.cube()), position=(3, 0.6, 0))[RigidBody]
    pipeline.replace("broad_phase", lambda state, dt: state.set_pairs([(crate.solver_index, 0)]))
    app.step(1)
    assert (ball.position.y, crate.position.y) == pytest.approx((1 - 9.81 / 2, 0.5), abs=0.02)


def test_bad_pairs_are_refused(app, ball):
    state = app[Physics].solver.state
    for pairs in ([0, 1], [(0, 1, 2)], [(0.5, 1)], [(0, -1)], [(0, 999)], [(0, 1), (2,)], None, "ab"):
        with pytest.raises(ArgumentError, match="set_pairs"):
            state.set_pairs(pairs)
    state.set_pairs([])
    with pytest.raises(AttributeError):
        state.contacts = state.contacts[::-1]


def test_a_narrow_phase_of_your_own_holds_rubs_and_reports(app, pipeline, floor, ball):
    def ball_on_a_lower_floor(state, h):
        contacts = state.contacts
        assert (contacts["b"] == ball.solver_index).all()
        contacts["active"], contacts["count"], contacts["normal"] = True, 1, (0, -1, 0)
        center = state.bodies["previous_position"][ball.solver_index]
        contacts["arms"][:, 0] = center - (0, 0.5, 0) - state.bodies["previous_position"][contacts["a"]]
        contacts["gaps"][:, 0] = center[1] - 0.5 + 0.1  # The floor is 0.1 m lower than its collider.

    class Listener(Behaviour):
        def on_collision_enter(self, hit):
            heard.append(hit.other)

    heard = []
    pipeline.replace("narrow_phase", ball_on_a_lower_floor)
    ball.entity.add(Listener())
    ball.velocity = (7, 0, 0)
    app.step(2)
    assert (ball.position.y, ball.velocity.x) == pytest.approx((0.4, 5), abs=0.01)  # It rolls at five sevenths.
    assert heard == [floor]


def test_an_integrator_of_your_own_needs_only_the_public_fields(app, pipeline, floor):
    def euler_step(state, h):
        bodies, awake = state.bodies, state.bodies["awake"]
        bodies["velocity"][awake] += np.multiply(state.gravity, h)
        bodies["position"][awake] += bodies["velocity"][awake] * h

    pipeline.replace("integrate", euler_step)
    ball = app.world.spawn(RigidBody.dynamic(Collider.sphere(), velocity=(7, 0, 0)), position=(0, 1, 0))[RigidBody]
    app.step(2)
    assert (ball.position.y, ball.velocity.x) == pytest.approx((0.5, 5), abs=0.01)


def test_without_islands_nothing_sleeps_and_touches_still_end(app, pipeline, floor, ball):
    class Listener(Behaviour):
        def on_collision_exit(self, hit):
            left.append(hit.other)

    left = []
    pipeline.remove("islands")
    ball.entity.add(Listener())
    app.step(1.5)
    assert not ball.sleeping
    assert app[Physics].solver.state.contacts["impulse"] == pytest.approx([9.81 / 60], rel=0.01)
    ball.velocity = (0, 1, 0)
    app.step(0.05)
    assert left == [floor]


@pytest.mark.parametrize("stage", ["broad_phase", "narrow_phase", "solve_velocities"])
def test_a_body_that_a_stage_destroys_leaves_no_contact_for_its_successor(app, pipeline, floor, ball, stage):
    def swap(state, h):
        if shelf.alive:
            shelf.destroy()
            app.world.spawn(RigidBody.static(Collider.cube(friction=0)), position=(20, 0.5, 0))
            assert not len(state.contacts)

    shelf = app.world.spawn(RigidBody.static(Collider.cube()), position=(5, 0.5, 0))
    ball.transform.position, ball.can_sleep = (5, 1.5, 0), False
    app.step(0.2)
    pipeline.add("swap", swap, after=stage)
    app.step(1)
    assert tuple(ball.position) == pytest.approx((5, 0.5, 0), abs=0.005)


def test_a_one_way_platform_may_be_a_mesh(app, pipeline, ball):
    def one_way(state, h):
        state.contacts["active"] &= state.bodies["previous_position"][ball.solver_index, 1] > 2.49

    app.world.spawn(RigidBody.static(Collider.trimesh(Mesh.plane())), position=(0, 2, 0), scale=4)
    pipeline.add("one_way", one_way, after="narrow_phase")
    ball.velocity = (0, 7, 0)
    app.step(2)
    assert ball.position.y == pytest.approx(2.5, abs=0.005)

import math

import numpy as np
import pytest

from ancon import BACK, ArgumentError, euler
from ancon_physics import Collider, Joint, Physics, RigidBody
from ancon_xpbd import XpbdSettings, rotate

G = 9.81


def stack(app, count, x=0, side=1, **options):
    app.world.spawn(RigidBody.static(Collider.cube(100 * side, side, 100 * side)), position=(x, -side / 2, x))
    places = np.array([(x, (level + 0.5) * side, x) for level in range(count)])
    crate = RigidBody.dynamic(Collider.cube(side, side, side), **options)
    return app.world.spawn_many(count, crate, positions=places), places


def centers(app, entities):
    return app[Physics].solver.state.bodies["position"][[entity[RigidBody].solver_index for entity in entities]]


@pytest.mark.parametrize("substeps", [4, 32])
@pytest.mark.parametrize("stiffness", [200, 1e6])
def test_a_spring_stretches_by_its_compliance_at_any_substep_count(make_app, substeps, stiffness):
    app = make_app(substeps=substeps)
    weight = app.world.spawn(RigidBody.dynamic(Collider.sphere(), mass=2, can_sleep=False), position=(0, -1, 0))
    weight.add(Joint.spring(stiffness=stiffness, damping=30))
    app.step(3)
    assert -1 - centers(app, [weight])[0, 1] == pytest.approx(2 * G / stiffness, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_ten_boxes_stand_for_a_minute_without_sleeping(make_app, precision):
    app = make_app(precision=precision)
    crates, places = stack(app, 10, can_sleep=False)
    app.step(60)
    assert app[Physics].solver.state.bodies["position"].dtype == precision
    assert np.abs(centers(app, crates) - places).max() < 0.01
    assert np.abs(app[Physics].bodies(crates).velocities).max() < 1e-3


@pytest.mark.slow
def test_a_t_handle_flips_about_its_middle_axis_and_keeps_its_angular_momentum(make_app):
    app = make_app(gravity=(0, 0, 0))
    bar, stem = Collider.cube(1, 0.2, 0.2), Collider.cube(0.2, 0.5, 0.2, offset=(0, -0.35, 0))
    body = app.world.spawn(RigidBody.dynamic(bar, stem, density=1000, angular_velocity=(5, 720, 0)))[RigidBody]
    # Two boxes of 40 and 20 kg, 0.35 m apart.
    inertia = (40 * np.array((0.08, 1.04, 1.04)) + 20 * np.array((0.29, 0.08, 0.29))) / 12
    inertia += 40 * 20 / 60 * 0.35**2 * np.array((1, 0, 1))
    assert inertia[0] < inertia[1] < inertia[2]
    momenta, energies, ups = [], [], []
    for _ in range(600):
        app.step(1 / 60)
        axes, spin = rotate(tuple(body.rotation), np.eye(3)), np.radians(body.angular_velocity)
        momenta.append(inertia * (axes @ spin) @ axes)
        energies.append(momenta[-1] @ spin)
        ups.append(axes[1, 1])
    start = inertia * np.radians((5, 720, 0))
    assert np.linalg.norm(momenta - start, axis=1).max() < 1e-4 * np.linalg.norm(start)
    assert np.ptp(energies) < 0.01 * energies[0]
    assert min(ups) < -0.99
    assert np.count_nonzero(np.diff(np.sign(ups))) >= 3


@pytest.mark.slow
def test_a_stack_100_km_out_rests_as_it_does_at_the_origin(make_app):
    rests = []
    for x in (0, 100_000):
        app = make_app()
        crates, places = stack(app, 10, x, can_sleep=False)
        app.step(10)
        rests.append(centers(app, crates) - places)
    assert np.abs(rests[0]).max() < 0.01
    assert np.abs(rests[1] - rests[0]).max() < 1e-6


def test_a_game_in_pixels_moves_as_one_in_metres(make_app):
    runs = []
    for unit in (1, 64):
        app = make_app(gravity=(0, -G * unit, 0), length_scale=unit, planar=True)
        crates, _ = stack(app, 3, side=unit)
        ball = app.world.spawn(RigidBody.dynamic(Collider.sphere(unit, restitution=0.6)), position=(3 * unit, unit, 0))
        sunk = app.world.spawn(RigidBody.dynamic(Collider.sphere(unit)), position=(6 * unit, 0, 0))
        run = []
        for _ in range(180):
            app.step(1 / 60)
            run.append(
                [(body.position.y / unit, body.sleeping) for body in (e[RigidBody] for e in (ball, sunk, *crates))]
            )
        runs.append(np.array(run))
    assert runs[1] == pytest.approx(runs[0], abs=1e-3)
    assert runs[1][-1, :, 1].all()


def test_in_two_dimensions_nothing_leaves_its_plane(make_app):
    app = make_app(planar=True, gravity=(0, -G, 3))
    app.world.spawn(RigidBody.static(Collider.cube(100, 1, 100)), position=(0, -0.5, 0), rotation=euler(pitch=20))
    crate = app.world.spawn(RigidBody.dynamic(Collider.cube(), velocity=(4, 0, 4)), position=(0, 2, 0))[RigidBody]
    bob = app.world.spawn(RigidBody.dynamic(Collider.sphere()), position=(-5, 5, 0))[RigidBody]
    bob.entity.add(Joint.revolute(axis=BACK, anchor=(-2, 0, 0)))
    crate.apply_torque_impulse((1, 1, -1))
    app.step(0.8)
    for body in (crate, bob):
        assert (body.position.z, body.rotation.x, body.rotation.y, body.velocity.z) == (0, 0, 0, 0)
        assert abs(body.rotation.z) > 0.1
    assert math.dist(bob.position, (-7, 5, 0)) == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize(("slope", "slides"), [(25, False), (28, True)])
def test_a_crate_holds_on_a_slope_up_to_the_angle_of_its_friction(app, floor, slope, slides):
    angle = math.radians(slope)
    app[Physics].gravity = (G * math.sin(angle), -G * math.cos(angle), 0)
    crate = app.world.spawn(RigidBody.dynamic(Collider.cube(1, 0.4, 1), can_sleep=False), position=(0, 0.2, 0))
    app.step(4)
    expected = G * (math.sin(angle) - 0.5 * math.cos(angle)) * 8 * slides
    assert crate.transform.position.x == pytest.approx(expected, rel=0.03, abs=0.003)


def test_a_light_crate_bears_a_heavy_one(app):
    crates, places = stack(app, 2)
    crates[1][RigidBody].mass = 100
    app.step(5)
    assert np.abs(centers(app, crates) - places).max() < 0.03
    assert crates[1][RigidBody].sleeping


@pytest.mark.parametrize("mass", [4, 100])
def test_a_heavy_crate_lands_on_a_light_one_without_bouncing(app, floor, mass):
    app.world.spawn(RigidBody.dynamic(Collider.cube()), position=(0, 0.5, 0))
    heavy = app.world.spawn(RigidBody.dynamic(Collider.cube(), mass=mass), position=(0.1, 2, 0))[RigidBody]
    app.step(0.35)
    for _ in range(90):
        app.step(1 / 60)
        assert heavy.position.y == pytest.approx(1.5, abs=0.04)
    assert heavy.sleeping


def test_flat_sprites_that_overlap_come_apart_in_their_plane(make_app):
    app = make_app(planar=True, gravity=(0, 0, 0), length_scale=64)
    tiles = [app.world.spawn(RigidBody.dynamic(Collider.cube(64, 64, 1)), position=(x, 0, 0)) for x in (0, 40)]
    coins = [
        app.world.spawn(RigidBody.dynamic(Collider.cylinder(1, 64, rotation=euler(pitch=90))), position=(500, y, 0))
        for y in (0, 40)
    ]
    app.step(1)
    for first, second in (tiles, coins):
        assert 63 < math.dist(first.transform.position, second.transform.position) < 80


def test_a_tilted_body_that_turns_about_one_axis_has_its_true_inertia(make_app):
    app = make_app(planar=True, gravity=(0, 0, 0))
    bar = app.world.spawn(RigidBody.dynamic(Collider.cube(2, 0.1, 0.1), mass=12), rotation=euler(yaw=45))[RigidBody]
    bar.apply_torque((0, 0, 60))
    app.step(1 / 60)
    assert math.radians(bar.angular_velocity.z) == pytest.approx(1 / ((4.01 + 0.02) / 2), rel=1e-3)


@pytest.mark.parametrize("options", [{"mass": 0}, {"mass": math.nan}, {"density": 1e-30}, {"density": -1}])
def test_a_body_with_no_valid_mass_is_named(app, options):
    with pytest.raises(ArgumentError, match="Feather"):
        app.world.spawn("Feather", RigidBody.dynamic(Collider.cube(), **options))


def test_a_body_too_thin_to_have_inertia_is_named(app):
    with pytest.raises(ArgumentError, match="Wire"):
        app.world.spawn("Wire", RigidBody.dynamic(Collider.cube()), scale=(1, 1e-9, 1e-9))


@pytest.mark.parametrize(
    "options", [{"substeps": 0}, {"substeps": 2.5}, {"precision": "half"}, {"planar": "xy"}, {"length_scale": 0}]
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        XpbdSettings(**options)

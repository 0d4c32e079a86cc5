import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, ArgumentError, euler
from ancon_scene import Draw, Emitter, ParticleSystem


@pytest.fixture
def app():
    with App(headless=True, plugins=[], seed=1) as app:
        yield app


def system(app, *emitter, pose=None, **options):
    return app.world.spawn(ParticleSystem(*emitter, **{"rate": 0, **options}), **pose or {})[ParticleSystem]


@given(st.lists(st.floats(0, 0.4), max_size=8), st.sampled_from((0, 0.5, 8)))
def test_a_particle_follows_the_exact_path_at_any_frame_rate(steps, drag):
    with App(headless=True, plugins=[]) as app:
        spark = system(app, Emitter.cone(0), speed=5, gravity=(2, -10, 0), drag=drag, lifetime=9)
        spark.burst(1)
        for dt in steps:
            app.step(dt)
        t, pull, start = sum(steps), np.array((2, -10, 0)), np.array((0, 5, 0))
        coast = (1 - math.exp(-drag * t)) / (drag or 1)
        expected = pull / drag * t + (start - pull / drag) * coast if drag else start * t + pull * t**2 / 2
        assert np.allclose(spark.positions, expected, atol=1e-3)


@pytest.mark.parametrize("dt", [1 / 240, 1 / 7, 2])
def test_a_stream_is_even_and_holds_rate_times_lifetime(app, dt):
    stream = system(app, Emitter.cone(0), rate=40, lifetime=0.5, speed=2)
    for _ in range(round(2 / dt)):
        app.step(dt)
    assert stream.count == pytest.approx(20, abs=1)
    assert np.allclose(np.diff(np.sort(stream.positions[:, 1])), 2 / 40, atol=1e-3)


def test_a_moving_emitter_leaves_an_even_trail_unless_its_space_is_local(app):
    trail, halo = (system(app, rate=100, speed=0, space=space) for space in ("world", "local"))
    app.step(0)
    for each in (trail, halo):
        each.transform.position = (10, 0, 0)
    app.step(0.1)
    assert np.allclose(np.sort(trail.positions[:, 0]), np.arange(1, 11), atol=1e-3)
    assert not halo.positions.any()


def test_emitters_fill_their_shapes_and_follow_the_entity(app):
    ball, box = system(app, Emitter.sphere(2)), system(app, Emitter.box((2, 0, 1)), pose={"scale": 3})
    jet = system(app, Emitter.cone(60), speed=1, lifetime=2, pose={"rotation": euler(roll=-90)})
    for each in (ball, box, jet):
        each.burst(4000)
    assert np.mean(np.linalg.norm(ball.positions, axis=1) < 0.5) == pytest.approx(1 / 8, abs=0.02)
    assert np.allclose(box.positions.max(axis=0), (3, 0, 1.5), atol=0.02)
    app.step(1)
    assert np.degrees(np.arccos(jet.positions[:, 0].min())) == pytest.approx(30, abs=0.2)


def test_lifetimes_spread_over_their_range_and_the_cap_holds(app):
    smoke = system(app, lifetime=(1, 3), max_particles=2000)
    smoke.burst(10**9)
    assert smoke.count == 2000
    app.step(1.5)
    assert smoke.count == pytest.approx(1500, abs=80)
    app.step(1.5)
    assert (smoke.count, app[Draw].meshes) == (0, ())


def test_seeds_repeat_and_copies_differ():
    def clouds(**options):
        with App(headless=True, plugins=[], seed=5) as app:
            copies = app.world.spawn_many(2, ParticleSystem(**options))
            app.step(0.5)
            return [copy[ParticleSystem].positions for copy in copies]

    assert np.array_equal(clouds(), clouds())
    assert not np.array_equal(*clouds())
    assert np.array_equal(*clouds(seed=3))


@pytest.mark.parametrize(
    "options", [{"lifetime": 0}, {"speed": (1, 2, 3)}, {"colors": "#fff"}, {"sizes": []}, {"max_particles": 10**9}]
)
def test_bad_values_are_named(options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        ParticleSystem(**options)


def test_arrays_do_for_pairs_and_curves_and_an_emitter_must_be_a_function():
    made = ParticleSystem(speed=np.array([1, 2]), sizes=np.linspace(1, 0, 3), colors=np.eye(3))
    assert (made.speed, made.sizes, made.colors[1]) == ((1, 2), (1, 0.5, 0), (0, 1, 0, 1))
    with pytest.raises(ArgumentError, match=r"Emitter\.cone"):
        Emitter("cone")


@pytest.mark.parametrize(("space", "expected"), [("world", [1, 2, 3]), ("local", [-2, 1, 1.5])])
def test_a_burst_may_be_put_anywhere(app, space, expected):
    system = app.world.spawn(position=(5, 0, 0), scale=2).add(ParticleSystem(rate=0, space=space))
    system.burst(1, at=(1, 2, 3))
    assert system.positions[0].tolist() == pytest.approx(expected)


def test_a_burst_on_an_entity_of_no_size_stays_finite(app):
    system = app.world.spawn(scale=0).add(ParticleSystem(rate=0, space="local"))
    system.burst(1, at=(1, 2, 3))
    assert system.positions.tolist() == [[0, 0, 0]]

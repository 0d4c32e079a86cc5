"""Billboards, and what decals, trails and particles do with no renderer."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, ArgumentError, StateError, euler, vec3
from ancon_scene import (
    Billboard,
    Camera,
    Decal,
    Decals,
    Draw,
    Emitter,
    LineRenderer,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    TrailRenderer,
)

ANGLES = st.tuples(*[st.floats(-180, 180)] * 3)


def close(first, second):
    return glm.distance(vec3(first), vec3(second)) < 1e-4


def test_a_billboard_faces_its_camera_whatever_its_parent_does(app):
    world = app.world
    eye = world.spawn(Camera.perspective(), position=(3, 5, 4), rotation=euler(-30, 20, 10)).transform
    other = world.spawn(Camera.orthographic(auto_draw=False), rotation=euler(-90, 90))
    parent = world.spawn(rotation=euler(10, 70, 40), scale=2).transform
    flat = world.spawn(Billboard(), parent=parent.entity).transform
    nested = world.spawn(Billboard(upright=True), parent=flat.entity).transform
    own = world.spawn(Billboard(upright=True, camera=other[Camera])).transform
    shrunk = world.spawn(Billboard(), parent=world.spawn(parent=world.spawn(scale=0))).transform
    for change in (lambda: None, lambda: parent.rotate((0, 1, 0), 50), lambda: eye.rotate((0, 1, 0), 9)):
        change()
        app.step()
        assert close(flat.forward, eye.forward)
        assert close(flat.up, eye.up)
        assert close(nested.forward, (-0.6, 0, -0.8))
        assert close(nested.up, (0, 1, 0))
        assert close(own.forward, (-1, 0, 0))
    assert shrunk.rotation == euler()
    version = world.table.sync()
    app.step()
    assert world.table.sync() == version  # Nothing moved, so nothing was written.
    other.destroy()
    for each in (nested, shrunk):  # The rest then have no more than a parent each, which is a quicker case.
        each.entity.destroy()
    parent.rotate((1, 0, 0), 20)
    app.step()
    assert close(flat.forward, eye.forward)
    assert close(flat.up, eye.up)
    assert close(own.forward, (-0.6, 0, -0.8))


@settings(max_examples=15)
@given(ANGLES, ANGLES, st.tuples(*[st.sampled_from([-3, 0.1, 1, 7])] * 3))
def test_a_decals_box_and_sphere_hold_its_corners_under_any_parent(outer, inner, scale):
    with App(headless=True, plugins=[]) as app:
        parent = app.world.spawn(position=(1, 2, 3), rotation=euler(*outer), scale=scale)
        entity = app.world.spawn(Decal(), parent=parent, position=(1, 0, 0), rotation=euler(*inner), scale=(2, 1, 3))
        listed = app[Decals].listed()
        local = np.array([(x, y, z, 1) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
        corners = local @ np.array(entity.transform.world_matrix).T
    assert corners @ listed.values[0, :3].T == pytest.approx(local[:, :3], abs=1e-3)
    assert np.linalg.norm(corners[:, :3] - listed.spheres[:3, 0], axis=1).max() <= listed.spheres[4, 0] * 1.0001


def test_a_decal_ages_only_while_it_runs_and_then_destroys_its_entity(app):
    brief, lasting = (app.world.spawn(Decal(lifetime=seconds)) for seconds in (0.5, None))
    for frame in range(40):
        assert brief.alive
        brief.active = not 5 <= frame < 15
        app.step(1 / 60)
    assert not brief.alive
    assert (lasting[Decal].age, app[Decals].count) == (0, 1)


@pytest.mark.parametrize("rate", [20, 60, 1000])
def test_a_trail_keeps_a_lifetime_of_points_at_any_frame_rate(app, rate):
    entity = app.world.spawn(trail := TrailRenderer(0.25, min_distance=0))
    for _ in range(rate // 2):
        entity.transform.translate((8 / rate, 0, 0))
        app.step(1 / rate)
    places = trail.points[:, 0]
    assert (places[0], places[-1]) == pytest.approx((4, 2), abs=max(8.1 / rate, 0.05))
    assert (np.diff(places) < 0).all()
    trail.clear()
    entity.transform.position = (50, 0, 0)
    app.step(0.01)
    assert trail.points.tolist() == [[50, 0, 0]]
    assert not app[Draw].meshes


@pytest.mark.parametrize("space", ["world", "local"])
@pytest.mark.parametrize("direction", [(3, 0, 4), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
@pytest.mark.parametrize("pitch", [0, 90])
def test_a_burst_goes_the_way_that_it_is_told(app, space, direction, pitch):
    system = ParticleSystem(Emitter.cone(0, 2), rate=0, speed=10, space=space)
    pose = app.world.spawn(system, position=(5, 0, 0), rotation=euler(pitch)).transform
    system.burst(50, at=(1, 2, 3), direction=direction)
    app.step(0.1)
    places = system.positions
    if space == "local":
        places = np.array([pose.world_matrix * vec3(*place) for place in places])
    assert (places - (1, 2, 3)) @ np.array(glm.normalize(vec3(direction))) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("rate", "count"), [(10, 1), (144, 1), (10, 8200)])
def test_a_bounce_follows_the_laws_of_motion_at_any_frame_rate(app, rate, count):
    options = {"rate": 0, "speed": 0, "lifetime": 99, "gravity": (0, -10, 0)}
    bouncing, plain = ParticleSystem(plane=1, restitution=0.5, **options), ParticleSystem(**options)
    app.world.spawn(bouncing, plain, position=(0, 1 + 5 * 0.93**2, 0))  # They fall for 0.93 s.
    bouncing.burst(count)
    plain.burst(1)
    for _ in range(rate * 3 // 2):
        app.step(1 / rate)
    assert bouncing.positions[:, 1] == pytest.approx(1 + 4.65 * 0.57 - 5 * 0.57**2, abs=1e-3)
    assert plain.positions[0, 1] < -5
    for _ in range(30):
        app.step(0.1)
    assert bouncing.positions[:, 1] == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("rate", [30, 120])
def test_a_particle_slides_down_a_slope_as_friction_allows(app, rate):
    slope = (0, 0, 0), (3, 4, 0)
    options = {"rate": 0, "speed": 0, "lifetime": 9, "gravity": (0, -10, 0), "plane": slope, "restitution": 0}
    systems = [ParticleSystem(friction=friction, **options) for friction in (0, 0.5)]
    app.world.spawn(*systems)
    for system in systems:
        system.burst(1)
    for _ in range(2 * rate):
        app.step(1 / rate)
    for system, pull in zip(systems, (6, 6 - 0.5 * 8), strict=True):
        assert system.positions[0] == pytest.approx(np.array((0.8, -0.6, 0)) * pull * 2, rel=0.05)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Decal("hole.png"), "Load it"),
        (lambda: Decal(opacity=2), "Decal.opacity"),
        (lambda: Decal(layers=3), "LayerMask"),
        (lambda: Billboard(camera="Main"), "must be a Camera"),
        (lambda: LineRenderer([(0, 0), (1, 1)]), r"shape \(n, 3\)"),
        (lambda: LineRenderer([(0, 0, math.nan)]), "not a finite"),
        (lambda: LineRenderer(np.zeros((2**16 + 1, 3))), "Split the line"),
        (lambda: TrailRenderer(colors="#f00"), "from its start to its end"),
        (lambda: TrailRenderer(0), "lifetime"),
        (lambda: ParticleSystem(flipbook=4), r"\(columns, rows\)"),
        (lambda: ParticleSystem(flipbook=(2, 2, 5)), "frames"),
        (lambda: ParticleSystem(plane=(0, 1, 0)), r"a height or a \(point, normal\)"),
        (lambda: ParticleSystem(plane=((0, 1, 0), (0, 0, 0))), "length is not zero"),
        (lambda: ParticleSystem().burst(1, direction=(0, 0, 0)), "direction"),
        (lambda: MeshRenderer(Mesh.cube(), flash=(255, 0, 0)), "MeshRenderer.flash"),
        (lambda: MeshRenderer(Mesh.cube(), emission="#fff"), "MeshRenderer.emission"),
    ],
)
def test_bad_values_are_refused_by_name(make, message):
    with pytest.raises(ArgumentError, match=message):
        make()


def test_too_many_lines_or_points_are_refused_and_the_rest_still_draw(app, monkeypatch):
    monkeypatch.setattr("ancon_scene._effects.ribbons.MAX_RIBBONS", 2)
    monkeypatch.setattr("ancon_scene._effects.line.MAX_IN_APP", 10)
    first, _ = (app.world.spawn(LineRenderer(np.eye(6, 3))) for _ in range(2))
    with pytest.raises(StateError, match="2 running lines"):
        app.world.spawn(LineRenderer())
    with pytest.raises(StateError, match="10 points in all, not 12"):
        _ = app[Draw].meshes
    first.destroy()
    assert len(app[Draw].meshes) == 1


@pytest.mark.parametrize("make", [TrailRenderer, lambda **options: LineRenderer([(0, 0, 0), (1, 0, 0)], **options)])
@pytest.mark.parametrize(("name", "value"), [("width", -1), ("widths", ["wide"]), ("additive", "yes")])
def test_a_refused_value_names_the_component_and_not_its_private_base(make, name, value):
    with pytest.raises(ArgumentError, match=rf"{type(make()).__name__}\.{name}"):
        make(**{name: value})

"""Flashes, trails, lines, and what particles may add. The stage has 8 pixels to the metre, with the origin at 32."""

import numpy as np
import pytest

from ancon import euler
from ancon_scene import (
    Draw,
    Emitter,
    Light,
    LineRenderer,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    Texture,
    TrailRenderer,
)

WHITE = Texture(np.full((1, 1, 4), 255, np.uint8))
SOLID = {"widths": (1,), "colors": ["#fff"]}


def covered(stage):
    return stage.light().any(axis=2)


def particle(stage, position=(0, 0, 0), count=1, direction=None, **options):
    system = ParticleSystem(
        Emitter.cone(0), **{"rate": 0, "speed": 0, "size": 2, "texture": WHITE, "colors": ["#fff"], **options}
    )
    stage.world.spawn(system, position=position)
    system.burst(count, direction=direction)
    return system


def test_flash_and_emission_are_each_renderers_own_and_redraw_no_shadow(stage):
    stage.sun(shadows=True)
    material = stage.chalk(color=(1, 0, 0))
    first, second, third = (stage.add(material, position=(x, 0, 0))[MeshRenderer] for x in (-2, 0, 2))
    before = np.array(stage.at(stage.light(), 0, 0))
    first.flash, third.emission = (0, 0, 1, 0.01), 2
    stage.app.step()
    first.flash = (0, 0, 1, 0.25)
    stage.app.step()
    assert (stage.app.stats["render.draws"], stage.app.stats["render.shadow_maps"]) == (1, 0)
    wanted = np.array([before * 0.75 + (0, 0, 0.25), before, np.add(before, (2, 0, 0))])
    assert [stage.at(stage.light(), x, 0) for x in (-2, 0, 2)] == pytest.approx(wanted, abs=0.005)

    first.enabled = False
    second.flash = "#0f0"  # It takes the row that was the first's.
    first.enabled, material.unlit = True, True
    wanted = [[0.75, 0, 0.25], [0, 1, 0], [3, 0, 0]]
    assert [stage.at(stage.light(), x, 0) for x in (-2, 0, 2)] == wanted


def test_a_line_is_as_wide_as_asked_with_square_corners_and_follows_its_entity(stage):
    line = LineRenderer([(-2, -2, 0), (2, -2, 0), (2, 2, 0), (-2, 2, 0)], width=1, colors=[(1, 1, 1, 0.5)], closed=True)
    stage.world.spawn(line)
    frame = np.zeros((64, 64))
    frame[12:52, 12:52], frame[20:44, 20:44] = 0.5, 0
    assert np.array_equal(stage.light()[..., 0], frame)  # No pixel is blended twice.

    line.closed, line.points, line.colors = False, [(-1, 0, 0), (1, 0, 0)], ["#f00", "#0f0", "#00f"]
    line.transform.position, line.transform.scale, line.transform.rotation = (1, 0, 0), 3, euler(roll=90)
    light = stage.light()
    assert stage.extent(light.any(axis=2)) == (36, 8, 44, 56)
    assert [np.argmax(stage.at(light, 1, y)) for y in (-2.9, 0, 2.9)] == [0, 1, 2]
    stage.eye.transform.position, stage.eye.transform.rotation = (10, 0, 0), euler(yaw=90)
    assert stage.extent(covered(stage)) == (28, 8, 36, 56)
    line.space, line.points = "world", [(0, 4.4, -9), (0, 4.4, 9)]  # Only its edge reaches into the view.
    assert stage.extent(covered(stage)) == (0, 0, 64, 1)


def test_lines_that_grow_shrink_and_go_keep_their_own_points(stage):
    random, lines = np.random.default_rng(1), {}
    for _ in range(25):
        for y in random.integers(-3, 4, 3).tolist():
            if y in lines and random.random() < 0.3:
                lines.pop(y).entity.destroy()
                continue
            if y not in lines:
                lines[y] = stage.world.spawn(LineRenderer(width=0.25))[LineRenderer]
            lines[y].points = np.linspace((-3, y, 0), (random.integers(-2, 4), y, 0), random.integers(0, 40))
        wanted = np.zeros((64, 64), bool)
        for y, line in lines.items():
            if len(line.points) > 1:
                wanted[31 - 8 * y : 33 - 8 * y, 8 : 32 + 8 * int(line.points[-1, 0])] = True
        stage.app.step()
        assert np.array_equal(stage.display.screenshot().any(axis=2), wanted)
        assert stage.app.stats["render.draws"] <= 1


def test_a_trail_is_as_long_as_its_lifetime_and_has_gaps_where_it_did_not_emit(stage):
    trail = TrailRenderer(1, width=1, **SOLID)
    pose = stage.world.spawn(trail, position=(-9, 0, 0)).transform

    def go(metres, steps):
        for _ in range(steps):
            pose.translate((metres / steps, 0, 0))
            stage.app.step(abs(metres) / 4 / steps)

    stage.display.auto_present = False
    go(12, 210)  # More points than its ring holds.
    picture = covered(stage)
    assert stage.extent(picture) == (24, 28, 56, 36)
    assert picture.sum() == 32 * 8
    trail.emitting = False
    go(-1, 1)
    trail.emitting, pose.position = True, (0, 2, 0)
    stage.app.step(0)
    go(-1, 2)
    picture = covered(stage)
    assert (stage.extent(picture[:24]), stage.extent(picture[24:])) == ((24, 12, 32, 20), (40, 4, 56, 12))
    assert picture.sum() == 24 * 8
    for _ in range(5):
        stage.app.step(0.21)
    assert not stage.app[Draw].meshes


def test_an_immediate_line_is_some_pixels_wide_at_any_distance(stage):
    draw = stage.app[Draw]
    draw.line((-2, 1, 0), (2, 1, 0), width=4)
    assert stage.extent(stage.shot().any(axis=2)) == (14, 22, 50, 26)
    stage.perspective()
    stage.add((0, 0, 0), position=(0, 0, 9), scale=9)
    draw.lines([[(0, -1, 50), (0, -1, -500)]], "#0f0", width=6, depth_test=False)  # It starts behind the eye.
    draw.box((0, 0, 0), 4, width=3)
    picture = stage.shot()
    assert not picture[..., 0].any()
    assert picture[[36, 50, 63]].any(axis=2).sum(axis=1).tolist() == [6, 6, 6]


def test_a_flipbook_shows_each_frame_in_turn_with_nothing_of_its_neighbours(stage):
    shades = np.arange(1, 7, dtype=np.float32).reshape(2, 3) / 8
    sheet = Texture(shades.repeat(4, 0).repeat(4, 1))
    particle(stage, (-2, 0, 0), texture=sheet, flipbook=(3, 2), lifetime=1.2)
    particle(stage, (2, 0, 0), texture=sheet, flipbook=(3, 2, 4), cycles=1.5, lifetime=1.2)
    seen = []
    for step in (0.1, 0.2, 0.2, 0.2, 0.2, 0.2):
        stage.app.step(step)
        light = stage.light()[24:40, :, 0]
        seen.append([*np.unique(light[:, 8:24] * 8), *np.unique(light[:, 40:56] * 8)])
    assert seen == [[1, 1], [2, 2], [3, 3], [4, 4], [5, 1], [6, 2]]
    stage.app.step(0)
    assert stage.app.stats["render.draws"] == 1


@pytest.mark.parametrize("count", [3, pytest.param(8200, marks=pytest.mark.slow)])
def test_a_stretched_particle_trails_by_its_speed(stage, count):
    particle(stage, (0, 3, 0), 5, size=0.5, speed=9)
    particle(stage, (5, 0, 0), count, (1, 0, 0), size=0.25, speed=6, stretch=0.5)  # Only its tail is in view.
    local = particle(stage, (-2, -1, 0), 2, size=0.5, speed=4, stretch=0.5, space="local")
    local.transform.rotation = euler(roll=90 + 90)
    stage.app.step(0)
    picture = covered(stage)
    assert stage.extent(picture[:, 40:]) == (7, 31, 24, 33)
    assert stage.extent(picture[:, :24]) == (14, 22, 18, 42)
    assert stage.extent(picture[:, 24:40]) == (6, 6, 10, 10)


def test_a_soft_particle_fades_by_its_distance_from_the_surface_behind(make_stage):
    stage = make_stage(msaa=4)
    stage.add((0, 0, 0), scale=(8, 2, 1))
    for x, z in ((-2, 0.25), (0, 1), (2, 3)):
        particle(stage, (x, 1, z), softness=2)
    stage.app.step(0)
    light = stage.light()
    assert [stage.at(light, x, 0.5)[0] for x in (-2, 0, 2)] == pytest.approx([0.125, 0.5, 1], abs=0.01)
    assert stage.at(light, -2, 1.5) == [1, 1, 1]


def test_a_lit_particle_is_as_bright_as_a_matt_ball(stage):
    stage.sun((1, 1, 1))
    stage.world.spawn(Light.point(color="#00f", intensity=20), position=(0, -9, 9))
    stage.add(stage.chalk(), Mesh.sphere(), position=(-2, 0, 0), scale=3)
    particle(stage, (2, 0, 0), size=3, lit=True, spin=90)
    stage.app.step(0)
    light = stage.light()
    for x, y in ((0, 0), (0.8, 0.5), (-0.8, 0.3), (0, -0.9)):
        assert stage.at(light, x + 2, y) == pytest.approx(stage.at(light, x - 2, y), abs=0.04)
    assert stage.at(light, 2.8, 0.5)[0] > 4 * stage.at(light, 2, -1.1)[0]

import math

import numpy as np
import pytest

from ancon import ArgumentError, euler, vec3
from ancon_scene import (
    Bloom,
    Cubemap,
    Environment,
    Fxaa,
    Light,
    Material,
    PostEffect,
    PostStack,
    PostVolume,
    ReflectionProbe,
    Scene,
    Shader,
    Skybox,
    StandardMaterial,
    Tonemap,
)


def stack_at(app, x=0):
    return PostStack.at(vec3(x, 0, 0), app[Scene].running(PostVolume))


def test_the_light_table_holds_linear_colours_ranges_and_cones(app):
    assert app[Scene].lights.colors.shape == (0, 3)
    sun = app.world.spawn(Light.directional(shadows=True))
    lamp = app.world.spawn(Light.point(color=(1, 0.5, 0), intensity=4), layer="Cave")
    torch = app.world.spawn(Light.spot(range=7, angle=120, inner_angle=170))
    table = app[Scene].lights
    assert table.rows.tolist() == [sun.row, lamp.row, torch.row]
    assert [column.tolist() for column in (table.kinds, table.layers, table.shadows)] == [
        [0, 1, 2],
        [1, 2, 1],
        [1, 0, 0],
    ]
    np.testing.assert_allclose(table.colors[:2], [[math.pi] * 3, [4, 4 * 0.214041, 0]], rtol=1e-5)
    assert table.ranges[1:] == pytest.approx([20, 7])  # 4 candela give 0.01 lux at 20 metres.
    assert table.cones[2] == pytest.approx([0.5, 0.5])


def test_the_light_table_is_kept_until_a_light_changes_comes_or_goes(app):
    scene = app[Scene]
    first, second = app.world.spawn_many(2, Light.point(intensity=1))
    table = scene.lights
    first.transform.position = (1, 2, 3)
    assert scene.lights is table
    second[Light].intensity = 3
    assert scene.lights.colors[:, 0].tolist() == [1, 3]
    first.layer = "Cave"
    assert scene.lights.layers.tolist() == [2, 1]
    second.active = False
    assert scene.lights.lights == (first[Light],)
    first.destroy()
    assert scene.lights.lights == ()


def test_a_probe_asks_for_a_picture_when_told_or_resized(app):
    probe = app.world.spawn(ReflectionProbe.on_start(64, size=4))[ReflectionProbe]
    before = probe.captures
    probe.recapture()
    probe.resolution, probe.intensity = 32, 2
    assert (probe.captures, probe.size, app[Scene].running(ReflectionProbe)) == (before + 2, (4, 4, 4), [probe])


def test_bad_lights_skies_and_effects_are_explained(app):
    effect = PostEffect(Material(Shader("void main() {}")))
    for make, words in (
        (lambda: Light.point(intensity=-1), "Light.intensity"),
        (lambda: Light.spot(color=(2, 2, 2)), "set an intensity"),
        (lambda: Skybox("sky.hdr"), "Load it"),
        (lambda: Skybox(StandardMaterial()), "a Material with a Shader"),
        (lambda: ReflectionProbe(cubemap=Cubemap(np.zeros((6, 1, 1)))), r"ReflectionProbe\.custom"),
        (lambda: PostVolume(size=(1, 0, 1)), "above 0 along each axis"),
        (lambda: PostVolume(Bloom), "must be instances"),
        (lambda: Bloom(levels=9), "at most 8"),
        (lambda: setattr(effect, "material", StandardMaterial()), "not a StandardMaterial"),
        (lambda: setattr(app[Environment], "fog_far", 0), "above 0"),
    ):
        with pytest.raises(ArgumentError, match=words):
            make()


@pytest.mark.parametrize(
    ("point", "weight"), [((10, 0, 4), 0.8), ((10, 0, 6.5), 0.4), ((14, 0, 8), 0), ((12.8, 0, 6.4), 0.32)]
)
def test_a_box_follows_its_entity_and_fades_with_the_distance_outside(app, point, weight):
    volume = PostVolume(size=(4, 1, 1), blend_distance=5, weight=0.8)
    app.world.spawn(volume, position=(10, 0, 0), rotation=euler(yaw=90), scale=(-2, 2, 2))
    assert volume.weight_at(point) == pytest.approx(weight, abs=1e-5)


def test_with_no_volumes_there_is_only_neutral_tone_mapping(app):
    bloom, tonemap, fxaa, custom = stack_at(app)
    assert (bloom, tonemap.curve, tonemap.exposure, fxaa, custom) == (None, "neutral", 1, False, [])


def test_a_box_blends_over_the_global_volume_and_changes_neither(app):
    inside, outside = Bloom(intensity=1, levels=8), Bloom(intensity=0.2, levels=4)
    app.world.spawn(PostVolume(inside, Tonemap.aces(exposure=5), Fxaa(), size=2, blend_distance=4))
    app.world.spawn(PostVolume(outside, Tonemap.none()))
    stacks = [stack_at(app, x) for x in (0, 2, 4, 9)]
    assert [stack.bloom.intensity for stack in stacks] == pytest.approx([1, 0.8, 0.4, 0.2])
    assert [(stack.bloom.levels, stack.tonemap.exposure, stack.tonemap.curve, stack.fxaa) for stack in stacks] == [
        *((8, 5, "aces", True), (7, 4, "aces", True)),
        *((5, 2, "none", False), (4, 1, "none", False)),
    ]
    assert (inside.intensity, outside.intensity) == (1, 0.2)


def test_priority_wins_and_a_lone_effect_fades_in_from_nothing(app):
    effect = PostEffect(Material(Shader("void main() {}")))
    top = app.world.spawn(PostVolume(Bloom(intensity=0), priority=1))
    app.world.spawn(PostVolume(Bloom(intensity=1), effect, size=2, weight=0.25))
    assert stack_at(app).bloom is None
    top.active = False
    assert (stack_at(app).bloom.intensity, stack_at(app).custom) == (0.25, [(effect, 0.25)])

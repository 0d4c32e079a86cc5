"""Glass, coats, cloth, brushed metal and thin films, against physics."""

import math

import numpy as np
import pytest

from ancon import euler
from ancon_render._back import extensions
from ancon_render._back.draw_list import SCREEN
from ancon_render._back.programs import Programs
from ancon_render._back.tangents import smooth_tangents
from ancon_render._descriptors import SHARED
from ancon_scene import Mesh, MeshRenderer, PostVolume, ScreenSpaceReflections, StandardMaterial, Texture, to_linear

pytestmark = pytest.mark.slow
WHITE, BLACK = (1, 1, 1), (0, 0, 0)
LAYERS = {"clearcoat": 1, "clearcoat_roughness": 0.4, "sheen_color": WHITE, "anisotropy": 0.8, "iridescence": 1}
NO_LAYERS = {"clearcoat": 1e-6, "sheen_color": (1e-6,) * 3, "anisotropy": 1e-6, "iridescence": 1e-6}  # The same shader.


def flat(*color):
    return Texture(np.array([[color]], np.uint8))


def glass(**options):
    return StandardMaterial(**{"transmission": 1, "roughness": 0, "thickness": 1e-6, **options})


def layered(**options):
    return StandardMaterial(**NO_LAYERS | options)


def show(entity, material, stage):
    entity[MeshRenderer].material = material
    return stage.light()


def test_white_things_vanish_in_a_white_furnace(stage):
    stage.environment.clear_color = stage.environment.ambient_color = WHITE
    ball = stage.add(mesh=Mesh.sphere(), scale=7)
    for roughness in (0, 0.5, 1):
        for metallic in (0, 1):
            each_layer = [{name: value} for name, value in LAYERS.items()]
            for options in (*each_layer, LAYERS, {"ior": 2.4}, {"ior": 1}, {"specular": 0.3}):
                light = show(ball, layered(roughness=roughness, metallic=metallic, **options), stage)
                assert light.max() < 1.01, (roughness, metallic, options)
                # What lies under a film gets what its strongest colour leaves, as in glTF.
                assert light.max(axis=2).min() > 0.98, options
        assert show(ball, glass(roughness=roughness, thickness=0.5), stage) == pytest.approx(1, abs=0.01)


@pytest.mark.gl
def test_no_layer_gives_back_more_of_a_sun_than_it_gets(stage):
    """The sum over suns spread evenly across the sky, as a share of what a perfect diffuser gives."""
    stage.camera.height = 0.5
    stage.eye.transform.position = (0, 5, 5)
    stage.eye.transform.look_at((0, 0, 0))
    plate = stage.add(scale=4, rotation=euler(pitch=-90))
    count = 64
    heights, turns = (np.arange(count) + 0.5) / count, np.arange(count) * math.pi * (3 - math.sqrt(5))
    ways = np.c_[np.sqrt(1 - heights**2) * np.cos(turns), heights, np.sqrt(1 - heights**2) * np.sin(turns)]
    chalk = layered(roughness=1, specular=0)
    cases = [layered(roughness=0.7, **LAYERS | {"clearcoat_roughness": 0.7}), layered(sheen_color=WHITE, roughness=0.8)]
    totals = np.zeros((3, 3))
    for eight in ways.reshape(-1, 8, 3):
        suns = [stage.sun(way) for way in eight]
        totals += [show(plate, material, stage)[32, 32] for material in (chalk, *cases)]
        for sun in suns:
            sun.destroy()
    albedos = totals[1:].max(axis=1) / totals[0, 0]
    assert ((albedos > 0.9) & (albedos < 1.05)).all(), albedos


def test_a_slab_shifts_what_is_behind_it_by_snells_law(make_stage):
    stage = make_stage((128, 128), msaa=4)
    stage.add(WHITE, position=(0, 0, -5), scale=(0.5, 8, 1))
    slab = stage.add(scale=(12, 4, 2), rotation=euler(yaw=50))
    for ior in (1, 1.33, 1.5, 2.4):
        row = show(slab, glass(ior=ior, thickness=1), stage)[64, :, 1]  # Its scale makes that 2 metres.
        incidence = math.radians(50)
        refraction = math.asin(math.sin(incidence) / ior)
        shift = 2 * math.sin(incidence - refraction) / math.cos(refraction)
        assert (np.average(np.arange(128) + 0.5, weights=row) - 64) / 16 == pytest.approx(shift, abs=0.02)


def test_a_volume_absorbs_by_beers_law_and_fresnel_takes_its_share(stage):
    stage.environment.clear_color = WHITE
    pane, tint = stage.add(scale=4), (0.9, 0.6, 0.3)
    for thickness, ior in ((0.25, 1), (0.5, 1.5), (0.125, 2.4)):
        material = glass(thickness=thickness, ior=ior, attenuation_color=tint, attenuation_distance=0.5)
        through = np.array(to_linear(tint)) ** (thickness * 4 / 0.5) * (1 - ((ior - 1) / (ior + 1)) ** 2)
        assert show(pane, material, stage)[32, 32] == pytest.approx(through, rel=0.03)


def test_rough_glass_blurs_unless_it_is_as_thin_as_air(make_stage):
    stage = make_stage((128, 128))
    stage.add(WHITE, position=(4, 0, -2), scale=8)
    pane = stage.add(scale=8)

    def width(**options):
        row = show(pane, glass(**options), stage)[64, :, 1]
        return np.count_nonzero((row > 0.1 * row.max()) & (row < 0.9 * row.max()))

    assert 0 == width(roughness=0) == width(roughness=0.8, ior=1) < width(roughness=0.4) < width(roughness=0.8)
    assert width(roughness=0.5, ior=1.2) < width(roughness=0.5, ior=2)


@pytest.mark.parametrize(("steps", "expected"), [(1, (0, 1, 1)), (2, (0, 1, 0))])
def test_glass_shows_glass_and_blended_things_behind_it(make_stage, steps, expected):
    stage = make_stage(refraction_steps=steps)
    stage.add((1, 1, 1, 0.999), position=(0, 0, -4), scale=8)
    stage.add(glass(color=(1, 1, 0), ior=1), position=(0, 0, -2), scale=8)
    stage.add(glass(color=(0, 1, 1), ior=1), scale=8)
    assert stage.light()[32, 32] == pytest.approx(expected, abs=0.01)


@pytest.mark.gl
def test_clear_glass_casts_no_shadow_and_its_solid_parts_do(stage):
    stage.add(stage.chalk(), position=(0, 0, -4), scale=8)
    stage.sun((1, 0, 1), shadows=True)
    halves = Texture(np.uint8([[0], [255]]), filter="nearest")
    pane = stage.add(position=(2, 0, 0), scale=(2, 4, 1))
    clear, half = show(pane, glass(), stage), show(pane, glass(transmission_map=halves), stage)
    assert [stage.at(light, -2, y)[0] > 0.1 for light in (clear, half) for y in (1, -1)] == [True, True, False, True]


def test_a_non_metal_reflects_by_its_index_and_its_specular(stage):
    stage.environment.ambient_color = WHITE
    plate = stage.add(scale=8)

    def reflected(**options):
        return show(plate, layered(color=BLACK, roughness=0, **options), stage)[32, 32]

    for ior in (1, 1.33, 2.42):
        assert reflected(ior=ior) == pytest.approx([((ior - 1) / (ior + 1)) ** 2] * 3, abs=0.008)
    assert reflected(specular=0.5) == pytest.approx(reflected() / 2, rel=0.02)
    assert reflected(specular_color=(1, 0, 0), specular_color_intensity=5) == pytest.approx((0.2, 0, 0), abs=0.008)
    assert reflected(ior=0, specular_color=(0, 0.5, 1)) == pytest.approx(to_linear((0, 0.5, 1)), abs=0.008)
    assert reflected(specular=0, clearcoat=1) == pytest.approx([0.04] * 3, abs=0.008)
    # A film of a quarter of green's wavelength cancels green's reflection, and one of a half leaves it.
    film = {"iridescence": 1, "iridescence_ior": 1.5, "ior": 2.25}
    quarter, half = (reflected(iridescence_thickness=545 / 1.5 / part, **film) for part in (4, 2))
    assert (quarter[1], half[1]) == pytest.approx((0, (1.25 / 3.25) ** 2), abs=0.02)


def test_highlights_stretch_along_u_and_turn_anticlockwise(stage):
    stage.perspective(fov=90)
    stage.sun()
    plate = stage.add(scale=20)
    down, across = np.mgrid[-31.5:32, -31.5:32]
    for degrees in (0, 30, 90):
        light = show(plate, layered(metallic=1, roughness=0.25, anisotropy=0.7, anisotropy_rotation=degrees), stage)
        bright = light[..., 0] > light.max() / 2
        spreads, axes = np.linalg.eigh(np.cov(across[bright], -down[bright]))
        assert spreads[1] > 9 * spreads[0]
        assert abs(axes[:, 1] @ (math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))) > 0.999


@pytest.mark.parametrize("mirrored", [1, -1])
def test_a_ball_with_no_tangents_gets_those_of_a_true_sphere(mirrored):
    ball = Mesh.sphere()
    tangents = smooth_tangents(ball.positions, ball.normals, ball.uvs * (mirrored, 1), ball.indices)
    east = np.cross((0, 1, 0), ball.normals)
    away = np.linalg.norm(east, axis=1) > 0.3  # From the poles.
    east = east[away] / np.linalg.norm(east[away], axis=1, keepdims=True)
    assert tangents[away] == pytest.approx(np.c_[east, np.ones(len(east))] * mirrored, abs=0.02)


def test_each_map_multiplies_its_number_by_the_channel_that_gltf_names(stage):
    stage.environment.clear_color = stage.environment.ambient_color = (0.5, 0.5, 0.5)
    stage.sun((1, 1, 2))
    ball, data, tint = stage.add(mesh=Mesh.sphere(), scale=7), flat(51, 102, 153, 204), flat(255, 153, 51, 102)
    common = {
        "color": (0.8, 0.5, 0.3),
        "attenuation_color": (0.9, 0.5, 0.5),
        "attenuation_distance": 4,
        "dispersion": 1,
    }
    reds = {"transmission": 0.2, "clearcoat": 0.2, "iridescence": 0.2}
    greens = {"thickness": 0.4, "clearcoat_roughness": 0.4}
    alphas = {"specular": 0.4, "sheen_roughness": 0.4}
    colors = dict.fromkeys(("specular_color", "sheen_color"), (1, 0.6, 0.2))
    numbers = {**reds, **greens, **alphas, **colors, "iridescence_thickness": 220, "roughness": 1 - 0.4}
    maps = {f"{name}_map": data for name in (*reds, *greens, "iridescence_thickness")}
    maps |= {f"{name}_map": tint for name in (*alphas, *colors, "glossiness")}
    whole = dict.fromkeys((*reds, *greens, *alphas), 1) | dict.fromkeys(colors, WHITE) | {"roughness": 0}
    brushed = {"anisotropy": 1, "anisotropy_map": flat(255, 255, 153), "clearcoat_normal_map": flat(128, 128, 255)}
    mapped = show(ball, StandardMaterial(**common, **whole, **maps, **brushed), stage)
    plain = show(ball, StandardMaterial(**common, **numbers, anisotropy=0.6, anisotropy_rotation=45), stage)
    assert mapped == pytest.approx(plain, abs=0.01)


@pytest.mark.gl
def test_glass_does_not_take_the_reflections_of_what_is_behind_it(stage):
    stage.perspective((0, 1, 4), (0, 0, 0))
    stage.add(StandardMaterial(metallic=1, roughness=0), scale=20, rotation=euler(pitch=-90))
    stage.add(WHITE, position=(0, 1, -2), scale=2)
    stage.world.spawn(PostVolume(ScreenSpaceReflections()))
    stage.app.step()  # Reflections are of the frame before.
    assert stage.at(stage.shot(), 0, 0, 0)[0] > 128
    stage.add(glass(color=BLACK, ior=2.4), position=(0, 0.5, 2))
    assert max(stage.at(stage.shot(), 0, 0, 0)) <= 1


def test_enough_samplers_are_left_for_all_lighting_at_once():
    images = {name for name, kind in SHARED.items() if kind == "image"} - SCREEN - {"ancon_input"}
    assert len(images) <= extensions._LEFT_FOR_LIGHTING


@pytest.mark.gl
def test_maps_past_the_samplers_are_left_out_with_one_warning(stage, monkeypatch, caplog):
    monkeypatch.setattr(extensions, "_LEFT_FOR_LIGHTING", 10**6)
    stage.environment.ambient_color = WHITE
    material = layered(color=BLACK, specular_map=flat(0, 0, 0, 0), name="Busy")
    stage.add(material, scale=8)
    assert stage.light()[32, 32, 0] > 0
    material.double_sided = True
    stage.light()
    assert ["'Busy'" in message and "specular_map" in message for message in caplog.messages] == [True]


@pytest.mark.gl
def test_fields_that_do_nothing_leave_the_plain_shader_and_take_no_copy(stage, monkeypatch):
    linked, link = [], Programs._link
    monkeypatch.setattr(Programs, "_link", lambda *args: linked.append(args[3]) or link(*args))
    stage.add(StandardMaterial(thickness=1, clearcoat_roughness=0.5, sheen_color_map=flat(9, 9, 9), ior=1.5))
    stage.add(StandardMaterial(transmission=1, unlit=True))
    stage.light()
    assert not any("ANCON_EXTENDED" in defines for defines in linked)

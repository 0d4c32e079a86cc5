"""Ambient occlusion and screen-space reflections, against geometry."""

import numpy as np
import pytest

from ancon import App, euler
from ancon_render import RenderStages
from ancon_render.device import NullBackend
from ancon_scene import (
    AmbientOcclusion,
    Camera,
    Cubemap,
    Display,
    Material,
    Mesh,
    MeshRenderer,
    PostVolume,
    Quality,
    ReflectionProbe,
    ScreenSpaceReflections,
    Shader,
    StandardMaterial,
    Tonemap,
    to_linear,
)

pytestmark = pytest.mark.slow


def light(stage):
    return to_linear(stage.shot() / 255)


def room(make_stage, **settings):
    """A floor that meets a wall at z = 0, in even light."""
    stage = make_stage((128, 128), **settings)
    stage.perspective((0, 4, 5), (0, 0.5, 0))
    stage.environment.ambient_color = (0.8, 0.8, 0.8)
    stage.floor(40)
    stage.add(stage.chalk(), scale=40)
    return stage, stage.world.spawn(PostVolume(Tonemap.none()))[PostVolume]


def share_left(stage, volume, *effects):
    """Of each pixel's light."""
    volume.effects = [Tonemap.none()]
    plain = light(stage)[..., 0]
    volume.effects = [Tonemap.none(), *effects]
    return light(stage)[..., 0] / plain


def open_sky(gap, reach):
    """For a floor that far from a wall. Cosine-weighted directions fill a disc evenly, and the wall cuts off a segment.

    Occlusion fades out from 0.6 of the radius, so 0.8 of it is the reach.
    """
    angle = np.arccos(min(gap / reach, 1))
    return 1 - (angle - np.sin(angle) * np.cos(angle)) / np.pi


def test_a_corner_darkens_as_its_geometry_says_and_an_open_floor_does_not(make_stage):
    stage, volume = room(make_stage)
    for height in (None, 7):  # In perspective, and then not.
        stage.camera.height = height
        left = share_left(stage, volume, AmbientOcclusion(radius=1.5))
        along = [stage.at(left, 0, 0, z) for z in (0.2, 0.5, 0.9, 1.6)]
        assert along == pytest.approx([open_sky(z, 0.8 * 1.5) for z in (0.2, 0.5, 0.9, 1.6)], abs=0.08)
        assert stage.at(left, 0, 0.5, 0) == pytest.approx(along[1], abs=0.08)
        assert along[-1] == left[-16:].min() == left[:16].min() == 1
    darker = share_left(stage, volume, AmbientOcclusion(radius=1.5, intensity=2))
    assert darker.min() == pytest.approx(left.min() ** 2, abs=0.02)


def test_direct_light_and_glow_are_left_alone(make_stage):
    stage, volume = room(make_stage)
    stage.environment.ambient_color = (0, 0, 0)
    stage.sun((0, 1, 1), intensity=2)
    stage.add(stage.chalk(emissive=(0.5, 0, 0)), Mesh.cube(), position=(0, 0.5, 0.6))
    assert (share_left(stage, volume, AmbientOcclusion(radius=1.5)) == 1).all()


@pytest.mark.parametrize("msaa", [0, 4])
def test_a_thing_in_the_foreground_has_no_halo_either_dark_or_bright(make_stage, msaa):
    stage, volume = room(make_stage, msaa=msaa)
    alone = share_left(stage, volume, AmbientOcclusion())
    stage.add((0, 0, 0), position=(0, 2, 2.8), scale=1.3, rotation=euler(pitch=-35, roll=20))  # Across the corner.
    with np.errstate(invalid="ignore"):
        left = share_left(stage, volume, AmbientOcclusion())
    covered = np.isnan(left)
    assert alone[covered].min() < 0.7
    assert alone[covered].max() == 1
    assert left[~covered & (alone == 1)].min() > 0.98
    assert (left - alone)[~covered].max() < 0.2  # The corner that is hidden cannot shade what is beside it.


def test_a_stage_of_ones_own_can_occlude(make_stage):
    stage, _ = room(make_stage)
    code = "void main() { ancon_result = vec4(ancon_uv.x < 0.5 ? 0.25 : 1.0, ancon_depth(ancon_uv), 0, 1); }"
    material, plain = Material(Shader("#include <ancon/post.glsl>\n" + code)), light(stage)

    def occlude(picture):
        texture = picture.texture("mine", scale=0.5)
        picture.draw_fullscreen(material, target=texture)
        picture.occlude(texture)

    stage.app[RenderStages].add(occlude, name="mine", before="opaque")
    left = light(stage) / plain
    assert left[:, :60] == pytest.approx(0.25, abs=0.02)
    assert (left[:, 68:] == 1).all()


def hall_of_mirrors(make_stage, roughness):
    """A red square, 1 to 2 metres above a silver floor, in a blue probe."""
    stage = make_stage((128, 128))
    stage.perspective((0, 2, 7), (0, 0, 0))
    stage.add(StandardMaterial(metallic=1, roughness=roughness), scale=40, rotation=euler(pitch=-90))
    square = stage.add((0.8, 0, 0), position=(0, 1.5, 0))
    blue = Cubemap(np.full((6, 4, 4, 3), (0, 0, 0.5), np.float32))
    stage.world.spawn(ReflectionProbe.custom(blue, size=100))
    stage.world.spawn(PostVolume(ScreenSpaceReflections(thickness=0.05), Tonemap.none()))
    return stage, square


def test_a_mirror_shows_a_thing_as_far_below_it_and_else_its_probe(make_stage):
    stage, square = hall_of_mirrors(make_stage, 0)
    for x in (0, 0.4, 0.8):  # The first picture, and then while the square and the camera move.
        square.transform.position = (x, 1.5, 0)
        stage.eye.transform.position = (-x, 2, 7)
        picture = light(stage)
        picture[:64] = 0
        (left, top, _), (right, bottom, _) = (
            128 * stage.camera.view().project(corner) for corner in ((x - 0.5, -1, 0), (x + 0.5, -2, 0))
        )
        assert stage.extent(picture[..., 0] > 0.3) == pytest.approx((left, top, right, bottom), abs=2)
        assert stage.at(picture, x, -1.5, 0) == pytest.approx([0.604, 0, 0], abs=0.03)
        assert stage.at(picture, x + 2, -1.5, 0) == pytest.approx([0, 0, 0.5], abs=0.03)
    assert (np.abs(stage.display.capture(stage.camera) - stage.shot()) > 8).mean() < 0.002


@pytest.mark.gl
def test_a_mirror_shows_what_a_shader_draws_with_no_normal(make_stage):
    stage, square = hall_of_mirrors(make_stage, 0)
    square.transform.position = (0, 1.5, 0)
    square[MeshRenderer].material = Material(Shader("out vec4 color; void main() { color = vec4(0, 0.5, 0, 1); }"))
    assert stage.at(light(stage), 0, -1.5, 0) == pytest.approx([0, 0.5, 0], abs=0.03)


def test_a_rougher_floor_spreads_the_same_light_wider_and_a_matt_one_shows_none(make_stage):
    def reflected(roughness):
        return light(hall_of_mirrors(make_stage, roughness)[0])[64:, :, 0]

    sharp, soft = reflected(0), reflected(0.2)
    assert soft.sum() == pytest.approx(sharp.sum(), rel=0.25)
    assert np.count_nonzero(soft > 0.02) > 1.8 * np.count_nonzero(sharp > 0.02)
    assert not reflected(0.6).any()


def test_effects_that_are_off_cost_no_pass_and_those_that_are_on_record_nothing_new():
    def counts(quality, *effects):
        backend = NullBackend()
        with App(headless=True, size=(8, 8), plugins=[backend]) as app:
            app[Display].quality = quality
            app.world.spawn(PostVolume(*effects), Camera.perspective(), position=(0, 0, 3))
            cube = app.world.spawn(MeshRenderer(Mesh.cube())).transform
            for _ in range(6):
                before = dict(backend.counts)
                cube.rotate((0, 1, 0), 5)
                app.step()
            return {name: count - before[name] for name, count in backend.counts.items()}

    nothing = Quality(temporal_aa=False, ambient_occlusion=0, reflections=0)
    assert counts(None) == counts(None, AmbientOcclusion(intensity=0)) == counts(nothing, AmbientOcclusion())
    assert counts("ultra")["passes"] > counts(None)["passes"]
    assert counts("ultra")["recorded"] == counts("ultra")["programs"] == 0

import numpy as np
import pytest

from ancon import StateError, euler
from ancon_scene import DisplayError, HeightFog, Light, LightProbes, LightProbeVolume, Mesh, Skybox, to_srgb

HALF, SKY, LAMP, CANDELA, BOUNCES = 1.5, 0.5, np.array((0.2, 0.6, -0.3)), 2.0, 3
# By axis and side. The box has no lid.
ALBEDOS = np.array([[(0.7, 0.05, 0.05), (0.6,) * 3], [(0.6,) * 3, (0,) * 3], [(0.6,) * 3, (0.6,) * 3]])
SHINING = np.where(ALBEDOS > 0, ALBEDOS + 0.025 * (1 - ALBEDOS), 0)  # With what the roughest surface still mirrors.


def traced(point, normal, paths=6000):
    """The indirect light on a white surface in the box, by paths with cosine weights."""
    random, rows = np.random.default_rng(0), np.arange(paths)
    places, normals = np.tile(point, (paths, 1)).astype(float), np.tile(normal, (paths, 1))
    carried, light = np.ones((paths, 3)), np.zeros(3)
    for _ in range(BOUNCES):
        ways = random.normal(size=(paths, 3))
        ways = ways / np.linalg.norm(ways, axis=1, keepdims=True) + normals
        spans = (np.sign(ways) * HALF - places) / ways
        axes = spans.argmin(axis=1)
        sides = (ways[rows, axes] > 0).astype(int)
        places += ways * spans[rows, axes, None]
        normals = np.eye(3)[axes] * (1 - 2 * sides[:, None])
        light += SKY * carried[(axes == 1) & (sides == 1)].sum(axis=0)
        carried *= SHINING[axes, sides]
        to_lamp = LAMP - places
        lux = CANDELA * np.einsum("ij,ij->i", to_lamp, normals) / np.linalg.norm(to_lamp, axis=1) ** 3
        light += (carried * lux[:, None] / np.pi).sum(axis=0)
    return light / paths


def walls(stage, colors, thickness):
    for axis, side in np.ndindex(3, 2):
        if colors[axis][side].any():
            along, material = np.eye(3)[axis], stage.chalk(color=to_srgb(colors[axis][side]))
            size = 2 * (HALF + thickness) * (1 - along) + thickness * along
            stage.add(material, Mesh.cube(), position=along * (2 * side - 1) * (HALF + thickness / 2), scale=size)


@pytest.mark.slow
def test_a_box_is_lit_as_a_path_tracer_has_it(stage):
    walls(stage, ALBEDOS, 0.2)
    stage.environment.ambient_color = to_srgb([SKY] * 3)
    lamp = stage.world.spawn(Light.point(intensity=CANDELA, range=100), position=LAMP)
    stage.world.spawn(LightProbeVolume(2 * HALF), rotation=euler(yaw=90))[LightProbeVolume].bake(
        spacing=0.75, bounces=BOUNCES, resolution=8
    )
    lamp.destroy()  # What is left is the baked light alone.
    stage.perspective((0, 0.5, 1.4), (0, -0.6, -0.5), fov=110)
    picture = stage.light()
    floor = [((x, -HALF, z), (0, 1, 0)) for x, z in ((-1.2, 0), (0, 0), (1.2, 0), (0, -1))]
    others = [((0, 0, -HALF), (0, 0, 1)), ((-1, 0.8, -HALF), (0, 0, 1)), ((HALF, -0.5, -0.5), (-1, 0, 0))]
    for point, normal in floor + others:
        light = np.divide(stage.at(picture, *point), SHINING[1, 0])
        # A surface has the light of the probes in front of it, half a cell away.
        assert light == pytest.approx(traced(np.add(point, np.multiply(normal, 0.375)), normal), rel=0.1), point
        assert light == pytest.approx(traced(point, normal), rel=0.3), point
    (red, green, _), (far_red, far_green, _) = (stage.at(picture, x, -HALF, 0) for x in (-1.2, 1.2))
    assert red / green > 1.15 * far_red / far_green


@pytest.mark.slow
@pytest.mark.gl
@pytest.mark.parametrize("thickness", [0.1, 0.8])
def test_a_closed_room_is_dark_though_probes_stand_outside_it_and_in_its_walls(stage, thickness):
    walls(stage, np.full((3, 2, 3), 0.8), thickness)
    stage.environment.ambient_color = (1, 1, 1)
    stage.perspective((0.3, 0.2, 1), (-1, -1, -1), fov=100)
    assert stage.light().min() > 0.7
    volume = stage.world.spawn(LightProbeVolume(4.8), position=(0.1, 0, -0.15))[LightProbeVolume]
    volume.bake(spacing=1.2, bounces=1, resolution=8)
    assert stage.light().mean() < 0.005
    assert np.quantile(stage.light(), 0.99) < 0.05


@pytest.mark.gl
def test_in_the_open_it_is_the_skys_own_light_whatever_the_fog(stage):
    stage.environment.ambient_color = None
    stage.world.spawn(Skybox())
    volume, fog = (stage.world.spawn(each)[type(each)] for each in (LightProbeVolume(8), HeightFog(5)))
    stage.add(stage.chalk(), Mesh.sphere(), scale=6, layer="Moving")
    volume.bake(spacing=8, bounces=1, culling_mask="Default")
    fog.enabled = False
    baked, volume.enabled = stage.light(), False
    assert baked[12:52, 20:44] == pytest.approx(stage.light()[12:52, 20:44], rel=0.08)


def even(*color):
    return LightProbes(np.broadcast_to((*color, 0), (1, 1, 1, 9, 9, 4)))


def test_volumes_fade_out_nest_and_follow_their_entities(stage):
    stage.add(stage.chalk(), scale=8)
    stage.environment.ambient_color = (0, 0, 1)
    small = stage.world.spawn(LightProbeVolume((2, 0.5, 1), even(0, 1, 0)), rotation=euler(roll=90))
    stage.world.spawn(LightProbeVolume(4, even(2, 0, 0), blend_distance=2, intensity=0.5))
    for far in range(5):
        stage.world.spawn(LightProbeVolume(0.1, even(1, 1, 1)), position=(50 + far, 0, 0))
    picture = stage.light()
    for point, color in {(0, 0.8): (0, 1, 0), (0.8, 0): (1, 0, 0), (3, 0): (0.47, 0, 0.53)}.items():
        assert stage.at(picture, *point) == pytest.approx(color, abs=0.02)
    small.transform.position = (-3, 3, 0)
    assert stage.at(stage.light(), -3, 3) == pytest.approx((0, 1, 0), abs=0.02)


@pytest.mark.gl
def test_a_bake_that_fails_leaves_what_was_there(stage):
    with pytest.raises(StateError, match="Spawn it"):
        LightProbeVolume().bake()
    stage.world.spawn(LightProbeVolume(1, LightProbes(np.zeros((32, 32, 32, 9, 9, 4), np.float32))))
    stage.world.spawn(LightProbeVolume(1, even(1, 1, 1)))
    volume = stage.world.spawn(LightProbeVolume(32, before := even(1, 0, 0), intensity=2))[LightProbeVolume]
    with pytest.raises(DisplayError, match="65,536"):
        volume.bake()
    assert (volume.probes, volume.intensity) == (before, 2)

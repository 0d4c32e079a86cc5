import math

import numpy as np
import pytest

from ancon import euler
from ancon_scene import Camera, HeightFog, Mesh, Quality, StandardMaterial


def clearness(start, end, density, falloff, base):
    heights = start[1] + (np.arange(2000) + 0.5) / 2000 * (end[1] - start[1])
    return math.exp(-density * np.exp(-(heights - base).clip(0) / falloff).mean() * math.dist(start, end))


@pytest.mark.parametrize("parallel", [False, True])
def test_light_fades_by_the_integral_of_the_density(stage, parallel):
    stage.add((1, 0, 0), scale=(4, 20, 1), position=(-2, 0, 0))
    stage.environment.ambient_color, stage.environment.clear_color = (0, 1, 0), (0, 0, 1)
    fog = stage.world.spawn(HeightFog(0.1, falloff=1.5), position=(0, -1, 0))
    if not parallel:
        stage.perspective()
    picture, view = stage.light(), stage.camera.view()
    for row in range(1, 64, 6):
        for column, depth, channel in ((24, 10, 0), (40, 300, 2)):  # The wall, and the background.
            ray = view.ray(((column + 0.5) / 64, (row + 0.5) / 64))
            start, end = (ray.at((ray.origin.z - z) / -ray.direction.z) for z in (10, 10 - depth))
            clear = clearness(start, end, 0.1, 1.5, -1) * (not parallel or channel == 0)
            if channel == 0 or abs(row - 32) > 3:
                assert picture[row, column, [channel, 1]] == pytest.approx((clear, 1 - clear), abs=0.01)
    fog.destroy()
    assert stage.light()[60, [24, 40]].tolist() == [[1, 0, 0], [0, 0, 1]]


def phase(cosine, g):
    return (1 - g * g) / (4 * math.pi * (1 + g * g - 2 * g * cosine) ** 1.5)


@pytest.mark.parametrize(
    ("msaa", "quality"), [(0, None), (4, Quality(msaa=4, temporal_aa=False, reflections=0, light_shafts=1))]
)
def test_a_roof_takes_its_share_of_the_sunlight_from_the_fog(make_stage, msaa, quality):
    stage = make_stage(msaa=msaa, sun_shadow_resolution=512)
    stage.display.quality = quality
    stage.add((0, 0, 0), scale=40)
    stage.add((0, 0, 0), Mesh.cube(), position=(-10, 9, 7), scale=(20, 0.1, 4))  # Over the left half, from z = 5 to 9.
    stage.sun((0, 1, 0), intensity=8, shadows=True)
    stage.perspective(fov=20)
    fog = stage.world.spawn(HeightFog(0.1, anisotropy=0.3), position=(0, 50, 0))[HeightFog]
    whole, shaded = (8 * phase(0, 0.3) * (math.exp(-0.1 * a) - math.exp(-0.1 * b)) for a, b in ((0, 10), (1, 5)))
    assert stage.light()[32, [16, 48], 0] == pytest.approx([whole] * 2, rel=0.03)
    fog.shafts = True
    assert stage.light()[32, [16, 48], 0] == pytest.approx([whole - shaded, whole], rel=0.04)
    if quality:
        stage.display.quality = "low"
        assert stage.light()[32, [16, 48], 0] == pytest.approx([whole] * 2, rel=0.03)


@pytest.mark.gl
def test_fog_counts_once_through_a_pane_and_under_a_second_camera(stage):
    stage.add((0, 0, 0), scale=40)
    stage.sun((0, 1, 1), intensity=4, shadows=True)
    stage.world.spawn(HeightFog(0.1, shafts=True), position=(0, 50, 0))
    plain = stage.shot()
    assert plain.min() > 50
    stage.add(StandardMaterial(color=(0, 0, 0, 0.01), alpha_mode="blend", unlit=True), scale=4, position=(0, 0, 5))
    stage.world.spawn(Camera.perspective(clear="depth", priority=1), position=(0, 0, 20), rotation=euler(yaw=180))
    assert np.abs(stage.shot() - plain).max() <= 2

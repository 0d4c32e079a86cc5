"""FBX files from Blender, Maya and 3ds Max, against the OBJ files that those programs wrote of the same poses."""

import json

import numpy as np
import pytest

from ancon import AssetError
from ancon_models import Animator
from ancon_scene import MeshRenderer

CASES = [
    "blender440_shape_weight_anim",
    "blender_279_sausage",
    "blender_282_suzanne",
    "blender_331_static_blend_shape",
    "blender_340_y_up",
    "blender_340_z_up",
    "max_geometry_transform",
    "max_transformed_skin",
    "maya_blend_inbetween",
    "maya_game_sausage",
    "maya_pivots",
]
FIRST_FRAMES = {"wiggle": 1, "spin": 20, "deform": 40}  # The cases give times in the file, and clips start at 0.


def expected_points(folder, case, pose):
    lines = (folder / pose["obj"]).read_text().splitlines()
    points = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float)
    if not case["name"].startswith("blender_340"):  # Those two are in metres, with the other axis up.
        points *= case["file_unit_metres"]
    z_up = (case["file_up_axis"] == "Z") != case["name"].startswith("blender_340")
    return points[:, [0, 2, 1]] * (1, 1, -1) if z_up else points


@pytest.mark.parametrize("name", CASES)
def test_vertices_match_the_exporters_own(data, spawn, assimp, name, caplog):
    folder = data / "fbx"
    case = next(case for case in json.loads((folder / "cases.json").read_text()) if case["name"] == name)
    files = [file for file in case["fbx"] if "_6100_" not in file]
    for file in files if assimp == "system" else files[:1]:
        model = spawn(folder / file)
        for pose in case["expected"]:
            if pose["seconds"] is not None:
                clip = next(clip for clip in model[Animator].clips if (pose["take_contains"] or "") in clip)
                start = FIRST_FRAMES.get(clip, name == "maya_blend_inbetween") / 24
                model[Animator].play_at(clip, seconds=pose["seconds"] - start, loop=False)
            shown = model.get_all_in_children(MeshRenderer)[: 1 if name == "blender_340_z_up" else None]
            expected = expected_points(folder, case, pose)
            gaps = np.linalg.norm(np.concatenate([each.world_vertices() for each in shown])[:, None] - expected, axis=2)
            assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < np.ptp(expected, axis=0).max() / 1000, pose
    assert not caplog.records


def test_dual_quaternion_skinning_warns_even_from_the_cache(data, app, spawn, caplog):
    for _ in range(2):
        spawn(data / "fbx/maya_dual_quaternion/maya_dual_quaternion_7500_ascii.fbx")
        app.assets.unload()
    assert caplog.text.count("dual-quaternion skinning") == 2


def test_fbx_6_is_refused(data, spawn):
    with pytest.raises(AssetError, match=r"6100.*old format"):
        spawn(data / "fbx/maya_game_sausage/maya_game_sausage_6100_binary_combined.fbx")

"""FBX files from Blender, Maya and 3ds Max, against the OBJ files that those programs wrote of the same poses."""

import json

import numpy as np
import pytest

from ancon import AssetError
from ancon_models import Animator, Model
from ancon_scene import Lod, MeshRenderer, to_linear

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
def test_vertices_match_the_exporters_own(data, spawn, name, caplog):
    folder = data / "fbx"
    case = next(case for case in json.loads((folder / "cases.json").read_text()) if case["name"] == name)
    files = [file for file in case["fbx"] if "_6100_" not in file]
    for file in files:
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


def test_a_maya_skin_follows_its_own_node_too(data, spawn, caplog):
    model = spawn(data / "fbx/misread/maya_transformed_skin_7700_binary.fbx")
    for frame in (0, 4, 8):
        model[Animator].play_at("Take 001", ticks=frame, loop=False)
        case = {"name": "", "file_unit_metres": 0.01, "file_up_axis": "Y"}
        expected = expected_points(data / "fbx/misread", case, {"obj": f"maya_transformed_skin_{frame}.obj"})
        gaps = np.linalg.norm(model.get_in_children(MeshRenderer).world_vertices()[:, None] - expected, axis=2)
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < np.ptp(expected, axis=0).max() / 1000
    assert not caplog.records


@pytest.mark.parametrize(
    ("name", "enabled"),
    [("maya_cube_hidden_7500_ascii", [False]), ("maya_lod_group_7500_binary", [True] * 5 + [False])],
)
def test_hidden_meshes_and_hidden_levels_of_detail_are_disabled(data, spawn, name, enabled):
    model = spawn(data / f"fbx/misread/{name}.fbx")
    assert [renderer.enabled for renderer in model.get_all_in_children(MeshRenderer)] == enabled


def test_lod_groups_become_lods(data, spawn):
    by_size, by_distance = spawn(data / "fbx/misread/maya_lod_group_7500_binary.fbx").get_all_in_children(Lod)
    assert by_size.levels == tuple(level.name for level in by_size.entity.children)
    assert by_size.sizes == (0.64, 0.32)
    assert by_distance.levels == (by_distance.entity.children[0].name,)  # The file always shows one, and hides one.


def test_a_humanik_rig_has_all_its_nodes(data, app):
    assert len(app.assets.load(data / "fbx/misread/maya_human_ik_7400_binary.fbx", Model).nodes) == 154


def test_the_material_charts(data, app):
    charts = ("maya_material_chart_7700_binary", "blender_402_material_chart_7400_binary")
    nodes = [
        node for name in charts for node in app.assets.load(data / f"fbx/misread/{name}.fbx", Model).nodes.values()
    ]
    materials = {material.name: material for node in nodes for _, material in node.parts}
    blue, half, white, black = (0.125, 0.25, 0.5), (0.5,) * 3, (1,) * 3, (0,) * 3
    for name, (color, emissive) in {
        "Standard_BaseColorMaterial": (blue, black),
        "Standard_BaseFactorMaterial": (blue, black),
        "Standard_EmissiveColorMaterial": (black, blue),
        "Standard_BaseTextureFactorMaterial": (half, black),
        "FBX_DiffuseTextureFactorMaterial": (half, black),
        "FBX_EmissiveTextureMaterial": (black, white),
        "EmissiveTexture": (black, white),
        "EmissiveTextureFactor": (black, half),
    }.items():
        found = (*to_linear(materials[name].color)[:3], *to_linear(materials[name].emissive))
        assert found == pytest.approx((*color, *emissive), abs=1e-3), name
    assert {round(each.roughness, 3) for name, each in materials.items() if name.startswith("Standard_")} == {0.4}

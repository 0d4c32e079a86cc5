import io

import numpy as np
import pytest
from PIL import Image

from ancon import AssetError
from ancon_models import Model
from ancon_scene import to_linear

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"


@pytest.fixture
def parts(app, gltf):
    def load(text):
        model = app.assets.load(gltf.save(text.encode(), "thing.obj"), Model)
        return [part for node in model.nodes.values() for part in node.parts]

    return load


@pytest.fixture
def materials(gltf, parts):
    """Each keyword is a material's name, and its value the lines of that material."""

    def load(header="", **lines):
        gltf.save(gltf.png((200, 100, 50)), "my map.png")
        gltf.save(gltf.png((128, 128, 255)), "blue.png")
        Image.fromarray(np.uint8([[(0, 255, 0, 0), (0, 255, 0, 255)]])).save(leaf := io.BytesIO(), "PNG")
        gltf.save(leaf.getvalue(), "leaf.png")
        gltf.save("".join([header, *(f"\nnewmtl {name}\n{text}" for name, text in lines.items())]).encode(), "a.mtl")
        faces = "".join(f"usemtl {name}\nf 1/1 2/2 3/3 4/4\n" for name in lines)
        return [material for _, material in parts(f"mtllib a.mtl\n{SQUARE}{faces}")]

    return load


def first_pixel(use):
    return use.texture.pixels[0, 0].tolist()


def test_the_options_of_a_map(materials, caplog):
    tiled, dimmed, masked, bumpy, leaf, glossy = materials(
        tiled="map_Kd -s 2 3 1 -o 0.5 0.25 -clamp on -blendu off -blendv off -t 0 0 0 -cc off my map.png # Wood.",
        dimmed="MAP_KD -mm 0.2 0.5 -s 4 my map.png",
        masked="map_d -imfchan g my map.png",
        bumpy="bump blue.png -bm 0.3",
        leaf="map_Kd leaf.png\nmap_Ka leaf.png",
        glossy="map_Ns my map.png",
    )
    laid = tiled.color_map
    assert (laid.scale, laid.offset[0], 1 - (laid.offset[1] + 3)) == ((2, 3), 0.5, 0.25)  # From the bottom left.
    assert (laid.texture.wrap, laid.texture.filter, tiled.alpha_mode) == (("clamp", "clamp"), "nearest", "opaque")
    assert (first_pixel(dimmed.color_map), dimmed.color_map.scale) == ([151, 101, 76], (4, 1))
    assert (first_pixel(masked.color_map)[3], masked.alpha_mode) == (100, "blend")
    assert (first_pixel(bumpy.normal_map), bumpy.normal_scale) == ([128, 128, 255], pytest.approx(0.3))
    assert (first_pixel(leaf.color_map)[3], leaf.alpha_mode) == (0, "mask")
    assert first_pixel(glossy.metallic_roughness_map)[1] == 255 - 200
    assert not caplog.records


def test_the_numbers_of_a_material(materials, caplog):
    grey, clear, solid, mirror, lamp, flat = materials(
        grey="Kd 0,25\nKa 1 1 1\nKs 0.5 0.5 0.5\nNi 1.45\nNs 250\nillum 4\nTf 1 1 1\nPs 0\nPc 0\nPcr 0.03\naniso 0",
        clear="Tr 0.75",
        solid="d 1\nTr 1",
        mirror="Pr 0\nPm 1",
        lamp="Ke 4 2 0",
        flat="illum 0",
    )
    assert (*to_linear(grey.color), grey.roughness) == pytest.approx((0.25, 0.25, 0.25, 1, 0.5), abs=1e-5)
    assert [(each.color.w, each.alpha_mode) for each in (clear, solid)] == [(0.25, "blend"), (1, "opaque")]
    assert (mirror.roughness, mirror.metallic, flat.unlit, grey.unlit) == (0, 1, True, False)
    assert to_linear(lamp.emissive) * lamp.emissive_intensity == pytest.approx((4, 2, 0), abs=1e-4)
    assert not caplog.records


def test_blenders_own_meanings(materials, caplog):
    metal, mapped = materials(
        "# Blender 4.2.0 MTL File", metal="Ka 0.7 0.7 0.7\nillum 3", mapped="map_Ns my map.png\nmap_refl blue.png"
    )
    assert metal.metallic == pytest.approx(0.7)
    assert first_pixel(mapped.metallic_roughness_map)[1:] == [200, 128]
    assert not caplog.records


def test_each_thing_left_out_has_one_warning(materials, caplog):
    lines = {
        "map_Ks": "map_Ks blue.png",
        "disp": "disp blue.png",
        "(refl)": "refl -type sphere blue.png",
        "clear coat": "Pc 1",
        "spectral": "Kd spectral ident.rfl",
        "illum 7": "illum 7",
        "(Tf)": "Tf 1 0 0",
        "(Ks)": "Ks 1 0.8 0.2",
        "(Ni)": "Ni 2.4\nd 0.5",
        "sharpness": "sharpness 500",
        "-t of": "map_Kd -t 1 1 1 -texres 512 -boost 2 -novel 3 blue.png",
        "fur": "fur 1",
    }
    first, _ = materials(first="\n".join(lines.values()), second="map_Ks blue.png")
    named = [*lines, "-texres", "-boost", "-novel"]
    assert [sum(word in message for message in caplog.messages) for word in named] == [1] * len(caplog.messages)
    assert first_pixel(first.color_map) == [128, 128, 255]


def test_a_concave_face_and_a_point_cloud(parts, assimp, caplog):
    ell = "".join(f"v {x} {y} 0\n" for x, y in [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])
    (face, _), (cloud, _) = parts(f"o Face\n{ell}f 2 3 4 5 6 1\no Cloud\nv 7 0 0 1 0 0\nv 8 0 0 0 1 0\n")
    a, b, c = face.positions[face.indices.T]
    assert np.abs(np.cross(b - a, c - a)).sum() / 2 == 3
    assert (cloud.topology, cloud.positions[:, 0].tolist()) == ("points", [7, 8])
    assert not caplog.records


def test_a_quad_that_folds_on_both_diagonals_takes_the_one_with_less_area(parts):
    [(mesh, _)] = parts("v 0 0 0\nv 3 2 0.1\nv 1 0 0\nv 0 1 0\nf 1 2 3 4\n")
    a, b, c = mesh.positions[mesh.indices.T]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(1.5, abs=0.01)


def test_only_vertices_that_nothing_uses_are_points(parts):
    three = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
    found = parts(f"g default\n{three}g Maya\nf 1 2 3\ng Scan\n{three}o Store\n{three}o User\nv 5 5 5\nf -1 -2 -3\n")
    assert [mesh.topology for mesh, _ in found] == ["triangles", "points", "triangles"]


def test_control_points_are_no_point_cloud(parts):
    found = parts(f"{SQUARE}f 1 2 3\no Curve\nv 0 0 1\nv 0 0 2\ncstype bspline\ncurv 0 1 -2 -1\nend")
    assert [mesh.topology for mesh, _ in found] == ["triangles"]


@pytest.mark.parametrize("red", ["1 0.2 0", "255 51 0", "1 0.2 0 1.0", "255 51 0 255"])
def test_vertex_colours_as_scanners_write_them(parts, assimp, caplog, red):
    [(cloud, _)] = parts(f"v 0 0 0\nv 1 0 0 {red}\nvt 0.5\n\x1a")
    assert cloud.colors == pytest.approx(np.array([(1, 1, 1, 1), (1, 0.2, 0, 1)]), abs=1e-5)
    assert not caplog.records


def test_colours_that_are_left_out_warn(parts, caplog):
    parts("v 0 0 0 1 0 0 0.5\n#MRGB ffff0000\n")
    assert ["polypaint" in caplog.messages[0], "alpha" in caplog.messages[1]] == [True, True]


def test_soft_alpha_is_opacity_only_if_the_material_says_so(materials, gltf, caplog):
    Image.new("RGBA", (2, 2), (200, 100, 50, 80)).save(gltf.folder / "soft.png")
    glossy, glass = materials(glossy="map_Kd soft.png", glass="map_Kd soft.png\nmap_d soft.png")
    assert (glossy.alpha_mode, glass.alpha_mode) == ("opaque", "blend")
    assert ["'glossy': the soft alpha" in message for message in caplog.messages] == [True]


def test_a_web_page_saved_as_a_model_is_refused(parts):
    with pytest.raises(AssetError, match="not an OBJ file"):
        parts("<!DOCTYPE html>\n<html>Not found</html>")


@pytest.mark.parametrize(("groups", "count"), [(("1", "1"), 4), (("1", "2"), 6), (("1", "off"), 6)])
def test_smoothing_groups_give_normals(parts, groups, count):
    [(roof, _)] = parts("v 0 1 0\nv 0 1 1\nv 1 0 0\nv -1 0 0\ns {}\nf 1 2 3\ns {}\nf 2 1 4".format(*groups))
    ridge = roof.normals[roof.positions[:, 1] == 1]
    assert len(roof.positions) == count
    assert ridge[:, 1] == pytest.approx(1 if count == 4 else 0.5**0.5)


def test_free_form_surfaces_and_undefined_materials_warn(parts, caplog):
    [(mesh, _)] = parts(f"{SQUARE}usemtl Lost\nf 1 2 3\ncstype bezier\ndeg 3\ncurv 0 1 1 2 3 4\nparm u 0 1\nend")
    assert len(mesh.indices) == 1
    assert ["'curv'" in caplog.messages[0], "'Lost'" in caplog.messages[1], len(caplog.messages)] == [True, True, 2]

"""FBX files written here, a feature at a time."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from ancon import AssetError
from ancon_models import Model, ModelInstance
from ancon_scene import Camera, Light, MeshRenderer, to_linear

SAMPLES = Path(__file__).parent / "samples"


def array(name, values):
    flat = np.ravel(values).tolist()
    return f"{name}: *{len(flat)} {{\na: {','.join(map(str, flat))}\n}}\n"


def layer(kind, mapping, name, values, indices=None, number=0, label=""):
    how = (
        f'MappingInformationType: "{mapping}"\nReferenceInformationType: "{"IndexToDirect" if indices else "Direct"}"\n'
    )
    listed = array(f"{kind}Index", indices) if indices else ""
    return f'LayerElement{kind}: {number} {{\nName: "{label}"\n{how}{array(name, values)}{listed}}}\n'


TRIANGLE = array("Vertices", [(0, 0, 0), (1, 0, 0), (0, 1, 0)]) + array("PolygonVertexIndex", [0, 1, -3])
UVS = layer("UV", "ByVertice", "UV", [(0, 0), (1, 0), (0, 1)], label="first")


class Fbx:
    """In metres."""

    def __init__(self, gltf):
        self.gltf, self.objects, self.links, self.creator = gltf, [], [], ""
        self._numbers = itertools.count(1)

    def add(self, kind, name="", role="", *, to=None, at=None, body="", values=None):
        number = next(self._numbers)
        cells = {key: json.dumps(np.ravel(value).tolist())[1:-1] for key, value in (values or {}).items()}
        lines = "".join(f'P: "{key}", "", "", "",{value}\n' for key, value in cells.items())
        self.objects.append(
            f'{kind}: {number}, "{kind}::{name}", "{role}" {{\nProperties70: {{\n{lines}}}\n{body}\n}}\n'
        )
        if to is not None:
            self.link(number, to, at)
        return number

    def link(self, number, to, at=None):
        self.links.append(f'C: "OP",{number},{to}, "{at}"\n' if at else f'C: "OO",{number},{to}\n')

    def mesh(self, name, body=TRIANGLE, to=0, values=None):
        model = self.add("Model", name, "Mesh", to=to, values=values)
        self.geometry = self.add("Geometry", "", "Mesh", to=model, body=body)
        return model

    def material(self, name, values, maps=(), texture=None):
        self.gltf.save(self.gltf.png((200, 100, 50)), "map.png")
        material = self.add("Material", name, to=self.mesh(name, TRIANGLE + UVS), values=values)
        for slot in maps:
            self.add("Texture", to=material, at=slot, body='RelativeFilename: "map.png"', values=texture)
        return material

    def save(self):
        header = f'FBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: "{self.creator}"\n}}\n'
        settings = 'GlobalSettings: {\nProperties70: {\nP: "UnitScaleFactor", "", "", "",100\n}\n}\n'
        body = f"Objects: {{\n{''.join(self.objects)}}}\nConnections: {{\n{''.join(self.links)}}}\n"
        return self.gltf.save((header + settings + body).encode(), "thing.fbx")


@pytest.fixture
def fbx(gltf):
    return Fbx(gltf)


@pytest.fixture
def nodes(app, fbx):
    return lambda: app.assets.load(fbx.save(), Model).nodes


def test_values_at_corners_however_they_are_mapped(fbx, nodes, caplog):
    body = array("Vertices", [(0, 0, 0), (2, 1, 0), (0, 2, 0), (1, 1, 0)]) + array("PolygonVertexIndex", [0, 1, 2, -4])
    body += layer("Normal", "ByPolygon", "Normals", [(0, 0, 2)])
    body += layer("UV", "AllSame", "UV", [(0.5, 0.25)], number=1)
    body += layer("UV", "ByPolygonVertex", "UV", [(1, 1), (1, 0)], indices=[1, 0, 1, -1])
    body += layer("Color", "ByVertice", "Colors", np.eye(4))
    fbx.mesh("Dart", body)
    fbx.mesh("Cloud", array("Vertices", np.eye(3)))
    line = array("Points", np.eye(3)) + array("PointsIndex", [0, 1, -3])
    fbx.add("Geometry", "", "Line", to=fbx.add("Model", "Wire", "Line", to=0), body=line)
    dart, cloud, wire = (node.parts[0][0] for node in nodes().values())
    a, b, c = dart.positions[dart.indices.T]
    assert np.cross(b - a, c - a)[:, 2].tolist() == [1, 1]
    assert dart.uvs.tolist() == [[1, 1], [1, 0], [1, 1], [0, 1]]
    assert (dart.normals.tolist(), dart.uvs2.tolist()) == ([[0, 0, 1]] * 4, [[0.5, 0.75]] * 4)
    assert dart.colors == pytest.approx(np.eye(4), abs=1e-5)
    assert (cloud.topology, len(cloud.indices), wire.indices.tolist()) == ("points", 3, [[0, 1], [1, 2]])
    assert not caplog.records


def test_a_mesh_on_two_nodes_takes_the_material_of_each(fbx, nodes):
    fbx.material("Red", {"DiffuseColor": (1, 0, 0)})
    fbx.link(fbx.geometry, other := fbx.add("Model", "Other", "Mesh", to=0))
    fbx.add("Material", "Blue", to=other)
    assert [node.parts[0][1].name for node in nodes().values()] == ["Red", "Blue"]


@pytest.mark.parametrize(("creator", "child"), [("FBX SDK", False), ("Blender", True)])
def test_what_hides_a_mesh(fbx, nodes, creator, child):
    fbx.creator, parent = creator, fbx.mesh("Parent", values={"Visibility": 0})
    fbx.mesh("Child", to=parent)
    fbx.mesh("Wilful", to=parent, values={"Visibility Inheritance": 0})
    fbx.mesh("Unshown", values={"Show": 0})
    fbx.link(fbx.mesh("Layered"), fbx.add("CollectionExclusive", "", "DisplayLayer", values={"Show": 0}))
    fbx.mesh("Plain")
    assert [node.visible for node in nodes().values()] == [False, child, True, False, False, True]


def test_materials_of_each_tool(fbx, nodes, caplog):
    def named(prefix, **values):
        return {f"{prefix}|{name}": value for name, value in values.items()}

    red = (1, 0.5, 0)
    physical = named("3dsMax|Parameters", base_color=(*red, 1), base_weight=0.5, roughness=0.25, roughness_inv=1)
    fbx.material(
        "Physical",
        physical | named("3dsMax|Parameters", metalness=1, base_color_map_on=0),
        ["3dsMax|Parameters|base_color_map"],
    )
    stingray = named("Maya", base_color=red, metallic=0.5, use_color_map=0, use_roughness_map=1, uv_scale=(2, 3))
    fbx.material("Stingray", stingray, ["Maya|TEX_color_map", "Maya|TEX_roughness_map", "Maya|TEX_brdf_lut"])
    fbx.material("Open", named("Maya", baseColor=red, emissionColor=red, emissionLuminance=4000, geometryOpacity=0.5))
    fbx.material("Phong", {"TransparentColor": (1, 1, 1), "TransparencyFactor": 0.25, "ShininessExponent": 25})
    fbx.material("Turned", {}, ["DiffuseColor"], {"Rotation": (0, 0, 90), "WrapModeU": 1})
    physical, stingray, open_pbr, phong, turned = (node.parts[0][1] for node in nodes().values())
    assert to_linear(physical.color) == pytest.approx((0.5, 0.25, 0, 1), abs=1e-5)
    assert (physical.roughness, physical.metallic, physical.color_map) == (0.75, 1, None)
    assert (stingray.color_map, stingray.metallic, stingray.metallic_roughness_map.scale) == (None, 0.5, (2, 3))
    assert (open_pbr.emissive_intensity, open_pbr.color.w, open_pbr.alpha_mode) == (4, 0.5, "blend")
    assert (phong.color.w, phong.roughness) == (0.75, 0.5)
    # A quarter turn takes the top left corner, FBX's (0, 1), to its (-1, 0).
    assert (*turned.color_map.offset, turned.color_map.rotation) == pytest.approx((-1, 1, 90))
    assert turned.color_map.texture.wrap == ("clamp", "repeat")
    assert not caplog.records


def test_a_map_reads_the_uv_set_that_it_names(fbx, nodes):
    fbx.gltf.save(fbx.gltf.png((1, 2, 3)), "map.png")
    model = fbx.mesh("Wall", TRIANGLE + UVS + layer("UV", "AllSame", "UV", [(0, 0)], number=1, label="second"))
    paint = fbx.add("Material", "Paint", to=model)
    fbx.add("Texture", to=paint, at="DiffuseColor", body='FileName: "map.png"', values={"UVSet": "second"})
    assert nodes()["Wall"].parts[0][1].color_map.uv_set == 1


def test_each_thing_left_out_has_one_warning(fbx, nodes, caplog):
    for name in ("First", "Second"):
        values = {"Maya|baseColor": (1, 1, 1), "Maya|coat": 1, "Maya|transmission": 1}
        material = fbx.material(name, values, ["Maya|specularColor"])
        fbx.add("Cache", to=fbx.add("Deformer", "", "VertexCacheDeformer", to=fbx.geometry))
        fbx.add("Constraint", name, "Parent-Child")
        fbx.add("Audio", name, "Clip")
        fbx.add("Geometry", name, "NurbsSurface")
        curves = fbx.add("AnimationCurveNode", to=material, at="DiffuseColor")
        fbx.add("AnimationCurve", to=curves, at="d|X", body=array("KeyValueFloat", [0, 1]))
    fbx.mesh("Holed", TRIANGLE + layer("Hole", "ByPolygon", "Hole", [1]))
    assert nodes()["First"].parts[0][1].alpha_mode == "blend"
    named = [
        "vertex cache",
        "constraints",
        "Audio",
        "NURBS",
        "animated DiffuseColor",
        "Hole",
        "clear coat",
        "transmission",
        "specularColor",
    ]
    assert [sum(word in message for message in caplog.messages) for word in named] == [1] * len(caplog.messages)


def test_cameras_and_lights_face_as_in_the_file_and_start_disabled(fbx, spawn, caplog):
    lens = {"FilmHeight": 1, "FocalLength": 12.7, "NearPlane": 0.5}
    fbx.add("NodeAttribute", "", "Camera", to=fbx.add("Model", "Eye", "Camera", to=0), values=lens)
    fbx.add("NodeAttribute", "", "Light", to=fbx.mesh("Sun"), values={"LightType": 1, "Intensity": 200})
    nodes = spawn(fbx.save())[ModelInstance].nodes
    camera, light = nodes["Eye (camera)"][Camera], nodes["Sun (light)"][Light]
    assert (camera.fov, camera.near, light.intensity) == pytest.approx((90, 0.5, 2))
    assert (*camera.transform.forward, *light.transform.forward) == pytest.approx((1, 0, 0, 0, -1, 0), abs=1e-5)
    assert (camera.enabled, light.enabled) == (False, False)
    assert ["lights start disabled" in message for message in caplog.messages] == [True]


def test_a_material_whose_name_has_no_prefix(fbx, nodes):
    fbx.material("Wood", {})
    fbx.objects = [each.replace("Material::", "") for each in fbx.objects]
    assert nodes()["Wood"].parts[0][1].name == "Wood"


@pytest.mark.parametrize(("creator", "expected"), [("Maya", [1, 1, 1]), ("Blender", [0, 1, 1])])
def test_values_that_are_overruled_warn(fbx, nodes, caplog, creator, expected):
    fbx.creator = creator
    fbx.material("Gold", {"SpecularColor": (1, 0.8, 0.2)})
    fbx.material("Air", {"TransparentColor": (1, 1, 1), "TransparencyFactor": 1, "SpecularColor": (0.5, 0.5, 0.5)})
    fbx.mesh("Dome", values={"Casts Shadows": 0, "Show": "An artist's own note"})
    assert nodes()["Dome"].visible
    named = ("'Gold': its specular colour", "'Air': its full transparency", "Casts Shadows")
    assert [sum(words in message for message in caplog.messages) for words in named] == expected
    assert len(caplog.messages) == sum(expected)


@pytest.mark.parametrize(("creator", "rig", "xs"), [("Maya", 0, [0, 5]), ("Blender", 0, [0, 5]), ("Maya", 3, [3])])
def test_each_instance_of_a_skin_is_placed_once(fbx, spawn, creator, rig, xs):
    fbx.creator, top = creator, fbx.add("Model", "Rig", "Null", to=0, values={"Lcl Translation": (rig, 0, 0)})
    fbx.mesh("First", to=top)
    weights = array("Indexes", [0, 1, 2]) + array("Weights", [1, 1, 1])
    binds = array("Transform", np.eye(4)) + array("TransformLink", np.eye(4))
    cluster = fbx.add(
        "Deformer", "", "Cluster", to=fbx.add("Deformer", "", "Skin", to=fbx.geometry), body=weights + binds
    )
    fbx.link(fbx.add("Model", "Bone", "LimbNode", to=top, values={"Lcl Translation": (0, 2, 0)}), cluster)
    if len(xs) > 1:
        fbx.link(fbx.geometry, fbx.add("Model", "Second", "Mesh", to=0, values={"Lcl Translation": (5, 0, 0)}))
    renderers = spawn(fbx.save()).get_all_in_children(MeshRenderer)
    assert [each.world_vertices()[0].tolist() for each in renderers] == [[x, 2, 0] for x in xs]


def test_fbx_needs_no_assimp(spawn, monkeypatch):
    monkeypatch.setenv("ANCON_ASSIMP", "absent")
    assert spawn(SAMPLES / "door.fbx").get_in_children(MeshRenderer)


def test_an_index_past_the_vertices_is_refused(fbx, spawn):
    fbx.mesh("Torn", TRIANGLE.replace("0,1,-3", "0,7,-3"))
    with pytest.raises(AssetError, match="'Torn' uses the vertex 7, and has 3"):
        spawn(fbx.save())

"""Users' shaders, and every variant of the engine's."""

import itertools
import random

import numpy as np
import pytest
from pyglm import glm

from ancon import vec3
from ancon_gl._program import explained
from ancon_render._back import glsl
from ancon_scene import (
    Cubemap,
    Light,
    Material,
    Mesh,
    PostEffect,
    PostVolume,
    Shader,
    ShaderError,
    Skin,
    SkinnedMeshRenderer,
    Skybox,
    SourceLine,
    StandardMaterial,
    StorageBuffer,
    Texture,
)

pytestmark = pytest.mark.slow
SURFACE = "#include <ancon/surface.glsl>\n"


def showing(declarations, color):
    return Shader(f"{SURFACE}{declarations}\nvoid main() {{ ancon_output(vec4({color}, 1.0)); }}")


def test_a_surface_shader_is_instanced_skinned_lit_and_shadowed_as_the_standard_one_is(make_stage):
    def picture(material):
        stage, ball = make_stage(), Mesh.sphere()
        stage.world.spawn(Skybox())
        stage.sun((1, 1, 1), shadows=True)
        stage.world.spawn(Light.point(shadows=True), position=(-2, 0, 2))
        stage.add(material, scale=8, position=(0, 0, -1))
        stage.add(material, ball, position=(2, 2, 0), tint=(1, 0, 0))
        bound = np.ones((len(ball.positions), 1))
        skinned = Mesh(ball.positions, ball.indices, joints=bound.astype(int) * 0, weights=bound)
        bones = [stage.world.spawn(position=(0, -2, 0), scale=2)]
        stage.world.spawn(SkinnedMeshRenderer(skinned, material, skin=Skin([np.identity(4)]), bones=bones))
        return stage.light()

    code = SURFACE + "void main() { Surface s = ancon_surface(); s.metallic = 0.5; ancon_output(ancon_shade(s)); }"
    assert np.allclose(picture(Material(Shader(code))), picture(StandardMaterial(metallic=0.5)), atol=2e-3)


@pytest.mark.parametrize(
    ("declaration", "color", "value"),
    [
        ("float u", "u, 2, 3", 1),
        ("int u", "u + 5, 2, 3", -4),
        ("bool u", "u, 2, 3", True),
        ("uvec3 u", "u", (1, 2, 3)),
        ("vec2 u[2]", "u[0].y, u[1]", [(0, 1), (2, 3)]),
        ("float u[4]", "u[0], u[1], u[3] + 3", [1, 2]),
        ("mat4 u", "u[3].xyz", glm.translate(vec3(1, 2, 3))),
        ("mat4x4 u", "u[3].xyz", glm.translate(vec3(1, 2, 3))),
        ("layout(location = 4) highp vec3 u", "u", (1, 2, 3)),
        ("mat2 u[2]", "u[0][1][0], u[1][0]", [[(0, 1), (0, 0)], [(2, 0), (3, 0)]]),
        ("sampler2D u", "texture(u, vec2(0.5)).rgb", Texture(np.array([[(1, 2, 3)]], "f4"))),
        ("samplerCube u", "texture(u, vec3(1)).rgb", Cubemap(np.full((6, 1, 1, 3), (1, 2, 3), "f4"))),
    ],
)
def test_each_type_of_uniform_arrives(stage, declaration, color, value):
    stage.add(Material(showing(f"uniform {declaration};", color), {"u": value}))
    assert stage.at(stage.light(), 0, 0) == [1, 2, 3]


def test_materials_that_share_a_shader_keep_their_own_values_and_its_defaults(stage):
    shader = showing(
        "uniform mat2 m = mat2(0, 0, 2, 0); uniform float a = 1; uniform sampler2D t;",
        "a, m[1][0], texture(t, vec2(0)).r",
    )
    changed = Material(shader, {"a": 5, "m": np.zeros((2, 2)), "t": Texture(np.zeros((1, 1), np.uint8))})
    stage.add(changed, position=(-2, 0, 0))
    stage.add(Material(shader))
    for a in (5, 6):
        changed["a"] = a
        light = stage.light()
        assert [stage.at(light, x, 0) for x in (-2, 0)] == [[a, 0, 0], [1, 2, 1]]


def test_storage_buffers_are_bound_by_name_and_a_missing_one_is_named(stage):
    blocks = "layout(std430) readonly buffer A { float a[]; }; layout(std430) readonly buffer B { int b[]; };"
    first = StorageBuffer(np.array([9, 1], "f4"))
    material = Material(showing(blocks, "a[1], b[0], a.length()"), {"A": first})
    stage.add(material)
    with pytest.raises(ShaderError, match=r"material\['B'\] = StorageBuffer"):
        stage.light()
    material["B"] = StorageBuffer(np.array([7], "i4"))
    assert stage.at(stage.light(), 0, 0) == [1, 7, 2]
    first.update(np.array([0, 4, 0], "f4"))
    assert stage.at(stage.light(), 0, 0) == [4, 7, 3]


def test_a_compile_error_names_the_file_and_line_through_includes_and_the_app_goes_on(make_stage, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/waves.glsl").write_text("/* é\n*/\nfloat wave() {\n    return nonsense;\n}\n", encoding="utf-8")
    (tmp_path / "water.frag").write_text(SURFACE + '#include "parts/waves.glsl"\nvoid main() { wave(); }\n')
    stage = make_stage(assets=tmp_path)
    broken = stage.add(Material(stage.app.assets.load("water.frag", Shader)))
    with pytest.raises(ShaderError, match=r"parts/waves.glsl, line 4: .*nonsense.*\n +return nonsense;"):
        stage.shot()
    broken.destroy()
    stage.add((0.8, 0, 0))
    assert stage.at(stage.shot(), 0, 0) == [204, 0, 0]


def test_an_unknown_engine_include_suggests_the_nearest(stage):
    stage.add(Material(Shader("\n#include <ancon/surfce.glsl>\nvoid main() {}", name="Ice")))
    with pytest.raises(ShaderError, match=r"Ice \(fragment\), line 2.*Did you mean 'ancon/surface.glsl'"):
        stage.shot()


def test_stages_that_do_not_fit_are_reported(stage):
    stage.add(Material(Shader(SURFACE + "in vec3 missing;\nvoid main() { ancon_output(missing.xyzz); }", name="Ice")))
    with pytest.raises(ShaderError, match=r"(?s)'Ice' do not link.*missing"):
        stage.shot()


@pytest.mark.parametrize(("written", "used"), list(itertools.permutations(["surface", "sky", "post"], 2)))
def test_a_shader_for_another_use_is_refused(stage, written, used):
    material = Material(Shader(f"#include <ancon/{written}.glsl>\nvoid main() {{}}"))
    if used == "surface":
        stage.add(material)
    else:
        stage.world.spawn(Skybox(material) if used == "sky" else PostVolume(PostEffect(material)))
    with pytest.raises(ShaderError, match=f"line 1: .*include <ancon/{used}.glsl>"):
        stage.shot()


@pytest.mark.parametrize(("declared", "read"), [("sampler3D u", "u, vec3(0)"), ("sampler2D u[2]", "u[1], vec2(0)")])
def test_a_sampler_that_no_material_can_fill_is_refused(stage, declared, read):
    stage.add(Material(showing(f"uniform {declared};", f"texture({read}).rgb")))
    with pytest.raises(ShaderError, match="'u', a sampler"):
        stage.shot()


def test_a_uniform_block_is_refused_rather_than_given_the_engines_numbers():
    with pytest.raises(ShaderError, match=r"'Wind'.*buffer"):
        showing("layout(std140) uniform Wind\n{ vec3 gust; };", "gust")
    assert not showing("layout(std140, binding = 5) uniform Wind { vec3 gust; };", "gust").uniforms


@pytest.mark.parametrize("log", ["0:2(7): error: bad", "0(2) : error C1008: bad", "ERROR: 0:2: 'x' : bad"])
def test_each_vendors_log_is_mapped(log):
    lines = [SourceLine("", "<header>", 1), SourceLine("x;", "a.frag", 31)]
    assert explained(log, lines).startswith("a.frag, line 31: error")


MESH = [
    "ANCON_UVS",
    "ANCON_UVS2",
    "ANCON_TANGENTS",
    "ANCON_COLORS",
    "ANCON_SKINNED",
    "ANCON_MORE_JOINTS",
    "ANCON_BLEND_SHAPES",
]
MAPS = [
    "COLOR_MAP",
    "METALLIC_ROUGHNESS_MAP",
    "NORMAL_MAP",
    "OCCLUSION_MAP",
    "EMISSIVE_MAP",
    "ANCON_UVS2",
    "ANCON_TANGENTS",
]
MODES = ["ANCON_MASK", "ANCON_BLEND", "ANCON_ADDITIVE", "ANCON_DOUBLE_SIDED", "ANCON_UNLIT", "ANCON_SHADOW_PASS"]
SCENE = [
    "ANCON_SKY",
    "ANCON_PROBES",
    "ANCON_FOG",
    "ANCON_LAMPS",
    "ANCON_LAMP_SHADOWS",
    "ANCON_SUN_SHADOWS",
    "ANCON_MORE_SUNS",
]
LOBES = {  # Each with its own options.
    "ANCON_TRANSMISSION": ["TRANSMISSION_MAP", "ANCON_VOLUME", "THICKNESS_MAP", "DISPERSION"],
    "ANCON_CLEARCOAT": ["CLEARCOAT_MAP", "CLEARCOAT_NORMAL_MAP", "CLEARCOAT_ROUGHNESS_MAP"],
    "ANCON_SHEEN": ["SHEEN_COLOR_MAP", "SHEEN_ROUGHNESS_MAP"],
    "ANCON_ANISOTROPY": ["ANISOTROPY_MAP"],
    "ANCON_IRIDESCENCE": ["IRIDESCENCE_MAP", "IRIDESCENCE_THICKNESS_MAP"],
    "ANCON_EXTENDED": ["SPECULAR_MAP", "SPECULAR_COLOR_MAP", "GLOSSINESS_MAP"],
}
AIR = {"ANCON_HEIGHT_FOG", "ANCON_LIGHT_PROBES", "ANCON_SUN_SHADOWS"}


def subsets(names):
    return [set(chosen) for size in range(len(names) + 1) for chosen in itertools.combinations(names, size)]


def test_the_reference_compiler_accepts_every_variant(glslang):
    """Every combination within each group of features that interact, with a seeded choice from the other groups."""
    chance, groups = random.Random(1), [subsets(names) for names in (MAPS, MODES, SCENE)]
    variants = {
        "standard.vert": [
            *subsets(MESH),
            {*MESH, "ANCON_NORMALS_PASS"},
            {"ANCON_VOLUME", "ANCON_POINT_SIZES", "ANCON_LABELS"},
        ],
        "standard.frag": [
            defines.union(*(chance.choice(other) for other in groups if other is not group))
            | chance.choice(subsets(["PREMULTIPLIED", "COVERAGE", "ANCON_NORMALS_PASS"]))
            | chance.choice(subsets(["ANCON_OCCLUSION", "ANCON_REFLECTIONS"]))
            | chance.choice(subsets(["ANCON_DECALS", "ANCON_FLASHES"]))
            for group in groups
            for defines in group
        ],
        "tonemap.frag": [
            *subsets(["BLOOM", "NEUTRAL", "ACES", "SAMPLES"]),
            {"METERED", "GRADING", "FIRST_TABLE", "SECOND_TABLE", "VIGNETTE"},
        ],
        "bloom_down.frag": subsets(["FIRST", "METERED"]),
        "depth_of_field.frag": [set(), {"HALVE"}, {"GATHER"}, {"SMOOTH"}],
        "meter.frag": [set(), {"FIRST"}, {"FIRST", "SAMPLES"}],
        "copy.frag": subsets(["BOTTOM_UP", "PREMULTIPLY", "NEAREST"]),
        "probe_face.frag": subsets(["SKY"]),
        "fog_background.frag": [AIR, {*AIR, "ANCON_SKY"}],
        "shafts.frag": [{*AIR, *step.split()} for step in ("MARCH", "MARCH DETAIL_1", "MARCH DETAIL_2", "BLUR", "ADD")],
        "depth_of.frag": subsets(["SAMPLES"]),
        "readings.frag": subsets(["SAMPLES", "IDS", "DRAWN", "DEPTH"]),
    }
    lit = {*SCENE, *AIR, "ANCON_OCCLUSION", "ANCON_REFLECTIONS", "ANCON_DECALS", "ANCON_LABELS", "ANCON_EXTENDED"}
    for lobe, options in LOBES.items():  # An extension's map is defined as its sampler.
        given = [f"{name} {name.lower()}" if name.endswith("_MAP") else name for name in options]
        variants["standard.frag"] += [{*lit, lobe}, {*lit, lobe, *given}]
    files = [path for path in glsl._FOLDER.iterdir() if path.is_file()]
    tested = {name.split()[0] for sets in variants.values() for defines in sets for name in defines}
    for path in glsl._FOLDER.rglob("*.*"):
        conditions = [line for line in path.read_text().splitlines() if line.startswith(("#if", "#elif"))]
        own = set(glsl.re.findall(r"#define (\w+)", path.read_text()))
        assert {word for line in conditions for word in glsl.re.findall(r"[A-Z][A-Z_\d]+", line)} <= tested | own
    glslang(
        (path.suffix[1:], "\n".join(line.text for line in glsl.assemble(glsl.built_in(path.name), defines)))
        for path in files
        for defines in variants.get(path.name, [()])
    )

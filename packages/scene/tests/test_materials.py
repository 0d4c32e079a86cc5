import numpy as np
import pytest
from pyglm import glm

from ancon import ArgumentError, FrozenError
from ancon_scene import (
    Material,
    RenderTexture,
    Shader,
    ShaderError,
    StandardMaterial,
    StorageBuffer,
    Texture,
    TextureMap,
    rgba,
    to_linear,
    to_srgb,
)

SOURCE = """#version 450 core
// uniform float commented;
uniform highp float speed = max(1.0, 2.0), weights[2] = {0.5, 0.5}, gain;
layout(location = 3) uniform vec3[2] points;
uniform mat4 turn; uniform bool lit; uniform uvec2 cell;
uniform sampler2D picture;
uniform sampler3D volume;
layout(binding = 5) uniform Block { float inner; };
layout(std430) readonly buffer Items { vec4 items[]; };
void main() {}
"""
WHITE = Texture([[255]])


@pytest.fixture
def material():
    return Material(Shader(SOURCE, name="Water"))


@pytest.fixture
def load(app, tmp_path):
    def load(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return app.assets.load(next(iter(files)), Shader, **options)

    return load


@pytest.mark.parametrize("color", ["#f80", "#FF8800", "#ff8800ff", (1, 8 / 15, 0), np.array((1, 8 / 15, 0, 1))])
def test_a_colour_is_hex_or_numbers(color):
    assert tuple(rgba(color)) == pytest.approx((1, 8 / 15, 0, 1))


@pytest.mark.parametrize("color", ["red", "#ff888", "ff8800", (255, 0, 0), (-1, 0, 0), (1, 1), 0.5, None])
def test_what_is_no_colour_is_refused(color):
    with pytest.raises(ArgumentError, match="A colour must"):
        rgba(color)


def test_the_srgb_curve_has_its_standard_values_and_spares_alpha():
    assert to_linear((0.5, 0.02, 1, 0.5)) == pytest.approx((0.214041, 0.02 / 12.92, 1, 0.5), abs=1e-6)
    assert to_linear("#ff000080") == pytest.approx((1, 0, 0, 128 / 255))
    ramp = np.linspace(0, 1, 300).reshape(-1, 3)
    np.testing.assert_allclose(to_srgb(to_linear(ramp)), ramp, atol=1e-6)


def test_a_shader_knows_its_uniforms(material):
    found = {name: kind + "[]" * is_array for name, (kind, is_array, _) in material.shader.uniforms.items()}
    assert found == {
        "speed": "float",
        "weights": "float[]",
        "gain": "float",
        "points": "vec3[]",
        "turn": "mat4",
        "lit": "bool",
        "cell": "uvec2",
        "picture": "sampler2D",
        "volume": "sampler3D",
        "Items": "buffer",
    }


def test_includes_are_relative_come_once_and_keep_their_line_numbers(load):
    files = {
        "fx/a.frag": '#version 450\n#include "../lib/b.glsl"\n/* é\n*/ A\n#include "../lib/c.glsl"\n#include <ancon/x>',
        "lib/b.glsl": '#include "c.glsl"\nB',
        "lib/c.glsl": '#include "b.glsl"\nC',
        "a.vert": "uniform float sway;",
    }
    shader = load(files, vertex="a.vert")
    lines = [(line.text.strip(), line.file, line.number) for line in shader.fragment if line.text.strip()]
    assert lines == [
        *(("C", "lib/c.glsl", 2), ("B", "lib/b.glsl", 2)),
        *(("A", "fx/a.frag", 4), ("#include <ancon/x>", "fx/a.frag", 6)),
    ]
    assert list(shader.uniforms) == ["sway"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_as_editors_save_it(load, encoding):
    shader = load({"a.frag": "// Café\r\nuniform\xa0float speed;\r\n".encode(encoding)})
    assert shader.fragment[1].text == "uniform float speed;"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('\n#include "gone.glsl"', "a.frag, line 2: There is no asset 'gone.glsl'"),
        ("float x = 1 − 2;", "a.frag, line 1: GLSL has no character '−'"),
        ("// Nothing yet.\n", "a.frag holds no code"),
    ],
)
def test_a_fault_in_a_file_is_placed(load, text, words):
    with pytest.raises(ShaderError, match=words):
        load({"a.frag": text})


@pytest.mark.parametrize("text", ["water.frag", '#include "a.glsl"'])
def test_text_that_needs_files_points_to_load(text):
    with pytest.raises(ShaderError, match=r"app\.assets\.load"):
        Shader(text)


def test_uniforms_take_the_type_that_the_shader_declares(material):
    target = RenderTexture(2, 2, depth_format="depth24")
    given = {"speed": 2, "lit": True, "cell": (1, 2), "turn": glm.translate((7, 8, 9)), "picture": target.depth}
    material = Material(material.shader, given)
    assert (material["speed"], material["lit"], material["gain"], material["picture"]) == (2, 1, None, target.depth)
    assert (material["cell"].dtype, material["turn"][:3, 3].tolist()) == (np.uint32, [7, 8, 9])


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("sped", 1, "'Water' has no uniform 'sped'.*Did you mean 'speed'"),
        ("speed", (1, 2), "'speed' of 'Material', a float,"),
        ("cell", (1, -2), "holds -2"),
        ("points", (1, 2, 3), r"shape \(n, 3\)"),
        ("picture", "wood.png", "must be a Texture"),
        ("volume", WHITE, "a material cannot set"),
        ("Items", np.zeros(4), "must be a StorageBuffer"),
    ],
)
def test_a_bad_uniform_is_explained_and_changes_nothing(material, name, value, words):
    version = material.version
    with pytest.raises((ArgumentError, ShaderError), match=words):
        material[name] = value
    assert (material.version, dict(material.uniforms)) == (version, {})


def test_a_copy_shares_textures_and_nothing_that_changes(material):
    material["speed"], material["picture"] = 1, WHITE
    twin = material.copy()
    twin["speed"], twin.double_sided = 2, True
    assert (material["speed"], material.double_sided, twin["picture"]) == (1, False, WHITE)


def test_a_storage_buffer_copies_and_refuses_what_a_shader_would_misread():
    data = np.zeros(4, np.float32)
    buffer = StorageBuffer(data)
    data[:] = 1
    for misread in (np.zeros(4), np.zeros(2, [("place", "f4", 3), ("mass", "f8")])):
        with pytest.raises(ArgumentError, match="float64"):
            buffer.update(misread)
    assert (buffer.data.sum(), buffer.version) == (0, 1)


def test_a_standard_material_infers_blending_and_glow():
    assert [StandardMaterial(color=color).alpha_mode for color in ("#fff", "#fff8")] == ["opaque", "blend"]
    glowing = StandardMaterial(emissive_map=WHITE)
    assert (glowing.emissive, glowing.emissive_map) == ((1, 1, 1), TextureMap(WHITE))
    assert StandardMaterial().emissive == (0, 0, 0)


def test_a_standard_material_notices_each_change_and_each_slip():
    material = StandardMaterial()
    version = material.version
    material.roughness, material.color_map = 0.1, WHITE
    with pytest.raises(ArgumentError, match="at most 1"):
        material.metallic = 50
    with pytest.raises(FrozenError):
        material.color.x = 0
    with pytest.raises(AttributeError):
        material.colour = "#f00"
    with pytest.raises(ShaderError, match="Set its attributes"):
        material["color"] = (1, 0, 0)
    assert material.version == version + 2


def test_an_array_that_is_longer_than_its_uniform_is_refused():
    material = Material(Shader("uniform vec2 few[2]; uniform float any[COUNT]; void main() {}"), {"any": range(99)})
    with pytest.raises(ShaderError, match="holds 2, and was given 3"):
        material["few"] = [(0, 0)] * 3


def test_an_initialiser_may_nest_to_any_depth():
    deep = "(" * 50_000 + "max(1, 2)" + ")" * 50_000
    assert list(Shader(f"uniform float a = {deep}, b = 2; void main() {{}}").uniforms) == ["a", "b"]

"""What a translation tells the device, and what it tells a user whose shader it cannot take."""

import dataclasses
import re
import struct

import pytest

from ancon_scene import ShaderError
from ancon_wgpu._glsl import Uniform, compile_modules

EMPTY = "void main() {}"


def build(gpu, declarations, body="", vertex=EMPTY, **options):
    fragment = f"out vec4 o; in vec2 uv;\n{declarations}\nvoid main() {{\n{body}\n}}"
    return gpu.build(vertex=f"out vec2 uv;\n{vertex}", fragment=fragment, **options)


def test_loose_uniforms_are_one_std140_block_of_those_in_use(gpu):
    declarations = """struct Lamp { vec3 color; bool on; };
    uniform float unused = 9.0, a = 1.5, b[2] = float[](2, 3); uniform mat2x3 c; uniform Lamp lamps[2];
    uniform vec4 only_in_dead_code; vec4 never() { return only_in_dead_code; }"""
    translation, _ = build(gpu, declarations, "o = vec4(lamps[1].color + c[0], a + b[1]);")
    assert translation.uniforms == {
        "a": Uniform("float", 1, 0, 0, 0),
        "b": Uniform("float", 2, 16, 16, 0),
        "c": Uniform("mat2x3", 1, 48, 0, 16),
        "lamps[0].color": Uniform("vec3", 1, 80, 0, 0),
        "lamps[0].on": Uniform("bool", 1, 92, 0, 0),
        "lamps[1].color": Uniform("vec3", 1, 96, 0, 0),
        "lamps[1].on": Uniform("bool", 1, 108, 0, 0),
    }
    assert translation.defaults == struct.pack("f12xf12xf76x", 1.5, 2, 3)
    assert build(gpu, "uniform float unused;")[0].defaults == b""


def test_resources_are_those_in_use_and_are_numbered_by_name_in_two_groups(gpu):
    vertex = """layout(std140) uniform View { mat4 clip; float time; } view; uniform samplerBuffer bones;
    layout(location = 3) in vec2 unread; layout(location = 10) in mat2x3 model; layout(location = 0) in ivec2 id;
    void main() { gl_Position = view.clip * texelFetch(bones, id.x + gl_InstanceID) + model[1].xyzz; }"""
    declarations = """layout(std140) uniform View { mat4 clip; float time; } view;
    uniform sampler2D unused, color, depth; uniform sampler2DMS samples; uniform sampler2DArrayShadow shadows;
    buffer Counts { uint counts[]; }; buffer Large { vec4 large[100000]; };"""
    body = """o = texture(color, uv) + texelFetch(depth, ivec2(0), 0) + texelFetch(samples, textureSize(samples), 1);
    o *= texture(shadows, vec4(view.time)) * large[7]; counts[counts.length() - 1] = 1u; gl_FragDepth = 0.5;"""
    translation, _ = build(gpu, declarations, body, vertex, shared=frozenset({"View", "shadows"}))
    found = translation.resources
    assert {name: (r.kind, r.group, r.binding, r.sampler_binding, r.size) for name, r in found.items()} == {
        "View": ("uniform", 0, 0, None, 80),
        "shadows": ("texture", 0, 1, 2, 0),
        "Counts": ("storage", 1, 1, None, 4),
        "Large": ("storage", 1, 2, None, 1600000),
        "bones": ("storage", 1, 3, None, 16),
        "color": ("texture", 1, 4, 5, 0),
        "depth": ("texture", 1, 6, None, 0),
        "samples": ("texture", 1, 7, None, 0),
    }
    for flag, name in {"written": "Counts", "slack": "Counts", "multisampled": "samples"}.items():
        assert [key for key, resource in found.items() if getattr(resource, flag)] == [name]
    assert (found["View"].stages, found["bones"].stages) == ({"vertex", "fragment"}, {"vertex"})
    assert (found["shadows"].dimension, found["shadows"].sample_type) == ("2d-array", "depth")
    assert (translation.inputs, translation.outputs) == ({0: "ivec2", 10: "vec3", 11: "vec3"}, {0: "vec4"})
    assert translation.reads_instance_id
    assert gpu.build(compute=f"layout(local_size_x = 8, local_size_z = 2) in; {EMPTY}")[0].workgroup_size == (8, 1, 2)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("o = missing;", "`missing' undeclared"),
        ("o = missing(1);", "no function with name `missing'"),
        ("o.x = noise2d(uv);", "no function with name `noise2d'"),
        ("gl_FragColor = o;", "`gl_FragColor' undeclared"),
        ("o = uv;", "a value of type `vec2' cannot be used as `vec4'"),
        ("o = mix(o, uv, 0.5);", "no matching function for call to `mix(vec4, vec2, float)'"),
        ("uv.x = 1.0;", "this cannot be assigned to: it is read-only, or not a variable"),
        ("o = vec4(uv.z);", "`vec2' has no member `z'"),
        ("o = vec4(1) }", "syntax error, unexpected `}', expecting `;'"),
        ("o = vec4(é);", "`é' undeclared"),
        ("#error Not yet.", "#error Not yet."),
    ],
)
def test_a_mistake_names_the_file_and_the_line_as_on_gl(gpu, body, message):
    with pytest.raises(ShaderError) as error:
        build(gpu, "/* A comment\nof two lines. */\n#define LONG \\\n 1\n#line 50", body)
    assert str(error.value) == f"The shader 'test' does not compile:\nuser.frag, line 8: error: {message}\n    {body}"


def test_what_only_wgpu_objects_to_names_its_line_too(gpu):
    translation, _ = build(gpu, "", "o.x = 1.0;\no.y = sin(uv.x);")
    for wrong in ("sin(true)", "sin(1i << 2u)", "workgroupUniformLoad(1)"):
        source = re.sub(r"sin\(.*\)", wrong, translation.sources["fragment"])
        with pytest.raises(ShaderError, match=r"user.frag, line 5: error: wgpu refuses this: .+\n    o.y = sin"):
            compile_modules(gpu.device, dataclasses.replace(translation, sources={"fragment": source}))


@pytest.mark.parametrize(
    ("vertex", "declarations", "message"),
    [
        (EMPTY, "in float x;", "input `x' has no matching output"),
        (f"out vec2 x; {EMPTY}", "in float x;", "`x' differs between the stages"),
        (f"uniform int x; {EMPTY}", "uniform float x;", "`x' differs between the stages"),
        (f"out float y[61]; {EMPTY}", "in float y[61]; float x = y[0];", "more than 60 numbers"),
        ("buffer B { float x; }; void main() { x = 1.0; }", "float x;", "writing to `B' while a vertex stage"),
    ],
)
def test_stages_that_do_not_fit_do_not_link(gpu, vertex, declarations, message):
    with pytest.raises(ShaderError, match=f"The stages of the shader 'test' do not link:\nerror: .*{message}"):
        build(gpu, declarations, "o.x = x;", vertex)


def test_sixty_numbers_pass_between_stages(gpu):
    body = "o = y[gl_FrontFacing ? 1 : 13] + uv.xyxy + z.xyxy + gl_FragCoord;"
    assert gpu.pipeline(*build(gpu, "in vec4 y[14]; in vec2 z;", body, f"out vec4 y[14]; out vec2 z; {EMPTY}"))


@pytest.mark.parametrize(
    ("declarations", "body", "name"),
    [
        ("", "double d;", "`double'"),
        ("", "o.x = float(1.0lf);", "the double `1.0lf'"),
        ("layout(rgba8) uniform image2D i;", "", "`image2D'"),
        ("uniform sampler1D s;", "", "`sampler1D'"),
        ("uniform sampler2D s;", "o.xy = textureQueryLod(s, uv);", "`textureQueryLod'"),
        ("uniform sampler2D s;", "o = textureOffset(s, uv, ivec2(9));", "`textureOffset' with an offset"),
        ("uniform isampler2D s;", "o = texture(s, uv);", "`texture' on `isampler2D'"),
        ("struct S { sampler2D s; };", "", "the `sampler2D' in a struct"),
        ("", "o.xy = interpolateAtCentroid(uv);", "`interpolateAtCentroid'"),
        ("", "o.x = gl_PrimitiveID;", "`gl_PrimitiveID'"),
        ("layout(origin_upper_left) in vec4 gl_FragCoord;", "", "`layout(origin_upper_left)'"),
        ("buffer B { float x; } b[2];", "", "the array of blocks `B'"),
        ("uniform sampler2D s;", "o = textureGatherOffsets(s, uv, ivec2[4]());", "`textureGatherOffsets'"),
        ("", "o.xy = noise2(uv);", "`noise2'"),
        ("", "o.x = gl_ClipDistance[0];", "`gl_ClipDistance'"),
        ("layout(binding = 0, offset = 4) uniform atomic_uint n;", "", "`layout(offset)'"),
        ("layout(binding = 0) uniform atomic_uint n;", "", "`atomic_uint'"),
        ("subroutine float F();", "", "`subroutine'"),
        ("void f(samplerBuffer b) {}", "", "a parameter of type `samplerBuffer'"),
        ("buffer B { uvec2 n; };", "atomicAdd(n.x, 1u);", "`atomicAdd' on a vector's component"),
        ("buffer B { layout(align = 16) float x; };", "", "`layout(align)'"),
        ("buffer B { layout(row_major) mat2 m; };", "", "`row_major'"),
        ("layout(location = 3, component = 1) in float x;", "", "`layout(component)'"),
        ("layout(location = 0, index = 1) out vec4 x;", "", "`layout(index)'"),
        ("layout(pixel_center_integer) in vec4 gl_FragCoord;", "", "`layout(pixel_center_integer)'"),
        ("layout(early_fragment_tests) in;", "", "`layout(early_fragment_tests)'"),
        ("float a[];", "", "the array `a' with no size"),
        ("float a[20000];", "", "a `float[20000]'"),
        ("uniform mat2 m = inverse(mat2(2));", "", "this initialiser of `m'"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(gpu, declarations, body, name):
    with pytest.raises(ShaderError, match=rf"user.frag, line [24]: error: {re.escape(name)}.* works on OpenGL only"):
        build(gpu, declarations, body)


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("layout(local_size_x = 64, local_size_y = 32) in; float a[1], b[1];", "line 1: .*64 by 32 by 1. .* 1024"),
        ("layout(local_size_x = 1) in; shared vec4 a[2048], b[1], unused[9];", "line 2: .*take 32784 bytes"),
    ],
)
def test_a_work_group_larger_than_opengl_promises_is_refused(gpu, declarations, message):
    with pytest.raises(ShaderError, match=message):
        gpu.build(compute=f"{declarations}\nvoid main() {{ a[0] = b[0]; }}")


def test_an_array_of_samplers_is_refused_as_on_gl(gpu):
    with pytest.raises(ShaderError, match=r"line 2: .*'u', a sampler2D\[\]"):
        build(gpu, "uniform sampler2D u[2];")


LARGE = {
    "a long sum": ("", f"o.x = uv.x{' + uv.y' * 1000};"),
    "a long swizzle": ("", f"o{'.wzyx' * 1000} = o;"),
    "many else-ifs": ("", " else ".join(f"if (uv.x < {n}) o.x = {n};" for n in range(200))),
    "many cases": ("", f"switch (int(uv.x)) {{ {' '.join(f'case {n}: o.x++;' for n in range(200))} }}"),
    "deep indices": ("uniform int a[2];", f"o.x = {'a[' * 100}0{']' * 100};"),
    "deep brackets": ("", f"o = {'-(' * 100}o{')' * 100};"),
    "deep loops": ("", f"{'while (o.x < 1.0) ' * 24} o.x++;"),
}
TOO_LARGE = {
    "brackets": ("", f"o = {'(' * 5000}o{')' * 5000};", "nested too deeply"),
    "blocks": ("", "{" * 5000 + "}" * 5000, "more than 50 deep"),
    "macros": ("".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40)), "M40", "macros expand to more than"),
    "dimensions": (f"float a{'[1]' * 40};", "", "too large"),
    "array": ("buffer B { mat4 a[2000000000]; };", "", "too large"),
    "recursion": ("void b(); void a() { b(); } void b() { a(); }", "a();", "calls itself"),
    "no body": ("void b();", "b();", "`b' has no body"),
}


@pytest.mark.parametrize("name", LARGE)
def test_long_and_deep_shaders_do_not_overflow_wgpus_stack(gpu, name):
    assert gpu.pipeline(*build(gpu, *LARGE[name]))


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_shader_with_no_end_is_refused(gpu, name):
    with pytest.raises(ShaderError, match=TOO_LARGE[name][2]):
        build(gpu, *TOO_LARGE[name][:2])

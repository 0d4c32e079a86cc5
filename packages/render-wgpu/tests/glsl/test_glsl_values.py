"""Translated shaders compute what OpenGL computes."""

import re
from pathlib import Path

import numpy as np
import pytest

IDIOMS = Path(__file__).with_name("idioms.glsl").read_text().split("// ----")
RESULT = "layout(location = 0) out vec4 result;\n"


@pytest.mark.slow
@pytest.mark.parametrize(("part", "folded"), [*((part, False) for part in range(len(IDIOMS))), (0, True), (1, True)])
def test_idioms(both, part, folded):
    names = re.findall(r"^vec4 (test_\w+)", IDIOMS[part], re.MULTILINE)
    calls = "".join(f"if (int(gl_FragCoord.y) == {row}) result = {name}();\n" for row, name in enumerate(names))
    # Varyings are rounded, so that the last bit of their interpolation cannot tip a comparison or seed a hash.
    head = "in vec2 uv; vec2 exact = round(uv * 8.0) / 8.0;\n#define uv exact\n"
    head = "const vec2 uv = vec2(-0.625, 1.375);\n" if folded else head
    expected, got = both((8, len(names)), fragment=f"{head}{RESULT}{IDIOMS[part]}\nvoid main() {{\n{calls}}}")
    assert expected.any(axis=(1, 2)).mean() > 0.9
    close = np.isclose(got, expected, rtol=1e-4, atol=2e-2 if "sampler" in IDIOMS[part] else 1e-4).all(axis=2)
    wrong = [f"{names[row]}: {got[row, x]} is not {expected[row, x]}" for row, x in np.argwhere(~close)]
    assert not wrong, "\n".join(wrong)


def test_the_picture_has_the_same_way_up_depth_and_front(both):
    vertex = """out vec2 place; flat out int instance;
    void main() {
        place = vec2[](vec2(-0.9, -0.8), vec2(-0.1, -0.9), vec2(-0.3, 0.9))[gl_VertexID];
        place.x *= 1 - 2 * gl_InstanceID;
        instance = gl_InstanceID;
        gl_Position = vec4(place, 0.3 + 0.2 * place.y, 1.0) * (2.0 + gl_VertexID);
    }"""
    fragment = f"""in vec2 place; flat in int instance; {RESULT}
    void main() {{
        if (int(gl_FragCoord.y) == 9) discard;
        result = gl_FragCoord + vec4(dFdx(place.x), dFdy(place.y), 2 * int(gl_FrontFacing), 4 * instance);
        result.w += fwidth(place.x);
    }}"""
    expected, got = both((16, 16), vertex=vertex, fragment=fragment)
    assert expected[12, 4, 1] < 12.5 < expected[12, 4, 2] + 11  # Rows count down, and anticlockwise is the front.
    assert got == pytest.approx(expected, abs=1e-3)


def test_varyings_of_every_shape_arrive(both):
    shared = """struct Pair { vec2 a; float b[2]; };
    WAY mat3 turn; WAY float list[3]; WAY Pair pair; noperspective WAY float level; centroid WAY vec2 middle;
    flat WAY ivec2 whole; flat WAY uint bits; uniform float scale = 2.0; uniform Pair given;
    uniform sampler2D picture;"""
    vertex = f"""#define WAY out
    {shared}
    layout(location = 20) out float one_name; out vec4 unread; invariant gl_Position;
    out Block {{ vec3 color; flat int kind; }} sent;
    void main() {{
        vec2 p = vec2(gl_VertexID >> 1, gl_VertexID & 1) * 1.9 - 0.97;
        turn = mat3(p, 1, 2, p, 3, p) * scale; list = float[](p.x, p.y, 7); pair = Pair(p, given.b);
        level = one_name = p.x; middle = p + texture(picture, vec2(0.375)).xy; whole = ivec2(-5, 6); bits = 0xF0000001u;
        sent.color = p.xyx; sent.kind = -3;
        gl_Position = vec4(p, 0.5, 1.0) * (1 + gl_VertexID);
    }}"""
    fragment = f"""#define WAY in
    {shared}
    layout(location = 20) in float another_name; in vec3 never_written; in Block {{ vec3 color; flat int kind; }};
    out vec4 result;
    void main() {{
        result = vec4(turn * color, list[int(gl_FragCoord.x) % 3]) + vec4(pair.a, pair.b[0], level * scale + given.a.y)
            + vec4(middle, whole) + vec4(bits >> 28, bits & 7u, kind, another_name) + texelFetch(picture, ivec2(1), 0);
    }}"""
    expected, got = both((6, 6), vertex=vertex, fragment=fragment)
    assert got == pytest.approx(expected, abs=1e-3)
    assert len(np.unique(expected)) > 30


def test_points_are_squares_of_the_same_pixels(both):
    vertex = """flat out int number;
    void main() {
        number = gl_VertexID;
        gl_Position = vec4(0.5 * gl_VertexID - 0.73, 0.3 * gl_VertexID - 0.42, 0.5, 1.0) * 2.0;
        gl_PointSize = 1 + gl_VertexID;
    }"""
    fragment = f"flat in int number; {RESULT} void main() {{ result = vec4(gl_PointCoord, number, 1); }}"
    expected, got = both((32, 16), 4, points=True, vertex=vertex, fragment=fragment)
    assert expected[..., 3].sum() == 1 + 4 + 9 + 16
    assert got == pytest.approx(expected, abs=0.01)


def test_a_variable_with_no_value_starts_each_lap_at_zero(gpu):
    compute = """layout(local_size_x = 1) in; buffer Result { float total; };
    void main() { total = 0.0; for (int lap = 0; lap < 3; lap++) for (float i; i++ < 4.0;) total += i; }"""
    assert gpu.run(*gpu.build(compute=compute), (1, 1), 1, False)[0] == 30


def test_a_compute_stage_shares_memory_and_writes_blocks(both):
    compute = """layout(local_size_x = 4, local_size_y = 2) in;
    struct Item { bool even; vec3 place; mat2 turn; int count; };
    layout(std430) buffer Result { uint total; int least; uint claimed; float sums[2]; Item items[]; };
    layout(std140) buffer Source { float source[]; };
    shared float partial[gl_WorkGroupSize.x * gl_WorkGroupSize.y];
    shared uint arrived;
    uniform float scale;
    void main() {
        uint local = gl_LocalInvocationIndex, at = 8u * gl_WorkGroupID.x + local;
        if (local == 0u) arrived = 0u;
        partial[local] = source[at] * scale;
        memoryBarrierShared(); barrier();
        atomicAdd(arrived, 1);
        barrier();
        if (local == 0u) sums[gl_WorkGroupID.x] = arrived;
        if (local == 0u) for (int i = 0; i < 8; i++) sums[gl_WorkGroupID.x] += partial[i];
        for (uint reach = 4u; reach > 0u; reach /= 2u) {
            barrier();
            if (local < reach) partial[local] += partial[local + reach];
        }
        if (local == 0u) sums[gl_WorkGroupID.x] += partial[0];
        atomicAdd(total, at * 4096u); atomicMin(least, -1000000000 - int(at)); atomicCompSwap(claimed, 5u, 6u);
        items[at] = Item(at % 2u == 0u, vec3(gl_GlobalInvocationID + gl_NumWorkGroups), mat2(at), 3);
        items[at].place.zx += vec2(gl_LocalInvocationID); items[at].turn[1].x = 2.0; items[at].count++;
        items[at].count += int(items[at].even);
        items[at].even = false;
    }"""
    expected, got = both(count=2, compute=compute)
    assert got == pytest.approx(expected, rel=1e-5, abs=0)

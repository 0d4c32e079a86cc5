"""Compute shaders and storage blocks give the same values on each back end."""

import numpy as np
import pytest

from ancon_scene import Material, Shader, StorageBuffer


def test_a_work_group_of_32_by_32_shares_32_kib(stage):
    code = """layout(local_size_x = 32, local_size_y = 32) in;
    buffer Numbers { float numbers[]; }; shared vec4 tile[2048];
    void main() {
        uint at = gl_LocalInvocationIndex;
        tile[2u * at + 1u] = vec4(numbers[at]);
        barrier();
        numbers[at] = tile[2047u - 2u * at].w;
    }"""
    numbers = StorageBuffer(np.arange(1024, dtype=np.float32))
    stage.display.compute(Material(Shader(code), {"Numbers": numbers}), 1)
    assert stage.display.read_buffer(numbers).tolist() == [*range(1023, -1, -1)]


def test_one_buffer_may_be_both_the_source_and_the_result(stage):
    code = """layout(local_size_x = 64) in;
    readonly buffer Source { float source[]; }; buffer Result { float result[]; };
    void main() { result[gl_LocalInvocationIndex] = source[gl_LocalInvocationIndex] + source.length(); }"""
    numbers = StorageBuffer(np.arange(64, dtype=np.float32))
    stage.display.compute(Material(Shader(code), {"Source": numbers, "Result": numbers}), 1)
    assert stage.display.read_buffer(numbers).tolist() == [*range(64, 128)]


@pytest.mark.parametrize(
    ("members", "lengths"),
    [("vec4 items[];", {12: 3, 0: 0, 4: 1, 64: 16, 66: 16}), ("vec4 head; float items[];", {4: 0, 5: 1, 6: 2, 9: 5})],
)
def test_an_array_is_as_long_as_its_buffer_allows(stage, members, lengths):
    code = f"""layout(local_size_x = 1) in; buffer List {{ {members} }}; buffer Result {{ int result; }};
    void main() {{ result = items.length(); }}"""
    items, result = StorageBuffer(np.zeros(0, np.float32)), StorageBuffer(np.zeros(1, np.int32))
    material = Material(Shader(code), {"List": items, "Result": result})
    for floats, length in lengths.items():
        items.update(np.ones(floats, np.float32))
        stage.display.compute(material, 1)
        assert stage.display.read_buffer(result)[0] == length

"""Compute shaders and storage blocks give the same values on each back end."""

import numpy as np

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
    code = """layout(local_size_x = 4) in;
    readonly buffer Source { float source[]; }; buffer Result { float result[]; };
    void main() { result[gl_LocalInvocationIndex] = 2.0 * source[gl_LocalInvocationIndex]; }"""
    numbers = StorageBuffer(np.arange(4, dtype=np.float32))
    stage.display.compute(Material(Shader(code), {"Source": numbers, "Result": numbers}), 1)
    assert stage.display.read_buffer(numbers).tolist() == [0, 2, 4, 6]

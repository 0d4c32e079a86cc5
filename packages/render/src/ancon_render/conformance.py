"""The tests that every `Device` must pass. They need pytest.

class TestMine(DeviceConformance):
    backend = MyBackend()
"""

import gc
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from struct import pack
from typing import Any

import numpy as np
import pytest

from ancon import AnyArray
from ancon_render._descriptors import Stencil
from ancon_render.device import (
    VIEW_BYTES,
    Backend,
    BufferLayout,
    Device,
    DeviceRequest,
    PipelineState,
    Sampler,
    Setup,
    Target,
    VertexLayout,
)
from ancon_scene import ShaderError, SourceLine

__all__ = ["DeviceConformance"]

_COVER = "out vec2 uv; void main() { uv = vec2(gl_VertexID >> 1, gl_VertexID & 1) * 2.0;"
_COVER += " gl_Position = vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.5, 1.0); }"
_MESH = "layout(location = 0) in vec3 at; layout(location = 1) in float shift; layout(location = 2) in vec4 absent;"
_MESH += " flat out vec4 tag; void main() { gl_Position = vec4(at + vec3(shift, 0, 0), absent.w);"
_MESH += " tag = vec4(gl_VertexID, gl_InstanceID, at.z, 1); }"
_TAG = "flat in vec4 tag; out vec4 color; void main() { color = tag; }"
_PAINT = "uniform vec4 paint = vec4(1, 0, 0, 1); out vec4 color; void main() { color = paint; }"
_LAYOUT = BufferLayout(12, False, ((0, 3, 0),)), BufferLayout(4, True, ((1, 1, 0),))
_CLEAR = (0.0, 0.0, 0.0, 0.0)


def _program(device: Device, fragment: str, vertex: str = _COVER, *, points: bool = False) -> Any:
    texts = {"compute": fragment} if "local_size" in fragment else {"vertex": vertex, "fragment": fragment}
    stages = {
        stage: [SourceLine("#version 450 core", "<header>", 1), SourceLine(text, f"test.{stage}", 7)]
        for stage, text in texts.items()
    }
    return device.program("test", stages, points=points)


def _target(device: Device, depth: str | None = None, size: tuple[int, int] = (4, 4)) -> Target:
    target = device.target(device.image("rgba16f", size), device.image(depth, size) if depth else None)
    device.render(target, [], {}, clear_color=_CLEAR, clear_depth=bool(depth))
    return target


def _cover(device: Device, group: Any, state: PipelineState | None = None, scissor: Any = None) -> Any:
    return device.record([(Setup(group, state or PipelineState(), None, scissor), 0, 1)])


def _buffer(device: Device, kind: Any, values: Any, dtype: type = np.float32) -> Any:
    buffer = device.buffer(kind)
    buffer.write(np.array(values, dtype))
    return buffer


def _draw(
    device: Device, target: Target, topology: str, corners: Any, state: PipelineState, shifts: Any = (0,)
) -> AnyArray:
    """The last of `shifts` is drawn, as a first instance."""
    indices = np.arange(len(corners), dtype=np.uint32)[None]
    vertices, indices = device.arrange(topology, np.array(corners, np.float32), indices)
    buffers = [_buffer(device, "geometry", each) for each in (vertices, shifts)]
    mesh = device.vertex_input(
        VertexLayout(topology, _LAYOUT), buffers, _buffer(device, "geometry", indices, np.uint32)
    )
    setup = Setup(_program(device, _TAG, _MESH, points=topology == "points").bind({}), state, mesh)
    commands = _buffer(device, "commands", (indices.size, 1, 0, 0, len(shifts) - 1), np.uint32)
    device.render(target, [device.record([(setup, 0, 1)], commands)], {})
    return target.picture.read(4)


def _triangle(depth: float) -> list[tuple[float, float, float]]:
    """Anticlockwise, over the top left of the picture."""
    return [(-1, 1, depth), (-1, -0.1, depth), (0.1, 1, depth)]


class DeviceConformance:
    """Subclass it under a name that pytest collects, and set `backend`."""

    backend: Backend
    """The plugin whose devices are tested."""

    @pytest.fixture
    def device(self) -> Iterator[Device]:
        """Offscreen, and entered."""
        device = self.backend.open_device(DeviceRequest(None, debug=True))
        device.enter()
        yield device
        device.leave()
        device.close()

    def test_buffers_are_written_patched_and_copied_in_order(self, device: Device) -> None:
        first, second = _buffer(device, "geometry", range(100_000)), device.buffer("geometry", 16)
        first.patch(4, np.array([-1], np.float32))
        second.copy_from(first, [(0, 8, 8), (16, 0, 8)])
        first.write(pack("f", 9))
        assert second.read(16) + first.read(4) == pack("5f", 4, 5, 0, -1, 9)

    @pytest.mark.parametrize("format", ["srgb8", "rgba8", "rgba16f", "rgba32f"])
    def test_an_image_gives_back_its_texels_and_makes_up_alpha(self, device: Device, format: str) -> None:
        pixels = np.arange(45).reshape(3, 5, 3).astype(np.float32 if "f" in format else np.uint8)
        image = device.image(format, (5, 3))
        image.write(pixels)
        assert (image.read(3) == pixels).all()
        assert (image.read(4)[..., 3] == (1 if "f" in format else 255)).all()

    @pytest.mark.parametrize(("format", "grey"), [("bc7", 128 / 255), ("bc7_srgb", 0.2159)])
    def test_a_compressed_image_is_read_by_block_and_level(self, device: Device, format: str, grey: float) -> None:
        if not device.compressed:
            pytest.skip("This device has no compressed formats.")
        image, target = device.image(format, (8, 8), levels=3), _target(device)
        for level, reds in enumerate(([[0, 128], [0, 0]], [[0]], [[128]])):
            # BC7's mode 6, where every texel takes the first of two colours, whose red has 7 bits.
            blocks = [[list((64 | red << 6).to_bytes(16, "little")) for red in row] for row in reds]
            image.write_level(level, np.array(blocks, np.uint8))
        code = "uniform sampler2D map; out vec4 c;"
        code += "float at(float y, float level) { return textureLod(map, vec2(1, y), level).r; }"
        code += "void main() { c = vec4(at(0, 0), at(1, 0), at(0, 1), at(0, 2)); }"
        device.render(target, [_cover(device, _program(device, code).bind({"map": image}))], {})
        assert target.picture.read(4)[0, 0].tolist() == pytest.approx([grey, 0, 0, grey], abs=0.003)

    def test_a_program_that_was_made_in_the_background_draws(self, device: Device) -> None:
        if (background := device.background()) is None:
            pytest.skip("This device compiles on its own thread alone.")

        def make() -> Any:
            with background():
                return _program(device, _PAINT)

        with ThreadPoolExecutor(1) as thread:
            program, target = thread.submit(make).result(), _target(device)
        device.render(target, [_cover(device, program.bind({}))], {})
        assert target.picture.read(4)[0, 0].tolist() == [1, 0, 0, 1]

    def test_a_kept_list_follows_mipmaps_samplers_and_values(self, device: Device) -> None:
        code = "uniform sampler2D map; uniform float level; out vec4 c; "
        code += "void main() { c = textureLod(map, vec2(1.25), level); }"
        image, target = device.image("rgba16f", (2, 2), levels=2), _target(device)
        image.write(np.array([1, 2, 3, 10], np.float32).reshape(2, 2, 1).repeat(4, 2))
        image.make_mipmaps()
        group = _program(device, code).bind({"map": image})
        commands, seen = _cover(device, group), []
        for wrap, level in (("clamp", 0), ("repeat", 0), ("repeat", 1)):
            image.set_sampler(Sampler(wrap=(wrap, wrap)))
            group.values["level"][:] = level
            group.commit()
            device.render(target, [commands], {})
            seen.append(target.picture.read(1)[0, 0, 0])
        assert seen == [10, 1, 4]

    def test_each_pass_sees_the_writes_before_it_though_the_buffer_grows(self, device: Device) -> None:
        code = "buffer B { float v[]; }; out vec4 c; void main() { c = vec4(v[v.length() - 1]); }"
        buffer, target = _buffer(device, "storage", [0]), _target(device)
        commands = _cover(device, _program(device, code).bind({"B": buffer}))
        for x, length in enumerate((2, 3, 1000, 1)):
            buffer.write(np.arange(1, length + 1, dtype=np.float32))
            device.render(target, [commands], {}, viewport=(x, 0, 1, 1))
        assert target.picture.read(1)[:2, :, 0].tolist() == [[2, 3, 1000, 1], [0] * 4]

    def test_a_pass_shares_tables_and_a_part_of_the_view_block(self, device: Device) -> None:
        code = "uniform AnconView { float x; }; uniform samplerBuffer ancon_lamps; out vec4 c;"
        code += " void main() { c = x + texelFetch(ancon_lamps, 1); }"
        commands, target = _cover(device, _program(device, code).bind({})), _target(device)
        views = _buffer(device, "block", np.arange(3).repeat(VIEW_BYTES // 4))
        for x, view in enumerate((2, 0, 1, 1)):
            shared = {"AnconView": views, "ancon_lamps": _buffer(device, "table", [0] * 4 + [10 * x] * 4)}
            device.render(target, [commands], shared, viewport=(x, 0, 1, 4), view_offset=view * VIEW_BYTES)
        assert target.picture.read(1)[0, :, 0].tolist() == [2, 10, 21, 31]

    @pytest.mark.parametrize("format", ["depth16", "depth32f"])
    def test_depth_passes_clear_their_own_layers_and_draw_their_own_views(self, device: Device, format: str) -> None:
        vertex = "uniform AnconView { float z; }; " + _COVER.replace("0.5, 1.0", "z, 1.0")
        group, writing = _program(device, "void main() {}", vertex).bind({}), PipelineState(None, True, True)
        whole, left = _cover(device, group, writing), _cover(device, group, writing, (0, 0, 2, 4))
        maps, target = device.image(format, (4, 4), kind="array", layers=3), _target(device)
        maps.set_sampler(Sampler(compare=True))
        first, second, third = (device.target(None, maps, layer=layer) for layer in range(3))
        shared = {"AnconView": _buffer(device, "block", np.array([0.25, 0.5, 0.75]).repeat(VIEW_BYTES // 4))}
        code = "uniform AnconView { float z; }; uniform sampler2DArrayShadow maps; in vec2 uv; out vec4 c;"
        code += " float depth(float layer) { float nearer = 0.0; for (float d = 0.125; d < 1.0; d += 0.25)"
        code += " nearer += textureGrad(maps, vec4(uv, layer, d), vec2(0), vec2(0)); return 1.0 - nearer / 4.0; }"
        code += " void main() { c = vec4(depth(0.0), depth(1.0), depth(2.0), z); }"
        reading = _cover(device, _program(device, code).bind({"maps": maps}))
        device.render_depths([(each, whole, 2 * VIEW_BYTES) for each in (first, second, third)], shared)
        device.render(target, [reading], shared)  # Which turns depth writes off.
        device.render_depths([(second, None, 0), (first, left, VIEW_BYTES)], shared)
        device.render(target, [reading], shared)
        assert target.picture.read(4)[0, ::3].tolist() == [[0.5, 0, 0.75, 0.25], [0, 0, 0.75, 0.25]]

    def test_rows_start_at_the_top_and_vertices_are_numbered_as_in_opengl(self, device: Device) -> None:
        picture = _draw(device, _target(device), "triangles", _triangle(0.5), PipelineState(), shifts=(0, 1))
        assert np.argwhere(picture[..., 3]).tolist() == [[0, 2], [0, 3], [1, 2]]
        assert picture[0, 2].tolist() == [2, 0, 0.5, 1]  # The last corner's, in the command's first instance.

    @pytest.mark.parametrize(("clockwise", "pixels"), [(False, 3), (True, 0)])
    def test_back_faces_are_culled(self, device: Device, clockwise: bool, pixels: int) -> None:
        state = PipelineState(cull=True, clockwise=clockwise)
        assert _draw(device, _target(device), "triangles", _triangle(0.5), state)[..., 3].sum() == pixels

    def test_greater_depth_is_nearer_and_only_a_clamp_lets_more_than_one_in(self, device: Device) -> None:
        target, state = _target(device, "depth32f"), PipelineState(depth_test=True, depth_write=True)
        steps = (0.5, False), (0.25, False), (0.75, False), (2, False), (2, True)
        seen = [_draw(device, target, "triangles", _triangle(z), state._replace(depth_clamp=c)) for z, c in steps]
        assert [picture[0, 0, 2] for picture in seen] == [0.5, 0.5, 0.75, 0.75, 2]

    def test_a_point_is_two_pixels_wide(self, device: Device) -> None:
        picture = _draw(device, _target(device), "points", [(0.5, 0.5, 0.5)], PipelineState(cull=True))
        assert np.argwhere(picture[..., 3]).tolist() == [[0, 2], [0, 3], [1, 2], [1, 3]]

    @pytest.mark.parametrize(
        ("blend", "red", "alpha"), [("blend", 1, 0.75), ("additive", 1.5, 0.5), ("premultiplied", 1.5, 0.75)]
    )
    def test_blending(self, device: Device, blend: str, red: float, alpha: float) -> None:
        group, target = _program(device, _PAINT).bind({}), _target(device)
        group.values["paint"][0, 3] = 0.5
        group.commit()
        device.render(target, [_cover(device, group, PipelineState(blend))], {}, clear_color=(1, 0, 0, 0.5))
        assert target.picture.read(4)[0, 0].tolist() == [red, 0, 0, alpha]

    @pytest.mark.parametrize(("action", "row"), [("equal", [0, 1, 1, 0]), ("not_equal", [1, 0, 0, 1])])
    def test_the_stencil_keeps_a_scissored_mark(self, device: Device, action: Any, row: list[int]) -> None:
        group, target = _program(device, _PAINT).bind({}), _target(device, "depth32f_stencil8")
        mark = _cover(device, group, PipelineState(color_write=False, stencil=Stencil("write", 7)), (1, 0, 2, 4))
        device.render(target, [mark, _cover(device, group, PipelineState(stencil=Stencil(action, 7)))], {})
        assert target.picture.read(1)[0, :, 0].tolist() == row

    def test_a_compute_program_writes_a_buffer(self, device: Device) -> None:
        code = "layout(local_size_x = 2) in; buffer B { uint v[]; }; void main() { v[gl_GlobalInvocationID.x] *= 3u; }"
        buffer = _buffer(device, "storage", range(5), np.uint32)
        group = _program(device, code).bind({"B": buffer})
        for _ in range(2):
            device.dispatch(group, (2, 1, 1), {})
        assert buffer.read(20) == pack("5I", 0, 9, 18, 27, 4)

    def test_a_program_tells_what_it_reads_and_where_it_is_wrong(self, device: Device) -> None:
        code = "uniform samplerCube sky; uniform sampler2D unread; uniform mat2 m = mat2(1, 2, 3, 4); out vec4 c;"
        program = _program(device, code + " void main() { c = texture(sky, vec3(m[0], 1)); }")
        assert program.reads == {"sky": "samplerCube"}
        assert program.defaults["m"].tolist() == [[[1, 3], [2, 4]]]
        with pytest.raises(ShaderError, match=r"test\.fragment, line 7"):
            _program(device, "void main() { oops; }")

    def test_timestamps_come_in_order(self, device: Device) -> None:
        first, target, second = device.timestamp(), _target(device), device.timestamp()
        if first is None or second is None:
            pytest.skip("This device has no clock.")
        target.picture.read(1)
        assert 0 < (first.nanoseconds() or 0) <= (second.nanoseconds() or 0)

    def test_dropped_objects_stop_counting(self, device: Device) -> None:
        gc.collect()
        before, things = device.allocated, (_target(device, "depth16", (64, 64)), device.buffer("storage", 4096))
        assert device.allocated - before == 64 * 64 * (8 + 2) + 4096
        del things
        assert device.allocated == before

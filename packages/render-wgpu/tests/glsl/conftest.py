"""Runs one GLSL program on OpenGL and, translated, on wgpu, with the same made-up numbers behind all that it reads."""

import os
import re
import zlib

import numpy as np
import pytest
import wgpu

from ancon import App
from ancon_scene import Display, SourceLine
from ancon_wgpu._glsl import compile_modules, translate

COVER = """out vec2 uv;
void main() {
    vec2 corner = vec2(gl_VertexID >> 1, gl_VertexID & 1) * 4.0 - 1.0;
    uv = corner.xx * vec2(2.0, -1.0) + vec2(0.25, 1.5);
    gl_Position = vec4(corner, 0.5, 1.0);
}"""
SIDE, LEVELS, BUFFER_BYTES = 4, 3, 2048
LAYERS = {"2d": 1, "2d-array": 3, "3d": SIDE, "cube": 6, "cube-array": 12}
TARGETS = {"2d": "2D", "2d-array": "2D_ARRAY", "3d": "3D", "cube": "CUBE_MAP", "cube-array": "CUBE_MAP_ARRAY"}
FORMATS = {  # wgpu's; and GL's inner format, format and type.
    "float": ("rgba8unorm", "RGBA8", "RGBA", "UNSIGNED_BYTE"),
    "uint": ("rgba8uint", "RGBA8UI", "RGBA_INTEGER", "UNSIGNED_BYTE"),
    "depth": ("depth16unorm", "DEPTH_COMPONENT16", "DEPTH_COMPONENT", "UNSIGNED_SHORT"),
}


def lines_of(text, file):
    numbered = enumerate(text.split("\n"), 1)
    return [SourceLine("#version 450 core", "<header>", 1), *(SourceLine(line, file, n) for n, line in numbered)]


def random_for(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def buffer_for(resource, size):
    if resource.name == "AnconViewport":
        return np.float32([*size, 0, 0]).tobytes()
    return random_for(resource.name).uniform(-4, 4, BUFFER_BYTES // 4).astype(np.float32).tobytes()


def levels_for(resource):
    for level in range(LEVELS):
        side = SIDE >> level
        shape = side if resource.dimension == "3d" else LAYERS[resource.dimension], side, side
        texels = random_for(resource.name + str(level)).integers(0, 256, (*shape, 2 if resource.shadow else 4), "u1")
        yield level, shape[::-1], texels


def numbers_for(translation):
    """(element, column, row) for each loose uniform, but those that are to keep their initialisers."""
    for name, uniform in translation.uniforms.items():
        sizes = [int(digit) for digit in re.findall(r"\d", uniform.type)] or [1]
        shape = (sizes[0], sizes[-1]) if "mat" in uniform.type else (1, sizes[0])
        dtype, high = {"i": ("i4", 9), "u": ("u4", 9), "b": ("i4", 2)}.get(uniform.type[0], ("f4", 9))
        if not name.startswith("preset"):
            yield name, uniform, random_for(name).integers(0, high, (uniform.count, *shape)).astype(dtype)


class Wgpu:
    def __init__(self, device):
        self.device, self.size = device, (1, 1)

    def build(self, shared=frozenset(), points=False, **stages):
        lines = {stage: lines_of(text, f"user.{stage[:4]}") for stage, text in stages.items()}
        translation = translate(lines, "test", shared=shared, points=points)
        return translation, compile_modules(self.device, translation)

    def pipeline(self, translation, modules):
        self.buffers, layouts, entries = {}, ([], []), ([], [])
        for group, binding, stages, layout, resource in self._bindings(translation):
            layouts[group].append({"binding": binding, "visibility": "|".join(stages).upper(), **layout})
            entries[group].append({"binding": binding, "resource": resource})
        layouts = [self.device.create_bind_group_layout(entries=each) for each in layouts]
        self._groups = [
            self.device.create_bind_group(layout=a, entries=b) for a, b in zip(layouts, entries, strict=True)
        ]
        layout = self.device.create_pipeline_layout(bind_group_layouts=layouts)
        if "compute" in modules:
            return self.device.create_compute_pipeline(layout=layout, compute={"module": modules["compute"]})
        fragment = {"module": modules["fragment"], "targets": [{"format": "rgba32float"}]}
        return self.device.create_render_pipeline(
            layout=layout, vertex={"module": modules["vertex"]}, fragment=fragment, primitive={"front_face": "ccw"}
        )

    def _bindings(self, translation):
        if translation.defaults:
            block = bytearray(translation.defaults)
            for _, uniform, numbers in numbers_for(translation):
                strides = uniform.array_stride, uniform.matrix_stride, 4
                np.ndarray(numbers.shape, numbers.dtype, block, uniform.offset, strides)[:] = numbers
            buffer = self.device.create_buffer_with_data(data=block, usage="UNIFORM")
            yield 1, 0, translation.sources, {"buffer": {"min_binding_size": len(block)}}, {"buffer": buffer}
        for each in translation.resources.values():
            if each.kind != "texture":
                data, usage = buffer_for(each, self.size) + bytes(each.slack), f"{each.kind.upper()}|COPY_SRC"
                buffer = self.buffers[each.name] = self.device.create_buffer_with_data(data=data, usage=usage)
                kind = "read-only-storage" if each.kind == "storage" and not each.written else each.kind
                layout = {"buffer": {"type": kind, "min_binding_size": each.size}}
                yield each.group, each.binding, each.stages, layout, {"buffer": buffer}
                continue
            layout = {"texture": {"view_dimension": each.dimension, "sample_type": each.sample_type}}
            yield each.group, each.binding, each.stages, layout, self._texture(each)
            if not each.fetched_only:
                filters = {"min_filter": "linear", "mag_filter": "linear", "mipmap_filter": "nearest"}
                sampler = self.device.create_sampler(**filters, compare="less" if each.shadow else None)
                layout = {"sampler": {"type": "comparison" if each.shadow else "filtering"}}
                yield each.group, each.sampler_binding, each.stages, layout, sampler

    def _texture(self, resource):
        texture = self.device.create_texture(
            size=(SIDE, SIDE, LAYERS[resource.dimension]),
            mip_level_count=LEVELS,
            dimension="3d" if resource.dimension == "3d" else "2d",
            format=FORMATS[resource.sample_type][0],
            usage="TEXTURE_BINDING|COPY_DST",
        )
        for level, size, texels in levels_for(resource):
            layout = {"bytes_per_row": texels.strides[1], "rows_per_image": size[1]}
            self.device.queue.write_texture({"texture": texture, "mip_level": level}, texels, layout, size)
        return texture.create_view(dimension=resource.dimension)

    def run(self, translation, modules, size, count, points):
        self.size = size
        pipeline, encoder = self.pipeline(translation, modules), self.device.create_command_encoder()
        target = self.device.create_texture(size=(*size, 1), format="rgba32float", usage="RENDER_ATTACHMENT|COPY_SRC")
        color = {"view": target.create_view(), "load_op": "clear", "store_op": "store", "clear_value": (0, 0, 0, 0)}
        compute = "compute" in modules
        work = encoder.begin_compute_pass() if compute else encoder.begin_render_pass(color_attachments=[color])
        work.set_pipeline(pipeline)
        for index, group in enumerate(self._groups):
            work.set_bind_group(index, group)
        if compute:
            work.dispatch_workgroups(count)
        elif points:
            indices = (4 * np.arange(count)[:, None] + (0, 1, 2, 2, 1, 3)).astype("u4")
            work.set_index_buffer(self.device.create_buffer_with_data(data=indices, usage="INDEX"), "uint32")
            work.draw_indexed(indices.size)
        else:
            work.draw(count, 2)
        work.end()
        self.device.queue.submit([encoder.finish()])
        if compute:
            return np.frombuffer(self.device.queue.read_buffer(self.buffers["Result"], 0, BUFFER_BYTES), np.float32)
        data = self.device.queue.read_texture({"texture": target}, {"bytes_per_row": 16 * size[0]}, (*size, 1))
        return np.frombuffer(data, np.float32).reshape(size[1], size[0], 4)


class Gl:
    def __init__(self, gl):
        self.gl = gl

    def enum(self, name):
        return getattr(self.gl, f"GL_{name.upper()}")

    def run(self, translation, size, count, points):
        gl, program = self.gl, self._program(translation)
        buffers = {name: self._bind(program, *each) for name, each in self._units(translation, size)}
        for name, uniform, numbers in numbers_for(translation):
            location = gl.glGetUniformLocation(program, name)
            if "mat" in uniform.type:
                getattr(gl, f"glUniformMatrix{uniform.type[3:]}fv")(location, uniform.count, False, numbers)
            else:
                suffix = {"f": "f", "i": "i", "u": "ui"}[numbers.dtype.kind]
                getattr(gl, f"glUniform{numbers.shape[-1]}{suffix}v")(location, uniform.count, numbers)
        if "compute" in translation.lines:
            gl.glDispatchCompute(count, 1, 1)
            gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffers["Result"])
            return np.frombuffer(gl.glGetBufferSubData(gl.GL_ARRAY_BUFFER, 0, BUFFER_BYTES), np.float32)
        target = gl.glGenRenderbuffers(1)
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, target)
        gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, gl.GL_RGBA32F, *size)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, gl.glGenFramebuffers(1))
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_RENDERBUFFER, target)
        gl.glBindVertexArray(gl.glGenVertexArrays(1))
        gl.glClipControl(gl.GL_UPPER_LEFT, gl.GL_ZERO_TO_ONE)  # As the GL back end sets it.
        gl.glViewport(0, 0, *size)
        gl.glEnable(gl.GL_PROGRAM_POINT_SIZE)
        gl.glEnable(gl.GL_TEXTURE_CUBE_MAP_SEAMLESS)
        gl.glClearBufferfv(gl.GL_COLOR, 0, np.zeros(4, np.float32))
        gl.glDrawArraysInstanced(gl.GL_POINTS if points else gl.GL_TRIANGLES, 0, count, 1 if points else 2)
        return np.frombuffer(gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_FLOAT), np.float32).reshape(*size[::-1], 4)

    def _program(self, translation):
        gl, program = self.gl, self.gl.glCreateProgram()
        for stage, lines in translation.lines.items():
            shader = gl.glCreateShader(self.enum(f"{stage}_shader"))
            gl.glShaderSource(shader, "\n".join(line.text for line in lines))
            gl.glCompileShader(shader)
            assert gl.glGetShaderiv(shader, gl.GL_COMPILE_STATUS), gl.glGetShaderInfoLog(shader).decode()
            gl.glAttachShader(program, shader)
        gl.glLinkProgram(program)
        assert gl.glGetProgramiv(program, gl.GL_LINK_STATUS), gl.glGetProgramInfoLog(program).decode()
        gl.glUseProgram(program)
        return program

    def _units(self, translation, size):
        for unit, (name, resource) in enumerate(translation.resources.items()):
            if name != "AnconViewport":
                yield name, (unit, resource, size)

    def _bind(self, program, unit, resource, size):
        gl, buffer = self.gl, self.gl.glGenBuffers(1)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, BUFFER_BYTES, buffer_for(resource, size), gl.GL_STATIC_DRAW)
        if resource.type == "block":
            kind, bind = ("uniform", gl.glUniformBlockBinding)
            if resource.kind == "storage":
                kind, bind = ("shader_storage", gl.glShaderStorageBlockBinding)
            bind(program, gl.glGetProgramResourceIndex(program, self.enum(f"{kind}_block"), resource.name), unit)
            gl.glBindBufferBase(self.enum(f"{kind}_buffer"), unit, buffer)
            return buffer
        gl.glUniform1i(gl.glGetUniformLocation(program, resource.name), unit)
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        texture, target = gl.glGenTextures(1), self.enum(f"texture_{TARGETS.get(resource.dimension, 'buffer')}")
        gl.glBindTexture(target, texture)
        if resource.kind == "storage":
            gl.glTexBuffer(target, gl.GL_RGBA32UI if resource.type[0] == "u" else gl.GL_RGBA32F, buffer)
        else:
            self._fill(texture, target, resource)
        return buffer

    def _fill(self, texture, target, resource):
        gl = self.gl
        inner, layout, type = map(self.enum, FORMATS[resource.sample_type][1:])
        if resource.dimension in ("2d", "cube"):
            gl.glTexStorage2D(target, LEVELS, inner, SIDE, SIDE)
        else:
            gl.glTexStorage3D(target, LEVELS, inner, SIDE, SIDE, LAYERS[resource.dimension])
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        for level, size, texels in levels_for(resource):
            if resource.dimension == "2d":
                gl.glTextureSubImage2D(texture, level, 0, 0, *size[:2], layout, type, texels.tobytes())
            else:
                gl.glTextureSubImage3D(texture, level, 0, 0, 0, *size, layout, type, texels.tobytes())
        how = "nearest" if resource.sample_type == "uint" else "linear"
        settings = {"min_filter": f"{how}_mipmap_nearest", "mag_filter": how}
        settings |= dict.fromkeys(("wrap_s", "wrap_t", "wrap_r"), "clamp_to_edge")
        settings |= {"compare_mode": "compare_ref_to_texture", "compare_func": "less"} if resource.shadow else {}
        for name, value in settings.items():
            gl.glTexParameteri(target, self.enum(f"texture_{name}"), self.enum(value))


@pytest.fixture(scope="module")
def gpu():
    return Wgpu(wgpu.gpu.request_adapter_sync().request_device_sync())


@pytest.fixture(scope="module")
def both(gpu):
    """Gives what GL computes and what wgpu does: the picture, or a compute stage's block `Result`."""
    os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    gl = Gl(pytest.importorskip("OpenGL.GL"))

    def run(size=(8, 1), count=3, points=False, **stages):
        stages = stages if "compute" in stages else {"vertex": COVER, **stages}
        translation, modules = gpu.build(frozenset({"Common", "picture"}), points, **stages)
        with app[Display].context():
            expected = gl.run(translation, size, count, points)
        return expected, gpu.run(translation, modules, size, count, points)

    app = App(headless=True, size=(8, 8), plugins=["render-gl"])
    yield run
    app.close()

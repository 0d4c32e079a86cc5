"""Compiles programs, finds by reflection what they read, and assigns bindings and texture units."""

import ctypes
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from ancon import AnyArray
from ancon_gl._api import Gl, Name
from ancon_gl._enums import GL
from ancon_gl._objects import GlBuffer, GlImage, address
from ancon_render.device import SHARED, BindGroup, Buffer, Calls, GpuImage, Program, Stages
from ancon_scene import ShaderError, SourceLine

# Shared resources have the same bindings in every program, so a pass binds them once. A program's own texture units
# start at 0.
BLOCK_BINDINGS = {name: at for at, name in enumerate(name for name, kind in SHARED.items() if kind == "block")}
TEXTURE_UNITS = {name: at for at, name in enumerate((name for name in SHARED if name not in BLOCK_BINDINGS), 32)}
_FIRST_OWN_BLOCK = 32  # The bindings below it are left to raw GL.
_STAGES = {"vertex": GL.VERTEX_SHADER, "fragment": GL.FRAGMENT_SHADER, "compute": GL.COMPUTE_SHADER}
_SAMPLERS = {GL.SAMPLER_2D: "sampler2D", GL.SAMPLER_CUBE: "samplerCube"}
_NUMBERS: dict[int, tuple[str, tuple[int, ...]]] = {  # By GL's type: the letter of its functions, and its shape.
    code: (letter, (length,))
    for letter, codes in (
        ("f", (GL.FLOAT, *range(GL.FLOAT_VEC2, GL.FLOAT_VEC2 + 3))),
        ("i", (GL.INT, *range(GL.INT_VEC2, GL.INT_VEC2 + 3))),
        ("i", range(GL.BOOL, GL.BOOL + 4)),
        ("ui", (GL.UNSIGNED_INT, *range(GL.UNSIGNED_INT_VEC2, GL.UNSIGNED_INT_VEC2 + 3))),
    )
    for length, code in enumerate(codes, 1)
} | {GL.FLOAT_MAT2 + side - 2: ("f", (side, side)) for side in (2, 3, 4)}
_DTYPES = {"f": np.float32, "i": np.int32, "ui": np.uint32}
_LOG_BYTES = 16384
# Mesa writes "0:12(3):", NVIDIA "0(12) :", and AMD and Intel "ERROR: 0:12:".
_LOG_LOCATION = re.compile(r"(?:(ERROR|WARNING): )?\d+[:(](\d+)\)?(?:\(\d+\))? ?: ?(.*)")
_POINT_MAIN = "#define main ancon_main", "#undef main", "void main() { gl_PointSize = 2.0; ancon_main(); }"


class GlProgram(Program):
    def __init__(self, gl: Gl, title: str, stages: Stages, *, points: bool) -> None:
        self.gl, self._owned = gl, Name(gl, "Program", gl.CreateProgram())
        self.name = self._owned.number
        self.use = gl.UseProgram, (self.name,)
        for kind, lines in stages.items():
            if points and kind == "vertex":  # A size that is never set is undefined.
                rename, *ending = (SourceLine(text, "<header>", 1) for text in _POINT_MAIN)
                self._attach(title, kind, [lines[0], rename, *lines[1:], *ending])
            else:
                self._attach(title, kind, lines)
        gl.LinkProgram(self.name)
        if not gl.ask(gl.GetProgramiv, self.name, GL.LINK_STATUS):
            log = _log(gl.GetProgramInfoLog, self.name)
            raise ShaderError(f"The stages of the shader {title!r} do not link:\n{log}")
        self.reads: dict[str, str] = {}
        self.defaults: dict[str, AnyArray] = {}
        self.units: dict[str, int] = {}  # The texture units of its own samplers.
        self.blocks: dict[str, int] = {}  # Its own uniform blocks' indices.
        self.storage: dict[str, int] = {}  # Its storage blocks' bindings.
        self.setters: dict[str, tuple[Callable[..., object], int]] = {}  # A plain uniform's function and location.
        self._reflect("\n".join(line.text for lines in stages.values() for line in lines if "sampler" in line.text))

    def bind(self, resources: Mapping[str, Buffer | GpuImage]) -> BindGroup:
        return GlBindGroup(self, resources)

    def _attach(self, title: str, kind: str, lines: Sequence[SourceLine]) -> None:
        gl = self.gl
        shader = Name(gl, "Shader", gl.CreateShader(_STAGES[kind]))
        text = "".join(f"{line.text}\n" for line in lines).encode()
        gl.ShaderSource(shader.number, 1, ctypes.byref(ctypes.c_char_p(text)), None)
        gl.CompileShader(shader.number)
        if not gl.ask(gl.GetShaderiv, shader.number, GL.COMPILE_STATUS):
            log = explained(_log(gl.GetShaderInfoLog, shader.number), lines)
            raise ShaderError(f"The shader {title!r} does not compile:\n{log}")
        gl.AttachShader(self.name, shader.number)

    def _reflect(self, declarations: str) -> None:
        gl, program = self.gl, self.name
        for index, name in self._active(GL.UNIFORM_BLOCK):
            self.reads[name] = "block"
            if name in BLOCK_BINDINGS:
                gl.UniformBlockBinding(program, index, BLOCK_BINDINGS[name])
            else:
                self.blocks[name] = index
        for index, name in self._active(GL.SHADER_STORAGE_BLOCK):
            self.reads[name], self.storage[name] = "buffer", len(self.storage)
            gl.ShaderStorageBlockBinding(program, index, self.storage[name])
        asked, answers = (ctypes.c_uint * 3)(GL.LOCATION, GL.TYPE, GL.ARRAY_SIZE), (ctypes.c_int * 3)()
        for index, full_name in self._active(GL.UNIFORM, of_blocks=False):
            gl.GetProgramResourceiv(program, GL.UNIFORM, index, 3, asked, 3, None, answers)
            (location, code, length), name = answers, full_name.removesuffix("[0]")
            if location >= 0 and code in _NUMBERS:
                self._add_uniform(name, location, length, *_NUMBERS[code])
            elif declared := re.search(rf"\b(\w*sampler\w+)[^;()]*\b{re.escape(name)}\b", declarations):
                self._add_sampler(name, location, _SAMPLERS.get(code, declared[1]) + "[]" * (name != full_name))
            elif code in _SAMPLERS:
                self._add_sampler(name, location, _SAMPLERS[code])

    def _active(self, interface: int, *, of_blocks: bool = True) -> Iterator[tuple[int, str]]:
        gl, name, asked, block = (
            self.gl,
            ctypes.create_string_buffer(1024),
            ctypes.c_uint(GL.BLOCK_INDEX),
            ctypes.c_int(),
        )
        for index in range(gl.ask(gl.GetProgramInterfaceiv, self.name, interface, GL.ACTIVE_RESOURCES)):
            if not of_blocks:
                gl.GetProgramResourceiv(
                    self.name, interface, index, 1, ctypes.byref(asked), 1, None, ctypes.byref(block)
                )
            if of_blocks or block.value < 0:
                gl.GetProgramResourceName(self.name, interface, index, len(name), None, name)
                yield index, name.value.decode()

    def _add_sampler(self, name: str, location: int, kind: str) -> None:
        self.reads[name] = kind
        unit = TEXTURE_UNITS.get(name) or self.units.setdefault(name, len(self.units))
        self.gl.ProgramUniform1iv(self.name, location, 1, ctypes.byref(ctypes.c_int(unit)))

    def _add_uniform(self, name: str, location: int, length: int, letter: str, shape: tuple[int, ...]) -> None:
        gl = self.gl
        defaults: AnyArray = np.zeros((length, *shape), _DTYPES[letter])
        for number, element in enumerate(defaults):
            place = gl.GetUniformLocation(self.name, f"{name}[{number}]".encode()) if number else location
            getattr(gl, f"GetUniform{letter}v")(self.name, place, address(element))
        is_matrix = len(shape) == 2
        self.defaults[name] = defaults.swapaxes(1, 2).copy() if is_matrix else defaults
        self.setters[name] = getattr(gl, f"ProgramUniform{'Matrix' * is_matrix}{shape[0]}{letter}v"), location


class GlBindGroup(BindGroup):
    """Bind groups share their program, so each group's calls set every plain uniform, straight from `values`."""

    program: GlProgram

    def __init__(self, program: GlProgram, resources: Mapping[str, Buffer | GpuImage]) -> None:
        gl, self.program, self._resources = program.gl, program, dict(resources)
        self.values = {name: default.copy() for name, default in program.defaults.items()}
        self.calls: Calls = []
        for name, value in self.values.items():
            (setter, location), by_row = program.setters[name], (1,) * (value.ndim == 3)
            self.calls.append((setter, (program.name, location, len(value), *by_row, address(value))))
        for name, resource in resources.items():
            assert isinstance(resource, GlBuffer | GlImage)
            if name in program.units:
                self.calls += resource.to_unit(program.units[name])
            elif name in program.storage:
                self.calls.append((gl.BindBufferBase, (GL.SHADER_STORAGE_BUFFER, program.storage[name], resource.name)))
            elif name in program.blocks:
                binding = _FIRST_OWN_BLOCK + program.blocks[name]
                gl.UniformBlockBinding(program.name, program.blocks[name], binding)
                self.calls.append((gl.BindBufferBase, (GL.UNIFORM_BUFFER, binding, resource.name)))


def _log(get: Callable[..., None], name: int) -> str:
    text = ctypes.create_string_buffer(_LOG_BYTES)
    get(name, _LOG_BYTES, None, text)
    return text.value.decode(errors="replace").strip()


def explained(log: str, lines: Sequence[SourceLine]) -> str:
    """A compiler's log, with each location replaced by the original file and line."""
    result = []
    for message in filter(None, map(str.strip, log.splitlines())):
        place = _LOG_LOCATION.match(message)
        if place is None:
            result.append(message)
        else:
            line = lines[min(max(int(place[2]), 1), len(lines)) - 1]
            severity = f"{place[1].lower()}: " if place[1] else ""
            result.append(f"{line.file}, line {line.number}: {severity}{place[3]}\n    {line.text.strip()}".rstrip())
    return "\n".join(result)

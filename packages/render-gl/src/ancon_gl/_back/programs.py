"""Shader programs, compiled on first use with only the features that are asked for."""

import ctypes
import logging
from collections.abc import Callable, Mapping, Sequence
from weakref import WeakKeyDictionary

from ancon_gl._back import glsl
from ancon_gl._back.uniforms import Interface
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import Resource
from ancon_scene import Shader, ShaderError, SourceLine

Defines = frozenset[str]
NO_DEFINES: Defines = frozenset()
_LOG_BYTES = 16384
_log = logging.getLogger("ancon.render")


class Program(Resource):
    __slots__ = ("interface", "version")

    def __init__(self, gl: Gl, title: str, stages: Mapping[int, Sequence[SourceLine]], defines: Defines) -> None:
        super().__init__(gl, gl.CreateProgram(), "DeleteProgram")
        self.interface: Interface | None = None  # A user's shader has one.
        self.version = 0  # That shader's, when it was last compiled.
        for kind, stage in stages.items():
            lines = glsl.assemble(stage, defines)
            shader = Resource(gl, gl.CreateShader(kind), "DeleteShader")
            gl.ShaderSource(shader.name, 1, ctypes.byref(ctypes.c_char_p(glsl.text(lines).encode())), None)
            gl.CompileShader(shader.name)
            if not gl.ask(gl.GetShaderiv, shader.name, GL.COMPILE_STATUS):
                log = glsl.explained(_info(gl.GetShaderInfoLog, shader.name), lines)
                raise ShaderError(f"The shader {title!r} does not compile:\n{log}")
            gl.AttachShader(self.name, shader.name)
        gl.LinkProgram(self.name)
        if not gl.ask(gl.GetProgramiv, self.name, GL.LINK_STATUS):
            raise ShaderError(
                f"The stages of the shader {title!r} do not link:\n{_info(gl.GetProgramInfoLog, self.name)}"
            )

    def use(self) -> None:
        self.gl.UseProgram(self.name)


def _info(get: Callable[..., None], name: int) -> str:
    text = ctypes.create_string_buffer(_LOG_BYTES)
    get(name, _LOG_BYTES, None, text)
    return text.value.decode(errors="replace").strip()


class Programs:
    def __init__(self, gl: Gl) -> None:
        self._gl = gl
        self._built_in: dict[tuple[str, str, Defines], Program] = {}
        self._custom: WeakKeyDictionary[Shader, dict[tuple[str, Defines], Program]] = WeakKeyDictionary()

    def built_in(self, name: str, defines: Defines = NO_DEFINES, vertex: str = "cover.vert") -> Program:
        """`name` is a .frag or a .comp file."""
        program = self._built_in.get((name, vertex, defines))
        if program is None:
            files = {GL.VERTEX_SHADER: vertex, GL.FRAGMENT_SHADER: name}
            files = {GL.COMPUTE_SHADER: name} if name.endswith(".comp") else files
            stages = {kind: glsl.built_in(file) for kind, file in files.items()}
            program = self._built_in[name, vertex, defines] = Program(self._gl, name, stages, defines)
        return program

    def custom(self, shader: Shader, use: glsl.Use, defines: Defines = NO_DEFINES) -> Program:
        variants = self._custom.setdefault(shader, {})
        program = variants.get((use, defines))
        if program is None or program.version != shader.version:
            try:
                program = variants[use, defines] = self._compile(shader, use, defines)
            except ShaderError as error:
                if program is None:
                    raise
                _log.error("%s\nIts last good version is drawn until it is mended.", error)
            program.version = shader.version
        return program

    def _compile(self, shader: Shader, use: glsl.Use, defines: Defines) -> Program:
        glsl.check_use(shader, use)
        vertex = "standard.vert" if use == "surface" else "cover.vert"
        stages = {GL.VERTEX_SHADER: shader.vertex or glsl.built_in(vertex), GL.FRAGMENT_SHADER: shader.fragment}
        program = Program(self._gl, shader.name, stages, defines)
        program.interface = Interface(self._gl, program.name, shader)
        return program

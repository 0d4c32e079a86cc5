"""Shader programs, compiled on first use with only the features that are asked for."""

import logging
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from ancon_render._back import glsl
from ancon_render._contract import CommandList, Device, Program, Setup
from ancon_render._descriptors import SHARED, PipelineState
from ancon_scene import Shader, ShaderError, SourceLine

Defines = frozenset[str]
NO_DEFINES: Defines = frozenset()
FLAT = PipelineState()
MAX_TEXTURES = 16  # Of a material's own. OpenGL promises 32 units, and the engine may need the rest.
_log = logging.getLogger("ancon.render")


class Programs:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._built_in: dict[tuple[str, str, Defines], Program] = {}
        self._covers: dict[tuple[str, Defines, PipelineState], CommandList] = {}
        # Each with the shader's version when it was last compiled.
        self._custom: WeakKeyDictionary[Shader, dict[tuple[str, Defines], tuple[Program, int]]] = WeakKeyDictionary()

    def built_in(self, name: str, defines: Defines = NO_DEFINES, vertex: str = "cover.vert") -> Program:
        program = self._built_in.get((name, vertex, defines))
        if program is None:
            stages = {"vertex": glsl.built_in(vertex), "fragment": glsl.built_in(name)}
            program = self._built_in[name, vertex, defines] = self._link(name, stages, defines)
        return program

    def has_surface(self, shader: Shader | str, defines: Defines) -> bool:
        """Whether a custom shader, or a fragment stage of the engine's, has been compiled for meshes."""
        if isinstance(shader, str):
            return (shader, "standard.vert", defines) in self._built_in
        return ("surface", defines) in self._custom.get(shader, ())

    def cover(self, name: str, defines: Defines = NO_DEFINES, state: PipelineState = FLAT) -> CommandList:
        """Runs one of the engine's fragment shaders, which reads only what is shared, on every pixel."""
        commands = self._covers.get((name, defines, state))
        if commands is None:
            setup = Setup(self.built_in(name, defines).bind({}), state)
            commands = self._covers[name, defines, state] = self._device.record([(setup, 0, 1)])
        return commands

    def custom(self, shader: Shader, use: glsl.Use, defines: Defines = NO_DEFINES) -> Program:
        variants = self._custom.setdefault(shader, {})
        program, version = variants.get((use, defines), (None, -1))
        if program is None or version != shader.version:
            try:
                program = self._compile(shader, use, defines)
            except ShaderError as error:
                if program is None:
                    raise
                _log.error("%s\nIts last good version is drawn until it is mended.", error)
            variants[use, defines] = program, shader.version
        return program

    def _compile(self, shader: Shader, use: glsl.Use, defines: Defines) -> Program:
        glsl.check_use(shader, use)
        if use == "compute":
            stages = {"compute": shader.fragment}
        else:
            vertex = shader.vertex or glsl.built_in("standard.vert" if use == "surface" else "cover.vert")
            stages = {"vertex": vertex, "fragment": shader.fragment}
        program = self._link(shader.name, stages, defines)
        own = {name: kind for name, kind in program.reads.items() if "sampler" in kind and name not in SHARED}
        own.pop("ancon_blend_shapes", None)
        for name, kind in own.items():
            if kind not in ("sampler2D", "samplerCube"):
                raise ShaderError(f"{shader.name!r} reads {name!r}, a {kind}. Use a sampler2D or a samplerCube.")
        if len(own) > MAX_TEXTURES:
            raise ShaderError(f"{shader.name!r} reads {len(own)} textures; the most is {MAX_TEXTURES}.")
        return program

    def _link(self, title: str, stages: Mapping[str, Sequence[SourceLine]], defines: Defines) -> Program:
        assembled = {kind: glsl.assemble(lines, defines) for kind, lines in stages.items()}
        return self._device.program(title, assembled, points="ANCON_POINTS" in defines)

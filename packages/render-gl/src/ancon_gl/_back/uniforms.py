"""What a user's compiled shader takes, and how a material's values get there."""

import ctypes
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ancon import AnyArray
from ancon_gl._gl.api import Gl
from ancon_gl._gl.enums import GL
from ancon_gl._gl.objects import address
from ancon_scene import Shader, ShaderError

MAX_TEXTURES = 16  # The engine's own start at this unit.
_NUMERIC = re.compile(r"(?:(f)loat|(i)nt|(u)int|(b)ool)|([iub]?)vec([234])|mat([234])")
_NUMBERS = {"f": ("f", np.float32), "i": ("i", np.int32), "b": ("i", np.int32), "u": ("ui", np.uint32)}


class _Numbers(NamedTuple):
    location: int
    setter: str
    defaults: AnyArray  # One entry per element; matrices by row.


class Interface:
    def __init__(self, gl: Gl, program: int, shader: Shader) -> None:
        self.samplers: list[tuple[str, bool]] = []  # By texture unit: the name, and whether it is a cube.
        self.buffers: list[str] = []  # By binding.
        self._gl, self._program, self._title = gl, program, shader.name
        self._numbers: dict[str, _Numbers] = {}
        self._revision = -1
        for name, uniform in shader.uniforms.items():
            if uniform.type == "buffer":
                self._add_buffer(name)
            elif (location := gl.GetUniformLocation(program, name.encode())) < 0:
                continue  # The compiler found that it has no effect.
            elif uniform.type in ("sampler2D", "samplerCube") and not uniform.is_array:
                gl.ProgramUniform1iv(program, location, 1, ctypes.byref(ctypes.c_int(len(self.samplers))))
                self.samplers.append((name, uniform.type == "samplerCube"))
            elif numeric := _NUMERIC.fullmatch(uniform.type):
                self._add_numbers(name, location, numeric.groups())
            elif "sampler" in uniform.type:  # Left on unit 0, it would clash with another, and nothing would be drawn.
                kind = uniform.type + "[]" * uniform.is_array
                raise ShaderError(f"{shader.name!r} reads {name!r}, a {kind}. Use a sampler2D or a samplerCube.")
        if len(self.samplers) > MAX_TEXTURES:
            raise ShaderError(f"{shader.name!r} reads {len(self.samplers)} textures; the most is {MAX_TEXTURES}.")

    def _add_buffer(self, name: str) -> None:
        block = self._gl.GetProgramResourceIndex(self._program, GL.SHADER_STORAGE_BLOCK, name.encode())
        if block != GL.INVALID_INDEX:
            self._gl.ShaderStorageBlockBinding(self._program, block, len(self.buffers))
            self.buffers.append(name)

    def _add_numbers(self, name: str, location: int, parts: tuple[Any, ...]) -> None:
        *letters, length, side = parts
        suffix, dtype = _NUMBERS["".join(filter(None, letters)) or "f"]
        shape = (int(side), int(side)) if side else (int(length or 1),)
        places = [location]
        while (place := self._gl.GetUniformLocation(self._program, f"{name}[{len(places)}]".encode())) >= 0:
            places.append(place)
        defaults: AnyArray = np.zeros((len(places), *shape), dtype)
        for element, place in zip(defaults, places, strict=True):
            getattr(self._gl, f"GetUniform{suffix}v")(self._program, place, address(element))
        setter = f"ProgramUniformMatrix{side}fv" if side else f"ProgramUniform{shape[0]}{suffix}v"
        self._numbers[name] = _Numbers(location, setter, defaults.swapaxes(1, 2).copy() if side else defaults)

    def set(self, values: Mapping[str, Any], revision: int) -> None:
        """Materials share the program, so what this one leaves out goes back to the shader's default."""
        if revision == self._revision:
            return
        for name, (location, setter, defaults) in self._numbers.items():
            data = defaults
            if name in values:
                # Drivers drop the elements that a shader never reads, so a longer array is not an error.
                given = values[name].reshape(-1, *defaults.shape[1:])[: len(defaults)]
                data = given if len(given) == len(defaults) else np.concatenate((given, defaults[len(given) :]))
            by_row = (True,) if data.ndim == 3 else ()
            getattr(self._gl, setter)(self._program, location, len(data), *by_row, data.tobytes())
        self._revision = revision

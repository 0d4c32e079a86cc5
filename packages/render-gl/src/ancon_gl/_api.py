"""One context's OpenGL functions."""

import ctypes
from collections.abc import Callable
from functools import cached_property
from typing import Any

from ancon_gl._enums import GL
from ancon_gl._signatures import SIGNATURES, TYPES
from ancon_scene import DisplayError, GpuInfo

_DEBUG_CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)
_MAX_ERROR_FLAGS = 8
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "basic render driver", "noop")


class Gl:
    """`gl.Enable(...)` calls glEnable. Each function is looked up on first use. Pass arrays by address."""

    def __init__(self, address_of: Callable[[str], int | None]) -> None:
        self.pending_deletes: list[tuple[str, int]] = []  # Objects may be dropped while another context is current.
        self._address_of = address_of
        self._errors: list[str] = []

    def __getattr__(self, name: str) -> Any:
        if name not in SIGNATURES:
            raise AttributeError(name)
        result, _, arguments = SIGNATURES[name].rpartition("=")
        address = self._address_of(f"gl{name}")
        if not address:
            raise DisplayError(f"The driver lacks gl{name}, which OpenGL 4.5 has. Update the graphics driver.")
        # With no declared types, ctypes passes whole numbers as they are, in a third of the time.
        types = () if set(arguments) == {"u"} else (TYPES[letter] for letter in arguments)
        function = ctypes.CFUNCTYPE(TYPES.get(result), *types)(address)
        setattr(self, name, function)
        return function

    @cached_property
    def info(self) -> GpuInfo:
        names = (GL.VENDOR, GL.RENDERER, GL.VERSION)
        vendor, renderer, version = ((self.GetString(name) or b"").decode(errors="replace") for name in names)
        return GpuInfo(vendor, renderer, version, any(word in renderer.lower() for word in _SOFTWARE))

    @cached_property
    def extensions(self) -> frozenset[bytes]:
        return frozenset(self.GetStringi(GL.EXTENSIONS, i) for i in range(self.integer(GL.NUM_EXTENSIONS)))

    def integer(self, name: int) -> int:
        return self.ask(self.GetIntegerv, name)

    @staticmethod
    def ask(function: Callable[..., None], *arguments: int) -> int:
        """Call a function whose last argument receives one integer."""
        answer = ctypes.c_int()
        function(*arguments, ctypes.byref(answer))
        return answer.value

    def delete_pending(self) -> None:
        while self.pending_deletes:
            delete, name = self.pending_deletes.pop()
            if delete in ("DeleteProgram", "DeleteShader"):
                getattr(self, delete)(name)
            else:
                getattr(self, delete)(1, ctypes.byref(ctypes.c_uint(name)))

    def clear_error_flags(self) -> None:
        for _ in range(_MAX_ERROR_FLAGS):  # A lost context reports errors for ever.
            if not self.GetError():
                break

    def watch_errors(self) -> None:
        def on_message(source: int, kind: int, number: int, severity: int, length: int, text: bytes, _: object) -> None:
            compiling = source == GL.DEBUG_SOURCE_SHADER_COMPILER  # Those become a ShaderError.
            if kind in (GL.DEBUG_TYPE_ERROR, GL.DEBUG_TYPE_UNDEFINED_BEHAVIOR) and not compiling:
                errors.append(text.decode(errors="replace"))

        errors = self._errors
        self._callback = _DEBUG_CALLBACK(on_message)
        self.Enable(GL.DEBUG_OUTPUT)
        self.Enable(GL.DEBUG_OUTPUT_SYNCHRONOUS)
        self.DebugMessageCallback(self._callback, None)

    def raise_errors(self) -> None:
        if self._errors:
            text = "; ".join(dict.fromkeys(self._errors))
            self._errors.clear()
            raise DisplayError(f"OpenGL reported: {text}. Unless your own GL calls caused it, please report it.")


class Name:
    """GL's name (its number) for an object. The object is deleted once this is dropped."""

    __slots__ = ("_gl", "_kind", "number")

    def __init__(self, gl: Gl, kind: str, number: int = 0) -> None:
        """`kind` ends its functions' names, as "Buffers" does glGenBuffers, or "Program" glDeleteProgram."""
        self._gl, self._kind, self.number = gl, kind, number
        self.number = number or gl.ask(getattr(gl, f"Gen{kind}"), 1)

    def __del__(self) -> None:
        self._gl.pending_deletes.append((f"Delete{self._kind}", self.number))

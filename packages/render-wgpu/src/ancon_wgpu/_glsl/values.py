"""A typed expression in WGSL, and the function that is being written around it.

An expression's code never has side effects: those go before it as statements. So code can be repeated or dropped.
Constants are folded here, since WGSL makes errors of what GLSL allows in them, such as 1.0 / 0.0.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ancon_wgpu._glsl.datatypes import FLOAT, INT, UINT, Type, converts, vector
from ancon_wgpu._glsl.preprocessor import integer
from ancon_wgpu._glsl.translation import SourceError, Stage, unsupported

DTYPES: dict[str, Any] = {"float": np.float32, "int": np.int32, "uint": np.uint32, "bool": np.bool_}
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+|\d+(?=[fF]))([fF]|lf|LF)?", re.ASCII)
_MAX_VARIABLE_SCALARS = (
    1 << 14
)  # Numbers in one variable. Far more take drivers minutes to compile, or overflow their stack.
_MAX_CODE = 240  # Characters of one expression. naga recurses on nesting, and a long sum would exhaust its stack.


class Value:
    """`constant` is a NumPy array (matrices by column), a list for an array or a struct, or None if it is not known."""

    constant: Any = None
    writable = False

    def __init__(self, type: Type, code: str, constant: Any = None, writable: bool = False) -> None:
        self.type, self.code, self.constant, self.writable = type, code, constant, writable

    def at(self, index: "int | Value") -> "Value":
        """A component, a column or an element."""
        if isinstance(index, int) and self.constant is not None:
            return constant(self.type.element, self.constant[index])
        return Value(self.type.element, f"{self.code}[{subscript(index)}]", None, self.writable)

    def member(self, name: str) -> "Value":
        if self.constant is not None:
            return constant(self.type.members[name], self.constant[list(self.type.members).index(name)])
        return Value(self.type.members[name], f"{self.code}.m_{name}", None, self.writable)

    def parts(self) -> list["Value"]:
        if self.type.kind == "struct":
            return [self.member(name) for name in self.type.members]
        return [self.at(index) for index in range(self.type.length)]

    def scalars(self) -> Iterator["Value"]:
        if self.type.kind == "scalar":
            yield self
        else:
            for part in self.parts():
                yield from part.scalars()

    def store(self, source: "Value") -> str:
        """The statements that assign to it. Unless this is a plain `Value`, they read `source` more than once."""
        return f"{self.code} = {source.code};"

    def store_parts(self, source: "Value") -> str:
        return " ".join(part.store(piece) for part, piece in zip(self.parts(), source.parts(), strict=True))


class Swizzle(Value):
    """WGSL cannot assign to several components at once."""

    _whole: Value
    _indices: list[int]

    def __init__(self, whole: Value, indices: list[int]) -> None:
        writable = whole.writable and len(set(indices)) == len(indices)
        if isinstance(whole, Swizzle):
            indices = [whole._indices[index] for index in indices]
            whole = whole._whole
        code = f"{whole.code}.{''.join('xyzw'[index] for index in indices)}"
        super().__init__(vector(whole.type.base, len(indices)), code, None, writable)
        self._whole, self._indices = whole, indices

    def at(self, index: int | Value) -> Value:
        if isinstance(index, int):
            return self._whole.at(self._indices[index])
        order = constant(vector("int", len(self._indices)), self._indices)
        return self._whole.at(order.at(index))

    def store(self, source: Value) -> str:
        return self.store_parts(source)


def check_size(type: Type) -> None:
    if type.scalars > _MAX_VARIABLE_SCALARS:
        raise unsupported(
            f"a `{type.name}', which is over {_MAX_VARIABLE_SCALARS} numbers,", "Index it in a storage block."
        )


def subscript(index: int | Value) -> str:
    return str(index) if isinstance(index, int) else index.code


def constant(type: Type, data: Any) -> Value:
    if type.base:
        data = np.asarray(data).astype(DTYPES[type.base])
    return Value(type, _literal(type, data), data)


def _literal(type: Type, data: Any) -> str:
    if type.kind == "scalar":
        return _scalar(type.base, data.item())
    if type.base:
        parts = [_scalar(type.base, each) for each in data.ravel().tolist()]
    else:
        types = list(type.members.values()) or [type.element] * type.length
        parts = [_literal(each, part) for each, part in zip(types, data, strict=True)]
    return f"{type.wgsl}({', '.join(parts)})"


def _scalar(base: str, number: float) -> str:
    if base == "bool":
        return "true" if number else "false"
    if not math.isfinite(number):
        return f"g_float({np.float32(number).view(np.uint32)}u)"
    text = f"{number!r}{base[0]}"
    return text if text[0] != "-" else f"i32({number})" if base == "int" else f"({text})"


@lru_cache(maxsize=4096)
def number(token: str) -> Value:
    if (whole := integer(token)) is not None and whole < 1 << 32:
        return constant(UINT if token[-1] in "uU" else INT, np.uint32(whole))
    match = _FLOAT.fullmatch(token)
    if match is None:
        raise SourceError(f"`{token}' is not a 32-bit number")
    if match[2] in ("lf", "LF"):
        raise unsupported(f"the double `{token}'", "Use a float.")
    return constant(FLOAT, float(match[1]))


def cast(value: Value, base: str) -> Value:
    """A scalar or a vector with another base."""
    if value.type.base == base:
        return value
    type = vector(base, value.type.length)
    return Value(type, f"{type.wgsl}({value.code})") if value.constant is None else constant(type, value.constant)


def splat(value: Value, length: int) -> Value:
    if value.type.length == length:
        return value
    type = vector(value.type.base, length)
    return Value(type, f"{type.wgsl}({value.code})", None if value.constant is None else value.constant.repeat(length))


def convert(value: Value, type: Type) -> Value:
    """What GLSL does to a value that is assigned, passed or returned."""
    if value.type is type:
        return value
    if not converts(value.type, type):
        raise SourceError(f"a value of type `{value.type.name}' cannot be used as `{type.name}'")
    return cast(value, type.base)


def no_match(name: str, arguments: list[Value]) -> SourceError:
    return SourceError(f"no matching function for call to `{name}({', '.join(each.type.name for each in arguments)})'")


class Writer:
    """Collects a stage's WGSL. Every name at module scope starts with `g_`, which is how the linker finds uses."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.module = {"g_float": "fn g_float(bits: u32) -> f32 { return bitcast<f32>(bits); }"}
        self.statements: list[str] = []
        self.variables: list[str] = []  # All go at the function's top, so that a switch's cases can share them.
        self.measured: dict[str, int] = {}  # The buffers whose length is asked, with the `slack` of each.
        self.changes = 0  # Counts the statements that may have changed a variable.
        self._names = 0

    @property
    def line(self) -> int:
        raise NotImplementedError

    def emit(self, statement: str) -> None:
        self.statements.append(f"{statement} // {self.line}")

    def cut(self, start: int) -> list[str]:
        """Takes back the statements from `start` on."""
        taken = self.statements[start:]
        del self.statements[start:]
        return taken

    def unique(self, prefix: str, name: str = "") -> str:
        self._names += 1
        return f"{prefix}{self._names}_{name}"

    def variable(self, type: Type, name: str = "") -> Value:
        code = self.unique("v", name)
        self.variables.append(f"var {code}: {type.wgsl}; // {self.line}")
        return Value(type, code, None, True)

    def let(self, value: Value) -> Value:
        """Bind its current value to a name."""
        if value.constant is not None:
            return value
        code = self.unique("t")
        self.emit(f"let {code} = {value.code};")
        return Value(value.type, code)

    def named(self, value: Value) -> Value:
        """Give a value a name, if it has none, because its code will be repeated."""
        return value if value.code.isidentifier() else self.let(value)

    def short(self, value: Value) -> Value:
        return value if len(value.code) < _MAX_CODE else self.let(value)

    def hidden(self, value: Value) -> Value:
        """Put a constant in a variable, so that WGSL does not evaluate it at compile time and reject it."""
        variable = self.variable(value.type)
        self.emit(variable.store(value))
        return variable

    def length_of(self, array: str, stride: int, least_bytes: int) -> Value:
        """The length of the array that ends a buffer. The buffer's type needs `least_bytes`."""
        spare = -(-least_bytes // stride)
        self.measured[array.partition(".")[0]] = spare * stride
        return Value(INT, f"max(i32(arrayLength(&{array})) - {spare}, 0)")

    def assign(self, target: Value, source: Value) -> None:
        if not target.writable:
            raise SourceError("this cannot be assigned to: it is read-only, or not a variable")
        source = convert(source, target.type)
        self.changes += 1
        self.emit(target.store(source if type(target) is Value else self.let(source)))

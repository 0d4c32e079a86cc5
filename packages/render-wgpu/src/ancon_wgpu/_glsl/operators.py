"""GLSL's operators and constructors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ancon_wgpu._glsl.datatypes import BOOL, FLOAT, Type, array, common_base, converts, matrix, vector
from ancon_wgpu._glsl.translation import SourceError
from ancon_wgpu._glsl.values import Swizzle, Value, Writer, cast, constant, convert, no_match, number, splat

_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / b if a.dtype == np.float32 else np.where(b, np.trunc(a / b), 0).astype(np.int64),
    "%": np.fmod,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "<<": lambda a, b: a << (b & 31).astype(a.dtype),
    ">>": lambda a, b: a >> (b & 31).astype(a.dtype),
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_INTEGERS = ("int", "uint")
_COMPONENTS = ("xyzw", "rgba", "stpq")


def unary(symbol: str, value: Value) -> Value:
    type = value.type
    if symbol == "!" and type is BOOL:
        return Value(type, f"(!{value.code})") if value.constant is None else constant(type, ~value.constant)
    if symbol == "~" and type.base in _INTEGERS:
        return Value(type, f"(~{value.code})") if value.constant is None else constant(type, ~value.constant)
    if symbol in "!~" or type.base in ("", "bool"):
        raise SourceError(f"`{symbol}' does not work on `{type.name}'")
    if symbol == "+":
        return Value(type, value.code, value.constant)
    if value.constant is not None:
        return constant(type, -value.constant)
    if type.kind == "matrix":
        return Value(type, f"({value.code} * -1.0f)")
    return Value(type, f"({'0u ' * (type.base == 'uint')}-{value.code})")


def binary(writer: Writer, symbol: str, left: Value, right: Value) -> Value:
    """Any but `&&` and `||`."""
    a, b = left.type, right.type
    base = a.base if symbol in ("<<", ">>") and b.base in _INTEGERS else common_base([a, b])
    fits = a.simple and b.simple and (a.length == b.length or 1 in (a.length, b.length))
    fits &= symbol not in ("<<", ">>") or a.length >= b.length
    if symbol in ("==", "!=") or (symbol == "^^" and a is b is BOOL):
        if (converts(a, b) or converts(b, a)) and a.kind not in ("void", "sampler"):
            type = b if converts(a, b) else a
            same = _equal(writer, convert(left, type), convert(right, type))
            return same if symbol == "==" else unary("!", same)
    elif base in ("", "bool") or symbol == "^^":
        pass
    elif symbol in ("<", ">", "<=", ">="):
        if a.kind == b.kind == "scalar":
            return _apply(symbol, BOOL, cast(left, base), cast(right, base))
    elif symbol in ("+", "-", "*", "/") and "matrix" in (a.kind, b.kind):
        if result := _with_matrix(writer, symbol, cast(left, base), cast(right, base)):
            return result
    elif fits and (symbol in ("+", "-", "*", "/") or base in _INTEGERS):
        return _componentwise(writer, symbol, vector(base, max(a.length, b.length)), left, right)
    raise SourceError(f"`{symbol}' does not work on `{a.name}' and `{b.name}'")


def _apply(symbol: str, type: Type, left: Value, right: Value) -> Value:
    if left.constant is None or right.constant is None:
        return Value(type, f"({left.code} {symbol} {right.code})")
    return constant(type, _FOLDS[symbol](left.constant, right.constant))


def _componentwise(writer: Writer, symbol: str, type: Type, left: Value, right: Value) -> Value:
    shift = symbol in ("<<", ">>")
    left, right = cast(left, type.base), cast(right, "uint" if shift else type.base)
    if type.base != "float":
        left, right = splat(left, type.length), splat(right, type.length)
    if left.constant is None and right.constant is not None:
        if shift:
            right = constant(right.type, right.constant & 31)
        elif symbol in ("/", "%") and not right.constant.all():
            right = writer.hidden(right)
    if symbol == "%" and type.base == "int" and (left.constant is None or right.constant is None):
        # GLSL leaves negative operands undefined. Khronos's compiler gives the divisor's sign, and so does Mesa for a
        # power of two, as in a checkerboard. WGSL gives the dividend's.
        divisor = writer.named(right).code
        rest, zero = writer.let(Value(type, f"({left.code} % {divisor})")).code, f"{type.wgsl}()"
        return Value(type, f"select({rest}, {rest} + {divisor}, ({rest} != {zero}) & (({rest} ^ {divisor}) < {zero}))")
    return _apply(symbol, type, left, right)


def _with_matrix(writer: Writer, symbol: str, left: Value, right: Value) -> Value | None:
    a, b = left.type, right.type
    if symbol == "*" and FLOAT not in (a, b):
        if a.length != (b.element if b.kind == "matrix" else b).length:
            return None
        if a.kind == "vector":
            type = vector("float", b.length)
        else:
            type = a.element if b.kind == "vector" else matrix(b.length, a.element.length)
        if left.constant is None or right.constant is None:
            return Value(type, f"({left.code} * {right.code})")
        return constant(type, right.constant @ left.constant)
    if a is not b and FLOAT not in (a, b):
        return None
    type = b if a is FLOAT else a
    if symbol == "*" or (a is b and symbol != "/"):
        return _apply(symbol, type, left, right)
    sides = [[side] * type.length if side.type is FLOAT else side.parts() for side in map(writer.named, (left, right))]
    return _join(type, [binary(writer, symbol, *pair) for pair in zip(*sides, strict=True)])


def _equal(writer: Writer, left: Value, right: Value) -> Value:
    if left.type.simple:
        same = _apply("==", vector("bool", left.type.length), left, right)
        if same.constant is not None:
            return constant(BOOL, same.constant.all())
        return same if same.type is BOOL else Value(BOOL, f"all({same.code})")
    result = constant(BOOL, True)
    for pair in zip(writer.named(left).parts(), writer.named(right).parts(), strict=True):
        result = writer.short(_apply("&", BOOL, result, _equal(writer, *pair)))
    return result


def swizzle(value: Value, letters: str) -> Value:
    type = value.type
    indices = next(([s.index(each) for each in letters] for s in _COMPONENTS if set(letters) <= set(s)), [])
    if not type.simple or not 0 < len(indices) <= 4 or max(indices) >= type.length:
        raise SourceError(f"`{type.name}' has no member `{letters}'")
    if type.kind == "scalar":
        return splat(value, len(indices))
    if len(indices) == 1:
        return value.at(indices[0])
    if value.constant is not None:
        return constant(vector(type.base, len(indices)), value.constant[indices])
    return Swizzle(value, indices)


def construct(writer: Writer, type: Type, arguments: list[Value]) -> Value:
    if type.kind == "array" and not type.length and arguments:
        type = array(type.element if type.element.length else arguments[0].type, len(arguments))
    if type.kind in ("array", "struct"):
        types = list(type.members.values()) or [type.element] * len(arguments)
        if not arguments or len(arguments) != (len(type.members) or type.length):
            raise no_match(type.name, arguments)
        return _join(type, [convert(*pair) for pair in zip(arguments, types, strict=True)])
    if not (type.base and arguments and all(each.type.base for each in arguments)):
        raise no_match(type.name, arguments)
    first = arguments[0]
    if len(arguments) == 1 and type.kind == "matrix" and first.type.kind != "vector":
        return _resize(type, writer.named(cast(first, "float")))
    if len(arguments) == 1 and first.type.kind == "scalar":
        value = splat(cast(first, type.base), type.length)
        return Value(type, value.code, value.constant)
    total = sum(each.type.scalars for each in arguments)
    if not total - arguments[-1].type.scalars < type.scalars <= total:
        raise SourceError(f"`{type.name}' takes {type.scalars} components, and not {total}")
    whole_columns = type.kind == "matrix" and all(each.type.scalars == type.element.length for each in arguments)
    if total > type.scalars or not all(each.type.simple for each in arguments) or not (type.simple or whole_columns):
        arguments = [scalar for each in arguments for scalar in writer.named(each).scalars()][: type.scalars]
    return _join(type, [cast(each, type.base) for each in arguments])


def _resize(type: Type, source: Value) -> Value:
    """A matrix from a scalar, or from a matrix of any size."""
    zero, diagonal = number("0.0"), source if source.type is FLOAT else number("1.0")
    columns, rows = (0, 0) if source.type is FLOAT else (source.type.length, source.type.element.length)
    cells = [
        source.at(column).at(row) if column < columns and row < rows else diagonal if column == row else zero
        for column in range(type.length)
        for row in range(type.element.length)
    ]
    return _join(type, cells)


def _join(type: Type, parts: list[Value]) -> Value:
    data: Any = [part.constant for part in parts]
    if any(each is None for each in data):
        data = None
    elif type.base:
        shape = (type.length, -1) if type.kind == "matrix" else (-1,) * (type.kind == "vector")
        data = np.concatenate(data, axis=None).reshape(shape)
    return Value(type, f"{type.wgsl}({', '.join(part.code for part in parts)})", data)

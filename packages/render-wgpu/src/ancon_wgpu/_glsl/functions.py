"""GLSL's built-in functions on numbers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ancon_wgpu._glsl.datatypes import FLOAT, INT, TYPES, Type, common_base, converts, matrix, vector
from ancon_wgpu._glsl.memory import Stored
from ancon_wgpu._glsl.operators import binary, construct
from ancon_wgpu._glsl.translation import SourceError, unsupported
from ancon_wgpu._glsl.values import Value, Writer, cast, constant, convert, splat

_BASES = {"f": "float", "i": "int", "u": "uint", "b": "bool"}
ATOMICS = {f"atomic{name}" for name in ("Add", "Min", "Max", "And", "Or", "Xor", "Exchange", "CompSwap")}
_BARRIERS = {
    "barrier": "storageBarrier(); workgroupBarrier();",
    # WGSL's only fences are also barriers. GLSL's fences order nothing between invocations until they reach
    # `barrier()`.
    **dict.fromkeys(("memoryBarrier", "memoryBarrierShared", "memoryBarrierBuffer", "groupMemoryBarrier"), ""),
    **dict.fromkeys(("memoryBarrierImage", "memoryBarrierAtomicCounter"), ""),
}


class _Signature(NamedTuple):
    """One generic signature.

    A parameter or a result is a type's name, or a letter:
    T is the generic type. V is the same, where WGSL has only its vectors, and W where GLSL has only those.
    S is T or its scalar. F, I, U and B are those bases with T's length.
    The template takes the arguments by number, {R} for the result's type and {U} for that of U.
    """

    bases: str  # The letters of the bases that T can have.
    parameters: list[str]
    result: str
    template: str
    fold: Callable[..., Any] | None


_SIGNATURES: dict[str, list[_Signature]] = {}


def _add(name: str, signature: str, template: str = "", fold: Callable[..., Any] | None = None) -> None:
    """`signature` is the bases, the result and the parameters. `template` may be only WGSL's name for it."""
    bases, result, *parameters = signature.split()
    if "{" not in template:
        template = f"{template or name}({', '.join(f'{{{index}}}' for index in range(len(parameters)))})"
    _SIGNATURES.setdefault(name, []).append(_Signature(bases, parameters, result, template, fold))


def _smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _add_packing(glsl: str, wgsl: str, dtype: Any) -> None:
    """Add a pack and an unpack function, with constant folding. Lavapipe 22.3 folds them wrongly itself."""
    scale = 0 if dtype is np.float16 else np.iinfo(dtype).max

    def pack(x: Any) -> Any:
        x = np.round(np.clip(x, -1 if "Snorm" in glsl else 0, 1) * scale) if scale else x
        return x.astype(dtype).view(np.uint32)[0]

    def unpack(bits: Any) -> Any:
        x = bits.reshape(1).view(dtype)
        return np.maximum(x / scale, -1) if scale else x

    _add(f"pack{glsl}", f"f uint vec{wgsl[0]}", f"pack{wgsl}", pack)
    _add(f"unpack{glsl}", f"f vec{wgsl[0]} uint", f"unpack{wgsl}", unpack)


def _define() -> None:
    for name in ("radians", "degrees", "sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "exp2", "log2"):
        _add(name, "f T T", fold=getattr(np, name))
    for name in ("sqrt", "floor", "ceil", "trunc", "round"):
        _add(name, "f T T", fold=getattr(np, name))
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
        _add(f"a{name}", "f T T", fold=getattr(np, f"arc{name}"))
    _add("atan", "f T T T", "atan2", np.arctan2)
    _add("pow", "f T T T", fold=np.power)
    _add("inversesqrt", "f T T", "inverseSqrt", lambda x: 1 / np.sqrt(x))
    _add("roundEven", "f T T", "round", np.round)
    _add("fract", "f T T", fold=lambda x: x - np.floor(x))
    _add("abs", "if T T", fold=np.abs)
    _add("sign", "if T T", fold=np.sign)
    _add("mod", "f T T S", "({0} - {1} * floor({0} / {1}))", lambda x, y: x - y * np.floor(x / y))
    _add("min", "iuf T T S", fold=np.minimum)
    _add("max", "iuf T T S", fold=np.maximum)
    _add("clamp", "iuf T T S S", "min(max({0}, {1}), {2})", lambda x, low, high: np.minimum(np.maximum(x, low), high))
    _add("mix", "f T T T S", fold=lambda x, y, t: x * (1 - t) + y * t)
    _add("mix", "iufb T T T B", "select", lambda x, y, t: np.where(t, y, x))
    _add("step", "f T S T", fold=np.less_equal)
    # Shaders often give its edges in falling order, which Metal's own function does not allow.
    _add("smoothstep", "f T S S T", "g_ease_{name}(({2} - {0}) / ({1} - {0}))", _smoothstep)
    _add("fma", "f T T T T", fold=lambda a, b, c: a * b + c)
    _add("ldexp", "f T T I", fold=np.ldexp)
    _add("isnan", "f B T", "((bitcast<{U}>({0}) & {U}(0x7fffffffu)) > {U}(0x7f800000u))", np.isnan)
    _add("isinf", "f B T", "((bitcast<{U}>({0}) & {U}(0x7fffffffu)) == {U}(0x7f800000u))", np.isinf)
    _add("floatBitsToInt", "f I T", "bitcast<{R}>({0})", lambda x: x.view(np.int32))
    _add("floatBitsToUint", "f U T", "bitcast<{R}>({0})", lambda x: x.view(np.uint32))
    _add("intBitsToFloat", "i F T", "bitcast<{R}>({0})", lambda x: x.view(np.float32))
    _add("uintBitsToFloat", "u F T", "bitcast<{R}>({0})", lambda x: x.view(np.float32))
    _add_packing("Half2x16", "2x16float", np.float16)
    for shape, signed, unsigned in (("2x16", np.int16, np.uint16), ("4x8", np.int8, np.uint8)):
        _add_packing(f"Snorm{shape}", f"{shape}snorm", signed)
        _add_packing(f"Unorm{shape}", f"{shape}unorm", unsigned)
    _add("length", "f float T", fold=lambda x: np.sqrt(np.sum(x * x)))
    _add("distance", "f float T T", fold=lambda x, y: np.sqrt(np.sum((x - y) ** 2)))
    _add("dot", "f float V V", fold=np.dot)
    _add("cross", "f vec3 vec3 vec3", fold=np.cross)
    _add("normalize", "f V V", fold=lambda x: x / np.sqrt(np.sum(x * x)))
    _add("faceforward", "f V V V V", "faceForward", lambda n, i, reference: n if np.dot(reference, i) < 0 else -n)
    _add("reflect", "f V V V", fold=lambda i, n: i - 2 * np.dot(n, i) * n)
    _add("refract", "f V V V float")
    for name, symbol, fold in (
        ("lessThan", "<", np.less),
        ("lessThanEqual", "<=", np.less_equal),
        ("greaterThan", ">", np.greater),
        ("greaterThanEqual", ">=", np.greater_equal),
        ("equal", "==", np.equal),
        ("notEqual", "!=", np.not_equal),
    ):
        _add(name, f"iuf{'b' * (symbol in ('==', '!='))} B W W", f"({{0}} {symbol} {{1}})", fold)
    _add("any", "b bool W", fold=np.any)
    _add("all", "b bool W", fold=np.all)
    _add("not", "b T W", "(!{0})", np.logical_not)
    _add("bitfieldExtract", "iu T T int int", "extractBits({0}, u32({1}), u32({2}))")
    _add("bitfieldInsert", "iu T T T int int", "insertBits({0}, {1}, u32({2}), u32({3}))")
    _add("bitfieldReverse", "iu T T", "reverseBits")
    for glsl, wgsl, count in (  # Arrays are sized with these.
        ("bitCount", "countOneBits", lambda x: (x & 0xFFFFFFFF).bit_count()),
        ("findLSB", "firstTrailingBit", lambda x: (x & -x).bit_length() - 1),
        ("findMSB", "firstLeadingBit", lambda x: max(x, ~x).bit_length() - 1),
    ):
        _add(glsl, "iu I T", f"{{R}}({wgsl}({{0}}))", np.frompyfunc(count, 1, 1))
    for glsl, wgsl in (("dFdx", "dpdx"), ("dFdy", "dpdy"), ("fwidth", "fwidth")):
        for grain in ("", "Fine", "Coarse"):
            _add(glsl + grain, "f T T", wgsl + grain, np.zeros_like)


_define()
NAMES = {*_SIGNATURES, *ATOMICS, *_BARRIERS, "transpose", "determinant", "matrixCompMult", "outerProduct"}


def call(writer: Writer, name: str, arguments: list[Value]) -> Value | None:
    """Translate a call, or return None if no signature of the function takes these arguments."""
    if name in _SIGNATURES:
        if name.startswith(("dFd", "fwidth")) and writer.stage != "fragment":
            raise SourceError(f"`{name}' works only in a fragment stage")
        for form in _SIGNATURES[name]:
            if len(form.parameters) == len(arguments) and (result := _apply(writer, form, arguments)):
                return result
        return None
    if name in ATOMICS:
        return _atomic(writer, name, arguments)
    if name in _BARRIERS:
        if name == "barrier" and writer.stage != "compute":
            raise SourceError("`barrier' works only in a compute stage")
        writer.emit(_BARRIERS[name])
        return Value(TYPES["void"], "")
    return _on_matrices(writer, name, arguments)


def _apply(writer: Writer, form: _Signature, arguments: list[Value]) -> Value | None:
    generic = [value.type for letter, value in zip(form.parameters, arguments, strict=True) if letter in "TVWS"]
    base, length = common_base(generic or [FLOAT]), max((each.length for each in generic), default=1)
    if not all(value.type.simple for value in arguments) or not base or (length == 1 and "W" in form.parameters):
        return None
    if base[0] not in form.bases:
        base = _BASES[form.bases[-1]]

    def resolve(letter: str) -> Type:
        return TYPES.get(letter) or vector(_BASES.get(letter.lower(), base), length)

    values = []
    for letter, given in zip(form.parameters, arguments, strict=True):
        type = resolve(letter)
        if not converts(given.type, vector(base, 1) if letter == "S" and given.type.length == 1 else type):
            return None
        values.append(splat(cast(given, type.base), type.length))
    result = resolve(form.result)
    if all(value.constant is not None for value in values):
        if form.fold:
            return constant(result, form.fold(*(value.constant for value in values)))
        values[0] = writer.hidden(values[0])
    return Value(result, _code(writer, form, values, result, length))


def _code(writer: Writer, form: _Signature, values: list[Value], result: Type, length: int) -> str:
    template = form.template
    codes = [(writer.named(v) if template.count(f"{{{i}}}") > 1 else v).code for i, v in enumerate(values)]
    if "g_ease" in template:
        if values[0].constant is not None and values[1].constant is not None:
            span = binary(writer, "-", values[1], values[0])
            template = template.replace("({1} - {0})", (span if span.constant.all() else writer.hidden(span)).code)
        name, wgsl = f"g_ease_{result.name}", result.wgsl
        writer.module[name] = f"fn {name}(x: {wgsl}) -> {wgsl} {{ let t = saturate(x); return t * t * (3 - 2 * t); }}"
    if length == 1 and "V" in form.parameters:
        codes = [f"vec2f({c}, 0)" if letter == "V" else c for letter, c in zip(form.parameters, codes, strict=True)]
        template += ".x" * (form.result == "V")
    return template.format(*codes, R=result.wgsl, U=vector("uint", length).wgsl, name=result.name)


def _on_matrices(writer: Writer, name: str, arguments: list[Value]) -> Value | None:
    kinds = [each.type.kind for each in arguments]
    if name == "outerProduct" and kinds == ["vector"] * 2 and "bool" not in (each.type.base for each in arguments):
        column, row = (writer.named(cast(each, "float")) for each in arguments)
        columns = [binary(writer, "*", column, factor) for factor in row.parts()]
        return construct(writer, matrix(row.type.length, column.type.length), columns)
    if name == "matrixCompMult" and kinds == ["matrix"] * 2 and arguments[0].type is arguments[1].type:
        pairs = zip(*(writer.named(each).parts() for each in arguments), strict=True)
        return construct(writer, arguments[0].type, [binary(writer, "*", *pair) for pair in pairs])
    if name not in ("transpose", "determinant") or kinds != ["matrix"]:
        return None
    value = arguments[0]
    transposed = matrix(value.type.element.length, value.type.length)
    if name == "transpose":
        return (
            Value(transposed, f"transpose({value.code})")
            if value.constant is None
            else constant(transposed, value.constant.T)
        )
    if transposed is not value.type:
        return None
    if value.constant is None:
        return Value(FLOAT, f"determinant({value.code})")
    return constant(FLOAT, np.linalg.det(value.constant))


def _atomic(writer: Writer, name: str, arguments: list[Value]) -> Value | None:
    if len(arguments) != 2 + (name == "atomicCompSwap"):
        return None
    target = arguments[0]
    if not isinstance(target, Stored) or not target.writable or target.type not in (INT, TYPES["uint"]):
        raise SourceError(f"`{name}' needs an int or a uint in a storage block or in shared memory")
    if not target.atomic:
        raise unsupported(f"`{name}' on a vector's component", "Use an array.")
    target.memory.written = True
    codes = [writer.let(convert(each, target.type)).code for each in arguments[1:]]
    if name != "atomicCompSwap":
        return writer.let(Value(target.type, f"{name}(&{target.reference}, {codes[0]})"))
    old = writer.variable(target.type)  # WGSL's compare-exchange may fail spuriously, and is then retried.
    writer.emit(
        f"loop {{ let r = atomicCompareExchangeWeak(&{target.reference}, {codes[0]}, {codes[1]}); "
        f"{old.code} = r.old_value; if r.exchanged || r.old_value != {codes[0]} {{ break; }} }}"
    )
    return writer.let(old)

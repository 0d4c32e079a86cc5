"""Encodes values by their annotations. The bytes name no type, so they can only decode to the expected one."""

import dataclasses
import typing
from collections.abc import Callable, Sequence
from enum import Enum, Flag
from functools import reduce
from operator import or_
from struct import Struct
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Protocol, Union

from pyglm import glm

from ancon import ArgumentError, Component, Entity, check
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import MAX_DEPTH, MAX_ITEMS
from ancon_net._wire.buffer import DOUBLE, Reader, write_varint

_VECTORS: dict[Any, Callable[[object, str], Any]] = {
    glm.vec2: check.vec2,
    glm.vec3: check.vec3,
    glm.vec4: check.vec4,
    glm.quat: check.quat,
}


@dataclasses.dataclass(frozen=True)
class Range:
    """In `Annotated[float, Range(-1, 1)]`: bounds a number, each part of a vector, or the length of text or a list."""

    least: float
    """The lowest that is allowed."""
    most: float
    """The highest that is allowed."""

    def __post_init__(self) -> None:
        check.number(self.most, "The top of a Range", least=check.number(self.least, "The bottom of a Range"))


class References(Protocol):
    """How entities cross the wire."""

    def id_of(self, entity: Entity) -> int: ...

    def entity_of(self, network_id: int, *, optional: bool) -> Entity | None: ...


class Codec(NamedTuple):
    write: Callable[[bytearray, Any, Any], None]  # Each also takes the `References`.
    read: Callable[[Reader, Any], Any]

    def encode(self, value: object, references: References | None = None) -> bytes:
        """Raises `ArgumentError` for a value that does not fit the annotation."""
        out = bytearray()
        self.write(out, value, references)
        return bytes(out)

    def decode(self, data: bytes, references: References | None = None, at: int = 0) -> Any:
        reader = Reader(data, at)
        value = self.read(reader, references)
        reader.end()
        return value


def codec_for(annotation: Any, what: str, depth: int = 0) -> Codec:
    """`what` names the field or the argument in errors."""
    if depth > MAX_DEPTH:
        raise NetError(f"{what} nests more than {MAX_DEPTH} deep, or holds itself, so it cannot be sent. Flatten it.")
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)

    def part(annotation: Any, what: str = what) -> Codec:
        return codec_for(annotation, what, depth + 1)

    if origin is Annotated:
        codec = codec_for(inner[0], what, depth)
        for bounds in inner[1:]:
            codec = _bounded(codec, bounds, what) if isinstance(bounds, Range) else codec
        return codec
    if origin in (Union, UnionType) and len(inner) == 2 and NoneType in inner:
        other = inner[inner[0] is NoneType]
        return _entity(what, optional=True) if other is Entity else _optional(part(other))
    if origin is Literal:
        return _choice(inner, what)
    if inner and (origin is list or (origin is tuple and inner[-1] is ...)):
        return _sequence(part(inner[0]), origin, what)
    if origin is tuple and inner:
        return record([part(one) for one in inner], what)
    if origin is dict and inner:
        return _mapping(_sequence(record([part(one) for one in inner], what), list, what), what)
    if origin is None and isinstance(annotation, type):
        if simple := _simple(annotation, what):
            return simple
        if names := _field_names(annotation):
            hints = typing.get_type_hints(annotation, include_extras=True)
            parts = [part(hints.get(name), f"{what}.{name}") for name in names]
            if issubclass(annotation, tuple):  # A named tuple has no constructor of its own to run.
                return record(parts, what, annotation)
            return _instance(annotation, names, record(parts, what), what)
    raise NetError(
        f"{what} is annotated as {annotation!r}, which cannot be sent. Use bool, int, float, str, bytes, a vector, "
        "quat, an enum, Literal or Entity; or a list, tuple, dict, dataclass or `X | None` of those, such as list[int]."
    )


def _simple(cls: type, what: str) -> Codec | None:
    if cls is bool:
        return Codec(lambda out, value, _: out.append(check.flag(value, what)), lambda r, _: bool(r.below(2, what)))
    if cls is int:
        return _integer(what)
    if cls is float:
        return Codec(
            lambda out, value, _: out.extend(DOUBLE.pack(check.number(value, what))),
            lambda reader, _: reader.double(),
        )
    if cls is bytes:
        return _bytes(what)
    if cls is str:
        return _converted(_bytes(what), lambda text: _utf8(text, what), bytes.decode, what)
    if cls in _VECTORS:
        return _vector(cls, what)
    if issubclass(cls, Flag):
        return _flags(cls, what)
    if issubclass(cls, Enum):
        return _choice(list(cls), what)
    return _entity(what, optional=False) if cls is Entity else None


def _field_names(cls: type) -> Sequence[str]:
    if issubclass(cls, Component):
        return ()
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.init]
    return getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()


def _integer(what: str) -> Codec:
    def write(out: bytearray, value: Any, _: object) -> None:
        if type(value) is not int or not -(2**63) <= value < 2**63:
            value = check.integer(value, what, least=-(2**63), most=2**63 - 1)
        write_varint(out, value << 1 if value >= 0 else ~value << 1 | 1)

    def read(reader: Reader, _: object) -> int:
        if (folded := reader.varint()) >> 64:
            raise ProtocolError(f"{what} does not fit in 64 bits.")
        return ~(folded >> 1) if folded & 1 else folded >> 1

    return Codec(write, read)


def _flags(cls: type[Flag], what: str) -> Codec:
    """A codec that rejects unknown bits. An `IntFlag` would accept any number, and cache each new one for ever."""
    known = reduce(or_, [member.value for member in cls.__members__.values()], 0)

    def checked(bits: int) -> int:
        if bits & ~known:
            raise ArgumentError(f"{what} is {bits}, which has bits that {cls.__name__} does not name.")
        return bits

    return _converted(
        _integer(what),
        lambda flags: checked(check.instance(flags, what, cls).value),
        lambda bits: cls(checked(bits)),
        what,
    )


def _bytes(what: str) -> Codec:
    def write(out: bytearray, value: Any, _: object) -> None:
        write_varint(out, len(check.instance(value, what, bytes)))
        out += value

    return Codec(write, lambda reader, _: reader.take(reader.varint()))


def _utf8(text: Any, what: str) -> bytes:
    try:
        return check.instance(text, what, str).encode()
    except UnicodeEncodeError:
        raise ArgumentError(f"{what} holds half of a surrogate pair, which cannot be sent: {text!r:.60}.") from None


def _vector(cls: Any, what: str) -> Codec:
    layout, convert = Struct(f"<{len(cls())}f"), _VECTORS[cls]

    def read(reader: Reader, _: object) -> Any:
        value = cls(*reader.floats(layout))
        if cls is glm.quat and abs(glm.length(value) - 1) > 1e-3:
            raise ProtocolError(f"{what} is not a rotation.")
        return value

    return Codec(lambda out, value, _: out.extend(layout.pack(*convert(value, what))), read)


def _choice(options: Sequence[Any], what: str) -> Codec:
    def write(out: bytearray, value: Any, _: object) -> None:
        if value not in options:
            raise ArgumentError(f"{what} must be one of {', '.join(map(repr, options)):.200}, not {value!r:.60}.")
        write_varint(out, options.index(value))

    return Codec(write, lambda reader, _: options[reader.below(len(options), what)])


def _entity(what: str, *, optional: bool) -> Codec:
    def write(out: bytearray, value: Any, references: References) -> None:
        write_varint(out, 0 if value is None and optional else references.id_of(check.instance(value, what, Entity)))

    return Codec(write, lambda reader, references: references.entity_of(reader.varint(), optional=optional))


def _optional(inner: Codec) -> Codec:
    def write(out: bytearray, value: Any, references: object) -> None:
        out.append(value is not None)
        if value is not None:
            inner.write(out, value, references)

    return Codec(
        write, lambda reader, references: inner.read(reader, references) if reader.below(2, "A flag") else None
    )


def _sequence(item: Codec, make: Any, what: str) -> Codec:
    def write(out: bytearray, values: Any, references: object) -> None:
        if not isinstance(values, list | tuple):
            raise ArgumentError(f"{what} must be a {make.__name__}, not {values!r:.60}.")
        if len(values) > MAX_ITEMS:
            raise ArgumentError(f"{what} has {len(values):,} items, and the limit is {MAX_ITEMS:,}. Send it in parts.")
        write_varint(out, len(values))
        for value in values:
            item.write(out, value, references)

    def read(reader: Reader, references: object) -> Any:
        # Every item takes at least a byte, so a false count fails at the end of the message.
        return make([item.read(reader, references) for _ in range(reader.below(MAX_ITEMS + 1, "A list's length"))])

    return Codec(write, read)


def record(parts: Sequence[Codec], what: str, cls: Any = tuple) -> Codec:
    """A tuple of fixed length."""

    def write(out: bytearray, values: Any, references: object) -> None:
        if not isinstance(values, list | tuple) or len(values) != len(parts):
            raise ArgumentError(f"{what} must be a tuple of {len(parts)} values, not {values!r:.60}.")
        for part, value in zip(parts, values, strict=True):
            part.write(out, value, references)

    reads = [part.read for part in parts]
    return Codec(write, lambda reader, references: tuple.__new__(cls, [read(reader, references) for read in reads]))


def _mapping(pairs: Codec, what: str) -> Codec:
    return _converted(pairs, lambda value: list(check.instance(value, what, dict).items()), dict, what)


def _instance(cls: Any, names: Sequence[str], fields: Codec, what: str) -> Codec:
    def take_apart(value: object) -> list[Any]:
        check.instance(value, what, cls)
        return [getattr(value, name) for name in names]

    return _converted(fields, take_apart, lambda values: cls(**dict(zip(names, values, strict=True))), what)


def _converted(inner: Codec, to_wire: Callable[[Any], Any], from_wire: Callable[[Any], Any], what: str) -> Codec:
    def read(reader: Reader, references: object) -> Any:
        value = inner.read(reader, references)
        try:
            return from_wire(value)
        except Exception as error:  # A dataclass may check itself in any way.
            raise ProtocolError(f"{what} is refused by its type ({type(error).__name__}).") from error

    return Codec(lambda out, value, references: inner.write(out, to_wire(value), references), read)


def _bounded(inner: Codec, bounds: Range, what: str) -> Codec:
    def read(reader: Reader, references: object) -> Any:
        if not _within(value := inner.read(reader, references), bounds):
            raise ProtocolError(f"{what} is outside its range of {bounds.least} to {bounds.most}.")
        return value

    def write(out: bytearray, value: Any, references: object) -> None:
        start = len(out)
        inner.write(out, value, references)
        # As it will arrive: a tuple may have been given for a vector, whose parts are rounded on the way.
        plain = type(value) in (int, float, str, bytes) or type(value) in _VECTORS
        if not _within(value if plain else inner.decode(bytes(out[start:]), _Unresolved()), bounds):
            raise ArgumentError(f"{what} must be within {bounds.least} to {bounds.most}, not {value!r:.60}. Clamp it.")

    return Codec(write, read)


class _Unresolved:
    def id_of(self, entity: Entity) -> int:
        return 0

    def entity_of(self, network_id: int, *, optional: bool) -> None:
        return None


def _within(value: Any, bounds: Range) -> bool:
    if type(value) in _VECTORS:
        low, high = glm.vec2(bounds.least, bounds.most)  # Rounded as the parts are.
        return bool(low <= min(value) and max(value) <= high)
    if value is None:
        return True
    return bool(bounds.least <= (value if isinstance(value, int | float) else len(value)) <= bounds.most)

"""Uniform blocks, filled by the names of their members. The GLSL that declares a block is its only layout."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from struct import Struct
from typing import Any, NamedTuple

from ancon_render._back import glsl
from ancon_render._contract import Device
from ancon_render._descriptors import VIEW_BYTES

_BODY = re.compile(r"(?:struct|uniform) (\w+) \{(.*?)\}", re.DOTALL)
_MEMBER = re.compile(r"(\w+) (\w+)(?:\[(\d+)\])?;")
_VECTORS = {"float": (1, 1), "vec2": (2, 2), "vec3": (3, 4), "vec4": (4, 4)}  # Length and alignment, in floats.
_ALIGN = (0, 4)  # Around a struct, a matrix and an array's element.
_ZERO = (0.0,)


class Member(NamedTuple):
    offset: int
    packer: Struct
    length: int  # In floats, which are given with no padding between them.


@cache
def layout_of(file: str) -> tuple[dict[str, Member], int]:
    """The members and size of the block in one of the engine's files, by std140's rules. They hold floats alone."""
    code = "\n".join(line.text.partition("//")[0] for line in glsl.built_in(file))
    bodies = dict(_BODY.findall(code))
    [block] = re.findall(r"uniform (\w+) \{", code)
    members, end = {}, 0
    for kind, name, length in _MEMBER.findall(bodies[block]):
        start, pattern, count = end, "", 0
        for size, alignment in _vectors(kind, length, bodies):
            gap = -end % alignment
            pattern, count, end = f"{pattern}{4 * gap}x{size}f", count + size, end + gap + size
        members[name] = Member(4 * start, Struct(pattern), count)
    return members, 4 * end + -4 * end % VIEW_BYTES


def _vectors(kind: str, length: str, bodies: dict[str, str]) -> Iterator[tuple[int, int]]:
    if length:
        yield from (_ALIGN, *_vectors(kind, "", bodies), _ALIGN) * int(length)
    elif kind.startswith("mat"):
        yield from _vectors(f"vec{kind[3]}", kind[3], bodies)
    elif kind in bodies:
        yield _ALIGN
        for member, _, count in _MEMBER.findall(bodies[kind]):
            yield from _vectors(member, count, bodies)
        yield _ALIGN
    else:
        yield _VECTORS[kind]


class UniformBlock:
    """Only the members that change are packed, and the buffer is written only if any has."""

    def __init__(self, device: Device, file: str) -> None:
        self._members, size = layout_of(file)
        self.buffer = device.buffer("block", size)
        self._data, self._outdated = bytearray(size), True
        self._values: dict[str, Any] = {}

    def set(self, **members: float | Sequence[float]) -> None:
        """Set some members; the others keep their values. Matrices go by column, and a partly given array is padded
        with zeros. Values are kept, so do not change them afterwards.
        """
        self.update(members)

    def update(self, members: Mapping[str, Any]) -> None:
        if not members.items() <= self._values.items():
            self.packed(members)
        if self._outdated:
            self.buffer.write(bytes(self._data))
            self._outdated = False

    def packed(self, members: Mapping[str, Any]) -> bytearray:
        values, data = self._values, self._data
        for name, value in members.items():
            if (before := values.get(name)) is not value and before != value:
                offset, packer, length = self._members[name]
                if length == 1:
                    packer.pack_into(data, offset, value)
                else:
                    packer.pack_into(data, offset, *value, *_ZERO * (length - len(value)))
                values[name], self._outdated = value, True
        return data

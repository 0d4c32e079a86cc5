"""Uniform blocks, filled by the names of their members. The GLSL that declares a block is its only layout."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from struct import Struct
from typing import NamedTuple

from ancon_render._back import glsl
from ancon_render._contract import Device
from ancon_render._descriptors import VIEW_BYTES

_BODY = re.compile(r"(?:struct|uniform) (\w+) \{(.*?)\}", re.DOTALL)
_MEMBER = re.compile(r"(\w+) (\w+)(?:\[(\d+)\])?;")
_VECTORS = {"float": (1, 1), "vec2": (2, 2), "vec3": (3, 4), "vec4": (4, 4)}  # Length and alignment, in floats.
_ALIGN = (0, 4)  # Around a struct, a matrix and an array's element.


class BlockLayout(NamedTuple):
    packer: Struct
    members: dict[str, slice]  # Of the values, which have no padding between them.
    length: int


@cache
def layout_of(file: str) -> BlockLayout:
    """By the std140 rules, for the block in one of the engine's files. Its members hold floats alone."""
    code = "\n".join(line.text.partition("//")[0] for line in glsl.built_in(file))
    bodies = dict(_BODY.findall(code))
    [block] = re.findall(r"uniform (\w+) \{", code)
    members, pattern, count, end = {}, "", 0, 0
    for kind, name, length in _MEMBER.findall(bodies[block]):
        start = count
        for size, alignment in _vectors(kind, length, bodies):
            gap = -end % alignment
            pattern, count, end = f"{pattern}{4 * gap}x{size}f", count + size, end + gap + size
        members[name] = slice(start, count)
    return BlockLayout(Struct(f"{pattern}{-4 * end % VIEW_BYTES}x"), members, count)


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
    def __init__(self, device: Device, file: str) -> None:
        self._packer, self._members, count = layout_of(file)
        self.buffer = device.buffer("block", self._packer.size)
        self._values = [0.0] * count
        self._held = b""

    def set(self, **members: float | Sequence[float]) -> None:
        """Set some members; the others keep their values. Matrices go by column, and a partly given array is padded
        with zeros.
        """
        data = self.packed(members)
        if data != self._held:
            self.buffer.write(data)
            self._held = data

    def packed(self, members: Mapping[str, float | Sequence[float]]) -> bytes:
        values = self._values
        for name, value in members.items():
            place = self._members[name]
            if (room := place.stop - place.start) == 1:
                values[place.start] = value
            else:
                values[place] = value if len(value) == room else [*value, *[0.0] * (room - len(value))]  # type: ignore
        return self._packer.pack(*values)

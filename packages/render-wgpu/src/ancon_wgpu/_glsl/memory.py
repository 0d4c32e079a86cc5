"""Values in buffers and in shared memory, laid out as OpenGL lays them out.

WGSL has one layout, which is nearly std430 and has no bools. So each type has a storage type, padded to GL's offsets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ancon_wgpu._glsl.datatypes import INT, UINT, Type, array, matrix, vector
from ancon_wgpu._glsl.translation import SourceError, Uniform
from ancon_wgpu._glsl.values import Value, cast, check_size, subscript


class Layout(NamedTuple):
    std140: bool
    row_major: bool = False
    atomic: bool = False  # WGSL's atomic functions need integers to be declared atomic.

    def alignment(self, type: Type) -> int:
        if type.simple:
            return 4 * (4 if type.length == 3 else type.length)
        parts = type.members.values() or [self.transposed(type).element]
        return max(16 * self.std140, *map(self.alignment, parts))

    def native_alignment(self, type: Type) -> int:
        """The storage type's alignment, to which WGSL rounds up a block's size."""
        return self._replace(std140=False).alignment(type)

    def stride(self, type: Type) -> int:
        """The bytes between an array's elements, or a matrix's columns or rows."""
        return _round_up(self.size(self.transposed(type).element), self.alignment(type))

    def size(self, type: Type) -> int:
        """An array with no size counts one element."""
        if type.simple:
            return 4 * type.length
        if type.kind == "struct":
            return _round_up(self.offsets(type)[-1], self.alignment(type))
        return self.stride(type) * max(self.transposed(type).length, 1)

    def offsets(self, type: Type) -> list[int]:
        """The offset of each member, and then the end of the last."""
        offsets = [0]
        for member in type.members.values():
            offsets[-1] = _round_up(offsets[-1], self.alignment(member))
            offsets.append(offsets[-1] + self.size(member))
        return offsets

    def transposed(self, type: Type) -> Type:
        return matrix(type.element.length, type.length) if self.row_major and type.kind == "matrix" else type

    def padded(self, type: Type) -> bool:
        """Whether an array's elements, or a matrix's columns, lie further apart than WGSL would put them."""
        element = self.transposed(type).element
        return self.std140 and type.kind != "vector" and element.simple and element.length < 3

    def declare(self, type: Type, module: dict[str, str], pad_end: bool = True) -> str:
        """Declare the storage type, and return its name."""
        if type.simple:
            atomic = self.atomic and type in (INT, UINT)
            return f"atomic<{type.wgsl}>" if atomic else type.wgsl.replace("bool", "u32")
        if type.kind == "struct":
            name = f"{type.wgsl}_{''.join(str(int(flag)) for flag in self)}"
            if name not in module:
                module[name] = f"struct {name} {{ {self.members(type, module, pad_end)} }}"
            return name
        if type.kind == "matrix" and not self.padded(type):
            return self.transposed(type).wgsl
        transposed = self.transposed(type)
        element = self.declare(transposed.element, module)
        if self.padded(type):
            name = f"g_padded_{transposed.element.name}_{int(self.atomic)}"
            module[name] = f"struct {name} {{ @size(16) value: {element} }}"
            element = name
        return f"array<{element}, {transposed.length}>" if transposed.length else f"array<{element}>"

    def members(self, type: Type, module: dict[str, str], pad_end: bool, prefix: str = "m_") -> str:
        offsets = self.offsets(type)
        sizes = [f"@size({end - start}) " for start, end in pairwise(offsets[:-1])]
        sizes.append(f"@size({self.size(type) - offsets[-2]}) " if pad_end else "")
        members = zip(sizes, type.members.items(), strict=True)
        return ", ".join(f"{size}{prefix}{name}: {self.declare(member, module)}" for size, (name, member) in members)


STD140 = Layout(std140=True)


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


@dataclass(slots=True)
class Memory:
    """What the values in one block share."""

    layout: Layout
    writable: bool = False
    written: bool = False
    size: int = 0  # The fewest bytes that it may have.


class Stored(Value):
    def __init__(self, type: Type, reference: str, memory: Memory, component: bool = False) -> None:
        self.type, self.reference, self.memory, self.writable = type, reference, memory, memory.writable
        self.atomic = memory.layout.atomic and type in (INT, UINT) and not component
        self._by_row = memory.layout.row_major and type.kind == "matrix"

    @cached_property
    def code(self) -> str:  # type: ignore[override]  # Lazy, as most blocks and arrays are never read whole.
        type = self.type
        if self.atomic:
            self.memory.written = True  # WGSL allows atomics only in memory that can be written.
            return f"atomicLoad(&{self.reference})"
        if type.simple:
            return f"{type.wgsl}({self.reference})" if type.base == "bool" else self.reference
        if not type.length:
            raise SourceError("an array with no size can only be indexed")
        check_size(type)
        if type.kind == "matrix" and not self.memory.layout.padded(type):
            return f"transpose({self.reference})" if self._by_row else self.reference
        if self._by_row:
            return f"transpose({self.memory.layout.transposed(type).wgsl}({', '.join(r.code for r in self._rows())}))"
        return f"{type.wgsl}({', '.join(part.code for part in self.parts())})"

    def at(self, index: int | Value) -> Value:
        if self._by_row:
            return Value(self.type.element, f"{self.code}[{subscript(index)}]")
        return self._element(self.type.element, index)

    def member(self, name: str) -> Value:
        return Stored(self.type.members[name], f"{self.reference}.m_{name}", self.memory)

    def store(self, source: Value) -> str:
        self.memory.written = True
        if self.atomic:
            return f"atomicStore(&{self.reference}, {source.code});"
        if self.type.simple:
            return f"{self.reference} = {(cast(source, 'uint') if self.type.base == 'bool' else source).code};"
        if self._by_row:
            transposed = Value(self.memory.layout.transposed(self.type), f"transpose({source.code})")
            return " ".join(row.store(transposed.at(index)) for index, row in enumerate(self._rows()))
        return self.store_parts(source)

    def _rows(self) -> list[Value]:
        return [self._element(vector("float", self.type.length), row) for row in range(self.type.element.length)]

    def _element(self, type: Type, index: int | Value) -> Value:
        reference = f"{self.reference}[{subscript(index)}]{'.value' * self.memory.layout.padded(self.type)}"
        return Stored(type, reference, self.memory, self.type.kind == "vector")


def flatten(name: str, type: Type, offset: int, default: Any, block: bytearray) -> Iterator[tuple[str, Uniform]]:
    """A loose uniform as GL's reflection lists it. Its initialiser is written to `block`."""
    if type.kind == "struct":
        places = zip(type.members.items(), STD140.offsets(type), strict=False)
        for index, ((key, member), start) in enumerate(places):
            yield from flatten(f"{name}.{key}", member, offset + start, default and default[index], block)
    elif type.kind == "array" and not type.element.base:
        for index in range(type.length):
            start = offset + index * STD140.stride(type)
            yield from flatten(f"{name}[{index}]", type.element, start, default and default[index], block)
    else:
        one, count = (type.element, type.length) if type.kind == "array" else (type, 1)
        if default is not None:
            data = np.asarray(default, np.int32 if one.base == "bool" else None)
            for index, row in enumerate(data.reshape(-1, (one.element if one.kind == "matrix" else one).length)):
                block[offset + 16 * index : offset + 16 * index + row.nbytes] = row.tobytes()
        stride = STD140.stride(array(one, count)) if type.kind == "array" else 0
        yield name, Uniform(one.name, count, offset, stride, 16 * (one.kind == "matrix"))

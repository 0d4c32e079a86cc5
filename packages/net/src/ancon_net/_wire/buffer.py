"""Reading untrusted bytes, and variable-length integers."""

import math
from struct import Struct
from typing import Any

from ancon_net._errors import ProtocolError

_LARGEST = 3.4028234663852886e38  # The largest 32-bit float. More would be infinite once it was stored in a vector.
_LONGEST_VARINT = 10  # Bytes, which hold 64 bits.
DOUBLE = Struct("<d")


class Reader:
    __slots__ = ("_data", "at")

    def __init__(self, data: bytes, at: int = 0) -> None:
        self._data, self.at = data, at

    @property
    def left(self) -> int:
        return len(self._data) - self.at

    def take(self, count: int) -> bytes:
        start, self.at = self.at, self.at + count
        if self.at > len(self._data):
            raise ProtocolError("A message is cut short.")
        return self._data[start : self.at]

    def floats(self, layout: Struct) -> tuple[Any, ...]:
        values = layout.unpack(self.take(layout.size))
        if not math.isfinite(sum(values)):
            raise ProtocolError("A number is NaN or infinite.")
        return values

    def double(self) -> float:
        value: float = DOUBLE.unpack(self.take(8))[0]
        if not -_LARGEST <= value <= _LARGEST:
            raise ProtocolError("A number is NaN, infinite or too large.")
        return value

    def varint(self) -> int:
        at, value, shift = self.at, 0, 0
        for byte in self._data[at : at + _LONGEST_VARINT]:
            at += 1
            if byte < 0x80:
                self.at = at
                return value | byte << shift
            value |= (byte & 0x7F) << shift
            shift += 7
        raise ProtocolError("A number is cut short, or too long.")

    def below(self, limit: int, what: str) -> int:
        if (value := self.varint()) >= limit:
            raise ProtocolError(f"{what} is {value}, and must be below {limit}.")
        return value

    def end(self) -> None:
        if self.left:
            raise ProtocolError("A message has bytes left over.")


def write_varint(out: bytearray, value: int) -> None:
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)

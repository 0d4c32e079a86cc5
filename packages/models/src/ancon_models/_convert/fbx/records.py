"""The tree of records in a binary or a text FBX file."""

import re
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.text import model_text

_MAGIC = b"Kaydara FBX Binary"
_WIDE = 7500  # From this version, offsets take 64 bits.
_SCALARS = {ord(code): struct.Struct(f"<{kind}") for code, kind in zip("YCIFDLB", "hbifdqb", strict=True)}
_ARRAYS = {ord(code): kind for code, kind in zip("fdlibc", ("<f4", "<f8", "<i8", "<i4", "u1", "u1"), strict=True)}
_TOKEN = re.compile(
    rb';[^\r\n]*|"(?P<text>[^"]*)"|\*\d+\s*\{\s*(?:a:)?(?P<array>[^}]*)\}|(?P<key>\w+):|(?P<brace>[{}])|(?P<word>[^\s,{}";]+)'
)


@dataclass(eq=False, slots=True)
class Record:
    """Its arrays are unpacked when they are asked for, and most never are."""

    kind: str
    values: list[Any] = field(default_factory=list)
    children: list["Record"] = field(default_factory=list)

    def child(self, kind: str) -> "Record":
        """The first of that kind; an empty one if there is none."""
        return next((child for child in self.children if child.kind == kind), None) or Record(kind)

    def array(self, kind: str) -> AnyArray:
        values = self.child(kind).values
        unpack: Callable[[], AnyArray] = values[0] if values and callable(values[0]) else partial(np.array, values)
        return unpack()

    def text(self, kind: str) -> str:
        return str((*self.child(kind).values, "")[0])


def parse(data: bytes) -> Record:
    return _binary(data) if data.startswith(_MAGIC) else _text(data)


def _binary(data: bytes) -> Record:
    header = struct.Struct("<QQQB" if int.from_bytes(data[23:27], "little") >= _WIDE else "<IIIB")
    root, at = Record(""), 27
    stack = [(root, len(data))]
    while stack and at + header.size <= len(data):
        end, count, _, length = header.unpack_from(data, at)
        at += header.size + length
        if end > len(data):
            raise AssetError("it is cut short or damaged. Export it again.")
        if not end:  # A list of children ends with an empty record.
            at = max(at, stack.pop()[1])
            continue
        record = Record(model_text(data[at - length : at]))
        stack[-1][0].children.append(record)
        for _ in range(count):
            value, at = _value(data, at)
            record.values.append(value)
        if at < end:
            stack.append((record, end))
    return root


def _value(data: bytes, at: int) -> tuple[Any, int]:
    code, at = data[at], at + 1
    if code in _SCALARS:
        return _SCALARS[code].unpack_from(data, at)[0], at + _SCALARS[code].size
    if code in _ARRAYS:
        _, zipped, size = struct.unpack_from("<III", data, at)
        body = memoryview(data)[at + 12 : at + 12 + size]
        return lambda: np.frombuffer(zlib.decompress(body) if zipped else body, _ARRAYS[code]), at + 12 + size
    end = at + 4 + int.from_bytes(data[at : at + 4], "little")
    if code != ord("S"):
        return data[at + 4 : end], end
    words = model_text(data[at + 4 : end]).split("\0\1")
    return "::".join(reversed(words)), end  # As a text file has it: "Model::Cube".


def _text(data: bytes) -> Record:
    stack = [last := Record("")]
    for token in _TOKEN.finditer(data):
        if token.lastgroup == "key":
            stack[-1].children.append(last := Record(model_text(token["key"])))
        elif token["brace"] == b"{":
            stack.append(last)
        elif token["brace"] and len(stack) > 1:
            stack.pop()
        elif token.lastgroup == "text":
            last.values.append(model_text(token["text"]))
        elif token.lastgroup == "array":
            last.values.append(partial(_numbers, token))
        elif token.lastgroup == "word":
            last.values.append(_number(token["word"]))
    if len(stack) > 1:
        raise AssetError("it is cut short. Export it again.")
    return stack[0]


def _numbers(token: re.Match[bytes]) -> AnyArray:
    words = token["array"].replace(b",", b" ").split()
    for kind in (int, float):
        with suppress(ValueError):
            return np.array([*map(kind, words)])
    return np.array([np.nan if isinstance(value := _number(word), str) else value for word in words])  # Such as 1.#INF.


def _number(word: bytes) -> int | float | str:
    try:
        return int(word) if word.lstrip(b"-").isdigit() else float(word)
    except ValueError:
        return model_text(word)

"""Vectors, arrays and bytes as JSON values, bit for bit."""

import base64
import math
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from ancon import AnyArray, freeze, quat, vec2, vec3, vec4
from ancon_save._errors import SaveError
from ancon_save._files.document import fields

VECTORS: dict[type, str] = {vec2: "$vec2", vec3: "$vec3", vec4: "$vec4", quat: "$quat"}
CONSTANT = frozenset((type(None), bool, int, float, str, *(type(freeze(kind())) for kind in VECTORS)))
MAX_UNPACKED = 2**30  # Bytes, of all the arrays in one file.
_MAX_INLINE = 64  # A longer array is packed.


def singles(values: Iterable[float]) -> list[Any]:
    """The shortest decimals that give these float32s back: 0.1, not 0.10000000149."""
    return [
        (value if value.is_integer() else float(str(np.float32(value)))) if math.isfinite(value) else str(value)
        for value in values
    ]


def pack(data: bytes) -> dict[str, Any]:
    return {"bytes": len(data), "zlib": base64.b64encode(zlib.compress(data)).decode()}


def note_array(array: AnyArray) -> dict[str, Any]:
    if array.dtype.kind not in "biuf" and not (array.dtype.names and not array.dtype.hasobject):
        raise SaveError(f"An array of {array.dtype} cannot be saved. Use one of numbers, or a list.")
    if hasattr(type(array), "mask"):
        raise SaveError("A masked array cannot be saved. Keep its data and its mask as two arrays.")
    array = np.asarray(array, array.dtype.newbyteorder("<"))
    head = {"dtype": _listed(array.dtype.descr) if array.dtype.names else array.dtype.name, "shape": list(array.shape)}
    if array.dtype.names or array.size > _MAX_INLINE or not np.isfinite(array).all():
        return head | {"packed": pack(array.tobytes())}
    values = array.ravel().tolist()
    return head | {"values": singles(values) if array.dtype == np.float32 else values}


def _listed(value: Any) -> Any:
    return [_listed(item) for item in value] if isinstance(value, list | tuple) else value


def _descr(listed: Any) -> Any:
    if isinstance(listed, str):
        return listed
    return [(name, _descr(kind), *map(tuple, shape)) for name, kind, *shape in listed]


class Unpacker:
    """Unpacks arrays, and counts their total size so that a small file cannot exhaust memory."""

    def __init__(self) -> None:
        self._bytes = 0

    def spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_UNPACKED:
            raise SaveError(f"Its arrays take over {MAX_UNPACKED:,} bytes, the limit. Keep large data in asset files.")

    def bytes(self, packed: object) -> bytes:
        given = fields(packed, "Packed data", {"bytes": int, "zlib": str})
        size, stream = max(given["bytes"], 0), zlib.decompressobj()
        self.spend(size)
        data = stream.decompress(base64.b64decode(given["zlib"]), size + 1)
        if len(data) != size or not stream.eof:
            raise SaveError("Packed data in it is damaged. Use an earlier copy.")
        return data

    def array(self, noted: object) -> AnyArray:
        given = fields(noted, "An array", {"dtype": str | list, "shape": list, "values": list, "packed": dict})
        dtype = np.lib.format.descr_to_dtype(_descr(given["dtype"])).newbyteorder("<")
        if dtype.hasobject or not (dtype.kind in "biuf" or (dtype.names and "packed" in given)):
            raise SaveError(f"An array must hold numbers, not {given['dtype']!r:.60}.")
        flat = np.frombuffer(self.bytes(given["packed"]), dtype) if "packed" in given else given["values"]
        return np.array(flat, dtype).reshape(given["shape"])

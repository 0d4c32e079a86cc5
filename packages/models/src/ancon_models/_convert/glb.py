"""Writing a GLB file."""

import json
import struct
from typing import Any

import numpy as np

from ancon import AnyArray, AssetError

_COMPONENTS = {np.dtype("<u2"): 5123, np.dtype("<u4"): 5125, np.dtype("<f4"): 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTICES, INDICES = 34962, 34963


class Glb:
    def __init__(self) -> None:
        self.json: dict[str, Any] = {"asset": {"version": "2.0", "generator": "Ancon"}}
        self._binary = bytearray()
        self._accessors: dict[object, int] = {}

    def add(self, collection: str, fields: dict[str, Any]) -> int:
        self.json.setdefault(collection, []).append(fields)
        return len(self.json[collection]) - 1

    def extend(self, owner: dict[str, Any], extension: str, fields: dict[str, Any]) -> None:
        owner.setdefault("extensions", {})[extension] = fields
        self.json["extensionsUsed"] = sorted({*self.json.get("extensionsUsed", ()), extension})

    def view(self, data: bytes, target: int | None = None) -> int:
        place = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", place | ({"target": target} if target else {}))

    def accessor(self, values: AnyArray, dtype: str = "<f4", target: int | None = None) -> int:
        """A row per item. Equal arrays are stored once."""
        array = np.ascontiguousarray(values, dtype).reshape(len(values), -1)
        key = (data := array.tobytes(), dtype, array.shape, target)
        if key not in self._accessors:
            if not np.isfinite(array).all():
                raise AssetError("it holds numbers that are not finite. Export it again.")
            fields = {"componentType": _COMPONENTS[array.dtype], "type": _TYPES[array.shape[1]], "count": len(array)}
            limits = {"min": array.min(axis=0).tolist(), "max": array.max(axis=0).tolist()}
            self._accessors[key] = self.add("accessors", {"bufferView": self.view(data, target), **fields, **limits})
        return self._accessors[key]

    def finish(self) -> bytes:
        buffers = {"buffers": [{"byteLength": len(self._binary)}]} if self._binary else {}
        text = json.dumps(self.json | buffers, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        if self._binary:
            chunks += struct.pack("<I4s", len(self._binary), b"BIN\0") + self._binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

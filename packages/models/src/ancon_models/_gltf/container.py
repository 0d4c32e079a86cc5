"""A glTF file's JSON, and the bytes that its URIs and chunks hold."""

import base64
import json
import posixpath
import re
import struct
from urllib.parse import unquote, unquote_to_bytes

from ancon import AssetError, AssetFile, AssetNotFoundError, decode_text
from ancon_models._gltf.parts import Part

_HEADER = struct.Struct("<4sII")
_CHUNK = struct.Struct("<I4s")
_ABSOLUTE = re.compile(r"[a-z]:[/\\]|[/\\]|file:", re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|//", re.IGNORECASE)


def open_gltf(data: bytes, path: str) -> tuple[Part, memoryview | None]:
    """The JSON, and a GLB's binary chunk. The content decides which it is, not the suffix."""
    file = Part({}, path)
    text, binary = _chunks(data, file) if data[:4] == b"glTF" else (data, None)
    if text.startswith(b"version https://git-lfs"):
        file.fail("is a Git LFS pointer, not the model", advice="Run git lfs pull.")
    try:
        text = text.rstrip(b"\0") if data[:4] == b"glTF" else text
        # A Python call, at which the thread of `load_async` can pause.
        fields = json.loads(decode_text(text), object_hook=lambda value: value)
    except (ValueError, RecursionError) as error:
        file.fail(f"is neither a GLB file nor whole JSON ({error})")
    if not isinstance(fields, dict):
        file.fail("holds JSON that is not glTF")
    root = Part(fields, path)
    version = str(root.child("asset").fields.get("version", "missing"))[:20]
    if version.partition(".")[0] != "2":
        root.fail(f"is {version}, and only glTF 2 is read", "asset.version", "Export it as glTF 2.0.")
    return root, binary


def _chunks(data: bytes, file: Part) -> tuple[bytes, memoryview | None]:
    if len(data) < _HEADER.size + _CHUNK.size:
        file.fail(f"is cut short, at {len(data)} bytes", advice="Get it again.")
    _, version, length = _HEADER.unpack_from(data)
    if version != 2:
        file.fail(f"is a GLB of version {version}, and only 2 is read", advice="Export it as glTF 2.0.")
    if length > len(data):
        file.fail(f"is cut short: it has {len(data):,} of its {length:,} bytes", advice="Get it again.")
    chunks: dict[bytes, memoryview] = {}
    at = _HEADER.size
    while at + _CHUNK.size <= length and not (b"JSON" in chunks and b"BIN\0" in chunks):
        size, kind = _CHUNK.unpack_from(data, at)
        at += _CHUNK.size + size
        if at > length:
            file.fail(f"has a chunk that ends at byte {at:,} of {length:,}", advice="Get it again.")
        chunks.setdefault(kind, memoryview(data)[at - size : at])
    if b"JSON" not in chunks:
        file.fail("has no JSON chunk")
    return bytes(chunks[b"JSON"]), chunks.get(b"BIN\0")


class SideFiles:
    """Reads what the `uri` of a buffer or an image names."""

    def __init__(self, model: AssetFile) -> None:
        self._model = model
        self._read: dict[AssetFile, bytes] = {}

    @property
    def size(self) -> int:
        """The bytes read from other files so far."""
        return sum(map(len, self._read.values()))

    def read(self, part: Part) -> bytes:
        uri = part.get("uri", str)
        if uri[:5].lower() == "data:":
            return _inline(uri, part)
        if _URL.match(uri) and not uri.lower().startswith("file:"):
            part.fail(f"is the URL {uri[:200]!r}, which is never fetched", "uri", "Save that file beside the model.")
        file = self._find(uri, part)
        if file not in self._read:
            self._read[file] = file.read()
        return self._read[file]

    def _find(self, uri: str, part: Part) -> AssetFile:
        for name in dict.fromkeys((unquote(uri), uri)):  # Some exporters leave a real % unescaped.
            # A path on the artist's own disk means nothing here, but the file is often beside the model.
            relative = posixpath.basename(name.replace("\\", "/")) if _ABSOLUTE.match(name) else name
            try:
                return self._model.sibling(relative or ".")
            except AssetError:
                continue
        raise AssetNotFoundError(
            f"{part.file!r} cannot be read: {part.place} is the file {unquote(uri)[:200]!r}, which is missing. "
            "Put it there, relative to the model."
        )


def _inline(uri: str, part: Part) -> bytes:
    header, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload) if "%" in payload else payload.encode()
        return base64.urlsafe_b64decode(data + b"==") if header.lower().endswith(";base64") else data
    except ValueError as error:
        part.fail(f"holds damaged base64 ({error})", "uri")

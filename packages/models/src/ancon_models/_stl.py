"""STL, binary or text: bare triangles, with no unit, no up and no material."""

import logging
import posixpath
import re

import numpy as np

from ancon import AnyArray, AssetError, AssetFile, decode_text
from ancon_models._model import Model, ModelNode
from ancon_scene import Mesh

_log = logging.getLogger("ancon.models")
MAX_BYTES = 2**28  # Five million triangles in binary. Text takes ten times its size to read.
_HEADER = 84
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_MAX_PADDING = 4096  # Bytes that some exporters and transfers add to a binary file.
_SOLID = re.compile(r"(?<!\S)(end)?solid(?!\S)[ \t]*([^\r\n]*?)(?=[\r\n]|facet\s+normal|\Z)", re.IGNORECASE)
_VERTEX = re.compile(r"vertex\s+(\S+)\s+(\S+)\s+(\S+)")


def read_stl(file: AssetFile) -> Model:
    with file.open() as stream:
        size = stream.seek(0, 2)
    try:
        if size > MAX_BYTES:
            raise ValueError(f"it holds {size:,} bytes, and the limit is {MAX_BYTES:,}. Simplify it, or split it")
        solids = [(name, corners) for name, corners in _solids(file.read(), file.path) if len(corners)]
        if not solids:
            raise ValueError("it has no triangles. Export it again")
        if not all(np.abs(corners).max() < np.finfo(np.float32).max for _, corners in solids):
            raise ValueError("a vertex is not finite. Export it again")
    except ValueError as error:
        raise AssetError(f"{file.path!r} cannot be read: {error}.") from None
    stem, nodes = posixpath.splitext(posixpath.basename(file.path))[0], dict[str, ModelNode]()
    for number, (given, corners) in enumerate(solids):
        name = given if given and len(solids) > 1 else stem
        while name in nodes:
            name = f"{name} ({number})"
        nodes[name] = ModelNode(name, parts=[(_flat_shaded(corners, name), None)])
    return Model(nodes.values(), name=file.path)


def _solids(data: bytes, path: str) -> list[tuple[str, AnyArray]]:
    """Each one's name and (n, 3, 3) corners. A binary header may begin with "solid" too, so the size decides."""
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    if 0 <= len(data) - _HEADER - count * _TRIANGLE.itemsize <= _MAX_PADDING:
        triangles = np.frombuffer(data, _TRIANGLE, count, _HEADER)
        if b"COLOR=" in data[:_HEADER] or (triangles["attribute"] >> 15).any():
            _log.warning("In %r, the colours are left out. Give its renderer a tint, or export it as glTF.", path)
        return [("", triangles["corners"])]
    if data.startswith(b"version https://git-lfs"):
        raise ValueError("it is a Git LFS pointer, not the model. Run git lfs pull")
    head = decode_text(data[:1024])
    if "\0" in head:
        held = max(len(data) - _HEADER, 0) // _TRIANGLE.itemsize
        raise ValueError(f"its header counts {count:,} triangles, and it holds {held:,}. Copy or export it again")
    if "solid" not in head.lower():
        raise ValueError(f"it is {'not STL' if data else 'empty'}. Export it again")
    _, *pieces = _SOLID.split(decode_text(data))
    if not pieces or not pieces[-3]:
        raise ValueError("it is cut short, with no 'endsolid'. Copy or export it again")
    return [(name.strip(), _text_corners(body.lower())) for name, body in zip(pieces[1::3], pieces[2::3], strict=True)]


def _text_corners(body: str) -> AnyArray:
    words = _VERTEX.findall(body.replace(",", "."))  # Some exporters write the locale's decimal comma.
    if len(words) != 3 * body.count("endfacet"):
        raise ValueError(f"it has {len(words):,} vertices in {body.count('endfacet'):,} facets. Export it as triangles")
    try:
        return np.array(words, np.float64).reshape(-1, 3, 3)
    except ValueError as error:
        raise ValueError(f"a vertex is not three numbers ({error!s:.100}). Export it again") from None


def _flat_shaded(corners: AnyArray, name: str) -> Mesh:
    """The order of the corners gives the normals. The stored ones are often zero or stale."""
    a, b, c = corners.astype(np.float64).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    normals = np.where(lengths > 0, normals / np.where(lengths > 0, lengths, 1), (0, 1, 0))
    return Mesh(corners.reshape(-1, 3), normals=normals.repeat(3, axis=0), name=name)

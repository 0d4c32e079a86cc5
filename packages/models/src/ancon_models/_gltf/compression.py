"""Draco and meshopt, whose decoders are extras."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numpy as np

from ancon import AnyArray
from ancon_models._gltf.parts import Part

# The strides that each mode and filter takes. The library only asserts them.
_MODES = {"ATTRIBUTES": range(4, 257, 4), "TRIANGLES": (2, 4), "INDICES": (2, 4)}
_FILTERS = {
    "NONE": range(257),
    "OCTAHEDRAL": (4, 8),
    "QUATERNION": (8,),
    "EXPONENTIAL": range(4, 257, 4),
    "COLOR": (4, 8),
}
_FILTER_CALLS = {
    "OCTAHEDRAL": "decode_filter_oct",
    "QUATERNION": "decode_filter_quat",
    "EXPONENTIAL": "decode_filter_exp",
}


def _decoder(module: str, extra: str, part: Part) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        part.fail("is compressed, and the decoder is not installed", advice=f"Install ancon-models[{extra}].")


def meshopt_of(view: Part) -> Part | None:
    return view.extension("EXT_meshopt_compression") or view.extension("KHR_meshopt_compression")


def decode_meshopt(part: Part, data: memoryview) -> memoryview:
    """The bytes of a buffer view."""
    count, stride = part.integer("count", least=1), part.integer("byteStride")
    if stride not in part.option("mode", _MODES) or stride not in part.option("filter", _FILTERS, "NONE"):
        part.fail(f"is {stride}, which its mode or filter does not take", "byteStride")
    mode, filter = part.fields["mode"], part.get("filter", str, "NONE")
    if mode == "TRIANGLES" and count % 3:
        part.fail(f"is {count}, which is not a number of whole triangles", "count")
    try:
        if filter != "COLOR" and not find_spec("meshopt") and find_spec("meshoptimizer"):
            items = _with_meshoptimizer(bytes(data), count, stride, mode, filter)
        else:
            decode = _decoder("meshopt", "meshopt", part).decode_gltf_buffer
            items = decode(bytes(data), count, stride, mode, None if filter == "NONE" else filter)
    except (RuntimeError, ValueError) as error:
        part.fail(f"holds damaged meshopt data ({error})")
    return memoryview(items.tobytes())


def _with_meshoptimizer(data: bytes, count: int, stride: int, mode: str, filter: str) -> AnyArray:
    """The binding that the extra installed in 0.1.0, which an upgrade without the extra leaves in place."""
    library = import_module("meshoptimizer")
    if mode == "ATTRIBUTES":
        items = library.decode_vertex_buffer(count, stride, data)
        return np.asarray(items if filter == "NONE" else getattr(library, _FILTER_CALLS[filter])(items, count, stride))
    decode = library.decode_index_buffer if mode == "TRIANGLES" else library.decode_index_sequence
    return np.asarray(decode(count, 4, data), f"<u{stride}")  # Its result is always uint32, so it is asked for those.


def decode_draco(part: Part, data: memoryview) -> tuple[AnyArray | None, dict[str, AnyArray]]:
    """A primitive's triangles, or None for a cloud of points; and its attributes by glTF's names."""
    library = _decoder("DracoPy", "draco", part)
    try:
        mesh = library.decode(bytes(data))
        by_id = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        faces = np.asarray(mesh.faces, np.uint32) if hasattr(mesh, "faces") else None
    except Exception as error:  # Its own classes, and whatever C++ threw.
        part.fail(f"holds damaged Draco data ({error})")
    names, attributes = part.child("attributes"), {}
    for name in names.fields:
        if by_id.get(names.integer(name)) is None:
            names.fail("is not in the Draco data", name)
        attributes[name] = np.asarray(by_id[names.integer(name)])
    return faces, attributes

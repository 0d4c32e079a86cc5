"""Tiled's files as plain values. XML is turned into what its JSON would hold, so that one reader serves both."""

import base64
import json
import posixpath
import sys
import zlib
from typing import Any, TypeAlias
from xml.etree import ElementTree

import numpy as np

from ancon import AnyArray, AssetError, AssetFile, check

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Node: TypeAlias = dict[str, Any]
MAX_BYTES = 2**26  # Four full layers of the largest size as text, and far more if they are compressed.
_LAYERS = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects"}


def read(file: AssetFile, kind: str) -> Node:
    """`kind` is "map", "tileset" or "template". From XML, numbers are still text."""
    with file.open() as stream:
        if stream.seek(0, 2) > MAX_BYTES:
            raise AssetError(f"{file.path} is past the limit of {MAX_BYTES:,} bytes. Have Tiled compress its layers.")
    text = file.read_text().strip()
    try:
        if text.startswith("<"):
            root = ElementTree.fromstring(text)
            for element in root.iterfind(".//*[@type='file']"):
                _resolve(file, element.attrib)
            node = _node(root) | {"type": root.tag}
        else:
            node = json.loads(text, object_hook=lambda each: _resolve(file, each))
    except (ElementTree.ParseError, ValueError, RecursionError) as error:
        raise AssetError(f"{file.path} is not whole XML or JSON ({error}). Save it again in Tiled.") from None
    if not isinstance(node, dict) or node.get("type", kind) != kind:
        raise AssetError(f"{file.path} is not a Tiled {kind}. Give the {kind}'s own file.")
    return node


def _resolve(file: AssetFile, node: Node) -> Node:
    """Turn a file property into an asset path. Tiled gives it relative to the folder of the map,
    tileset or template.
    """
    path = node.get("value") if node.get("type") == "file" else None
    if isinstance(path, str) and path and ":" not in path:
        node["value"] = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), path))
    return node


def _node(element: ElementTree.Element) -> Node:
    node: Node = dict(element.attrib)
    for child in element:
        if child.tag == "properties":
            node["properties"] = [_property(each) for each in child]
        elif child.tag == "objectgroup" and element.tag == "tile":
            node["objectgroup"] = _node(child)
        elif child.tag in _LAYERS:
            node.setdefault("layers", []).append(_node(child) | {"type": _LAYERS[child.tag]})
        elif child.tag in _LISTS and element.tag != "template":
            node.setdefault(_LISTS[child.tag], []).append(_node(child))
        elif child.tag == "data":
            node |= child.attrib
            node["chunks"] = [chunk.attrib | {"data": _data(chunk)} for chunk in child.iter("chunk")]
            node["data"] = _data(child)
        elif child.tag == "image":
            node["image"], node["transparentcolor"] = child.get("source"), child.get("trans")
        elif child.tag == "animation":
            node["animation"] = [frame.attrib for frame in child]
        elif child.tag in ("polygon", "polyline"):
            node[child.tag] = [dict(zip("xy", pair.split(","), strict=True)) for pair in child.attrib["points"].split()]
        elif child.tag == "text":
            node["text"] = {"text": child.text or ""}
        else:
            node[child.tag] = _node(child) or True
    return node


def _property(element: ElementTree.Element) -> Node:
    items = [_property(item) for item in element.findall("item")]
    return {"value": items if element.get("type") == "list" else element.text or ""} | _node(element)


def _data(element: ElementTree.Element) -> str | list[str]:
    return [tile.get("gid", "0") for tile in element.findall("tile")] or element.text or ""


def flag(value: object) -> bool:
    return value in (True, "1", "true")


def properties(node: Node) -> dict[str, Any]:
    """Colours become "#rrggbbaa", and a class becomes a dict."""
    given = node.get("properties", ())
    if isinstance(given, dict):  # As Tiled wrote JSON before 1.2.
        return dict(given)
    return {check.text(each["name"], "A property's name"): _value(each) for each in given}


def _value(node: Node) -> Any:
    kind, value = node.get("type"), node.get("value", "")
    if kind == "class":
        return value if isinstance(value, dict) else properties(node)
    if kind == "list":
        return [_value(item) for item in value]
    if kind in ("int", "object", "float"):
        return (float if kind == "float" else int)(value or 0)
    return flag(value) if kind == "bool" else color(value) if kind == "color" else value


def color(text: str) -> str:
    """Tiled puts alpha first."""
    digits = text.removeprefix("#")
    return f"#{digits[2:]}{digits[:2]}" if len(digits) == len("aarrggbb") else digits and f"#{digits}"


def cells(layer: Node, part: Node) -> AnyArray:
    """The cells of a layer, or of one chunk of it, whose size has been checked."""
    width, height, data = int(part["width"]), int(part["height"]), part["data"]
    if layer.get("encoding") == "base64":
        packed, compression = base64.b64decode(data), layer.get("compression")
        if compression:
            packed = _unpacked(packed, compression, 4 * width * height + 4)
        values = np.frombuffer(packed, "<u4")
    else:
        values = np.array(data.replace(",", " ").split() if isinstance(data, str) else data, np.uint32)
    if values.shape != (width * height,):
        raise ValueError(f"it has {values.size:,} cells, where {width} by {height} need {width * height:,}")
    return values.reshape(height, width)


def _unpacked(packed: bytes, compression: str, most: int) -> bytes:
    if compression not in ("zlib", "gzip", "zstd"):
        raise ValueError(f"{compression} compression cannot be read, so choose CSV, zlib, gzip or Zstandard")
    unpacker = zstd.ZstdDecompressor() if compression == "zstd" else zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        return unpacker.decompress(packed, most)
    except (zlib.error, zstd.ZstdError) as error:
        raise ValueError(f"its cells are damaged ({error})") from None

"""The vertices of an OBJ file, where Assimp would lose them or their colours."""

import re

import numpy as np

from ancon import AnyArray
from ancon_models._convert.source import SourceMesh, Warn

_POSITION = re.compile(r"^v[ \t]", re.MULTILINE)
_COLORED = re.compile(r"^v(?:[ \t]+\S+){6}", re.MULTILINE)
_UNCOLORED = re.compile(r"^(v(?:[ \t]+\S+){3})(?:[ \t]+\S+)?[ \t]*$", re.MULTILINE)
_WITH_ALPHA = re.compile(r"^(v(?:[ \t]+\S+){6})[ \t]+(\S+).*", re.MULTILINE)
_SOLID = re.compile(r"(1|255)(\.0*)?")
_SECTION = re.compile(r"^(?=[og][ \t])", re.MULTILINE)
_ELEMENTS = re.compile(r"^(?:[flp][ \t].*\n)+", re.MULTILINE)
_INDEX = re.compile(r"[ \t](-?\d+)")


def with_even_colors(text: str, warn: Warn) -> str:
    """If any vertex has a colour, each gets three numbers for it. Those that had none get -1."""
    if not _COLORED.search(text):
        return text
    if not all(_SOLID.fullmatch(found[2]) for found in _WITH_ALPHA.finditer(text)):
        warn("the alpha of its vertex colours is left out. Export it as glTF to keep that.")
    return _UNCOLORED.sub(r"\1 -1 -1 -1", _WITH_ALPHA.sub(r"\1", text))


def scale_colors(meshes: list[SourceMesh]) -> None:
    """Scanners write them from 0 to 255, and modelling tools from 0 to 1."""
    colored = [mesh for mesh in meshes if "COLOR_0" in mesh.attributes]
    tables = [mesh.attributes["COLOR_0"] for mesh in colored]
    are_bytes = any((each > 1).any() for each in tables) and not any((each % 1).any() for each in tables)
    for mesh, table in zip(colored, tables, strict=True):
        colors = np.where(table < 0, 1, table / (255, 255, 255, 1) if are_bytes else table)
        mesh.attributes = {**mesh.attributes, "COLOR_0": colors}


def with_points(text: str, name: str) -> str:
    """An object or group of vertices that nothing uses is a point cloud. One with no name is called `name`."""
    sections = _SECTION.split(text)
    counts = [len(_POSITION.findall(each)) for each in sections]
    bare = [index for index, each in enumerate(sections) if counts[index] and not _ELEMENTS.search(each)]
    if not bare:
        return text
    used, ends = _used(text, sum(counts)), np.cumsum(counts)
    for index in bare:
        section, count = sections[index], counts[index]
        if not used[ends[index] - count : ends[index]].any():
            corner = "-{0}//-{0}" if f"\n{section}".count("\nvn") == count else "-{0}"
            header = "" if index else f"o {name}\n"
            sections[index] = f"{header}{section}p {' '.join(map(corner.format, range(count, 0, -1)))}\n"
    return "".join(sections)


def _used(text: str, count: int) -> AnyArray:
    """Whether a face, line or point has each vertex. A negative index counts back from its own line."""
    indices, befores, before, start = list[str](), list[int](), 0, 0
    for run in _ELEMENTS.finditer(text):
        before, start = before + len(_POSITION.findall(text, start, run.start())), run.end()
        indices += (found := _INDEX.findall(run[0]))
        befores += [before] * len(found)
    numbers, used = np.array([*map(int, indices)], np.int64), np.zeros(count, np.bool_)
    used.put(np.where(numbers < 0, numbers + np.array(befores, np.int64), numbers - 1), True, mode="clip")
    return used

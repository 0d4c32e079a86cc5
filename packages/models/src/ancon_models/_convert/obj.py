"""OBJ and MTL files, rewritten in the one way that Assimp reads well."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from ancon_models._convert.assimp import text

LIBRARY = "model.mtl"
_INDENT = re.compile(r"(?<!\\\n)^[ \t]+", re.MULTILINE)  # Assimp skips an indented line.
_REMARK = re.compile(r"^((?:v[tn]?|[flp])[ \t][^#\n]*)#.*", re.MULTILINE)  # It takes one for a bad index.
_BARE_FRACTION = re.compile(r"(?<=[ \t+-])\.(?=\d)")  # It drops a vertex that has ".5".
_VERTEX = re.compile(r"^v[tn]?[ \t].*", re.MULTILINE)
_MTLLIB = re.compile(r"^mtllib[ \t]+(.*\S).*", re.MULTILINE)


class Obj(NamedTuple):
    data: bytes
    materials: bytes
    """Every library in one, which `data` names as `LIBRARY`."""
    folders: list[str]
    """Where the libraries lie, from the model. Their textures are found from there."""


def mended(name: str, data: bytes, read: Callable[[str], bytes | None], warn: Callable[[str], object]) -> Obj:
    source = _plain(data)
    if "#" in source:
        source = _REMARK.sub(r"\1", source)
    if _BARE_FRACTION.search(source):
        source = _VERTEX.sub(lambda line: _BARE_FRACTION.sub("0.", line[0]), source)
    lines, libraries = dict.fromkeys(_MTLLIB.findall(source)), dict[str, bytes]()
    for line in lines:
        # One name may have spaces in it, and one line may have several names.
        for wanted in [line] if _find(line, read) else re.split(r'(?<=\.mtl)"?\s+', line, flags=re.IGNORECASE):
            if found := _find(wanted, read) or _find(f"{name[:-4]}.mtl", read):
                libraries[found[0]] = found[1]
            else:
                warn(f"its materials, {wanted!r}, are missing. Put that file beside the model.")
    if lines:
        source = f"mtllib {LIBRARY}\n{_MTLLIB.sub('', source)}"
    materials = "".join(map(_plain, libraries.values())).encode()
    return Obj(source.encode(), materials, list(dict.fromkeys(map(posixpath.dirname, libraries))))


def _find(written: str, read: Callable[[str], bytes | None]) -> tuple[str, bytes] | None:
    path = posixpath.normpath(written.strip('"').replace("\\", "/"))
    return next(((place, data) for place in (path, posixpath.basename(path)) if (data := read(place))), None)


def _plain(data: bytes) -> str:
    """With no mark and plain newlines. Assimp skips a first line with a mark, and a last with no newline."""
    decoded = data.decode("utf-16", "replace") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else text(data)
    return _INDENT.sub("", decoded.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")) + "\n"

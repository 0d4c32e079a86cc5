"""OBJ files, rewritten in the one way that Assimp reads well."""

import posixpath
import re

import numpy as np

from ancon import AssetError
from ancon_models._convert.assimp import Assimp
from ancon_models._convert.assimp_scene import Properties, read_scene
from ancon_models._convert.mtl import read_mtl
from ancon_models._convert.obj_points import scale_colors, with_even_colors, with_points
from ancon_models._convert.polygons import equal_rows, face_areas, unit_vectors
from ancon_models._convert.source import Read, SourceMaterial, SourceMesh, SourceModel, Warn
from ancon_models._convert.text import model_text

_MODEL, _LIBRARY = "model.obj", "model.mtl"
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)  # Assimp skips an indented line.
# Assimp takes a trailing comment for a bad index.
_COMMENT = re.compile(r"^((?:v[tn]?|[flps])[ \t][^#\n]*)#.*", re.MULTILINE)
_BARE_FRACTION = re.compile(r"(?<=[ \t+-])\.(?=\d)")  # Assimp drops a vertex that has ".5".
_VERTEX = re.compile(r"^v[tn]?[ \t].*", re.MULTILINE)
_MTLLIB = re.compile(r"^mtllib[ \t]+(.*\S).*", re.MULTILINE)
_UNKNOWN = re.compile(r"^(?!(?:v[tn]?|[flps]|usemtl|mtllib)\s|[#go])(\S+).*", re.MULTILINE)
_LONE_U = re.compile(r"^(vt[ \t]+\S+)[ \t]*$", re.MULTILINE)  # Assimp refuses a UV with no V, though V is optional.
_SMOOTHING = re.compile(r"^s[ \t]+(\S+).*", re.MULTILINE)
_NO_MATERIAL = ("", "defaultmaterial", "default", "none", "(null)")


def read_obj(name: str, data: bytes, read: Read, warn: Warn) -> tuple[SourceModel, list[str]]:
    """The model, and the folders of its MTL files, from which their textures are found."""
    text = _plain(data)
    if "\n#MRGB " in text:
        warn("its ZBrush polypaint (#MRGB) is left out. Bake it to a texture.")
    if "#" in text:
        text = _COMMENT.sub(r"\1", text)
    if _BARE_FRACTION.search(text):
        text = _VERTEX.sub(lambda line: _BARE_FRACTION.sub("0.", line[0]), text)
    if unknown := dict.fromkeys(_UNKNOWN.findall(text)):
        if not _VERTEX.search(text):
            raise AssetError("it has no vertices, so it is not an OBJ file. Export it again.")
        words = ", ".join(repr(word[:20]) for word in list(unknown)[:12])
        warn(f"these statements are left out: {words}. Convert any curves and surfaces to polygons before export.")
        text = _UNKNOWN.sub("", text)  # Assimp goes by the first letter, and would take "parm" for a point.
    lines = list(dict.fromkeys(_MTLLIB.findall(text)))
    libraries, complete = _libraries(lines, name, read, warn)
    materials = {key: value for library in libraries.values() for key, value in read_mtl(_plain(library)).items()}
    text = with_even_colors(_LONE_U.sub(r"\1 0", _MTLLIB.sub("", text)), warn)
    if unknown.keys().isdisjoint(("curv", "surf")):  # Otherwise loose vertices are their control points.
        text = with_points(text, _MODEL)
    text, grouped = _with_groups_as_normals(text)
    files = {
        _MODEL: (f"mtllib {_LIBRARY}\n{text}" if lines else text).encode(),
        _LIBRARY: "".join(f"newmtl {key}\n" for key in materials).encode(),
    }

    def material(properties: Properties) -> SourceMaterial:
        key = properties.get(("?mat.name", 0), "").strip()
        undefined = complete and key.lower() not in _NO_MATERIAL
        return materials.get(key) or SourceMaterial(key, omitted=["everything, as no MTL file defines it"] * undefined)

    assimp = Assimp()
    source = read_scene(assimp, assimp.load(_MODEL, files), material)
    meshes = [mesh for node in source.nodes for mesh in node.meshes]
    scale_colors(meshes)
    if grouped:
        _smooth([mesh for mesh in meshes if mesh.faces.shape[1] == 3])
    return source, list(dict.fromkeys(map(posixpath.dirname, libraries)))


def _libraries(lines: list[str], name: str, read: Read, warn: Warn) -> tuple[dict[str, bytes], bool]:
    """The MTL files by their paths, and whether all were found."""
    libraries, complete = dict[str, bytes](), True
    for line in lines:
        # One name may have spaces in it, and one line may have several names.
        for wanted in [line] if _find(line, read) else re.split(r'(?<=\.mtl)"?\s+', line, flags=re.IGNORECASE):
            if found := _find(wanted, read) or _find(f"{name[:-4]}.mtl", read):
                libraries[found[0]] = found[1]
            else:
                complete = False
                warn(f"its materials, {wanted!r}, are missing or empty. Put that file beside the model.")
    return libraries, complete


def _find(written: str, read: Read) -> tuple[str, bytes] | None:
    path = posixpath.normpath(written.strip('"').replace("\\", "/"))
    return next(((place, data) for place in (path, posixpath.basename(path)) if (data := read(place))), None)


def _plain(data: bytes) -> str:
    """The text with plain newlines, no line continuations, and a final newline, without which Assimp skips the last
    line.
    """
    text = model_text(data).replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ").rstrip("\0\x1a")
    return _INDENT.sub("", text) + "\n"


def _with_groups_as_normals(text: str) -> tuple[str, bool]:
    """Assimp drops smoothing groups. In a file with no normals, each corner's group goes through in their place."""
    if text.startswith("vn") or "\nvn" in text:
        return text, False
    first, *rest = _SMOOTHING.split(text)
    groups, numbers = ["0", *("0" if group == "off" else group for group in rest[::2])], {"0": 1}
    if set(groups) == {"0"}:
        return text, False
    sections = [
        _with_normal(section, numbers.setdefault(group, len(numbers) + 1))
        for group, section in zip(groups, (first, *rest[1::2]), strict=True)
    ]
    return "".join(f"vn {number} 0 0\n" for number in numbers.values()) + "".join(sections), True


def _with_normal(section: str, number: int) -> str:
    def face(line: re.Match[str]) -> str:
        corners = (corner.rstrip("/") for corner in line[1].split())
        return "f " + " ".join(f"{corner}{'/' if '/' in corner else '//'}{number}" for corner in corners)

    return re.sub(r"^f[ \t](.*)", face, section, flags=re.MULTILINE)


def _smooth(meshes: list[SourceMesh]) -> None:
    """Corners at one place in one smoothing group share a normal. Group 1 is for faces that have none."""
    meshes = [mesh for mesh in meshes if "NORMAL" in mesh.attributes]
    if not meshes:
        return
    own = [np.zeros((len(mesh.points), 3)) for mesh in meshes]
    for mesh, areas in zip(meshes, own, strict=True):
        np.add.at(areas, mesh.faces, face_areas(mesh.attributes["POSITION"], mesh.faces)[:, None])
    positions, groups = (np.concatenate([mesh.attributes[name] for mesh in meshes]) for name in ("POSITION", "NORMAL"))
    flat, (firsts, sets) = unit_vectors(np.concatenate(own)), equal_rows([positions, groups])
    sums = np.zeros((len(firsts), 3))
    np.add.at(sums, sets, flat)
    smooth = (groups[:, 0] > 1) & (np.abs(sums[sets]).max(axis=1) > 1e-3)  # Faces that lie back to back cancel.
    normals = np.where(smooth[:, None], sums[sets], flat)
    for mesh, rows in zip(meshes, np.split(normals, np.cumsum([len(each) for each in own])), strict=False):
        mesh.attributes = {**mesh.attributes, "NORMAL": rows}

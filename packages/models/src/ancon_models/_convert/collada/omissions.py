"""Warnings for whatever a DAE file holds that is not read."""

from xml.etree.ElementTree import Element

from ancon_models._convert.source import Warn

_TRANSFORMS = ("matrix", "translate", "rotate", "scale", "lookat")
# Nothing inside these is checked: data, notes, a tool's own settings, and what has warnings of its own.
_WHOLE = {"asset", "extra", "source", "image", "newparam", "bind_material", "camera", "light", "material", "texture"}
_UNDERSTOOD = {
    *_TRANSFORMS,
    *(f"library_{name}" for name in ("animations", "animation_clips", "cameras", "controllers", "effects")),
    *(f"library_{name}" for name in ("geometries", "images", "lights", "materials", "nodes", "visual_scenes")),
    *(f"instance_{name}" for name in ("animation", "camera", "controller", "geometry", "light", "node")),
    *("scene", "instance_visual_scene", "visual_scene", "node", "skeleton"),
    *("animation", "animation_clip", "sampler", "channel", "input"),
    *("controller", "skin", "bind_shape_matrix", "joints", "vertex_weights", "vcount", "v"),
    *("geometry", "mesh", "vertices", "p", "lines", "linestrips", "polygons", "polylist"),
    *("triangles", "trifans", "tristrips"),
    *("effect", "profile_COMMON", "technique", "blinn", "constant", "lambert", "phong", "color", "float", "param"),
    *("emission", "ambient", "diffuse", "specular", "shininess", "reflective", "reflectivity"),
    *("transparent", "transparency", "index_of_refraction"),
}
_KEYS = {"BEZIER": "curved", "HERMITE": "curved", "CARDINAL": "curved", "BSPLINE": "curved", "STEP": "stepped"}


def report(root: Element, by_url: dict[str, Element], warn: Warn) -> None:
    stack = list(root)[::-1]
    while stack:
        element = stack.pop()
        if element.tag in _UNDERSTOOD:
            stack += list(element)[::-1]
        elif element.tag not in _WHOLE and _has_content(element) and element.tag != "instance_physics_scene":
            warn(f"its <{element.tag[:60]}> is left out.")
    for given in root.iterfind(".//sampler/input[@semantic='INTERPOLATION']"):
        kinds = "".join(by_url.get(given.get("source", ""), given).itertext()).split()
        for word in sorted({_KEYS[kind] for kind in kinds if kind in _KEYS}):
            warn(f"its {word} keys are joined by straight lines. Bake the animation before export.")
    for channel in root.iter("channel"):
        path = channel.get("target", "").split("/")
        node, name = by_url.get(f"#{path[0]}", channel), path[-1].partition(".")[0].partition("(")[0]
        if not any(each.tag in _TRANSFORMS and each.get("sid") == name for each in node.iter()):
            warn(f"its animated {name[:60]!r} is left out, as clips move only nodes.")
    for mesh in root.iter("mesh"):
        if _has_text(mesh, "source/float_array") and not _has_text(mesh, ".//p"):
            warn("a mesh with no faces is left out. Export a point cloud as glTF or OBJ.")
        if any(len(faces.findall("input[@semantic='COLOR']")) > 1 for faces in mesh):
            warn("only the first set of vertex colours is kept.")
    if len(root.findall("library_visual_scenes/visual_scene")) > 1:
        warn("only the scene that it starts with is read.")


def _has_text(element: Element, path: str) -> bool:
    return any(each.text and not each.text.isspace() for each in element.iterfind(path))


def _has_content(element: Element) -> bool:
    """Whether an element has real content. Exporters write empty libraries, and a physics scene with only gravity."""
    if element.tag == "library_physics_scenes":
        return element.find(".//instance_physics_model") is not None
    return bool(len(element)) or not element.tag.startswith("library_")

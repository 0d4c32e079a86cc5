"""Rewrites a DAE file to avoid Assimp's bugs."""

import re
from copy import deepcopy
from xml.etree.ElementTree import Element

from ancon import AssetError
from ancon_models._convert.source import Warn

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_NAMESPACE = re.compile(r"""(<COLLADA\b[^>]*?)\sxmlns\s*=\s*["'][^"']*["']""")
_BARE_SKIN = re.compile(r"<skin\s[^>]*>(?=\s*<source)")
_IDENTITY = "<bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
_NO_INDEX = re.compile(r"[^0-9 \t\r\n+-]\S{0,20}")
_MORPH = re.compile(
    r'<controller\s[^>]*?\bid="([^"]*)"[^>]*>\s*<morph\s[^>]*?source="([^"]*)".*?</controller>', re.DOTALL
)


def repaired(text: str, warn: Warn) -> str:
    """The file's XML without its namespace, and without an encoding declaration that no longer applies."""
    text = _NAMESPACE.sub(r"\1", _DECLARATION.sub("", text), count=1)
    text = _BARE_SKIN.sub(rf"\g<0>{_IDENTITY}", text)  # Assimp takes a missing bind shape for zeros.
    for morph, mesh in _MORPH.findall(text):  # On these, 5.2 loses the whole mesh and 6.0 refuses the file.
        warn("its blend shapes are left out, as Assimp cannot read them from DAE. Export it as glTF or FBX.")
        use = rf'<instance_controller(\s[^>]*?url="#{re.escape(morph)}"[^>]*?(?:/>|>.*?</instance_controller>))'
        text = re.sub(
            use, lambda found: found[0].replace("instance_controller", "instance_geometry"), text, flags=re.DOTALL
        )
        text = text.replace(f'"#{morph}"', f'"{mesh}"')
    return _MORPH.sub("", text)


def check_indices(root: Element) -> None:
    """Refuse index lists that hold a word: Assimp loops on one for ever, and fills memory."""
    for indices in root.iterfind("library_geometries//mesh//p"):
        if found := _NO_INDEX.search(indices.text or ""):
            raise AssetError(f"its faces hold {found[0]!r} in place of an index. Export it again.")


def expand_instances(root: Element, by_url: dict[str, Element]) -> bool:
    """Assimp loses the motion of nodes in a library, so if any moves, each instance becomes a copy. Returns whether it
    did so.
    """
    moved = {channel.get("target", "").partition("/")[0] for channel in root.iter("channel")}
    if not any(node.get("id") in moved for node in root.iterfind("library_nodes//node")):
        return False
    stack: list[tuple[Element, tuple[str, ...]]] = [(scene, ()) for scene in root.iter("visual_scene")]
    while stack:
        parent, inside = stack.pop()
        stack += [(child, inside) for child in parent.iterfind("node")]
        for use in parent.findall("instance_node"):
            if (url := use.get("url", "")) in by_url and url not in inside:
                parent.remove(use)
                parent.append(copy := deepcopy(by_url[url]))
                stack.append((copy, (*inside, url)))
    return True


def separate_skins(root: Element, by_url: dict[str, Element]) -> None:
    """Assimp makes one mesh of a geometry, with the first skin that it meets, on the first bones of those names.

    So a skin whose geometry is used elsewhere gets a copy of it, and names its own skeleton's bones by their ids.
    """
    taken = {use.get("url") for use in root.iter("instance_geometry")}
    for number, use in enumerate(list(root.iter("instance_controller"))):
        controller = by_url.get(use.get("url", ""))
        if controller is None or (skin := controller.find("skin")) is None or skin.get("source") not in by_url:
            continue
        suffix, url = f"-skin{number}", skin.get("source", "")
        controller = _copy(root, "library_controllers", controller, suffix)
        use.set("url", f"#{controller.get('id')}")
        if url in taken:
            _copy(root, "library_geometries", by_url[url], suffix)
            next(controller.iter("skin")).set("source", url + suffix)
        taken.add(url)
        tops = [by_url[url] for each in use.iter("skeleton") if (url := (each.text or "").strip()) in by_url]
        ids = {node.get("sid"): node.get("id") for top in tops[::-1] for node in list(top.iter("node"))[::-1]}
        for names in controller.iter("Name_array"):
            bones = [(name, ids.get(name) or name) for name in (names.text or "").split()]
            names.text = " ".join(name if " " in bone else bone for name, bone in bones)


def _copy(root: Element, library: str, original: Element, suffix: str) -> Element:
    copy = deepcopy(original)
    inner = {f"#{each.get('id')}" for each in copy.iter()}
    for each in copy.iter():
        for key, value in list(each.attrib.items()):
            if key == "id" or value in inner:
                each.set(key, value + suffix)
    next(root.iter(library)).append(copy)
    return copy

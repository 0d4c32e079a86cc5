"""The glTF extensions that are read, and warnings for whatever else a file asks for."""

from collections.abc import Iterator
from typing import Any

from ancon_models._gltf.extensions import READERS
from ancon_models._gltf.parts import Part

_READ = (
    *READERS,
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",  # Metadata, which affects nothing.
    "KHR_xmp_json_ld",
)
_OUTCOMES = {
    "KHR_animation_pointer": "is ignored, so clips move only nodes and blend shapes",
    "MSFT_lod": "is ignored, so the most detailed level is shown at every distance",
}
_ATTRIBUTES = ("POSITION", "NORMAL", "TANGENT", "COLOR_0", "JOINTS_0", "JOINTS_1", "WEIGHTS_0", "WEIGHTS_1")
_BULK = ("accessors", "animations", "extras")  # Long lists, whose extensions are known from `extensionsUsed`.


def report(root: Part) -> None:
    """Refuses the file if it cannot be drawn without an extension that is not read."""
    for name in root.get("extensionsRequired", list, []):
        if name not in _READ:
            root.fail(f"requires the extension {str(name)[:100]}, which is not supported", advice="Export it without.")
    declared = [name for name in root.get("extensionsUsed", list, []) if isinstance(name, str)]
    for name in dict.fromkeys((*declared, *_extensions(root.fields))):
        if name not in _READ:
            root.warn(f"the extension {name[:100]} {_OUTCOMES.get(name, 'is not supported, and is ignored')}.")
    if sum(bool(scene.fields.get("nodes")) for scene in root.all("scenes")) > 1:
        root.warn("it has several scenes, and only the default one is read.")
    warnings = root.child("asset").extras.get("ancon_warnings")  # What the converter could not carry over.
    for warning in warnings if isinstance(warnings, list) else ():
        root.warn(str(warning))


def report_primitive(primitive: Part) -> None:
    for name in primitive.child("attributes").fields:
        if name.startswith(("JOINTS_", "WEIGHTS_")) and name not in _ATTRIBUTES:
            primitive.warn("only the 8 strongest bones of a vertex are kept. Limit them before export.")
        # A map that reads a dropped set has its own warning.
        elif name not in _ATTRIBUTES and not name.startswith("TEXCOORD_"):
            primitive.warn(f"the vertex attribute {name[:100]} is left out.")
    bumpy = "material" in primitive and "normalTexture" in primitive.link("material", "materials")
    for target in primitive.children("targets"):
        for name in target.fields:
            if name not in ("POSITION", "NORMAL") and (name != "TANGENT" or bumpy):
                primitive.warn(f"blend shapes move positions and normals, so their {name[:100]} is left out.")


def _extensions(top: dict[str, Any]) -> Iterator[str]:
    """Every use of one, whether or not the file declares it."""
    stack: list[object] = [top]
    while stack:
        value = stack.pop()
        if isinstance(value, list):
            stack += [each for each in value if isinstance(each, dict)]
        elif isinstance(value, dict):
            stack += [each for key, each in value.items() if isinstance(each, dict | list) and key not in _BULK]
            if isinstance(extensions := value.get("extensions"), dict):
                yield from extensions

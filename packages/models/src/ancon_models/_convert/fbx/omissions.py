"""Warnings for whatever an FBX file holds that is not read."""

from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.source import Warn

# The kinds of object that are read, with their roles if only some are.
_UNDERSTOOD = {
    "Geometry": ("Mesh", "Line", "Shape"),
    "Deformer": ("Skin", "Cluster", "BlendShape", "BlendShapeChannel"),
    "NodeAttribute": (
        "",
        "Null",
        "Root",
        "Limb",
        "LimbNode",
        "Marker",
        "FKEffector",
        "IKEffector",
        "LodGroup",
        "Camera",
        "CameraSwitcher",
        "Light",
    ),
    **dict.fromkeys(("Model", "Material", "Texture", "LayeredTexture", "Video", "CollectionExclusive")),
    **dict.fromkeys(("AnimationStack", "AnimationLayer", "AnimationCurveNode", "AnimationCurve")),
}
# These serve the modelling tool, or only describe an object that has a warning of its own.
_WITHOUT_EFFECT = (
    "Pose",
    "Implementation",
    "BindingTable",
    "Collection",
    "SelectionNode",
    "SelectionSet",
    "SceneInfo",
    "Container",
    "ControlSetPlug",
    "Cache",
    "AudioLayer",
    "ObjectMetaData",
    "Folder",
)
_NURBS = "NURBS surfaces and curves are left out. Convert them to polygons before export."
_ADVICE = {
    "VertexCacheDeformer": "vertex cache is left out, so the mesh stays still. Export bones or blend shapes.",
    "Constraint": "constraints are left out. Bake the animation before export.",
    **dict.fromkeys(("Nurbs", "NurbsCurve", "NurbsSurface", "TrimNurbsSurface", "Boundary", "Patch"), _NURBS),
}
_ANIMATED = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling", "DeformPercent")
_SWITCHES = ("Casts Shadows", "Receive Shadows", "Primary Visibility")


def report(document: Document, warn: Warn) -> None:
    for item in document.items:
        roles = _UNDERSTOOD.get(item.kind, ())
        if roles is not None and item.role not in roles and item.kind not in _WITHOUT_EFFECT:
            name = f"{item.role} {item.kind}".strip()[:60]
            warn(f"its {_ADVICE.get(item.role) or _ADVICE.get(item.kind) or f'{name} is left out.'}")
        for name in _SWITCHES if item.kind in ("Geometry", "Model") else ():
            if not item.number(name, 1):
                warn(f"it turns off {name} for a mesh, which is left out. Set that on the renderer.")
        # Blender repeats the curves of blend shapes on their geometry.
        for node, to in item.inputs if item.kind != "Geometry" else ():
            if node.kind == "AnimationCurveNode" and to and to not in _ANIMATED and _changes(node, item, to):
                name = to.rpartition("|")[2][:60]
                warn(f"its animated {name} is left out, as clips move only nodes and blend shapes.")


def _changes(node: Item, item: Item, name: str) -> bool:
    """Whether a curve changes its value. Baking gives a curve to every property, and most of those are constant."""
    rest = [item.number(name, 1)] if name == "Visibility" else []
    return any(len({*rest, *curve.record.array("KeyValueFloat").tolist()}) > 1 for curve, _ in node.inputs)

"""A model as data: what an importer makes, and what every instance shares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from types import MappingProxyType
from typing import Any, Self

from ancon import (
    App,
    ArgumentError,
    Asset,
    AssetError,
    AssetFile,
    Component,
    PluginError,
    QuatLike,
    Saveable,
    Vec3Like,
    check,
    freeze,
    suggest,
)
from ancon_models._animation.clip import Clip
from ancon_models._lists import listed
from ancon_models._placeholders import InnerAssets
from ancon_scene import Material, Mesh, Skin, TextureMap


@dataclass(frozen=True, slots=True, eq=False)
class ModelNode(Saveable):
    """What becomes one entity of each instance. Its pose is relative to the node named `parent`."""

    name: str
    """Unique in its model."""
    _: KW_ONLY
    parent: str | None = None
    """None for a node at the top."""
    position: Vec3Like = (0, 0, 0)
    """In metres."""
    rotation: QuatLike = (1, 0, 0, 0)
    """Relative to its parent."""
    scale: Vec3Like = (1, 1, 1)
    """Relative to its parent."""
    parts: Sequence[tuple[Mesh, Material | None]] = ()
    """Each becomes a renderer."""
    skin: Skin | None = None
    """The skin that binds its meshes to `bones`, or None."""
    bones: Sequence[str] = ()
    """The node that each joint of `skin` follows."""
    blend_weights: Sequence[float] = ()
    """The initial weight of each blend shape of its meshes; zeros by default."""
    components: Sequence[Component] = ()
    """Unattached components, such as a light, of which each instance gets a copy."""
    visible: bool = True
    """If false, its renderers start disabled. Its children are not affected."""
    variants: Mapping[str, Sequence[Material | None]] = field(default_factory=dict)
    """By the name of a variant: the material that each of `parts` has in it."""

    def __post_init__(self) -> None:
        of = f"of the node {check.text(self.name, 'The name of a node')!r}"
        parts = tuple(_part(part, of) for part in listed(self.parts, f"parts {of}", object))
        bones = listed(self.bones, f"bones {of}", str)
        shapes = max((len(mesh.blend_shapes) for mesh, _ in parts), default=0)
        weights = self.blend_weights if len(self.blend_weights) else [0.0] * shapes
        joints = 0 if self.skin is None else len(check.instance(self.skin, f"The skin {of}", Skin).inverse_binds)
        if len(bones) != joints:
            raise ArgumentError(f"The skin {of} has {joints} joints, and {len(bones)} bones are named.")
        for mesh, _ in parts:
            if joints and mesh.joints is not None and mesh.joints.max(initial=0) >= joints:
                raise ArgumentError(f"A mesh {of} uses the joint {mesh.joints.max()}, and its skin has only {joints}.")
        checked = {
            "position": freeze(check.vec3(self.position, f"The position {of}")),
            "rotation": freeze(check.quat(self.rotation, f"The rotation {of}")),
            "scale": freeze(check.scale(self.scale, f"The scale {of}")),
            "parts": parts,
            "variants": _variants(self.variants, parts, of),
            "bones": bones,
            "blend_weights": tuple(check.array(weights, f"The blend weights {of}", (shapes,)).tolist()),
            "components": listed(self.components, f"components {of}", Component),
            "visible": check.flag(self.visible, f"The flag visible {of}"),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


def _part(part: object, of: str) -> tuple[Mesh, Material | None]:
    if not isinstance(part, tuple | list) or len(part) != 2:
        raise ArgumentError(f"Each part {of} must be a pair, not {part!r:.200}. Give (mesh, material) or (mesh, None).")
    mesh = check.instance(part[0], f"Each mesh {of}", Mesh)
    return mesh, check.optional(check.instance)(part[1], f"Each material {of}", kind=Material)


def _variants(given: object, parts: Sequence[tuple[Mesh, object]], of: str) -> dict[str, tuple[Material | None, ...]]:
    if not isinstance(given, Mapping):
        raise ArgumentError(f"The variants {of} must be a dict of names and lists of materials, not {given!r:.200}.")
    variants = {}
    for name, values in given.items():
        materials = listed(values, f"materials of the variant {check.text(name, f'A variant {of}')!r} {of}", object)
        if len(materials) != len(parts):
            raise ArgumentError(f"The variant {name!r} {of} has {len(materials)} materials for {len(parts)} parts.")
        variants[name] = tuple(_part((mesh, each), of)[1] for (mesh, _), each in zip(parts, materials, strict=True))
    return variants


def _assets_of(material: Material | None, place: str) -> dict[str, object]:
    state = material.save_state() if material else {}
    values = {**state, **state.get("extensions", {})}
    maps = {f"{place}/{slot}": each.texture for slot, each in values.items() if isinstance(each, TextureMap)}
    return {f"{place}/material": material, **maps}


@dataclass(frozen=True)
class InstanceRebuilder:
    """The service through which a reloaded model reaches its instances."""

    rebuilding: Callable[["Model", App], AbstractContextManager[None]]
    """Instances follow whatever is changed in the model inside this."""


class Model(Asset):
    """A tree of nodes, and the clips that move them. `app.assets.load(path, Model)` reads one, once.

    Each node has a name of its own, and comes after its parent.
    """

    __slots__ = ("_clips", "_name", "_nodes")

    def __init__(self, nodes: Iterable[ModelNode], clips: Iterable[Clip] = (), *, name: str = "Model") -> None:
        self._name = check.text(name, "A model's name")
        self._nodes: dict[str, ModelNode] = {}
        self._clips: dict[str, Clip] = {}
        for node in listed(nodes, f"nodes of {name!r}", ModelNode):
            if node.parent is not None:
                self._require_node(node.parent, f"The parent of {node.name!r}, which must come before it,")
            if self._nodes.setdefault(node.name, node) is not node:
                raise ArgumentError(f"The model {name!r} has two nodes named {node.name!r}. Rename one.")
        for node in self._nodes.values():
            for bone in node.bones:
                self._require_node(bone, f"A bone of {node.name!r}")
        for clip in listed(clips, f"clips of {name!r}", Clip):
            if self._clips.setdefault(clip.name, clip) is not clip:
                raise ArgumentError(f"The model {name!r} has two clips named {clip.name!r}. Rename one.")
            for moved in {track.node for track in clip.tracks}:
                self._require_node(moved, f"A node that {clip.name!r} moves")

    def __repr__(self) -> str:
        return f"<Model {self._name!r}: {len(self._nodes)} nodes, {len(self._clips)} clips>"

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *args: Any, **options: Any) -> Self:
        """Ask each plugin's importer in turn."""
        if args or options:
            raise ArgumentError(f"A model is loaded with no options, and {file.path!r} was given {options or args}.")
        if "models" not in app.plugins:
            raise PluginError(
                f"Loading {file.path!r} needs the plugin 'models'. Name it in App(plugins=...) or [tool.ancon] plugins."
            )
        model = app.hooks.ancon_import_model(file=file, app=app)
        if model is None:
            raise AssetError(
                f"No importer reads {file.path!r}. Export it as .glb, .gltf, .fbx, .obj, .dae or .stl, "
                "or install a plugin for its format."
            )
        return check.instance(model, f"What an importer returns for {file.path!r}", cls)

    def reload(self, fresh: Self, app: App) -> None:
        with app[InstanceRebuilder].rebuilding(self, app):
            self._nodes, self._clips = fresh._nodes, fresh._clips

    def inner_assets(self) -> Mapping[str, Asset]:
        found: dict[str, object] = {f"clips/{name}": clip for name, clip in self._clips.items()}
        for name, node in self._nodes.items():  # These go first, since a save takes an asset's last key.
            for variant, materials in node.variants.items():
                for index, material in enumerate(materials):
                    found |= _assets_of(material, f"variants/{variant}/{name}/{index}")
        for name, node in self._nodes.items():
            found[f"nodes/{name}/skin"] = node.skin
            for index, (mesh, material) in enumerate(node.parts):
                found |= {f"nodes/{name}/{index}/mesh": mesh, **_assets_of(material, f"nodes/{name}/{index}")}
        return InnerAssets({key: asset for key, asset in found.items() if isinstance(asset, Asset)}, self._name)

    def save_state(self) -> dict[str, Any]:
        return {"name": self._name, "nodes": list(self._nodes.values()), "clips": list(self._clips.values())}

    @property
    def name(self) -> str:
        """Its path, if it was loaded."""
        return self._name

    @property
    def nodes(self) -> Mapping[str, ModelNode]:
        """By name, parents first."""
        return MappingProxyType(self._nodes)

    @property
    def clips(self) -> Mapping[str, Clip]:
        """By name, in the file's order."""
        return MappingProxyType(self._clips)

    @property
    def variants(self) -> tuple[str, ...]:
        """The names of its sets of materials, for `ModelInstance.variant`."""
        return tuple(dict.fromkeys(name for node in self._nodes.values() for name in node.variants))

    def _require_node(self, name: str, what: str) -> None:
        if check.text(name, what) not in self._nodes:
            raise ArgumentError(f"{what} is {name!r}, which is no node of {self._name!r}.{suggest(name, self._nodes)}")

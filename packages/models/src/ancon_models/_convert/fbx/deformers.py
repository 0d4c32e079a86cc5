"""The skins and blend shapes of an FBX mesh."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ancon import AnyArray
from ancon_models._convert.fbx.document import Item
from ancon_models._convert.fbx.poses import Take
from ancon_models._convert.source import SourceBone, SourceNode, SourceShape, Warn


def read_skin(
    geometry: Item, name: str, nodes: Mapping[Item, SourceNode], warn: Warn
) -> tuple[list[SourceBone], AnyArray]:
    """Its bones, and where in the file's world the mesh was when they were bound."""
    skins, bones, bound_at = geometry.linked("Deformer", "Skin"), list[SourceBone](), np.eye(4)
    if len(skins) > 1:
        warn(f"{name!r} has several skins, and only the last is kept.")
    for skin in skins[-1:]:
        if skin.record.text("SkinningType") == "DualQuaternion" or skin.record.array("BlendWeights").any():
            warn(f"{name!r} has dual-quaternion skinning, and is skinned linearly: twisted joints will be thinner.")
        for cluster in skin.linked("Deformer", "Cluster"):
            record, joints = cluster.record, [nodes[model] for model in cluster.linked("Model") if model in nodes]
            points, weights, bind, link = map(record.array, ("Indexes", "Weights", "Transform", "TransformLink"))
            if record.text("Mode") == "Additive":
                warn(f"the additive skin of {name!r} is read as a plain one.")
            if joints and len(bind) == 16 and len(points) == len(weights) and (points >= 0).all():
                bind = bind.reshape(4, 4).T.astype(np.float64)
                bound_at = link.reshape(4, 4).T @ bind if len(link) == 16 and len(points) else bound_at
                bones.append(SourceBone(joints[0].name, bind, points.astype(np.intp), weights, joints[0]))
            elif len(points):
                warn(f"a bone of {name!r} is missing or damaged, and is left out. Export it with its whole skeleton.")
    return bones, bound_at


@dataclass
class Channel:
    """A blend shape channel. It passes through each of its in-between shapes in turn,
    reaching each at one of `stops`.
    """

    item: Item
    shapes: list[Item]
    stops: AnyArray

    @classmethod
    def all_of(cls, geometry: Item) -> list["Channel"]:
        found = []
        for deformer in geometry.linked("Deformer", "BlendShape"):
            for item in deformer.linked("Deformer", "BlendShapeChannel"):
                if shapes := item.linked("Geometry", "Shape"):
                    stops = item.record.array("FullWeights").astype(np.float64)
                    if len(stops) != len(shapes) or len({0, *stops.tolist()}) <= len(stops):
                        stops = np.linspace(0, 100, len(shapes) + 1)[1:]  # Blender stores a mask there.
                    found.append(cls(item, shapes, stops))
        return found

    def weights(self, take: Take) -> AnyArray:
        """(times, shapes). Past the outermost stops, it extrapolates."""
        rest = self.item.number("DeformPercent", (*self.item.record.child("DeformPercent").values, 0)[0])
        percents = take.values(self.item, "DeformPercent", np.array([rest]), ("DeformPercent",))[:, 0]
        order = np.argsort(np.r_[0, self.stops])  # The plain mesh is a stop too, at 0.
        stops = np.r_[0, self.stops][order]
        below = (stops.searchsorted(percents, "right") - 1).clip(0, len(stops) - 2)
        u = (percents - stops[below]) / (stops[below + 1] - stops[below])
        weights, rows = np.zeros((len(percents), len(stops))), np.arange(len(percents))
        weights[rows, order[below]], weights[rows, order[below + 1]] = 1 - u, u
        return weights[:, 1:]

    def read(self, point_count: int, rest: Take) -> list[SourceShape]:
        name = self.item.name
        if name.endswith(f".{self.shapes[-1].name}"):  # Maya's "node.Smile".
            name = name.partition(".")[2] or name
        found, mask = [], self.item.record.array("FullWeights") / 100
        for shape, stop, weight in zip(self.shapes, self.stops.tolist(), self.weights(rest)[0].tolist(), strict=True):
            points = shape.record.array("Indexes").astype(np.intp)
            # Blender limits a shape to a vertex group by a weight per point.
            shares = mask[:, None] if len(self.shapes) == 1 < len(mask) == len(points) else 1
            positions, normals = np.zeros((2, point_count, 3), np.float32)
            np.add.at(positions, points, shape.record.array("Vertices").reshape(-1, 3) * shares)
            turns = shape.record.array("Normals")
            if turned := turns.size == 3 * len(points) and turns.any():
                np.add.at(normals, points, turns.reshape(-1, 3) * shares)
            label = name if shape is self.shapes[-1] else f"{name} {stop:g}%"
            found.append(SourceShape(label, weight, positions, normals if turned else None))
        return found

"""The skins and blend shapes of an FBX mesh."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ancon import AnyArray, AssetError
from ancon_models._convert.fbx.document import Item
from ancon_models._convert.fbx.poses import Take
from ancon_models._convert.source import SourceBone, SourceMesh, SourceNode, SourceShape


def bones(
    mesh: SourceMesh, geometry: Item, offset: AnyArray, nodes: Mapping[Item, SourceNode], warn: Callable[[str], None]
) -> list[SourceBone]:
    """Assimp binds to where the mesh is now, and finds bones by names that need not differ. Clusters do neither."""
    clusters: dict[str, tuple[Item, SourceNode]] = {}
    for skin in geometry.linked("Deformer", "Skin"):
        if skin.record.child("SkinningType").values == ["DualQuaternion"] or skin.record.array("BlendWeights").any():
            warn(
                f"{mesh.name!r} has dual-quaternion skinning, and is skinned linearly: twisted joints will be thinner."
            )
        for cluster in skin.linked("Deformer", "Cluster"):
            clusters |= {model.name: (cluster, nodes[model]) for model in cluster.linked("Model") if model in nodes}
    found = []
    for bone in mesh.bones:
        if bone.name not in clusters:
            raise AssetError(f"the bone {bone.name!r} of {mesh.name!r} is missing. Export it with its skeleton.")
        cluster, node = clusters[bone.name]
        found.append(replace(bone, node=node, inverse_bind=cluster.record.array("Transform").reshape(4, 4).T @ offset))
    return found


@dataclass
class Channel:
    """A slider. It passes through each of its shapes in turn, reaching each at one of `stops`."""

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
        """(times, shapes). Past the outermost stops, it goes on as it was going."""
        rest = self.item.number("DeformPercent", (*self.item.record.child("DeformPercent").values, 0)[0])
        percents = take.values(self.item, "DeformPercent", np.array([rest]), ("DeformPercent",))[:, 0]
        order = np.argsort(np.r_[0, self.stops])  # The plain mesh is a stop too, at 0.
        stops = np.r_[0, self.stops][order]
        below = (stops.searchsorted(percents, "right") - 1).clip(0, len(stops) - 2)
        u = (percents - stops[below]) / (stops[below + 1] - stops[below])
        weights, rows = np.zeros((len(percents), len(stops))), np.arange(len(percents))
        weights[rows, order[below]], weights[rows, order[below + 1]] = 1 - u, u
        return weights[:, 1:]

    def match(self, mesh: SourceMesh, geometry: Item, rest: Take) -> list[SourceShape]:
        """Assimp's version of each shape. It gives them in any order, under the channel's name."""
        name = self.item.name
        exact = [
            each for each in mesh.shapes if each.name in (name, *(f"{name}.{shape.name}" for shape in self.shapes))
        ]
        candidates = exact or mesh.shapes
        plain = (
            name.partition(".")[2] or name if name.endswith(f".{self.shapes[-1].name}") else name
        )  # Maya's "node.Smile".
        found = []
        for shape, stop, weight in zip(self.shapes, self.stops.tolist(), self.weights(rest)[0].tolist(), strict=True):
            best = candidates[0] if len(candidates) == 1 else _likeliest(candidates, mesh, shape, geometry)
            mask = self.item.record.array("FullWeights") / 100
            if len(self.shapes) == 1 < len(mask) == len(shape.record.array("Indexes")) and (mask != 1).any():
                best = _masked(best, mesh, np.hstack(_moves(shape, geometry)), mask)
            found.append(replace(best, name=plain if shape is self.shapes[-1] else f"{plain} {stop:g}%", weight=weight))
        return found


def _moves(shape: Item, geometry: Item) -> tuple[AnyArray, AnyArray]:
    """Where each vertex that `shape` moves starts and ends, in float32, which gives the very bits that Assimp has."""
    places = geometry.record.array("Vertices").astype(np.float32).reshape(-1, 3)
    starts = places[shape.record.array("Indexes").astype(np.intp)]
    return starts, starts + shape.record.array("Vertices").astype(np.float32).reshape(-1, 3)


def _likeliest(candidates: list[SourceShape], mesh: SourceMesh, shape: Item, geometry: Item) -> SourceShape:
    """The one that moves the mesh's vertices as `shape` does."""
    known = set(map(tuple, np.hstack(_moves(shape, geometry)).tolist()))

    def agreement(candidate: SourceShape) -> int:
        moves = np.hstack((mesh.attributes["POSITION"], candidate.positions))
        moves = moves[(moves[:, :3] != moves[:, 3:]).any(axis=1)]
        return sum(1 if tuple(move) in known else -1 for move in moves.tolist())

    return max(candidates, key=agreement)


def _masked(shape: SourceShape, mesh: SourceMesh, moves: AnyArray, mask: AnyArray) -> SourceShape:
    """Blender limits a shape to a vertex group by a weight per move, which Assimp drops."""
    starts, weights = mesh.attributes["POSITION"], dict(zip(map(tuple, moves.tolist()), mask.tolist(), strict=True))
    shares = np.array([weights.get(tuple(move), 1) for move in np.hstack((starts, shape.positions)).tolist()])
    return replace(shape, positions=starts + (shape.positions - starts) * shares[:, None])

"""The pose of an FBX node at rest or through a take, with its pivots folded in."""

from functools import reduce

import numpy as np

from ancon import AnyArray
from ancon_models._convert.fbx.curves import Curve
from ancon_models._convert.fbx.document import Document, Item
from ancon_models._convert.source import Warn
from ancon_models._poses import matrices, multiply

_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")  # The first axis turns first.
_MAX_FRAMES = 100_000


class Take:
    """The value of any property at each of `times`. With no stack, that is the one moment of rest."""

    def __init__(self, stack: Item | None, document: Document, warn: Warn) -> None:
        self._curves: dict[Item, dict[str, Curve]] = {}  # By curve node, then by component.
        self.start, self.length, self.times = 0.0, 0.0, np.zeros(1)
        if stack is None:
            return
        frame_rate, ticks = document.frame_rate, document.ticks
        layers = [layer for layer in stack.linked("AnimationLayer") if self._read(layer, ticks)]
        if len(layers) > 1:
            warn(f"the take {stack.name!r} has layers, which are not mixed. Bake it before export.")
        curves = [curve for parts in self._curves.values() for curve in parts.values()]
        if any(curve.longest_guess > 1.5 / frame_rate for curve in curves):
            warn(f"the take {stack.name!r} has automatic tangents, whose slopes are estimated. Bake it before export.")
        knots = np.concatenate([curve.knots() for curve in curves] or [np.zeros(1)])
        self.start, end = stack.number("LocalStart", 0) / ticks, stack.number("LocalStop", 0) / ticks
        if end <= self.start:
            self.start, end = float(knots.min()), float(knots.max())
        self.length = end - self.start
        frames = np.arange(0, self.length, max(1 / frame_rate, self.length / _MAX_FRAMES))
        self.times = np.unique(np.r_[frames, knots - self.start, self.length].clip(0, self.length).round(6))

    def _read(self, layer: Item, ticks: int) -> bool:
        found = False
        for node in layer.linked("AnimationCurveNode"):
            curves = {part: Curve(item, ticks) for item, part in node.inputs if item.kind == "AnimationCurve"}
            self._curves[node] = {part: curve for part, curve in curves.items() if len(curve.times)}
            found = found or bool(self._curves[node])
        return found

    def drives(self, item: Item, *names: str) -> bool:
        return any(to in names and node in self._curves for node, to in item.inputs)

    def values(self, item: Item, name: str, rest: AnyArray, parts: tuple[str, ...] = ("X", "Y", "Z")) -> AnyArray:
        """(times, parts)."""
        values = np.tile(rest, (len(self.times), 1))
        node = next((node for node, to in item.inputs if to == name and node in self._curves), None)
        for column, part in enumerate(parts if node else ()):
            assert node is not None
            curve = self._curves[node].get(f"d|{part}")
            values[:, column] = curve.at(self.start + self.times) if curve else node.number(f"d|{part}", rest[column])
        return values

    def pose(self, model: Item) -> tuple[AnyArray, AnyArray, AnyArray]:
        """Positions, rotations and scales, a row per time."""
        position, angles, scale = (
            self.values(model, name, model.vector(name, default))
            for name, default in (("Lcl Translation", 0), ("Lcl Rotation", 0), ("Lcl Scaling", 1))
        )
        if model.number("RotationActive", 0):
            before, after = (euler(model.vector(name)[None]) for name in ("PreRotation", "PostRotation"))
            order = _ORDERS[int(model.number("RotationOrder", 0)) % len(_ORDERS)]
            rotation = multiply(multiply(before, euler(angles, order)), after * (1, -1, -1, -1))
        else:
            rotation = euler(angles)
        turn_pivot, scale_pivot = model.vector("RotationPivot"), model.vector("ScalingPivot")
        arm = model.vector("ScalingOffset") + scale_pivot * (1 - scale) - turn_pivot
        position += model.vector("RotationOffset") + turn_pivot + np.einsum("nij,nj->ni", matrices(rotation), arm)
        return position, rotation, scale


def euler(degrees: AnyArray, order: str = "XYZ") -> AnyArray:
    """(n, 4) quaternions from (n, 3) angles about X, Y and Z."""
    turns = []
    for axis in map("XYZ".index, order):
        half, turn = np.radians(degrees[:, axis]) / 2, np.zeros((len(degrees), 4))
        turn[:, 0], turn[:, 1 + axis] = np.cos(half), np.sin(half)
        turns.append(turn)
    return reduce(multiply, reversed(turns))

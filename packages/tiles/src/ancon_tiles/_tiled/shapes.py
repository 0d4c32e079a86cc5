"""The outlines of Tiled's objects."""

import math
from typing import Literal, TypeAlias

import numpy as np

from ancon import AnyArray
from ancon_tiles._outlines import rectangle
from ancon_tiles._tiled.documents import Node

Shape: TypeAlias = Literal["rectangle", "ellipse", "capsule", "point", "polygon", "polyline", "text", "tile"]
_MARKED: tuple[Shape, ...] = ("ellipse", "capsule", "point", "polygon", "polyline", "text")
_ELLIPSE_SIDES = 16


def shape_of(node: Node) -> Shape:
    return "tile" if node.get("gid") else next((shape for shape in _MARKED if node.get(shape)), "rectangle")


def size_of(node: Node) -> tuple[float, float]:
    return float(node.get("width", 0)), float(node.get("height", 0))


def points_of(node: Node) -> AnyArray:
    """(n, 2), in pixels from the object's own origin, before it is turned."""
    shape, size = shape_of(node), np.array(size_of(node))
    if shape in ("polygon", "polyline"):
        return np.array([(float(point["x"]), float(point["y"])) for point in node[shape]])
    if shape == "capsule":  # Each quarter of a circle goes to its own corner.
        quarter, radius = _ELLIPSE_SIDES // 4, size.min() / 2
        angles = (np.arange(4)[:, None] + np.linspace(0, 1, quarter + 1)).ravel() * math.tau / 4
        corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], quarter + 1, 0) * (size / 2 - radius)
        outline: AnyArray = (size / 2 + corners + radius * np.stack((np.cos(angles), np.sin(angles)), 1)).round(9)
        return outline.compress((outline != np.roll(outline, 1, 0)).any(1), 0)  # Ends that meet are one point.
    if shape == "ellipse":
        angles = np.linspace(0, math.tau, _ELLIPSE_SIDES, endpoint=False)
        points: AnyArray = (1 + np.stack((np.cos(angles), np.sin(angles)), 1)) * size / 2
        return points
    return np.array(rectangle(*size)) if size.any() else np.zeros((0, 2))


def closed(points: AnyArray, shape: Shape) -> AnyArray:
    """As a polygon: a line goes there and back."""
    return np.concatenate((points, points[-2:0:-1])) if shape == "polyline" else points


def placed(node: Node, points: AnyArray) -> AnyArray:
    """Points of an object, in the pixels of its layer or tile."""
    angle = math.radians(float(node.get("rotation", 0)))
    turn = np.round([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))], 12)
    result: AnyArray = points @ turn + (float(node.get("x", 0)), float(node.get("y", 0)))
    return result

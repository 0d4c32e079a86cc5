"""The geometry of the unit shapes: each is centred on the origin and fits a one-metre cube."""

from typing import NamedTuple

import numpy as np

from ancon import AnyArray


class PrimitiveGeometry(NamedTuple):
    positions: AnyArray
    normals: AnyArray
    uvs: AnyArray
    indices: AnyArray


def _grid_indices(rows: int, columns: int) -> AnyArray:
    """Triangles over rows x columns vertices, facing one who sees rows run down and columns right."""
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    indices: AnyArray = (corner + np.array((0, columns, columns + 1, 0, columns + 1, 1))).reshape(-1, 3)
    return indices


def _join(parts: list[PrimitiveGeometry]) -> PrimitiveGeometry:
    starts = np.cumsum([0, *(len(part.positions) for part in parts[:-1])])
    shifted = [part._replace(indices=part.indices + start) for part, start in zip(parts, starts, strict=True)]
    return PrimitiveGeometry(*(np.concatenate(arrays) for arrays in zip(*shifted, strict=True)))


def face(
    normal: tuple[int, int, int], up: tuple[int, int, int], offset: float = 0, segments: int = 1
) -> PrimitiveGeometry:
    v, u = np.mgrid[: segments + 1, : segments + 1].reshape(2, -1, 1) / segments
    positions = np.multiply(normal, offset) + (u - 0.5) * np.cross(up, normal) + (0.5 - v) * np.array(up)
    normals = np.broadcast_to(normal, positions.shape)
    return PrimitiveGeometry(positions, normals, np.hstack((u, v)), _grid_indices(segments + 1, segments + 1))


def cube() -> PrimitiveGeometry:
    sides = [face(normal, (0, 1, 0), 0.5) for normal in ((0, 0, 1), (1, 0, 0), (0, 0, -1), (-1, 0, 0))]
    return _join([*sides, face((0, 1, 0), (0, 0, -1), 0.5), face((0, -1, 0), (0, 0, 1), 0.5)])


def _lathe(profile: AnyArray, segments: int) -> PrimitiveGeometry:
    """Turn a profile about Y. Its rows run top to bottom: radius, height, and the normal's outward and upward parts."""
    radius, height, outward, upward = np.asarray(profile, float).T[:, :, None]
    u = np.linspace(0, 1, segments + 1)
    turn = 2 * np.pi * (u % 1)  # The seam closes exactly, at the back.
    x, z = -np.sin(turn), -np.cos(turn)
    along = np.concatenate(([0], np.cumsum(np.hypot(np.diff(radius[:, 0]), np.diff(height[:, 0])))))

    def stack(*parts: AnyArray) -> AnyArray:
        return np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, len(parts))

    positions = stack(radius * x, height, radius * z)
    indices = _grid_indices(len(radius), segments + 1)
    a, b, c = positions[indices.T]
    with_area = np.linalg.norm(np.cross(b - a, c - a), axis=1) > 0  # At a pole, half the triangles collapse.
    uvs = stack(u, along[:, None] / along[-1])
    return PrimitiveGeometry(positions, stack(outward * x, upward, outward * z), uvs, indices[with_area])


def _cap(height: float, segments: int) -> PrimitiveGeometry:
    side = np.sign(height)
    disc = _lathe(np.array([(0, height, 0, side), (0.5, height, 0, side)][:: int(side)]), segments)
    return disc._replace(uvs=disc.positions[:, [0, 2]] * (1, side) + 0.5)


def capsule(height: float, diameter: float, segments: int) -> PrimitiveGeometry:
    angles = np.linspace(0, np.pi / 2, max(segments // 4, 1) + 1)
    outward, upward = np.sin(angles), np.sin(angles[::-1])
    shaft = (height - diameter) / 2
    top = np.stack((outward * diameter / 2, upward * diameter / 2 + shaft, outward, upward), axis=1)
    bottom = top[::-1] * (1, -1, 1, -1)
    return _lathe(np.vstack((top, bottom if shaft else bottom[1:])), segments)


def cylinder(segments: int) -> PrimitiveGeometry:
    wall = _lathe(np.array([(0.5, 0.5, 1, 0), (0.5, -0.5, 1, 0)]), segments)
    return _join([wall, _cap(0.5, segments), _cap(-0.5, segments)])


def cone(segments: int) -> PrimitiveGeometry:
    outward, upward = np.array((2, 1)) / np.sqrt(5)
    # A face that is much narrower at one end shades in streaks, so the rings halve towards the tip.
    rings = [(radius, 0.5 - 2 * radius, outward, upward) for radius in (0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)]
    return _join([_lathe(np.array(rings), segments), _cap(-0.5, segments)])

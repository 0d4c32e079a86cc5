"""Which sprite a ray meets."""

from typing import TYPE_CHECKING

import numpy as np
from pyglm import glm

from ancon import AnyArray, Rows, World, vec3
from ancon_scene._assets.texture import Texture
from ancon_scene._hits import Hit, HitQuery, HitTester

if TYPE_CHECKING:
    from ancon_scene._sprites.table import SpriteTable

_MIN_ALPHA = 0.1  # A glow or a soft shadow's rim lets the pointer through.


class SpriteTester(HitTester):
    """Hits the one that is drawn in front, where it is not see-through. It does nothing until a ray is cast."""

    def __init__(self, world: World, table: "SpriteTable") -> None:
        self._world, self._table = world, table

    def hit(self, query: HitQuery) -> Hit | None:
        table, poses = self._table, self._world.table
        if not table.used:
            return None
        table.refresh()
        poses.sync()
        rows = table.entities[: table.count].nonzero()[0]
        rows, matrices = self._near(rows, poses.world_matrices(table.entities.take(rows)), query)
        if not len(rows):
            return None
        # Cramer's rule for origin + distance * direction = pivot + x * right + y * up, over (n, 3).
        right, up, offsets = matrices[:, :3, 0], matrices[:, :3, 1], tuple(query.ray.origin) - matrices[:, :3, 3]
        direction, frames = np.array(tuple(query.ray.direction)), table.frame_rows(rows)
        normals, moments, shapes = np.cross(right, up), np.cross(offsets, direction), table.frames.shapes[frames]
        with np.errstate(all="ignore"):  # One that is edge on, or has no area, gives NaN, and is not met.
            products = np.vecdot(moments, -up), np.vecdot(moments, right), np.vecdot(offsets, -normals)
            solved = np.stack(products, 1) / (normals @ direction)[:, None]
            within = (solved[:, :2] / table.scales[rows] - shapes[:, :2]) / shapes[:, 2:4]  # From 0 to 1.
        distances = solved[:, 2]
        met = ((within >= 0) & (within < 1)).all(1) & (distances >= 0) & (distances <= query.max_distance)
        heights = np.where(table.by_height[rows], matrices[:, 1, 3], np.inf)
        ids = poses.ids(table.entities[rows])
        order = np.lexsort((ids, table.orders[rows], -heights, -distances.round(6), table.sorting_layers[rows]))
        for at in order[met[order]][::-1].tolist():
            renderer = table.owners[rows[at]]
            if renderer and renderer.tint.w * self._alpha(frames[at], within[at]) >= _MIN_ALPHA:
                normal, distance = glm.normalize(vec3(*normals[at])), float(distances[at])
                facing = -normal if glm.dot(normal, query.ray.direction) > 0 else normal
                return Hit(renderer.entity, query.ray.at(distance), facing, distance)
        return None

    def _near(self, rows: Rows, matrices: AnyArray, query: HitQuery) -> tuple[Rows, AnyArray]:
        """Those on the query's layers whose pivot is no further from the ray than their corners can be."""
        table, columns = self._table, matrices.transpose(0, 2, 1).reshape(-1, 16)
        aside = (columns[:, 12:15] - np.array(query.ray.origin)) @ _across(query.ray.direction)
        texels = 3 * np.abs(table.frames.shapes[: table.frames.count, :4]).max(1)  # Past any corner of each frame.
        metres = texels.take(table.frame_rows(rows)) * table.scales[:, 0].take(rows)
        reach = np.einsum("ni,ni->n", columns[:, :8], columns[:, :8]) * np.square(metres)  # Squared.
        chosen = np.flatnonzero(np.einsum("ni,ni->n", aside, aside) <= reach)
        chosen = chosen[self._world.layers.bits(query.layers) >> table.layers[rows[chosen]] & 1 == 1]
        return rows[chosen], matrices[chosen].astype(float)

    def _alpha(self, frame: int, within: AnyArray) -> float:
        frames = self._table.frames
        texture, (start, end) = frames.textures[frames.sheets.item(frame)], frames.shapes[frame, 4:].reshape(2, 2)
        if not isinstance(texture, Texture) or texture.pixels.shape[2] < 4:
            return 1.0
        x, y = np.clip(start + within * (end - start), 0, np.subtract(texture.size, 1)).astype(int)
        return float(texture.pixels[y, x, 3]) / (255 if texture.pixels.dtype == np.uint8 else 1)


def _across(direction: vec3) -> AnyArray:
    """A (3, 3) matrix that removes from a vector its component along `direction`."""
    return np.array(glm.mat3() - glm.outerProduct(direction, direction))

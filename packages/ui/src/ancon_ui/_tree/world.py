"""The canvases in the world, as one table."""

from collections.abc import Iterable

import numpy as np

from ancon import ColumnStore, Floats, Rows, TransformTable, column
from ancon_scene import Draw, Ray
from ancon_ui._paint.batch import QuadBatch
from ancon_ui._paint.instances import CanvasInstances, InstanceKey, size_class
from ancon_ui._paint.materials import QuadMaterials
from ancon_ui._tree.surface import CanvasState

_FEW = 4  # Up to this many canvases, testing a ray against each is cheaper than an array pass.
_SLACK = 0.01  # A tolerance for rounding errors, as a fraction of a canvas's size.


class WorldCanvases(ColumnStore[CanvasState]):
    entity_rows: Rows = column(np.intp)
    to_entity: Floats = column(np.float32, 4, 4)
    """The matrix from canvas units, with y down from the top left."""
    reach: Floats = column(np.float32, 4)
    """The edges around all its elements."""

    def __init__(self, table: TransformTable, materials: QuadMaterials) -> None:
        super().__init__()
        self.moved: dict[
            CanvasState, None
        ] = {}  # Canvases on which something moved, so that their `reach` is out of date.
        self._table, self._materials = table, materials
        self._groups: dict[InstanceKey, CanvasInstances] = {}
        self._homes: dict[QuadBatch, CanvasInstances] = {}

    def add(self, surface: CanvasState) -> None:
        surface.row = self.add_row(surface)
        self.entity_rows[surface.row] = surface.canvas.entity.row

    def fit(self, surface: CanvasState) -> None:
        (width, height), unit = surface.size, 1 / surface.canvas.units_per_metre
        x, y = -width / 2 * unit, height / 2 * unit
        self.to_entity[surface.row] = (unit, 0, 0, x), (0, -unit, 0, y), (0, 0, unit, 0), (0, 0, 0, 1)

    def remove(self, surface: CanvasState) -> None:
        self.replace(surface, [])
        self.remove_row(surface.row)
        if not self.used:
            self._groups.clear()

    def replace(self, surface: CanvasState, batches: list[QuadBatch]) -> None:
        for batch in surface.batches:
            group = self._homes.pop(batch)
            del group.data[batch], group.ranks[batch]
            group.stale = group.reordered = True
        surface.batches = batches
        for order, batch in enumerate(batches):
            data = b"".join(batch.parts)
            size = size_class(len(data)) or surface.rank
            key = InstanceKey(surface.canvas.entity.layer, tuple(batch.pictures), batch.has_extras, order, size)
            if key not in self._groups:
                self._groups[key] = CanvasInstances(key, self._materials)
            group = self._homes[batch] = self._groups[key]
            group.data[batch], group.ranks[batch] = data, (surface.rank, surface.row)
            group.stale = group.reordered = True

    def update(self, batch: QuadBatch) -> bool:
        """Returns whether it still belongs where it is."""
        group, data = self._homes[batch], b"".join(batch.parts)
        before, group.data[batch], group.stale = len(group.data[batch]), data, True
        return len(data) == before or (bool(data) and size_class(len(data)) == size_class(before))

    def draw(self, draw: Draw) -> None:
        if self._groups:
            to_world = self._to_world()
            for group in list(self._groups.values()):
                if not group.data:
                    del self._groups[group.key]
                    continue
                if group.stale:
                    group.upload()
                group.draw(draw, to_world)

    def near(self, ray: Ray) -> list[CanvasState]:
        """Those that `ray` may hit, bottom first."""
        found: Iterable[CanvasState | None] = self.owners
        if self.used > _FEW:
            found = [self.owners[row] for row in self._crossed(ray).tolist()]
        return sorted(filter(None, found), key=lambda surface: surface.rank)

    def _to_world(self) -> Floats:
        result: Floats = self._table.world_matrices(self.entity_rows[: self.count]) @ self.to_entity[: self.count]
        return result

    def _crossed(self, ray: Ray) -> Rows:
        for surface in self.moved:
            if not surface.root.gone:
                nodes = surface.root.subtree() + surface.popups
                left, top, right, bottom = zip(*[node.bounds for node in nodes], strict=True)
                self.reach[surface.row] = min(left), min(top), max(right), max(bottom)
        self.moved.clear()
        # Cramer's rule, on origin + t * direction = corner + x * across + y * down. Each vector is (3, n).
        across, down, _, corner = self._to_world()[:, :3].astype(float).T
        x, y, z = ray.direction
        crossing = np.array(((0, -z, y), (z, 0, -x), (-y, x, 0)))  # The cross-product matrix of `direction`.
        start, normal = np.array(tuple(ray.origin))[:, None] - corner, crossing @ down
        with np.errstate(all="ignore"):
            met = np.array(((start * normal).sum(0), -(start * (crossing @ across)).sum(0))) / (across * normal).sum(0)
        low, high = self.reach[: self.count].T.reshape(2, 2, -1)
        slack = (high - low) * _SLACK
        return np.flatnonzero(((met >= low - slack) & (met <= high + slack)).all(0))

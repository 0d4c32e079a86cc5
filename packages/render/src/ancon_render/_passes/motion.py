"""Where objects and their bones were in a view's last picture, for `motion.glsl`."""

from collections.abc import Sequence

import numpy as np

from ancon import Floats, Rows
from ancon_render._back.draw_list import DrawList
from ancon_render._back.geometry import Instances
from ancon_render._back.gpu import Gpu

_TEXELS = 5  # For each object: its matrix by column, and the second half of its extras. The header is as long.


class MotionTable:
    """The table holds a header, each object that has changed, the bones, and the blend weights.

    The header is the last picture's matrix, and the texels at which bones and weights start. No vertex attribute is
    free, so these instances have the negated texel of their entry in place of whether they receive shadows.
    """

    def __init__(self, gpu: Gpu) -> None:
        self.table = gpu.device.buffer("table", 16)
        self._gpu, self._instances = gpu, Instances(gpu.device)
        self._version = self._deformation = -1
        self._records: Floats = np.zeros((0, _TEXELS, 4), np.float32)  # By slot.
        self._rows: Rows = np.zeros(0, np.intp)  # Whose those are.
        self._palette = self._weights = np.zeros(0, np.float32)
        self._written: tuple[object, ...] = (None, None)

    def update(self, visible: DrawList, last_clip: Sequence[float] | None) -> Instances | None:
        """The instances to draw `visible` with, or None if nothing has moved."""
        objects, instances = self._gpu.objects, None
        if objects.version == self._version:
            return None
        if (more := len(objects.rows) - len(self._rows)) > 0:
            self._records = np.concatenate((self._records, np.zeros((more, _TEXELS, 4), np.float32)))
            self._rows = np.concatenate((self._rows, np.full(more, -1)))
        # A call of `Draw.mesh` is a new object in each frame, with no motion.
        changed = (objects.stamps[: objects.count] > self._version).nonzero()[0]
        rows = objects.rows.take(changed)
        moved = changed[self._rows.take(changed) == rows]
        if last_clip is not None and len(moved):
            bones = _TEXELS * (1 + len(moved))
            header = np.array((*last_clip, bones, bones + len(self._palette) // 4, 0, 0), np.float32)
            self.table.write(
                np.concatenate((header, self._records.take(moved, 0).ravel(), self._palette, self._weights))
            )
            instances = self._numbered(visible, moved)
        starts = objects.extras.take(changed, 0)[:, None, 4:8]
        self._records[changed] = np.concatenate((objects.matrices.take(changed, 0), starts), axis=1)
        self._rows[changed], self._version = rows, objects.version
        if self._deformation != objects.deformation_version:
            self._deformation, weights = objects.deformation_version, objects.blend_weights
            self._palette = objects.weighted_palette.flatten()
            self._weights = np.concatenate((weights, np.zeros(-len(weights) % 4, np.float32)))
        return instances

    def _numbered(self, visible: DrawList, moved: Rows) -> Instances:
        objects, order = self._gpu.objects, visible.order
        if self._instances.matrices is not visible.matrices:
            self._instances, self._written = Instances(self._gpu.device), (None, None)
            self._instances.matrices = visible.matrices
        shown = objects.layout_version, moved.tobytes()
        if order is not self._written[0] or shown != self._written[1]:
            entries = np.zeros(objects.total, np.float32)
            entries[moved] = np.arange(-_TEXELS, -_TEXELS * (len(moved) + 1), -_TEXELS)
            extras = objects.extras[order].copy() if isinstance(order, slice) else objects.extras.take(order, 0)
            extras[:, 4] = entries[order]
            self._instances.extras.write(extras)
            self._written = order, shown
        return self._instances

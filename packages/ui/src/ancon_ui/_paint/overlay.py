"""Draws a canvas over the window."""

from itertools import zip_longest

import numpy as np

from ancon_scene import Draw, Material, Mesh, StorageBuffer
from ancon_ui._paint.batch import QuadBatch
from ancon_ui._paint.materials import QuadMaterials
from ancon_ui._paint.quads import QUAD

MAX_BATCH_BYTES = 200_000  # The limit for one batch. Uploading that much costs about as much as another draw.
_MIN_QUADS = 256  # So that most canvases share one mesh.


class _Upload:
    def __init__(self) -> None:
        self.data = b""
        self.buffer = StorageBuffer(np.zeros(0, np.float32))
        self.needs: object = None
        self.material: Material
        self.mesh: Mesh
        self.room = 0  # The quads in the mesh.


class Overlay:
    def __init__(self, materials: QuadMaterials) -> None:
        self._materials = materials
        self._uploads: dict[QuadBatch, _Upload] = {}

    def replace(self, batches: list[QuadBatch]) -> None:
        """Replace the batches. Those with unchanged content are not uploaded again."""
        pairs = zip_longest(batches, list(self._uploads.values())[: len(batches)])
        self._uploads = {batch: upload or _Upload() for batch, upload in pairs}
        for batch, upload in self._uploads.items():
            if (batch.pictures, batch.has_extras) != upload.needs:
                upload.needs = batch.pictures, batch.has_extras
                upload.material = self._materials.material(
                    upload.buffer, batch.pictures, in_world=False, extras=batch.has_extras
                )
            self.update(batch)

    def update(self, batch: QuadBatch) -> bool:
        """Returns whether the batch is still within the size limit."""
        upload, data = self._uploads[batch], b"".join(batch.parts)
        if data != upload.data:
            upload.data = data
            upload.buffer.update(np.frombuffer(data, np.float32))
            if len(data) > upload.room * QUAD.size:
                upload.mesh = self._materials.mesh(max(len(data) // QUAD.size, _MIN_QUADS))
                upload.room = len(upload.mesh.indices) // 2
        return len(data) <= 3 * MAX_BATCH_BYTES or len(batch.parts) == 1

    def draw(self, draw: Draw, order: int) -> None:
        for upload in self._uploads.values():
            draw.overlay(upload.mesh, upload.material, span=(0, len(upload.data) // QUAD.size * 2), order=order)

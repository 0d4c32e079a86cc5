"""Where renderers and `Draw.mesh` calls are stored."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, Rows, column

if TYPE_CHECKING:
    from ancon_scene._components.renderer import MeshRenderer  # noqa: F401


class Slots(ColumnStore["MeshRenderer"]):
    """The storage of `Renderables`, which describes the columns."""

    rows: Rows = column(np.intp)  # Row 0, of an empty slot, never moves.
    look_numbers: AnyArray = column(np.intp, fill=None)
    layers: AnyArray = column(np.uint32)
    casts: AnyArray = column(np.bool_, fill=None)
    mirrored: AnyArray = column(np.bool_, fill=None)
    stamps: AnyArray = column(np.intp, fill=None)
    extras: Floats = column(np.float32, 8, fill=None)
    matrices: Floats = column(np.float32, 4, 4, fill=None)
    boxes: Floats = column(np.float32, 7, fill=None, order="F")

    def on_resize(self) -> None:
        self.boxes[:, 3] = 1

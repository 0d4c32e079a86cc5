"""The flash and emission of the renderers that have any."""

from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from ancon import ColumnStore, Floats, column
from ancon_scene._color import to_linear

if TYPE_CHECKING:
    from ancon_scene._components.renderer import MeshRenderer


class Flashes(ColumnStore["MeshRenderer"]):
    """They are stored apart from the instances, so that a fade causes no sorting and redraws no shadow.

    A renderer keeps its row for as long as it runs.
    """

    values: Floats = column(np.float32, 8, fill=None)  # Laid out as in flash.glsl.

    def __init__(self) -> None:
        super().__init__()
        self.version = 0
        self.rows: dict[int, int] = {}  # By the renderer's id.
        self.touched: set[int] = set()

    def touch(self, renderer: "MeshRenderer") -> bool:
        """Returns whether it has been given a row, which waits until there is something to show."""
        row = self.rows.get(id(renderer))
        if row is not None:
            self.touched.add(row)
            return False
        if not (renderer._flash.w or renderer._emission):
            return False
        row = self.rows[id(renderer)] = self.add_row(renderer)
        self.touched.add(row)
        return True

    def leave(self, renderer: "MeshRenderer") -> None:
        if (row := self.rows.pop(id(renderer), None)) is not None:
            self.touched.discard(row)
            self.remove_row(row)

    def refresh(self) -> None:
        rows, self.touched = list(self.touched), set()
        renderers = [one for one in map(self.owners.__getitem__, rows) if one]
        colors = np.fromiter(chain.from_iterable([one._flash.to_list() for one in renderers]), np.float32)
        self.values[rows, :4] = to_linear(colors.reshape(-1, 4))
        self.values[rows, 4] = [one._emission for one in renderers]
        self.version += 1

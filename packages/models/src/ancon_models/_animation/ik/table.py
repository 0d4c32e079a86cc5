"""The numbers of every constraint in an app."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Entity, Floats, Rows, World, column, vec3
from ancon_models._animation.tables import CellTable

if TYPE_CHECKING:
    from ancon_models._animation.ik.components import Constraint  # noqa: F401

NOWHERE, POINT = -1, 0  # In `aim_rows`. No entity has the row 0.
ENTITY, UPPER, LOWER, END, HIPS, END_PARENT, HIPS_PARENT = range(7)  # In `nodes`.


class IkTable(CellTable["Constraint"]):
    """A row for each chain of bones: an arm, a head, or one leg of a `FootIK`."""

    animator: Rows = column(np.intp, fill=None)
    nodes: Rows = column(np.intp, 7)
    """Transform rows: the character, `Chain.bones`, and the parents of the last two of those."""
    occupants: AnyArray = column(np.int64, 7, fill=None)
    rest: AnyArray = column(np.float64, 6, fill=None)
    """`Chain.numbers`."""
    weight: AnyArray = column(np.float64, fill=None)
    limit: AnyArray = column(np.float64, fill=None)
    """In degrees."""
    aim_rows: Rows = column(np.intp, 2, fill=NOWHERE)
    """For the target and the pole: an entity's transform row, `POINT` or `NOWHERE`."""
    aim_occupants: AnyArray = column(np.int64, 2, fill=None)
    aim_points: AnyArray = column(np.float64, 2, 3, fill=None)
    matches: AnyArray = column(np.bool_)
    reach: AnyArray = column(np.float64, fill=None)
    smoothing: AnyArray = column(np.float64, fill=None)
    footing: Floats = column(np.float32, 4, fill=(0, 0, 1, 0))
    """How far a foot is lifted, and the normal of its ground; both smoothed."""

    def aim(self, row: int, place: int, aim: Entity | vec3 | None, world: World) -> None:
        cells = self.cells
        if isinstance(aim, Entity):
            # A destroyed entity's row is looked up again in each frame, since a rollback may bring it back.
            cells.aim_rows[row, place] = aim.row if aim.alive else 1
            cells.aim_occupants[row, place] = world.table.occupants(np.array([aim.row])).item() if aim.alive else -2
        elif aim is None:
            cells.aim_rows[row, place] = NOWHERE
        else:
            points, cells.aim_rows[row, place] = cells.aim_points, POINT
            points[row, place, 0], points[row, place, 1], points[row, place, 2] = aim.x, aim.y, aim.z

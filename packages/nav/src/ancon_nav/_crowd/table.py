"""The agents' rows, and how one is saved."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, ArgumentError, ColumnStore, Rows, column
from ancon_nav._crowd import layout as at

if TYPE_CHECKING:
    from ancon_nav._agent import NavAgent  # noqa: F401

# The fields that only Python reads.
NOTES = np.dtype(
    [
        ("previous", "<f8", 3),  # The position before the last step.
        # Where its entity was last put or seen. If the entity is elsewhere, the game has moved it.
        ("shown", "<f8", 3),
        ("takeoff", "<f8", 3),  # Where it started on a link.
        ("travelled", "<f8"),  # Metres along that link.
        ("jump_height", "<f8"),
        ("graph", "<i8"),  # The key of the graph that its polygon belongs to.
        ("queued", "<i8"),  # For how many steps it has been waiting for a path, from 1; or 0.
        ("seeking", "<i8"),  # Whether it has a destination.
        ("reaches", "<i8"),  # Whether its path gets there.
        ("resting", "<i8"),  # Whether the last step left it still.
    ]
)
# A save holds these bytes, and then the corners in use. A change to them needs a new `NavAgent.save_version`.
_PROGRESS = np.dtype([("motion", "<f8", at.RADIUS), ("state", "<i8", at.BARRED), ("notes", NOTES)])
_FLOATS = np.r_[: at.RADIUS, at.RADIUS + at.BARRED : at.RADIUS + at.BARRED + 11]
_CORNER_BYTES = 40


class AgentTable(ColumnStore["NavAgent"]):
    """A dense table of agents. See `layout` for the columns of `motion`, `state` and `corners`."""

    motion: AnyArray = column(np.float64, at.ACCELERATION + 1)
    state: AnyArray = column(np.int64, at.EVENT + 1)
    corners: AnyArray = column(np.float64, at.MAX_CORNERS, 5)
    notes: AnyArray = column(NOTES)
    entity_rows: Rows = column(np.intp)
    moves_entity: AnyArray = column(np.bool_)
    turn_speed: AnyArray = column(np.float64)
    """Radians a second."""

    def progress(self, row: int) -> bytes:
        """An agent's progress, as bytes, which a snapshot need not copy."""
        corners = self.corners[row, : self.state.item(row, at.CORNER_COUNT)]
        parts = self.motion[row, : at.RADIUS], self.state[row, : at.BARRED], self.notes[row], corners
        return b"".join([part.tobytes() for part in parts])

    def resume(self, row: int, progress: bytes) -> None:
        record = np.frombuffer(progress, _PROGRESS, 1)[0]
        self.motion[row, : at.RADIUS], self.state[row, : at.BARRED], self.notes[row] = record
        corners = np.frombuffer(progress[_PROGRESS.itemsize :], "<f8").reshape(-1, 5)
        self.corners[row, : len(corners)] = corners


def check_progress(progress: object) -> bytes:
    if isinstance(progress, bytes) and len(progress) >= _PROGRESS.itemsize:
        status, polygon, cursor, count = np.frombuffer(progress, "<i8", at.BARRED, 8 * at.RADIUS).tolist()
        if (
            len(progress) == _PROGRESS.itemsize + count * _CORNER_BYTES
            and at.IDLE <= status <= at.OFF_MESH
            and polygon >= 0
            and (1 <= cursor < count <= at.MAX_CORNERS or (cursor == count == 0 and status != at.ON_LINK))
        ):
            numbers = np.frombuffer(progress, "<f8")
            if np.isfinite(np.append(numbers.take(_FLOATS), numbers[_PROGRESS.itemsize // 8 :])).all():
                return progress
    raise ArgumentError("A NavAgent's saved `progress` is damaged. Remove it, and the agent finds its path anew.")

"""The arrays that every stage works on."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ancon import AnyArray, Rows
from ancon_xpbd import _layout as layout
from ancon_xpbd._colliders import Colliders
from ancon_xpbd._kernels.manifold import ROOM
from ancon_xpbd._settings import XpbdSettings

if TYPE_CHECKING:
    from ancon_xpbd._constraint import Constraint

_PASSES = 10  # Over joints and custom constraints in each substep, unless `PhysicsSettings.iterations` says.


class State:
    """What a stage is given. Its arrays are replaced as they grow, so read them afresh in each call."""

    bodies: AnyArray
    """Records, indexed by `RigidBody.solver_index`. The manual lists the fields."""
    contacts: AnyArray
    """Records, one for each pair of colliders, or collider and triangle, that may meet in this step."""
    gravity: tuple[float, float, float]
    settings: XpbdSettings

    def __init__(self, settings: XpbdSettings, passes: int | None) -> None:
        self.settings, self.gravity = settings, (0.0, 0.0, 0.0)
        self.bodies = blank_bodies(16, layout.body_record(settings.precision))
        self.contacts = np.zeros(0, layout.CONTACT)
        self._passes = passes or _PASSES
        self._colliders = Colliders()
        self._joints: AnyArray = np.zeros(0, layout.JOINT)
        self._constraints: dict[int, Constraint] = {}  # By id, since dataclasses compare by value.
        self._version = object()  # Replaced when a body comes or goes.
        # The rest only saves time: no result depends on it.
        self._tree: AnyArray = np.zeros(0, layout.NODE)
        self._tree_age = 0
        self._work = np.zeros((4, ROOM, 4))
        self._buffers: dict[str, AnyArray] = {}

    def _copy(self) -> Self:
        twin = copy.copy(self)
        twin.bodies, twin.contacts, twin._joints = clone(self.bodies), clone(self.contacts), clone(self._joints)
        twin._colliders, twin._version = self._colliders.copy(), object()
        twin._tree, twin._buffers = np.zeros(0, layout.NODE), {}
        return twin

    def _buffer(self, name: str, count: int, kind: Any = np.int64, shape: tuple[int, ...] = ()) -> AnyArray:
        """At least `count` rows, holding whatever they last did."""
        buffer = self._buffers.get(name)
        if buffer is None or len(buffer) < count:
            buffer = self._buffers[name] = np.zeros((count + count // 2 + 16, *shape), kind)
        return buffer

    def _wake(self, bodies: Rows | Sequence[int]) -> None:
        numbers = np.asarray(bodies, np.intp)
        numbers = numbers[self.bodies["kind"][numbers] == layout.DYNAMIC]
        self.bodies["awake"][numbers], self.bodies["idle"][numbers] = True, 0


def blank_bodies(count: int, record: np.dtype[Any]) -> AnyArray:
    bodies = np.zeros(count, record)
    bodies["rotation"][:, 0] = bodies["previous_rotation"][:, 0] = 1
    return bodies


def clone(records: AnyArray, rows: Any = slice(None)) -> AnyArray:
    """A copy of some records, as bytes: NumPy would go field by field."""
    copied: AnyArray = records.view(f"V{records.itemsize}")[rows].copy()
    return copied.view(records.dtype)

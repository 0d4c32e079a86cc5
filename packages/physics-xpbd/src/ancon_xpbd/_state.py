"""The arrays that every stage works on."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ancon import AnyArray, ArrayLike, Rows
from ancon_xpbd import _layout as layout
from ancon_xpbd import _pairs
from ancon_xpbd._colliders import Colliders
from ancon_xpbd._joint_impulses import JointImpulses
from ancon_xpbd._kernels.manifold import MAX_CLIP_POINTS
from ancon_xpbd._rules import Rules
from ancon_xpbd._settings import XpbdSettings
from ancon_xpbd._tables import Bodies, Joints, SinglePrecisionBodies

if TYPE_CHECKING:
    from ancon_xpbd._constraint import Constraint

_PASSES = 10  # Over joints and custom constraints in each substep, unless `PhysicsSettings.iterations` says.


class State:
    """What a stage is given. Its arrays may be written to, and are replaced as they grow: read them in each call."""

    def __init__(self, settings: XpbdSettings, passes: int | None) -> None:
        self._settings, self._gravity, self._dt = settings, (0.0, 0.0, 0.0), 0.0
        self._bodies = Bodies() if settings.precision == "float64" else SinglePrecisionBodies()
        self._bodies.reserve(1)
        self._contacts: AnyArray = np.zeros(0, layout.CONTACT)
        self._passes = passes or _PASSES
        self._colliders = Colliders()
        self._joints = Joints()
        # Both are by id, since dataclasses compare by value.
        self._constraints: dict[int, Constraint] = {}  # Those that are enabled now, so snapshots share it.
        self._rules: dict[int, Rules] = {}  # In the order of solving.
        self._version = object()  # Replaced when a body is added or removed.
        self._batches: list[tuple[AnyArray, AnyArray, AnyArray, AnyArray]] = []  # The rows of this substep so far.
        self._outweighed: AnyArray = np.zeros(0, np.intp)  # The bodies that a much heavier one may meet in this step.
        self._joint_impulses: JointImpulses | None = None  # Of this step.
        # The rest are caches: no result depends on them.
        self._tree: AnyArray = np.zeros(0, layout.NODE)
        self._tree_age = 0
        self._work = np.zeros((4, MAX_CLIP_POINTS, 4))
        self._buffers: dict[str, AnyArray] = {}

    @property
    def bodies(self) -> AnyArray:
        """Records, indexed by `RigidBody.solver_index`. The manual lists the fields."""
        return self._bodies.records

    @property
    def contacts(self) -> AnyArray:
        """Records, one for each pair of colliders, or collider and triangle, that may meet in this step."""
        return self._contacts

    @property
    def gravity(self) -> tuple[float, float, float]:
        """In the game's units a second squared. `Physics.gravity` changes it."""
        return self._gravity

    def swept_bounds(self) -> AnyArray:
        """(bodies, 2, 3): the low and high corner of all that each row of `bodies` may reach in this step.

        A row with no solid collider runs from infinity to minus infinity, so it overlaps nothing.
        """
        return _pairs.body_bounds(self)

    def set_pairs(self, pairs: ArrayLike) -> None:
        """For a broad phase: make `contacts` those of these (n, 2) rows of `bodies`, given in any order.

        Repeats, and pairs that layers, joints or distance keep apart, are left out. Sleeping pairs are kept.
        """
        _pairs.from_bodies(self, pairs)

    def _take_changes(self) -> None:
        """Wake the bodies that rest on one that the game has changed, and clear their contacts."""
        if self._colliders.flush(self.bodies):
            self._tree = self._tree[:0]
        changed = self.bodies["changed"]
        if changed.any():
            a, b = self._contacts["a"], self._contacts["b"]
            if (gone := changed[a] | changed[b]).any():
                self._wake(np.concatenate((a[changed[b]], b[changed[a]])))
                self._contacts = clone(self._contacts, ~gone)
            if self._joints.capacity:  # A teleported body did not rotate to get there.
                joints = self._joints.records
                moved = changed[joints["a"]] | changed[joints["b"]]
                joints["angle"][moved] = (joints["least"][moved] + joints["most"][moved]) / 2
            self.bodies["disturbed"] |= changed
            changed[:] = False

    def _take_constraints(self) -> None:
        for key in self._rules.keys() - self._constraints:
            self._rules.pop(key).release(self)
        for key, constraint in self._constraints.items():
            if key not in self._rules:  # It came after the snapshot that this state is from.
                self._rules[key] = Rules(constraint)
            self._rules[key].notice_changes(self)

    def _copy(self) -> Self:
        twin = copy.copy(self)
        twin._bodies, twin._contacts, twin._joints = self._bodies.copy(), clone(self.contacts), self._joints.copy()
        twin._colliders, twin._version = self._colliders.copy(), object()
        twin._rules = {key: copy.copy(rules) for key, rules in self._rules.items()}
        twin._tree, twin._buffers, twin._batches = np.zeros(0, layout.NODE), {}, []
        return twin

    def _buffer(self, name: str, count: int, kind: Any = np.int64, shape: tuple[int, ...] = ()) -> AnyArray:
        """A scratch array of at least `count` rows, not cleared."""
        buffer = self._buffers.get(name)
        if buffer is None or len(buffer) < count:
            buffer = self._buffers[name] = np.zeros((count + count // 2 + 16, *shape), kind)
        return buffer

    def _wake(self, bodies: Rows | Sequence[int]) -> None:
        numbers = np.asarray(bodies, np.intp)
        numbers = numbers[self.bodies["kind"][numbers] == layout.DYNAMIC]
        self.bodies["awake"][numbers], self.bodies["idle"][numbers] = True, 0


def clone(records: AnyArray, rows: Any = slice(None)) -> AnyArray:
    """A copy of some records, as bytes: NumPy would go field by field."""
    copied: AnyArray = records.view(f"V{records.itemsize}")[rows].copy()
    return copied.view(records.dtype)

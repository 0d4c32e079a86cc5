"""Reads what a step did to Rapier's dynamic bodies.

The bindings give one value of one body a call. Serialising the whole set of bodies takes less time than asking each for
its pose, and has the velocities too, so that is how a world is read while most of it is awake. The layout is inferred,
and the tests hold it to the values that the bindings give.
"""

import platform
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import rapier3d as rapier

from ancon import AnyArray, Rows
from ancon_physics._rapier.geometry import floats
from ancon_physics._rapier.space import Space
from ancon_physics.solver import Motion

# On other processors, Rapier may add up a rotation's length in another order than `_normalised` does.
_ROUNDS_ALIKE = platform.machine().lower() in ("x86_64", "amd64")
_PATIENCE = 8  # Steps with the same bodies before their records are located, which takes as long as several reads.
_FEW = 20  # Up to this many awake bodies, asking each beats the fixed cost of array passes.
_MANY = 1024  # Beyond this many, the set outgrows the caches, and pays only if velocities are wanted too.
_MAX_KEPT = 30 << 20  # Bytes: the largest block whose size glibc learns from.
_HEADER = 8  # Bytes before a body's record, alone or in the set.
_STATE_AT, _ASLEEP_FROM_END = 16, 91  # Bytes into a record, whose middle varies in length.
_STATE = np.dtype("V96")  # As float32: a rotation as x, y, z, w, a position, 11 others, and the two velocities.
_POSITION, _LINEAR, _ANGULAR = slice(4, 7), slice(18, 21), slice(21, 24)
_WXYZ = np.array((3, 0, 1, 2))
_STILL = Motion(np.zeros(0, np.intp), np.zeros((0, 3)), np.zeros((0, 4)))
_index, _position, _linear, _angular = map(attrgetter, ("index", "position", "linvel", "angvel"))


class _Awake(NamedTuple):
    indices: list[int]
    bodies: Rows
    views: list[rapier.RigidBody]


class _Records(NamedTuple):
    """Where bodies lie in the serialised set."""

    bodies: Rows  # The dynamic ones.
    rows: Rows  # By a body's number: its place in `bodies`.
    states: Rows  # For each of `bodies`.
    flags: Rows  # Whether it sleeps: for each of `bodies`, and then for each kinematic body.


class Readback:
    def __init__(self, space: Space) -> None:
        self.dynamic: dict[int, int] = {}  # From the index of a handle to the body's number.
        self._states: AnyArray | None = None  # The last step's, if it was read all at once.
        self._space, self._one_by_one = space, not _ROUNDS_ALIKE
        self._awake: _Awake | None = None  # Most steps move the same bodies as the last.
        self._records: _Records | None = None
        self._wait, self._most = _PATIENCE, _MANY

    def forget(self) -> None:
        """Call when a body is added, removed or changed."""
        self._awake = self._records = self._states = None
        self._wait = _PATIENCE

    def forget_velocities(self) -> None:
        """Call when anything changes a body's velocity."""
        self._states = None

    def expose(self) -> None:
        """Call when the game gets the world itself, and so can change any body unseen."""
        self._one_by_one = True
        self.forget()

    def motion(self) -> Motion:
        """Call after each step."""
        world = self._space.world
        lost, active = world.quarantine.bodies, len(world.islands)
        if self._wait:
            self._wait -= 1
        elif _FEW < active <= self._most and self._mostly_moving(active) and not (lost or self._one_by_one):
            return self._read_all(active) or self._read_each(lost)
        return self._read_each(lost) if active or lost else _STILL

    def velocities(self, bodies: Rows, *, angular: bool) -> AnyArray:
        if self._states is not None and self._records is not None:
            return self._states.take(self._records.rows.take(bodies), 0)[:, _ANGULAR if angular else _LINEAR]
        self._most = max(self._most, 2 * len(bodies))
        views = map(self._space.bodies.__getitem__, bodies.tolist())
        return floats(map(_angular if angular else _linear, views), rapier.Vec3, 3)

    def _mostly_moving(self, active: int) -> bool:
        """Static and kinematic bodies are serialised too, and the kinematic ones count as `active`."""
        return 3 * min(active, len(self.dynamic)) > 2 * len(self._space.bodies)

    def _read_each(self, lost: list[rapier.RigidBodyHandle]) -> Motion:
        indices = list(map(_index, self._space.world.active_bodies() + lost))
        if self._awake is None or indices != self._awake.indices:
            bodies = [self.dynamic[index] for index in indices if index in self.dynamic]
            self._awake = _Awake(indices, np.array(bodies, np.intp), [self._space.bodies[body] for body in bodies])
        if not self._awake.views:
            return _STILL
        poses = floats(map(_position, self._awake.views), rapier.Isometry3, 7)
        if lost:
            blown = np.isin(self._awake.bodies, [self.dynamic.get(handle.index, -1) for handle in lost])
            poses = np.where(blown[:, None], np.nan, poses)
        return Motion(self._awake.bodies, poses[:, _POSITION], poses.take(_WXYZ, 1))

    def _read_all(self, active: int) -> Motion | None:
        """None if the bodies that are marked as awake are not those that Rapier moved."""
        data = self._space.world.rigid_bodies.to_bytes()
        bodies, _, starts, flags = self._records = self._records or self._locate(data)
        asleep = np.frombuffer(data, np.bool_).take(flags)
        if (sleepers := np.count_nonzero(asleep)) != len(flags) - active:
            self._wait = _PATIENCE
            return None
        from_each_byte: AnyArray = np.ndarray(len(data) - _STATE.itemsize, _STATE, data, 0, 1)
        self._states = states = from_each_byte[starts].view("<f4").reshape(-1, _STATE.itemsize // 4)
        if sleepers:
            awake = ~asleep[: len(bodies)]
            bodies, states = bodies[awake], states[awake]
        return Motion(bodies, states[:, _POSITION], _normalised(states.T[_WXYZ]).T)

    def _locate(self, data: bytes) -> _Records:
        # Serialising takes three such blocks. Until glibc has freed a larger one, it returns them to the system each
        # time, and faulting them in again takes twice as long as the read.
        bytes(min(4 * len(data), _MAX_KEPT))
        bodies, states, flags, kinematic, end = [], [], [], [], 0
        for handle, view in self._space.world.rigid_bodies:
            record = view.to_bytes()[_HEADER:]
            start = data.index(record, end)
            end = start + len(record)
            if (body := self.dynamic.get(handle.index)) is not None:
                bodies.append(body)
                states.append(start + _STATE_AT)
                flags.append(end - _ASLEEP_FROM_END)
            elif view.is_kinematic:
                kinematic.append(end - _ASLEEP_FROM_END)
        rows = np.zeros(max(bodies, default=0) + 1, np.intp)
        rows[bodies] = range(len(bodies))
        return _Records(np.array(bodies, np.intp), rows, np.array(states, np.intp), np.array(flags + kinematic))


def _normalised(wxyz: AnyArray) -> AnyArray:
    """(4, n). The bindings do this too, and it must round as they do, or a rollback would not be exact."""
    squares = wxyz * wxyz
    pairs = squares[:2] + squares[2:]
    wxyz /= np.sqrt(pairs[0] + pairs[1])
    return wxyz

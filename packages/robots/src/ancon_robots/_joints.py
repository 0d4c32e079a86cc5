"""Joints as arrays, for one robot and for many."""

import reprlib
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike, Rows, check, freeze
from ancon_physics.articulation import ArticulationBatch
from ancon_robots._motors import POSITION, TORQUE, VELOCITY, Motors

JointValues: TypeAlias = ArrayLike | float | Mapping[str, ArrayLike | float]
"""A value for each joint, one for all, or those of some joints by name."""
_MAX_VALUE = 1e6


class JointArrays:
    """Arrays are frozen float64 copies, in the order of `joint_names`: degrees, or metres for a joint that slides."""

    __slots__ = ()

    _motors: Motors
    _batch: ArticulationBatch
    _rows: Rows  # Of the motors' table, in the shape of the arrays.
    _order: Rows  # For each of an articulation's joints, its index in `joint_names`.
    _units: AnyArray  # The factor from radians or metres to the user's units.
    _names: tuple[str, ...]

    def _check_live(self) -> None:
        raise NotImplementedError

    def _applied(self) -> AnyArray:
        raise NotImplementedError

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The joints that move, in the file's order."""
        self._check_live()
        return self._names

    @property
    def positions(self) -> AnyArray:
        """Assigning teleports the links, and leaves velocities and targets as they are."""
        self._check_live()
        return freeze(self._in_order(self._batch.positions) * self._units)

    @positions.setter
    def positions(self, values: JointValues) -> None:
        given, columns = self._checked_values(values, "positions")
        self._set_positions(self._merged(self._batch.positions, given, columns))

    @property
    def velocities(self) -> AnyArray:
        """Per second. Assigning changes them at once; to have the motors do it, set `target_velocities`."""
        self._check_live()
        return freeze(self._in_order(self._batch.velocities) * self._units)

    @velocities.setter
    def velocities(self, values: JointValues) -> None:
        given, columns = self._checked_values(values, "velocities")
        self._set_velocities(self._merged(self._batch.velocities, given, columns))

    @property
    def targets(self) -> AnyArray:
        """Assigning has the motors go to these positions and hold them. A joint with no target gives its position."""
        positions = self.positions
        return freeze(np.where(self._in_mode(POSITION), self._motors.commands[self._rows] * self._units, positions))

    @targets.setter
    def targets(self, values: JointValues) -> None:
        given, columns = self._checked_values(values, "targets")
        self._command(POSITION, given / self._units[columns], columns)

    @property
    def target_velocities(self) -> AnyArray:
        """Assigning has the motors keep these velocities. A joint with none gives 0."""
        self._check_live()
        return freeze(np.where(self._in_mode(VELOCITY), self._motors.commands[self._rows] * self._units, 0.0))

    @target_velocities.setter
    def target_velocities(self, values: JointValues) -> None:
        given, columns = self._checked_values(values, "target_velocities")
        self._command(VELOCITY, given / self._units[columns], columns)

    @property
    def torques(self) -> AnyArray:
        """Newton-metres, or newtons. Assigning has the motors apply these from now on; at 0, joints swing freely.

        For a joint with a target, it reads as the torque that the last step's motion and contacts required.
        """
        self._check_live()
        pushed, commands, most = (
            self._in_mode(TORQUE),
            self._motors.commands[self._rows],
            self._motors.efforts[self._rows],
        )
        return freeze((commands if pushed.all() else np.where(pushed, commands, self._applied())).clip(-most, most))

    @torques.setter
    def torques(self, values: JointValues) -> None:
        self._command(TORQUE, *self._checked_values(values, "torques"))

    @property
    def max_torques(self) -> AnyArray:
        """The most that each motor gives: at first the file's effort, or infinite."""
        self._check_live()
        return freeze(self._motors.efforts[self._rows])

    @max_torques.setter
    def max_torques(self, values: JointValues) -> None:
        given, columns = self._checked_values(values, "max_torques", limits=True)
        self._motors.efforts[self._rows[..., columns]] = given

    @property
    def max_velocities(self) -> AnyArray:
        """The fastest that each motor drives its joint: at first the file's velocity, or infinite."""
        self._check_live()
        return freeze(self._motors.speeds[self._rows] * self._units)

    @max_velocities.setter
    def max_velocities(self, values: JointValues) -> None:
        given, columns = self._checked_values(values, "max_velocities", limits=True)
        self._motors.speeds[self._rows[..., columns]] = given / self._units[columns]

    def _in_mode(self, mode: int) -> AnyArray:
        return self._motors.modes[self._rows] == mode  # type: ignore[no-any-return]

    def _command(self, mode: int, values: AnyArray, columns: slice | list[int]) -> None:
        rows = self._rows[..., columns]
        self._motors.modes[rows], self._motors.commands[rows] = mode, values

    def _in_order(self, flat: AnyArray) -> AnyArray:
        ordered = np.empty(self._rows.shape)
        ordered[..., self._order] = flat.reshape(ordered.shape)
        return ordered

    def _merged(self, flat: AnyArray, given: AnyArray, columns: slice | list[int]) -> AnyArray:
        whole = self._in_order(flat)
        whole[..., columns] = given / self._units[columns]
        return whole

    def _with_mimics(self, whole: AnyArray) -> AnyArray:
        """Mimic joints take their leaders' values, times their multipliers."""
        by_row = np.empty(self._motors.count)
        by_row[self._rows] = whole
        return by_row[self._motors.leaders[self._rows]] * self._motors.multipliers[self._rows]

    def _set_positions(self, whole: AnyArray) -> None:
        self._batch.positions = (self._with_mimics(whole) + self._motors.offsets[self._rows])[..., self._order].ravel()

    def _set_velocities(self, whole: AnyArray) -> None:
        self._motors.before[self._rows] = whole = self._with_mimics(whole)
        self._batch.velocities = whole[..., self._order].ravel()

    def _checked_values(self, values: object, what: str, *, limits: bool = False) -> tuple[AnyArray, slice | list[int]]:
        """The values, checked and in a shape that fits, and which joints they are for."""
        names, shape = self.joint_names, self._rows.shape
        if not isinstance(values, Mapping):
            return _numbers(values, what, (shape, shape[-1:], ()), limits), slice(None)
        columns = [names.index(check.choice(name, f"Each key of {what}", names)) for name in values]
        given = np.empty((*shape[:-1], len(columns)))
        for at, (name, value) in enumerate(values.items()):
            given[..., at] = _numbers(value, f"{what}[{name!r}]", (shape[:-1], ()), limits)
        return given, columns


def _numbers(values: object, what: str, shapes: tuple[tuple[int, ...], ...], limits: bool) -> AnyArray:
    try:
        array = np.asarray(values)
    except ValueError:  # Rows of different lengths.
        array = np.array(None)
    if array.dtype.kind not in "fiu" or array.shape not in shapes:
        wanted = f"numbers of the shape {shapes[0]}, or one for all" if shapes[0] else "a number"
        raise ArgumentError(f"{what} must be {wanted}, not {reprlib.repr(values)}.")
    if not (array >= 0 if limits else np.abs(array) <= _MAX_VALUE).all():
        wanted = "at least 0" if limits else f"finite and within {_MAX_VALUE:g}"
        raise ArgumentError(f"{what} must be {wanted}, not {reprlib.repr(array.tolist())}.")
    return array.astype(np.float64, copy=False)

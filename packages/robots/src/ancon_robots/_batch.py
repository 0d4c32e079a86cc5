"""Many robots of one kind as arrays."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Self

import numpy as np

from ancon import AnyArray, ArgumentError, StateError, check
from ancon_physics.articulation import ArticulationBatch
from ancon_robots._joints import JointArrays
from ancon_robots._robot import Robot

_rows_of = attrgetter("_rows")


class RobotBatch(JointArrays):
    """The arrays of `Robot`, with a row for each of `robots`. Make it once, and use it at every step."""

    __slots__ = ("_batch", "_motors", "_names", "_order", "_robots", "_rows", "_units", "_version")

    def __init__(self, robots: Iterable[Robot]) -> None:
        if not isinstance(robots, Iterable):
            raise ArgumentError(f"RobotBatch takes a list of Robot components, not {robots!r}.")
        self._robots = tuple(check.instance(robot, "Each item of a RobotBatch", Robot) for robot in robots)
        if not self._robots:
            raise ArgumentError("A RobotBatch needs at least one robot. Give it some.")
        first = self._robots[0]
        self._names, self._motors, self._order, self._units = (
            first.joint_names,
            first._motors,
            first._order,
            first._units,
        )
        for robot in self._robots:
            alike = robot.joint_names == self._names and np.array_equal(robot._order, self._order)
            if not (alike and robot._motors is self._motors and np.array_equal(robot._units, self._units)):
                raise ArgumentError(
                    f"{robot.entity.name!r} has other joints than {first.entity.name!r}, or is in another app. "
                    "Make a batch for each kind."
                )
        self._version = -1

    def __len__(self) -> int:
        return len(self._robots)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def robots(self) -> tuple[Robot, ...]:
        """The robot of each row."""
        return self._robots

    def _check_live(self) -> None:
        if self._version != self._motors.version:
            if not all(robot.attached for robot in self._robots):
                raise StateError("A robot in this batch was destroyed or removed. Make a new batch without it.")
            self._rows = np.stack(list(map(_rows_of, self._robots)))
            self._batch = ArticulationBatch(self._robots[0].app, [robot._articulation for robot in self._robots])
            self._version = self._motors.version

    def _applied(self) -> AnyArray:
        return np.stack([robot._applied() for robot in self._robots])

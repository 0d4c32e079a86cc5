"""Every robot's motors in one table, and the pass that drives them before each fixed step."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, App, ColumnStore, Rows, column
from ancon_physics import PhysicsError
from ancon_physics.articulation import ArticulationBatch
from ancon_robots._files.description import Joint

if TYPE_CHECKING:
    from ancon_robots._robot import Robot

MODES = ("torque", "velocity", "position")
TORQUE, VELOCITY, POSITION = range(3)
_RUNAWAY_SPEED = 1e5  # Radians or metres a second. Rapier silently lets a speed that has blown up grow for ever.
_OVERSHOOT = 0.05, 0.01  # Radians and metres. From further past a limit, Rapier would throw a joint back violently.
_GAIN = 25.0  # Per second: a servo's distance from its target falls by a factor of e in 40 ms.
_MAX_SPEED, _MAX_FORCE = 1e3, 1e6  # These stand for no limit, in radians or metres a second, and in newtons or Nm.


class Motors(ColumnStore[None]):
    """A row for each joint that moves, in radians. Rapier's motors take only a target speed and a maximum force."""

    plugin = "robots"

    modes: AnyArray = column(np.int8)
    commands: AnyArray = column(np.float64)
    efforts: AnyArray = column(np.float64)
    speeds: AnyArray = column(np.float64)
    on: AnyArray = column(np.bool_)
    middles: AnyArray = column(np.float64)  # The middle of its limits.
    reaches: AnyArray = column(np.float64)  # How far from the middle it may be at the start of a step.
    before: AnyArray = column(np.float64)  # Its velocity before the last step.
    # A mimic joint's position is its leader's times the multiplier, plus the offset. Others lead themselves.
    leaders: Rows = column(np.intp)
    multipliers: AnyArray = column(np.float64)
    offsets: AnyArray = column(np.float64)

    def __init__(self, app: App) -> None:
        super().__init__()
        self.version = 0  # Increases when a robot is added or removed.
        self._app = app
        self._robots: dict[int, Robot] = {}
        self._free: list[Robot] = []
        self._batch: ArticulationBatch | None = None

    def add(self, robot: "Robot", joints: Sequence[Joint]) -> Rows:
        rows = {joint.name: self.add_row() for joint in joints}
        for joint, row in zip(joints, rows.values(), strict=True):
            leader, self.multipliers[row], self.offsets[row] = joint.mimic or (joint.name, 1, 0)
            self.leaders[row], self.reaches[row] = rows[leader], math.inf
            if joint.limits and not joint.mimic:
                self.middles[row] = sum(joint.limits) / 2
                self.reaches[row] = joint.limits[1] - self.middles[row] + _OVERSHOOT[joint.slides]
        self._robots[id(robot)], self._batch = robot, None
        self.version += 1
        return np.array(list(rows.values()), np.intp)

    def remove(self, robot: "Robot") -> None:
        del self._robots[id(robot)]
        self.remove_rows(robot._rows)
        self._batch, self._free = None, []
        self.version += 1

    def _gather(self) -> ArticulationBatch:
        robots = self._robots.values()
        self._rows = rows = np.concatenate([robot._rows.take(robot._order) for robot in robots])
        places = np.zeros(self.count, np.intp)
        places[rows] = np.arange(len(rows))
        self._followers = (self.leaders[rows] != rows).nonzero()[0]
        self._followed = places[self.leaders[rows[self._followers]]]
        self._middles, self._reaches = self.middles[rows], self.reaches[rows]
        self._free = [robot for robot in robots if not robot.fixed]
        return ArticulationBatch(self._app, [robot._articulation for robot in robots])

    def _clamp_to_limits(self, rows: set[int]) -> None:
        for robot in self._robots.values():
            if not rows.isdisjoint(robot._rows.tolist()):
                robot.positions = robot.positions.clip(*robot.limits.T)

    def drive(self, dt: float) -> None:
        if not self._robots:
            return
        batch = self._batch = self._batch or self._gather()
        rows, positions = self._rows, batch.positions
        self.before[rows] = velocities = batch.velocities
        if not np.abs(velocities).max(initial=0) <= _RUNAWAY_SPEED:
            lost = batch.stop_runaways(_RUNAWAY_SPEED)
            names = [repr(robot.entity.name) for robot in self._robots.values() if robot._articulation in lost]
            if names:
                raise PhysicsError(
                    f"The motion of {', '.join(names[:5])} blew up, so it was stopped where its joints were last put. "
                    "Look for a huge force or a tiny mass, or shorten time.fixed_delta."
                )
        if (beyond := np.abs(positions - self._middles) > self._reaches).any():
            self._clamp_to_limits(set(rows[beyond].tolist()))
            positions = batch.positions
        for robot in self._free:
            robot._note_base()
        modes, commands = self.modes.take(rows), self.commands.take(rows)
        efforts, fastest = (
            np.minimum(self.efforts.take(rows), _MAX_FORCE),
            np.minimum(self.speeds.take(rows), _MAX_SPEED),
        )
        pushed = modes == TORQUE  # A motor that cannot reach its speed gives all its force.
        speeds = np.where(modes == POSITION, (commands - positions) * (-math.expm1(-_GAIN * dt) / dt), commands)
        speeds = np.minimum(np.maximum(np.where(pushed, np.copysign(fastest, commands), speeds), -fastest), fastest)
        forces = np.where(pushed, np.minimum(np.abs(commands), efforts), efforts) * self.on.take(rows)
        if len(self._followers):
            self._couple(positions, velocities, speeds, dt)
            forces[self._followers] = efforts.take(self._followers)
        batch.drive(speeds, forces)

    def _couple(self, positions: AnyArray, velocities: AnyArray, speeds: AnyArray, dt: float) -> None:
        """Couple mimic joints as if by gears: each chases its leader, and the leader waits for one that is held up."""
        followers, leading = self._followers, self._followed
        own, going = self._rows.take(followers), velocities.take(leading)
        ratios = self.multipliers.take(own)
        chase = (positions.take(leading) * ratios + self.offsets.take(own) - positions.take(followers)) / dt
        behind = np.divide(chase, ratios, out=np.zeros(len(own)), where=ratios != 0) * np.sign(speeds.take(leading))
        waits = np.zeros(len(speeds))
        np.maximum.at(waits, leading, behind - np.abs(going))  # A step's lag is no sign of a load.
        speeds -= np.copysign(np.minimum(waits, np.abs(speeds)), speeds)
        speeds[followers] = chase + going * ratios

"""Robots from URDF and MJCF, their sensors, and many worlds in one app. For Gymnasium, see `ancon_robots.vector`."""

from ancon_robots._batch import RobotBatch
from ancon_robots._robot import Robot
from ancon_robots._sensors import Imu, Lidar
from ancon_robots._worlds import Worlds

__all__ = ["Imu", "Lidar", "Robot", "RobotBatch", "Worlds"]

"""Where the listener and the spatial sounds are, and how fast they move."""

import logging

import numpy as np
from pyglm import glm

from ancon import AnyArray, Component, Entity, TransformTable
from ancon_audio._mixing import acoustics
from ancon_audio._mixing.table import MOTION, SoundTable

_log = logging.getLogger("ancon.audio")
_TELEPORT_SPEED = (
    20.0  # Metres per second. A greater change of velocity in one frame may be a teleport or a camera cut.
)


class Spatializer:
    """Tracks poses only while a spatial sound plays, and reads them only when a relevant one has changed."""

    def __init__(self, poses: TransformTable, table: SoundTable) -> None:
        self._poses = poses
        self._table = table
        self._listeners: list[Component] = []  # Those that are enabled, oldest first.
        self._head = np.zeros(1, np.dtype(MOTION, align=True))  # The motion of the first listener.
        self._axes: AnyArray = np.eye(3)
        self._version = -1
        self._following = self._moving = False
        self._reported: set[str] = set()

    @property
    def listener(self) -> Entity | None:
        return self._listeners[0].entity if self._listeners else None

    def add_listener(self, listener: Component) -> None:
        self._listeners.append(listener)
        self._choose_listener()

    def remove_listener(self, listener: Component) -> None:
        self._listeners = [other for other in self._listeners if other is not listener]
        self._choose_listener()

    def _choose_listener(self) -> None:
        row = self._listeners[0].entity.row if self._listeners else 0
        if row != self._head["row"][0]:
            self._head.fill(0)
            self._head["row"], self._axes = row, np.eye(3)
            self._table.touch()

    def locate(self) -> None:
        """Bring positions and directions up to date."""
        table, head = self._table, self._head
        if not (table.sounds and table.records["reach"]["spatial"].any()):
            if self._following:  # The listener's movement while untracked must not count as velocity.
                head["tracked"] = head["velocity"] = self._following = self._moving = False
            return
        self._following = True
        rows = table.records["row"]
        since, self._version = self._version, self._poses.sync()
        if not table.stale and (
            since == self._version or not self._poses.changed(np.concatenate((rows, head["row"])), since).any()
        ):
            return
        if self._listeners:
            transform = self._listeners[0].transform
            head["position"] = tuple(transform.world_position)
            self._axes = np.array(glm.mat3_cast(transform.world_rotation).to_list()).T
        if len(following := np.flatnonzero(rows)):
            matrices = self._poses.world_matrices(rows[following])
            table.records["position"][following] = matrices[:, :3, 3]
            table.records["forward"][following] = -matrices[:, :3, 2]
        table.touch()
        self._moving = True

    def measure(self, seconds: float) -> None:
        """Take velocities from how far things have gone in the `seconds` since the last call."""
        if self._moving and seconds > 0:
            self._moving = _measure(self._table.records, seconds) | _measure(self._head, seconds)
            self._table.touch()

    def apply(self) -> None:
        """Fill in each record's `direction`, and apply attenuation and Doppler to its `gain` and `speed`."""
        records, head = self._table.records, self._head[0]
        reach = records["reach"]
        spatial = reach["spatial"]
        if not spatial.any():
            return
        offset = records["position"] - head["position"]
        distance = np.sqrt(acoustics.dot(offset, offset))
        gain = acoustics.distance_gain(reach, distance)
        if (reach["cone_inner"] < 360).any():
            gain *= acoustics.cone_gain(reach, records["forward"], -offset)
        records["gain"] *= np.where(spatial, gain, 1)
        records["direction"] = acoustics.bearing(offset, distance, self._axes)
        if self._moving:
            to_sound = offset / np.maximum(distance, 1e-9)[:, None]
            shift = acoustics.doppler_shift(reach, to_sound, records["velocity"], head["velocity"])
            records["speed"] *= np.where(spatial, shift, 1)

    def warn_of_extra_listeners(self) -> None:
        """Warn of a second listener. This waits for the frame's end, so that two may swap within one."""
        if len(self._listeners) > 1:
            first, last = self._listeners[0].entity.name, self._listeners[-1].entity.name
            self._warn_once(
                f"{first!r} and {last!r} both have an enabled AudioListener, and only the one on {first!r} is used. "
                "Disable or remove the other."
            )

    def warn_of_no_listener(self) -> None:
        if not self._listeners and self._table.records["reach"]["spatial"].any():
            self._warn_once(
                "A spatial sound is playing and no AudioListener is enabled, so it is heard from the world's origin. "
                "Add one to the camera."
            )

    def _warn_once(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            _log.warning("%s", message)


def _measure(records: AnyArray, seconds: float) -> bool:
    """Update `velocity`. Returns whether another frame could change it though nothing moves."""
    measured = (records["position"] - records["last_position"]) * (records["tracked"] / seconds)[:, None]
    change = measured - records["last_velocity"]
    # A sudden speed is accepted only when the next frame confirms it.
    steady = acoustics.dot(change, change) < _TELEPORT_SPEED**2
    np.copyto(records["velocity"], measured, where=steady[:, None])
    records["last_position"], records["last_velocity"], records["tracked"] = records["position"], measured, True
    return bool(measured.any() or records["velocity"].any())

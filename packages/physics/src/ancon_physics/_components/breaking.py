"""The part of `Joint` that measures its load, and breaks."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from pyglm import glm

from ancon import ZERO, Component, StateError, check, freeze, vec3
from ancon_physics._errors import Setting, amount

if TYPE_CHECKING:
    from ancon_physics._engine.simulation import Simulation

LOAD_SETTINGS = ("measure_forces", "break_force", "break_torque", "broken")


class Breakable(Component):
    __slots__ = (*(f"_{name}" for name in LOAD_SETTINGS), "_simulation")
    plugin = "physics"

    measure_forces = Setting(check.flag, then="_wake_for_measuring")
    """Whether `force` and `torque` are computed, which takes time. They also are for a joint that can break."""
    break_force = Setting(check.optional(amount), then="_wake_for_measuring")
    """The most newtons that it can withstand over a fixed step, or None for no limit."""
    break_torque = Setting(check.optional(amount), then="_wake_for_measuring")
    """The most newton-metres that it can withstand over a fixed step, or None for no limit."""
    broken = Setting(check.flag, then="_changed")
    """Whether it has broken. Clearing it joins the bodies again, in their original relative pose."""

    def __init__(self, measure_forces: bool, break_force: float | None, break_torque: float | None) -> None:
        self._measure_forces, self._broken = measure_forces, False
        self._break_force, self._break_torque = break_force, break_torque
        self._simulation: Simulation | None = None  # While it runs.

    @property
    def force(self) -> vec3:
        """The force, in newtons and the world's axes, that it applied to its own entity over the last step."""
        return freeze(self._load()[0])

    @property
    def torque(self) -> vec3:
        """The torque about its anchor over the last step, in newton-metres. Limits and motors count in both this and
        `force`.
        """
        return freeze(self._load()[1])

    def _load(self) -> tuple[vec3, vec3]:
        if not self._is_measured():
            raise StateError(
                "This joint's load is not worked out. Set measure_forces=True on it, and read it after a step."
            )
        known = self._known()
        return self._simulation.joint_loads.get(known[0], (ZERO, ZERO)) if self._simulation and known else (ZERO, ZERO)

    def _known(self) -> Any:
        connected: Any = self._simulation.joints.connected if self._simulation else {}
        return connected.get(self)

    def _is_measured(self) -> bool:
        return self._measure_forces or self._break_force is not None or self._break_torque is not None

    def _is_overloaded(self, force: vec3, torque: vec3) -> bool:
        return (self._break_force is not None and glm.length(force) > self._break_force) or (
            self._break_torque is not None and glm.length(torque) > self._break_torque
        )

    def _wake_for_measuring(self) -> None:
        """Wake its bodies, since a sleeping joint is not measured."""
        self._changed()
        if self._simulation is not None and (known := self._known()):
            for end in (known[1].body, known[1].other):
                if end is not None:
                    self._simulation.bodies[end].wake()

    @abstractmethod
    def _changed(self) -> None: ...

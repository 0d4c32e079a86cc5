"""The part of `Joint` that feels its load, and breaks."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from pyglm import glm

from ancon import ZERO, Component, StateError, check, freeze, vec3
from ancon_physics._errors import Setting, amount

if TYPE_CHECKING:
    from ancon_physics._engine.simulation import Simulation

LOAD_SETTINGS = ("measured", "break_force", "break_torque", "broken")


class Breakable(Component):
    __slots__ = (*(f"_{name}" for name in LOAD_SETTINGS), "_simulation")
    plugin = "physics"

    measured = Setting(check.flag, then="_measure_anew")
    """Whether `force` and `torque` are worked out, which takes time. They also are for a joint that can break."""
    break_force = Setting(check.optional(amount), then="_measure_anew")
    """The most newtons that it bears through a fixed step, or None for no limit."""
    break_torque = Setting(check.optional(amount), then="_measure_anew")
    """Likewise newton-metres."""
    broken = Setting(check.flag, then="_changed")
    """Whether it has let go. Clearing it joins the bodies again, as they first stood."""

    def __init__(self, measured: bool, break_force: float | None, break_torque: float | None) -> None:
        self._measured, self._break_force, self._break_torque, self._broken = measured, break_force, break_torque, False
        self._simulation: Simulation | None = None  # While it runs.

    @property
    def force(self) -> vec3:
        """The newtons with which it held its own entity through the last step, in the world's axes."""
        return freeze(self._load()[0])

    @property
    def torque(self) -> vec3:
        """Likewise the newton-metres about its anchor. Limits and motors count in both."""
        return freeze(self._load()[1])

    def _load(self) -> tuple[vec3, vec3]:
        if not self._is_measured():
            raise StateError("This joint's load is not worked out. Set measured=True on it, and read it after a step.")
        known = self._known()
        return self._simulation.joint_loads.get(known[0], (ZERO, ZERO)) if self._simulation and known else (ZERO, ZERO)

    def _known(self) -> Any:
        connected: Any = self._simulation.joints.connected if self._simulation else {}
        return connected.get(self)

    def _is_measured(self) -> bool:
        return self._measured or self._break_force is not None or self._break_torque is not None

    def _gives_way(self, force: vec3, torque: vec3) -> bool:
        return (self._break_force is not None and glm.length(force) > self._break_force) or (
            self._break_torque is not None and glm.length(torque) > self._break_torque
        )

    def _measure_anew(self) -> None:
        """A joint that sleeps is not measured, so its bodies are woken."""
        self._changed()
        if self._simulation is not None and (known := self._known()):
            for end in (known[1].body, known[1].other):
                if end is not None:
                    self._simulation.bodies[end].wake()

    @abstractmethod
    def _changed(self) -> None: ...

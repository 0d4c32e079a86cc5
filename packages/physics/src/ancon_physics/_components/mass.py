"""The part of `RigidBody` that holds its mass, centre of mass and inertia."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from pyglm import glm

from ancon import AnconError, AnyArray, ArgumentError, check, freeze
from ancon_physics._components.motion import Movable
from ancon_physics._engine.dynamics import HEAVIEST, LIGHTEST, Inertia
from ancon_physics._errors import NamingEntity, Setting, amount, point

_MIN_MOMENT, _MAX_MOMENT = 1e-15, 1e18  # Their squares and inverses stay within float32.


def _inertia(value: Any, what: str) -> Inertia:
    """Three moments, or the three rows of a tensor."""
    checked: Inertia
    try:
        x, y, z = check.vec3(value, what)
    except ArgumentError:
        tensor = check.array(value, f"{what}, unless it is three moments,", (3, 3), float)
        if np.abs(tensor - tensor.T).max() > 1e-5 * np.abs(tensor).max():
            raise ArgumentError(f"{what} must be a symmetric tensor, not {tensor.tolist()}.") from None
        moments, checked = np.linalg.eigvalsh(tensor).tolist(), tuple(map(tuple, tensor.tolist()))
    else:
        moments = checked = (x, y, z)
    if not _MIN_MOMENT <= min(moments) <= max(moments) <= _MAX_MOMENT:
        raise ArgumentError(
            f"{what} must have moments from {_MIN_MOMENT:g} to {_MAX_MOMENT:g}, not {tuple(moments)}. "
            "To keep a body from turning, use lock_rotation."
        )
    return checked


class MassProperties(Movable):
    __slots__ = ("_density", "_inertia", "_local_center_of_mass", "_mass")

    if TYPE_CHECKING:
        _mass: float | None
        _density: float | None
        _inertia: Any
        _local_center_of_mass: Any

    local_center_of_mass = Setting(check.optional(point), then="_changed")
    """In the entity's space, before its scale. None leaves it in the middle of its colliders."""
    inertia: Setting[Inertia | None] = Setting(check.optional(_inertia), then="_changed")
    """Kilogram square metres about its centre of mass: moments about the entity's axes, or a 3 by 3 tensor.

    None computes it from its colliders and its mass.
    """

    @property
    def mass(self) -> float | None:
        """Kilograms. None if it has a `density` and is not yet a running dynamic body. Setting it clears `density`."""
        if self._density is None:
            return 1.0 if self._mass is None else self._mass
        spec = self._simulation and self._pulled().specs[self._slot]
        return spec.mass.mass if spec and spec.mass else None

    @mass.setter
    def mass(self, value: float) -> None:
        self._set_mass(value, None)

    @property
    def density(self) -> float | None:
        """Kilograms a cubic metre, if its mass follows its volume."""
        return self._density

    @density.setter
    def density(self, value: float) -> None:
        self._set_mass(None, value)

    @property
    def inertia_tensor(self) -> AnyArray | None:
        """The (3, 3) tensor that it is simulated with, in the entity's axes. None unless it is dynamic and runs."""
        mass = self._simulation and self._pulled().specs[self._slot].mass
        if not mass:
            return None
        axes = np.array(glm.mat3_cast(mass.axes), float)
        return freeze(np.asarray(axes @ np.diag(tuple(mass.inertia)) @ axes.T))

    def _set_mass(self, mass: float | None, density: float | None) -> None:
        before = self._mass, self._density
        try:
            with NamingEntity(self):
                if mass is not None and density is not None:
                    raise ArgumentError("A body takes a mass or a density, not both. Leave one out.")
                self._mass = None if mass is None else check.number(mass, "The mass", least=LIGHTEST, most=HEAVIEST)
                self._density = None if density is None else amount(density, "The density", above=0)
                self._changed()
        except AnconError:
            self._mass, self._density = before
            raise

    @abstractmethod
    def _changed(self) -> None: ...

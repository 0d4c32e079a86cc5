"""A body that is one link of an articulation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from pyglm import glm

from ancon import engine_hook, freeze, vec3
from ancon_physics._components.body import RigidBody
from ancon_physics._components.collider import Collider
from ancon_physics._components.options import BodyOptions
from ancon_physics._errors import PhysicsError
from ancon_physics._rapier.geometry import vector
from ancon_physics.solver._specs import BodyKind

if TYPE_CHECKING:
    from ancon_physics.articulation._tree import Articulation

_VELOCITIES = ("velocity", "angular_velocity")


class _Push(NamedTuple):
    point: vec3
    impulse: vec3


class LinkBody(RigidBody):
    """A `RigidBody` whose joints decide its pose and velocity. It takes forces, and never sleeps."""

    __slots__ = ("_articulation", "_index")
    _is_link = True

    def __init__(self, kind: BodyKind, *colliders: Collider, **options: Unpack[BodyOptions]) -> None:
        awake: BodyOptions = {"can_sleep": False}
        super().__init__(kind, *colliders, **options | awake)
        self._articulation: Articulation | None = None
        self._index = 0

    @property
    def contact_force(self) -> vec3:
        """Newtons with which other bodies pressed on it in the last fixed step, in world space, without friction."""
        return freeze(sum((push.impulse for push in self._pushes()), vec3()) / self.app.time.fixed_delta)

    @property
    def contact_torque(self) -> vec3:
        """The torque of those contacts about its centre of mass, in newton-metres."""
        center = self.center_of_mass
        twists = (glm.cross(push.point - center, push.impulse) for push in self._pushes())
        return freeze(sum(twists, vec3()) / self.app.time.fixed_delta)

    def _pushes(self) -> list[_Push]:
        if self._simulation is None:
            return []
        space, pushes = self._pulled().space(), []
        for collider in space.bodies[self._slot].colliders:
            placed = space.world.colliders[collider].position
            for pair in space.world.narrow_phase.contact_pairs_with(collider):
                first = pair.collider1 == collider
                for manifold in pair.manifolds:
                    normal = vector(manifold.data.normal) * (-1 if first else 1)
                    pushes += [
                        _Push(
                            vector(placed.transform_point(one.local_p1 if first else one.local_p2)),
                            normal * one.impulse,
                        )
                        for one in manifold.points
                        if one.impulse
                    ]
        return pushes

    def save_state(self) -> dict[str, Any]:
        """Only a root has velocities of its own to save."""
        state = super().save_state()
        return state | dict.fromkeys(_VELOCITIES, vec3()) if self._index else state

    def load_state(self, state: Mapping[str, Any]) -> None:
        super().load_state({name: one for name, one in state.items() if not (self._index and name in _VELOCITIES)})

    @engine_hook
    def on_enable(self) -> None:
        super().on_enable()
        if self._articulation is not None:
            self._articulation._link_started()

    @engine_hook
    def on_disable(self) -> None:
        if self._articulation is not None:
            self._articulation._part()
        super().on_disable()

    def _joined(self) -> "Articulation | None":
        articulation = self._articulation
        return articulation if articulation is not None and articulation._joined else None

    def _check_together(self) -> None:
        super()._check_together()
        if self._joined() and self._simulation and self._kind != self._simulation.specs[self._slot].kind:
            raise PhysicsError(f"{self.entity.name!r} is a link, so its kind cannot change. Spawn its robot anew.")

    def _velocities(self, *, given: bool = False) -> tuple[vec3, vec3]:
        articulation = self._joined()
        if articulation is None or self._kind != "dynamic":
            return super()._velocities(given=given)
        # Rapier's own copy on the body is a substep behind.
        multibody = articulation._multibody()
        rates = multibody.generalized_velocity()
        if self._index:
            rates = (np.array(multibody.body_jacobian(self._index)) @ rates).tolist()
        return vec3(rates[:3]), vec3(rates[3:6])

    def _set_velocities(self, linear: vec3, angular: vec3) -> None:
        articulation = self._joined()
        if articulation is None or self._kind != "dynamic":
            super()._set_velocities(linear, angular)
        elif not self._index:
            multibody = articulation._multibody()
            multibody.set_generalized_velocity([*linear, *angular, *multibody.generalized_velocity()[6:]])
            super()._set_velocities(linear, angular)
        elif (linear, angular) != self._velocities():
            raise PhysicsError(
                f"{self.entity.name!r} is a link, so its joints decide its velocity. Set those, or apply a force."
            )

    def _add_impulse(self, impulse: vec3, twist: vec3, at: vec3 | None) -> None:
        """Apply an impulse. The whole tree shares it, so it goes through the solver as a force that lasts one step."""
        if self._simulation is None or not self._joined():
            super()._add_impulse(impulse, twist, at)
            return
        if at is not None:
            twist = glm.cross(at - self.center_of_mass, impulse)
        dt = self.app.time.fixed_delta
        self._simulation.forces.add(self._slot, impulse / dt, twist / dt)

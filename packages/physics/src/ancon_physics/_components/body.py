"""The rigid body component and its settings. Its movement is in `motion`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, Unpack, get_args

from pyglm import glm

from ancon import (
    ONE,
    ZERO,
    AnconError,
    ArgumentError,
    ArrayLike,
    LayerMask,
    LayersLike,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    vec3,
)
from ancon_physics._components.collider import Collider
from ancon_physics._components.mass import MassProperties
from ancon_physics._components.options import (
    SETTINGS,
    BodyOptions,
    check_axes,
    check_colliders,
    free_axes,
    has_defaults,
)
from ancon_physics._engine.catalogue import require_feature
from ancon_physics._engine.dynamics import redistribute, weigh
from ancon_physics._engine.shaping import ColliderGeometry, collider_index, gather, lasting, scaled
from ancon_physics._engine.simulation import Simulation
from ancon_physics._errors import NamingEntity, PhysicsError, Setting, amount, point, recheck
from ancon_physics.solver import BodySpec, Part
from ancon_physics.solver._specs import BodyKind


@disallow_multiple
class RigidBody(MassProperties):
    """Make one with `static`, `kinematic` or `dynamic`. Every setting can be changed while it runs.

    `friction` and `restitution`, if given, replace those of its colliders. With neither `mass` nor
    `density`, a dynamic body weighs 1 kg.
    """

    __slots__ = (
        *(f"_{name}" for name in SETTINGS if f"_{name}" not in MassProperties.__slots__),
        "_loaded",
        "_parts",
        "_refused",
        "_scale",
        "_sources",
        "_stays_out",
    )

    kind: Setting[BodyKind] = Setting(check.choice, options=get_args(BodyKind), then="_changed")
    """"static" stays put, "kinematic" goes where the game takes it, and "dynamic" is moved by physics."""
    colliders = Setting(check_colliders, then="_reshape")
    """Its shapes. Assigning reads the renderers again, for colliders that are made from them."""
    gravity_scale = Setting(check.number, least=-1e6, most=1e6, then="_changed")
    """A multiplier on the world's gravity."""
    linear_damping = Setting(amount, then="_changed")
    """Per second: its speed falls by a factor of e in `1 / linear_damping` seconds."""
    angular_damping = Setting(amount, then="_changed")
    """Per second: its spin falls by a factor of e in `1 / angular_damping` seconds."""
    lock_translation = Setting(check_axes, then="_changed")
    """The world's axes along which physics never moves it: True, False or such as "xz". Read as letters."""
    lock_rotation = Setting(check_axes, then="_changed")
    """The world's axes about which physics never rotates it: True, False or such as "xz". Read as letters."""
    planar = Setting(check.flag, then="_changed")
    """For 2D games: it keeps its Z, and turns only about Z."""
    ccd = Setting(check.flag, then="_changed")
    """Continuous collision detection: whether it is swept along its path, so that it cannot pass through thin things at
    speed.
    """
    can_sleep = Setting(check.flag, then="_changed")
    """Whether it stops costing time once it has come to rest."""
    collides_with = Setting(check.optional(LayerMask.of), then="_changed")
    """If set, the layers that it collides with, in place of its layer's row of the collision matrix."""

    def __init__(
        self,
        kind: BodyKind,
        *colliders: Collider,
        friction: float | None = None,
        restitution: float | None = None,
        collides_with: LayersLike | None = None,
        velocity: Vec3Like = ZERO,
        angular_velocity: Vec3Like = ZERO,
        mass: float | None = None,
        density: float | None = None,
        gravity_scale: float = 1.0,
        linear_damping: float = 0.0,
        angular_damping: float = 0.0,
        lock_translation: bool | str = "",
        lock_rotation: bool | str = "",
        planar: bool = False,
        ccd: bool = False,
        can_sleep: bool = True,
        local_center_of_mass: Vec3Like | None = None,
        inertia: Vec3Like | ArrayLike | None = None,
    ) -> None:
        super().__init__(velocity, angular_velocity)
        if friction is not None or restitution is not None:
            surface: dict[str, Any] = {"friction": friction, "restitution": restitution}
            surface = {name: value for name, value in surface.items() if value is not None}
            colliders = tuple(replace(one, **surface) if isinstance(one, Collider) else one for one in colliders)
        self._kind, self._colliders, self._collides_with = kind, colliders, collides_with
        self._mass, self._density, self._gravity_scale = mass, density, gravity_scale
        self._linear_damping, self._angular_damping = linear_damping, angular_damping
        self._lock_translation, self._lock_rotation, self._planar = lock_translation, lock_rotation, planar
        self._ccd, self._can_sleep = ccd, can_sleep
        self._local_center_of_mass, self._inertia = local_center_of_mass, inertia
        self._sources: tuple[ColliderGeometry, ...] | None = None
        self._parts: tuple[Part, ...] = ()
        self._scale = ONE
        self._refused = False  # Whether it failed to start, or to follow its transform.
        self._stays_out = False  # A rollback is restoring it to the refused state, whose error was already raised.
        self._loaded = False  # From `load_state` until it is attached.

    @classmethod
    def static(cls, *colliders: Collider, **options: Unpack[BodyOptions]) -> Self:
        """A body that physics never moves: floors, walls and trigger volumes."""
        return cls("static", *colliders, **options)

    @classmethod
    def kinematic(cls, *colliders: Collider, **options: Unpack[BodyOptions]) -> Self:
        """A body that the game moves. It pushes and carries dynamic bodies, and nothing stops it."""
        return cls("kinematic", *colliders, **options)

    @classmethod
    def dynamic(cls, *colliders: Collider, **options: Unpack[BodyOptions]) -> Self:
        """A body that falls, collides and responds to forces."""
        return cls("dynamic", *colliders, **options)

    @property
    def wakes_last(self) -> bool:
        """For a level that loads across frames: whether it may move, and so must wait for the floors."""
        return self._kind != "static"

    @property
    def solver_index(self) -> int | None:
        """The number by which the solver knows it, or None unless it runs. It may change each time that it starts."""
        return None if self._simulation is None else self._slot

    def save_state(self) -> dict[str, Any]:
        """Its saved values. A body that could not start again as it is has a `fault`, which `load_state` raises in a
        new one.
        """
        if self._simulation is not None:
            self._simulation.pull()
        state = super().save_state()
        state["mass"], state["density"] = self._mass, self._density
        if self._kind == "static":
            state["velocity"] = state["angular_velocity"] = ZERO
        elif self._kind == "kinematic":
            linear, angular = self._velocities(given=True)
            state["velocity"], state["angular_velocity"] = linear, glm.degrees(angular)
        if self._sources is not None and any(source.geometry for source in self._sources):
            state["colliders"] = self._lasting_colliders(self._sources)
        if self._refused and (fault := self._fault()):
            state["fault"] = fault
        return state

    def _lasting_colliders(self, sources: tuple[ColliderGeometry, ...]) -> tuple[Collider, ...]:
        """Its colliders, for saving. Those whose renderers no longer exist are given their gathered
        geometry as a mesh.
        """
        pairs = zip(self._colliders, sources, strict=True)
        return tuple(lasting(collider, source, self.entity, RigidBody) for collider, source in pairs)

    def _fault(self) -> str | None:
        if not (self.attached and self.enabled and self.entity.active_in_hierarchy):
            return None
        before = self._sources, self._parts, self._scale
        try:
            with NamingEntity(self):
                self._check_together()
                self._fit(self._sources, self._world_scale())
                self._spec(watched=False)
                point(self.transform.world_position, "The position of a body")
        except AnconError as error:
            return str(error)
        finally:
            self._sources, self._parts, self._scale = before
        return None

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        self._loaded = not self.attached
        if (fault := settings.pop("fault", None)) is not None and not self.entity:  # Not one that is rolled back.
            raise PhysicsError(check.text(fault, "fault"))
        self._stays_out = self._loaded and fault is not None
        weight = settings.pop("mass", self._mass), settings.pop("density", self._density)
        motion: dict[str, Any] = {
            name: settings.pop(name) for name in ("velocity", "angular_velocity") if name in settings
        }
        if "kind" in settings and (kind := settings.pop("kind")) is not self._kind:
            # Any collider is valid on a non-dynamic body, so such a kind is set before the colliders, and "dynamic"
            # after them.
            settings = settings | {"kind": kind} if kind == "dynamic" else {"kind": kind} | settings
        super().load_state(settings)
        if weight != (self._mass, self._density):
            self._set_mass(*weight)
        self._impulses = ()
        if self._kind == "static":  # The first release saved the velocity that a body had before it was made static.
            motion = dict.fromkeys(motion, ZERO)
        if self._simulation is None:
            self._velocity = motion.get("velocity", self._velocity)
            self._angular_velocity = motion.get("angular_velocity", self._angular_velocity)
        else:
            super().load_state(motion)

    @engine_hook
    def on_attach(self) -> None:
        if self._mass is not None or self._density is not None:
            self._set_mass(self._mass, self._density)
        if has_defaults(self):
            with NamingEntity(self):
                self._colliders = check_colliders(self._colliders, "RigidBody.colliders")
        else:
            recheck(self, SETTINGS)
        self._check_velocities()
        loaded, self._loaded = self._loaded, False
        if not loaded:  # One that was saved while it was switched off may be halfway through a change.
            self._check_together()

    @engine_hook
    def on_enable(self) -> None:
        simulation, self._refused = self.app[Simulation], True
        if self._stays_out:
            self._stays_out = False
            return
        with NamingEntity(self):
            self._check_together()
            self._fit(self._sources, self._world_scale())
            heard = simulation.messages.heard_by(self.entity)
            self._slot = simulation.add(self, self._spec(watched=bool(heard)), self._scale)
        self._simulation, self._refused = simulation, False
        simulation.messages.listen(self._slot, heard)
        self._resume()
        simulation.joints.connect_all(self.entity)

    @engine_hook
    def on_disable(self) -> None:
        simulation = self._simulation
        if simulation is not None:
            try:
                self._pause()
            finally:
                simulation.remove(self._slot)
                self._simulation = None
                simulation.messages.deliver()

    @engine_hook
    def on_detach(self) -> None:
        self._sources, self._parts = None, ()

    @engine_hook
    def on_layer_changed(self) -> None:
        self._changed()

    @engine_hook
    def on_parent_changed(self) -> None:
        if self._simulation is not None:
            self._simulation.poses.reparented(self._slot)

    def _on_listeners_changed(self) -> None:
        if self._simulation is not None:
            self._simulation.messages.listen(self._slot, self._simulation.messages.heard_by(self.entity))
            self._changed()

    def _changed(self) -> None:
        simulation = self._simulation
        if simulation is not None:
            self.app.refuse_if_other_thread()
            self._check_together()
            spec, before = self._spec(watched=self._slot in simulation.messages.heard), simulation.specs[self._slot]
            velocities = self._velocities()
            simulation.update(self._slot, spec)
            if spec.kind == "dynamic" and spec != before:  # It may have new locks, or have been released in mid-swing.
                self._set_velocities(*velocities)

    def _reshape(self) -> None:
        if self._simulation is None:
            self._sources = None
        else:
            self._check_together()
            self._refit(None, self._world_scale())

    def _world_scale(self) -> vec3:
        if self.entity.parent is None:
            return +self.transform.scale
        # Rotations change its last bits. Without those, bodies that are alike share their shapes and masses.
        return vec3(*[float(f"{side:.6g}") for side in self.transform.world_scale])

    def _rescale(self, scale: vec3) -> None:
        with NamingEntity(self):
            self._refit(self._sources, scale)

    def _refit(self, sources: tuple[ColliderGeometry, ...] | None, scale: vec3) -> None:
        before = self._sources, self._parts, self._scale
        try:
            self._fit(sources, scale)
            self._changed()
        except AnconError:
            self._sources, self._parts, self._scale = before
            raise
        self.app[Simulation].joints.connect_all(self.entity)  # Anchors scale too.

    def _fit(self, sources: tuple[ColliderGeometry, ...] | None, scale: vec3) -> None:
        if self._colliders and 0 in tuple(scale):
            raise ArgumentError(
                f"A collider is 0 m across at a scale of {tuple(scale)}. To be rid of it, deactivate the entity."
            )
        if sources is None:
            sources = tuple([gather(collider, self.entity, RigidBody) for collider in self._colliders])
        elif scale == self._scale:
            return
        self._parts = tuple([part for source in sources for part in scaled(source, scale)])
        self._sources, self._scale = sources, scale

    def _check_together(self) -> None:
        if self._kind != "dynamic":
            return
        name, solver = repr(self.entity.name), self.app[Simulation].solver
        for collider in self._colliders:
            if collider.shape in ("trimesh", "heightfield"):
                raise PhysicsError(
                    f"{name} is dynamic but has a {collider.shape} collider, which has no volume. "
                    "Use Collider.convex() or Collider.convex_decomposition(), or make the body static or kinematic."
                )
        if self._ccd:
            require_feature(solver, "ccd", name)
            solid = [one.shape for one in self._colliders if not one.sensor]
            if len(solid) > 1 or "convex_decomposition" in solid or self._redistributed():
                require_feature(solver, "compound_ccd", name)
        if (
            len(self._colliders) > 1
            and len({(one.friction, one.restitution) for one in self._colliders if not one.sensor}) > 1
        ):
            require_feature(solver, "mixed_materials", name)

    def _redistributed(self) -> bool:
        return self._local_center_of_mass is not None or self._inertia is not None

    def _collider_of(self, part: int) -> Collider:
        if len(self._parts) == len(self._colliders):
            return self._colliders[part]
        return self._colliders[collider_index(self._sources or (), part)]

    def _mask(self) -> int:
        layers = self.world.layers
        chosen = self._collides_with
        return layers.collision_bits(self.entity.layer) if chosen is None else layers.bits(chosen)

    def _spec(self, *, watched: bool) -> BodySpec:
        given = self._local_center_of_mass is not None and self._inertia is not None and self._density is None
        mass = weigh(() if given else self._parts, self._mass, self._density) if self._kind == "dynamic" else None
        if mass is not None and self._redistributed():
            mass = redistribute(mass, self._local_center_of_mass, self._inertia, self._scale)
        return BodySpec(
            self._kind,
            self._parts,
            mass,
            1 << self.world.layers.index(self.entity.layer),
            self._mask(),
            self._gravity_scale,
            self._linear_damping,
            self._angular_damping,
            free_axes(self.lock_translation + "z" * self._planar),
            free_axes(self.lock_rotation + "xy" * self._planar),
            self._ccd,
            self._can_sleep,
            watched,
        )

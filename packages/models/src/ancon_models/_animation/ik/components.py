"""The components that adjust a pose after the clips have written it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ancon import (
    ArgumentError,
    Component,
    ComponentError,
    Entity,
    LayerMask,
    LayersLike,
    PluginError,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    vec3,
)
from ancon_models._animation.animator import Animator
from ancon_models._animation.batch import PoseBinding
from ancon_models._animation.ik.chains import Chain, Limb, leg_chains, limb_chain, look_chain
from ancon_models._animation.ik.solver import IkSolver
from ancon_models._animation.ik.table import IkTable
from ancon_models._lists import listed
from ancon_models._model import Model

_LEVEL = (0.0, 0.0, 1.0, 0.0)


def _aim(value: object, what: str) -> Entity | vec3 | None:
    return value if value is None or isinstance(value, Entity) else check.vec3(value, f"{what}, unless an entity,")


def _limb(value: object, what: str) -> Limb:
    if isinstance(value, str):
        return value
    names = listed(value, f"bones of {what}", str)
    if len(names) != 3:
        raise ArgumentError(f"The bones of {what} must be three names, from the top down, or the last alone: {names}.")
    return names[0], names[1], names[2]


class Constraint(Component):
    """While it runs, it has a row of the `IkTable` for each of its chains of bones."""

    __slots__ = ("_binding", "_chains", "_rows", "_solver", "_weight")
    plugin = "models"
    _kind: ClassVar[str]
    _binding: PoseBinding | None  # The animator's binding when the rows were filled.
    _chains: list[Chain]
    _weight: float

    weight = check.Field(check.number, least=0, most=1, then="_store_weight")
    """How far it changes the pose, from 0 to 1."""

    def __init__(self, weight: float) -> None:
        self._solver: IkSolver | None = None
        self._rows: list[int] = []
        self.weight = weight

    @engine_hook
    def on_enable(self) -> None:
        solver = self.app[IkSolver]
        if not self.entity.has(Animator):
            raise ComponentError(
                f"{type(self).__name__} needs an Animator, which {self.entity.name!r} lacks. "
                "Add a ModelInstance and an Animator first."
            )
        solver.add(self)

    @engine_hook
    def on_disable(self) -> None:
        if self._solver is not None:
            self._solver.remove(self)

    def _find_chains(self, model: Model) -> list[Chain]:
        raise NotImplementedError

    def _key(self) -> Hashable:
        """Constraints with equal keys have the same chains on one model."""
        raise NotImplementedError

    def _ground(self) -> LayerMask:
        """The key of its ground query. Feet with equal keys are solved together."""
        return LayerMask.ALL

    def _store(self) -> None:
        """Write its settings to its rows."""
        self._store_weight()

    def _release(self, table: IkTable) -> None:
        """It is about to lose its rows."""

    def _store_weight(self) -> None:
        if self._solver is not None:
            for row in self._rows:
                self._solver.table.cells.weight[row] = self._weight


class Aimed(Constraint):
    __slots__ = ("_target",)

    if TYPE_CHECKING:
        _target: Entity | vec3 | None

    target = check.Field(_aim, then="_store")
    """An entity to follow, a point in the world, or None to leave the pose alone."""

    def _store_aim(self, table: IkTable, place: int, slot: str) -> None:
        aim = getattr(self, slot)
        if isinstance(aim, Entity) and aim.alive and aim.world is not self.world:
            setattr(self, slot, None)
            table.aim(self._rows[0], place, None, self.world)
            raise ArgumentError(f"{aim.name!r} is in another app, so a bone cannot follow it. Give a point.")
        table.aim(self._rows[0], place, aim, self.world)


class TwoBoneIK(Aimed):
    """Bends an arm or a leg so that its end is at `target`, or as near as it reaches.

    Args:
        bone: The end of the limb, such as a hand, whose parent and grandparent turn. Or three names, from the top down.
    """

    __slots__ = ("_bone", "_match_rotation", "_pole")
    _kind = "limbs"

    pole = check.Field(_aim, then="_store")
    """An entity or a point in the world that the elbow or knee faces. With None, it bends as the clip has it."""
    match_rotation = check.Field(check.flag, then="_store")
    """Whether the end takes the rotation of a `target` that is an entity. If not, it keeps the one that it has."""

    def __init__(
        self,
        bone: str | Sequence[str],
        target: Entity | Vec3Like | None = None,
        *,
        pole: Entity | Vec3Like | None = None,
        match_rotation: bool = False,
        weight: float = 1.0,
    ) -> None:
        super().__init__(weight)
        self._bone = _limb(bone, "a TwoBoneIK")
        self.target, self.pole, self.match_rotation = target, pole, match_rotation

    @property
    def bone(self) -> str | tuple[str, str, str]:
        """The `bone` that it was given."""
        return self._bone

    def _find_chains(self, model: Model) -> list[Chain]:
        return [limb_chain(model, self._bone)]

    def _key(self) -> Hashable:
        return self._kind, self._bone

    def _store(self) -> None:
        if self._solver is not None and self._rows:
            self._store_weight()
            self._solver.table.cells.matches[self._rows[0]] = self.match_rotation and isinstance(self._target, Entity)
            self._store_aim(self._solver.table, 0, "_target")
            self._store_aim(self._solver.table, 1, "_pole")


class LookAt(Aimed):
    """Turns a bone, such as a head, to face `target`. It yaws and pitches, and never rolls.

    Args:
        forward: The way that the bone faces at rest, in the model's space. By default a humanoid's, or else -Z.
    """

    __slots__ = ("_bone", "_forward", "_max_angle")
    _kind = "looks"

    max_angle = check.Field(check.number, least=0, most=180, then="_store")
    """The most degrees that it yaws, and that it pitches, from the clip's pose."""

    def __init__(
        self,
        bone: str,
        target: Entity | Vec3Like | None = None,
        *,
        max_angle: float = 80.0,
        forward: Vec3Like | None = None,
        weight: float = 1.0,
    ) -> None:
        super().__init__(weight)
        self._bone = check.text(bone, "The bone of a LookAt")
        self._forward = None if forward is None else freeze(check.direction(forward, "LookAt.forward"))
        self.target, self.max_angle = target, max_angle

    @property
    def bone(self) -> str:
        """The name of the bone that turns."""
        return self._bone

    @property
    def forward(self) -> vec3 | None:
        """The `forward` that it was given, normalised."""
        return self._forward

    def _find_chains(self, model: Model) -> list[Chain]:
        return [look_chain(model, self._bone, None if self._forward is None else tuple(self._forward))]

    def _key(self) -> Hashable:
        return self._kind, self._bone, None if self._forward is None else tuple(self._forward)

    def _store(self) -> None:
        if self._solver is not None and self._rows:
            self._store_weight()
            self._solver.table.cells.limit[self._rows[0]] = self.max_angle
            self._store_aim(self._solver.table, 0, "_target")


@disallow_multiple
class FootIK(Constraint):
    """Rests a character's feet on slopes and stairs, and lowers its hips so that they reach.

    The clips' floor is taken to be at the entity's origin. Set `weight` to 0 while the character is in the air.

    Args:
        feet: Each is a foot's name, or three names from the thigh down. By default, those of a humanoid.
    """

    __slots__ = ("_feet", "_footing", "_layers", "_max_angle", "_reach", "_smoothing")
    _kind = "feet"

    reach = check.Field(check.number, above=0, most=1e6, then="_store")
    """How many metres above and below the entity's origin the ground is looked for."""
    max_angle = check.Field(check.number, least=0, most=90, then="_store")
    """The most degrees that a foot tilts."""
    smoothing = check.Field(check.number, least=0, then="_store")
    """The smoothing time: the seconds in which a foot moves two thirds of the way to new ground."""
    layers = check.Field(LayerMask.of, then="_regroup")
    """The layers that count as ground."""

    def __init__(
        self,
        feet: Sequence[str | Sequence[str]] | None = None,
        *,
        reach: float = 0.5,
        max_angle: float = 45.0,
        smoothing: float = 0.05,
        layers: LayersLike = LayerMask.ALL,
        weight: float = 1.0,
    ) -> None:
        super().__init__(weight)
        self._feet = None if feet is None else tuple(_limb(one, "a leg") for one in listed(feet, "feet", object))
        if self._feet == ():
            raise ArgumentError("A FootIK needs at least one foot. Leave `feet` out for those of a humanoid.")
        self._footing: list[list[float]] = []  # While it runs, this is kept in its rows.
        self.reach, self.max_angle, self.smoothing, self.layers = reach, max_angle, smoothing, layers

    @property
    def feet(self) -> tuple[str | tuple[str, str, str], ...] | None:
        """The `feet` that it was given."""
        return self._feet

    def save_state(self) -> dict[str, Any]:
        """`footing` has, for each foot, how far it is lifted and the normal of its ground."""
        footing = self._solver.table.footing[self._rows].tolist() if self._solver and self._rows else self._footing
        return super().save_state() | {"footing": footing}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings = dict(state)
        footing = settings.pop("footing", None)
        footing = None if footing is None else check.array(footing, "The footing of a FootIK", (None, 4)).tolist()
        super().load_state(settings)
        if footing is not None:
            self._footing = footing
            self._store()

    def _find_chains(self, model: Model) -> list[Chain]:
        if not self.app.hooks.ancon_find_ground.get_hookimpls():
            raise PluginError(
                f"The FootIK of {self.entity.name!r} has no way to find the ground. Load the plugin 'physics', "
                "or one of your own that implements ancon_find_ground."
            )
        return leg_chains(model, self._feet)

    def _key(self) -> Hashable:
        return self._kind, self._feet

    def _ground(self) -> LayerMask:
        return self.layers

    def _store(self) -> None:
        if self._solver is not None and self._rows:
            self._store_weight()
            table = self._solver.table
            for row in self._rows:
                table.reach[row], table.limit[row], table.smoothing[row] = self.reach, self.max_angle, self.smoothing
            if self._footing:
                fits = len(self._footing) == len(self._rows)
                table.footing[self._rows], self._footing = np.array(self._footing if fits else _LEVEL), []

    def _release(self, table: IkTable) -> None:
        if self._rows:
            self._footing = table.footing[self._rows].tolist()

    def _regroup(self) -> None:
        if self._solver is not None:
            self._solver.table.version += 1

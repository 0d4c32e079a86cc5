"""The service that plays every animator of an app."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ancon import App, Entity
from ancon_models._animation.additive import difference
from ancon_models._animation.clip import Clip
from ancon_models._animation.poser import Poser
from ancon_models._animation.rig import Rig, Target, targets_of
from ancon_models._animation.root_motion import RootPath
from ancon_models._animation.tables import AnimatorTable, StateTable
from ancon_models._model import Model

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator
    from ancon_models._animation.graphs.machines import Machines
    from ancon_models._animation.ik.solver import IkSolver

_T = TypeVar("_T")
_log = logging.getLogger("ancon.models")


class _Baked:
    """Data that is computed once for a model, and kept for as long as the model lives."""

    def __init__(self, model: Model) -> None:
        self.own = Rig(model.nodes, targets_of(model.clips.values(), model.nodes))
        self.rigs = {self.own.targets: self.own}
        self.remembered: dict[Hashable, Any] = {}
        self.warnings: set[str] = set()


class AnimationSystem:
    """Python runs per animator only for its events, its root motion and blend shapes that change."""

    def __init__(self, app: App) -> None:
        self.animators, self.states = AnimatorTable(), StateTable()
        self.with_root_motion: dict[int, Animator] = {}
        """By row."""
        self.machines: Machines | None = None
        self.ik: IkSolver | None = None
        """These two are made for the first component that needs them."""
        self._app = app
        self._pending: set[int] = set()
        self._cut_pending = False
        self._poser = Poser(self.animators, self.states, app.world.table)
        self._baked: WeakKeyDictionary[Model, _Baked] = WeakKeyDictionary()

    def update(self, dt: float) -> None:
        """The system "animation.update"."""
        if self.animators.used:
            self.pose_pending()
            for entity, message, argument in self._play(dt):  # Last, since handlers may play, spawn and destroy.
                self._app.dispatcher.send(entity, message, argument)

    def _play(self, dt: float) -> list[tuple[Entity, str, str]]:
        """Advance and pose. Returns the messages to send: the entity, the method and its argument."""
        messages: list[tuple[Entity, str, str]] = []
        machines = self.machines if self.machines is not None and self.machines.used else None
        if machines is not None:
            machines.decide(messages)
        if self.ik is not None:
            self.ik.prepare()
        animators, states, count = self.animators, self.states, self.animators.count
        active = animators.enabled[:count] & animators.driving[:count]
        for animator in self.with_root_motion.values():
            animator._clear_root_motion()
        if not np.count_nonzero(active):
            self._poser.forget()
            return messages
        steps, moving = states.advance((active & animators.running[:count]) * dt, animators.speed)
        if machines is not None:
            machines.count_laps(steps)
        self._poser.pose(active, moving)
        for row, animator in self.with_root_motion.items():
            if moving[row]:
                animator._move_by_root_motion()
        if self.ik is not None:
            self.ik.solve(dt)
        for row in states.due(steps).tolist():
            if state := states.owners[row]:
                state.arrive(messages, forward=steps.item(row) > 0)
        if 1 in (fresh := states.fresh[: states.count]).tobytes():
            fresh &= steps == 0
        return messages

    def show(self, animator: "Animator", *, cut: bool) -> None:
        """Between frames, have its pose written before any transform is next used, in one pass with the others'."""
        if self._app.phase is None and animator.enabled:
            if not self._pending:
                self._app.world.table.defer(self.pose_pending)
            self._pending.add(animator._row)
            self._cut_pending |= cut
            if cut and animator._bound().rig.shape_spans:  # Blend shapes are read with no transform.
                self.pose_pending()

    def pose_pending(self) -> None:
        """Once a frame has begun, new weights for a blend wait for that frame's pose, as its scripts' do."""
        if self._pending:
            rows, wanted = list(self._pending), self._cut_pending or self._app.phase is None
            self._pending, self._cut_pending = set(), False
            if wanted:
                chosen = np.zeros(self.animators.count, np.bool_)
                chosen[rows] = True
                self._poser.pose(chosen, chosen)

    def remove(self, animator: "Animator") -> None:
        self.animators.remove_row(animator._row)
        self.animators.version += 1
        self.with_root_motion.pop(animator._row, None)
        if not self.animators.used:
            self._poser.forget()

    def rig(self, model: Model, extra: Collection[Target] = ()) -> Rig:
        """The rig for instances of `model` that drive `extra` channels beyond those of its own clips."""
        baked = self._of(model)
        targets = baked.own.targets.union(extra) if extra else baked.own.targets
        if targets not in baked.rigs:
            baked.rigs[targets] = Rig(model.nodes, targets)
        return baked.rigs[targets]

    def path(self, model: Model, clip: Clip, root: str) -> RootPath:
        return self.remember(model, (RootPath, clip, root), lambda: RootPath(clip, root, model.nodes))

    def difference(self, model: Model, clip: Clip, reference: Clip | None) -> Clip:
        """`clip` as an additive layer plays it."""
        return self.remember(model, (difference, clip, reference), lambda: difference(clip, reference, model.nodes))

    def remember(self, model: Model, key: Hashable, make: Callable[[], _T]) -> _T:
        """Cache the result of `make` for this model and key."""
        remembered = self._of(model).remembered
        if key not in remembered:
            remembered[key] = make()
        found: _T = remembered[key]
        return found

    def prepare(self, model: Model) -> Iterator[Callable[[], object]]:
        """Has the loading thread do what the first spawn and the first `play` would."""
        made: list[_Baked] = []

        def bake() -> None:
            made.append(_Baked(model))
            # The first bake makes NumPy import more of its modules.
            made[0].own._bake(next(iter(model.clips.values())))

        if model.clips and model not in self._baked:
            yield bake
            self._baked.setdefault(model, made[0])

    def forget(self, model: Model) -> None:
        """Drop a model's cached data after it was reloaded."""
        self._baked.pop(model, None)

    def warn_once(self, model: Model, sentence: str) -> None:
        if sentence not in self._of(model).warnings:
            self._of(model).warnings.add(sentence)
            _log.warning("%s", sentence)

    def _of(self, model: Model) -> _Baked:
        if model not in self._baked:
            self._baked[model] = _Baked(model)
        return self._baked[model]

"""The app's casts, and the system that runs them."""

import logging
from collections.abc import Collection
from weakref import WeakKeyDictionary

from ancon import App
from ancon_models._animation.cast import Cast
from ancon_models._animation.clip import Clip
from ancon_models._animation.rig import Rig, Target, targets_of
from ancon_models._animation.root_motion import RootPath
from ancon_models._model import Model

_log = logging.getLogger("ancon.models")


class _Baked:
    """What is worked out once for a model, and kept for as long as the model is."""

    def __init__(self, model: Model) -> None:
        self.own = Rig(model.nodes, targets_of(model.clips.values(), model.nodes))
        self.rigs = {self.own.targets: self.own}
        self.paths: dict[tuple[Clip, str], RootPath] = {}
        self.warnings: set[str] = set()


class Mixer:
    def __init__(self, app: App) -> None:
        self._app = app
        self._baked: WeakKeyDictionary[Model, _Baked] = WeakKeyDictionary()
        self._casts: dict[Rig, Cast] = {}

    def update(self, dt: float) -> None:
        """The system "animation.update"."""
        messages = []
        for rig, cast in list(self._casts.items()):
            if cast.members.owners:
                messages += cast.update(dt)
            else:
                del self._casts[rig]
        failure = None
        for entity, method, argument in messages:  # Last, since handlers may play, spawn and destroy.
            try:
                if entity.alive:
                    entity.send(method, argument)
            except Exception as error:  # It waits, since the others' messages would never come again.
                failure = failure or error
        if failure is not None:
            raise failure

    def cast(self, model: Model, extra: Collection[Target] = ()) -> Cast:
        """The cast for instances of `model` that drive `extra` channels beyond those of its own clips."""
        baked = self._of(model)
        targets = baked.own.targets.union(extra) if extra else baked.own.targets
        if targets not in baked.rigs:
            baked.rigs[targets] = Rig(model.nodes, targets)
        rig = baked.rigs[targets]
        if rig not in self._casts:
            self._casts[rig] = Cast(rig, self._app.world.table)
        return self._casts[rig]

    def path(self, model: Model, clip: Clip, root: str) -> RootPath:
        paths = self._of(model).paths
        if (clip, root) not in paths:
            paths[clip, root] = RootPath(clip, root, model.nodes)
        return paths[clip, root]

    def forget(self, model: Model) -> None:
        """It was reloaded."""
        self._baked.pop(model, None)

    def warn_once(self, model: Model, sentence: str) -> None:
        if sentence not in self._of(model).warnings:
            self._of(model).warnings.add(sentence)
            _log.warning("%s", sentence)

    def _of(self, model: Model) -> _Baked:
        if model not in self._baked:
            self._baked[model] = _Baked(model)
        return self._baked[model]

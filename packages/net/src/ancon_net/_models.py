"""Where the network meets models and their animation, in an app that has loaded them."""

import json
from typing import Any, NoReturn

from ancon import App, Entity
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import MAX_VALUE_BYTES
from ancon_net._paths import stays_in_assets

_MOST_LAYERS = 32
_DRIFT = 0.1  # Seconds by which a clip's time may differ from what was expected, before that counts as a jump.


class Models:
    def __init__(self, app: App) -> None:
        self._app, self.kinds = app, list[type]()
        if "models" in app.plugins:
            from ancon_models import Animator, ModelInstance

            self.kinds = [ModelInstance, Animator]

    def path_of(self, entity: Entity) -> str:
        """Empty for a model that was made in code, which only a prefab can bring."""
        instance: Any = entity.get(self.kinds[0]) if self.kinds else None
        if not (instance and instance.path):
            return ""
        path = self._app.assets.portable(instance.path).replace("\\", "/").removeprefix("./")
        if not stays_in_assets(path):
            raise NetError(
                f"The model of {entity.name!r} is {path!r}, which clients would refuse. Move it to the assets."
            )
        return path

    def give_model(self, entity: Entity, path: str) -> None:
        if not stays_in_assets(path):
            raise ProtocolError(f"The server named the model {path!r:.80}, which is not among the assets.")
        if self.kinds:
            instance: Any = entity.get(self.kinds[0])
            if instance and instance.path and self.path_of(entity) != path:
                entity.remove(instance)
            if not entity.has(self.kinds[0]):
                entity.add(self.kinds[0](path))

    def animator(self, entity: Entity) -> Any:
        return entity.get(self.kinds[1]) if self.kinds else None

    def play(self, entity: Entity, state: str) -> None:
        """The client's own events and added clips stay."""
        if len(state) > MAX_VALUE_BYTES:
            raise ProtocolError("An animator's state is too long.")
        if (animator := self.animator(entity)) and (playback := animator.save_state().get("playback")):
            speed, paused, layers = json.loads(state, parse_constant=_refuse)
            if len(layers) > _MOST_LAYERS:
                raise ProtocolError("An animator has too many layers.")
            animator.load_state({"playback": playback | {"layers": layers}})
            animator.speed, animator.paused = speed, paused


def _refuse(name: str) -> NoReturn:
    raise ProtocolError(f"An animator's state holds {name}.")


class AnimationWatch:
    """Tells when an animator does what a client could not work out from its last state."""

    def __init__(self, animator: Any) -> None:
        self.animator = animator
        self._plan: object = None
        self._state: list[Any] = []
        self._time = self._clock = 0.0

    def changed(self, clock: float) -> bool:
        animator = self.animator
        layers = (animator.save_state().get("playback") or {}).get("layers", [])
        self._state = [animator.speed, animator.paused, layers]
        plan = self._state[:2] + [
            (layer["weight"], layer["mask"], [(c["name"], c["loop"], c["target"], c["ended"]) for c in layer["clips"]])
            for layer in layers
        ]
        jumped = False
        if layers and (name := animator.current) is not None:
            runs = not (animator.paused or animator.finished) and animator.enabled
            error = animator.time - self._time - runs * animator.speed * (clock - self._clock)
            length = animator.clips[name].length_seconds
            jumped = length > 0 and min(error % length, -error % length) > _DRIFT
            self._time = animator.time
        changed, self._plan, self._clock = jumped or plan != self._plan, plan, clock
        return bool(changed)

    def state(self) -> str:
        return json.dumps(self._state, separators=(",", ":"))

"""The network's integration with models and their animation, in an app that has loaded them."""

from typing import Any

from ancon import App, Entity
from ancon_net._errors import NetError, ProtocolError
from ancon_net._limits import MAX_VALUE_BYTES
from ancon_net._paths import stays_in_assets
from ancon_net._wire.messages import Animation, Weights


class ModelsLink:
    def __init__(self, app: App) -> None:
        self._app, self.kinds = app, list[type]()
        self.mirror: Any = None
        if "models" in app.plugins:
            from ancon_models import AnimationMirror, Animator, ModelInstance, StateMachine

            self.kinds, self.mirror = [ModelInstance, Animator, StateMachine], AnimationMirror(app)

    def path_of(self, entity: Entity) -> str:
        """A model's asset path. Empty for a model made in code, which only a prefab can replicate."""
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

    def running_machines(self, entity: Entity) -> list[Any]:
        found: list[Any] = entity.get_all(self.kinds[2]) if self.kinds else []
        return [machine for machine in found if machine.enabled]

    def play(self, entity: Entity, message: Animation | Weights) -> None:
        """Play the server's animation, unless the client has enabled the state machine again to animate the entity
        itself.
        """
        if (animator := self.animator(entity)) is None or self.running_machines(entity):
            return
        if isinstance(message, Weights):
            self.mirror.set_weights(animator, message.data)
        elif len(message.state) > MAX_VALUE_BYTES:
            raise ProtocolError("An animator's state is too long.")
        else:
            self.mirror.follow(animator, message.state)

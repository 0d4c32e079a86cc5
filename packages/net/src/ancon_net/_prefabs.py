"""Building an entity from a name that both sides know."""

from collections.abc import Callable

from ancon import App, Entity, World, check, suggest
from ancon_net._errors import NetError
from ancon_net._paths import stays_in_assets
from ancon_net._replicated import Replicated
from ancon_save import Prefab


class Prefabs:
    def __init__(self, app: App) -> None:
        self._app = app
        self.registered: dict[str, Callable[[World], Entity]] = {}

    def build(self, name: str) -> Entity:
        """Call it inside `world.building()`. The entity has a `Replicated`."""
        if name in self.registered:
            made = self.registered[name](self._app.world)
            entity = check.instance(made, f"What the function registered as {name!r} returns", Entity)
        elif stays_in_assets(name) and name.lower().endswith(".json"):
            entity = self._app.assets.load(name, Prefab).spawn(self._app.world)
        else:
            raise NetError(
                f"There is no prefab {name!r:.80}.{suggest(name[:80], self.registered)} "
                "Register it on both sides, or give the path of a .json file among the assets."
            )
        replicated = entity.get(Replicated) or entity.add(Replicated())
        if len(entity.get_all_in_children(Replicated, include_inactive=True)) > 1:
            raise NetError(
                f"The prefab {name!r} has a Replicated below its top entity, which clients would get twice. "
                "Spawn that one apart, with this as its parent."
            )
        replicated._prefab = name
        return entity

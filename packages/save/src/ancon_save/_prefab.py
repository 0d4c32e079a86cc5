"""Subtrees that are spawned many times."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from ancon import App, ArgumentError, Asset, AssetFile, Component, Entity, QuatLike, Vec3Like, World, check
from ancon_save._errors import SaveError, within
from ancon_save._files import document, storage
from ancon_save._format.decoder import Cache
from ancon_save._format.outside import AllBut, below
from ancon_save._format.reader import Overrides, Reader
from ancon_save._format.writer import Writer


class Prefab(Asset):
    """An entity and all below it, as they are now. `app.assets.load("crate.json", Prefab)` reads one from a file.

    Its copies share its meshes, materials and other assets. They find entities outside it by name.
    """

    __slots__ = ("_cache", "_content", "_title")

    def __init__(self, entity: Entity) -> None:
        world = check.instance(entity, "What Prefab() takes", Entity).world
        world.app.refuse_if_other_thread()
        writer = Writer(world.app, AllBut(set(below(entity))))
        with within(f"{entity.name!r} cannot be made a prefab"):
            self._hold(writer.write([entity]), entity.name)
        self._cache.shared = writer.values.made_assets
        self._cache.lasting.update(map(id, self._cache.shared.values()))

    def _hold(self, content: dict[str, Any], title: str) -> Self:
        self._content, self._title, self._cache = content, title, Cache(many_reads=True)
        return self

    def __repr__(self) -> str:
        return f"<Prefab {self._title!r}>"

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /) -> Self:
        """Read a file that `save` wrote, or any saved world with one top entity."""
        with within(f"{file.path} cannot be loaded"):
            return cls.__new__(cls)._hold(document.read(file, document.WORLD).content, file.path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file, such as one in the game's `assets/`. A relative path starts at the working directory."""
        storage.write(Path(path).absolute(), document.dump(document.WORLD, self._content))

    def spawn(
        self,
        world: World,
        name: str | None = None,
        *,
        parent: Entity | None = None,
        position: Vec3Like | None = None,
        rotation: QuatLike | None = None,
        scale: Vec3Like | float | None = None,
        overrides: Mapping[Any, Mapping[Any, Any]] | None = None,
    ) -> Entity:
        """Make a copy, and return its top entity. Arguments that are left out take their saved values.

        `overrides` replaces saved values before any `awake` runs: `{Health: {"points": 5}}` for the top entity, and
        `{"Lamp": {Light: {"color": "#ff0000"}}}` for those of that name.
        """
        top = {"name": name, "parent": parent, "position": position, "rotation": rotation, "scale": scale}
        changes = _sorted_overrides(overrides or {})
        tops: list[Entity] = []
        try:
            with check.instance(world, "The first argument of Prefab.spawn", World).building():
                with within(f"The prefab {self._title!r} cannot be spawned"):
                    reader = Reader(world.app, self._content, None, self._cache)
                    tops = reader.build({key: value for key, value in top.items() if value is not None}, changes)
                    if len(tops) != 1:
                        raise SaveError(f"It has {len(tops)} top entities. Put them below one, or load it with Saves.")
                return tops[0]
        except BaseException:  # From an `awake`, which the end of the block runs.
            for entity in tops:
                entity.destroy()
            raise

    def reload(self, fresh: Self, app: App) -> None:
        self._hold(fresh._content, fresh._title)

    def save_state(self) -> dict[str, Any]:
        return {"name": self._title, "content": self._content}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls.__new__(cls)._hold(check.instance(state["content"], "A prefab's content", dict), state["name"])


def _sorted_overrides(given: Mapping[Any, Mapping[Any, Any]]) -> Overrides:
    changes: Overrides = {}
    for key, inner in _mapping(given).items():
        name, by_class = (key, inner) if isinstance(key, str) else (None, {key: inner})
        for cls, values in _mapping(by_class).items():
            if not (isinstance(cls, type) and issubclass(cls, Component)):
                raise ArgumentError(f"The keys of overrides are component classes or entities' names, not {cls!r}.")
            changes[name, cls] = _mapping(values)
    return changes


def _mapping(value: object) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ArgumentError(f"overrides must look like {{Health: {{'points': 5}}}}, and it has {value!r}.")
    return value

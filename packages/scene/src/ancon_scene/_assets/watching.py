"""Tells whoever keeps a copy of an asset that it has changed, so that nobody asks every asset in every frame."""

import weakref
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from ancon import Asset

_K = TypeVar("_K", bound=Hashable)


class _Watch(weakref.ref[Asset]):
    """An asset finds its watchers among its weak references. It holds nothing itself, so it copies and pickles."""

    __slots__ = ("changed", "key")
    changed: set[Any]
    key: Hashable


class AssetWatcher(Generic[_K]):
    """For renderers: hears of changes to meshes, materials, textures, shaders and storage buffers."""

    def __init__(self) -> None:
        self.changed: set[_K] = set()
        """The keys of the assets that have changed. Take out those that you have dealt with."""

    def watch(self, asset: Asset, key: _K) -> object:
        """Put `key` in `changed` whenever the `version` of `asset` advances, for as long as the result is kept."""
        watch = _Watch(asset)
        watch.changed, watch.key = self.changed, key
        return watch


def tell_watchers(asset: Asset) -> None:
    for reference in weakref.getweakrefs(asset):
        if type(reference) is _Watch:
            reference.changed.add(reference.key)

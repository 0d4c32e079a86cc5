"""Tells whoever keeps a copy of an asset that it has changed, so that nobody asks every asset in every frame."""

import weakref
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from ancon import Asset

_K = TypeVar("_K", bound=Hashable)


class _Watch(weakref.ref[Asset]):
    """A watch on one asset. The asset finds its watches among its weak references, and so holds nothing that would stop
    it being copied or pickled.
    """

    __slots__ = ("changed", "key")
    changed: set[Any]
    key: Hashable


class AssetWatcher(Generic[_K]):
    """For renderers: is notified of changes to meshes, materials, textures, shaders and storage buffers."""

    def __init__(self) -> None:
        self.changed: set[_K] = set()
        """The keys of the assets that have changed. Remove those that you have handled."""

    def watch(self, asset: Asset, key: _K) -> object:
        """Put `key` in `changed` whenever the `version` of `asset` advances, for as long as the result is kept."""
        watch = _Watch(asset)
        watch.changed, watch.key = self.changed, key
        return watch


def notify_watchers(asset: Asset) -> None:
    for reference in weakref.getweakrefs(asset):
        if type(reference) is _Watch:
            reference.changed.add(reference.key)

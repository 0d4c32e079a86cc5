"""Assets that elements name by path."""

from typing import TypeVar

from ancon import Asset, AssetFile, Assets

_A = TypeVar("_A", bound=Asset)


class AssetCache:
    """Caches assets by path, since elements ask whenever they are painted and a search reads the disk."""

    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._files: dict[str, AssetFile] = {}

    def load(self, path: str, kind: type[_A]) -> _A:
        if path not in self._files:
            self._files[path] = self._assets.find(path)
        return self._assets.load(self._files[path], kind)

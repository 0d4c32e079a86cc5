"""Every frame that a running sprite renderer can show, as columns."""

from typing import TypeAlias
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, column
from ancon_scene._assets.texture import RenderTexture, Texture
from ancon_scene._assets.watching import AssetWatcher
from ancon_scene._drawing.sprites import Sprite
from ancon_scene._sprites.animation import MIDDLE, SpriteAnimation

Sheet: TypeAlias = Texture | RenderTexture
SpriteLike: TypeAlias = Sprite | SpriteAnimation | Texture | RenderTexture
_SPARE = 1024  # The rows of freed assets are kept until there are about this many.


class FrameTable(ColumnStore[None]):
    """An asset's frames lie in consecutive rows. Assets are held weakly,
    so that a level's textures are freed with it.
    """

    shapes: Floats = column(np.float32, 8)  # The top left from the pivot and the size, in texels with y up; the region.
    sheets: AnyArray = column(np.int64)  # Keys of `textures`.
    # Start times in seconds, running on through all assets, so that one search finds every sprite's frame.
    starts: AnyArray = column(float)

    def __init__(self) -> None:
        super().__init__()
        self.textures: WeakValueDictionary[int, Sheet] = WeakValueDictionary()
        self._firsts: WeakKeyDictionary[SpriteLike, int] = WeakKeyDictionary()
        self._watches: dict[int, tuple[object, ...]] = {}  # By first row.
        self._watcher = AssetWatcher[int]()
        self._seconds = 0.0
        self._limit = _SPARE

    def first_row(self, shown: SpriteLike) -> int:
        first = self._firsts.get(shown)
        if first is None:
            first = self._firsts[shown] = self.count
            for seconds in shown.durations if isinstance(shown, SpriteAnimation) else (1.0,):
                row = self.add_row()
                self.starts[row] = self._seconds
                self._seconds += seconds
            self._read(shown, first)
        return first

    def refresh(self) -> bool:
        """Read again the assets that have changed. Returns whether there were any."""
        changed = self._watcher.changed
        if not changed:
            return False
        for shown, first in self._firsts.items():
            if first in changed:
                self._read(shown, first)
        changed.clear()
        return True

    def clear_if_sparse(self) -> bool:
        """Clear the table if too much of it is unused. Returns whether it did; every `first_row` must then be asked for
        again.
        """
        if self.count <= self._limit:
            return False
        living = sum(len(shown.frames) if isinstance(shown, SpriteAnimation) else 1 for shown in self._firsts)
        self._limit = 2 * living + _SPARE
        if self.count <= self._limit:
            return False
        self._firsts, self._watches, self._seconds = WeakKeyDictionary(), {}, 0.0
        self.clear()
        return True

    def _read(self, shown: SpriteLike, first: int) -> None:
        if isinstance(shown, SpriteAnimation):
            sprites = shown.frames
        else:
            sprites = (shown if isinstance(shown, Sprite) else Sprite(shown, pivot=MIDDLE),)
        for row, sprite in enumerate(sprites, first):
            x, y, width, height, pivot_x, pivot_y = sprite._numbers
            self.shapes[row] = -pivot_x * width, pivot_y * height, width, -height, x, y, x + width, y + height
            self.sheets[row] = id(sprite.texture)
            self.textures[id(sprite.texture)] = sprite.texture
        watched = sprites if isinstance(shown, SpriteAnimation) else (shown,)
        self._watches[first] = tuple(self._watcher.watch(asset, first) for asset in watched)

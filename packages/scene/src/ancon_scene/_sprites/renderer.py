"""The sprite renderer as a component."""

import reprlib

from ancon import ArgumentError, Component, check, engine_hook, vec4
from ancon_scene._assets.texture import RenderTexture, Texture
from ancon_scene._color import ColorLike, rgba
from ancon_scene._drawing.sprites import Sprite
from ancon_scene._sprites.animation import SLACK, SpriteAnimation
from ancon_scene._sprites.frames import SpriteLike
from ancon_scene._sprites.table import SpriteTable
from ancon_scene._tables.renderables import WHITE

_KINDS = (Sprite, SpriteAnimation, Texture, RenderTexture)


class SpriteRenderer(Component):
    """Draws an unlit picture in its entity's XY plane, with the sprite's pivot at the origin.

    Sprites are drawn by rising `sorting_layer`; then from far to near; then, with `y_sort`, from high to low;
    then by rising `order`; and then from the oldest entity to the newest.
    """

    __slots__ = (
        *("_flip_x", "_flip_y", "_order", "_pixels_per_metre", "_row", "_y_sort"),
        *("_sorting_layer", "_speed", "_sprite", "_table", "_time", "_tint"),
    )
    _flip_x: bool
    _flip_y: bool
    _order: int
    _pixels_per_metre: float
    _y_sort: bool
    _sorting_layer: int
    _speed: float
    _sprite: SpriteLike
    _tint: vec4

    pixels_per_metre = check.Field(check.number, least=1e-3, most=1e6, then="_changed")
    """How many texels make a metre, before the entity's scale."""
    tint = check.Field(rgba, then="_changed")
    """An sRGB colour and alpha that multiply the picture's."""
    sorting_layer = check.Field(check.integer, least=-(2**15), most=2**15, then="_reorder")
    """Higher is in front, whatever the depth. Among other blended things it counts as `Material.order` does."""
    y_sort = check.Field(check.flag, then="_reorder")
    """Whether a lower Y is in front, as in a game seen from above. Those without it count as infinitely high."""
    order = check.Field(check.integer, least=-(2**15), most=2**15, then="_reorder")
    """Of sprites that would otherwise tie, the higher is in front."""
    speed = check.Field(check.number, least=0, most=1e6, then="_set_clock")
    """How fast an animation plays. 0 pauses it."""

    def __init__(
        self,
        sprite: SpriteLike,
        *,
        pixels_per_metre: float = 16,
        tint: ColorLike = WHITE,
        flip_x: bool = False,
        flip_y: bool = False,
        sorting_layer: int = 0,
        y_sort: bool = False,
        order: int = 0,
        speed: float = 1.0,
        time: float = 0.0,
    ) -> None:
        self._table: SpriteTable | None = None  # While it runs.
        self._row = -1
        # Games make hundreds of these a frame, so defaults skip their fields' checks.
        self._sprite, self._tint, self._time, self._speed = _checked(sprite), WHITE, 0.0, 1.0
        self._flip_x = self._flip_y = self._y_sort = False
        self._sorting_layer = self._order = 0
        self.pixels_per_metre = pixels_per_metre
        if (time, speed) != (0, 1):
            self.time, self.speed = time, speed
        if flip_x is not False or flip_y is not False:
            self.flip_x, self.flip_y = flip_x, flip_y
        if (sorting_layer, y_sort, order) != (0, False, 0):
            self.sorting_layer, self.y_sort, self.order = sorting_layer, y_sort, order
        if tint is not WHITE:
            self.tint = tint

    @property
    def sprite(self) -> SpriteLike:
        """A `Sprite`, a `SpriteAnimation`, or a whole texture with its pivot in the middle.

        Assigning another sets `time` to 0. Assigning the same does nothing, so a script may do that in every frame.
        """
        return self._sprite

    @sprite.setter
    def sprite(self, value: SpriteLike) -> None:
        if value is not self._sprite:
            self._sprite, self._time = _checked(value), 0.0
            if self._table is not None:
                self._table.touched.add(self._row)
                self._table.set_clock(self._row, value, 0.0, self._speed)

    @property
    def flip_x(self) -> bool:
        """Whether left and right change places, about the pivot."""
        return self._flip_x

    @flip_x.setter
    def flip_x(self, value: bool) -> None:
        if value is not self._flip_x:  # Scripts set it in every frame.
            self._flip_x = check.flag(value, "SpriteRenderer.flip_x")
            self._changed()

    @property
    def flip_y(self) -> bool:
        """Whether top and bottom change places, about the pivot."""
        return self._flip_y

    @flip_y.setter
    def flip_y(self, value: bool) -> None:
        if value is not self._flip_y:
            self._flip_y = check.flag(value, "SpriteRenderer.flip_y")
            self._changed()

    @property
    def time(self) -> float:
        """Seconds for which the animation has played, earlier loops included. Assign 0 to start it again."""
        if self._table is not None and (now := self._table.times.item(self._row)) != self._time:
            self._time = now  # A snapshot skips a value that is still the same object.
        return self._time

    @time.setter
    def time(self, value: float) -> None:
        self._time = check.number(value, "SpriteRenderer.time", least=0)
        if self._table is not None:
            self._table.times[self._row] = self._time

    @property
    def frame(self) -> int:
        """The index of the animation's frame that shows, or 0 if there is no animation."""
        return self._sprite.frame_at(self.time) if isinstance(self._sprite, SpriteAnimation) else 0

    @property
    def finished(self) -> bool:
        """Whether an animation that does not loop has ended.
        Its entity is then sent `on_sprite_finished(animation)`.
        """
        shown = self._sprite
        return isinstance(shown, SpriteAnimation) and not shown.loop and self.time >= shown.duration - SLACK

    @engine_hook
    def on_enable(self) -> None:
        table = self.app[SpriteTable]
        self._row, self._table = table.enter(self), table
        if self._time or isinstance(self._sprite, SpriteAnimation):
            table.set_clock(self._row, self._sprite, self._time, self._speed)

    @engine_hook
    def on_disable(self) -> None:
        if self._table is not None:
            self._time = self.time
            self._table.leave(self._row)
            self._table = None

    @engine_hook
    def on_layer_changed(self) -> None:
        self._changed()

    def _changed(self) -> None:
        if self._table is not None:
            self._table.touched.add(self._row)

    def _reorder(self) -> None:
        if self._table is not None:
            self._table.touched.add(self._row)
            self._table.rearranged = True

    def _set_clock(self) -> None:
        if self._table is not None:
            self._table.set_clock(self._row, self._sprite, self.time, self._speed)


def _checked(value: object) -> SpriteLike:
    if not isinstance(value, _KINDS):
        hint = " Load it: app.assets.load(path, Texture)." if isinstance(value, str) else ""
        hint = " For an animation, give SpriteAnimation(frames)." if isinstance(value, list | tuple) else hint
        raise ArgumentError(
            f"SpriteRenderer.sprite must be a Sprite, a SpriteAnimation or a Texture, not {reprlib.repr(value)}.{hint}"
        )
    return value

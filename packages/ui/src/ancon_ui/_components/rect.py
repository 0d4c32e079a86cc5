"""Where an element lies on its canvas."""

from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, Unpack

from ancon import (
    ArgumentError,
    Component,
    StateError,
    Vec2Like,
    check,
    disallow_multiple,
    engine_hook,
    freeze,
    vec2,
    vec4,
)
from ancon_ui._tree.node import Node
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import FARTHEST, EdgesLike, Watched, edges

SizeLike: TypeAlias = Vec2Like | tuple[float | None, float | None] | None
_MAX_SCALE = 1000.0
_NUMBERS = (float, int)


class _Options(TypedDict, total=False):
    rotation: float
    scale: float
    opacity: float
    clip: bool


def _is_plain_pair(value: Any) -> bool:
    """Whether it is a plain pair of numbers, as scripts assign every frame, which needs no more checks."""
    if type(value) is not tuple or len(value) != 2:
        return False
    x, y = value
    return type(x) in _NUMBERS and type(y) in _NUMBERS and abs(x) <= FARTHEST >= abs(y)


def _sides(value: Any, what: str) -> tuple[float | None, float | None]:
    if _is_plain_pair(value):
        return float(value[0]), float(value[1])
    if value is not None and (isinstance(value, str) or not hasattr(value, "__len__") or len(value) != 2):
        raise ArgumentError(f"{what} must be (width, height), where None fits the content, not {value!r}.")
    sides = (None, None) if value is None else value
    width, height = (check.optional(check.number)(side, what, least=-FARTHEST, most=FARTHEST) for side in sides)
    return width, height


def _place(value: Any, what: str) -> vec2:
    if _is_plain_pair(pair := (value.x, value.y) if isinstance(value, vec2) else value):
        return vec2(*pair)
    x, y = (check.number(part, what, least=-FARTHEST, most=FARTHEST) for part in check.vec2(value, what))
    return vec2(x, y)


@disallow_multiple
class RectTransform(Component):
    """An element's box, in its canvas's units with y up. The entity's own transform plays no part.

    Anchors and the pivot run from (0, 0) at the bottom left to (1, 1) at the top right. In a `Row`,
    `Column` or `Grid`, the group places it, and `position` and the anchors are not used.
    """

    __slots__ = (
        "_anchor_max",
        "_anchor_min",
        "_clip",
        "_grow",
        "_opacity",
        "_pivot",
        "_position",
        "_rotation",
        "_scale",
        "_size",
    )
    plugin = "ui"
    if TYPE_CHECKING:  # Layout reads the fields' slots, which costs a tenth as much.
        _anchor_max: vec2
        _anchor_min: vec2
        _clip: bool
        _grow: float
        _opacity: float
        _pivot: vec2
        _position: vec2
        _rotation: float
        _scale: float
        _size: tuple[float | None, float | None]

    position = Watched(_place)
    """The offset of its pivot from its anchor."""
    size = Watched(_sides)
    """Width and height; None for either fits the content. Where the anchors are apart, it adds to their distance."""
    anchor_min = Watched(_place)
    """The point in its parent that its bottom left is anchored to."""
    anchor_max = Watched(_place)
    """The point in its parent that its top right is anchored to."""
    pivot = Watched(_place)
    """The point in itself that `position` places, and that it is rotated and scaled about."""
    grow = Watched(check.number, least=0, most=FARTHEST)
    """In a row or column, its share of the space that the others leave. At 0 it keeps its own size."""
    rotation = Watched(check.number)
    """Degrees anticlockwise. Like `scale`, it moves none of its siblings."""
    scale = Watched(check.number, least=0, most=_MAX_SCALE)
    """Enlarges it and its descendants."""
    opacity = Watched(check.number, least=0, most=1)
    """Multiplies its alpha and its descendants'. At 0, pointers pass through."""
    clip = Watched(check.flag)
    """Whether its descendants show only within it."""

    def __init__(
        self,
        *,
        position: Vec2Like = (0, 0),
        size: SizeLike = None,
        anchor_min: Vec2Like = (0.5, 0.5),
        anchor_max: Vec2Like | None = None,
        pivot: Vec2Like = (0.5, 0.5),
        grow: float = 0.0,
        rotation: float = 0.0,
        scale: float = 1.0,
        opacity: float = 1.0,
        clip: bool = False,
    ) -> None:
        """`anchor_max` defaults to `anchor_min`."""
        self.position, self.size, self.pivot, self.grow = position, size, pivot, grow
        self.anchor_min, self.anchor_max = anchor_min, anchor_min if anchor_max is None else anchor_max
        self.rotation, self.scale, self.opacity, self.clip = rotation, scale, opacity, clip

    @classmethod
    def top_left(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at its parent's top left."""
        return cls._pinned((0, 1), position, size, options)

    @classmethod
    def top(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at the middle of its parent's top edge."""
        return cls._pinned((0.5, 1), position, size, options)

    @classmethod
    def top_right(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at its parent's top right."""
        return cls._pinned((1, 1), position, size, options)

    @classmethod
    def left(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at the middle of its parent's left edge."""
        return cls._pinned((0, 0.5), position, size, options)

    @classmethod
    def center(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at the middle of its parent."""
        return cls._pinned((0.5, 0.5), position, size, options)

    @classmethod
    def right(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at the middle of its parent's right edge."""
        return cls._pinned((1, 0.5), position, size, options)

    @classmethod
    def bottom_left(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at its parent's bottom left."""
        return cls._pinned((0, 0), position, size, options)

    @classmethod
    def bottom(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at the middle of its parent's bottom edge."""
        return cls._pinned((0.5, 0), position, size, options)

    @classmethod
    def bottom_right(cls, position: Vec2Like = (0, 0), size: SizeLike = None, **options: Unpack[_Options]) -> Self:
        """Anchored and pivoted at its parent's bottom right."""
        return cls._pinned((1, 0), position, size, options)

    @classmethod
    def fullscreen(cls, margin: EdgesLike = 0.0, **options: Unpack[_Options]) -> Self:
        """Stretched over its parent, less a margin: one number, (across, down), or (left, top, right, bottom)."""
        left, top, right, bottom = edges(margin, "The margin")
        position, size = ((left - right) / 2, (bottom - top) / 2), (-left - right, -top - bottom)
        return cls(position=position, size=size, anchor_min=(0, 0), anchor_max=(1, 1), **options)

    @classmethod
    def _pinned(cls, anchor: Vec2Like, position: Vec2Like, size: SizeLike, options: _Options) -> Self:
        return cls(position=position, size=size, anchor_min=anchor, pivot=anchor, **options)

    @property
    def rect(self) -> vec4:
        """Its box after layout: (x, y, width, height) in canvas units, with y down from the canvas's top left."""
        node = self._node()
        left, top, right, bottom = node.outline(node.width, node.height)
        return freeze(vec4(left, top, right - left, bottom - top))

    @property
    def screen_rect(self) -> vec4:
        """On an overlay, `rect` in the pixels of `input.cursor`."""
        surface = self._node().surface
        if not surface.is_overlay:
            raise StateError(f"{self.entity.name!r} is in the world, so it has no box on the screen. Read its rect.")
        return freeze(self.rect * surface.scale)

    def refresh(self) -> None:
        """Place it again. Assigning to a field does this."""
        if self.attached and (node := (tree := self.app[UiTree]).nodes.get(self.entity)):
            tree.layout.rect_changed(node)

    @engine_hook
    def on_enable(self) -> None:
        self.app[UiTree].hierarchy_changed(self.entity)

    @engine_hook
    def on_disable(self) -> None:
        self.app[UiTree].hierarchy_changed(self.entity)

    @engine_hook
    def on_parent_changed(self) -> None:
        """Update it, since it may have moved to another canvas."""
        self.app[UiTree].hierarchy_changed(self.entity)

    def _node(self) -> Node:
        node = self.app[UiTree].placed(self.entity)
        if node is None:
            raise StateError(f"{self.entity.name!r} has no place. Make it active, and put it under an active Canvas.")
        return node

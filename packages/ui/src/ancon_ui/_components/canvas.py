"""The root of a UI."""

from typing import Literal, Self, TypeAlias, get_args

from pyglm import glm

from ancon import ArgumentError, Component, Vec2Like, check, disallow_multiple, engine_hook, mat4, vec2, vec3
from ancon_ui._desktop import Desktop
from ancon_ui._theme import DEFAULT_THEME, Theme
from ancon_ui._tree.tree import UiTree
from ancon_ui._values import FARTHEST, Watched

Space: TypeAlias = Literal["overlay", "world"]
_MAX_ORDER = 999_999  # Dear ImGui is drawn above this.


def _size(value: object, what: str) -> vec2:
    size = check.vec2(value, what)
    if min(size.x, size.y) < 1 or max(size.x, size.y) > FARTHEST:
        raise ArgumentError(f"{what} must have sides of 1 to {FARTHEST:,.0f} canvas units, not {value!r}.")
    return size


@disallow_multiple
class Canvas(Component):
    """Draws the descendants that have a `RectTransform`, each over its parent and its earlier siblings.

    Make one with `Canvas.overlay` or `Canvas.world_space`.
    """

    __slots__ = ("_match", "_modal", "_order", "_reference", "_space", "_theme", "_units_per_metre")
    plugin = "ui"

    reference = Watched(check.optional(_size))
    """For an overlay, the window size that it was designed for, or None for one unit per pixel. In the world, its size.
    """
    match = Watched(check.number, least=0, most=1)
    """Whether an overlay scales with the window's width (0), its height (1), or a blend."""
    order = Watched(check.integer, least=-_MAX_ORDER, most=_MAX_ORDER)
    """Higher overlays are on top; of equals, the one that was enabled last."""
    modal = check.Field(check.flag)
    """Whether an overlay blocks clicks from reaching anything under it, and keeps the focus inside itself."""
    units_per_metre = Watched(check.number, above=0)
    """In the world, before its entity's scale."""
    theme = Watched(check.instance, kind=Theme, then="_load")
    """How its text and widgets look."""

    def __init__(
        self,
        space: Space = "overlay",
        *,
        reference: Vec2Like | None = None,
        match: float = 0.5,
        order: int = 0,
        modal: bool = False,
        units_per_metre: float = 1000.0,
        theme: Theme = DEFAULT_THEME,
    ) -> None:
        self._space: Space = check.choice(space, "A canvas's space", get_args(Space))
        self.reference, self.match, self.order, self.modal = reference, match, order, modal
        self.units_per_metre, self.theme = units_per_metre, theme

    @classmethod
    def overlay(
        cls,
        *,
        reference: Vec2Like | None = None,
        match: float = 0.5,
        order: int = 0,
        modal: bool = False,
        theme: Theme = DEFAULT_THEME,
    ) -> Self:
        """A canvas that covers the window."""
        return cls("overlay", reference=reference, match=match, order=order, modal=modal, theme=theme)

    @classmethod
    def world_space(cls, size: Vec2Like, *, units_per_metre: float = 1000.0, theme: Theme = DEFAULT_THEME) -> Self:
        """A canvas of `size` units, centred on its entity and facing its +Z. A `Pointer` operates its widgets."""
        return cls("world", reference=_size(size, "A canvas's size"), units_per_metre=units_per_metre, theme=theme)

    @property
    def space(self) -> Space:
        """Whether it is over the window or in the world."""
        return self._space

    @property
    def size(self) -> vec2:
        """Its width and height in its own units."""
        return vec2(*self._fit(self.app[UiTree].desktop)[0])

    @property
    def scale(self) -> float:
        """For an overlay, the window pixels per canvas unit."""
        return self._fit(self.app[UiTree].desktop)[1]

    def refresh(self) -> None:
        """Lay out and paint all of it again. Assigning to a field does this."""
        if self.attached and (node := self.app[UiTree].nodes.get(self.entity)):
            self.app[UiTree].refresh(node.surface)

    @engine_hook
    def on_attach(self) -> None:
        self._load()
        self.app[UiTree].hierarchy_changed(self.entity)

    @engine_hook
    def on_detach(self) -> None:
        self.app[UiTree].hierarchy_changed(self.entity)

    @engine_hook
    def on_enable(self) -> None:
        self.app[UiTree].show(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[UiTree].hide(self)

    @engine_hook
    def on_layer_changed(self) -> None:
        self.refresh()  # Other cameras may see it now.

    def _load(self) -> None:
        if self.attached:
            self.app[UiTree].resources.typesetter.preload(self.theme.font)

    def _fit(self, desktop: Desktop) -> tuple[tuple[float, float], float]:
        """Compute the canvas's size and scale."""
        reference = self.reference
        if self._space == "world":
            return (reference.x, reference.y) if reference else (self.units_per_metre,) * 2, 1.0
        (width, height), scale = desktop.size, desktop.scale
        if reference is not None:  # A geometric blend, so that twice as wide and half as tall is no change.
            scale = (width / reference.x) ** (1 - self.match) * (height / reference.y) ** self.match
        return (width / scale, height / scale), scale

    def _matrix(self) -> mat4:
        """The matrix from canvas units, with y down from the top left, to the world."""
        (width, height), unit = tuple(self.size), 1 / self.units_per_metre
        centred = glm.translate(glm.scale(vec3(unit, -unit, unit)), vec3(-width / 2, -height / 2, 0))
        return mat4(self.transform.world_matrix * centred)

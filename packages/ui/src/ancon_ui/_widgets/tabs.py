"""A row of tabs, and the page that each shows."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate

from ancon import ArgumentError, Entity, check, engine_hook, vec2
from ancon_ui._paint.painter import Painter
from ancon_ui._values import Point, Watched
from ancon_ui._widgets.choice import Choice
from ancon_ui._widgets.widget import HEIGHT

_MARGINS, _UNDERLINE = 1.5, 1 / 8


def _pages(value: object, what: str) -> tuple[Entity, ...]:
    if not isinstance(value, Iterable):
        raise ArgumentError(f"{what} must be a list of entities, one for each tab, not {value!r}.")
    return tuple(check.instance(page, f"Each of {what}", Entity) for page in value)


class Tabs(Choice):
    """Changed by a click, by left and right while it has the focus, and by a gamepad's bumpers anywhere in its menu."""

    __slots__ = ("_pages", "_pressed")
    _takes_drags = False

    pages = Watched(_pages, changed="_changed")
    """An entity for each tab, in order. That of the chosen tab is active, and the others are not."""

    def __init__(
        self,
        options: Iterable[str] = (),
        value: int = 0,
        *,
        pages: Iterable[Entity] = (),
        on_change: Callable[[int], object] | None = None,
        interactable: bool = True,
    ) -> None:
        self.pages = pages
        self._pressed: int | None = None
        super().__init__(options, value, on_change, interactable)

    @engine_hook
    def on_enable(self) -> None:
        super().on_enable()
        self._changed()

    def measure(self, width: float | None = None) -> vec2:
        """Its labels side by side, each with a margin."""
        return vec2(sum(self._widths()), HEIGHT * self.theme.text_size)

    def paint(self, painter: Painter) -> None:
        theme, (width, height) = painter.theme, tuple(painter.size)
        edges, thick = self._edges(width), _UNDERLINE * theme.text_size
        painter.rect(theme.control, (0, height - thick / 2, width, thick / 2))
        for index, label in enumerate(self.options):
            left, across, chosen = edges[index], edges[index + 1] - edges[index], index == self.value
            ink = self._ink() if chosen else self._shade(theme.muted)
            painter.text(label, (left, 0, across, height), color=ink, align="center", vertical_align="middle")
            if chosen:
                painter.rect(self._shade(theme.accent), (left, height - thick, across, thick))
                self._ring(painter, (left, 0, across, height - 2 * thick))

    def _widths(self) -> list[float]:
        return [self._text_extent(label).x + _MARGINS * self.theme.text_size for label in self.options]

    def _edges(self, width: float) -> list[float]:
        """The tabs' edges. Any surplus or shortfall of width is shared among them."""
        widths = self._widths()
        spare = (width - sum(widths)) / max(len(widths), 1)
        return list(accumulate((max(each + spare, 0) for each in widths), initial=0.0))

    def _changed(self) -> None:
        self.refresh()
        for index, page in enumerate(self.pages if self.attached else ()):
            if page.alive:
                page.active = index == self.value

    def _press(self, point: Point) -> None:
        if node := self._node:
            self._pressed = bisect_right(self._edges(node.width), point[0]) - 1

    _drag = _press

    def _click(self) -> None:
        if self._pressed is not None and 0 <= self._pressed < len(self.options):
            self._choose(self._pressed)

    def _nudge(self, across: int, down: int) -> bool:
        moves = bool(across) and 0 <= self.value + across < len(self.options)
        if moves:
            self._choose(self.value + across)
        return moves

    def _turn_page(self, by: int) -> bool:
        if self.options:
            self._choose((self.value + by) % len(self.options))
        return bool(self.options)

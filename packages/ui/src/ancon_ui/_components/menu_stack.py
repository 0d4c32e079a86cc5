"""Menus that open over each other."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ancon import ArgumentError, Component, Entity, StateError, check, disallow_multiple, engine_hook
from ancon_ui._components.canvas import Canvas
from ancon_ui._components.rect import RectTransform
from ancon_ui._input.focus import Focus
from ancon_ui._values import callback
from ancon_ui._widgets.widget import Widget


class _Entry(NamedTuple):
    menu: Entity
    hides: bool
    closable: bool
    focused: Widget | None
    """What had the focus when another menu covered this one."""


@disallow_multiple
class MenuStack(Component):
    """The top menu has the keyboard and gamepads. Escape or B closes it, and the focus goes back to where it was.

    A menu is an entity with a `Canvas` or a `RectTransform`. Put the stack on one that stays active.
    """

    __slots__ = ("_entries", "_on_change")
    plugin = "ui"

    on_change = check.Field(callback)
    """Called with the new `top` whenever that changes: to pause the game, say."""

    def __init__(self, *, on_change: Callable[[Entity | None], object] | None = None) -> None:
        self.on_change = on_change
        self._entries: list[_Entry] = []

    @property
    def menus(self) -> tuple[Entity, ...]:
        """Those that are open, bottom first."""
        return tuple(entry.menu for entry in self._entries if entry.menu.alive)

    @property
    def top(self) -> Entity | None:
        """The menu that takes the player's input, or None."""
        return next(reversed(self.menus), None)

    def push(self, menu: Entity, *, hide_below: bool = True, closable: bool = True) -> None:
        """Activate a menu, and give its first widget the focus, unless you `focus()` another.

        Args:
            menu: An entity with a `Canvas` or a `RectTransform`.
            hide_below: If false, as for a dialog, the menu below still shows, and its widgets take no input.
            closable: If false, as for a title screen, Escape and B leave it open.
        """
        check.instance(menu, "The menu", Entity)
        if not (menu.alive and (menu.has(Canvas) or menu.has(RectTransform))):
            raise ArgumentError(f"{menu.name!r} cannot be a menu. Give a living entity with a Canvas or RectTransform.")
        if menu in self.menus:
            raise StateError(f"{menu.name!r} is open already. Pop the menus above it to go back to it.")
        if any(each is self for each in menu.get_all_in_children(MenuStack, include_inactive=True)):
            raise ArgumentError(f"{menu.name!r} holds the stack, which would close with it. Put the stack elsewhere.")
        entry = _Entry(menu, check.flag(hide_below, "hide_below"), check.flag(closable, "closable"), None)
        focus = self.app[Focus]
        if self._entries:
            self._entries[-1] = self._entries[-1]._replace(focused=focus.widget or focus.last)
        self._entries.append(entry)
        self._changed()

    def pop(self) -> Entity | None:
        """Deactivate the top menu, and go back to the one below. Returns it, or None if none is open."""
        top = self.top
        if top is not None:
            self._close(len(self.menus) - 1)
        return top

    def clear(self) -> None:
        """Close every menu."""
        if self._entries:
            self._close(0)

    def save_state(self) -> dict[str, Any]:
        return super().save_state() | {"entries": [list(entry) for entry in self._entries]}

    def load_state(self, state: Mapping[str, Any]) -> None:
        settings, before = dict(state), self.menus
        if "entries" in settings:
            entries = [_Entry(*entry) for entry in settings.pop("entries")]
            for entry in entries:
                check.instance(entry.menu, "A menu", Entity)
                check.optional(check.instance)(entry.focused, "What has a menu's focus", kind=Widget)
            self._entries = entries
        super().load_state(settings)
        if self.attached and self.menus != before:
            self._announce()

    @engine_hook
    def on_enable(self) -> None:
        self.app[Focus].stacks.append(self)
        self._announce()

    @engine_hook
    def on_disable(self) -> None:
        focus = self.app[Focus]
        focus.stacks.remove(self)
        focus.menus_changed(None)

    def _close(self, keep: int) -> None:
        living = [entry for entry in self._entries if entry.menu.alive]
        self._entries = living[:keep]
        for entry in living[keep:]:
            entry.menu.active = False
        self._changed()

    def _changed(self) -> None:
        shown = True
        for entry in reversed([entry for entry in self._entries if entry.menu.alive]):
            top = self.top
            entry.menu.active = shown or (top is not None and _is_within(top, entry.menu))
            shown = shown and not entry.hides
        self._announce()
        if self.on_change is not None:
            self.app.dispatcher.call(self, self.on_change, self.top)

    def _announce(self) -> None:
        focus = self.app[Focus]
        if any(stack is self for stack in focus.stacks):
            focus.stacks.sort(key=lambda stack: stack is self)
            focus.menus_changed(self._entries[-1].focused if self._entries else None)

    # Called by the input system

    def _prune(self) -> None:
        """Close the menus that the game has destroyed or deactivated."""
        entries = self._entries
        if entries and not (entries[-1].menu.alive and entries[-1].menu.active):
            self._close(len(self.menus) - entries[-1].menu.alive)

    def _can_go_back(self) -> bool:
        return bool(self._entries) and self._entries[-1].closable


def _is_within(entity: Entity | None, above: Entity) -> bool:
    while entity is not None and entity is not above:
        entity = entity.parent
    return entity is not None

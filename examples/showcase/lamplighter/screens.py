"""The HUD, and the pages of the menu."""

from ancon import Behaviour, Entity, move_towards
from ancon_ui import Canvas, Column, Drawable, Font, Image, RectTransform, Row, Text, Theme, Widget
from lamplighter.keeper import HEARTS, Keeper
from lamplighter.things import Lamp, Spark

GOLD, RED, INK, CREAM = "#ffc655", "#ff5a5f", "#1b1d3f", "#fff3e2"


def canvas(parent: Entity, name: str, *, modal: bool = False) -> Entity:
    theme = Theme(text_size=26, radius=12, text=CREAM, control="#3b3a6e", well="#101128", accent="#e08a2e", focus=GOLD)
    overlay = Canvas.overlay(reference=(1280, 720), match=1, order=int(modal), modal=modal, theme=theme)
    return parent.world.spawn(name, overlay, parent=parent)


def bold(text: str, size: float, color: str = CREAM) -> Text:
    return Text(text, size=size, color=color, font=Font.default(bold=True), wrap=False)


def page(parent: Entity, title: str, words: str, *parts: Drawable) -> Entity:
    """A column down the left of the screen. Its first widget has the focus, for the keys and the gamepad."""
    spawn, menu = parent.world.spawn, canvas(parent, title, modal=True)
    side = RectTransform(anchor_min=(0, 0), anchor_max=(0, 1), pivot=(0, 0.5), size=(440, 0))
    column = spawn(side, Image(color=f"{INK}f2"), Column(padding=48, spacing=14, justify="center"), parent=menu)
    for part in (bold(title, 60, GOLD), Text(words, size=22, line_spacing=1.2), Text(" "), *parts):
        spawn(RectTransform(), part, parent=column)
    column.get_all_in_children(Widget)[0].focus()
    return menu


def tally(keeper: Keeper) -> str:
    return f"{keeper.sparks} / {keeper.sparks + len(keeper.world.components(Spark))}"


class Hud(Behaviour):
    """Only ever reads the game."""

    def awake(self) -> None:
        spawn = self.world.spawn
        self.veil = RectTransform.fullscreen(opacity=0)
        spawn(self.veil, Image(color=INK, blocks_pointer=False), parent=self.entity)
        bar = spawn(RectTransform.top_left((24, -24)), *self.pill(), parent=self.entity)
        self.hearts = [Image(color=RED, radius=11) for _ in range(HEARTS)]
        for heart in self.hearts:
            spawn(RectTransform(size=(22, 22)), heart, parent=bar)
        self.sparks, self.lamps, self.hint = bold("", 24), bold("", 24), Text(size=24, wrap=False)
        bar = spawn(RectTransform.top_right((-24, -24)), *self.pill(), parent=self.entity)
        spawn(RectTransform(size=(15, 15), rotation=45), Image(color=GOLD), parent=bar)
        spawn(RectTransform(), self.sparks, parent=bar)
        spawn(RectTransform(), self.lamps, parent=bar)
        self.banner = spawn(RectTransform.bottom((0, 36), opacity=0), *self.pill(), parent=self.entity)[RectTransform]
        spawn(RectTransform(), self.hint, parent=self.banner.entity)

    def pill(self) -> tuple[Image, Row]:
        return Image(color=f"{INK}e0", radius=22, blocks_pointer=False), Row(padding=(20, 10), spacing=12)

    def update(self, dt: float) -> None:
        keeper, lamps = self.world.single(Keeper), self.world.components(Lamp)
        for number, heart in enumerate(self.hearts):
            heart.border = 0 if number < keeper.hearts else 3
        self.sparks.text = tally(keeper)
        self.lamps.text = f"   Lamps {sum(lamp.flame.active for lamp in lamps)} / {len(lamps)}"
        self.hint.text = keeper.hint or self.hint.text
        self.banner.opacity = move_towards(self.banner.opacity, float(bool(keeper.hint)), 4 * dt)
        self.veil.opacity = move_towards(self.veil.opacity, float(not keeper.hearts), 1.6 * dt)

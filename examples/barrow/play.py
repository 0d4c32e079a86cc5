"""Barrow: the camera, the menus and the loading screen."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ancon_ui as ui
from ancon import AnconError, App, Behaviour, Entity, GamepadButton, Key
from ancon_audio import Audio, AudioListener
from ancon_controls import CameraShake, FollowCamera
from ancon_net import Network
from ancon_save import PlayerSettings, Prefab, Saves, Unsaved
from ancon_scene import Camera, Display, Quality
from fighters import Actor, Hero
from figures import dress
from hud import BOLD, GOLD, INK, Hud, own_hero
from stage import PORT, SAVE, SETTINGS, Stage

PLUGINS = ["render", "models", "physics", "terrain", "nav", "audio", "ui", "save", "net"]
THEME = ui.Theme(radius=10, text="#fff3e2", control="#3a3352", well="#0b0912", accent="#d9822b", focus=GOLD)
STORY = "The Barrow King has taken the sun under the hill, and this evening is the last. Go and fetch it back."
HELP = "W, A, S and D run, a click swings, and Space rolls. Q drinks, E throws an ember, and Tab opens the pack."
VIEWS = {"title": (8, -4, (-4, -4)), "wood": (8, -18, (-60, 0)), "barrow": (10.5, -42, (-70, -30))}
CHOICES = {"quality": Quality.PRESETS, "mode": ("windowed", "borderless")}  # Attributes of the display.


class Game(Behaviour):
    hero: Hero | None = None
    invitation = ""

    def awake(self) -> None:
        app, spawn, self.stage = self.app, partial(self.world.spawn, parent=self.entity), self.entity[Stage]
        self.network, self.settings, self.saves, display = app[Network], app[PlayerSettings], app[Saves], app[Display]
        self.camera = FollowCamera(offset=(0, 1.3, 0), layers="Level", clearance=0.4)
        spawn(Camera.perspective(52, far=400), self.camera, CameraShake(), AudioListener())
        app.assets.load("sparks.json", Prefab).spawn(self.world, parent=self.entity)
        overlay = partial(ui.Canvas.overlay, reference=(1280, 720), match=1, theme=THEME)
        self.menus, self.bar = ui.MenuStack(), ui.Image(color=GOLD, radius=5)
        self.canvas, self.cover = spawn(overlay(), self.menus), spawn(overlay(order=1))
        self.hud = spawn(ui.RectTransform.fullscreen(), Hud(), parent=self.canvas)
        spawn(ui.RectTransform.fullscreen(), ui.Image(color="#0b0912"), parent=self.cover)
        spawn(ui.RectTransform.center((0, -60), (640, None)), ui.Text(HELP, align="center"), parent=self.cover)
        spawn(ui.RectTransform.center((0, 70)), ui.Text("Loading", size=48, color=GOLD, font=BOLD), parent=self.cover)
        for bar in (ui.Image(color="#3a3352", radius=5), self.bar):
            spawn(ui.RectTransform.center(size=(640, 10)), bar, parent=self.cover)
        for name, default in {"quality": "low" if display.gpu.software else "high", "mode": "windowed"}.items():
            self.settings.define(name, default, partial(setattr, display, name), options=CHOICES[name])
        for bus in ("music", "effects"):
            self.settings.define(bus, 0.8, partial(setattr, app[Audio].bus(bus), "volume"))
        self.settings.define("name", "Knight")
        display.resolution = (512, 288) if display.gpu.software and not app.headless else None

    def update(self, dt: float) -> None:
        stage, camera, quest, hero = self.stage, self.camera, self.stage.quest(), own_hero(self.stage)
        for actor in self.world.components(Actor):
            if not actor.entity.children:
                dress(actor)
        self.cover.active, self.bar.fill = stage.progress < 1 or self.network.state == "connecting", stage.progress
        if hero is not self.hero or self.cover.active:
            self.app[Audio].play_music(f"sounds/{quest.level if quest else 'wood'}.ogg", 0.4, fade=2)
            self.hero, camera.yaw, camera.focus = hero, 0, None
            camera.distance, camera.pitch, camera.pitch_range = VIEWS[quest.level if quest else "title"]
        camera.target = hero.entity if hero else self.world.find("Entrance")
        if not (quest or self.menus.top) and self.network.state == "offline":
            self.title(self.network.reason or STORY)
        elif hero and quest and not (self.menus.top or self.cover.active):
            self.play(hero, self.app.input.action_pressed, won=quest.won)
        self.app.input.cursor_locked = self.hud.active = not self.menus.top
        stage.paused = bool(self.menus.top and quest and not quest.won)

    def play(self, hero: Hero, pressed: Callable[[str], bool], *, won: bool) -> None:
        if won:
            tally = "".join(f"\n{one.entity.name}: {one.pack['gold']} gold" for one in self.stage.heroes())
            self.page("Sunrise", f"There will be a morning.\n{tally}", {"Leave": self.title}, closable=False)
        elif pressed("Menu") or not self.app.input.focused:
            invite = partial(self.share, self.invitation) if self.network.state == "hosting" else self.invite
            hosts = {"Save": self.save, "Invite friends": invite} if self.network.is_server else {}
            self.page("Menu", HELP, {"Resume": self.menus.pop, **hosts, "Settings": self.options, "Leave": self.title})
        elif pressed("Pack"):
            self.pack(hero)
        elif pressed("Potion") or pressed("Ember"):
            hero.use("potion" if pressed("Potion") else "ember")

    def on_level_stocked(self) -> None:
        if self.stage.level == "barrow":
            self.attempt(lambda: self.saves.save(SAVE))

    def pack(self, hero: Hero) -> None:
        page = self.page("Pack", "A potion heals you, and an ember burns all that is near.", {"Close": self.menus.pop})
        for item, count in hero.pack.items():
            use = ui.Button(f"{item.title()} × {count}", on_click=partial(self.use, hero, item))
            use.interactable = count > 0 and item in ("potion", "ember")
            row = self.world.spawn(ui.RectTransform(), ui.Row(spacing=16), parent=page)
            self.world.spawn(ui.RectTransform(size=(56, 56)), ui.Image(f"pictures/{item}.png"), parent=row)
            self.world.spawn(ui.RectTransform(grow=1), use, parent=row)

    def use(self, hero: Hero, item: Any) -> None:
        hero.use(item)
        self.menus.pop()

    def page(self, title: str, words: str, buttons: dict[str, Any], *widgets: Any, closable: bool = True) -> Entity:
        """A column down the left of the screen, on top of the menus that are open."""
        for closed in set(self.canvas.children) - {self.hud, *self.menus.menus}:
            closed.destroy()
        side = ui.RectTransform(anchor_min=(0, 0), anchor_max=(0, 1), pivot=(0, 0.5), size=(460, 0))
        column = ui.Column(padding=(44, 0), justify="center")
        page = self.world.spawn(side, ui.Image(color=INK), column, parent=self.canvas)
        widgets += tuple(ui.Button(label, on_click=partial(self.attempt, act)) for label, act in buttons.items())
        for part in (ui.Text(title, size=64, color=GOLD, font=BOLD), ui.Text(f"{words}\n", size=20), *widgets):
            self.world.spawn(ui.RectTransform(), part, parent=page)
        self.menus.push(page, closable=closable)
        return page

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except AnconError as error:  # A damaged save, a full disk, a wrong invite or a port that is taken.
            self.page("Sorry", str(error), {"Back": self.menus.pop})

    def title(self, words: str = STORY) -> None:
        self.network.leave()
        self.stage.clear()
        self.menus.clear()
        saved = {"Continue": partial(self.begin, resume=True)} if self.saves.exists(SAVE) else {}
        starts = {**saved, "New game": partial(self.begin, resume=False), "Join friends": self.ask_for_invite}
        self.page("Barrow", words, {**starts, "Settings": self.options, "Quit": self.app.quit}, closable=False)

    def begin(self, *, resume: bool) -> None:
        self.stage.begin(resume=resume)
        self.stage.admit(self.settings["name"])
        self.menus.clear()

    def save(self) -> None:
        self.saves.save(SAVE)
        self.menus.pop()

    def ask_for_invite(self) -> None:
        invite = ui.TextField(placeholder="ancon://")
        self.page("Join", "Paste the invite that you were sent.", {"Join": lambda: self.join(invite.text)}, invite)

    def join(self, invite: str) -> None:
        self.network.join(invite.strip(), name=self.settings["name"])
        self.menus.clear()

    def invite(self) -> None:
        address, name = ui.TextField("127.0.0.1"), self.stage.heroes()[0].entity.name
        host = {"Host": lambda: self.share(self.network.host(address.text.strip(), PORT, play_as=name))}
        self.page("Invite", "Give this computer's address.", host, address)

    def share(self, invitation: str) -> None:
        self.app[Display].clipboard = self.invitation = invitation
        self.page("Hosting", "The invite is on the clipboard. Send it to your friends.", {"Play": self.menus.clear})

    def options(self) -> None:
        settings, parts = self.settings, list[Any]()
        for name, values in CHOICES.items():
            choose = partial(lambda name, index: settings.set(name, CHOICES[name][index]), name)
            parts += ui.Text(name.title()), ui.Dropdown(values, values.index(settings[name]), on_change=choose)
        for bus in ("music", "effects"):
            parts += ui.Text(bus.title()), ui.Slider(min(settings[bus], 1), on_change=partial(settings.set, bus))
        parts += ui.Text("Name"), ui.TextField(settings["name"], max_length=20, on_change=partial(settings.set, "name"))
        self.page("Settings", "", {"Back": self.menus.pop}, *parts)


def add_game(app: App) -> Game:
    app.input.bind_action("Menu", Key.ESCAPE, GamepadButton.START)
    app.input.bind_action("Pack", Key.TAB, GamepadButton.BACK)
    app.input.bind_action("Potion", Key.Q, GamepadButton.X)
    app.input.bind_action("Ember", Key.E, GamepadButton.Y)
    return app.world.spawn("Game", Unsaved(), Stage(), Game())[Game]


if __name__ == "__main__":
    add_game(App("Barrow", plugins=PLUGINS, settings=[SETTINGS])).app.run()

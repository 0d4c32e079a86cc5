"""From the title, through play and pause, to the ending."""

from collections.abc import Iterator
from typing import Any

from ancon import App, Behaviour, Entity, GamepadAxis, GamepadButton, Key, vec3
from ancon_audio import Audio, AudioListener
from ancon_render import RenderSettings
from ancon_save import SaveError, Saves, Unsaved
from ancon_scene import Camera, Display
from ancon_ui import Button, Slider, Text, Toggle
from lamplighter.camera import Director, Shot
from lamplighter.course import LAST_LAMP, LIGHTHOUSE, START, build_course
from lamplighter.effects import Effects, effect
from lamplighter.keeper import Keeper, spawn_keeper
from lamplighter.scenery import LOW_DETAIL, Scenery
from lamplighter.screens import Hud, canvas, page, tally
from lamplighter.things import CHECKPOINT

TITLE = Shot(START + vec3(-1, 3, 9.5), START + vec3(-9, 1, -20))
CLOSE_UP = Shot(LAST_LAMP + vec3(1.2, 1.3, 5.5), LAST_LAMP + vec3(0, 1.5, 0))
FINALE = Shot(LAST_LAMP + vec3(-5, 2, 21), LIGHTHOUSE + vec3(-11, 7, 0))


class Game(Behaviour):
    menu: Entity | None = None

    def awake(self) -> None:
        self.camera, self.audio = self.world.single(Director), self.app[Audio]
        self.hud = canvas(self.entity, "HUD").add(Hud()).entity
        self.audio.play_music("sounds/music.ogg", 0.4, fade=2)
        keeper = self.world.single(Keeper)
        keeper.enabled = keeper.legs.reads_input = False
        self.title("The sun is going, and the lighthouse is dark. Carry your flame across the stacks.")

    def update(self, dt: float) -> None:
        if self.camera.shot:
            return
        if self.world.single(Keeper).won:
            self.start_coroutine(self.ending())
        elif self.app.input.action_pressed("Pause") or not (self.menu or self.app.input.focused):
            self.show(None if self.menu else self.pause_page())

    def show(self, menu: Entity | None) -> None:
        """A menu in the middle of play pauses it."""
        if self.menu:
            self.menu.destroy()
        self.menu, self.hud.active, self.app.input.cursor_locked = menu, not (menu or self.camera.shot), not menu
        self.audio.bus("effects").paused = paused = bool(menu and not self.camera.shot)
        self.app.time.scale = 0 if paused else 1

    def title(self, words: str) -> None:
        buttons = [Button("New game", on_click=self.play), Button("Quit", on_click=self.app.quit)]
        if self.app[Saves].exists(CHECKPOINT):
            buttons.insert(0, Button("Continue", on_click=self.carry_on))
        self.show(page(self.entity, "Lamplighter", words, *buttons))

    def carry_on(self) -> None:
        try:
            self.app[Saves].load(CHECKPOINT)
        except SaveError as error:
            self.title(str(error))
        else:
            self.world.single(Keeper).revive()
            self.play()

    def play(self) -> None:
        self.world.single(Keeper).enabled = True
        self.camera.glide_to(None)
        self.show(None)

    def leave(self) -> Button:
        return Button("Back to the title", on_click=lambda: build_world(self.app))

    def pause_page(self) -> Entity:
        music, display = self.audio.bus("music"), self.app[Display]
        parts = (
            Button("Resume", on_click=lambda: self.show(None)),
            Toggle("High detail", display.resolution is None, on_change=self.world.single(Scenery).set_detail),
            Text("Music"),
            Slider(music.volume, step=0.1, on_change=lambda volume: setattr(music, "volume", volume)),
        )
        return page(self.entity, "Paused", "Your way is saved at each lamp.", *parts, self.leave())

    def ending(self) -> Iterator[float]:
        keeper = self.world.single(Keeper)
        self.camera.glide_to(CLOSE_UP)
        self.show(None)
        self.audio.play("sounds/fanfare.ogg", 0.7)
        yield 3
        self.camera.glide_to(FINALE)
        self.start_timer(0.6, self.firework, repeat=True)
        yield 3
        minutes, seconds = divmod(round(keeper.seconds), 60)
        score = f"Time {minutes}:{seconds:02}\nSparks {tally(keeper)}\nFalls {keeper.falls}"
        words = f"The ships will find their way.\n\n{score}"
        self.show(page(self.entity, "Light!", words, self.leave(), Button("Quit", on_click=self.app.quit)))

    def firework(self) -> None:
        at = LIGHTHOUSE + vec3(*self.app.random.uniform((-18, 8, -25), (24, 22, -8)))
        effect(self, "firework", at, 1.5, pitch=self.app.random.uniform(0.8, 1.2))


def build_world(app: App) -> None:
    world = app.world
    world.clear()
    lens = Camera.perspective(fov=58, far=900)
    camera = world.spawn("Camera", Unsaved(), lens, AudioListener(), Director(TITLE))
    world.spawn("Effects", Unsaved(), Effects())
    world.spawn("Scenery", Unsaved(), Scenery(lens))
    build_course(app)
    spawn_keeper(world, camera, START)
    world.spawn("Game", Unsaved(), Game())


def make_app(**options: Any) -> App:
    """`options` are those of `App`."""
    settings = [RenderSettings(shadow_distance=45, sun_shadow_resolution=1024)]
    app = App("Lamplighter", settings=settings, seed=1, **options)
    app.input.bind_action("Pause", Key.ESCAPE, GamepadButton.START)
    app.input.bind_axis("Look across", positive=[Key.E, GamepadAxis.RIGHT_X], negative=[Key.Q])
    if not app.headless and app[Display].gpu.software:
        app[Display].resolution = LOW_DETAIL
    build_world(app)
    return app

"""Plays the game on an injected gamepad, for the tests and for pictures. It only reads the world.

Run as a script, three of them play as far as a fight in the wood or the barrow, and it draws one frame:

    ancon run bot.py --headless --screenshot play.png -- barrow
"""

import os
import sys
import tempfile
from contextlib import ExitStack

from pyglm import glm

from ancon import UP, App, GamepadAxis, GamepadButton, vec3
from ancon_nav import Navigation
from ancon_scene import Display
from fighters import LEVEL, Actor, Enemy, Hero
from play import PLUGINS, Game, add_game
from stage import SETTINGS


class Bot:
    def __init__(self, app: App) -> None:
        self.app, self.game = app, app.world.single(Game)

    def act(self) -> None:
        """Call it before a frame. What it presses stays down until the next call."""
        keys, hero = self.app.input, self.game.hero
        if hero is None or self.game.cover.active or self.game.menus.top:
            return
        close, goal = hero.near(Enemy, 1.8), self.goal(hero)
        looming = any(enemy.action == "chop" and enemy.kind != "wight" for enemy in close)
        wanted = {
            GamepadButton.X: hero.health < 6,
            GamepadButton.Y: len(hero.near(Enemy, 4)) > 3 or (looming and close[0].kind == "king"),
        }
        for button, down in wanted.items():
            keys.set_control(button, float(down and not keys.down(button)))
        keys.set_control(GamepadAxis.RIGHT_TRIGGER, float(bool(close)))
        here = hero.transform.position
        corners = (vec3(point) for point in self.app[Navigation].path(here, goal).points)
        way = (next((corner for corner in corners if glm.length((corner - here) * LEVEL) > 0.6), goal) - here) * LEVEL
        way, right = way / max(glm.length(way), 0.3), self.game.camera.transform.right
        for friend in hero.near(Hero, 1.5)[1:]:  # They spread out.
            way += vec3(0.5 if hero.seat > friend.seat else -0.5, 0, 0)
        for axis, direction in ((GamepadAxis.LEFT_X, right), (GamepadAxis.LEFT_Y, glm.cross(UP, right))):
            keys.set_control(axis, min(max(glm.dot(way, direction), -1), 1))

    def goal(self, hero: Hero) -> vec3:
        world = self.app.world
        if enemies := [enemy for enemy in hero.near(Enemy, 5) if enemy.action != "rest"]:
            return enemies[0].transform.position
        places = {actor.kind: actor.transform.position for actor in world.components(Actor)}
        for actor in world.components(Actor):
            if actor.kind in ("potion", "ember") and glm.length(hero.way_to(actor)) < 5:
                return actor.transform.position
        way_out = world.find("Exit")
        last = way_out.transform.position if way_out else hero.transform.position
        return next((places[kind] for kind in ("sun", "key", "door", "king") if kind in places), last)

    def look(self, pitch: float) -> None:
        self.app.input.set_control(GamepadAxis.RIGHT_Y, min(max((pitch - self.game.camera.pitch) / 12, -1), 1))


def take_picture(apps: list[App], level: str) -> None:
    host, *guests = (add_game(app) for app in apps)
    host.begin(resume=False)
    host.stage.heroes()[0].entity.name = "Wren"
    invite = host.network.host(play_as="Wren")
    for guest, name in zip(guests, ("Rowan", "Moss"), strict=True):
        guest.network.join(invite, name=name)
    bots, (north_of, pitch) = [Bot(app) for app in apps], {"wood": (-20, -7), "barrow": (1.5, -32)}[level]
    for _ in range(3000):
        for bot in bots:
            bot.act()
            bot.look(pitch)
            bot.app.step(1 / 30, render=False)
        hero = host.hero
        if hero and host.stage.level == level and hero.transform.position.z < north_of and hero.action == "swing":
            break
    for _ in range(17):  # Until the blow has landed.
        host.app.step(1 / 60, render=False)
    host.app[Display].quality, host.app[Display].resolution = "medium", (2560, 1440)
    host.app.step()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ["ANCON_USER_FOLDER"] = folder  # Its saves must not replace the player's.
        three = [stack.enter_context(App(plugins=PLUGINS, settings=[SETTINGS], seed=1)) for _ in range(3)]
        take_picture(three, sys.argv[1] if sys.argv[1:] else "wood")

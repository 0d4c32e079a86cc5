"""The party's health, the pack, the goal and the minimap."""

from ancon import Behaviour
from ancon_net import Replicated
from ancon_ui import Drawable, Font, Painter
from fighters import HEALTH, Actor, Enemy, Hero
from figures import DYES
from stage import Stage

GOLD, INK, BOLD = "#ffc247", "#14101cf0", Font.default(bold=True)
MAP, METRES = 190, 96  # The minimap's side, on the screen and in the level.
GOALS = {"sun": "Take the sun", "key": "Find the key", "door": "Unlock the gate", "king": "Lay the Barrow King to rest"}


def own_hero(stage: Stage) -> Hero | None:
    return next((hero for hero in stage.heroes() if hero.entity[Replicated].mine), None)


class Hud(Drawable, Behaviour):
    def update(self, dt: float) -> None:
        if self.app.time.frame % 6 == 0:
            self.refresh()

    def paint(self, painter: Painter) -> None:
        stage, actors, (width, height) = self.world.single(Stage), self.world.components(Actor), painter.size
        if not (stage.level and (me := own_hero(stage))):
            return
        for y, hero in zip(range(20, 164, 36), stage.heroes(), strict=False):
            painter.rect(INK, (20, y, 246, 30), radius=15)
            painter.rect(DYES[hero.seat], (24, y + 4, 238 * hero.health / HEALTH["knight"], 22), radius=11)
            painter.text(hero.entity.name[:20], (36, y + 5, 220, 22), size=17, font=BOLD, outline=0.08)
        for x, (item, count) in zip(range(20, 308, 72), me.pack.items(), strict=False):
            painter.rect(INK, (x, height - 84, 64, 64), radius=12)
            painter.image(f"pictures/{item}.png", (x + 9, height - 76, 46, 46), color=(1, 1, 1, 1 if count else 0.15))
            painter.text(str(count), (x, height - 43, 58, 20), size=18, align="right", font=BOLD, outline=0.1)
        kinds = {actor.kind for actor in actors}
        goal = next((words for kind, words in GOALS.items() if kind in kinds), "Gather at the barrow's mouth")
        goal = goal if me.health else f"Wait for a friend to raise you: {me.busy:.0f}"
        painter.text(goal, (0, 22, width, 30), align="center", font=BOLD, outline=0.1)
        painter.rect(INK, (width - MAP - 24, 16, MAP + 8, MAP + 8), radius=8)
        painter.image(f"levels/{stage.level}.png", (width - MAP - 20, 20, MAP, MAP))
        for actor in (one for one in reversed(actors) if one.entity.active and getattr(one, "health", True)):
            across, _, down = (actor.transform.position / METRES + 0.5) * MAP + 20
            color = DYES[actor.seat] if isinstance(actor, Hero) else "#7dffe0" if isinstance(actor, Enemy) else GOLD
            half = 5 if actor.kind in ("knight", *GOALS) else 2
            painter.rect(color, (width - MAP - 40 + across - half, down - half, 2 * half, 2 * half), radius=half)

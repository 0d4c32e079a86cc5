"""Knights and wights. The server decides what they do, and each client predicts its own knight."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, TypeVar

from pyglm import glm

from ancon import DOWN, UP, Behaviour, vec3
from ancon_nav import NavAgent, Navigation
from ancon_net import Network, Predicted, Range, Replicated, rpc, synced
from ancon_physics import CharacterController, Collider, ColliderHit, RigidBody
from ancon_scene import Camera

HEALTH = {"knight": 12, "wight": 3, "brute": 8, "king": 30}
SIZE = {"knight": 1, "wight": 1, "brute": 1.5, "king": 2.1}  # An enemy's reach and damage go with its size.
MOVES = {"swing": (0.4, 4), "backswing": (0.4, 4), "roll": (0.6, 21)}  # Seconds, and the lunge's slowing in m/s².
LEVEL = vec3(1, 0, 1)
Kind = TypeVar("Kind", bound="Fighter")


@dataclass
class Actor(Behaviour):
    kind: str = synced("knight")  # A fighter, loot or a door: a client shows the model of this name.


@dataclass
class Fighter(Actor):
    health: int = synced(0)
    action: str = synced("move")

    def way_to(self, other: Actor) -> vec3:
        return (other.transform.position - self.transform.position) * LEVEL

    def gap(self, other: Actor) -> float:
        """Metres to the other's skin."""
        return glm.distance(other.transform.position, self.transform.position) - 0.4 * SIZE[other.kind]

    def near(self, kind: type[Kind], metres: float) -> list[Kind]:
        standing = (one for one in self.world.components(kind) if one.health and one.entity.active)
        return sorted((one for one in standing if self.gap(one) < metres), key=self.gap)

    def face(self, way: vec3, share: float = 1) -> None:
        if glm.length(way) > 0.01:
            self.transform.rotation = glm.slerp(self.transform.rotation, glm.quatLookAt(glm.normalize(way), UP), share)


class Controls(NamedTuple):
    way: Annotated[vec3, Range(-1, 1)]
    action: Literal["move", "swing", "roll"]


@dataclass
class Hero(Fighter, Predicted):
    seat: int = synced(0)
    busy: float = synced(0.0)  # Seconds until the action ends.
    pack: dict[str, int] = synced({"potion": 1, "ember": 1, "gold": 0, "key": 0})

    def read_input(self) -> Controls:
        keys, right = self.app.input, self.world.single(Camera).transform.right
        way = (right * keys.axis("Horizontal") + glm.cross(UP, right) * keys.axis("Vertical")) * keys.cursor_locked
        rolls, swings = (keys.cursor_locked and keys.action_down(action) for action in ("Jump", "Fire"))
        if swings and not rolls and self.busy < 0.05 and (enemies := self.near(Enemy, 3)):
            way = self.way_to(enemies[0])
        return Controls(way / max(glm.length(way) + 0.001, 1), "roll" if rolls else "swing" if swings else "move")

    def simulate(self, controls: Controls, dt: float) -> None:
        way = controls.way * LEVEL / max(glm.length(controls.way), 1)
        before, self.busy = self.busy, max(self.busy - dt, 0)
        if self.health and not self.busy:
            self.action = "backswing" if controls.action == self.action == "swing" else controls.action
            self.busy = MOVES.get(self.action, (0, 0))[0]
            self.face(way, 0.3 if self.action == "move" else 1)
        if self.action.endswith("swing") and before > 0.26 >= self.busy and self.app[Network].is_server:
            self.strike(self.near(Enemy, 5))
        lunge = self.transform.forward * self.busy * MOVES.get(self.action, (0, 0))[1]
        self.entity[CharacterController].move(((way * 5.5 if self.action == "move" else lunge) + DOWN * 6) * dt)

    def strike(self, enemies: list["Enemy"]) -> None:
        with self.app[Network].rewind(self.entity, *(one.entity for one in enemies)):  # To where the player saw them.
            hit = [one for one in self.near(Enemy, 1.9) if glm.dot(self.way_to(one), self.transform.forward) > -0.2]
        for enemy in hit:
            enemy.hurt(self, 1)

    def hurt(self, damage: int) -> None:
        self.health = self.health if self.action == "roll" and self.busy > 0.15 else max(self.health - damage, 0)
        if not self.health:
            self.action, self.busy = "rest", 8  # The stage raises it then, unless a friend does first.

    @rpc(to="server")
    def use(self, item: Literal["potion", "ember"]) -> None:
        if self.health and self.pack[item] and (item == "ember" or self.health < HEALTH["knight"]):
            self.action, self.busy, self.pack[item] = item, 0.5, self.pack[item] - 1
            self.health = HEALTH["knight"] if item == "potion" else self.health
            for enemy in self.near(Enemy, 6) if item == "ember" else ():
                enemy.hurt(self, 5)

    def on_trigger_enter(self, hit: ColliderHit) -> None:
        if self.app[Network].is_server and hit.other.alive and (found := hit.other.get(Actor)):
            item, change = ("key", -1) if found.kind == "door" else (found.kind, 1)
            if (count := self.pack.get(item, 0) + change) >= 0:
                self.pack[item] = count
                hit.other.destroy()


@dataclass
class Enemy(Fighter):
    busy: int = 0  # Thoughts until the action ends.

    def start(self) -> Iterator[float]:
        while self.app[Network].is_server and self.health:
            self.think(self.entity[NavAgent], SIZE[self.kind])
            yield self.app.random.uniform(0.18, 0.22)  # So that they do not all think in one frame.

    def think(self, agent: NavAgent, size: float) -> None:
        heroes, self.busy = self.near(Hero, 12 if self.action == "rest" else 40), max(self.busy - 1, 0)
        for hero in self.near(Hero, 1.5 * size) if (self.action, self.busy) == ("chop", 2) else ():
            hero.hurt(round(size))
        goal, here = heroes[0].transform.position if heroes else None, self.transform.position
        if self.busy or (self.action == "rest" and (goal is None or self.app[Navigation].raycast(here, goal))):
            return
        self.action, agent.destination = "move", goal
        if heroes and self.gap(heroes[0]) < 1.2 * size:
            self.action, self.busy, agent.destination = "chop", 5 if size == 1 else 7, None
            self.face(self.way_to(heroes[0]))

    def hurt(self, hero: Hero, damage: int) -> None:
        self.health, agent, nearest = max(self.health - damage, 0), self.entity[NavAgent], self.app[Navigation].nearest
        here, away = self.transform.position, hero.way_to(self) / max(glm.length(hero.way_to(self)), 0.1)
        if self.kind == "wight" or self.action == "rest" or not self.health:
            self.action, self.busy, agent.destination, agent.enabled = "reel", 2, None, self.health > 0
            self.transform.position = nearest(here + away * 0.4, 1) or here
            self.face(-away)
        if not self.health:
            self.start_timer(6, self.entity.destroy)
            drop = {"king": "sun", "brute": "potion"}.get(self.kind, "gold" if self.entity.id % 6 else "ember")
            self.world.spawn(*loot(drop), position=nearest(here + away * 3 * (drop == "sun"), 4) or here)


def loot(kind: str) -> tuple[Actor, RigidBody, Replicated]:
    return Actor(kind), RigidBody.static(Collider.sphere(2.4, sensor=True)), Replicated()

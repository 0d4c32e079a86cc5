"""The quest, its levels and its players. Every app loads its own copy of a level, and the server fills it."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import dist

from ancon import Behaviour, Entity, euler, vec3
from ancon_nav import NavAgent, Navigation, NavMesh, NavObstacle
from ancon_net import NetSettings, Network, Peer, Replicated, synced
from ancon_physics import CharacterController, Collider, RigidBody
from ancon_save import Saves, Unsaved
from fighters import HEALTH, SIZE, Actor, Enemy, Hero, loot

SAVE, PORT, SETTINGS = "quest.json", 47800, NetSettings(version="barrow 1", max_players=4, timeout=10)
BARS, SOUTH = (Collider.cube(3, 8, 0.3), Collider.sphere(4, sensor=True)), euler(yaw=180)


@dataclass
class Quest(Behaviour):
    level: str = synced("wood")
    won: bool = synced(False)
    stocked: bool = False  # Whether this level's enemies and loot have been spawned.


class Stage(Behaviour):
    level, progress, paused = "", 0.0, False

    def awake(self) -> None:
        net, self.scenery, self.app.assets.budget = self.app[Network], list[Entity](), 0.03
        net.register("knight", lambda world: world.spawn(CharacterController(1.6, 0.7, offset=(0, 0.8, 0)), Hero()))
        net.register("door", lambda world: world.spawn(Actor("door"), RigidBody.static(*BARS)))
        self.network, net.on_join, net.on_leave = net, lambda peer: self.admit(peer.name, peer), self.dismiss
        self.world.layers.set_collision("Knights", "Knights", False)

    def start(self) -> Iterator[object]:
        while True:
            if (level := quest.level if (quest := self.quest()) else "wood") != self.level:
                yield from self.load(level, self.app[Saves])
            elif quest and self.network.is_server:
                self.run(quest, self.heroes())
            self.app.time.scale = 0 if self.paused and self.network.state == "offline" else 1
            yield None

    def quest(self) -> Quest | None:
        return next(iter(self.world.components(Quest)), None)

    def heroes(self) -> list[Hero]:
        return [hero for hero in self.world.components(Hero) if hero.entity.active]

    def load(self, level: str, saves: Saves) -> Iterator[object]:
        self.app.time.scale = self.progress = 0
        yield saves.unload_async(self.scenery)
        self.app[Navigation].mesh = self.app.assets.load(f"levels/{level}.navmesh", NavMesh)
        loading = saves.load_async(self.app.assets.find(f"levels/{level}.json"), add=True)
        while not loading.done:
            self.progress = 0.99 * loading.progress
            yield None
        self.scenery, self.level, self.progress = loading.result(), level, 1
        self.scenery[0].add(Unsaved())

    def run(self, quest: Quest, heroes: list[Hero]) -> None:
        entrance, way_out = self.world.find_all("Entrance")[0].transform.position, self.world.find("Exit")
        if not quest.stocked:
            self.stock(quest)
        elif way_out and heroes and all(dist(one.transform.position, way_out.transform.position) < 4 for one in heroes):
            quest.level, quest.stocked = "barrow", False
        elif quest.won and not heroes:
            self.begin(resume=False)
        for absent in (one for one in self.world.components(Hero) if one.pack["key"] and not one.entity.active):
            absent.pack["key"] = 0  # The others could not finish without it.
            self.world.spawn(*loot("key"), position=absent.transform.position)
        quest.won |= any("sun" in hero.pack for hero in heroes)
        for hero in heroes:
            if quest.won:
                hero.health, hero.action, hero.busy = HEALTH["knight"], "cheer", 1
            elif not (hero.health or hero.busy):  # It is new to the level, or has lain too long.
                hero.health = HEALTH["knight"]
                hero.entity[Replicated].teleport(entrance + vec3(1.2 * hero.seat - 1.2, 0.3, 0), (1, 0, 0, 0))
            elif not hero.health and hero.near(Hero, 1.2):
                hero.health, hero.busy = HEALTH["knight"] // 2, 0

    def stock(self, quest: Quest) -> None:
        for actor in self.world.components(Actor):
            if isinstance(actor, Hero):
                actor.health = actor.busy = 0
            else:
                actor.entity.destroy()
        for kind, at in ((mark.name, mark.transform.position) for mark in self.world.find_all(tag="Spawn")):
            if size := SIZE.get(kind):
                legs = NavAgent(4.4 - 0.8 * size, radius=0.45 * size, stopping_distance=1.2 * size)
                self.world.spawn(Enemy(kind, HEALTH[kind], "rest"), legs, Replicated(), position=at, rotation=SOUTH)
            elif kind == "door":
                self.network.spawn("door", position=at).add(NavObstacle((3, 4, 0.5)))
            else:
                self.world.spawn(*loot(kind), position=at)
        quest.stocked = True
        self.entity.send("on_level_stocked")

    def admit(self, name: str, peer: Peer | None = None) -> None:
        """A player gets back the knight that they left, or that the save has under their name."""
        free = [hero for hero in self.world.components(Hero) if not hero.entity[Replicated].owner]
        if not (knight := next((hero.entity for hero in free if hero.entity.name == name), None)):
            knight = self.network.spawn("knight").add(NavAgent(0, turn_speed=0, moves_entity=False)).entity
            knight.name, knight.layer, knight[Hero].seat = name, "Knights", (len(self.world.components(Hero)) - 1) % 4
        knight.active, knight[Replicated].owner = True, peer

    def dismiss(self, peer: Peer | None = None) -> None:
        for hero in self.heroes():
            if peer is None or hero.entity[Replicated].owner == peer.id:
                hero.entity.active, hero.entity[Replicated].owner = False, None

    def clear(self) -> None:
        for replicated in self.world.components(Replicated):
            replicated.entity.destroy()

    def begin(self, *, resume: bool) -> None:
        if resume:
            self.app[Saves].load(SAVE)
            self.dismiss()
        else:
            self.clear()
            self.world.spawn("Quest", Quest(), Replicated())

"""What shows each actor. A figure only reads its actor, so it is the same for a host, a guest and a loaded game."""

from pyglm import glm

from ancon import UP, Behaviour, euler, move_towards
from ancon_audio import Audio
from ancon_controls import CameraShake, Ragdoll
from ancon_models import (
    AnimationGraph,
    AnimationState,
    Animator,
    BlendSpace,
    FootIK,
    ModelInstance,
    StateMachine,
    Transition,
)
from ancon_save import Unsaved
from ancon_scene import Billboard, Decal, Light, MeshRenderer, ParticleSystem, Texture, TrailRenderer
from ancon_ui import Canvas, Image, RectTransform
from fighters import HEALTH, SIZE, Actor, Fighter, Hero

DYES = ("#3d7bff", "#ff4545", "#3fc860", "#c06bff")
SPARKS = {"hit": 24, "hurt": 24, "fall": 40, "ember": 250, "potion": 50, "cheer": 400}


def graph(*actions: str) -> AnimationGraph:
    """Each action is a trigger, which leads from any state to the state and the clip of its name."""
    states = [AnimationState("move", BlendSpace("speed", {"idle": 0, "run": 4}))]
    states += [AnimationState(name, loop=name == "cheer") for name in actions]
    ways = [Transition("*", name, when=name, fade=0.2 if name == "move" else 0.07) for name in ("move", *actions)]
    return AnimationGraph(states, ways, parameters={"speed": 0}, triggers=["move", *actions])


KNIGHT, WIGHT = graph("rest", "swing", "backswing", "roll", "potion", "ember", "cheer"), graph("rest", "chop", "reel")


def dress(actor: Actor) -> None:
    model = ModelInstance(f"models/{actor.kind}.glb", cast_shadows=isinstance(actor, Fighter))
    figure = actor.world.spawn("Figure", Unsaved(), model, parent=actor.entity, scale=SIZE.get(actor.kind, 1))
    if isinstance(actor, Fighter):
        figure.add(StateMachine(KNIGHT if isinstance(actor, Hero) else WIGHT), FootIK(layers="Level"), Figure(actor))
    elif actor.kind != "door":
        figure[Animator].play("twirl")


class Figure(Behaviour):
    def __init__(self, fighter: Fighter) -> None:
        self.fighter, self.knight, self.speed = fighter, isinstance(fighter, Hero), 0.0
        self.health, self.place, self.action = 0, fighter.transform.position, ""  # As it last saw them.

    def awake(self) -> None:
        spawn, self.model, self.machine = self.world.spawn, self.entity[ModelInstance], self.entity[StateMachine]
        self.bar = spawn(Canvas.world_space((700, 90)), Billboard(), parent=self.entity, position=UP * 2, active=False)
        spawn(RectTransform.fullscreen(), Image(color="#14101c", radius=45), parent=self.bar)
        self.fill = spawn(RectTransform.fullscreen(16), Image(color="#ff4a55", radius=29), parent=self.bar)[Image]
        self.trail = TrailRenderer(0.16, width=0.3, widths=(1, 0), colors=["#ffd070", "#ff602000"], additive=True)
        if isinstance(self.fighter, Hero):
            self.model.nodes["Blade"].add(self.trail)
            spawn(Light.point(color="#ffe2b8", intensity=7, range=8), parent=self.entity, position=(0, 3.2, 0.6))
            for part in self.entity.get_all_in_children(MeshRenderer):
                part.tint = DYES[self.fighter.seat] if part.material and part.material.name == "cloth" else "#ffffff"

    def update(self, dt: float) -> None:
        fighter, before, self.place = self.fighter, self.place, self.fighter.transform.position
        self.speed = move_towards(self.speed, glm.distance(before, self.place) / (dt or 1), 30 * dt)
        self.machine.set("speed", self.speed)
        if fighter.action != self.action:
            self.action, self.trail.emitting = fighter.action, fighter.action.endswith("swing")
            self.machine.trigger(self.action)
            self.entity[FootIK].enabled = self.action not in ("roll", "cheer", "rest")
            if self.action not in ("move", "rest", "reel"):
                self.effect(self.action)
            if self.action == "chop" and fighter.kind != "wight":
                self.stain("ring", "#ff3020", 3.8 * SIZE[fighter.kind], seconds=1.1)
        if fighter.health < self.health:
            self.effect("hurt" if self.knight else "hit")
            self.stain("splat", "#8a0f1c" if self.knight else "#14b890", 1.3, seconds=20)
            self.model.flash = "#ff3030" if self.knight else "#ffffff"
            self.start_tween(self.model, "flash", (1, 1, 1, 0), 0.2)
        if fighter.health != self.health:
            self.health, self.fill.fill = fighter.health, fighter.health / HEALTH[fighter.kind]
            self.bar.active = 0 < self.fill.fill < 1 and not self.knight
        if not (fighter.health or self.knight):
            self.entity.add(Ragdoll(mass=25, limp=False)).fall(self.transform.forward * -6 + UP * 4)
            self.effect("fall")
            self.enabled = self.bar.active = False

    def stain(self, picture: str, color: str, width: float, *, seconds: float) -> None:
        texture, turn = self.app.assets.load(f"pictures/{picture}.png", Texture), euler(yaw=47 * self.app.time.frame)
        decal = Decal(texture, tint=color, emission=0.4, layers="Level", lifetime=seconds, fade_seconds=seconds / 4)
        self.world.spawn(Unsaved(), decal, position=self.place, rotation=turn, scale=(width, 2, width))

    def effect(self, name: str) -> None:
        self.app[Audio].play_at(f"sounds/{name}.ogg", self.place, 0.5, min_distance=8)
        for sparks in self.world.find_all(f"{name} sparks"):
            sparks[ParticleSystem].burst(SPARKS[name], at=self.place + UP)
            self.world.single(CameraShake).shake(0.7 if name == "ember" else 0.25 * self.knight)

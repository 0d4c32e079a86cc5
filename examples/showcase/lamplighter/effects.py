"""One call for a sound and its burst of particles."""

from ancon import Behaviour, vec3
from ancon_audio import Audio
from ancon_scene import Emitter, ParticleSystem

UNMIRRORED = "Unmirrored"  # The layer of what is not worth drawing a second time, for the sea to reflect.
LAMPLIGHT = "Lamplight"  # The layer of the point lights, which low detail leaves out.
FIRE = ("#ffe9a0", "#ff9a30", "#ff402000")


def glitter(*colors: str, speed: float, size: float, lifetime: float) -> ParticleSystem:
    sparks = ParticleSystem(Emitter.sphere(), rate=0, gravity=(0, -3, 0), drag=2, additive=True, intensity=5)
    sparks.colors, sparks.speed, sparks.size, sparks.lifetime = colors, (speed / 2, speed), size, lifetime
    return sparks


def dust() -> ParticleSystem:
    colors = ("#fff3e290", "#fff3e200")
    return ParticleSystem(Emitter.cone(89), rate=0, lifetime=0.45, drag=4, size=0.25, sizes=(1, 2), colors=colors)


class Effects(Behaviour):
    def awake(self) -> None:
        spray = ParticleSystem(Emitter.cone(20, 1), rate=0, speed=(3, 9), size=(0.1, 0.4), gravity=(0, -18, 0))
        self.bursts = {
            "step": (dust(), 1),
            "jump": (dust(), 6),
            "land": (dust(), 14),
            "splash": (spray, 150),
            "spark": (glitter(*FIRE, speed=4, size=0.1, lifetime=0.6), 30),
            "lamp": (glitter(*FIRE, speed=9, size=0.09, lifetime=1.5), 200),
            "stomp": (glitter("#ffffff", "#ff604000", speed=7, size=0.16, lifetime=0.5), 40),
            "hurt": (glitter("#ff5060", "#ff204000", speed=6, size=0.16, lifetime=0.4), 30),
            "firework": (glitter("#ffe9a0", "#ff5c9c", "#6080ff00", speed=16, size=0.35, lifetime=2), 300),
        }
        for name, (particles, _) in self.bursts.items():
            self.entity.add(particles)
            self.app[Audio].load(f"sounds/{name}.ogg")


def effect(cause: Behaviour, name: str, at: vec3, volume: float = 0.6, pitch: float = 1.0) -> None:
    cause.app[Audio].play_at(f"sounds/{name}.ogg", at, volume, pitch=pitch, min_distance=8)
    particles, count = cause.world.single(Effects).bursts[name]
    particles.burst(count, at=at)

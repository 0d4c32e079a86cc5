"""A humming drone circles the listener, over music. Space chimes, M mutes the music, and H turns on HRTF."""

import numpy as np

from ancon import UP, App, Behaviour, Key
from ancon_audio import Audio, AudioClip, AudioListener, AudioSource
from ancon_scene import Camera, Draw, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

RATE = 48000


def chord(hertz: list[int], seconds: int, decay: float = 0) -> AudioClip:
    """Whole numbers of cycles, so that it loops without a click. A game would give the path of a file."""
    time = np.arange(seconds * RATE) / RATE
    return AudioClip(np.sin(2 * np.pi * np.outer(time, hertz)).mean(axis=1) * np.exp(-decay * time), RATE)


class Orbit(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotate(UP, -70 * dt)


class Desk(Behaviour):
    chime = chord([880, 1320], 1, decay=8)

    def update(self, dt: float) -> None:
        audio, keys = self.app[Audio], self.app.input
        if keys.pressed(Key.SPACE):
            audio.play(self.chime, 0.5, pitch=self.app.random.uniform(0.9, 1.1))
        if keys.pressed(Key.M):
            audio.bus("music").muted = not audio.bus("music").muted
        if keys.pressed(Key.H):
            audio.hrtf = not audio.hrtf
        music, hrtf = "off" if audio.bus("music").muted else "on", "on" if audio.hrtf else "off"
        self.app[Draw].text(f"Space: chime   M: music {music}   H: HRTF {hrtf}", (24, 24), scale=3)


app = App("Spatial sound")
world = app.world
world.spawn("Sky", Skybox())
world.spawn("Sun", Light.directional(shadows=True), position=(2, 4, 1)).transform.look_at((0, 0, 0))
world.spawn("Camera", Camera.perspective(), position=(0, 4, 5.5)).transform.look_at((0, 0.5, 0))
world.spawn("Ground", MeshRenderer(Mesh.plane(), StandardMaterial(color="#566070")), scale=200)
world.spawn("Listener", MeshRenderer(Mesh.capsule(height=1.6, diameter=0.6)), AudioListener(), position=(0, 0.8, 0))
world.spawn(
    "Drone",
    MeshRenderer(Mesh.sphere(), StandardMaterial(color="#e8872a")),
    AudioSource(chord([110, 220, 330, 1100], 1), spatial=True, loop=True, play_on_start=True, max_distance=25),
    parent=world.spawn("Orbit", Orbit()),
    position=(0, 1, -3),
    scale=0.6,
)
world.spawn("Desk", Desk())
app[Audio].play_music(chord([196, 247, 294], 2), 0.15, fade=2)
app.run()

"""A HUD that scales with the window: a score, a health bar, a cooldown and a radar of its own drawing.

Space fires, which starts the cooldown.
"""

import math

from ancon import UP, App, Behaviour, euler, vec2
from ancon_scene import Camera, Light, Mesh, MeshRenderer, Skybox
from ancon_ui import Canvas, Drawable, Font, Image, Painter, RectTransform, Row, Text


class Radar(Drawable):
    def paint(self, painter: Painter) -> None:
        middle = painter.size / 2
        painter.rect("#10161ff4", radius=middle.x)
        painter.rect("#7fd4a0", radius=middle.x, border=3)
        for side in (-1, 1):
            painter.line("#3c6650", middle, middle + vec2(side * 0.7, -0.68) * middle.x, width=2)
        right, forward = camera.transform.right, camera.transform.forward
        for post in posts:
            seen = vec2(post @ right, -(post @ forward)) / 30
            if math.hypot(*seen) < 0.93:
                painter.rect("#ffb347", (*(middle + seen * middle.x - 5), 10, 10), radius=5)


class Player(Behaviour):
    def update(self, dt: float) -> None:
        self.transform.rotate(UP, 10 * dt)
        radar.refresh()
        score.text = f"Score {int(self.app.time.elapsed * 10) * 250:,}"
        health.fill = 0.6 + 0.3 * math.sin(self.app.time.elapsed)
        cooldown.fill = min(cooldown.fill + dt / 1.5, 1)
        if self.app.input.action_pressed("Jump") and cooldown.fill == 1:
            cooldown.fill = 0


app = App("HUD", seed=1)
world = app.world
camera = world.spawn(Camera.perspective(), Player(), position=(0, 1.7, 0))
world.spawn(Skybox())
world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-50, yaw=50))
world.spawn(MeshRenderer(Mesh.plane(), tint="#b0a58c"), scale=400)
posts = app.random.uniform((-30, 0.5, -30), (30, 0.5, 30), (40, 3))
world.spawn_many(len(posts), MeshRenderer(Mesh.cone(), tint="#d9822b"), positions=posts)

canvas = world.spawn(Canvas.overlay(reference=(1920, 1080)))
score, radar = Text(size=72, font=Font.default(bold=True), outline=0.06), Radar()
health = Image(color="#e5484d", radius=14)
cooldown = Image(color="#7db0ff", radius=70, border=16, fill=0.4, fill_from="radial")
world.spawn(RectTransform.top_left((40, -24)), score, parent=canvas)
world.spawn(RectTransform.top_right((-40, -40), (320, 320)), radar, parent=canvas)
world.spawn(RectTransform.center(size=(14, 14)), Image(radius=7, blocks_pointer=False), parent=canvas)

row = world.spawn(RectTransform.bottom_left((40, 40)), Row(spacing=24), parent=canvas)
world.spawn(RectTransform(), Text("Health", size=48, outline=0.06), parent=row)
track = world.spawn(RectTransform(size=(520, 44)), Image(color="#10161f", radius=22), parent=row)
world.spawn(RectTransform.fullscreen(8), health, parent=track)

key = Text("Space", size=32, align="center", vertical_align="middle")
dial = RectTransform.bottom_right((-40, 40), (140, 140))
world.spawn(dial, Image(color="#10161f", radius=70), cooldown, key, parent=canvas)
app.run()

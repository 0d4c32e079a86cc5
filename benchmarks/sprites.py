"""CPU time per frame for moving sprites: sprites.py ENGINE FORM [COUNT [PICTURE]]. It needs a display.

ENGINE is ancon, arcade or pygame; run the peers with a Python that has them and NumPy. In the FORM "arrays", NumPy
moves them all; in "scripts", each has an `update`. Ancon also has "sorted", where they are animated and sorted by
height too; "overlay", which is `Draw.sprite`; and "tiles", which scrolls over and edits 3 layers of COUNT by COUNT.
GALLIUM_NOOP=1 leaves out what a GPU would do. pygame draws on the CPU either way.
"""

import itertools
import statistics
import sys
import time

import numpy as np

import protocol

WIDTH, HEIGHT = SIZE = 1280, 720
WARM, FRAMES, DT = 5, 25, 1 / 60
DISC = np.hypot(*(np.indices((16, 16)) - 7.5))
ART = np.dstack([255 - DISC * 16, DISC * 20, DISC * 0 + 90, np.clip(8 - DISC, 0, 1) * 255]).astype(np.uint8)


def swarm(count):
    """Places and velocities, in pixels. What leaves the window comes back at the other side."""
    random = np.random.default_rng(1)
    return (random.random((count, 2)) * SIZE).astype("f4"), random.uniform(-90, 90, (count, 2)).astype("f4")


def moved(places, velocities):
    places += velocities * DT
    places -= np.floor(places / np.float32(SIZE)) * np.float32(SIZE)
    return places


def ancon(form, count):
    from ancon import App, Behaviour, Phase
    from ancon_gl import RenderSettings  # The first release has these names too, so it can be compared.
    from ancon_scene import Camera, Display, Draw, Sprite, Texture

    app = App(plugins=["render-gl"], size=SIZE, vsync=False, settings=[RenderSettings(msaa=0)])
    world, texture, (places, velocities) = app.world, Texture(ART, filter="nearest", mipmaps=False), swarm(count)
    eye = world.spawn(Camera.orthographic(HEIGHT, post="off"), position=(WIDTH / 2, HEIGHT / 2, 10))
    sprite = Sprite(texture, pivot=(0.5, 0.5))

    class Mover(Behaviour):
        def __init__(self, place, velocity):
            (self.x, self.y), (self.dx, self.dy) = place, velocity

        def update(self, dt):
            self.x, self.y = (self.x + self.dx * dt) % WIDTH, (self.y + self.dy * dt) % HEIGHT
            self.transform.position = self.x, self.y, 0

    def overlay(dt):
        draw = app[Draw]
        for place in zip(*moved(places, velocities).T.tolist(), strict=True):
            draw.sprite(sprite, place)

    def move_all(dt):
        positions[:, :2] = moved(places, velocities)
        batch.positions = positions

    def scroll(dt):
        eye.transform.translate((3, 0, 0))
        layers[0][20, count - 20] = app.time.frame % 2

    if form == "overlay":
        app.add_system(overlay, Phase.UPDATE, name="overlay")
    elif form == "tiles":
        from ancon_tiles import TileMap, TileSet

        tiles, cells = TileSet([sprite]), np.random.default_rng(1).integers(0, 2, (3, count, count))
        layers = [TileMap(tiles, each, pixels_per_metre=1, sorting_layer=number) for number, each in enumerate(cells)]
        for layer in layers:
            world.spawn(layer, position=(0, count * 16, 0))
        app.add_system(scroll, Phase.UPDATE, name="scroll")
    else:
        from ancon_scene import SpriteAnimation, SpriteRenderer

        shown = SpriteAnimation([sprite] * 4) if form == "sorted" else sprite
        options = {"pixels_per_metre": 1, "y_sort": form == "sorted"}
        entities = [world.spawn(SpriteRenderer(shown, time=number % 24 / 60, **options)) for number in range(count)]
        if form == "scripts":
            for entity, place, velocity in zip(entities, places.tolist(), velocities.tolist(), strict=True):
                entity.add(Mover(place, velocity))
        else:
            batch, positions = world.transforms(entities), np.zeros((count, 3), np.float32)
            app.add_system(move_all, Phase.UPDATE, name="move")
    return lambda: (app.step(DT), protocol.gl_finish()()), app[Display].save_screenshot


def arcade(form, count):
    import arcade
    from PIL import Image

    window = arcade.Window(*SIZE, antialiasing=False, vsync=False)
    texture, sprites, (places, velocities) = arcade.Texture(Image.fromarray(ART)), arcade.SpriteList(), swarm(count)

    class Mover(arcade.BasicSprite):
        def update(self, dt):
            self.x, self.y = (self.x + self.dx * dt) % WIDTH, (self.y + self.dy * dt) % HEIGHT
            self.position = self.x, self.y

    for place, velocity in zip(places.tolist(), velocities.tolist(), strict=True):
        sprites.append(mover := Mover(texture))
        (mover.x, mover.y), (mover.dx, mover.dy) = place, velocity

    def frame():
        if form == "scripts":
            for sprite in sprites:  # Quicker than SpriteList.update, which passes *args and **kwargs on.
                sprite.update(DT)
        else:
            for sprite, place in zip(sprites, zip(*moved(places, velocities).T.tolist(), strict=True), strict=True):
                sprite.position = place
        window.clear()
        sprites.draw(pixelated=True)
        window.flip()
        protocol.gl_finish()()

    return frame, lambda path: (sprites.draw(), arcade.get_image().save(path))


def pygame(form, count):
    import pygame

    screen, (places, velocities) = pygame.display.set_mode(SIZE), swarm(count)
    image = pygame.image.frombytes(ART.tobytes(), (16, 16), "RGBA").convert_alpha()

    class Mover:
        def __init__(self, place, velocity):
            (self.x, self.y), (self.dx, self.dy) = place, velocity

        def update(self, dt):
            self.x, self.y = (self.x + self.dx * dt) % WIDTH, (self.y + self.dy * dt) % HEIGHT
            return self.x, self.y

    movers = list(map(Mover, places.tolist(), velocities.tolist()))

    def frame():
        if form == "scripts":
            now = (mover.update(DT) for mover in movers)
        else:
            now = zip(*moved(places, velocities).astype(int).T.tolist(), strict=True)
        screen.fill("black")
        screen.fblits(zip(itertools.repeat(image), now))
        pygame.display.flip()

    return frame, lambda path: pygame.image.save(screen, path)


def main(engine, form, count=20_000, picture=None):
    frame, save = {"ancon": ancon, "arcade": arcade, "pygame": pygame}[engine](form, int(count))
    times = []
    for _ in range(WARM + FRAMES):
        start = time.process_time()
        frame()
        times.append((time.process_time() - start) * 1000)
    print(f"{engine} {form} {count}: {statistics.median(times[WARM:]):.2f} ms")
    if picture:
        save(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])

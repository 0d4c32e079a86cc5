"""Searches, coroutines, tweens and timers."""

from ancon import Behaviour
from cases import case


class Enemy(Behaviour):
    pass


class Player(Behaviour):
    pass


class Looper(Behaviour):
    def start(self):
        while True:
            yield


class Sleeper(Behaviour):
    def start(self):
        yield 1000


class Glider(Behaviour):
    def start(self):
        self.start_tween(self.transform, "position", (1, 2, 3), 100)


@case(5000)
def finds100(app, count):
    """100 searches by name, tag and class, in a world that changes."""
    world = app.world
    for number in range(count):
        world.spawn(f"Enemy {number}", Enemy(), tag="Enemy")
    world.spawn("Player", Player(), tag="Player")

    def frame():
        world.spawn(Enemy(), tag="Enemy").destroy()
        for _ in range(25):
            world.find("Enemy 77")
            world.find(tag="Enemy")
            world.single(Player)
            world.find(tag="Player")

    return frame


@case(5000)
def find_samename100(app, count):
    """100 searches for the first of many with one name."""
    for _ in range(count):
        app.world.spawn("Enemy", Enemy(), tag="Enemy")
    return lambda: [app.world.find("Enemy") for _ in range(100)]


@case(1000)
def coroutines(app, count):
    """Coroutines that run every frame."""
    app.world.spawn_many(count, Looper())


@case(1000)
def sleepers(app, count):
    """Coroutines that wait."""
    app.world.spawn_many(count, Sleeper())


@case(1000)
def tweens(app, count):
    """Tweens of positions."""
    app.world.spawn_many(count, Glider())


@case(1000)
def timers_one_owner(app, count):
    """Repeating timers, all of one behaviour."""
    owner = app.world.spawn(Enemy())[Enemy]
    app.step()
    for number in range(count):
        owner.start_timer(0.01 + number / count * 0.2, lambda: None, repeat=True)

"""States, threads and faulty scripts at the edges of a save."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pytest

from ancon import App, Behaviour, Coroutine, Saveable, Service, StateError
from ancon_save import Prefab, SaveError, Saves


@dataclass
class Crate(Behaviour):
    content: object = None


class Picky(Behaviour):
    def __new__(cls, size):
        return super().__new__(cls)


def pose(world, **columns):
    rows = np.array([world.spawn("Bad").row])
    world.table.set_local(rows, **{name: np.float32([value]) for name, value in columns.items()})


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda world: pose(world, positions=(0, np.nan, 0)), "'Bad' has a pose"),
        (lambda world: pose(world, scales=(np.inf, 1, 1)), "'Bad' has a pose"),
        (lambda world: pose(world, rotations=(0, 0, 0, 0)), "'Bad' has a pose"),
        (lambda world: world.spawn(Crate(np.ma.array([1, 2], mask=[0, 1]))), "masked array"),
        (lambda world: world.spawn(Picky(3)), "__new__"),
    ],
)
def test_what_would_not_load_leaves_the_slot_alone(world, saves, spoil, words):
    world.spawn("Good")
    saves.save("slot.json")
    spoil(world)
    with pytest.raises(SaveError, match=words):
        saves.save("slot.json")
    assert [entity.name for entity in saves.load("slot.json")] == ["Good"]


def test_another_thread_cannot_copy_a_world_that_is_running(app, saves):
    class Waiter(Behaviour):
        def update(self, dt):
            calls = saves.snapshot, lambda: saves.save("a.json"), lambda: Prefab(self.entity)
            with ThreadPoolExecutor() as pool:
                errors.extend(pool.submit(call).exception() for call in calls)

    errors = []
    app.world.spawn(Waiter())
    app.step()
    assert [(type(error), "call_soon" in str(error)) for error in errors] == [(StateError, True)] * 3
    assert not saves.exists("a.json")


@dataclass
class Grumbler(Behaviour):
    def on_world_loaded(self):
        raise RuntimeError(self.entity.name)


def test_no_error_of_on_world_loaded_is_lost(app, world, saves):
    for name in "abc":
        world.spawn(name, Grumbler())
    saves.save("slot.json")
    with pytest.raises(RuntimeError) as caught:
        saves.load("slot.json")
    assert [note.rpartition(" ")[2] for note in caught.value.__notes__] == ["'a'.", "'b'.", "'c'."]
    errors = []
    app.on_error = errors.append
    app.call_soon(saves.load, "slot.json")
    app.step()
    assert list(map(str, errors)) == list("abc")


@dataclass
class Stock(Saveable):
    count: int = 0
    handle: Coroutine | None = None

    def refill(self):
        self.count += 1


class Purse(Service, Saveable):
    def __init__(self, app):
        self.coins = 0

    def pay(self):
        self.coins += 1


@dataclass
class Shop(Behaviour):
    stock: Stock = field(default_factory=Stock)


def test_a_timer_may_call_a_method_of_a_service_or_of_a_saved_object(app, world, saves):
    shop = world.spawn(Shop())[Shop]
    shop.stock.handle = shop.start_timer(2, shop.stock.refill)
    shop.start_timer(2, app[Purse].pay)
    app.step(1)
    saves.save("slot.json")
    with App(headless=True, plugins=["save"]) as later:
        later[Saves].load("slot.json")
        later.step(1)
        assert (later.world.single(Shop).stock.count, later[Purse].coins) == (1, 1)

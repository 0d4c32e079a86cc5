"""Timers and tweens go on after a load, and those that `awake` or `start` begins again do not double."""

from dataclasses import dataclass, field

import pytest

from ancon import App, Behaviour, Coroutine, Saveable
from ancon_save import Prefab, Saves, Unsaved

STEP = 0.05


@dataclass
class Bell(Behaviour):
    rings: list = field(default_factory=list)
    handle: Coroutine | None = None
    level: float = 0.0

    def ring(self):
        self.rings.append(round(self.app.time.elapsed, 2))


def play(app, seconds):
    for _ in range(round(seconds / STEP)):
        app.step(STEP)


def test_a_timer_rings_after_the_time_that_it_had_left_in_another_app(app, world, saves):
    bell = world.spawn(Bell())[Bell]
    bell.start_timer(2, bell.ring), bell.start_timer(0.75, bell.ring, repeat=True)
    bell.start_timer(3, world.spawn("Spark").destroy)
    play(app, 0.5)
    saves.save("slot.json")
    with App(headless=True, plugins=["save"]) as later:
        later[Saves].load("slot.json")
        play(later, 2.45)
        assert (later.world.single(Bell).rings, later.world.entity_count) == ([0.25, 1.0, 1.5, 1.75], 2)
        play(later, STEP)
        assert later.world.find("Spark") is None


@dataclass
class Meter(Saveable):
    fill: float = 0.0
    handle: Coroutine | None = None


def test_tweens_go_on_along_their_curves(app, world, again):
    bell = world.spawn(Bell([Meter()]))[Bell]
    bell.start_tween(bell.transform, "position", (8, 0, 0), 2, ease="in_quad")
    bell.start_tween(bell, "level", 4, 2, ease="linear")
    bell.rings[0].handle = bell.start_tween(bell.rings[0], "fill", 2, 2, ease="linear")
    play(app, 0.5)
    bell = again()[0][Bell]
    play(app, 0.5)
    assert (bell.transform.position.x, bell.level, bell.rings[0].fill) == pytest.approx((2, 2, 1))


def test_a_field_keeps_the_handle(app, world, again):
    bell = world.spawn(Bell())[Bell]
    bell.handle = bell.start_timer(1, bell.ring)
    bell = again()[0][Bell]
    assert not bell.handle.done
    bell.handle.stop()
    play(app, 2)
    assert bell.rings == []


class InAwake(Bell):
    def awake(self):
        self.start_timer(1, self.ring, repeat=True)


class InStart(Bell):
    def start(self):
        self.start_timer(1, self.tick)

    def tick(self):
        self.ring()
        self.start_timer(1, self.tick)


class OnEnable(InStart):
    start, on_enable = None, InStart.start


class AfterALoad(InStart):
    def start(self):
        if not self.rings and not self.level:
            self.level = 1
            super().start()

    def on_world_loaded(self):
        super().start()


class InACoroutine(InStart):
    def start(self):
        yield 0.25
        self.start_timer(0.75, self.tick)


@dataclass
class InUpdate(InStart):
    def start(self):
        self.armed = False

    def update(self, dt):
        if not self.armed:
            self.armed = self.start_timer(0.95, self.tick)


class Once(Bell):
    def awake(self):
        if not self.level:
            self.level = 1
            self.start_timer(1, self.ring, repeat=True)


class ThroughALambda(InStart):
    def start(self):
        self.start_timer(1, lambda: self.attached and self.tick())


class TickTock(InStart):
    def tick(self):
        self.ring()
        self.start_timer(1, self.tock)

    def tock(self):
        self.ring()
        self.start_timer(1, self.tick)


@pytest.mark.parametrize("saved_at", [0.5, 1.5, 2.5])
@pytest.mark.parametrize(
    "kind", [InAwake, InStart, OnEnable, AfterALoad, InACoroutine, InUpdate, Once, ThroughALambda, TickTock]
)
def test_a_beat_that_is_started_again_does_not_double(app, world, again, kind, saved_at):
    world.spawn(kind())
    play(app, saved_at)
    again(), again()
    play(app, 6)
    rings = world.single(Bell).rings
    gaps = [after - before for before, after in zip([0, *rings], rings, strict=False)]
    assert len(rings) >= int(saved_at) + 5
    assert min(gaps) > 0.9
    if kind not in (ThroughALambda, TickTock):  # Those begin anew.
        assert max(gaps) < 1.1


def test_a_start_that_waits_for_its_behaviour_to_be_enabled_does_not_double(app, world, again):
    bell = world.spawn(InStart())[Bell]
    play(app, 0.5)
    bell.enabled = False
    bell = again()[0][Bell]
    play(app, 1)
    bell.enabled = True
    play(app, 2)
    assert bell.rings == [1.05, 2.05, 3.05]


def test_a_timer_that_play_starts_after_a_load_is_another(app, world, again):
    bell = world.spawn(Bell())[Bell]
    bell.start_timer(1, bell.ring)
    bell = again()[0][Bell]
    bell.start_timer(2, bell.ring)
    play(app, 3)
    assert bell.rings == [1, 2]


class Fade(Bell):
    def awake(self):
        self.start_tween(self, "level", 4, 2, ease="linear")


def test_a_tween_that_awake_starts_again_goes_on(app, world, again):
    world.spawn(Fade())
    play(app, 1)
    again()
    play(app, 0.5)
    assert world.single(Fade).level == pytest.approx(3)


def test_a_timer_that_saves_does_not_ring_again(app, world, saves):
    class Checkpoint(Bell):
        def ring(self):
            super().ring()
            saves.save("slot.json")

    bell = world.spawn(Checkpoint())[Bell]
    bell.start_timer(0.5, bell.ring)
    play(app, 1)
    saves.load("slot.json")
    play(app, 1)
    assert world.single(Bell).rings == [0.5]


def test_what_a_file_cannot_hold_is_left_out(app, world, again):
    bell, gone = world.spawn(Bell())[Bell], world.spawn(Bell())
    twins = [world.spawn("Twin", Unsaved()) for _ in range(2)]
    bell.handle = bell.start_timer(1, lambda: None)
    bell.start_timer(1, gone[Bell].ring), bell.start_timer(1, twins[0].destroy), bell.start_timer(1, [].clear)
    bell.start_tween(bell, "level", 1, 1, ease=lambda share: share), bell.start_tween(Meter(), "fill", 1, 1)
    bell.start_tween(gone.transform, "scale", 2, 1)
    gone.destroy()
    bell = again()[0][Bell]
    play(app, 2)
    assert (bell.handle, bell.level, twins[0].alive) == (None, 0, True)


def test_a_method_that_the_game_has_dropped_costs_only_its_timer(app, world, saves, caplog):
    bell = world.spawn(Bell())[Bell]
    bell.start_timer(1, bell.ring)
    saves.save("slot.json")
    file = saves.folder / "slot.json"
    file.write_text(file.read_text().replace('"ring"', '"toll"'))
    assert len(saves.load("slot.json")) == 1
    assert "no method 'toll'" in caplog.text


def test_a_prefab_has_no_timers(app, world):
    bell = world.spawn(Bell())[Bell]
    bell.handle = bell.start_timer(1, bell.ring)
    copy = Prefab(bell.entity).spawn(world)[Bell]
    play(app, 2)
    assert (copy.handle, copy.rings) == (None, [])

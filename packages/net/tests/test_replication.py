from dataclasses import dataclass
from enum import Enum

import numpy as np
import pytest

from ancon import ArgumentError, Behaviour, Entity, Phase, euler, vec3
from ancon_net import LinkSimulator, NetError, NetSettings, Network, Replicated, synced
from ancon_save import Prefab, Saves

BAD_LINK = LinkSimulator(delay=0.15, jitter=0.02, loss=0.1, reorder=0.05)


class Mood(Enum):
    CALM, ANGRY = range(2)


@dataclass
class Orc(Behaviour):
    points: int = synced(100)
    mood: Mood = synced(Mood.CALM)
    bag: list[str] = synced([])
    prey: Entity | None = synced(None)
    secret: str = ""

    def awake(self):
        self.woke_with, self.heard = (self.points, self.transform.position), []

    def on_synced(self, component, name, old):
        self.heard.append((name, old))


class Banner(Behaviour):
    motto: str = synced("", by="owner")
    size = synced(1.0)


@dataclass
class Paint(Behaviour):
    colour: str = "none"


def test_an_entity_appears_follows_and_goes(make_match):
    match = make_match(2)
    orc = match.server.world.spawn("Orc", Orc(7, secret="!"), Replicated(), position=(1, 2, 3), scale=0.01, tag="Foe")
    match.step(0.1)
    for copy in match.copies(orc):
        assert (copy.name, copy.tag, copy[Orc].secret, copy[Orc].woke_with) == ("Orc", "Foe", "", (7, (1, 2, 3)))
    orc.transform.position, orc.transform.rotation = (-400.25, 5, 6), euler(yaw=170, pitch=10)
    orc[Orc].mood = Mood.ANGRY
    orc[Orc].bag.append("axe")
    match.step(0.3)
    match.join()
    match.step(0.1)
    for copy in (copies := match.copies(orc)):
        assert copy.transform.position == (-400.25, 5, 6)
        assert tuple(copy.transform.forward) == pytest.approx(tuple(orc.transform.forward), abs=2e-3)
        assert tuple(copy.transform.scale) == pytest.approx((0.01,) * 3, rel=1e-4)
        assert (copy[Orc].mood, copy[Orc].bag) == (Mood.ANGRY, ["axe"])
    assert copies[0][Orc].heard == [("bag", []), ("mood", Mood.CALM)]
    orc.destroy()
    match.step(0.1)
    assert [client.world.entity_count for client in match.clients] == [0, 0, 0]


def test_parents_switches_and_components_follow(make_match):
    match = make_match()
    spawn = match.server.world.spawn
    cart = spawn("Cart", Replicated(), parent=spawn(position=(10, 0, 0)), position=(1, 0, 0))
    sack = spawn("Sack", Replicated(), Orc(), parent=cart, position=(0, 1, 0))
    match.step(0.1)
    (copy,) = match.copies(sack)
    assert (copy.parent.name, copy.transform.world_position) == ("Cart", (11, 1, 0))
    sack.set_parent(None, keep_world=True)
    cart.destroy()
    sack.active = False
    match.step(0.1)
    assert (copy.parent, copy.transform.position, copy.active) == (None, (11, 1, 0), False)
    sack.remove(Orc)
    sack.add(Banner()).size = 2
    match.step(0.1)
    assert (copy.has(Orc), copy[Banner].size) == (False, 2)


def test_motion_is_interpolated_evenly_and_a_teleport_is_not(make_match):
    match = make_match(link=LinkSimulator(delay=0.05, loss=0.1))
    runner = match.server.world.spawn(Replicated())
    match.server.add_system(lambda dt: runner.transform.translate((6 * dt, 0, 0)), Phase.UPDATE, name="run")
    match.step(1.5)
    (copy,), places = match.copies(runner), []
    for _ in range(60):
        match.step()
        places.append(copy.transform.position.x)
    assert np.diff(places) == pytest.approx(0.1, abs=0.01)
    assert runner.transform.position.x - places[-1] == pytest.approx(6 * (0.05 + 0.1), abs=0.15)
    assert [one[Replicated].velocity.x for one in (runner, copy)] == pytest.approx([6, 6], abs=0.1)
    runner[Replicated].teleport((1000, 0, 0))
    for _ in range(60):
        match.step()
        assert not 100 < copy.transform.position.x < 1000
    assert copy.transform.position.x > 1000


def picture(entity):
    orc = entity[Orc]
    links = [one and one.alive and one[Replicated].network_id for one in (entity.parent, orc.prey)]
    return [link or None for link in links], entity.active_in_hierarchy, entity[Replicated].owner, orc.points, orc.bag


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "radius"), [(0, None), (1, 12)])
def test_every_client_converges_at_150_ms_and_10_percent_loss(make_match, seed, radius):
    match = make_match(2, link=BAD_LINK, settings=[NetSettings(interest_radius=radius)])
    world, random, peers = match.server.world, np.random.default_rng(seed), match.server[Network].peers
    for frame in range(200):
        for _ in range(1 if frame else 30):
            world.spawn(Orc(), Replicated(), position=random.uniform(-20, 20, 3))
        living = world.find_all()
        world.transforms(living[::2]).positions += random.uniform(-0.3, 0.3, (len(living[::2]), 3))
        one, other = (living[index] for index in random.integers(len(living), size=2))
        one[Orc].points, one[Orc].prey, one.transform.scale = frame, other, 1 + frame / 200
        other[Orc].bag.append(str(frame))
        match frame % 5:
            case 0:
                one.parent = other if other.id < one.id else None
            case 1:
                one.active = not one.active
            case 2:
                one[Replicated].owner = peers[frame % 2]
            case _:
                one.destroy()
        for peer in peers:
            peer.focus = (frame / 10 - 10, 0, 0)
        match.step()
    for peer in peers:
        peer.focus = None
    for entity in world.find_all():
        entity[Replicated].always_visible = True
    match.step(3)
    assert [client.world.entity_count for client in match.clients] == [world.entity_count] * 2
    for entity in world.find_all():
        for copy in match.copies(entity):
            assert picture(copy) == picture(entity)
            assert tuple(copy.transform.position) == pytest.approx(tuple(entity.transform.position), abs=5e-4)
            assert copy.transform.scale.x == pytest.approx(entity.transform.scale.x, rel=1e-4)


def bytes_in(match, seconds):
    peer = match.server[Network].peers[0]
    before = peer.bytes_sent
    match.step(seconds)
    return peer.bytes_sent - before


def stir(app, entities):
    batch, random = app.world.transforms(entities), np.random.default_rng(0)
    speeds, axes = random.uniform(-3, 3, (2, len(entities), 3))

    def move(dt):
        batch.positions += speeds * dt
        batch.rotate(axes, 90 * dt)

    app.add_system(move, Phase.UPDATE, name="stir")


def test_a_moving_entity_takes_under_12_bytes_and_a_still_one_none(make_match):
    match = make_match(link=LinkSimulator(delay=0.075))
    match.step(1)
    idle = bytes_in(match, 1)
    entities = match.server.world.spawn_many(300, Replicated())
    match.step(1)
    assert bytes_in(match, 1) <= idle * 1.3
    stir(match.server, entities[:200])
    match.step(0.5)
    assert 4 < bytes_in(match, 1) / 30 / 200 <= 12


def test_a_small_budget_is_kept_and_shared_out(make_match):
    match = make_match(settings=[NetSettings(bandwidth=8000)])
    entities = match.server.world.spawn_many(100, Replicated())
    stir(match.server, entities)
    assert 12_000 < bytes_in(match, 2) <= 16_000 + 1500
    match.step(1)
    for entity in entities:
        behind = match.copies(entity)[0].transform.position - entity.transform.position
        assert max(map(abs, behind)) < 3 * 0.5


def test_only_what_is_near_is_sent(make_match):
    match = make_match(settings=[NetSettings(interest_radius=10)])
    spawn, (client,) = match.server.world.spawn, match.clients
    hero = spawn("Hero", Orc(), Replicated(owner=match.server[Network].peers[0]))
    spawn("Near", Replicated(), position=(9, 0, 0))
    spawn("Score", Replicated(always_visible=True), position=(0, 900, 0))
    hero[Orc].prey = far = spawn("Far", Replicated(), position=(30, 0, 0))
    spawn("Flag", Replicated(), parent=far, position=(-29, 0, 0))

    def seen_from(x):
        hero.transform.position = (x, 0, 0)
        match.step(0.1)
        prey = client.world.single(Orc).prey
        return {entity.name for entity in client.world.find_all()} - {"Hero", "Score"}, bool(prey and prey.alive)

    assert [seen_from(x) for x in (0, -1.5, 25, 0, 25)] == [({"Near"}, False)] * 2 + [
        ({"Far", "Flag"}, True),
        ({"Near"}, False),
        ({"Far", "Flag"}, True),
    ]
    assert client.world.find("Score")


def test_prefabs_come_by_name_and_by_path(make_match, make_app, tmp_path):
    world = make_app(plugins=["save"]).world
    world.spawn("Lid", parent=(top := world.spawn("Chest", Paint("gold"), Orc())))
    Prefab(top).save(tmp_path / "assets/props/chest.json")
    match = make_match(assets=tmp_path, setup=lambda app: app[Network].register("red", lambda w: w.spawn(Paint("red"))))
    network = match.server[Network]
    chest, red = network.spawn("props/chest.json", position=(0, 4, 0)), network.spawn("red")
    chest[Orc].points = 3
    match.step(0.1)
    (copy,) = match.copies(chest)
    assert (copy[Paint].colour, copy[Orc].woke_with, copy.children[0].name) == ("gold", (3, (0, 4, 0)), "Lid")
    assert match.copies(red)[0][Paint].colour == "red"
    with pytest.raises(NetError, match="Did you mean 'red'"):
        network.spawn("redd")
    with pytest.raises(NetError, match="Only the server"):
        match.clients[0][Network].spawn("red")


def test_a_level_that_both_sides_built_is_not_doubled(make_match):
    def level(app):
        for colour in ("red", "green", "blue"):
            app.world.spawn("Door", Paint(colour), Replicated())

    match = make_match(0, setup=level)
    red, _, blue = match.server.world.find_all()
    red.destroy()
    blue.transform.position = (0, 3, 0)
    client = match.join()
    match.step(0.1)
    doors = client.world.find_all()
    assert [(door.active, door.transform.position.y) for door in doors] == [(False, 0), (True, 0), (True, 3)]
    client[Network].leave()
    assert [door.active for door in doors] == [True] * 3


def test_an_owner_writes_its_fields_and_its_pose(make_match):
    match = make_match(2, link=LinkSimulator(delay=0.1))
    first, second = match.server[Network].peers
    hand = match.server.world.spawn(Banner(), Replicated(owner=first, moved_by="owner"))
    match.step(0.3)
    mine, theirs = match.copies(hand)
    for number in range(30):
        assert mine[Banner].motto == (str(number - 1) if number else "")  # No echo sets it back.
        mine[Banner].motto, mine.transform.position = str(number), (number, 0, 0)
        match.step()
    hand[Banner].motto = "The server's, which crosses the last of those."
    match.step(0.6)
    assert {(one[Banner].motto, one.transform.position.x) for one in (hand, mine, theirs)} == {("29", 29)}
    hand[Replicated].owner, mine[Banner].motto, mine.transform.position = second, "late", (99, 0, 0)
    match.step(0.6)
    assert {(one[Banner].motto, one.transform.position.x) for one in (hand, mine, theirs)} == {("29", 29)}
    assert (first.connected, mine[Replicated].mine, theirs[Replicated].mine) == (True, False, True)
    with pytest.raises(NetError, match="Only the server"):
        mine[Replicated].owner = first


@pytest.mark.parametrize("value", [1.5, float("nan"), "9", np.zeros(3), vec3()])
def test_a_field_of_the_wrong_type_is_reported_once_and_the_rest_is_sent(make_match, value):
    match, errors = make_match(), []
    match.server.on_error = errors.append
    orc = match.server.world.spawn(Orc(5), Replicated())
    match.step(0.1)
    orc[Orc].points, orc[Orc].mood = value, Mood.ANGRY
    match.step(0.2)
    assert [(type(error), "Orc.points" in str(error)) for error in errors] == [(ArgumentError, True)]
    assert (match.copies(orc)[0][Orc].points, match.copies(orc)[0][Orc].mood) == (5, Mood.ANGRY)


def test_clients_follow_a_load_and_a_rollback(make_match):
    match = make_match(plugins=["net", "save"])
    world, saves, (client,) = match.server.world, match.server[Saves], match.clients
    orc = world.spawn("Orc", Orc(1), Banner(), Replicated(owner=9, always_visible=True))
    data, snapshot = saves.save_bytes(), saves.snapshot()
    orc.destroy()
    for go_back in (lambda: saves.restore(snapshot), lambda: saves.load_bytes(data)):
        go_back()
        match.step(0.1)
        assert (client.world.single(Orc).points, client.world.single(Replicated).owner) == (1, 9)
        world.single(Orc).points = 2
    assert match.join()[Network].peer_id == 10


def test_a_client_may_destroy_its_copy(make_match):
    match = make_match()
    orc = match.server.world.spawn(Orc(), Replicated())
    match.step(0.1)
    match.copies(orc)[0].destroy()
    heir = match.clients[0].world.spawn()  # It takes the row.
    orc.transform.position, orc[Orc].points = (5, 0, 0), 1
    orc[Replicated].owner = 1
    match.step(0.3)
    assert (heir.transform.position, match.clients[0][Network].connected) == ((0, 0, 0), True)


def test_a_dataclass_with_slots_is_synced(make_match):
    @dataclass(slots=True)
    class Purse(Behaviour):
        coins: int = synced(0)

    match = make_match()
    thief = match.server.world.spawn(Purse(5), Replicated())
    match.step(0.1)
    assert match.copies(thief)[0][Purse].coins == 5


def test_fields_that_fill_the_budget_do_not_keep_new_entities_out(make_match):
    @dataclass
    class Ticker(Behaviour):
        text: str = synced("")

        def update(self, dt):
            self.text = f"{self.app.time.frame:100}"

    match = make_match(settings=[NetSettings(bandwidth=8192)])
    tickers = match.server.world.spawn_many(8, Ticker(), Replicated())
    match.until(lambda: all(match.copies(one)[0] for one in tickers), 3)

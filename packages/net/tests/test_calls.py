from dataclasses import dataclass
from typing import Annotated

import pytest

from ancon import ArgumentError, Behaviour, Entity, vec3
from ancon_net import LinkSimulator, NetError, Network, Range, Replicated, rpc


@dataclass
class Order:
    place: vec3
    urgent: bool = False


class Radio(Behaviour):
    def awake(self):
        self.log = []

    @rpc(to="server")
    def ask(self, amount: Annotated[int, Range(0, 1000)], *, order: Order | None = None):
        sender = self.app[Network].sender
        self.log.append((sender and sender.id, amount, order))

    @rpc(to="server", anyone=True)
    def poke(self, target: Entity):
        self.log.append(target)

    @rpc(to="owner")
    def whisper(self, text: str):
        self.log.append(text)

    @rpc(to="everyone")
    def shout(self, about: Entity | None):
        self.log.append(about and about.name)


@pytest.fixture
def match(make_match):
    return make_match(2)


def radios(match, **options):
    entity = match.server.world.spawn("Radio", Radio(), Replicated(**options))
    match.until(lambda: all(match.copies(entity)))
    return [one[Radio] for one in (entity, *match.copies(entity))]


def test_a_call_reaches_the_server_from_its_owner_alone(match):
    server, owner, other = radios(match, owner=1)
    owner.ask(3, order=Order(vec3(1, 2, 3)))
    other.poke(other.entity)
    with pytest.raises(NetError, match="another player owns"):
        other.ask(1)
    match.step(0.1)
    assert (server.log, owner.log) == ([(1, 3, Order(vec3(1, 2, 3))), server.entity], [])


def test_calls_reach_the_owner_and_everyone(match):
    server, owner, other = radios(match, owner=1)
    server.whisper("psst")
    server.shout(match.server.world.spawn("New", Replicated()))
    server.entity.destroy()
    match.step(0.1)
    assert (server.log, owner.log, other.log) == (["New"], ["psst", "New"], ["New"])


def test_anyone_may_call_what_nobody_owns_and_calls_keep_their_order(make_match):
    match = make_match(link=LinkSimulator(delay=0.05, loss=0.2, reorder=0.3))
    server, client = radios(match)
    for amount in range(60):
        client.ask(amount)
        match.step()
    match.until(lambda: len(server.log) == 60)
    assert [amount for _, amount, _ in server.log] == list(range(60))


def test_a_call_that_names_what_has_just_gone_is_passed_over(match):
    (server, client, _), (gone, copy, _) = radios(match), radios(match)
    client.poke(copy.entity), copy.ask(1), client.ask(2)
    gone.entity.destroy()
    match.step(0.1)
    assert server.log == [(1, 2, None)]


def test_the_caller_hears_of_its_own_mistakes(match):
    _, client, _ = radios(match)
    for arguments in ((1.5,), (1001,), (), (1, 2)):
        with pytest.raises(ArgumentError, match=r"Radio\.ask"):
            client.ask(*arguments)
    with pytest.raises(ArgumentError, match=r"order.*\.place"):
        client.ask(1, order=Order(vec3(float("nan"))))
    with pytest.raises(NetError, match="Only the server"):
        client.shout(None)
    with pytest.raises(NetError, match="not one of the server's"):
        client.poke(client.world.spawn())


def test_offline_every_call_is_local_and_an_override_may_call_its_base(make_app):
    class Loud(Radio):
        @rpc(to="owner")
        def whisper(self, text: str):
            super().whisper(text.upper())

    radio = make_app(plugins=["net"]).world.spawn(Loud(), Replicated())[Loud]
    radio.ask(1), radio.whisper("hi"), radio.shout(None)
    assert radio.log == [(None, 1, None), "HI", None]


@pytest.mark.parametrize("annotation", [object, list, int | str, "Nowhere", Radio, tuple[()]])
def test_an_annotation_that_cannot_be_checked_is_refused(make_app, annotation):
    class Vague(Behaviour):
        @rpc(to="server")
        def take(self, thing: annotation):
            raise AssertionError

    with pytest.raises(NetError, match=r"'thing' of Vague\.take"):
        make_app(plugins=["net"]).world.spawn(Vague())[Vague].take(1)


def test_a_call_runs_the_method_that_hot_reload_put_in_its_place(make_app):
    def bell(sound):
        class Bell(Behaviour):
            @rpc(to="server")
            def ring(self):
                self.heard = sound

        return Bell

    cls = bell("ding")
    one = make_app(plugins=["net"]).world.spawn(cls())[cls]
    one.ring()
    cls.ring = bell("dong").ring
    one.ring()
    assert one.heard == "dong"

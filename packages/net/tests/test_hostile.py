"""Each test's own client or server is made to send what no sound one would, to its partner on loopback."""

import logging
import math
import os
import random
import socket
import struct
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from ancon import ArgumentError, Behaviour, Entity, Phase, quat, vec3
from ancon_net import NetSettings, Network, Predicted, Replicated, rpc, synced
from ancon_net._errors import ProtocolError
from ancon_net._limits import MAX_HANDSHAKES_PER_HOST, MESSAGE_RATE
from ancon_net._schema import schema_of
from ancon_net._transport import connection
from ancon_net._transport.invite import Invite
from ancon_net._wire import messages
from ancon_net._wire.messages import CLIENT_DATAGRAMS, CLIENT_STREAM, Call, Command, Commands, Fields, Move, Value

NAN = struct.pack("<d", math.nan)
ROUNDS = int(os.environ.get("ANCON_FUZZ_ROUNDS", "600"))


@dataclass
class Pawn(Predicted):
    gold: int = synced(0)
    motto: str = synced("", by="owner")
    rival: Entity | None = synced(None)

    def read_input(self):
        return 1.0

    def simulate(self, speed: float, dt):
        self.transform.position += vec3(max(-1, min(speed, 1)) * dt, 0, 0)

    @rpc(to="everyone")
    def cheer(self, words: list[str]):
        self.words = words

    @rpc(to="server")
    def share(self, among: float):
        self.gold = round(100 // max(among, 0) % 100)


class Unmarked(Behaviour):
    def __init__(self):
        raise AssertionError("This must never be made.")


KEY = schema_of(Pawn).key
CHEER, SHARE = range(2)
GOLD, MOTTO = range(2)


@pytest.fixture
def match(make_match, tmp_path):
    def setup(app):
        app[Network].on_join = lambda peer: app.world.spawn(Pawn(), Replicated(owner=peer))

    (tmp_path / "game").mkdir()
    match = make_match(2, setup=setup, assets=tmp_path / "game", plugins=["net", "models"])
    match.step(0.1)
    return match


def line_of(app):
    session = app[Network]._session
    return next(iter(session._guests)) if app[Network].is_server else session._connection


def stream(message):
    return lambda line: line.send(CLIENT_STREAM.encode(message))


def datagram(message):
    return lambda line: line.send_datagram(CLIENT_DATAGRAMS.encode(message))


def flood(line):
    for _ in range(2 * MESSAGE_RATE + 50):
        line.send(CLIENT_STREAM.encode(Call(99, 0, 0, 0, b"")))


# The first client's pawn is entity 1, and the second's is entity 2.
OFFENCES = {
    "does not own": stream(Call(2, KEY, SHARE, 0, struct.pack("<d", 1))),
    "not own": stream(Fields(2, [Value(KEY, MOTTO, b"\1x")])),
    "it does not own": datagram(Move(2, 1, 1, vec3(9), quat())),
    "which it does not own": datagram(Commands(2, 10**6, [Command(0, struct.pack("<d", 1))])),
    "not marked synced": stream(Fields(1, [Value(KEY, MOTTO, b"\1x"), Value(KEY, GOLD, b"\2")])),
    "not marked @rpc": stream(Call(1, KEY, CHEER, 0, b"\0")),
    "is not marked @rpc": stream(Call(1, KEY, -1, 0, struct.pack("<d", 1))),
    "NaN": stream(Call(1, KEY, SHARE, 0, NAN)),
    "is NaN": datagram(Commands(1, 10**6, [Command(0, NAN)])),
    "could not handle": stream(Call(1, KEY, SHARE, 0, struct.pack("<d", 0))),
    "no known kind": lambda line: line.send(b"\x80\4cos\nsystem\n"),
    "the limit is": lambda line: line._quic.send_stream_data(0, b"\xff\xff\xff\xff"),
    "out of turn": lambda line: line._quic.send_stream_data(4, b"x"),
    "more than a server takes": flood,
}


@pytest.mark.parametrize("words", OFFENCES)
def test_a_client_that_breaks_a_rule_is_dropped_and_changes_nothing(match, words):
    bad, good = match.clients
    pawns = match.server.world.components(Pawn)
    OFFENCES[words](line_of(bad))
    match.until(lambda: bad[Network].reason, 2)
    assert words in bad[Network].reason
    assert [(pawn.gold, pawn.motto, hasattr(pawn, "words")) for pawn in pawns] == [(0, "", False)] * 2
    assert (good[Network].connected, pawns[1].transform.position.y, pawns[0].entity.alive) == (True, 0, False)


def test_a_field_that_a_client_drives_out_of_range_does_not_stop_the_server(match, caplog):
    match.server[Network].find(1)[Pawn].gold = 2**63
    match.step(0.1)
    assert [str(record.exc_info[1])[:9] for record in caplog.records] == ["Pawn.gold"]


def test_reconnecting_earns_no_more_steps(match):
    client, pawn, start = match.clients[0], match.server[Network].find(1), match.server.time.elapsed
    for turn in range(4):
        commands = [Command(0, struct.pack("<d", 1))] * 60
        datagram(Commands(1, 10**6 * (turn + 1), commands))(line_of(client))
        match.step(0.35)
        client[Network]._session._reconnect()
        match.until(lambda: client[Network].connected)
    elapsed = match.server.time.elapsed - start
    assert elapsed < pawn.transform.position.x < elapsed * 1.02 + 1.2


def test_an_owner_cannot_make_its_predicted_state_too_large(match, caplog):
    match.clients[0][Network].find(1)[Pawn].motto = "x" * 2000
    match.step(0.3)
    assert (len(match.clients[1][Network].find(1)[Pawn].motto), caplog.records) == (2000, [])


def test_an_owner_cannot_place_what_the_server_moves(match):
    datagram(Move(1, 10**6, 1, vec3(9), quat()))(line_of(match.clients[0]))
    match.step(0.1)
    assert match.server[Network].find(1).transform.position.y == 0


def test_a_client_that_stops_reading_is_dropped_at_the_limit_of_its_queue(match):
    peer, pawn = match.server[Network].peers[0], match.server.world.components(Pawn)[1]
    for _ in range(270):
        pawn.cheer(["x" * 16_000])
    match.server.step(1 / 30)
    assert peer.reason == "The client has fallen too far behind."


@pytest.mark.slow
def test_strangers_packets_cost_nothing_and_their_handshakes_are_limited(make_match, mutate, capfd):
    match, chance = make_match(settings=[NetSettings(timeout=1)]), random.Random(0)
    invite, listener = Invite.parse(match.invite), match.server[Network]._session.listener
    quic = connection.QuicConnection(configuration=connection.configuration(is_client=True))
    quic.connect((invite.host, invite.port), 0)
    first = quic.datagrams_to_send(0)[0][0]
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:
        stranger.bind(("127.0.0.1", 0))
        for number in range(200):
            data = mutate(first[:60], chance) + first[60:] if number % 2 else chance.randbytes(chance.randrange(3000))
            stranger.sendto(data, (invite.host, invite.port))
            if number % 20 == 19:
                match.step()
    assert not listener.unadmitted
    for _ in range(MAX_HANDSHAKES_PER_HOST + 2):
        match.clients.append(silent := match._make_app())
        silent[Network].join(match.invite)
        silent[Network]._session._greeted = True
    match.step(0.3)
    assert len(listener.unadmitted) == MAX_HANDSHAKES_PER_HOST
    del match.clients[1:]
    match.step(2)
    assert (len(listener.unadmitted), match.clients[0][Network].connected, capfd.readouterr().err) == (0, True, "")


def describe(match, **changes):
    table = match.server[Network]._session.table
    description = messages.DESCRIPTION.decode(table.description(table.by_id[1]))._replace(entity=9, slot=9, **changes)
    line_of(match.server).send(
        messages.SERVER_STREAM.encode(messages.Describe(1, messages.DESCRIPTION.encode(description)))
    )
    match.until(lambda: match.clients[0][Network].reason, 1)
    return match.clients[0][Network].reason


@pytest.mark.parametrize("what", ["prefab", "model"])
@pytest.mark.parametrize("path", ["../secret.json", "a/../../secret.json", "..\\secret.json", "{}/secret.json"])
def test_a_server_cannot_make_a_client_look_outside_its_assets(match, tmp_path, what, path):
    (tmp_path / "secret.json").write_text('{"format": "ancon-world", "version": 1, "entities": [{}]}')
    searched = []
    match.clients[0].assets._search = searched.append
    reason = describe(match, **{what: path.format(tmp_path.as_posix())})
    assert ("no prefab" in reason or "not among the assets" in reason, searched) == (True, [])


@pytest.mark.parametrize("path", ["C:secret.json", "//host/a.json", ".. /a.json", "a/CON.json", "a\0.json", "x" * 999])
def test_nor_with_a_path_that_only_windows_would_follow(path):
    with pytest.raises(ArgumentError, match="clients would refuse"):
        Replicated(path)


@pytest.mark.parametrize("what", ["prefab", "model"])
def test_nor_learn_the_names_of_its_folders_and_files(match, tmp_path, what):
    (tmp_path / "game" / "diary1.json").touch()
    peer = match.server[Network].peers[0]
    assert "no asset" in describe(match, **{what: "diary.json"})
    match.step()
    assert peer.reason == "The client could not build what was sent."


def test_a_server_can_name_only_a_class_that_is_marked(match):
    part = messages.Part(__name__, "Unmarked", schema_of(Unmarked).key, [])
    assert "this game lacks" in describe(match, parts=[part])


def test_a_class_whose_fields_differ_is_noticed(match):
    assert "same version" in describe(match, parts=[messages.Part(__name__, "Pawn", KEY ^ 1, [])])


@pytest.mark.slow
def test_damaged_traffic_raises_nothing_but_a_protocol_error_on_either_side(match, mutate, monkeypatch, caplog):
    """Real messages are damaged, and given to live sessions that are kept from hanging up."""
    caplog.set_level(logging.CRITICAL, "ancon.net")
    server, client, chance = match.server[Network]._session, match.clients[0][Network]._session, random.Random(ROUNDS)
    guest, corpus = next(iter(server._guests.values())), []
    monkeypatch.setattr(server, "_kick", lambda *_: None)
    monkeypatch.setattr(server, "_drop", lambda *_: None)
    monkeypatch.setattr(client, "close", lambda *_: None)
    with monkeypatch.context() as patch:
        for taker, name in ((guest, "take"), (client, "_take_message"), (client, "_take_datagram")):

            def note(data, take=getattr(taker, name), **options):  # noqa: B008
                corpus.append((partial(take, **options), data))
                take(data, **options)

            patch.setattr(taker, name, note)
        world, peer = match.server.world, guest.peer
        hand = world.spawn(Replicated(owner=peer, moved_by="owner"), parent=server.find(1))
        doomed, server.find(1)[Pawn].rival = world.spawn(Pawn(), Replicated(), parent=hand), hand
        match.step(0.1)
        doomed[Pawn].cheer(["hip", "hip"]), doomed.destroy(), client.find(1)[Pawn].share(4)
        client.find(1)[Pawn].motto, server.find(2)[Pawn].gold = "On!", 3
        match.step(0.1)
    match.server.add_system(lambda dt: hand.transform.rotate((0, 1, 0), 1), Phase.UPDATE, name="turn")
    refused = 0
    for number in range(ROUNDS):
        take, data = chance.choice(corpus)
        try:
            take(mutate(data, chance))
        except ProtocolError:
            refused += 1
        if number % 20 == 0:
            match.step()
    assert 0.3 < refused / ROUNDS < 0.95
    for app in (match.server, *match.clients):
        assert all(np.isfinite(column).all() for column in app.world.table.local_poses(app.world.table.rows()))
    monkeypatch.undo()

import logging
import socket

import pytest

from ancon import ArgumentError, RealTime
from ancon_net import LinkSimulator, NetError, NetSettings, Network, Replicated
from ancon_net._transport import udp
from ancon_net._transport.connection import framed
from ancon_net._transport.invite import Invite
from ancon_net._wire import messages

CUT = LinkSimulator(loss=1)
HASTY = [NetSettings(timeout=1, reconnect_seconds=3)]


def joined(match, make_app, invite, **options):
    client = make_app(plugins=["net"], **options)
    client[Network].join(invite)
    assert client[Network].state == "connecting"
    match.clients.append(client)
    match.until(lambda: client[Network].state != "connecting", 15)
    return client[Network]


def test_players_come_and_go(make_match):
    heard = []

    def setup(app):
        app[Network].on_join = lambda peer: app.world.spawn(peer.name, Replicated(owner=peer))
        app[Network].on_leave = lambda peer: heard.append((peer.name, peer.reason))

    match = make_match(0, setup=setup, play_as="Host")
    server, ada, bo = match.server[Network], match.join(name="Ada"), match.join(name="Bo\n")
    match.step(0.2)
    assert match.invite.startswith("ancon://127.0.0.1:")
    assert [(peer.id, peer.name, peer.connected) for peer in server.peers] == [
        (1, "Host", True),
        (2, "Ada", True),
        (3, "Bo ", True),
    ]
    for app, own in ((match.server, "Host"), (ada, "Ada")):
        assert [one.entity.name for one in app.world.components(Replicated) if one.mine] == [own]
    ada[Network].leave()
    match.step(0.2)
    assert (heard, ada.world.entity_count, bo.world.find("Ada")) == ([("Ada", "The player left.")], 0, None)
    match.server.close()
    match.step(0.1)
    assert (bo[Network].state, bo[Network].reason) == ("offline", "The server has stopped.")


@pytest.mark.parametrize(("part", "words"), [("fingerprint", "fingerprint"), ("key", "key is wrong")])
def test_a_wrong_invite_gets_nobody_in(make_match, make_app, part, words):
    match, asked = make_match(0), []
    match.server[Network].accept = asked.append
    invite = Invite.parse(match.invite)
    client = joined(match, make_app, str(invite._replace(**{part: bytes(len(getattr(invite, part)))})))
    assert (client.state, asked) == ("offline", [])
    assert words in client.reason


def test_nothing_crosses_the_socket_in_the_clear(make_match, monkeypatch):
    sent, send = [], udp.Udp._send
    monkeypatch.setattr(udp.Udp, "_send", lambda self, data, address: (sent.append(data), send(self, data, address)))
    match = make_match(0)
    match.server.world.spawn("a secret orc", Replicated())
    client = match.join(data="a secret password")
    match.until(lambda: client.world.find("a secret orc"))
    assert b"secret" not in b"".join(sent)
    assert Invite.parse(match.invite).key not in b"".join(sent)


def test_both_sides_must_be_the_same_game(make_match, make_app):
    match = make_match(0, settings=[NetSettings(version="1.2")])
    client = joined(match, make_app, match.invite, settings=[NetSettings(version="1.1")])
    assert client.reason == "The server runs version '1.2' of the game, not '1.1'."


def test_another_version_of_the_protocol_is_told_so(make_match):
    match = make_match(0)
    match.clients.append(client := match._make_app())
    client[Network].join(match.invite)
    session = client[Network]._session
    session._greeted = True
    match.until(lambda: session._connection.secure)
    session._connection.send(bytes([messages.VERSION + 1]) + b"anything")
    match.until(lambda: client[Network].reason)
    assert "version 1 of the protocol" in client[Network].reason


def test_the_hook_accepts_or_refuses_and_a_full_server_does(make_match, caplog):
    match = make_match(0, settings=[NetSettings(max_players=1)])
    match.server[Network].accept = lambda peer: {"open": True, "shut": False, "word": "No entry."}[peer.data]
    reasons = [match.join(data=data)[Network].reason for data in ("shut", "word", "raises", "open", "open")]
    refused = "The server refused this player."
    assert reasons == [refused, "No entry.", refused, None, "The server is full."]
    assert [record.exc_info[0] for record in caplog.records if record.levelno == logging.ERROR] == [KeyError]


def test_a_kicked_player_is_told_why(make_match):
    match = make_match()
    match.server[Network].peers[0].kick("Too rude.")
    match.step(0.1)
    assert (match.clients[0][Network].reason, match.server[Network].peers) == ("Too rude.", ())


def test_a_player_who_is_cut_off_gets_their_place_back(make_match):
    match = make_match(settings=HASTY)
    (peer,), (client,) = match.server[Network].peers, match.clients
    hero = match.server.world.spawn("Hero", Replicated(owner=peer))
    gone = match.server.world.spawn("Gone", Replicated())
    match.step(0.2)
    client[Network].link = CUT
    match.step(1.5)
    assert (client[Network].state, peer.connected, hero.alive) == ("reconnecting", False, True)
    hero.transform.position, client[Network].link = (1, 2, 3), None
    gone.destroy()
    match.until(lambda: client[Network].connected)
    match.step(0.1)
    (copy,) = client.world.find_all()
    assert (match.server[Network].peers, copy.transform.position, copy[Replicated].mine) == ((peer,), (1, 2, 3), True)


def test_a_player_who_stays_away_loses_it_and_silence_ends_a_join(make_match):
    match = make_match(settings=HASTY)
    hero = match.server.world.spawn(Replicated(owner=match.server[Network].peers[0]))
    match.step(2)
    assert match.clients[0][Network].connected  # With nothing to say, they still keep in touch.
    match.server[Network].link = CUT
    assert match.join()[Network].reason == "The server did not answer."
    match.step(2.5)
    assert (hero.alive, match.server[Network].peers) == (False, ())
    assert match.clients[0][Network].reason == "The connection to the server was lost."


def test_it_opens_only_the_address_that_it_is_given(make_app, monkeypatch):
    """No real socket is made here, so nothing can leave the machine."""
    calls = []

    class Recorder:
        def __init__(self, *_):
            self.bind = self.connect = calls.append
            self.setblocking = self.setsockopt = self.close = self.send = lambda *_: None
            self.getsockname = lambda: ("", 7777)

    monkeypatch.setattr(socket, "socket", Recorder)
    network = make_app(plugins=["net"])[Network]
    network.host()
    network.leave()
    for address in ("0.0.0.0", "::", "", "example.invalid", "224.0.0.1"):
        with pytest.raises(ArgumentError, match=r"public_address|must be an IP address"):
            network.host(address)
    invite = network.host("0.0.0.0", 7777, public_address="192.0.2.1")
    network.leave()
    network.join(f" {invite}\r\n")
    assert calls == [("127.0.0.1", 0), ("0.0.0.0", 7777), ("192.0.2.1", 7777)]


def test_mistakes_are_named(make_match, make_app):
    match, network = make_match(0), make_app(plugins=["net"])[Network]
    with pytest.raises(NetError, match="already hosting"):
        match.server[Network].host()
    with pytest.raises(NetError, match="a free port"):
        network.host(port=Invite.parse(match.invite).port)
    for invite in (match.invite[:-1], "", match.invite.replace("127.0.0.1", "example.invalid")):
        with pytest.raises(ArgumentError, match="invite"):
            network.join(invite)
    assert network.state == "offline"


def test_a_headless_server_keeps_real_time(make_match):
    assert type(make_match(0).server.frame_source) is RealTime


def test_a_hook_that_is_async_lets_nobody_in(make_match, caplog):
    async def accept(peer):
        return False

    match = make_match(0)
    match.server[Network].accept = accept
    assert not match.join()[Network].connected
    assert "plain function" in str(caplog.records[0].exc_info[1])


def test_messages_come_whole_however_the_stream_is_cut(make_match):
    line, found = make_match().clients[0][Network]._session._connection, []
    sent = [bytes(size) for size in (0, 127, 128, 16_383, 16_384)]
    for byte in b"".join(map(framed, sent)):
        line._split(bytes([byte]), found)
    assert found == sent

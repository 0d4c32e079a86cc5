"""A server with 32 clients and 1,000 entities, 200 of them moving and turning, at 30 updates a second, on loopback.

    python benchmarks/network.py            # Ancon. Each row is one way to load the server.
    python benchmarks/network.py --godot    # And Debian's godot3-server.

Ancon's server and clients take turns in one process on the game's clock, and the server's frames alone are timed.
Godot's server is a process of its own, which is timed for as many updates. Bytes include UDP's and IP's headers.
"""

import argparse
import math
import os
import select
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from ancon import App, Behaviour, Phase, vec2, vec3
from ancon_net import LinkSimulator, Match, NetSettings, Network, Predicted, Replicated, synced

ENTITIES, MOVING, RATE = 1000, 200, 30
HEADERS = 28
LOOPBACK = "127.0.0.1"


@dataclass
class Health(Behaviour):
    points: int = synced(100)


class Runner(Predicted):
    def read_input(self):
        return vec2(math.cos(self.app.time.elapsed), math.sin(self.app.time.elapsed))

    def simulate(self, walk: vec2, dt):
        self.transform.position += vec3(walk.x, 0, walk.y) * 5 * dt


def populate(app, moving, hurt):
    """Spread over 200 m. Each that moves goes round a circle at 5 m/s, and turns at 90 degrees a second."""
    random = np.random.default_rng(0)
    homes = random.uniform(-100, 100, (ENTITIES, 3)) * (1, 0, 1)
    entities = app.world.spawn_many(ENTITIES, Health(), Replicated(), positions=homes)
    batch, phases = app.world.transforms(entities[:moving]), random.uniform(0, 2 * np.pi, moving)
    axes, healths = random.normal(size=(moving, 3)), [entity[Health] for entity in entities[:hurt]]

    def move(dt):
        angles = phases + app.time.elapsed
        batch.positions = homes[:moving] + 5 * np.stack([np.cos(angles), np.zeros(moving), np.sin(angles)], axis=1)
        batch.rotate(axes, 90 * dt)
        for health in healths:
            health.points = app.time.frame % 100

    if moving:
        app.add_system(move, Phase.UPDATE, name="move")


def ancon(clients, seconds, *, moving=MOVING, link=None, radius=None, players=False, hurt=0):
    """The server's share of a core, one client's, and the bytes of one update to one client."""
    with ExitStack() as apps:
        settings = [NetSettings(interest_radius=radius)]
        match = Match(lambda: apps.enter_context(App(headless=True, plugins=["net"], settings=settings)))
        for _ in range(clients):
            match.join()
        peers, random = match.server[Network].peers, np.random.default_rng(1)
        for number, (peer, client) in enumerate(zip(peers, match.clients, strict=True)):
            peer.focus = random.uniform(-70, 70, 3) * (1, 0, 1)
            if players:
                match.server.world.spawn(Runner(), Replicated(owner=peer))
            if link:  # From a tenth of its delay up to all of it, so that few clients can share a packet.
                client[Network].link = replace(link, delay=link.delay * (0.1 + 0.9 * number / clients), seed=number)
        populate(match.server, moving, hurt)
        match.until(
            lambda: all(client.world.entity_count >= (100 if radius else ENTITIES) for client in match.clients), 20
        )
        match.step(2 if radius else 0.5)
        before, serving, following = sum(peer.bytes_sent for peer in peers), 0.0, 0.0
        for _ in range(round(60 * seconds)):
            start = time.process_time()
            match.server.step()
            served = time.process_time()
            for client in match.clients:
                client.step()
            serving, following = serving + served - start, following + time.process_time() - served
        assert all(client[Network].connected for client in match.clients)
        sent = sum(peer.bytes_sent for peer in peers) - before
        return serving / seconds, following / seconds / clients, sent / clients / seconds / RATE


def bound():
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind((LOOPBACK, 0))
    return udp


def godot(clients, seconds, form):
    """One of the clients goes through a relay here, which counts its bytes."""
    script = Path(__file__).with_name("peers") / "godot3_network.gd"
    with ExitStack() as stack:
        relay, spare = stack.enter_context(bound()), [bound() for _ in range(clients + 1)]
        port, *client_ports = (udp.getsockname()[1] for udp in spare)
        for udp in spare:
            udp.close()
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        env = os.environ | {"XDG_DATA_HOME": folder, "LANG": "en_US.UTF-8"}

        def start(*words):
            command = ["stdbuf", "-oL", "godot3-server", "-s", script, *words]
            process = subprocess.Popen(list(map(str, command)), env=env, cwd=folder, stdout=subprocess.PIPE, bufsize=0)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        server, marks, sent = start("server", form, port, clients, round(seconds * RATE)), [], 0
        deadline = time.monotonic() + 120 + 20 * seconds
        while len(marks) < 2:
            if time.monotonic() > deadline or server.poll() is not None:
                raise OSError("Godot's server did not finish.")
            ready = select.select([relay, server.stdout], [], [], 1)[0]
            if relay in ready:
                data, (_, source) = relay.recvfrom(65536)
                sent += (len(data) + HEADERS) * (source == port)
                relay.sendto(data, (LOOPBACK, client_ports[0] if source == port else port))
            line = server.stdout.readline() if server.stdout in ready else b""
            if line.startswith(b"listening"):
                start("clients", form, port, relay.getsockname()[1], *client_ports)
            elif line.startswith(b"mark"):
                marks.append((sum(psutil.Process(server.pid).cpu_times()[:2]), sent))
        cpu, sent = np.subtract(marks[1], marks[0])
        return cpu / seconds, None, sent / seconds / RATE


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--godot", action="store_true", help="time Godot 3 too")
    parser.add_argument("--only", default="", help="the rows whose names hold this")
    options = parser.parse_args()
    size, bad = (options.clients, options.seconds), LinkSimulator(delay=0.15, jitter=0.02, loss=0.1)
    rows = {
        "Ancon, clean link": lambda: ancon(*size),
        "Ancon, up to 150 ms each way and 10% loss": lambda: ancon(*size, link=bad),
        "Ancon, that link and a radius of 80 m": lambda: ancon(*size, link=bad, radius=80),
        "Ancon, clean link and a predicted entity each": lambda: ancon(*size, players=True),
        "Ancon, clean link and a field of each changes too": lambda: ancon(*size, hurt=MOVING),
        "Ancon, all still": lambda: ancon(*size, moving=0),
    }
    if options.godot:
        rows["Godot 3, one call with an array"] = lambda: godot(*size, "array")
        rows["Godot 3, a call for each node"] = lambda: godot(*size, "nodes")
        rows["Godot 3, all still"] = lambda: godot(*size, "still")
    print("| | Server, of a core | A client, of a core | Bytes an update | For each of 200 |\n|---|---|---|---|---|")
    for name, run in rows.items():
        if options.only in name:
            server, client, sent = run()
            follower = "" if client is None else f"{client:.1%}"
            print(f"| {name} | {server:.1%} | {follower} | {sent:,.0f} | {sent / MOVING:.1f} |", flush=True)


if __name__ == "__main__":
    main()

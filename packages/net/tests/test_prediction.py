import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from pyglm import glm

from ancon import UP, Behaviour, Phase, euler, vec2, vec3
from ancon_net import LinkSimulator, Network, Predicted, Range, Replicated, rpc, synced
from ancon_physics import CharacterController, Collider, Physics, RigidBody


@dataclass
class Controls:
    walk: Annotated[vec2, Range(-1, 1)]
    yaw: float = 0
    jump: bool = False


class Walker(Predicted):
    rise: float = synced(0.0)
    controls = Controls(vec2())

    def read_input(self):
        return self.controls

    def simulate(self, controls: Controls, dt):
        legs, pose = self.entity[CharacterController], self.transform
        pose.rotation = euler(yaw=controls.yaw)
        self.rise = (6 * controls.jump if legs.grounded else self.rise) - 15 * dt
        legs.move(((pose.right * controls.walk.x + pose.forward * controls.walk.y) * 5 + UP * self.rise) * dt)


class Gun(Behaviour):
    @rpc(to="server")
    def shoot(self, origin: vec3):
        physics = self.app[Physics]
        with self.app[Network].rewind():
            then = physics.raycast(origin, (0, 0, -1), 50)
        self.hits = [hit and hit.entity.name for hit in (then, physics.raycast(origin, (0, 0, -1), 50))]


def level(app):
    app.world.spawn(RigidBody.static(Collider.cube()), position=(0, -0.5, 0), scale=(200, 1, 200))
    network = app[Network]
    network.register("player", lambda world: world.spawn("Player", CharacterController(), Walker(), Gun()))
    network.register("target", lambda world: world.spawn("Target", RigidBody.kinematic(Collider.cube())))
    network.register("crate", lambda world: world.spawn("Crate", RigidBody.dynamic(Collider.cube())))
    network.on_join = lambda peer: network.spawn("player", owner=peer, position=(peer.id * 9, 1, 0))


@pytest.fixture
def play(make_match):
    def play(**options):
        match = make_match(setup=level, plugins=["net", "physics"], **options)
        (client,) = match.clients
        match.until(lambda: any(one.mine for one in client.world.components(Replicated)))
        match.step(1)
        mine = next(one.entity for one in client.world.components(Replicated) if one.mine)
        return match, client, mine, match.server[Network].find(mine[Replicated].network_id)

    return play


def test_a_walk_answers_at_once_and_is_never_corrected_by_5_cm_at_150_ms_and_10_percent_loss(play):
    match, client, mine, true = play(link=LinkSimulator(delay=0.15, jitter=0.02, loss=0.1, reorder=0.05))
    start, mine[Walker].controls = mine.transform.position, Controls(vec2(0, 1))
    match.step()
    assert (start.z - mine.transform.position.z, true.transform.position.z) == pytest.approx((5 / 60, 0), abs=1e-4)
    corrections = []
    for frame in range(240):
        mine[Walker].controls = Controls(vec2(math.sin(frame / 9), 1), frame * 0.7, frame % 70 == 0)
        match.step()
        corrections.append(client.stats["net.correction"])
    mine[Walker].controls = Controls(vec2())
    match.step(1.5)
    assert max(corrections) < 0.05
    assert glm.distance(start, true.transform.position) > 10
    assert glm.distance(mine.transform.position, true.transform.position) < 2e-3


@pytest.mark.parametrize("queries", [False, True])
def test_a_shove_on_the_server_is_reconciled_once_and_smoothly(play, queries):
    match, client, mine, true = play(link=LinkSimulator(delay=0.075))
    if queries:  # Physics then takes the smoothed transform for a teleport.
        client.add_system(lambda dt: client[Physics].raycast((0, 9, 0), UP), Phase.LATE_UPDATE, name="camera")
    mine[Walker].controls = Controls(vec2(0, 1))
    true[CharacterController].move((1, 0, 0))
    places, corrections = [], []
    for _ in range(60):
        match.step()
        places.append(tuple(mine.transform.position))
        corrections.append(client.stats["net.correction"])
    steps = np.diff(places, axis=0)
    assert [round(one, 2) for one in corrections if one > 1e-3] == [1]
    assert (steps[:, 0].sum(), steps[:, 2]) == (pytest.approx(1, abs=0.01), pytest.approx(-5 / 60, abs=1e-3))
    assert steps[:, 0].max() < 0.2


def test_the_host_walks_too_and_a_fast_client_gains_at_most_a_second(play):
    match, client, mine, true = play(play_as="Host")
    host = match.server.world.find("Player")
    host[Walker].controls = mine[Walker].controls = Controls(vec2(0, 1))
    for _ in range(120):
        client.step(2 / 60)  # Its clock runs three times too fast.
        match.step()
    assert host.transform.position.z == pytest.approx(-10, abs=0.01)
    assert -10 * 1.02 - 5 <= true.transform.position.z < -10


def test_a_shot_is_judged_against_what_the_client_saw(play):
    match, _, mine, true = play(link=LinkSimulator(delay=0.1))
    target = match.server[Network].spawn("target", position=(0, 5, -10))
    target[RigidBody].velocity = (10, 0, 0)
    match.step(0.7)
    seen = match.copies(target)[0].transform.position
    mine[Gun].shoot(vec3(seen.x + 0.4, 5, 0))
    match.step(0.2)
    assert true[Gun].hits == ["Target", None]
    assert target.transform.position.x == pytest.approx(9, abs=0.01)


def test_a_dynamic_body_follows_the_server_and_blocks_rays(play):
    match, client, _, _ = play()
    crate = match.server[Network].spawn("crate", position=(0, 2, -5))
    match.step(1.2)
    (copy,) = match.copies(crate)
    assert (copy[RigidBody].kind, copy.transform.position.y) == ("kinematic", pytest.approx(0.5, abs=0.01))
    assert client[Physics].raycast((0, 0.5, 0), (0, 0, -1)).entity is copy


def test_a_behaviour_that_the_server_switches_off_is_not_predicted(play):
    match, client, mine, true = play(link=LinkSimulator(delay=0.05))
    mine[Walker].controls, true[Walker].enabled = Controls(vec2(0, 1)), False
    match.step(0.8)
    for _ in range(10):
        match.step()
        assert (client.stats["net.correction"], mine[RigidBody].position) == (0, true[RigidBody].position)
    true[Walker].enabled = True
    match.step(0.5)
    assert mine.transform.position.z < true.transform.position.z < -1

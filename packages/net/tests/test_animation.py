import json
import random

import numpy as np
import pytest

from ancon import AnconError, Behaviour
from ancon_models import (
    AnimationGraph,
    AnimationMirror,
    AnimationState,
    Animator,
    BlendSpace,
    Clip,
    Model,
    ModelInstance,
    ModelNode,
    StateMachine,
    Track,
    Transition,
)
from ancon_net import Network, Replicated

GRAPH = AnimationGraph(
    [AnimationState("Move", BlendSpace("speed", {"Idle": 0, "Run": 1})), "Fall"],
    [Transition("Move", "Fall", "falling")],
    parameters={"speed": 0, "falling": False},
)
POSES = {"Idle": 1, "Run": 2, "Fall": 5}
KNIGHT = Model(
    [ModelNode("Hand")], [Clip(n, [Track("Hand", "position", [0, 1], [(x, 0, 0)] * 2)]) for n, x in POSES.items()]
)


class Listener(Behaviour):
    heard = ()

    def on_animation_state(self, name):
        self.heard += (name,)


def hand_of(entity):
    return entity[Animator].find_node("Hand").transform.position.x


@pytest.fixture
def knights(make_match):
    def setup(app):
        app[Network].register(
            "knight", lambda world: world.spawn(ModelInstance(KNIGHT), StateMachine(GRAPH), Listener())
        )

    match = make_match(setup=setup, plugins=["net", "models"])
    knight = match.server[Network].spawn("knight")
    match.step(0.2)
    return match, knight, match.copies(knight)[0]


def test_a_copy_follows_the_servers_state_machine_and_not_its_own(knights):
    match, knight, copy = knights
    knight[StateMachine].set("speed", 0.25)
    match.step(0.1)
    assert hand_of(copy) == pytest.approx(1.25, abs=1e-3)
    knight[StateMachine].set("falling", True)
    match.step(0.5)
    assert (hand_of(copy), copy[StateMachine].state, copy[Listener].heard) == (5, "Fall", ("Fall",))


def test_a_client_that_switches_the_machine_on_animates_for_itself(knights):
    match, knight, copy = knights
    copy[StateMachine].enabled = True
    copy[StateMachine].set("speed", 1)
    knight[StateMachine].set("falling", True)
    match.step(0.5)
    assert (hand_of(knight), hand_of(copy)) == (5, 2)


def test_a_blend_that_changes_takes_a_few_bytes_and_one_that_does_not_none(knights):
    match, *_ = knights
    crowd, peer, sent = [match.server[Network].spawn("knight") for _ in range(20)], match.server[Network].peers[0], []
    match.step(0.3)
    for changing in (False, True):
        before = peer.bytes_sent
        for frame in range(20):
            for knight in crowd * changing:
                knight[StateMachine].set("speed", frame / 20)
            match.step()
        sent.append((peer.bytes_sent - before) / 10 / len(crowd))
    assert sent[0] < 2
    assert 8 < sent[1] < 25


def test_layers_speeds_and_a_switch_follow(knights):
    match, knight, copy = knights
    layer = knight[Animator].add_layer()
    layer.play("Fall")
    match.step(0.1)
    layer.weight, layer.speed, knight[Animator].speed = 0.5, 2, 3
    match.step(0.1)
    assert (hand_of(copy), copy[Animator].layers[1].speed, copy[Animator].speed) == (3, 2, 3)
    knight[Animator].set_clip_speed("Fall", 4)
    knight[Animator].enabled = False
    match.step(0.1)
    assert (copy[Animator].clip_speed("Fall"), copy[Animator].paused) == (4, True)


def test_a_damaged_description_is_refused_or_leaves_a_finite_pose(make_app, mutate):
    app, chance = make_app(plugins=["models"]), random.Random(0)
    mirror, (one, other) = AnimationMirror(app), (app.world.spawn(ModelInstance(KNIGHT))[Animator] for _ in range(2))
    one.blend({"Idle": 1, "Run": 2})
    good, refused = mirror.describe(one), 0
    huge = [good.replace(f'"{name}":', f'"{name}":3e38,"x":') for name in json.loads(good)[2][0]["clips"][0]]
    for text in ["[" * 5000, *huge, *(mutate(good.encode(), chance).decode("latin-1") for _ in range(100))]:
        try:
            mirror.follow(other, text)
            mirror.set_weights(other, mutate(mirror.weights(one), chance))
        except AnconError:
            refused += 1
        app.step()
        assert np.isfinite(hand_of(other.entity))
    assert 50 < refused < 110


def test_a_model_comes_by_path_with_its_animation_and_what_hangs_on_its_bones(make_match, tmp_path, monkeypatch):
    clips = [
        Clip(name, [Track("Hand", "position", [0, 4], [(0, 0, 0), (x, 0, 0)])]) for name, x in (("A", 4), ("B", -4))
    ]
    monkeypatch.setattr(Model, "from_file", classmethod(lambda cls, file, app: Model([ModelNode("Hand")], clips)))
    (tmp_path / "puppet.glb").write_bytes(b"")
    match = make_match(plugins=["net", "models"], assets=tmp_path)
    puppet = match.server.world.spawn(ModelInstance(tmp_path / "puppet.glb"), Animator("A"), Replicated())
    sword = match.server.world.spawn(Replicated(), parent=puppet[Animator].find_node("Hand"))

    def agree(x):
        match.step(0.5)
        places = [one.transform.world_position.x for one in (sword, *match.copies(sword))]
        assert places == pytest.approx([places[0]] * len(places), abs=0.06)
        assert places[0] == pytest.approx(x, abs=0.25)

    agree(0.5)
    puppet[Animator].cross_fade("B", 0.2)
    agree(-0.5)
    puppet[Animator].time = 2
    match.join()
    agree(-2.6)
    puppet[Animator].paused = True
    agree(-2.6)

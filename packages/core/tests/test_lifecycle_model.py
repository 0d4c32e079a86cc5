"""Random edits, from outside and from inside callbacks, against a model that is nothing but flags and links.

The model never predicts the order of nested callbacks. Each edit is applied to it at the moment at
which it is applied to the engine; each callback checks that the model allows it; and once all is
quiet, the two must agree.
"""

from dataclasses import dataclass, field

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from ancon import App, ArgumentError, Behaviour, DeadEntityError

CALLBACKS = ("on_attach", "awake", "on_enable", "start", "update", "ping", "on_disable", "on_destroy", "on_detach")
CALLBACKS += ("resume", "unwind", "on_parent_changed")
EDITS = ("spawn", "destroy", "reparent", "activate", "enable", "add", "remove", "send")
picks = st.integers(0, 7)


def edits(traps):
    return st.tuples(st.sampled_from(EDITS), picks, picks, st.booleans(), traps)


def traps(inner):
    """What a new behaviour will do, once, in which callback."""
    return st.dictionaries(st.sampled_from(CALLBACKS), edits(inner), max_size=4)


TRAPS = traps(traps(st.just({})))


@dataclass(eq=False)
class Node:
    parent: "Node | None"
    own_switch: bool
    entity: object = None
    destroyed: bool = False
    scripts: list = field(default_factory=list)

    def lineage(self):
        return [self, *(self.parent.lineage() if self.parent else ())]

    @property
    def alive(self):
        return not any(node.destroyed for node in self.lineage())

    @property
    def active(self):
        return self.alive and all(node.own_switch for node in self.lineage())


class Script(Behaviour):
    def __init__(self, machine, traps):
        self.machine, self.traps, self.switch = machine, dict(traps), True
        self.node, self.heard, self.on, self.waking, self.looping, self.listed = None, [], False, False, False, False

    @property
    def should_run(self):
        return self.listed and self.switch and self.node.active

    def hear(self, name):
        self.heard.append(name)
        if name in self.traps:
            self.machine.apply(self.traps.pop(name), self)

    def on_attach(self):
        self.node.entity = self.entity
        assert not self.heard
        self.hear("on_attach")

    def awake(self):
        assert self.node.active
        assert "awake" not in self.heard
        self.waking = True
        self.hear("awake")
        self.waking = False

    def on_enable(self):
        assert (self.should_run, self.on, self.waking, "awake" in self.heard) == (True, False, False, True)
        self.on = True
        self.hear("on_enable")

    def start(self):
        assert (self.should_run, "start" in self.heard) == (True, False)
        self.hear("start")
        if self.should_run:
            self.start_coroutine(self.loop())

    def loop(self):
        self.looping = True
        try:
            while True:
                yield
                assert self.listed
                assert self.node.active
                self.hear("resume")
        finally:
            self.looping = False
            self.hear("unwind")

    def update(self, dt):
        assert (self.should_run, self.on, "start" in self.heard) == (True, True, True)
        self.machine.updated.append(self)
        self.hear("update")

    def ping(self):
        assert self.on
        assert self.node.active
        self.hear("ping")

    def on_parent_changed(self):
        self.hear("on_parent_changed")

    def on_disable(self):
        assert (self.on, self.should_run) == (True, False)
        self.on = False
        self.hear("on_disable")

    def on_destroy(self):
        assert (self.on, "on_destroy" in self.heard, self.listed and self.node.alive) == (False, False, False)
        assert self.transform.world_scale == (1, 1, 1)
        self.hear("on_destroy")

    def on_detach(self):
        assert "on_detach" not in self.heard
        self.hear("on_detach")


class Lifecycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.app = App(headless=True, plugins=[])
        self.nodes, self.scripts, self.updated, self.edit_count, self.closing = [], [], [], 0, False

    def teardown(self):
        self.closing = True
        for node in self.nodes:
            node.destroyed = True
        self.app.close()

    def enlist(self, node, script):
        script.node, script.listed = node, True
        node.scripts.append(script)
        self.scripts.append(script)
        return script

    def apply(self, edit, caller=None):
        if self.closing:
            return
        self.edit_count += 1
        kind, first, second, flag, traps = edit
        living = [node for node in self.nodes if node.alive]
        if kind == "spawn" or not living:
            parent = living[first % len(living)] if living and second % 3 else None
            node = Node(parent, flag or second > 1)
            self.nodes.append(node)
            scripts = [self.enlist(node, Script(self, given)) for given in (traps, {})]
            self.app.world.spawn(*scripts, parent=parent and parent.entity, active=node.own_switch)
            return
        own = caller is not None and first < 4 and caller.node.alive  # Callbacks mostly act on themselves.
        node = caller.node if own else living[first % len(living)]
        other = living[second % len(living)]
        script = node.scripts[second % len(node.scripts)] if node.scripts else None
        if own and caller.listed and second < 5:
            script = caller
        if kind == "destroy":
            node.destroyed = True
            node.entity.destroy()
        elif kind == "reparent" and flag and node in other.lineage():
            with pytest.raises(ArgumentError):
                node.entity.set_parent(other.entity)
        elif kind == "reparent":
            node.parent = other if flag else None
            node.entity.set_parent(other.entity if flag else None)
        elif kind == "activate":
            node.own_switch = flag
            node.entity.active = flag
        elif kind == "add":
            node.entity.add(self.enlist(node, Script(self, traps)))
        elif kind == "send":
            node.entity.send("ping")
        elif kind == "enable" and script:
            script.switch = flag
            script.enabled = flag
        elif script:
            script.listed = False
            node.scripts.remove(script)
            node.entity.remove(script)

    @initialize(first=TRAPS, second=TRAPS)
    def begin(self, first, second):
        self.apply(("spawn", 0, 0, True, first))
        self.apply(("spawn", 0, 1, True, second))

    @rule(edit=edits(TRAPS))
    def edit(self, edit):
        self.apply(edit)

    @rule()
    def step(self):
        self.updated, edits_before = [], self.edit_count
        self.app.step()
        assert self.updated == [script for script in self.scripts if script in self.updated]
        if self.edit_count == edits_before:
            assert self.updated == [script for script in self.scripts if script.should_run]

    @invariant()
    def entities_agree(self):
        living = [node for node in self.nodes if node.alive]
        assert self.app.world.find_all() == [node.entity for node in living]
        assert len({node.entity.row for node in living}) == len(living)
        for node in living:
            assert node.entity.parent is (node.parent and node.parent.entity)
            assert set(node.entity.children) == {child.entity for child in living if child.parent is node}
            assert (node.entity.active, node.entity.active_in_hierarchy) == (node.own_switch, node.active)
            assert node.entity.get_all(Script) == node.scripts
        for node in self.nodes:
            if not node.alive:
                with pytest.raises(DeadEntityError):
                    node.entity.transform  # noqa: B018

    @invariant()
    def behaviours_agree(self):
        present = [script for script in self.scripts if script.listed and script.node.alive]
        assert self.app.world.components(Script) == present
        for script in self.scripts:
            assert (script.on, script.attached) == (script.should_run, script in present)
            assert not script.looping or (script in present and script.node.active)
            assert ("on_destroy" in script.heard) == ("awake" in script.heard and script not in present)
            assert ("on_detach" in script.heard) == ("on_attach" in script.heard and script not in present)
            assert "awake" in script.heard or not (script in present and script.node.active)


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=100, stateful_step_count=25)

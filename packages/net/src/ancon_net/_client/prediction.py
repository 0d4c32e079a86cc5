"""Client-side prediction: running the owner's commands at once, and replaying them when the server disagrees."""

import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyglm import glm

from ancon import vec3
from ancon_net._bodies import BodyPose, PhysicsLink
from ancon_net._client.replicas import ComponentReplica, Replica
from ancon_net._errors import ProtocolError
from ancon_net._limits import MAX_COMMANDS, MAX_DATAGRAM
from ancon_net._session import MissingEntityError
from ancon_net._wire.messages import Command, Commands, PredictedState

if TYPE_CHECKING:
    from ancon_net._client.client import Client

_TOLERANCE = 1e-3  # Metres.
_SMOOTHING = 0.1  # The time constant, in seconds, with which a correction's visible offset decays.
_TELEPORT = 2.0  # Metres. A larger correction is shown at once.
_Outcome = tuple[BodyPose, list[bytes]]


@dataclass(slots=True)
class _Step:
    number: int
    command: Command
    outcome: _Outcome | None = None


class Prediction:
    def __init__(self, client: "Client", replica: Replica, copy: ComponentReplica, first_number: int) -> None:
        self._client, self._bodies, self._replica, self.copy = client, client.app[PhysicsLink], replica, copy
        self._entity, self._number, self._jumps = replica.entity, first_number, replica.jumps
        self._steps: deque[_Step] = deque()  # Those that the server has yet to run.
        self._confirmed: _Outcome | None = None  # The prediction for the last command that the server has run.
        self._state: PredictedState | None = None
        self._newest, self._runs = -1, True
        self._offset = vec3()  # From its simulated position to where it is drawn.
        self._hidden: tuple[vec3, vec3, BodyPose] | None = None

    def take_update(self, state: PredictedState) -> None:
        if len(state.values) != len(self.copy.data):
            raise ProtocolError("A predicted entity's state does not fit its class.")
        if state.update > self._newest and state.update >= self._replica.described_at:
            for field, data in zip(self.copy.schema.fields, state.values, strict=True):
                # Decode now, so that a bad value ends the connection instead of raising in a later frame.
                if not field.by_owner:
                    with suppress(MissingEntityError):
                        field.codec.decode(data, self._client)
            self._state, self._newest = state, state.update

    def step(self, dt: float) -> None:
        if self._state is not None:
            state, self._state = self._state, None
            self._reconcile(state, dt)
        # Otherwise it stalls until the server answers again.
        if len(self._steps) < MAX_COMMANDS and self._entity.alive:
            command = Command(self._client.seen_at, self.copy.component._read_command(self._client))
            self._number += 1
            self._steps.append(_Step(self._number, command))
            self._run(self._steps[-1], dt)

    def commands(self) -> Commands | None:
        """All that the server has not confirmed, oldest first, so that no loss leaves a gap."""
        chosen, room = [], MAX_DATAGRAM - 32
        for step in self._steps:
            if (room := room - len(step.command.data) - 10) < 0:
                break
            chosen.append(step.command)
        return Commands(self._replica.id, self._steps[0].number, chosen) if chosen else None

    def _run(self, step: _Step, dt: float) -> None:
        """Run a command as the server will decode it, so that rounding cannot make them diverge."""
        behaviour, schema, _ = self.copy
        assert schema.command is not None
        if self._runs:
            with suppress(MissingEntityError):
                behaviour.simulate(schema.command.decode(step.command.data, self._client), dt)
        if self._entity.alive:
            values = [
                b"" if field.by_owner else field.encode(getattr(behaviour, field.name), self._client)
                for field in schema.fields
            ]
            step.outcome = self._bodies.body_pose(self._entity), values

    def _reconcile(self, state: PredictedState, dt: float) -> None:
        while self._steps and self._steps[0].number <= state.done:
            self._confirmed = self._steps.popleft().outcome
        truth = BodyPose(state.position, state.rotation, state.grounded), state.values
        jumped, self._jumps = self._jumps != self._replica.jumps, self._replica.jumps
        switched, self._runs = self._runs != state.runs, state.runs
        if self._confirmed is not None and not (jumped or switched) and _agree(self._confirmed, truth):
            return
        entity, bodies, (behaviour, schema, _) = self._entity, self._bodies, self.copy
        was, self._confirmed = bodies.body_pose(entity).position, truth
        before = {field.name: getattr(behaviour, field.name) for field in schema.fields}
        bodies.place(entity, *truth[0])
        for field, data in zip(schema.fields, state.values, strict=True):
            if not field.by_owner:
                with suppress(MissingEntityError):
                    setattr(behaviour, field.name, field.codec.decode(data, self._client))
        self._client.replaying = True
        try:
            for step in self._steps:
                if entity.alive:
                    self._run(step, dt)
        finally:
            self._client.replaying = False
        if not entity.alive:
            return
        body_pose = bodies.body_pose(entity)
        bodies.place(entity, *body_pose)  # Otherwise physics would interpolate from where the replay began.
        self._offset += was - body_pose.position
        if jumped or glm.length(self._offset) > _TELEPORT:
            self._offset = vec3()
        stats = self._client.app.stats
        stats["net.correction"] = max(stats.get("net.correction", 0), glm.distance(was, body_pose.position))
        for name, old in before.items():
            if getattr(behaviour, name) != old:
                self._client.app.dispatcher.send(entity, "on_synced", behaviour, name, old)

    def show(self, dt: float) -> None:
        """Offset the transform by what remains of the corrections, from late in one frame to the start of the next."""
        self._offset *= math.exp(-dt / _SMOOTHING)
        if glm.length(self._offset) < _TOLERANCE:
            self._offset = vec3()
        elif self._entity.alive:
            body_pose, transform = self._bodies.body_pose(self._entity), self._entity.transform
            true = transform.position
            transform.world_position += self._offset
            self._hidden = true, transform.position, body_pose

    def unshow(self) -> None:
        hidden, self._hidden = self._hidden, None
        if hidden is not None and self._entity.alive and self._entity.transform.position == hidden[1]:
            self._entity.transform.position, _, body_pose = hidden
            now = self._bodies.body_pose(self._entity)
            # A physics query has treated the offset as a teleport.
            if now.position != body_pose.position or now.grounded != body_pose.grounded:
                self._bodies.place(self._entity, body_pose.position, None, body_pose.grounded)


def _agree(predicted: _Outcome, truth: _Outcome) -> bool:
    ours, theirs = predicted[0], truth[0]
    turn: Any = glm.dot(glm.quat(ours.rotation), theirs.rotation)
    near = glm.distance(ours.position, theirs.position) <= _TOLERANCE and abs(turn) > 1 - 1e-6
    return bool(near and ours.grounded == theirs.grounded and predicted[1] == truth[1])

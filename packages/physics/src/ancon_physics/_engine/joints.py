"""Which joints are in the solver: those that run, and whose two bodies run too."""

import heapq
from typing import TYPE_CHECKING

from ancon import Entity
from ancon_physics.solver import JointSpec

if TYPE_CHECKING:
    from ancon_physics._components.joint import Joint
    from ancon_physics._engine.simulation import Simulation


class Joints:
    def __init__(self, simulation: "Simulation") -> None:
        self.connected: dict[Joint, tuple[int, JointSpec]] = {}
        self.vacant: list[int] = []  # A heap.
        self.servos: dict[Joint, None] = {}
        self._simulation = simulation
        self._by_entity: dict[Entity, dict[Joint, None]] = {}  # Under both of its ends.

    def enlist(self, joint: "Joint") -> None:
        self.connect(joint)
        for end in joint._ends():
            self._by_entity.setdefault(end, {})[joint] = None

    def dismiss(self, joint: "Joint") -> None:
        self._disconnect(joint)
        for end in joint._ends():
            del self._by_entity[end][joint]
            if not self._by_entity[end]:
                del self._by_entity[end]

    def connect(self, joint: "Joint") -> None:
        """Bring the solver into line with the joint as it is now."""
        solver, spec, known = self._simulation.solver, joint._spec(), self.connected.get(joint)
        if spec is None:
            self._disconnect(joint)
            return
        if known is None:
            slot = heapq.heappop(self.vacant) if self.vacant else len(self.connected)
            solver.add_joint(slot, spec)
        else:
            slot = known[0]
            if joint.motor_target is not None and joint in self.servos:
                spec = spec._replace(motor_speed=known[1].motor_speed)
            if spec != known[1]:
                solver.update_joint(slot, spec)
        self.connected[joint] = slot, spec
        if joint.motor_target is None:
            self.servos.pop(joint, None)
        else:
            self.servos[joint] = None

    def connect_all(self, entity: Entity) -> None:
        for joint in self._by_entity.get(entity, ()):
            self.connect(joint)

    def disconnect_all(self, entity: Entity) -> None:
        for joint in self._by_entity.get(entity, ()):
            self._disconnect(joint)

    def steer(self, dt: float) -> None:
        """A servo is a motor whose speed is chosen anew at each step, so a solver needs only the one kind."""
        for joint in self.servos:
            slot, spec = self.connected[joint]
            speed = joint._servo_speed(dt)
            if speed != spec.motor_speed:
                self.connected[joint] = slot, (spec := spec._replace(motor_speed=speed))
                self._simulation.solver.update_joint(slot, spec)

    def _disconnect(self, joint: "Joint") -> None:
        if (known := self.connected.pop(joint, None)) is not None:
            self._simulation.solver.remove_joint(known[0])
            heapq.heappush(self.vacant, known[0])
            self.servos.pop(joint, None)

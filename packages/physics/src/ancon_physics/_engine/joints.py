"""Which joints are in the solver: those that run, and whose two bodies run too."""

import heapq
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ancon import Entity, vec3
from ancon_physics.solver import JointSpec

if TYPE_CHECKING:
    from ancon_physics._components.joint import Joint
    from ancon_physics._engine.simulation import Simulation


class Joints:
    def __init__(self, simulation: "Simulation") -> None:
        self.connected: dict[Joint, tuple[int, JointSpec]] = {}
        self.vacant: list[int] = []  # A heap of free joint numbers.
        self.servos: dict[Joint, None] = {}
        self.measured: dict[Joint, None] = {}
        self._simulation = simulation
        self._by_entity: dict[Entity, dict[Joint, None]] = {}  # Under both of its ends.

    def register(self, joint: "Joint") -> None:
        self.connect(joint)
        for end in joint._ends():
            self._by_entity.setdefault(end, {})[joint] = None

    def unregister(self, joint: "Joint") -> None:
        self._disconnect(joint)
        for end in joint._ends():
            del self._by_entity[end][joint]
            if not self._by_entity[end]:
                del self._by_entity[end]

    def connect(self, joint: "Joint") -> None:
        """Update the solver from the joint's current state."""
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
        if joint._is_measured():
            self.measured[joint] = None
        else:
            self.measured.pop(joint, None)
            self._simulation.joint_loads.pop(slot, None)

    def connect_all(self, entity: Entity) -> None:
        for joint in self._by_entity.get(entity, ()):
            self.connect(joint)

    def disconnect_all(self, entity: Entity) -> None:
        for joint in self._by_entity.get(entity, ()):
            self._disconnect(joint)

    def steer(self, dt: float) -> None:
        """Update the servos. Each is a motor whose speed is chosen at each step,
        so solvers need only velocity motors.
        """
        for joint in self.servos:
            slot, spec = self.connected[joint]
            speed = joint._servo_speed(dt)
            if speed != spec.motor_speed:
                self.connected[joint] = slot, (spec := spec._replace(motor_speed=speed))
                self._simulation.solver.update_joint(slot, spec)

    def measure(self) -> None:
        self._simulation.solver.measure_joints({self.connected[joint][0] for joint in self.measured})

    def break_overloaded(self, dt: float) -> list["Joint"]:
        """Record the last step's loads, and break the joints that they exceeded."""
        simulation = self._simulation
        impulses: Mapping[int, tuple[vec3, vec3]] = simulation.solver.joint_impulses()
        broken = []
        for slot, joint in sorted((self.connected[joint][0], joint) for joint in self.measured):
            if slot in impulses:
                force, torque = simulation.joint_loads[slot] = impulses[slot][0] / dt, impulses[slot][1] / dt
                if joint._is_overloaded(force, torque):
                    joint._broken = True
                    self._disconnect(joint)
                    broken.append(joint)
        return broken

    def _disconnect(self, joint: "Joint") -> None:
        if (known := self.connected.pop(joint, None)) is not None:
            self._simulation.solver.remove_joint(known[0])
            heapq.heappush(self.vacant, known[0])
            self.servos.pop(joint, None)
            self.measured.pop(joint, None)
            self._simulation.joint_loads.pop(known[0], None)

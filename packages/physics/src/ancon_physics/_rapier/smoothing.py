"""Drops the contacts in seams between static colliders, or gives them the normal of the combined surface."""

from typing import Any

import rapier3d as rapier
from pyglm.glm import dot

from ancon_physics._engine.seams import Seams, facing, lies_flat, true_plane
from ancon_physics._rapier.geometry import vector, xyz
from ancon_physics._rapier.trees import Owner

_SHALLOW = 0.01  # Metres. A body that is deeper in may have no other support.
_TILTED = 0.99985  # The cosine of a degree.
_ON, _OFF = rapier.ActiveHooks.MODIFY_SOLVER_CONTACTS, rapier.ActiveHooks.empty()


class RapierSeamFilter:
    """Rapier's contact hook. A collider calls it until it is found to have no seams, so other levels pay nothing."""

    def __init__(self, owners: dict[rapier.ColliderHandle, Owner], seams: Seams) -> None:
        self.seams = seams
        self.hooked: set[rapier.ColliderHandle] = set()
        self._owners = owners
        self._seamless: list[rapier.ColliderHandle] = []  # Found in this step.
        self._unhooked: dict[Owner, rapier.ColliderHandle] = {}

    def copy(self, owners: dict[rapier.ColliderHandle, Owner]) -> "RapierSeamFilter":
        twin = RapierSeamFilter(owners, self.seams.copy())
        twin.hooked, twin._unhooked = self.hooked.copy(), self._unhooked.copy()
        return twin

    def forget(self, collider: rapier.ColliderHandle) -> None:
        self.hooked.discard(collider)
        self._unhooked.pop(self._owners[collider], None)

    def before_step(self, colliders: rapier.ColliderSet) -> None:
        for owner in self.seams.refresh():
            if (handle := self._unhooked.pop(owner, None)) is not None:
                colliders[handle].active_hooks = _ON
                self.hooked.add(handle)

    def after_step(self, colliders: rapier.ColliderSet) -> None:
        if not self._seamless:
            return
        for handle in sorted(set(self._seamless), key=self._owners.__getitem__):  # Threads find them in any order.
            colliders[handle].active_hooks = _OFF
            self.hooked.remove(handle)
            self._unhooked[self._owners[handle]] = handle
        self._seamless.clear()

    def modify_solver_contacts(self, context: Any) -> None:
        static = context.collider1
        if not (first := static in self.hooked):
            static = context.collider2
        planes = self.seams.planes(self._owners[static])
        if not planes:
            self._seamless.append(static)
            return
        normal = vector(context.normal)
        if lies_flat(planes, normal):
            return
        normal, other = (normal, context.collider2) if first else (-normal, context.collider1)
        planes = facing(planes, normal, vector(context.colliders[other].translation))
        if not planes:
            return
        ends = [(vector(contact.point), vector(contact.point2)) for contact in context.solver_contacts]
        plane = true_plane(planes, normal, [pair[not first] for pair in ends])
        if plane is None:
            return
        heights = [dot(pair[first], plane.normal) - plane.offset for pair in ends]
        if min(heights) > -_SHALLOW and dot(normal, plane.normal) < _TILTED:
            # The tile that it is on already supports it. One more point would brake a ball.
            context.clear_solver_contacts()
            return
        context.normal = xyz(plane.normal if first else -plane.normal)
        for index, (pair, height) in enumerate(zip(ends, heights, strict=True)):
            points = xyz(pair[first] - plane.normal * height), xyz(pair[first])
            context.set_solver_contact(index, point=points[not first], point2=points[first], dist=height)

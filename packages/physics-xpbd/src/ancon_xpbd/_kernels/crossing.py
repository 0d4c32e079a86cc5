"""Stops tunnelling through meshes. A mesh has no inside, so a shape whose centre has crossed it cannot
be pushed back.
"""

from ancon import AnyArray
from ancon_xpbd._kernels import vectors as v
from ancon_xpbd._kernels.broad import parts_of
from ancon_xpbd._kernels.compiler import inline, kernel
from ancon_xpbd._kernels.vectors import Quat, Vec
from ancon_xpbd._layout import MESH, Record

# As a fraction of a triangle's area: how far past an edge still counts, so that no path slips between two.
_SEAM = 1e-6


@inline
def _in_mesh(mesh: Record, point: Vec, rotation: Quat) -> Vec:
    """`point` is from the centre of mass of the mesh's body, which has this rotation."""
    local = v.sub(v.rotate(v.conjugate(rotation), point), v.load(mesh.position))
    return v.rotate(v.conjugate(v.load_quat(mesh.rotation)), local)


@kernel
def stop(bodies: AnyArray, contacts: AnyArray, parts: AnyArray, triangles: AnyArray) -> None:
    """Cut short each path, through this substep, that would take the middle of a shape through a triangle."""
    for at in range(len(contacts)):
        contact = contacts[at]
        first, second, number = parts_of(contact.key)
        if not (contact.active and parts[second].kind == MESH):
            continue
        a, b, part, mesh = bodies[contact.a], bodies[contact.b], parts[first], parts[second]
        corners, core = triangles[mesh.span[0] + number].corners, v.load(part.core)
        p, q, r = v.load_row(corners, 0), v.load_row(corners, 1), v.load_row(corners, 2)
        start = v.sub(v.load(a.previous_position), v.load(b.previous_position))
        start = v.add(start, v.rotate(v.load_quat(a.previous_rotation), core))
        start = _in_mesh(mesh, start, v.load_quat(b.previous_rotation))
        end = v.add(v.sub(v.load(a.position), v.load(b.position)), v.load(a.shift))
        end = v.add(end, v.rotate(v.turned(v.load_quat(a.rotation), v.load(a.turn)), core))
        end = _in_mesh(mesh, end, v.load_quat(b.rotation))
        normal = v.cross(v.sub(q, p), v.sub(r, p))
        before, after = v.dot(v.sub(start, p), normal), v.dot(v.sub(end, p), normal)
        if not before * after < 0:
            continue
        path = v.sub(end, start)
        hit = v.along(start, path, before / (before - after))
        p, q, r = v.sub(p, hit), v.sub(q, hit), v.sub(r, hit)
        inside = min(v.dot(v.cross(p, q), normal), v.dot(v.cross(q, r), normal), v.dot(v.cross(r, p), normal))
        if inside > -_SEAM * v.dot(normal, normal):
            kept = max(abs(before) - part.tolerance * v.length(normal), 0.0) / abs(before - after)
            back = v.rotate(v.compose(v.load_quat(b.rotation), v.load_quat(mesh.rotation)), v.scale(path, kept - 1))
            v.store(a.shift, v.add(v.load(a.shift), v.times(back, v.positive(v.load(a.inverse_mass)))))

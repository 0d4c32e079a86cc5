"""Shortest paths, by A* over what can be seen from each corner, in the manner of Polyanya (Cui, Harabor, Grastien).

A root is a point at which a path turns. The search follows a root's view from polygon to polygon, narrowed by each
portal, and starts a new root where a corner cuts that view off. So paths are taut as they are found, and the way
in which the ground was cut into polygons does not bend them. X and Z are in cells, and so are costs.
"""

import math
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

from ancon import AnyArray, kernel
from ancon_nav._layout import AREA, END_LINK, END_PORTAL, EPSILON, FIRST_LINK, FIRST_PORTAL, ISLAND, MeshArrays
from ancon_nav._query.surface import clamp, distance, height_in, nearest

COMPLETE, START_OFF_MESH, GOAL_OFF_MESH, UNREACHABLE, TOO_FAR = range(5)
MAX_NODES = 2**16  # Some milliseconds in the kernel. A search that needs more gives the best path so far.
_BARRED_COST = 1e6  # The cost of a barred area to an agent that starts in it.
_HEURISTIC_WEIGHT = 1.03  # Paths may be this much too long, and far fewer near-ties are explored.
_FINISHED = _NO_PORTAL = -1

# Two normals, (x, z) each, of lines through a root. It sees what is in front of both. Zeros hide nothing.
View: TypeAlias = tuple[float, float, float, float]
_FULL_VIEW = (0.0, 0.0, 0.0, 0.0)


class _Root(NamedTuple):
    x: float
    z: float
    polygon: int
    cost: float  # From the start.
    parent: int
    link: float  # The id of the link that starts here, or 0.


class _Search:
    def __init__(
        self, mesh: MeshArrays, links: AnyArray, costs: AnyArray, goal: tuple[int, float, float, float]
    ) -> None:
        self.mesh, self.links, self.costs, self.cell = mesh, links, costs.tolist(), mesh.grid.item(0)
        self.goal, self.goal_x, self.goal_y, self.goal_z = goal
        self.roots: list[_Root] = []
        # The estimate, a serial number, the root, the polygon, the one before, the portal, and the part that is seen.
        self.heap: list[tuple[float, int, int, int, int, int, float, float]] = []
        self.pushed = 0
        self.cheapest: dict[int, float] = {}  # By 3 * portal + its low end, high end or middle; or by -1 - link.
        self.closest = (math.inf, _Root(0, 0, 0, 0, -1, 0))  # The squared distance to the goal, and the point.

    def run(self, polygon: int, x: float, z: float) -> int:
        """Leaves the path's end as the last root, and returns a status."""
        self.fan(_Root(x, z, polygon, 0.0, -1, 0.0), -1)
        while self.heap and self.pushed < MAX_NODES:
            _, _, root, polygon, before, portal, low, high = heappop(self.heap)
            if polygon == _FINISHED:
                self.roots.append(self.roots[root])
                return COMPLETE
            if portal == _NO_PORTAL:
                self.look(root, polygon, before, _FULL_VIEW)
            else:
                self.look_through(root, polygon, before, portal, low, high)
        self.roots.append(self.closest[1])
        return TOO_FAR if self.heap else UNREACHABLE

    def push(self, estimate: float, root: int, polygon: int, before: int, portal: int, low: float, high: float) -> None:
        self.pushed += 1
        heappush(self.heap, (estimate, self.pushed, root, polygon, before, portal, low, high))

    def add(self, root: _Root) -> int:
        self.roots.append(root)
        return len(self.roots) - 1

    def fan(self, root: _Root, before: int) -> None:
        """Start from a root that sees all of its polygon."""
        estimate = root.cost + _HEURISTIC_WEIGHT * distance(self.goal_x - root.x, self.goal_z - root.z)
        self.push(estimate, self.add(root), root.polygon, before, _NO_PORTAL, 0.0, 0.0)

    def improves(self, key: int, cost: float) -> bool:
        if cost >= self.cheapest.get(key, math.inf) - EPSILON:
            return False
        self.cheapest[key] = cost
        return True

    def look_through(self, index: int, polygon: int, before: int, portal: int, low: float, high: float) -> None:
        root = self.roots[index]
        axis, sign, line, *ends, _, corners = self.mesh.portals[portal].tolist()
        rate, normals = min(self.costs[self.mesh.polygons.item(polygon, AREA)], _BARRED_COST), []
        for end, along in enumerate((low, high)):
            x, z = (line, along) if axis == 0 else (along, line)
            dx, dz = x - root.x, z - root.z
            length = distance(dx, dz)
            scale = (sign if axis == end else -sign) / length
            nx, nz = -dz * scale, dx * scale  # It points into the view.
            normals.append((nx, nz))
            cost = root.cost + rate * length
            if corners >> end & 1 and along == ends[end] and self.improves(3 * portal + end, cost):
                self.look(self.add(_Root(x, z, polygon, cost, index, 0.0)), polygon, before, (-nx, -nz, 0.0, 0.0))
        self.look(index, polygon, before, (*normals[0], *normals[1]))

    def look(self, index: int, polygon: int, before: int, view: View) -> None:
        """Find the goal, the links and the portals that a root sees in a polygon."""
        root, row = self.roots[index], self.mesh.polygons[polygon].tolist()
        rate = min(self.costs[row[AREA]], _BARRED_COST)
        x, z = clamp(self.goal_x, row[0], row[2]), clamp(self.goal_z, row[1], row[3])
        if _sees(view, x - root.x, z - root.z):
            end = _Root(x, z, polygon, root.cost + rate * distance(x - root.x, z - root.z), index, 0.0)
            dx, dz = x - self.goal_x, z - self.goal_z
            dy = (height_in(self.mesh.heights, row, x, z) - self.goal_y) / self.cell
            if polygon == self.goal:
                self.push(end.cost, self.add(end), _FINISHED, -1, _NO_PORTAL, 0.0, 0.0)
            if (squared := dx * dx + dz * dz + dy * dy) < self.closest[0] - EPSILON:
                self.closest = squared, end
        for link in range(row[FIRST_LINK], row[END_LINK]):
            x, z, to_x, to_z, length, beyond, area, name = self.links[link].tolist()
            cost = root.cost + rate * distance(x - root.x, z - root.z)
            if (
                self.costs[int(area)] < math.inf
                and _sees(view, x - root.x, z - root.z)
                and self.improves(-1 - link, cost)
            ):
                start = self.add(_Root(x, z, polygon, cost, index, name))
                self.fan(_Root(to_x, to_z, int(beyond), cost + length * self.costs[int(area)], start, 0.0), -1)
        for portal, edge in enumerate(
            self.mesh.portals[row[FIRST_PORTAL] : row[END_PORTAL]].tolist(), row[FIRST_PORTAL]
        ):
            if edge[5] != before:
                self.cross(index, polygon, row[AREA], portal, edge, view)

    def cross(self, index: int, polygon: int, area: int, portal: int, edge: list[int], view: View) -> None:
        """Go on through the part of a portal that is in view. U runs along the portal, and V across it."""
        root, (axis, sign, line, first, last, beyond, _) = self.roots[index], edge
        u, v = (root.z, root.x) if axis == 0 else (root.x, root.z)
        low, high = float(first), float(last)
        for at in (0, 2):
            nu, offset = view[at + 1 - axis], view[at + axis] * (line - v)
            at_low, at_high = nu * (low - u) + offset, nu * (high - u) + offset
            if at_low < -EPSILON or at_high < -EPSILON:
                if at_low <= EPSILON and at_high <= EPSILON:
                    return
                cut = low + (high - low) * (at_low / (at_low - at_high))
                low, high = (cut, high) if at_low < 0 else (low, cut)
        next_area = self.mesh.polygons.item(beyond, AREA)
        if next_area != area and self.costs[next_area] == math.inf:
            return
        goal_u, goal_v = (self.goal_z, self.goal_x) if axis == 0 else (self.goal_x, self.goal_z)
        rate, next_rate = min(self.costs[area], _BARRED_COST), min(self.costs[next_area], _BARRED_COST)
        near, far = (line - v) * sign, abs(goal_v - line)
        if near <= EPSILON:  # The root is on the portal's line, so its view has no width.
            places = [clamp(u, low, high)]
        else:
            best = clamp(u + (goal_u - u) * (near / (near + far)), low, high)
            if abs(next_rate - rate) <= EPSILON:
                left = distance(best - u, near) + distance(goal_u - best, far)
                behind = distance(clamp(u, low, high) - u, near)
                estimate = root.cost + _HEURISTIC_WEIGHT * left + (rate - _HEURISTIC_WEIGHT) * behind
                self.push(estimate, index, beyond, polygon, portal, low, high)
                return
            # A path bends where the cost changes, as light does. It meets a long cheap stretch at the critical angle.
            ratio = min(rate, next_rate) / max(rate, next_rate)
            slant = ratio / math.sqrt(1 - ratio * ratio)
            fixed, across, free = (u, near, goal_u) if next_rate < rate else (goal_u, far, u)
            bent = clamp(free, fixed - across * slant, fixed + across * slant)
            places = [best, clamp(bent, low, high), low, high]
        for along in places:
            cost = root.cost + rate * distance(along - u, near)
            end = 0 if along == first else 1 if along == last else 2
            onward = next_rate * distance(goal_u - along, far) if end == 2 else 0.0
            if self.improves(3 * portal + end, cost + onward):
                x, z = (line, along) if axis == 0 else (along, line)
                self.fan(_Root(x, z, beyond, cost, index, 0.0), polygon)

    def write(self, points: AnyArray) -> tuple[int, float]:
        """Follow the last root back to the start, leaving out those at which the path goes straight on."""
        chain = [self.roots[-1]]
        root = self.roots[chain[0].parent]
        while root.parent >= 0:
            earlier, later = self.roots[root.parent], chain[-1]
            ax, az, bx, bz = root.x - earlier.x, root.z - earlier.z, later.x - root.x, later.z - root.z
            straight = abs(ax * bz - az * bx) <= EPSILON and ax * bx + az * bz >= -EPSILON
            if root.link or earlier.link or not straight:
                chain.append(root)
            root = earlier
        chain.append(root)
        length, last = 0.0, None
        for index, root in enumerate(reversed(chain)):
            y = height_in(self.mesh.heights, self.mesh.polygons[root.polygon].tolist(), root.x, root.z)
            x, z = root.x * self.cell, root.z * self.cell
            if last is not None:
                dx, dy, dz = x - last[0], y - last[1], z - last[2]
                length += math.sqrt(dx * dx + dy * dy + dz * dz)
            last = x, y, z
            if index < len(points):
                points[index] = x, y, z, root.link, length
        return len(chain), length


def _sees(view: View, dx: float, dz: float) -> bool:
    return view[0] * dx + view[1] * dz >= -EPSILON and view[2] * dx + view[3] * dz >= -EPSILON


@kernel.twin
def nav_find_path(
    polygons: AnyArray,
    portals: AnyArray,
    heights: AnyArray,
    tiles: AnyArray,
    grid: AnyArray,
    links: AnyArray,
    costs: AnyArray,
    points: AnyArray,
    x: float,
    y: float,
    z: float,
    goal_x: float,
    goal_y: float,
    goal_z: float,
) -> tuple[int, float, int]:
    """Returns the number of the path's points, its length and a status. There are no points if there is no polygon.

    `links` is float64 (l, 8): x and z of the start and the end, the length, the polygon at the end, the area and an id.
    `costs` is float64, for each area: from 1 to infinity. As many points as fit are written to `points`, which is
    float64 (m, 5): x, y, z, the id of a link that starts there or 0, and the metres from the start.
    """
    mesh, (cell, _, _, reach, headroom) = MeshArrays(polygons, portals, heights, tiles, grid), grid.tolist()
    x, z, goal_x, goal_z = x / cell, z / cell, goal_x / cell, goal_z / cell
    start, goal = nearest(mesh, x, y, z, math.inf, -1), nearest(mesh, goal_x, goal_y, goal_z, math.inf, -1)
    if start[0] < 0 or goal[0] < 0:
        return 0, 0.0, START_OFF_MESH
    status, island = COMPLETE, polygons.item(start[0], ISLAND)
    if distance(start[1] - x, start[3] - z) * cell > reach or abs(start[2] - y) > headroom:
        status = START_OFF_MESH
    elif distance(goal[1] - goal_x, goal[3] - goal_z) * cell > reach or abs(goal[2] - goal_y) > headroom:
        status = GOAL_OFF_MESH
    if polygons.item(goal[0], ISLAND) != island:  # This spares a search of the whole island.
        goal, status = nearest(mesh, goal_x, goal_y, goal_z, math.inf, island), status or UNREACHABLE
    search = _Search(mesh, links, costs, goal)
    outcome = search.run(start[0], start[1], start[3])
    return *search.write(points), outcome if outcome == TOO_FAR else status or outcome

"""The columns of the agents' arrays, as the kernel takes them. Units are metres and seconds."""

# `motion`, float64 (n, 18).
X, Y, Z = range(3)  # On the mesh.
VX, VZ = range(3, 5)
WANT_X, WANT_Z = range(5, 7)  # The desired velocity, before avoidance.
GOAL_X, GOAL_Y, GOAL_Z = range(7, 10)
REMAINING = 10  # Along the path.
WAITED = 11  # How long it has been held up.
VISIBILITY_TIMER = 12  # The time until its next line-of-sight check of its corners.
# Its stopping distance from the path's end. After it arrives, the distance within which later agents with the same goal
# stop.
STOP = 13
RADIUS, HEIGHT, SPEED, ACCELERATION = range(14, 18)

# `state`, int64 (n, 7).
STATUS, POLYGON, CURSOR, CORNER_COUNT, BARRED, RANK, EVENT = range(7)

# The values of STATUS. Agents from ON_LINK on have no polygon, and take no part in avoidance.
IDLE, MOVING, ARRIVED, BLOCKED, ON_LINK, OFF_MESH = range(6)

# The values of EVENT, which the kernel's functions set for Python to handle.
NOTHING, AT_END, AT_LINK, NEEDS_PATH = range(4)

# `corners`, float64 (n, MAX_CORNERS, 5): x, y, z, the id of a link that starts there or 0, and the metres left.
MAX_CORNERS = 16  # A longer path is found again when these run out.

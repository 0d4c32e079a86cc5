"""The compiled part. Each function is documented at its twin: search Ancon's source for its name."""

from typing import Any, TypeAlias

import numpy as np

_Array: TypeAlias = np.ndarray[Any, Any]
_Batches: TypeAlias = tuple[_Array, _Array, dict[int, list[tuple[int, int, int, int]]]]

INTERFACE: int

class Store:
    def bind(self, positions: _Array, rotations: _Array, scales: _Array, parents: _Array, dirty: _Array, /) -> None: ...

class Pose:
    position: Any
    rotation: Any
    scale: Any
    world_position: Any
    world_rotation: Any
    forward: Any
    right: Any
    up: Any
    def translate(self, offset: object, space: str = "parent") -> None: ...
    def rotate(self, axis: object, degrees: float, space: str = "parent") -> None: ...

def learn_values(vector: object, frozen_vector: object, rotation: object, frozen_rotation: object, /) -> bool: ...
def learn_classes(store: type[Store], pose: type[Pose], /) -> None: ...
def set_threads(count: int, /) -> None: ...
def register_twin(name: str, twin: object, /) -> None: ...
def number(
    value: object, what: str, *, above: float | None = None, least: float | None = None, most: float | None = None
) -> float: ...
def vec3(value: object, what: str) -> Any: ...
def scale(value: object, what: str) -> Any: ...
def quat(value: object, what: str) -> Any: ...
def euler(pitch: float = 0.0, yaw: float = 0.0, roll: float = 0.0) -> Any: ...
def sample_pieces(table: _Array, pieces: _Array, factors: _Array, /) -> _Array: ...
def add_pieces(
    poses: _Array,
    characters: _Array | None,
    table: _Array,
    pieces: _Array,
    factors: _Array,
    masks: _Array | None,
    nodes: int,
    /,
) -> None: ...
def unit_rotations(poses: _Array, nodes: int, /) -> _Array: ...
def advance_clips(
    seconds: _Array,
    speeds: _Array,
    animator: _Array,
    source: _Array,
    target: _Array,
    progress: _Array,
    fade_rate: _Array,
    rate: _Array,
    layer_speed: _Array,
    loop: _Array,
    length: _Array,
    time: _Array,
    before: _Array,
    /,
) -> tuple[_Array, _Array]: ...
def due_clips(steps: _Array, time: _Array, ahead: _Array, behind: _Array, /) -> _Array: ...
def locate_pieces(
    rows: _Array,
    clip: _Array,
    time: _Array,
    length: _Array,
    weights: _Array,
    keys: _Array,
    starts: _Array,
    rates: _Array,
    /,
) -> tuple[_Array, _Array]: ...
def batch_for_view(
    slots: _Array,
    looks: _Array,
    mirrored: _Array | None,
    ranks: _Array,
    keys: _Array,
    commands: _Array,
    boxes: _Array,
    depth_plane: _Array,
    /,
) -> _Batches: ...
def batch_for_views(
    slots: _Array,
    looks: _Array,
    mirrored: _Array | None,
    ranks: _Array,
    keys: _Array,
    commands: _Array,
    views: _Array,
    /,
) -> _Batches: ...
def batch_for_masks(
    slots: _Array,
    looks: _Array,
    mirrored: _Array | None,
    ranks: _Array,
    keys: _Array,
    commands: _Array,
    masks: _Array,
    /,
) -> _Batches: ...
def store_motion(
    poses: _Array, moving: _Array, slots: _Array, positions: _Array, rotations: _Array, farthest: float, /
) -> _Array: ...
def interpolate_poses(starts: _Array, ends: _Array, slots: _Array, alpha: float, /) -> _Array: ...
def fit_boxes(
    slots: _Array,
    given: _Array,
    looks: _Array,
    look_boxes: _Array,
    matrices: _Array,
    boxes: _Array,
    mirrored: _Array,
    stamps: _Array,
    version: int,
    /,
) -> bool: ...
def pose_skins(
    matrices: _Array,
    rigs: _Array,
    bones: _Array,
    binds: _Array,
    bone_boxes: _Array,
    palette: _Array,
    boxes: _Array,
    /,
) -> None: ...
def cull_boxes(
    boxes: _Array, layers: _Array, casts: _Array | None, total: int, planes: _Array, wanted: int, /
) -> _Array: ...
def mark_casters(
    masks: _Array,
    outdated: _Array,
    planes: _Array,
    lenses: _Array,
    faces: _Array,
    widening: float,
    rows: _Array,
    slots: _Array,
    casting: _Array,
    boxes: _Array,
    /,
) -> None: ...
def list_casters(masks: _Array, outdated: _Array, rows: _Array, total: int, /) -> tuple[_Array, _Array]: ...
def write_poses(
    all_positions: _Array,
    all_rotations: _Array,
    all_scales: _Array,
    dirty: _Array,
    rows: _Array,
    positions: _Array | None,
    rotations: _Array | None,
    scales: _Array | None,
    /,
) -> None: ...
def rotate_rows(rotations: _Array, dirty: _Array, rows: _Array, turns: _Array, own_space: int, /) -> None: ...
def stamp_changes(dirty: _Array, parents: _Array | None, stamps: _Array, stale: _Array, version: int, /) -> None: ...
def gather_world_matrices(
    positions: _Array,
    rotations: _Array,
    scales: _Array,
    parents: _Array,
    stale: _Array,
    worlds: _Array,
    rows: _Array,
    /,
) -> _Array: ...
def mark_clusters(clip: _Array, spheres: _Array, depths: _Array, edges: _Array, /) -> _Array: ...
def advance_particles(
    fields: _Array, length: int, systems: _Array | None, forces: _Array | None, seconds: float, /
) -> None: ...
def make_particles(
    systems: _Array,
    counts: _Array,
    ranges: _Array,
    runs: _Array,
    frames: _Array,
    timing: _Array,
    starts: _Array,
    random: _Array,
    forces: _Array | None,
    total: int,
    /,
) -> _Array: ...
def replay_calls(calls: list[Any], handle: int, /) -> None: ...
def nav_nearest(
    polygons: _Array,
    portals: _Array,
    heights: _Array,
    tiles: _Array,
    grid: _Array,
    x: float,
    y: float,
    z: float,
    limit: float,
    /,
) -> tuple[int, float, float, float]: ...
def nav_raycast(
    polygons: _Array,
    portals: _Array,
    heights: _Array,
    tiles: _Array,
    grid: _Array,
    polygon: int,
    x: float,
    z: float,
    to_x: float,
    to_z: float,
    barred: int,
    /,
) -> tuple[int, float, float, float]: ...
def nav_find_path(
    polygons: _Array,
    portals: _Array,
    heights: _Array,
    tiles: _Array,
    grid: _Array,
    links: _Array,
    costs: _Array,
    points: _Array,
    x: float,
    y: float,
    z: float,
    goal_x: float,
    goal_y: float,
    goal_z: float,
    /,
) -> tuple[int, float, int]: ...
def nav_steer(
    polygons: _Array,
    portals: _Array,
    heights: _Array,
    tiles: _Array,
    grid: _Array,
    motion: _Array,
    state: _Array,
    corners: _Array,
    dt: float,
    /,
) -> None: ...
def nav_slide(
    polygons: _Array,
    portals: _Array,
    heights: _Array,
    tiles: _Array,
    grid: _Array,
    motion: _Array,
    state: _Array,
    rows: _Array,
    targets: _Array,
    /,
) -> None: ...
def nav_avoid(motion: _Array, state: _Array, dt: float, /) -> None: ...

import math

import numpy as np
import pytest
from pyglm import glm

from ancon import RIGHT, ArgumentError, Behaviour, euler, vec3
from ancon_interact import Gizmo
from ancon_scene import Camera, Draw, Mesh, MeshRenderer, Pointer, Renderables

X, Y, Z = vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1)


@pytest.fixture(params=["plain", "nested"])
def box(app, mouse, request):
    """At the origin, and larger than its gizmo, which must still be hit."""
    mouse.look_from(6, 5, 8)
    parent = app.world.spawn(position=(1, 2, 3), rotation=euler(20, 50, 10), scale=(2, 0.5, 3))
    box = app.world.spawn(MeshRenderer(Mesh.cube()), parent=parent if request.param == "nested" else None, scale=8)
    box.transform.world_position, box.transform.world_rotation = (0, 0, 0), euler(yaw=-25, roll=15)
    return box


def length(mouse):
    """Of the axes: 0.18 of the height that a 60 degree camera sees at the origin."""
    return 0.18 * 2 * math.tan(math.radians(30)) * glm.length(mouse.eye.transform.position)


def near(value, expected):
    return np.allclose(value, expected, atol=5e-3)


@pytest.mark.parametrize("space", ["world", "local"])
@pytest.mark.parametrize("axis", [X, Y, Z])
def test_an_arrow_moves_along_its_axis_only(app, mouse, box, space, axis):
    app.world.spawn(Gizmo(box, space=space))
    axis = box.transform.world_rotation * axis if space == "local" else axis
    start = axis * length(mouse) * 0.8
    aside = glm.normalize(glm.cross(axis, mouse.eye.transform.position - start)) * 0.05
    mouse.drag(start, start + axis, start + axis * 1.5 + aside)
    assert near(box.transform.world_position, axis * 1.5)


def test_a_square_moves_in_its_plane_and_snaps(app, mouse, box):
    app.world.spawn(Gizmo(box, snap_metres=0.5))
    start = (X + Z) * length(mouse) * 0.35
    mouse.drag(start, start + X * 1.1 - Z * 1.7)
    assert near(box.transform.world_position, (1, 0, -1.5))


@pytest.mark.parametrize(("snap", "expected"), [(None, 250), (45, 270)])
def test_a_ring_turns_past_half_a_turn(app, mouse, box, snap, expected):
    app.world.spawn(Gizmo(box, mode="rotate", snap_degrees=snap))
    before = box.transform.forward
    mouse.drag(*(euler(yaw=45 + yaw) * Z * length(mouse) for yaw in (0, 90, 170, 250)))
    assert near(box.transform.forward, euler(yaw=expected) * before)


def test_a_local_ring_turns_about_the_targets_axis(app, mouse, box):
    app.world.spawn(Gizmo(box, mode="rotate", space="local"))
    before = box.transform.world_rotation
    mouse.drag(*(before * euler(roll=roll) * X * length(mouse) for roll in (45, 75)))
    assert near(box.transform.right, before * euler(roll=30) * RIGHT)


def test_a_ring_seen_edge_on_turns_with_its_front(app, mouse, box):
    mouse.look_from(0, 0, 10)
    app.world.spawn(Gizmo(box, mode="rotate"))
    before, start = box.transform.forward, euler(yaw=20) * Z * length(mouse)
    mouse.drag(start, start + X * length(mouse) * 0.5)
    assert np.allclose(box.transform.forward, euler(yaw=math.degrees(0.5)) * before, atol=0.05)


def test_levers_scale_one_axis_and_the_centre_all(app, mouse, box):
    gizmo = app.world.spawn(Gizmo(box, mode="scale", snap_scale=0.25))[Gizmo]
    end = box.transform.up * length(mouse) * 0.9
    mouse.drag(end, end * 1.55)
    assert near(box.transform.scale, (8, 12, 8))
    gizmo.snap_scale = None
    mouse.drag(vec3(0), mouse.eye.transform.up * length(mouse) * -0.5)
    assert near(box.transform.scale, (4, 6, 4))
    mouse.drag(end, -end)
    assert box.transform.scale.y > 0


def test_a_drag_too_short_for_a_coarse_snap_leaves_the_scale(app, mouse, box):
    app.world.spawn(Gizmo(box, mode="scale", snap_scale=2))
    end = box.transform.up * length(mouse) * 0.9
    mouse.drag(end, end * 1.2)
    assert box.transform.scale == (8, 8, 8)


def test_the_result_shows_in_the_same_frame_and_the_gizmo_is_drawn_there(app, mouse, box):
    class Watcher(Behaviour):
        def update(self, dt):
            self.seen = box.transform.world_position

    watcher = app.world.spawn(Watcher(), Gizmo(box))[Watcher]
    mouse.to(X * length(mouse) * 0.8)
    mouse.down()
    mouse.to(X * (length(mouse) * 0.8 + 1))
    assert near(watcher.seen, X)
    assert all(near(draw.matrices[0, :3, 3], X) for draw in app[Draw].meshes)
    assert [draw.tints[2] < 0.05 < 0.9 < draw.tints[0] for draw in app[Draw].meshes].count(True) == 1  # The lit one.


@pytest.mark.parametrize(("distance", "height"), [(2, None), (200, None), (5, 30)])
def test_it_keeps_its_size_on_screen(app, mouse, distance, height):
    mouse.look_from(0, 0, distance)
    camera, camera.height = mouse.eye[Camera], height
    app.world.spawn(Gizmo(app.world.spawn(scale=7), size=0.25))
    app.step()
    tip = app[Draw].meshes[0].matrices[0] @ (0, 1, 0, 1)
    assert camera.world_to_screen(tip[:3]).y == pytest.approx(300 - 150, abs=0.1)


def test_a_ray_from_a_hand_drags_it_too(app, mouse, box):
    app.world.spawn(Gizmo(box))
    mouse.eye[Pointer].enabled = False
    hand = app.world.spawn(Pointer(control="hand/trigger"), position=(0, length(mouse) * 0.8, 6))
    app.input.press("hand/trigger")
    app.step()
    hand.transform.translate((0.3, 2, 0))
    app.step()
    assert near(box.transform.world_position, (0, 2, 0))


def test_with_no_living_target_it_is_hidden(app, mouse, box):
    gizmo = app.world.spawn(Gizmo(box))[Gizmo]
    mouse.to(X * length(mouse) * 0.8)
    mouse.down()
    assert gizmo.dragging
    box.destroy()
    mouse.to(X * 3)
    mouse.up()
    assert (app[Draw].meshes, gizmo.dragging) == ((), False)
    with pytest.raises(ArgumentError, match="translate"):
        gizmo.mode = "move"


def test_a_still_gizmo_under_a_pointer_gives_a_renderer_no_work(app, mouse, box):
    app.world.spawn(Gizmo(box))
    objects, versions = app[Renderables], set()
    for _ in range(3):
        mouse.to((0, -2, 0))
        objects.refresh()  # As a renderer would.
        versions.add((objects.version, objects.looks_version))
    assert (len(versions), objects.total > objects.count) == (1, True)


def test_under_a_parent_of_zero_scale_it_is_hidden(app, mouse):
    target = app.world.spawn(parent=app.world.spawn(scale=(1, 0, 1)))
    app.world.spawn(Gizmo(target))
    mouse.drag(X * length(mouse) * 0.8, X * 3)
    assert (app[Draw].meshes, target.transform.position) == ((), (0, 0, 0))

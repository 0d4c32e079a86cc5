import logging
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ancon import DOWN, AssetError
from ancon_physics import Physics, RigidBody
from ancon_robots import Robot
from ancon_scene import Mesh, MeshRenderer


def write_cube(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    faces = [struct.pack("<12x9f2x", *face.ravel()) for face in Mesh.cube().positions[Mesh.cube().indices]]
    path.write_bytes(bytes(80) + struct.pack("<I", 12) + b"".join(faces))


def mesh_link(urdf, name, scale="1 1 1"):
    return urdf.link("a", shape=f'<mesh filename="{name}" scale="{scale}"/>')


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ('<box size="1 2 3"/>', (1, 3, 2)),
        ('<cylinder radius="0.5" length="3"/>', (1, 3, 1)),
        ('<capsule radius="0.5" length="3"/>', (1, 4, 1)),
        ('<mesh filename="cube.stl" scale="1 -2 3"/>', (1, 3, 2)),
    ],
)
def test_a_shape_is_drawn_and_hit_at_its_size(app, urdf, shape, size):
    write_cube(urdf.folder / "cube.stl")
    link = urdf.spawn(urdf.link("a", at="5 0 0", shape=shape), fixed=True).link("a")
    mesh = link[MeshRenderer].mesh
    assert np.ptp(mesh.positions @ np.array(link.transform.world_matrix)[:3, :3].T, axis=0) == pytest.approx(
        size, abs=0.01
    )
    corners = mesh.positions[mesh.indices] - (5, 0, 0)
    assert np.linalg.det(corners).min() >= 0  # Faces look outwards, as do their normals.
    assert ((mesh.positions - (5, 0, 0)) * mesh.normals).sum(axis=1).min() > 0
    assert app[Physics].raycast((5, 9, 0), DOWN).point.y == pytest.approx(size[1] / 2, abs=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        *("package://bot/meshes/cube.stl", "package://renamed/meshes/Cube.STL", "$(find bot)/meshes/cube.stl"),
        *("..\\meshes\\cube.stl", "file:///home/ada/src/bot/meshes/cube.stl", "C:\\bot\\meshes\\cube.stl"),
    ],
)
def test_a_mesh_is_found_in_its_package(app, urdf, name):
    write_cube(urdf.folder / "bot/meshes/cube.stl")
    (urdf.folder / "bot/urdf").mkdir()
    urdf.write(mesh_link(urdf, name)).rename(urdf.folder / "bot/urdf/bot.urdf")
    assert len(app.world.spawn(Robot("bot/urdf/bot.urdf"))[Robot].link("a")[MeshRenderer].mesh.indices) == 12


def test_a_package_or_absolute_path_reaches_nothing_outside_the_assets(make_app, urdf):
    outside = urdf.folder / "outside.stl"
    write_cube(outside)
    urdf.folder /= "game"
    urdf.folder.mkdir()
    app = make_app(plugins=["robots"], assets=urdf.folder)
    for name in (
        outside,
        outside.as_uri(),
        f"package://a/{outside}",
        "package://a/../../outside.stl",
        "package://a/outside.stl",
    ):
        with pytest.raises(AssetError, match="missing"):
            app.world.spawn(Robot(urdf.write(mesh_link(urdf, name)).name))
    with pytest.raises(AssetError, match="none is ever fetched"):
        app.world.spawn(Robot(urdf.write(mesh_link(urdf, "https://example.invalid/a.stl"))))


def test_all_that_is_left_out_is_named_in_one_warning_and_a_plain_file_gets_none(app, urdf, caplog):
    caplog.set_level(logging.WARNING)
    app.world.spawn(Robot(urdf.arm(), fixed=True))
    assert not caplog.records
    more = '<dynamics friction="2" damping="1"/><safety_controller k_velocity="1"/>'
    urdf.spawn(urdf.link("a"), '<link name="b"/><gazebo/>', urdf.joint("j", "a", "b", more=more))
    (message,) = caplog.messages
    assert all(
        words in message for words in ("friction on <dynamics>", "<safety_controller>", "<gazebo>", "'b' has no mass")
    )
    assert "damping" not in message


def test_the_file_decides_whether_the_base_is_fixed(urdf):
    assert urdf.spawn(urdf.link("a")).fixed is False
    assert urdf.spawn(urdf.link("a", mass=0)).fixed
    for kind in ("fixed", "floating"):
        robot = urdf.spawn('<link name="world"/>', urdf.link("a"), urdf.joint("j", "world", "a", kind, "0 0 2"))
        assert robot.fixed is (kind == "fixed")
        assert robot.link("a").transform.world_position.y == pytest.approx(2)


def test_a_planar_joint_is_three(urdf):
    robot = urdf.spawn(urdf.link("a"), urdf.link("b"), urdf.joint("j", "a", "b", "planar"), fixed=True)
    robot.positions = {"j_x": 1, "j_y": 2, "j_angle": 90}
    assert tuple(robot.link("b").transform.world_position) == pytest.approx((1, 0, -2), abs=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_is_the_same(app, urdf, encoding):
    path = urdf.write(urdf.link("côté", at=" 1,\t2,\n3 "))
    text = f'\n<?xml version="1.0" encoding="utf-8"?>\n{path.read_text("utf-8")}'
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    body = app.world.spawn(Robot(path))[Robot].link("côté")[RigidBody]
    assert tuple(body.center_of_mass) == pytest.approx((1, 3, -2), abs=1e-5)


A, B = '<link name="a"/>', '<link name="b"/>'
JOINT = '<joint name="{}" type="{}"><parent link="{}"/><child link="{}"/>{}</joint>'.format
BROKEN = {
    "line 2, <link> repeats the name 'a'": A + A,
    "has no <link>": "",
    "'b' has no parent, nor has 'a'": A + B,
    "names the link 'bb'.*'b'": A + B + JOINT("j", "fixed", "a", "bb", ""),
    "loop of joints": A + B + JOINT("j", "fixed", "a", "b", "") + JOINT("k", "fixed", "b", "a", ""),
    "second parent": A + B + JOINT("j", "fixed", "a", "b", "") * 2,
    "the type 'revolve'.*'revolute'": A + B + JOINT("j", "revolve", "a", "b", ""),
    "axis of zero": A + B + JOINT("j", "revolute", "a", "b", '<axis xyz="0 0 0"/>'),
    "xyz='0,5 0 0'.*points for decimals": A + B + JOINT("j", "fixed", "a", "b", '<origin xyz="0,5 0 0"/>'),
    "xyz='nan 0 0'": A + B + JOINT("j", "fixed", "a", "b", '<origin xyz="nan 0 0"/>'),
    "mimics a joint that mimics it": A + B + JOINT("j", "revolute", "a", "b", '<mimic joint="j"/>'),
    "value=-1": '<link name="a"><inertial><mass value="-1"/></inertial></link>',
    "Expand it with xacro": '<xacro:include filename="arm.xacro"/>',
    "mismatched tag: line 2": "<link>",
    "nested 200 deep": "<a>" * 200 + "</a>" * 200,
    "50,000 elements": "<a/>" * 50_000,
    "limit of 4,194,304 bytes": " " * 2**22,
    "256 links": A + "".join(f'<link name="{n}"/>' + JOINT(n, "fixed", "a", n, "") for n in range(256)),
}


@pytest.mark.parametrize("words", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(app, urdf, words):
    with pytest.raises(AssetError, match=words):
        urdf.spawn(BROKEN[words])
    assert not len(app.world.table.rows())


def test_entities_are_never_expanded(app, urdf):
    path = urdf.write('<link name="&a;"/>')
    path.write_text('<!DOCTYPE robot [<!ENTITY a "b">]>' + path.read_text())
    with pytest.raises(AssetError, match="declares entities"):
        app.world.spawn(Robot(path))


MJCF = """<compiler angle="degree"/>
<default><geom density="500"/>
<default class="leg"><joint axis="0 1 0" range="-60 60"/><geom type="capsule"/></default></default>
<worldbody><geom type="plane" size="1 1 1"/>
<body name="hip" pos="0 0 1" euler="0 0 90" childclass="leg"><freejoint/><geom type="box" size=".1 .2 .3"/>
<body name="thigh" pos="0 0 -.3"><joint name="pitch" pos="0 0 .1" ref="10"/>
<joint name="lift" type="slide" axis="0 0 1"/>
<geom fromto="0 0 0 0 0 -.4" size=".05"/></body></body></worldbody>
<actuator><motor joint="pitch" gear="40" ctrlrange="-.5 .5"/></actuator>"""


def test_mjcf_has_its_defaults_masses_and_joints(urdf, caplog):
    robot = urdf.spawn(MJCF, top="mujoco")
    assert (robot.fixed, robot.joint_names, robot.link_names) == (False, ("pitch", "lift"), ("hip", "thigh"))
    assert robot.limits == pytest.approx(np.array([(-60, 60)] * 2))
    assert list(robot.max_torques) == [20, np.inf]
    hip, thigh = (robot.link(name)[RigidBody] for name in robot.link_names)
    assert (hip.mass, thigh.mass) == pytest.approx((24, 500 * np.pi * 0.05**2 * (0.4 + 0.2 / 3)))
    assert np.diag(hip.inertia_tensor) == pytest.approx((1.04, 0.8, 0.4))
    assert tuple(thigh.position) == pytest.approx((0, 0.7, 0), abs=1e-6)
    robot.positions = 100, -0.2  # A quarter turn about a point 0.1 above, and then 0.2 further out.
    assert tuple(thigh.position) == pytest.approx((0, 0.8, 0.3), abs=1e-6)
    assert "<geom>" in caplog.text


def test_mjcf_includes_files_once_and_weighs_meshes(urdf):
    write_cube(urdf.folder / "parts/cube.stl")
    body = '<worldbody><body name="a"><joint name="j"/><geom type="mesh" mesh="cube"/></body></worldbody>'
    include = f'<include file="{urdf.write(body, top="mujoco").name}"/>'
    assets = '<compiler meshdir="parts"/><asset><mesh file="cube.stl" scale=".1 .2 .3"/></asset>'
    robot = urdf.spawn(assets, include, top="mujoco")
    assert robot.fixed
    assert np.diag(robot.link("a")[RigidBody].inertia_tensor) == pytest.approx((0.065, 0.05, 0.025))
    with pytest.raises(AssetError, match="Include each file once"):
        urdf.spawn(assets, include, include, top="mujoco")


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.booleans(),
    st.integers(0, 999),
    st.sampled_from(["", "0", "-1", "1e40", "0 0 0", "1e-30 1e5 0", "inf", "a", "0 0 0 0"]),
)
def test_any_value_in_a_file_loads_or_is_refused_by_name(app, urdf, mjcf, place, value):
    pieces = (f"<mujoco>{MJCF}</mujoco>" if mjcf else urdf.arm().read_text()).split('"')
    pieces[place % (len(pieces) // 2) * 2 + 1] = value
    path = urdf.write()
    path.write_text('"'.join(pieces))
    try:
        outcome = np.isfinite(app.world.spawn(Robot(path))[Robot].positions).all()
    except AssetError as error:
        outcome = path.name in str(error)
    app.world.clear()
    assert outcome

"""What the GPU makes of skins and blend shapes, against `world_vertices()`; and `ancon view`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ancon import App, euler
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_render import RenderSettings
from ancon_scene import BlendShape, Camera, Display, Light, Mesh, MeshRenderer, Skin, StandardMaterial

pytestmark = pytest.mark.slow
GEM = Path(__file__).parent.parent / "examples/models/assets/gem.gltf"
FLAT = StandardMaterial(color=(1, 0, 0), unlit=True)


@pytest.fixture
def app():
    settings = [RenderSettings(msaa=0)]
    with App(headless=True, size=(240, 240), plugins=["render", "models"], settings=settings) as app:
        yield app


def octopus():
    """A sphere on six bones at once, with two blend shapes."""
    random, ball = np.random.default_rng(1), Mesh.sphere(segments=16)
    pulls = np.exp(ball.positions @ random.normal(size=(3, 6)) * 3)
    shapes = [BlendShape(name, np.sin(ball.positions * waves) / 6) for name, waves in (("A", 5), ("B", 9))]
    mesh = Mesh(ball.positions, ball.indices, joints=[range(6)] * len(pulls), weights=pulls, blend_shapes=shapes)
    bones = [f"Bone {number}" for number in range(6)]
    tracks = [Track("Body", "weights", [0, 1], [(0, 1), (1, -0.5)])]
    for bone in bones:
        tracks.append(Track(bone, "position", [0, 1], random.normal(size=(2, 3)) / 2))
        tracks.append(Track(bone, "rotation", [0, 1], random.normal(size=(2, 4)) / 4 + (1, 0, 0, 0)))
    body = ModelNode("Body", parts=[(mesh, None)], skin=Skin([np.eye(4)] * 6), bones=bones)
    return Model([*map(ModelNode, bones), body], [Clip("Writhe", tracks)])


def check_against_the_cpu(app, source, clip):
    """Two copies at different times, drawn over a floor; then plain meshes of their vertices in their place."""
    world = app.world
    copies = [world.spawn(ModelInstance(source), Animator(clip), rotation=euler(yaw=40)) for _ in range(2)]
    renderers = [renderer for copy in copies for renderer in copy.get_all_in_children(MeshRenderer)]
    for renderer in renderers:
        renderer.material = FLAT
    size = np.ptp(np.concatenate([renderer.world_vertices() for renderer in renderers]), axis=0).max()
    for copy, x, phase in zip(copies, (-0.7, 0.7), (0.2, 0.6), strict=True):
        copy.transform.scale, copy.transform.position, copy[Animator].normalized_time = 1 / size, (x, 0, 0), phase
    world.spawn(MeshRenderer(Mesh.plane()), position=(0, -1, 0), scale=20)
    world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-60, yaw=150))
    camera = world.spawn(Camera.perspective(50, 1, 20), position=(0, 1.5, 4), rotation=euler(pitch=-22))[Camera]
    for _ in range(3):  # The picture must follow the pose, shadows too, and not only show the first.
        app.step(0.04)
    posed, posed_depth = app[Display].capture(camera, depth=True)
    for renderer in renderers:
        world.spawn(MeshRenderer(Mesh(renderer.world_vertices(), renderer.mesh.indices), FLAT))
    for copy in copies:
        copy.destroy()
    plain, plain_depth = app[Display].capture(camera, depth=True)

    body = (plain[..., 0] > 200) & (plain[..., 1] < 60)
    shadow = np.isfinite(plain_depth) & ~body & (plain[..., 1] < 150)
    assert body.sum() > 200
    assert shadow.sum() > 50
    assert (~np.isclose(posed_depth, plain_depth, atol=0.005)).sum() < body.sum() / 100
    assert (np.abs(posed.astype(int) - plain).max(axis=2) > 40).sum() < shadow.sum() / 10


def test_six_bones_a_vertex_and_two_blend_shapes(app):
    check_against_the_cpu(app, octopus(), "Writhe")


@pytest.mark.parametrize(
    ("path", "clip"),
    [
        ("gltf/Fox/glTF-Binary/Fox.glb", "Run"),
        ("gltf/CesiumMan/glTF-Binary/CesiumMan.glb", "Animation 0"),
        ("gltf/AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb", "Square"),
        ("art/kaykit-adventurers/Knight.glb", "Running_A"),
        ("art/robot/RobotExpressive.glb", "Dance"),
    ],
)
def test_real_characters(app, data, path, clip):
    check_against_the_cpu(app, data / path, clip)


def test_a_bone_carries_its_mesh_into_view_and_turns_its_normals(app):
    cube = Mesh.cube()
    count, turn = len(cube.positions), euler(pitch=30, yaw=40)
    mesh = Mesh(cube.positions, cube.indices, normals=cube.normals, joints=[[0]] * count, weights=[[1]] * count)
    nodes = [ModelNode("Bone"), ModelNode("Body", parts=[(mesh, None)], skin=Skin([np.eye(4)]), bones=["Bone"])]
    tracks = [
        Track("Bone", "position", [0, 1], [(0, 0, 0), (-100, 0, 0)]),
        Track("Bone", "rotation", [0], [tuple(turn)]),
    ]
    app.world.spawn(Light.directional(), rotation=euler(pitch=-40, yaw=-30))
    app.world.spawn(Camera.perspective(), position=(0, 0, 3))
    far = app.world.spawn(ModelInstance(Model(nodes, [Clip("Come", tracks)])), position=(100, 0, 0))
    far[Animator].play("Come", loop=False)
    app.step(0)
    empty = app[Display].screenshot().astype(int)
    app.step(1)
    posed = app[Display].screenshot().astype(int)
    far.destroy()
    app.world.spawn(MeshRenderer(cube), rotation=turn)
    app.step()
    assert np.abs(posed - empty).mean() > 10
    assert np.abs(posed - app[Display].screenshot()).mean() < 0.2


def view(folder, *words):
    command = [sys.executable, "-m", "ancon", "view", *map(str, words), "--headless"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, timeout=120)


def test_view_lists_the_clips_and_frames_the_model(tmp_path):
    result = view(GEM.parent, GEM.name, "--screenshot", tmp_path / "gem.png")
    assert (result.returncode, result.stdout.split(), result.stderr) == (0, ["4.00", "s", "Spin"], "")
    with Image.open(tmp_path / "gem.png") as picture:
        pixels = np.asarray(picture, int)
    rows, columns = np.nonzero(pixels[..., 0] > 2 * pixels[..., 1])
    assert 0 < rows.min() < rows.max() < 719
    assert np.ptp(rows) > 720 * 0.6
    assert columns.mean() == pytest.approx(640, abs=20)


@pytest.mark.parametrize(
    ("words", "advice"), [([GEM, "--clip", "spin"], "Did you mean 'Spin'?"), (["absent.glb"], "Check the path.")]
)
def test_view_explains_a_mistake_in_one_line(tmp_path, words, advice):
    result = view(tmp_path, *words)
    assert result.returncode == 1
    assert result.stderr.splitlines() == [result.stderr.strip()]
    assert advice in result.stderr

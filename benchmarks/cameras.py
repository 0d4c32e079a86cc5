"""Colour, depth and ids at 84 by 84, beside pybullet's CPU renderer. Needs pybullet.

Each of 64 worlds has a floor, a camera, and either a KUKA arm of 14,758 triangles or four boxes. They move between
pictures.
"""

import logging
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ancon import App, euler
from ancon_robots import Robot, RobotBatch, Worlds
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer

SIDE, WORLDS, ROUNDS, ALONE = 84, 64, 7, 8
EYE, AIM = (1.0, 1.2, 1.4), (0, 0.3, 0)
BOXES = [(0.3, 0.15, 0.3), (-0.4, 0.15, 0.2), (0, 0.15, -0.4), (0, 0.6, 0)]


def ancon(stack, arm, shadows):
    """Returns functions that move the scene, take some pictures one at a time, and take all at once."""
    app = stack.enter_context(App(headless=True, plugins=["robots", "render"]))
    spawn, display, movers = app.world.spawn, app[Display], []

    def build(root):
        spawn(MeshRenderer(Mesh.plane()), scale=4, parent=root)
        eye = spawn("Eye", Camera(far=5), position=EYE, parent=root)
        eye.transform.look_at(root.transform.position + AIM)
        if arm:
            movers.append(spawn(Robot(arm, fixed=True), parent=root))
        else:
            movers.extend(spawn(MeshRenderer(Mesh.cube()), position=at, scale=0.3, parent=root) for at in BOXES)

    cameras = [eye[Camera] for eye in Worlds(app, WORLDS, build).find("Eye")]
    spawn(Light.directional(shadows=shadows), rotation=euler(pitch=-50, yaw=40))
    batch = RobotBatch(mover[Robot] for mover in movers) if arm else app.world.transforms(movers)

    def move(degrees):
        if arm:
            batch.positions = degrees
        else:
            batch.rotate((0, 1, 0), 5)
        app.step(render=False)

    def alone():
        for camera in cameras[:ALONE]:
            display.capture_many([camera], (SIDE, SIDE), depth=True, ids=True)

    return move, alone, lambda: display.capture_many(cameras, (SIDE, SIDE), depth=True, ids=True)


def bullet(stack, arm, shadows):
    """A client that holds one world, which is its quickest form. It has no call for many cameras."""
    import pybullet as pb  # It prints as it loads.

    stack.callback(pb.disconnect, pb.connect(pb.DIRECT))
    pb.createMultiBody(0, -1, pb.createVisualShape(pb.GEOM_BOX, halfExtents=(2, 2, 0.001)))
    if arm:
        robot = pb.loadURDF(str(arm), useFixedBase=True)
    else:
        box = pb.createVisualShape(pb.GEOM_BOX, halfExtents=(0.15,) * 3)
        for x, y, z in BOXES:
            pb.createMultiBody(0, -1, box, (x, -z, y))
    view = pb.computeViewMatrix(*((x, -z, y) for x, y, z in (EYE, AIM, (0, 1, 0))))
    lens = pb.computeProjectionMatrixFOV(60, 1, 0.1, 5)

    def move(degrees):
        for joint in range(7 if arm else 0):
            pb.resetJointState(robot, joint, np.radians(degrees))

    def alone():
        for _ in range(ALONE):
            pb.getCameraImage(SIDE, SIDE, view, lens, shadow=shadows, renderer=pb.ER_TINY_RENDERER)

    return move, alone


def compare(arm, shadows):
    """The engines take turns, so that a change in the machine's speed touches both alike."""
    with ExitStack() as stack:
        (move, alone, together), (move_theirs, theirs) = ancon(stack, arm, shadows), bullet(stack, arm, shadows)
        rounds = []
        for number in range(ROUNDS):
            rounds.append([])
            for mover, draw, count in ((move_theirs, theirs, ALONE), (move, alone, ALONE), (move, together, WORLDS)):
                mover(5 * number + count / 10)
                start = time.process_time()
                draw()
                rounds[-1].append((time.process_time() - start) / count * 1000)
    peer, one, many = np.median(rounds[2:], axis=0)
    name = f"{'The arm' if arm else 'Boxes'}{', with shadows' * shadows}"
    print(f"  {name}: pybullet {peer:.2f}, Ancon {one:.2f}, and {many:.2f} among {WORLDS} ({many / one:.2f} of that)")


if __name__ == "__main__":
    import pybullet_data

    logging.disable(logging.WARNING)
    print("Milliseconds of CPU time for a camera, the driver's threads included")
    for scene in (Path(pybullet_data.getDataPath(), "kuka_iiwa", "model.urdf"), None):
        for shadowed in (False, True):
            compare(scene, shadowed)

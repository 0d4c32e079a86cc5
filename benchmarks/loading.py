"""Times loading the Knight, with its 76 clips, until it can be posed: Ancon against panda3d-gltf, with no caches.

Each run is a new process, and starts its clock once the engine is imported. Needs uv.
"""

import statistics
import subprocess
import sys
import time

import protocol

KNIGHT = protocol.DATA / "art/kaykit-adventurers/Knight.glb"
REPEATS = 5


def ancon():
    from ancon import App
    from ancon_models import Animator, ModelInstance

    app = App(headless=True, plugins=["models"])

    def load():
        animator = app.world.spawn(ModelInstance(KNIGHT))[Animator]
        animator.play("Walking_A")
        return len(animator.clips)

    return load


def panda3d():
    import gltf  # noqa: F401
    from direct.actor.Actor import Actor
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import load_prc_file_data

    load_prc_file_data("", "window-type none\naudio-library-name null\nmodel-cache-dir")
    ShowBase()

    def load():
        actor = Actor(str(KNIGHT))
        actor.loop("Walking_A")
        return len(actor.get_anim_names())

    return load


def seconds(python, engine):
    words = [python, __file__, engine]
    runs = (subprocess.run(words, capture_output=True, text=True, check=True).stdout for _ in range(REPEATS))
    return statistics.median(float(output.split()[-1]) for output in runs)


def main():
    if not KNIGHT.is_file():
        sys.exit(f"The public data is not at {protocol.DATA}. Set ANCON_TEST_DATA to its folder.")
    if sys.argv[1:]:
        load = {"ancon": ancon, "panda3d": panda3d}[sys.argv[1]]()
        start = time.process_time()
        clips = load()
        print(time.process_time() - start)
        sys.exit(clips != 76)
    from engines import python_of

    ours, theirs = seconds(sys.executable, "ancon"), seconds(python_of("panda3d"), "panda3d")
    print(f"The Knight, in CPU seconds: Ancon {ours:.2f}, panda3d-gltf {theirs:.2f}: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()

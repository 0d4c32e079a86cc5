"""Times each scene in Ancon and in its peers, and prints the ratios. Needs a display: use scripts/benchmark."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import protocol

HERE = Path(__file__).resolve().parent
PANDA = ["panda3d==1.10.16", "panda3d-gltf", "panda3d-simplepbr"]
PEERS = {  # The Python and the packages that each needs.
    "floor": ("3.11", ["glfw", "numpy", "pyglm", "pyopengl"]),
    "raylib": ("3.11", ["raylib==6.2.*"]),
    "panda3d": ("3.11", PANDA),
    "ursina": ("3.12", ["ursina==8.3.0"]),
    "pybevy": ("3.12", ["pybevy==0.3.0rc1"]),
}
ENGINES = ("godot3", "raylib", "panda3d", "ursina")


class Row(NamedTuple):
    scene: str
    count: int
    peers: tuple[str, ...] = ()
    their_scene: tuple[str, int] | None = None  # Where the peers run another.
    whole_frame: bool = False
    data: bool = False


ROWS = {
    "static": Row("static", 10_000, ENGINES),
    "flyby": Row("flyby", 10_000, ENGINES, ("static", 10_000)),
    "spin": Row("spin", 10_000, ENGINES),
    "churn": Row("churn", 10_000, ENGINES),
    "swarm": Row("swarm", 100_000, ("panda3d",), ("static", 10_000)),
    "particles": Row("particles", 100_000),
    "spin-whole": Row("spin", 10_000, (*ENGINES, "pybevy", "floor"), whole_frame=True),
    "start": Row("start", 1, ("panda3d",), whole_frame=True),
    "level": Row("level", 2_000, ("panda3d",), data=True),
    "level-lamps": Row("level_lamps", 2_000, data=True),
    "level-stereo": Row("level_stereo", 2_000, data=True),
    "crowd": Row("crowd", 200, ("panda3d",), data=True),
    "crowd-fades": Row("crowd_fades", 200, ("panda3d",), ("crowd", 200), data=True),
    "crowd-x5": Row("crowd", 1_000, data=True),
    "pile": Row("pile", 1_000, ("panda3d",)),
    "sleeping": Row("sleeping", 10_000),
    "flyby-x10": Row("flyby", 100_000),
    "spin-x10": Row("spin", 100_000),
    "churn-x10": Row("churn", 100_000),
}


@cache
def python_of(peer):
    """The interpreter of an environment that holds the peer, so that uv's own start-up is never timed."""
    version, packages = PEERS[peer]
    folder = HERE.parent / "build" / "peers" / peer
    subprocess.run(["uv", "venv", "--quiet", "--allow-existing", "--no-project", "-p", version, folder], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--compile-bytecode", "-p", folder, *packages], check=True)
    return folder / "bin" / "python"


def command(engine, scene, count):
    if engine == "ancon":
        return (
            [sys.executable, HERE / "first_frame.py"]
            if scene == "start"
            else [sys.executable, HERE / "one.py", scene, count]
        )
    if engine == "godot3":
        return ["godot3", "--audio-driver", "Dummy", "-s", HERE / "peers" / "godot3_scenes.gd", scene, count]
    return [python_of(engine), HERE / "peers" / f"{engine}_scenes.py", scene, count]


@cache
def milliseconds(engine, scene, count, whole_frame, repeats):
    """The median of the runs, or None if the engine cannot run here."""
    env = {**os.environ, "PYTHONPATH": str(HERE), "vblank_mode": "0", **({} if whole_frame else {"GALLIUM_NOOP": "1"})}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    results = []
    try:
        words = [str(word) for word in command(engine, scene, str(count))]
        for _ in range(repeats * 5 if scene == "start" else repeats):
            start = time.perf_counter()
            with tempfile.TemporaryDirectory() as folder:  # Godot leaves logs where it runs.
                output = subprocess.check_output(
                    words, env=env, cwd=folder, stderr=subprocess.PIPE, text=True, timeout=600
                )
            lines = [line for line in output.splitlines() if line.startswith('{"ms"')]
            results.append((time.perf_counter() - start) * 1000 if scene == "start" else json.loads(lines[-1])["ms"])
    except (OSError, IndexError, subprocess.SubprocessError) as error:
        if engine == "ancon":
            sys.exit(f"{scene} failed: {getattr(error, 'stderr', error)}")
        last_words = (getattr(error, "stderr", None) or str(error)).strip().splitlines()[-1]
        print(f"{engine} cannot run {scene} here: {last_words}", file=sys.stderr)
        return None
    return statistics.median(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default, all")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each, of which the median counts")
    parser.add_argument("--without", nargs="+", default=[], choices=[*PEERS, "godot3"], help="peers to leave out")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}")
    if not shutil.which("uv") or "DISPLAY" not in os.environ:
        parser.error("uv and a display are needed: run scripts/benchmark")
    print("| Scene | Ancon, ms | Peers, ms | Best peer / Ancon |\n|---|---|---|---|")
    for name in options.rows or ROWS:
        row = ROWS[name]
        if row.data and not protocol.DATA.is_dir():
            print(f"{name} is left out: the public data is not at {protocol.DATA}.", file=sys.stderr)
            continue
        how = (row.whole_frame, options.repeats)
        ours = milliseconds("ancon", row.scene, row.count, *how)
        peers = [peer for peer in row.peers if peer not in options.without]
        theirs = {peer: ms for peer in peers if (ms := milliseconds(peer, *row.their_scene or row[:2], *how))}
        best = min((ms for peer, ms in theirs.items() if peer != "floor"), default=None)
        listed = ", ".join(f"{peer} {ms:.1f}" for peer, ms in sorted(theirs.items(), key=lambda item: item[1]))
        print(
            f"| `{name}` {row.count:,} | {ours:.2f} | {listed} | {f'{best / ours:.1f}x' if best else ''} |", flush=True
        )


if __name__ == "__main__":
    main()

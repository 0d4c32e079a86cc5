"""Times each scene in Ancon and in its peers, and prints the ratios. Needs a display: use scripts/benchmark."""

import argparse
import json
import os
import shutil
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


def milliseconds(engine, scene, count, whole_frame):
    """One run's median frame, or None if the engine cannot run here."""
    env = {**os.environ, "PYTHONPATH": str(HERE), "vblank_mode": "0", **({} if whole_frame else {"GALLIUM_NOOP": "1"})}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        words = [str(word) for word in command(engine, scene, str(count))]
        with tempfile.TemporaryDirectory() as folder:  # Godot leaves logs where it runs.
            start = time.perf_counter()
            output = subprocess.check_output(words, env=env, cwd=folder, stderr=subprocess.PIPE, text=True, timeout=600)
        if scene == "start":
            return (time.perf_counter() - start) * 1000
        return json.loads([line for line in output.splitlines() if line.startswith('{"ms"')][-1])["ms"]
    except (OSError, IndexError, subprocess.SubprocessError) as error:
        if engine == "ancon":
            sys.exit(f"{scene} failed: {getattr(error, 'stderr', error)}")
        last_words = (getattr(error, "stderr", None) or str(error)).strip().splitlines()[-1]
        print(f"{engine} cannot run {scene} here: {last_words}", file=sys.stderr)
        return None


def jobs_of(row, without):
    """By engine, the arguments of `milliseconds`."""
    theirs = {peer: (peer, *(row.their_scene or row[:2]), row.whole_frame) for peer in row.peers if peer not in without}
    return {"ancon": ("ancon", row.scene, row.count, row.whole_frame), **theirs}


def best_of(jobs, rounds):
    """A shared machine has slow spells of many seconds. So each round runs every job once, and its best counts."""
    found = {job: [] for job in jobs}
    for number in range(rounds):
        print(f"Round {number + 1} of {rounds}", file=sys.stderr)
        for job, times in found.items():
            if None not in times:
                times += [milliseconds(*job) for _ in range(3 if job[1] == "start" else 1)]
    return {job: min(times) for job, times in found.items() if None not in times}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default, all")
    parser.add_argument("--rounds", type=int, default=4, help="runs of each, of which the best counts")
    parser.add_argument("--without", nargs="+", default=[], choices=[*PEERS, "godot3"], help="peers to leave out")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}")
    if not shutil.which("uv") or "DISPLAY" not in os.environ:
        parser.error("uv and a display are needed: run scripts/benchmark")
    rows = {name: jobs_of(ROWS[name], options.without) for name in options.rows or ROWS}
    if not protocol.DATA.is_dir():
        print(f"Some scenes are left out: the public data is not at {protocol.DATA}.", file=sys.stderr)
        rows = {name: jobs for name, jobs in rows.items() if not ROWS[name].data}
    times = best_of([job for jobs in rows.values() for job in jobs.values()], options.rounds)
    print("| Scene | Ancon, ms | Peers, ms | Best peer / Ancon |\n|---|---|---|---|")
    for name, jobs in rows.items():
        theirs = {engine: times[job] for engine, job in jobs.items() if job in times}
        ours = theirs.pop("ancon")
        best = min((ms for peer, ms in theirs.items() if peer != "floor"), default=None)
        listed = ", ".join(f"{peer} {ms:.1f}" for peer, ms in sorted(theirs.items(), key=lambda item: item[1]))
        print(f"| `{name}` {ROWS[name].count:,} | {ours:.2f} | {listed} | {f'{best / ours:.1f}x' if best else ''} |")


if __name__ == "__main__":
    main()

"""Installs each engine, and runs one scene in it."""

import hashlib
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

import art

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build" / "peers"
ENVIRONMENTS = {  # The Python and the packages that each needs. A tuned peer uses those of the plain one.
    "floor": ("3.11", ["glfw", "numpy", "pyglm", "pyopengl"]),
    "raylib": ("3.11", ["raylib==6.2.*", "numpy"]),
    "panda3d": ("3.11", ["panda3d==1.10.16", "panda3d-gltf", "panda3d-simplepbr", "numpy"]),
    "ursina": ("3.12", ["ursina==8.3.0"]),
    "pybevy": ("3.12", ["pybevy==0.3.0rc1"]),
}
NO_KERNEL = "no_kernel"  # Ancon with its kernel switched off.
GODOT = ["godot3", "--audio-driver", "Dummy"]
LONGEST_RUN = 300  # Seconds. Godot goes on for ever after an error in a script.


class Job(NamedTuple):
    engine: str  # "ancon", `NO_KERNEL`, a peer, or the path of a Python that has another version of Ancon.
    scene: str
    count: int
    whole_frame: bool  # Else Mesa draws nothing, which leaves the engine's own cost.


class Result(NamedTuple):
    ms: float
    p99: float | None


@cache
def python_of(peer):
    """The interpreter of an environment that holds the peer, so that uv's own start-up is never timed."""
    (version, packages), folder = ENVIRONMENTS[peer], BUILD / peer
    subprocess.run(["uv", "venv", "--quiet", "--allow-existing", "--no-project", "-p", version, folder], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--compile-bytecode", "-p", folder, *packages], check=True)
    return folder / "bin" / "python"


@cache
def godot_project():
    """Godot 3 reads a model only once its editor has imported it into a project. This keeps one for each set of art."""
    models = {name: (art.folder() / file).read_bytes() for name, file in {"Knight": art.KNIGHT, **art.PIECES}.items()}
    project = BUILD / f"godot3-{hashlib.sha256(b''.join(models.values())).hexdigest()[:12]}"
    if not (project / "imported").exists():
        shutil.rmtree(project, ignore_errors=True)
        (project / ".import").mkdir(parents=True)
        (project / "project.godot").touch()
        for name, model in models.items():
            (project / f"{name}.glb").write_bytes(model)
        import_into(project, len(models))
        (project / "imported").touch()
    return project


def import_into(project, files):
    """The editor reads meshes back from GL, so Mesa must draw. It hangs if told to --quit, so it is killed."""
    env = environment(whole_frame=True) | {
        f"XDG_{kind}_HOME": str(project / ".home") for kind in ("CONFIG", "DATA", "CACHE")
    }
    deadline = time.monotonic() + LONGEST_RUN
    with (project / "log").open("w") as log:
        editor = subprocess.Popen([*GODOT, "--path", project, "--editor"], env=env, stdout=log, stderr=log)
    try:
        while len(list(project.glob(".import/*.md5"))) < files:
            if editor.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"Its editor did not import the art: see {project / 'log'}.")
            time.sleep(0.5)
    finally:
        editor.kill()
        editor.wait()


def command(engine, scene, count):
    peer, script = (
        engine.removesuffix("_tuned"),
        HERE / "peers" / f"{engine}_{'horde' if scene == 'horde' else 'scenes'}",
    )
    if peer == "godot3":
        project = ["--path", godot_project(), "--fixed-fps", 60] if scene == "horde" else []
        return [*GODOT, "--resolution", "320x180", *project, "-s", f"{script}.gd", scene, count]
    if peer in ENVIRONMENTS:
        return [python_of(peer), f"{script}.py", scene, count]
    python = sys.executable if engine in ("ancon", NO_KERNEL) else engine
    return [python, HERE / "first_frame.py"] if scene == "start" else [python, HERE / "one.py", scene, count]


def environment(*, whole_frame):
    """Mesa's threaded no-op driver can crash, and makes uploads look slow, so its thread is always off."""
    env = {name: value for name, value in os.environ.items() if name not in ("GALLIUM_NOOP", "PYTHONDONTWRITEBYTECODE")}
    env |= {"PYTHONPATH": str(HERE), "vblank_mode": "0", "GALLIUM_THREAD": "0"}
    return env if whole_frame else env | {"GALLIUM_NOOP": "1"}


def run(job, **variables):
    """One run's result, or None if it is a peer that cannot run here."""
    env = environment(whole_frame=job.whole_frame) | variables
    if job.engine == NO_KERNEL:
        env["ANCON_KERNEL"] = "0"
    try:
        words = [str(word) for word in command(*job[:3])]
        with tempfile.TemporaryDirectory() as folder:  # Godot leaves logs where it runs.
            start = time.perf_counter()
            output = subprocess.check_output(
                words, env=env, cwd=folder, stderr=subprocess.PIPE, text=True, timeout=LONGEST_RUN
            )
        if job.scene == "start":
            return Result((time.perf_counter() - start) * 1000, None)
        return Result(**json.loads([line for line in output.splitlines() if line.startswith('{"ms"')][-1]))
    except (OSError, IndexError, subprocess.SubprocessError) as error:
        if job.engine == "ancon":
            sys.exit(f"{job.scene} failed: {getattr(error, 'stderr', error)}")
        last_words = str(getattr(error, "stderr", None) or error).strip().splitlines()[-1]
        print(f"{job.engine} cannot run {job.scene} here: {last_words}", file=sys.stderr)
        return None

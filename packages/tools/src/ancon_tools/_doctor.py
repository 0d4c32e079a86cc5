"""Tries what Ancon needs from the machine. Each probe gets a process, since a bad driver may crash or hang."""

import io
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ancon import AnconError, App, kernel
from ancon_tools._errors import ToolError
from ancon_tools._new import origin
from ancon_tools._processes import finish
from ancon_tools._providers import back_ends, providers

_TIMEOUT = 60  # Seconds. A VR runtime may have to start its service.
_INTEGRATED = re.compile(r"Intel(?!.*Arc.* [AB]\d{3})|Radeon(\(TM\))? (RX )?(Vega \d+ |\d{3}M )?Graphics|Radeon \d{3}M")
_FAST_GPU = {
    "win32": "If this machine has a faster GPU too, games that you build ask for it. To run from source on it, add\n"
    "{python} in Settings > System > Display > Graphics, with High performance.",
    "linux": "This machine has several GPUs. To give a window the fast one, start the game with DRI_PRIME=1,\n"
    "or on NVIDIA's driver with __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia.",
}


class _AbsentError(ToolError):
    """What was tried is optional, and Ancon works without it."""


def _kernel() -> str:
    if (reason := kernel.reason_unused()) is None:
        return "Transforms, culling, animation and particles run as compiled code."
    lines = [reason, "Everything works without it, but frames in which many things move are slower."]
    if os.environ.get("ANCON_KERNEL") != "0":
        beside_core, found = re.subn(r"(?<=packages/)core$", "kernel", origin("ancon-core") or "")
        source = origin("ancon-kernel") or (beside_core if found else "./packages/kernel")
        lines.append(f'To install it: pip install --force-reinstall --no-deps --no-cache-dir "{source}"')
    raise _AbsentError("\n".join(lines))


def _graphics() -> str:
    from ancon_scene import Camera, Display

    renderer = next(iter(providers("renderer")), "render")  # If that one is broken, loading it says how.
    with App(headless=True, size=(16, 16), plugins=[renderer]) as app:
        app.world.spawn(Camera(clear_color=(0, 0, 1), post="off"))
        app.step()
        gpu = app[Display].gpu
        if tuple(app[Display].screenshot()[8, 8]) != (0, 0, 255):
            raise ToolError(f"{gpu.renderer} draws a wrong picture. Update the graphics driver.")
    return f"{gpu.renderer}, {'OpenGL ' * gpu.version[:1].isdigit()}{gpu.version}"


def _examine_graphics() -> tuple[str, str]:
    """Try each back end in its own process. One that works is enough, since a game falls back to it."""
    found = {name: _in_a_process("graphics", name) for name in back_ends()} or {"": _in_a_process("graphics")}
    lines = [
        (f"{name}{'' if state == 'ok' else ' is passed over'}: " if name else "") + text
        for name, (state, text) in found.items()
    ]
    gpu = next((text for state, text in found.values() if state == "ok"), None)
    if gpu is None:
        return "failed", "\n".join(lines)
    if "llvmpipe" in gpu:
        lines.append("That draws on the CPU. If this machine has a graphics card, install its driver.")
    if _may_have_a_faster_gpu(gpu):
        lines.append(_FAST_GPU[sys.platform].format(python=Path(sys.base_prefix, "python.exe")))
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        lines.append("There is no display, so no window can open. Give games --headless.")
    return "ok", "\n".join(lines)


def _may_have_a_faster_gpu(renderer: str) -> bool:
    if sys.platform == "linux":  # With no window, the probe may well have had another GPU than a window gets.
        return len(list(Path("/dev/dri").glob("renderD*"))) > 1
    return sys.platform == "win32" and bool(_INTEGRATED.search(renderer))


def _audio() -> str:
    from ancon_audio import Audio, AudioClip

    warnings = io.StringIO()  # Audio never raises for want of a device. It warns, with the remedy.
    logging.getLogger().addHandler(logging.StreamHandler(warnings))
    with App(plugins=["audio"]) as app:
        app[Audio].play(AudioClip([0.0] * 480, 48_000))
        app.step()
        if warnings.getvalue():
            raise ToolError(warnings.getvalue().strip())
        return "\n".join(app[Audio].devices())


def _assimp() -> str:
    from ancon_models import convert_model

    with tempfile.TemporaryDirectory() as folder, App(headless=True, plugins=[], assets=folder) as app:
        os.environ["ANCON_CACHE"] = folder  # A cached result would prove nothing.
        Path(folder, "triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        convert_model(app.assets.find("triangle.obj"))
    return "OBJ and DAE models can be read."


def _xr() -> str:
    from ancon_xr import Xr

    with App(headless=True, plugins=["xr", *providers("renderer")[:1]]) as app:
        support = app[Xr].probe()
    if support.error:
        raise ToolError(support.error)
    return "\n".join((str(support.name), *support.notes))


class Probe(NamedTuple):
    run: Callable[[], str]
    modules: tuple[str, ...]
    package: str
    native: str
    provided: str | None = None  # A capability. Any plugin that provides it will do instead.


PROBES = {
    "kernel": Probe(_kernel, (), "ancon-kernel", "the C compiler"),
    "graphics": Probe(_graphics, ("ancon_render",), "ancon-render and a back end", "the graphics driver", "renderer"),
    "audio": Probe(_audio, ("ancon_audio",), "ancon-audio", "OpenAL Soft"),
    "assimp": Probe(_assimp, ("ancon_models", "pyassimp"), "ancon-models[assimp]", "libassimp"),
    "xr": Probe(_xr, ("ancon_xr",), "ancon-xr", "the OpenXR runtime"),
}


def examine(part: str) -> tuple[str, str]:
    """Its state, which is "ok", "absent" or "failed", and what was found or how to mend it."""
    probe = PROBES[part]
    if not (all(map(find_spec, probe.modules)) or (probe.provided and providers(probe.provided))):
        return "absent", f"If you need it, install {probe.package}."
    return _examine_graphics() if part == "graphics" else _in_a_process(part)


def _in_a_process(part: str, back_end: str = "") -> tuple[str, str]:
    probe = PROBES[part]
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")  # Drivers write to both of the standard streams.
        command = [sys.executable, "-P", "-m", __name__, part, str(answer), back_end]
        try:
            done = finish(command, timeout=_TIMEOUT)
        except subprocess.TimeoutExpired:
            return "failed", f"There was no answer in {_TIMEOUT} seconds. Restart or update {probe.native}."
        if answer.exists():
            state, text = json.loads(answer.read_text())
            return state, text
    last = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
    return "failed", f"Trying it crashed ({last}). Update {probe.native}, and reinstall {probe.package}."


def _answer(part: str) -> tuple[str, str]:
    try:
        return "ok", PROBES[part].run()
    except _AbsentError as error:
        return "absent", str(error)
    except AnconError as error:
        return "failed", str(error)
    except Exception as error:  # From a damaged install, most often.
        return "failed", f"Trying it raised {error!r}. Reinstall {PROBES[part].package}."


if __name__ == "__main__":
    if sys.argv[3]:
        os.environ["ANCON_RENDERER"] = sys.argv[3].removeprefix("render-")
    Path(sys.argv[2]).write_text(json.dumps(_answer(sys.argv[1])))

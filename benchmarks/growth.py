"""How the cost of what games do grows: each case at two sizes, the second ten times the first.

Figures are CPU time in ms, with Mesa drawing nothing. A frame that grows by more than 10x has something quadratic.
"""

import argparse
import cProfile
import gc
import importlib
import json
import os
import pstats
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from typing import NamedTuple

import art
import protocol
from ancon import App
from ancon_gl import RenderSettings
from ancon_save import SaveSettings
from cases import CASES

TOPICS = ("rendering", "hierarchy", "scripts", "physics", "animation", "effects", "ui", "saving")
LONGEST_MS, LEAST_FRAMES = 1500, 3  # A slow case stops early.


class Costs(NamedTuple):
    frame: float  # The median, without the first quarter of the frames.
    build: float
    first_frame: float
    clear: float


def milliseconds(action):
    start = time.process_time()
    action()
    return (time.process_time() - start) * 1000


@contextmanager
def playing(name, size):
    """Gives the app, a function that plays a frame, and the time that building took."""
    case = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        settings = [RenderSettings(msaa=0), SaveSettings(folder=folder)]
        with App(headless=True, size=protocol.SIZE, plugins=case.plugins, settings=settings, seed=1) as app:
            app.step()
            start = time.process_time()
            act = case.build(app, size) or (lambda: None)
            yield app, lambda: (act(), app.step()), (time.process_time() - start) * 1000


def measure(name, size):
    gc.collect()
    with playing(name, size) as (app, frame, build):
        first, times = milliseconds(app.step), []
        while len(times) < CASES[name].frames and (len(times) < LEAST_FRAMES or sum(times) < LONGEST_MS):
            times.append(milliseconds(frame))
        return Costs(statistics.median(times[len(times) // 4 :]), build, first, milliseconds(app.world.clear))


def measure_in(python, name, size):
    """In a process of its own, so that two versions are measured alike."""
    output = subprocess.check_output([python, __file__, name, "--size", str(size), "--json"], text=True)
    return Costs(**json.loads(output.splitlines()[-1]))


def profile(name, size):
    """cProfile overstates small calls, and sees no other thread."""
    frames = CASES[name].frames
    with playing(name, size) as (app, frame, _):
        app.step()
        for _ in range(frames // 4):
            frame()
        with cProfile.Profile() as profiler:
            for _ in range(played := max(frames // 2, 1)):
                frame()
    print(f"{name} at {size:,}, over {played} frames")
    pstats.Stats(profiler).strip_dirs().sort_stats("cumtime").print_stats(40)


def print_growth(sizes):
    print("| Case | Size | Frame | Frame at 10x | Growth | Building | First frame | Clearing |\n" + "|---" * 8 + "|")
    for name, size in sizes.items():
        small, large = measure(name, size), measure(name, size * 10)
        frames = f"{small.frame:.2f} | {large.frame:.2f} | {large.frame / small.frame:.1f}x"
        rest = " | ".join(f"{first:.0f}, {second:.0f}" for first, second in zip(small[1:], large[1:], strict=True))
        print(f"| `{name}` | {size:,} | {frames} | {rest} |", flush=True)


def print_gains(sizes, python):
    print(f"| Case | Size | Frame with {python} | Frame | Gain |\n" + "|---" * 5 + "|")
    for name, size in sizes.items():
        theirs, ours = (measure_in(each, name, size).frame for each in (python, sys.executable))
        print(f"| `{name}` | {size:,} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f}x |", flush=True)


def topic_of(name):
    return CASES[name].build.__module__.removeprefix("cases.")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="CASE", help=f"cases, or any of {', '.join(TOPICS)}; by default, all"
    )
    parser.add_argument("--size", type=int, help="in place of the case's own")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--list", action="store_true", help="say what each case does")
    modes.add_argument("--profile", action="store_true", help="profile frames at the larger size")
    modes.add_argument(
        "--against", metavar="PYTHON", help="compare the larger size with the Ancon that this Python has"
    )
    modes.add_argument("--json", action="store_true", help="print the costs at the larger size as JSON")
    options = parser.parse_args()
    if unknown := set(options.names) - {*CASES, *TOPICS}:
        parser.error(f"there is no case {unknown.pop()!r}: see --list")
    if options.size is not None and options.size < 1:
        parser.error("--size must be 1 or more")
    return options


def main():
    os.environ.update({"GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"})
    for topic in TOPICS:
        importlib.import_module(f"cases.{topic}")
    options, sizes = parse_options(), {}
    larger = options.profile or options.against or options.json
    for name, case in CASES.items():
        if options.names and not {name, topic_of(name)} & set(options.names):
            continue
        if options.list:
            print(f"{topic_of(name):10} {name:23} {case.build.__doc__}")
        elif case.needs and not case.needs.exists():
            print(f"{name} is left out: there is no {case.needs}.", file=sys.stderr)
        else:
            sizes[name] = options.size or case.size * (10 if larger else 1)
    if not options.json and any("models" in CASES[name].plugins for name in sizes):
        os.environ["BENCHMARK_ART"] = str(art.folder())  # Making stand-ins is no part of building a case.
        print(f"The knights use {art.description()}.\n")
    if options.against:
        print_gains(sizes, options.against)
    elif options.profile:
        for name, size in sizes.items():
            profile(name, size)
    elif options.json:
        for name, size in sizes.items():
            print(json.dumps(measure(name, size)._asdict()))
    elif sizes:
        print_growth(sizes)


if __name__ == "__main__":
    main()

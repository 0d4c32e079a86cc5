"""Times each scene in Ancon and in its peers, and prints the ratios. Needs a display: use scripts/benchmark."""

import argparse
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import art
import engines
import protocol
from ancon import kernel
from engines import NO_KERNEL, Job, Result

ORDINARY = ("godot3", "raylib", "panda3d", "ursina")  # A node, or a draw call, for each object.
TUNED = ("godot3_tuned", "raylib_tuned", "panda3d_tuned")  # One object for all the cubes.
PEERS = (*ORDINARY, *TUNED, "pybevy", "floor")


class Row(NamedTuple):
    name: str
    count: int
    peers: tuple[str, ...] = ()
    beside: tuple[str, int] | None = None  # The row of Ancon's own that it is compared with.
    whole_frame: bool = False
    data: bool = False

    def job(self, engine):
        return Job(engine, self.name.removesuffix("-whole").replace("-", "_"), self.count, self.whole_frame)


ROWS = [
    Row("horde", 30, ("godot3", "panda3d")),
    Row("horde", 150, ("godot3", "panda3d")),
    Row("static", 10_000, ORDINARY + TUNED),
    Row("flyby", 10_000, ORDINARY + TUNED),
    Row("spin", 10_000, ORDINARY + TUNED),
    Row("churn", 10_000, ORDINARY + TUNED),
    Row("swarm", 100_000, TUNED),
    Row("spin-whole", 10_000, PEERS, whole_frame=True),
    Row("start", 1, ("panda3d",), whole_frame=True),
    Row("level", 2_000, ("panda3d",), data=True),
    Row("crowd", 200, ("panda3d",), data=True),
    Row("pile", 1_000, ("panda3d",)),
    Row("horde-minimap", 30, beside=("horde", 30)),
    Row("barrow", 30, beside=("horde", 30)),
    Row("level-lamps", 2_000, beside=("level", 2_000), data=True),
    Row("level-stereo", 2_000, beside=("level", 2_000), data=True),
    Row("terrain", 1_000_000, beside=("level", 2_000)),
    Row("crowd-fades", 200, beside=("crowd", 200), data=True),
    Row("particles", 100_000),
    Row("sleeping", 10_000),
]
LARGER = [  # Against the same scene with fewer objects.
    Row("crowd", 1_000, beside=("crowd", 200), data=True),
    *(Row(name, 100_000, beside=(name, 10_000)) for name in ("flyby", "spin", "churn")),
]
NAMES = [*dict.fromkeys(row.name for row in ROWS), "larger"]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENE", help=f"any of {', '.join(NAMES)}; by default, all")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each, of which the best counts")
    parser.add_argument(
        "--without", nargs="+", default=[], choices=(*PEERS, NO_KERNEL), metavar="PEER", help=f"peers, or {NO_KERNEL}"
    )
    parser.add_argument("--against", metavar="PYTHON", help="also run the version of Ancon that this Python has")
    parser.add_argument("--frames", type=int, default=protocol.FRAMES, help="frames that a run times")
    parser.add_argument("--count", type=int, help="objects in each scene, in place of its usual number")
    parser.add_argument("--stand-ins", action="store_true", help="give horde generated models, as with no public data")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="draw whole frames, and save each run's last")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no scene {unknown.pop()!r}")
    if any(number is not None and number < 1 for number in (options.rounds, options.frames, options.count)):
        parser.error("--rounds, --frames and --count must be 1 or more")
    if options.against and not shutil.which(options.against):
        parser.error(f"there is no Python at {options.against!r}")
    if not shutil.which("uv") or "DISPLAY" not in os.environ:
        parser.error("uv and a display are needed: run scripts/benchmark")
    options.against = options.against and str(Path(shutil.which(options.against)).absolute())
    return options


def chosen_rows(options):
    names = options.names or NAMES
    rows = [row for row in ROWS if row.name in names] + LARGER * ("larger" in names)
    if not protocol.DATA.is_dir() and (missing := ", ".join(dict.fromkeys(row.name for row in rows if row.data))):
        print(f"Left out, as the public data is not at {protocol.DATA}: {missing}.", file=sys.stderr)
        rows = [row for row in rows if not row.data]
    if options.count:
        rows = [row._replace(count=options.count, beside=row.beside and (row.beside[0], options.count)) for row in rows]
    if options.pictures:
        rows = [row._replace(whole_frame=True) for row in rows]
    return list(dict.fromkeys(rows))


def base_job(row, engine):
    return row._replace(name=row.beside[0], count=row.beside[1]).job(engine)


def jobs_of(row, options):
    ours = [engine for engine in ("ancon", NO_KERNEL) if engine not in options.without]
    others = [peer for peer in row.peers if peer not in options.without] + [options.against] * bool(options.against)
    return [*(base_job(row, engine) for engine in ours if row.beside), *map(row.job, (*ours, *others))]


def best_of(jobs, options):
    """A shared machine has slow spells of many seconds. So each round runs every job once, and its best counts."""
    found = {job: [] for job in jobs}
    for number in range(options.rounds):
        print(f"Round {number + 1} of {options.rounds}", file=sys.stderr)
        for job, results in found.items():
            variables = {"BENCHMARK_FRAMES": str(options.frames)}
            if options.pictures:
                name = f"{job.scene}-{job.count}-{Path(job.engine).name}.png"
                variables["BENCHMARK_PICTURE"] = str(options.pictures.resolve() / name)
            if None not in results:
                results += [engines.run(job, **variables) for _ in range(3 if job.scene == "start" else 1)]
    return {
        job: Result(min(one.ms for one in results), min((one.p99 for one in results if one.p99), default=None))
        for job, results in found.items()
        if None not in results
    }


def figure(result):
    if result is None:
        return ""
    return f"{result.ms:.2f}" + (f" ({result.p99:.2f})" if result.p99 else "")


def peer_cells(row, peers, results):
    """The peers from fastest to slowest, and the fastest over Ancon. `floor` is no engine, and does not count."""
    theirs = sorted((results[row.job(peer)].ms, peer) for peer in peers if row.job(peer) in results)
    best = next((ms for ms, peer in theirs if peer != "floor"), None)
    listed = ", ".join(f"{peer} {figure(results[row.job(peer)])}" for _, peer in theirs)
    return listed, f"{best / results[row.job('ancon')].ms:.2f}x" if best else ""


def print_table(headings, rows, results, cells):
    """`cells` gives what follows the scene and Ancon's figure. Columns with nothing in them are left out."""
    ours = [[figure(results.get(row.job(engine))) for engine in ("ancon", NO_KERNEL)] for row in rows]
    lines = [(f"`{row.name}` {row.count:,}", *own, *cells(row)) for row, own in zip(rows, ours, strict=True)]
    headings = "Scene", "Ancon", "No kernel", *headings
    columns = [column for column in zip(headings, *lines, strict=True) if any(column[1:])]
    for number, line in enumerate(zip(*columns, strict=True)):
        print(f"| {' | '.join(line)} |" if number else f"\n| {' | '.join(line)} |\n{'|---' * len(line)}|")


def print_results(rows, results, options):
    def against_peers(row):
        plain = [peer for peer in PEERS if peer not in TUNED]
        return *peer_cells(row, plain, results), *peer_cells(row, TUNED, results)

    def against_itself(row):
        if not row.beside:
            return ("",)
        ours = [engine for engine in ("ancon", NO_KERNEL) if row.job(engine) in results]
        ratios = " and ".join(f"{results[row.job(one)].ms / results[base_job(row, one)].ms:.2f}x" for one in ours)
        return (f"{ratios} `{row.beside[0]}` {row.beside[1]:,}",)

    def against_other(row):
        theirs = results[row.job(options.against)]
        return figure(theirs), f"{theirs.ms / results[row.job('ancon')].ms:.2f}x"

    print("\nThe median frame in ms, and in brackets the 99th percentile. Above 1x, Ancon is faster than the peer.")
    drawn = ", ".join(dict.fromkeys(f"`{row.name}`" for row in rows if row.whole_frame))
    if reason := kernel.reason_unused():
        print(f"Ancon ran without its kernel: {reason}")
    print("Mesa draws nothing, which leaves each engine's own cost" + (f", except in {drawn}." if drawn else "."))
    headings = "Peers", "Best peer / Ancon", "Tuned peers", "Best tuned / Ancon"
    print_table(headings, [row for row in rows if row.peers], results, against_peers)
    print_table(["Compared with"], [row for row in rows if not row.peers], results, against_itself)
    both = [row for row in rows if row.job(options.against) in results]
    print_table([options.against, "That / Ancon"], both, results, against_other)


def main():
    options = parse_options()
    rows = chosen_rows(options)
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
    if has_horde := any(row.name.startswith("horde") for row in rows):
        os.environ["BENCHMARK_ART"] = str(art.make_stand_ins() if options.stand_ins else art.folder())
    results = best_of([job for row in rows for job in jobs_of(row, options)], options)
    print_results(rows, results, options)
    if has_horde:
        print(f"\n`horde` used {art.description()}.")


if __name__ == "__main__":
    main()

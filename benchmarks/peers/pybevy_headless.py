"""PyBevy: spin with no renderer, by a loop or through its View API: pybevy_headless.py query|view COUNT."""

import math
import statistics
import sys
import time
from dataclasses import dataclass
from itertools import pairwise

from pybevy import expr
from pybevy import prelude as bevy
from pybevy.app import AppExit, MinimalPlugins
from pybevy.transform import TransformPlugin

import protocol

WAY, COUNT = sys.argv[1], int(sys.argv[2])
TURN = math.pi / 120
stamps = []


@bevy.component
@dataclass
class Spinner(bevy.Component):
    angle: float = 0.0


def setup(commands: bevy.Commands) -> None:
    for number in range(COUNT):
        commands.spawn(bevy.Transform.from_xyz(*protocol.slot(number, COUNT), 0.0), Spinner())


def by_query(query: bevy.Query[bevy.Mut[bevy.Transform], bevy.With[Spinner]]) -> None:
    for transform in query:
        transform.rotate_y(TURN)


def by_view(view: bevy.View[tuple[bevy.Mut[bevy.Transform], bevy.Mut[Spinner]]]) -> None:
    transforms, spinners = view.column_mut(bevy.Transform), view.column_mut(Spinner)
    spinners.angle = spinners.angle + TURN
    transforms.rotation.y = expr.sin(spinners.angle * 0.5)
    transforms.rotation.w = expr.cos(spinners.angle * 0.5)


def tick(leave: bevy.MessageWriter[AppExit]) -> None:
    stamps.append(time.perf_counter())
    if len(stamps) == 71:
        protocol.report(statistics.median(end - start for start, end in pairwise(stamps[10:])) * 1000)
        leave.write(AppExit.Success())


@bevy.entrypoint
def main(app: bevy.App) -> bevy.App:
    app.add_plugins(MinimalPlugins, TransformPlugin).add_systems(bevy.Startup, setup).add_systems(bevy.First, tick)
    return app.add_systems(bevy.Update, by_query if WAY == "query" else by_view)


if __name__ == "__main__":
    main().run()

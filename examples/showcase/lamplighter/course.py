"""The course, from the cottage to the lighthouse. Each leg teaches one idea, and the last combines them.

Places are the tops of things, and the sea is at a height of 0.
"""

from ancon import App, vec3
from lamplighter.builder import Builder

START = vec3(1, 2, 3)
LIGHTHOUSE = vec3(14, 8, -143)
LAST_LAMP = LIGHTHOUSE + vec3(-3, 0, 6)


def build_course(app: App) -> None:
    make = Builder(app)

    # Running and jumping.
    make.island((0, 2, 0), 14, trees=3, hint="Run with WASD or the left stick, and jump with Space or A.")
    make.building("cottage", (-3.6, 2, -1), yaw=30)
    make.sparks((1, 2, 0), (1, 2, -4))
    make.island((1, 2, -11), 4.5, spark=True, hint="Look around with the mouse, Q and E, or the right stick.")
    make.island((4, 2.6, -16.5), 4, spark=True, hint="Hold the button to jump higher.")
    make.island((9, 4, -19.5), 4.5, spark=True)
    make.island((18, 4, -24), 11, trees=2, hint="Bounce on the crab, and light the lamp to save your way.")
    make.crab((15.5, 4, -23), (19.5, 4, -23))
    make.sparks((16.5, 6.7, -23), (18.5, 6.7, -23))
    make.lamp((18.8, 4, -27.2))

    # Rafts.
    make.raft((18, 4, -31.8), (18, 4, -42))
    make.sparks((18, 4, -34), (18, 4, -40), arc=1.6)
    make.island((18, 4, -46.5), 4.5, spark=True)
    make.raft((13.5, 4, -47), (3.2, 4, -47))
    make.sparks((11, 5.5, -47), (6, 5.5, -47))
    make.raft((-1, 7, -47), (-1, 3.8, -47))
    make.island((-8, 6.5, -47), 9.5, trees=2)
    make.lamp((-6.4, 6.5, -49))
    make.island((-8.5, 5.6, -38.5), 3, spark=True)  # A detour, for those who want every spark.
    make.island((-6, 5, -34), 2.4, spark=True)

    # A rope bridge, and mines.
    make.bridge((-8, 6.5, -51.6), planks=12)
    make.sparks((-8, 6, -54), (-8, 6, -59))
    make.island((-8, 6.5, -64), 6, hint="Wait for your moment.")
    make.pier((-3.7, 6.5, -64), decks=6)
    for x, swing in ((-1.2, 1), (3.8, -1), (8.8, 1)):
        make.mine((x, 6.5, -64), swing=(0, 0, swing))
    make.sparks((-1.2, 6.5, -64), (8.8, 6.5, -64), count=5)
    make.island((16.5, 6.5, -65), 8, trees=1)
    make.lamp((17, 6.5, -66.5))

    # Buoys that sink, and a boom to jump.
    make.island((20, 4.5, -72.5), 4, spark=True)
    make.island((19, 2.2, -78.5), 4.5, hint="Buoys will not bear you for long.")
    for x, z in ((14.7, -81), (10.6, -82.6), (6.4, -82.2)):
        make.buoy((x, 1, z))
    make.island((2, 1.4, -84.5), 4.5)
    make.island((-5.5, 2.4, -89), 10)
    make.boom((-5.5, 2.4, -89), speed=70)
    make.island((-13, 3.4, -96), 7.5)
    make.lamp((-14.6, 3.4, -98))

    # All together.
    make.raft((-13, 3.4, -101.8), (-13, 3.4, -112))
    make.sparks((-13, 4.6, -105), (-13, 4.6, -109))
    make.island((-13, 3.4, -117), 6)
    make.crab((-15, 3.4, -117), (-11, 3.4, -117))
    make.bridge((-13, 3.4, -119.9), planks=10)
    make.mine((-13, 2.8, -123.9), swing=(1, 0, 0))
    make.island((-13, 3.4, -130.5), 5.5)
    make.lamp((-13.4, 3.4, -132.2))
    make.buoy((-8.4, 1, -132))
    make.buoy((-4.4, 1, -131.6))
    make.island((-1.2, 1.4, -128.4), 3)
    make.raft((-1, 1.2, -124), (-1, 5.8, -124))
    make.island((6.2, 5.6, -124), 10)
    make.boom((6.2, 5.6, -124), speed=-95)
    make.island((9, 6.8, -132), 3.5, spark=True)
    make.island((13, 8, -142), 15, trees=2, hint="One lamp to go.")
    make.building("lighthouse", LIGHTHOUSE, yaw=-20)
    make.lamp(LAST_LAMP, last=True)

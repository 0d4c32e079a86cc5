"""Everything else that is seen. Each stands on its origin, unless it says otherwise."""

from art.gltf import glb
from art.shapes import Piece, ball, box, drum, lathe

WHITE, RED, IRON, BRASS, WOOD, DARK_WOOD = "#fff3e2", "#dc4540", "#2c3350", "#f0b860", "#c8905c", "#7d5240"


def rock(seed: int) -> list[Piece]:
    """A metre across and a metre high, to be scaled."""
    profile = [(0.52, 0), (0.46, 0.1), (0.44, 0.3), (0.47, 0.52), (0.44, 0.74), (0.49, 1)]
    colors = ["#3f3c5c", "#6b5875", "#a87f86", "#d1a08e", "#b98a84", "#dfb397"]
    surf = lathe([(0.57, 0.001), (0.56, 0.002), (0.4, 0.003)], "#f6e4ee", 14).roughened(seed, (0.012, 0, 0.012))
    return [lathe(profile, colors, 14).roughened(seed, (0.035, 0.07, 0.035)), surf]


def turf() -> list[Piece]:
    """A metre across, to be scaled, with its top at the origin."""
    profile = [(0.46, -0.5), (0.505, -0.36), (0.515, -0.1), (0.495, 0), (0.3, 0), (0, 0)]
    return [lathe(profile, ["#255a55", "#2f7060", "#4f9a66", "#68ab68", "#7fb86a", "#93c06c"], 14)]


def pine() -> list[Piece]:
    tiers = [
        lathe([(0, y + 0.15), (radius, y), (0, y + 1.5)], ["#173f48", "#256660", "#5ea573"], 7).turned(yaw=50 * y)
        for radius, y in ((1.05, 0.7), (0.82, 1.45), (0.56, 2.15))
    ]
    return [drum(0.16, 0.9, DARK_WOOD, 6), *tiers]


def tuft(blossom: str) -> list[Piece]:
    blade = lathe([(0.04, 0), (0, 0.3)], ["#4f9a66", "#b9d878"], 3)
    blades = [blade.turned(pitch=24, yaw=yaw).at(0.03, 0, 0) for yaw in (0, 95, 170, 260)]
    return [*blades, *(ball(0.05, blossom, 4).at(*at) for at in ((0.1, 0.24, 0.02), (-0.08, 0.17, -0.08)))]


def cottage() -> list[Piece]:
    gable = drum(1, 1, RED, 3).at(0, -0.5, 0).turned(pitch=90).turned(yaw=90)
    return [
        box(4, 2.2, 3, WHITE),
        box(4.1, 0.35, 3.1, "#a87f86"),
        gable.scaled((4.6, 1, 2.1)).at(0, 2.65, 0),
        box(0.5, 1.5, 0.5, WHITE).at(1.2, 2.6, 0.4),
        box(0.85, 1.6, 0.1, "#2f6f86").at(-0.8, 0, 1.53),
        *(box(0.3, 0.3, 3.06, WHITE).at(x, y, 0).made_of("flame") for x in (0.6, 0.98) for y in (0.9, 1.28)),
    ]


def lamp() -> list[Piece]:
    """Its flame belongs 2.3 metres up."""
    post = lathe([(0.3, 0), (0.26, 0.25), (0.1, 0.4), (0.06, 1.85), (0.24, 2), (0.24, 2.05), (0, 2.05)], IRON, 6)
    bars = [
        box(0.035, 0.55, 0.035, IRON).turned(roll=-8).at(0.2, 2.05, 0).turned(yaw=yaw) for yaw in (45, 135, 225, 315)
    ]
    cap = lathe([(0, 2.58), (0.4, 2.56), (0.1, 2.82), (0, 3)], BRASS, 6)
    return [post.made_of("gloss"), *(bar.made_of("gloss") for bar in bars), cap.made_of("metal")]


def lighthouse() -> list[Piece]:
    """Its lens belongs 16.3 metres up."""
    bands = [
        lathe([(2.5 - 0.17 * band, 2.8 * band), (2.33 - 0.17 * band, 2.8 * band + 2.8)], (WHITE, RED)[band % 2], 16)
        for band in range(5)
    ]
    ring = range(0, 360, 30)
    return [
        *bands,
        drum(2.75, 0.6, "#a87f86", 16, top=2.6),
        box(1.1, 2, 0.5, "#2f6f86").at(0, 0.3, 2.42),
        *(box(0.4, 0.7, 0.3, WHITE).at(0, y, z).made_of("flame") for y, z in ((6.6, 1.98), (12.2, 1.64))),
        lathe([(1.65, 13.6), (2.6, 14.3), (2.6, 14.55), (0, 14.55)], IRON, 16),
        lathe([(2.45, 15.4), (2.55, 15.45), (2.45, 15.5), (2.45, 15.4)], IRON, 16),
        *(box(0.07, 0.9, 0.07, IRON).at(2.46, 14.55, 0).turned(yaw=yaw) for yaw in ring),
        drum(1.5, 0.7, WHITE, 12).at(0, 14.55, 0),
        *(box(0.1, 2.2, 0.1, IRON).at(1.4, 15.2, 0).turned(yaw=yaw) for yaw in ring[::2]),
        lathe([(0, 17.4), (1.9, 17.35), (1.3, 18.2), (0.2, 18.9), (0, 20)], RED, 12).made_of("gloss"),
    ]


def spark() -> list[Piece]:
    return [lathe([(0, -0.3), (0.19, 0), (0, 0.3)], WHITE, 4).made_of("flame")]


def crab() -> list[Piece]:
    pieces = [ball(0.45, "#f0533c").scaled((1.1, 0.55, 0.85)).at(0, 0.34, 0)]
    for side in (-1, 1):
        leg = drum(0.06, 0.5, "#b8362f", 4, top=0.02).turned(roll=-side * 128)
        pieces += [
            *(leg.turned(yaw=yaw).at(side * 0.36, 0.32, 0) for yaw in (-35, 0, 35)),
            ball(0.19, "#ff7a4d", 6).scaled((0.8, 1.25, 1)).at(side * 0.52, 0.58, -0.3),
            drum(0.06, 0.26, "#ff7a4d", 4, top=0).turned(roll=side * 25).at(side * 0.42, 0.62, -0.3),
            ball(0.1, WHITE, 6).at(side * 0.15, 0.66, -0.22),
            ball(0.055, IRON, 6).at(side * 0.15, 0.67, -0.29),
        ]
    return [piece.made_of("gloss") for piece in pieces]


def raft() -> list[Piece]:
    """Three metres square, with its top at the origin."""
    boards = [box(0.56, 0.16, 3, (WOOD, "#b57e52")[n % 2]).at(0.6 * n - 1.2, -0.16, 0) for n in range(5)]
    beams = [box(3.1, 0.24, 0.3, DARK_WOOD).at(0, -0.4, z) for z in (-1.1, 1.1)]
    studs = [ball(0.09, WHITE, 4).at(x, -0.26, z).made_of("flame") for x in (-1.6, 1.6) for z in (-1.1, 1.1)]
    return [*boards, *beams, *studs]


def plank() -> list[Piece]:
    """One link of a bridge along Z, about its middle."""
    ropes = [box(0.06, 0.06, 0.84, WHITE).at(x, y, 0) for x in (-0.95, 0.95) for y in (-0.03, 0.7)]
    ties = [box(0.04, 0.7, 0.04, WHITE).at(x, 0, 0) for x in (-0.95, 0.95)]
    return [
        *(box(2, 0.12, 0.34, color).at(0, -0.06, z) for z, color in ((-0.2, WOOD), (0.2, "#b57e52"))),
        *ropes,
        *ties,
    ]


def buoy() -> list[Piece]:
    """2.4 metres across, with its top at the origin."""
    hull = [lathe([(0, -0.9), (0.9, -0.8), (1.2, -0.45)], WHITE, 12), lathe([(1.2, -0.45), (1.2, -0.12)], RED, 12)]
    deck = [lathe([(1.2, -0.12), (1.1, 0), (0.5, 0)], WHITE, 12), lathe([(0.5, 0), (0, 0)], RED, 12)]
    return [piece.made_of("gloss") for piece in (*hull, *deck)]


def mine() -> list[Piece]:
    """About its middle, under 4.5 metres of chain."""
    horn = drum(0.13, 0.32, RED, 5, top=0.02).at(0, 0.56, 0)
    horns = [horn.turned(pitch=pitch, yaw=yaw + pitch) for pitch in (50, 90, 135) for yaw in range(0, 360, 72)]
    links = [box(0.14, 0.36, 0.05, IRON).turned(yaw=90 * n).at(0, 0.6 + 0.3 * n, 0) for n in range(13)]
    return [ball(0.62, "#aab2d0", 14).made_of("metal").on(), *horns, *links]


def gantry() -> list[Piece]:
    """What a mine hangs from, at the origin."""
    return [
        box(9.4, 0.35, 0.35, DARK_WOOD),
        *(ball(0.13, WHITE, 4).at(x, 0.5, 0).made_of("flame") for x in (-4.4, 4.4)),
    ]


def boom() -> list[Piece]:
    """Nine metres along X, about its middle."""
    spar = [drum(0.17, 1, (RED, WHITE)[n % 2]).turned(roll=-90).at(n - 4.5, 0, 0) for n in range(9)]
    hub = lathe([(0.7, -0.45), (0.45, -0.25), (0.4, 0.4), (0.62, 0.6), (0, 0.75)], BRASS, 10)
    return [*(piece.made_of("gloss") for piece in spar), hub.made_of("metal")]


def props() -> dict[str, bytes]:
    plain = (turf, pine, cottage, lamp, lighthouse, spark, crab, raft, plank, buoy, mine, gantry, boom)
    models = {make.__name__: make() for make in plain}
    models |= {"rock": rock(1), "thrift": tuft("#ff9cc0"), "daisy": tuft(WHITE)}
    models["post"] = [drum(0.16, 1, DARK_WOOD, 6)]
    return {name: glb(pieces) for name, pieces in models.items()}

"""A headless server: no window and no GL. It takes a client's shots, and would send back the poses that it packs."""

import numpy as np

from ancon import App
from ancon_physics import Collider, Physics, RigidBody

TICK = 1 / 30
SHOTS = {10: ((0.1, 2.5, 10), (0, 0, -1)), 25: ((-10, 0.5, 0.2), (1, 0, 0))}  # By tick: an origin and a direction.

with App(headless=True, plugins=["physics"]) as app:
    physics = app[Physics]
    app.world.spawn("Floor", RigidBody.static(Collider.cube(50, 1, 50)), position=(0, -0.5, 0))
    places = [(x - 2, y + 0.5, 0) for x in range(5) for y in range(4)]
    crates = physics.bodies(app.world.spawn_many(20, RigidBody.dynamic(Collider.cube(), mass=5), positions=places))

    for tick in range(120):
        if tick in SHOTS and (hit := physics.raycast(*SHOTS[tick], 100)):
            hit.entity[RigidBody].apply_impulse(-hit.normal * 80, at=hit.point)
            print(f"Tick {tick}: hit {hit.entity.name} at {hit.distance:.1f} m")
        app.step(TICK)
        packet = np.hstack((crates.positions, crates.rotations)).astype(np.float16).tobytes()

    moved = np.linalg.norm(crates.positions - places, axis=1) > 0.5
    print(f"{moved.sum()} of {len(crates)} crates were moved. A packet is {len(packet)} bytes.")

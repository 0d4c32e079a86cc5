"""Shapes, platforms, layers, queries, and changes to a running world."""

from collections.abc import Callable

import numpy as np
import pytest

from ancon import DOWN, Entity, euler
from ancon_physics import Collider, RigidBody
from ancon_physics._components.collider import ShapeName
from ancon_physics.conformance._checks.lab import DT, Checks, G, Lab, near
from ancon_scene import Mesh

_RESTING = {  # The height of the origin when it lies on the ground.
    "cube": (Collider.cube(1, 0.6, 1), 0.3),
    "sphere": (Collider.sphere(0.8), 0.4),
    "capsule": (Collider.capsule(2, 0.5, rotation=euler(roll=90)), 0.25),
    "cylinder": (Collider.cylinder(0.6, 2), 0.3),
    "convex": (Collider.convex(Mesh.cone()), 0.5),
    "offset": (Collider.cube(offset=(0, -1, 0)), 1.5),
}
_GROUNDS = {  # Each has its top at a height of 0.
    "cube": Collider.cube(20, 1, 20, offset=(0, -0.5, 0)),
    "trimesh": Collider.trimesh(Mesh(Mesh.plane(segments=20).positions * 20, Mesh.plane(segments=20).indices)),
    "heightfield": Collider.heightfield(np.full((9, 5), 2.0), 20, 20, offset=(0, -2, 0)),
}
_FLOOR_GOES: dict[str, Callable[[Entity], object]] = {
    "destroyed": Entity.destroy,
    "deactivated": lambda floor: setattr(floor, "active", False),
    "moved": lambda floor: floor.transform.translate((0, -20, 0)),
    "shrunk": lambda floor: setattr(floor.transform, "scale", 0.01),
    "matrix": lambda floor: floor.world.layers.set_collision("Default", "Default", False),
    "masked": lambda floor: setattr(floor[RigidBody], "collides_with", []),
    "sensor": lambda floor: setattr(floor[RigidBody], "colliders", Collider.cube(100, 2, 100, sensor=True)),
}


class SceneChecks(Checks):
    @pytest.mark.parametrize("ground", _GROUNDS)
    def test_every_shape_rests_at_its_own_height(self, lab: Lab, ground: str) -> None:
        lab.world.spawn(RigidBody.static(_GROUNDS[ground]))
        bodies = {
            name: lab.dynamic(collider, (index * 3 - 7.7, height + 0.3, 0.2))
            for index, (name, (collider, height)) in enumerate(_RESTING.items())
        }
        lab.run(1.5)
        assert {name: body.position.y for name, body in bodies.items()} == near(
            {name: height for name, (_, height) in _RESTING.items()}, 0.02
        )

    @pytest.mark.parametrize("ground", ["trimesh", "heightfield"])
    def test_a_ball_slides_over_seams_without_a_bump(self, lab: Lab, ground: str) -> None:
        lab.world.spawn(RigidBody.static(_GROUNDS[ground], friction=0))
        ball = lab.ball((-8, 0.5, 0.3))
        lab.run(0.3)
        ball.velocity = (5, 0, 1)
        assert max(lab.record(3, lambda: abs(ball.position.y - 0.5))) < 0.005
        assert tuple(ball.velocity) == near((5, 0, 1), 0.1)

    @pytest.mark.parametrize("shape", ["cube", "sphere", "cylinder"])
    @pytest.mark.parametrize("speed", [1, 6])
    def test_a_body_slides_over_level_tiles_as_over_one_slab(self, lab: Lab, shape: ShapeName, speed: float) -> None:
        places = [(x, -0.5, z) for x in range(-1, 9) for z in range(-1, 3)]
        lab.world.spawn_many(len(places), RigidBody.static(Collider.cube(friction=0)), positions=places)
        body = lab.dynamic(Collider(shape), (0.2, 0.5, 0.1))
        lab.run(0.3)
        body.velocity = (speed, 0, speed / 5)
        assert max(lab.record(1.2, lambda: abs(body.position.y - 0.5))) < 0.02
        assert tuple(body.velocity) == near((speed, 0, speed / 5), 0.05 * speed)

    def test_kinematic_tiles_are_smooth_once_they_stand_still(self, lab: Lab) -> None:
        tile = RigidBody.kinematic(Collider.cube(1, 1, 2, friction=0))
        tiles = lab.world.spawn_many(9, tile, positions=[(x, -0.5 - x % 2, 0) for x in range(9)])
        crate = lab.dynamic(Collider.convex(Mesh.cube()), (0.1, 0.5, 0))
        lab.run(0.1)
        for x, one in enumerate(tiles):
            one[RigidBody].move_to((x, -0.5, 0))
        lab.run(0.6)
        crate.position, crate.rotation, crate.angular_velocity = (0.1, 0.5, 0), euler(), (0, 0, 0)
        crate.velocity = (6, 0, 0)
        lab.run(1.1)
        assert crate.velocity.x == near(6, 0.3)
        tiles[4][RigidBody].move_to((4, -0.2, 0))
        crate.velocity = (-3, 0, 0)
        assert min(lab.record(1, lambda: crate.position.x)) > 4.5

    def test_a_ball_rolls_over_level_tiles_at_five_sevenths_of_its_speed(self, lab: Lab) -> None:
        lab.world.spawn_many(12, RigidBody.static(Collider.cube()), positions=[(x, -0.5, 0) for x in range(12)])
        ball = lab.ball()
        lab.run(0.3)
        ball.velocity = (6, 0, 0)
        lab.run(2)
        assert ball.velocity.x == near(6 * 5 / 7, 0.15)

    def test_a_raised_tile_still_stops_a_sliding_crate(self, lab: Lab) -> None:
        places = [(x, -0.5 + 0.1 * (x > 3), 0) for x in range(8)]
        lab.world.spawn_many(8, RigidBody.static(Collider.cube(friction=0)), positions=places)
        crate = lab.dynamic(Collider.cube(1, 0.2, 1), (0, 0.1, 0), velocity=(3, 0, 0))
        assert max(lab.record(2, lambda: crate.position.x)) == near(3, 0.06)

    def test_a_wall_in_the_same_mesh_as_its_floor_stops_a_low_crate(self, lab: Lab) -> None:
        cube = Mesh.cube()
        points, indices = np.array(cube.positions), np.array(cube.indices)
        corners = np.concatenate((np.add(points * (2, 1, 3), (2, -0.5, 0)), np.add(points * (1, 1, 3), (2.5, 0.5, 0))))
        lab.world.spawn(RigidBody.static(Collider.cube(2, 1, 3)), position=(0, -0.5, 0))
        lab.world.spawn(RigidBody.static(Collider.trimesh(Mesh(corners, np.append(indices, indices + len(points))))))
        crate = lab.dynamic(Collider.cube(1, 0.1, 1, friction=0), (0, 0.05, 0), velocity=(1.5, 0, 0))
        assert max(lab.record(2.5, lambda: crate.position.x)) == near(1.5, 0.06)
        assert crate.position.y == near(0.05, 0.01)

    def test_a_box_slides_over_tiles_that_are_closed_meshes(self, lab: Lab) -> None:
        places = [(x, -0.5, z) for x in range(10) for z in range(-1, 3)]
        lab.world.spawn_many(len(places), RigidBody.static(Collider.trimesh(Mesh.cube())), positions=places)
        crate = lab.dynamic(Collider.cube(friction=0), (0.2, 0.5, 0.1))
        lab.run(0.3)
        crate.velocity = (6, 0, 1.2)
        lab.run(1.1)
        assert tuple(crate.velocity) == near((6, 0, 1.2), 0.3)

    def test_a_trimesh_is_solid_from_behind(self, lab: Lab) -> None:
        lab.world.spawn(RigidBody.static(_GROUNDS["trimesh"]), rotation=euler(roll=180))
        ball = lab.ball((0.3, 1, 0.2))
        lab.run(1)
        assert ball.position.y == near(0.5, 0.02)

    def test_a_compound_body_stands_on_its_legs(self, lab: Lab) -> None:
        lab.floor()
        legs = [Collider.cylinder(1, 0.2, offset=(x, -0.6, z)) for x in (-1, 1) for z in (-1, 1)]
        table = lab.world.spawn(RigidBody.dynamic(Collider.cube(3, 0.2, 3), *legs, mass=10), position=(0, 1.2, 0))
        cup = lab.dynamic(Collider.cube(0.2, 0.2, 0.2), (0.5, 1.6, 0))
        lab.run(2)
        assert (table.transform.position.y, cup.position.y) == near((1.1, 1.3), 0.02)

    @pytest.mark.parametrize("how", _FLOOR_GOES)
    def test_a_sleeper_falls_when_its_floor_goes(self, lab: Lab, how: str) -> None:
        floor, crate = lab.floor(), lab.crate((3, 0.5, 0))
        lab.run(3)
        assert crate.sleeping
        _FLOOR_GOES[how](floor)
        lab.run(0.5)
        assert crate.position.y == near(0.5 - G / 8, 0.15)

    @pytest.mark.parametrize("ground", ["cube", "trimesh"])
    @pytest.mark.parametrize("kind", ["static", "kinematic"])
    def test_a_teleported_floor_is_solid_where_it_arrives(self, lab: Lab, kind: str, ground: str) -> None:
        floor = lab.world.spawn(getattr(RigidBody, kind)(_GROUNDS[ground]), position=(100, 0, 0))
        ball = lab.ball((0.3, 2, 0.2))
        lab.run(0.1)
        floor.transform.position = (0, 0, 0)
        lab.run(1.2)
        assert ball.position.y == near(0.5, 0.02)

    def test_a_resting_body_that_shrinks_settles_again(self, lab: Lab) -> None:
        lab.floor()
        crate = lab.crate()
        lab.run(3)
        crate.transform.scale = 0.4
        lab.run(1)
        assert crate.position.y == near(0.2, 0.02)

    def test_a_change_of_gravity_wakes_sleepers(self, lab: Lab) -> None:
        lab.floor()
        crate = lab.crate()
        lab.run(3)
        lab.physics.gravity = (0, 2, 0)
        lab.run(1)
        assert crate.position.y == near(1.5, 0.1)

    def test_layers_decide_what_collides_up_to_the_last_one(self, lab: Lab) -> None:
        for index in range(1, 32):
            lab.world.layers.index(f"Layer {index}")
        lab.world.layers.set_collision("Layer 31", "Layer 30", False)
        lab.floor().layer = "Layer 31"
        held, dropped = lab.crate(), lab.crate((3, 0.5, 0))
        held.entity.layer, dropped.entity.layer = "Layer 31", "Layer 30"
        lab.run(1)
        assert (held.position.y, dropped.position.y) == near((0.5, 0.5 - G / 2), 0.1)

    @pytest.mark.parametrize("collider", [Collider.cube(), Collider.trimesh(Mesh.cube())], ids=["cube", "trimesh"])
    def test_a_kinematic_platform_carries_its_rider(self, lab: Lab, collider: Collider) -> None:
        lab.block((1, 0, 0), (0.2, 0.5, 9))  # In its way, which must not matter.
        platform = lab.world.spawn(RigidBody.kinematic(collider), scale=(4, 1, 4))[RigidBody]
        rider = lab.crate((0, 1, 0))
        lab.run(3)
        platform.velocity = (1, 0.5, 0)
        lab.run(2)
        assert tuple(platform.position) == near((2, 1, 0), 1e-3)
        assert tuple(rider.position) == near((2, 2, 0), 0.15)
        platform.velocity = (0, 0, 0)
        lab.run(1)
        assert tuple(platform.position) == near((2, 1, 0), 1e-3)
        assert tuple(rider.velocity) == near((0, 0, 0), 0.02)

    def test_a_turntable_takes_its_rider_round(self, lab: Lab) -> None:
        table = lab.world.spawn(RigidBody.kinematic(Collider.cube(6, 1, 6, friction=1)))[RigidBody]
        rider = lab.crate((2, 1, 0), friction=1)
        for step in range(1, 181):
            table.move_to(rotation=euler(yaw=step / 2))
            lab.run(DT)
        assert tuple(rider.position) == near((0, 1, -2), 0.2)

    def test_a_teleport_keeps_the_velocity_and_carries_nothing(self, lab: Lab) -> None:
        platform = lab.world.spawn(RigidBody.kinematic(Collider.cube(4, 1, 4)))
        rider, ball = lab.crate((0, 1, 0)), lab.ball((20, 0, 0), gravity_scale=0, velocity=(0, 0, 2))
        lab.run(0.5)
        platform.transform.position, ball.position = (1, 0, 0), (30, 0, 0)
        lab.run(0.5)
        assert tuple(rider.position) == near((0, 1, 0), 0.02)
        assert tuple(ball.position) == near((30, 0, 1), 0.01)

    def test_a_body_changes_kind(self, lab: Lab) -> None:
        crate = lab.crate((0, 10, 0))
        crate.kind = "kinematic"
        crate.velocity = (2, 0, 0)
        lab.run(1)
        assert tuple(crate.position) == near((2, 10, 0), 1e-3)
        crate.kind = "dynamic"
        lab.run(1)
        assert tuple(crate.position) == near((4, 10 - G / 2, 0), 0.1)

    def test_new_bodies_take_the_numbers_of_old_ones_cleanly(self, lab: Lab) -> None:
        lab.floor()
        for turn in range(4):
            crates = [lab.crate((2 * index, 0.6 + turn / 10, 0)) for index in range(5)]
            lab.run(0.6)
            assert [crate.position.y for crate in crates] == near([0.5] * 5, 0.02)
            for crate in crates:
                crate.entity.destroy()

    def test_queries_follow_moving_bodies(self, lab: Lab) -> None:
        ball = lab.ball((0, 0, 0), gravity_scale=0, velocity=(5, 0, 0))
        assert lab.physics.overlap_sphere((0, 0, 0), diameter=0.1) == [ball.entity]
        lab.run(1)
        hit = lab.physics.raycast((5, 3, 0), DOWN)
        assert hit is not None
        assert (hit.entity, hit.distance) == (ball.entity, near(2.5, 1e-3))
        assert lab.physics.sphere_cast((0, 3, 0), DOWN, diameter=1) is None

    def test_many_bodies_are_driven_as_arrays(self, lab: Lab) -> None:
        balls = [lab.ball((2 * index, 0, 0), gravity_scale=0, mass=index + 1) for index in range(3)]
        batch = lab.physics.bodies(ball.entity for ball in balls)
        batch.velocities, batch.angular_velocities = (0, 1, 0), [(0, 0, 90)] * 3
        batch.apply_impulses((0, 0, 6))
        batch.apply_forces((0, 6 / DT, 0))
        lab.run(1)
        assert batch.velocities == near(np.array([(0, 7, 6), (0, 4, 3), (0, 3, 2)]), 1e-3)
        assert batch.positions == near(np.array([(0, 7, 6), (2, 4, 3), (4, 3, 2)]), 0.06)
        assert batch.rotations == near(np.array([euler(roll=90)] * 3), 0.01)
        assert batch.angular_velocities == near(np.array([(0, 0, 90)] * 3), 0.1)

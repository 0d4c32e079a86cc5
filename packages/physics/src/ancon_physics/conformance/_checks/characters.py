"""The character controller, as far as it depends on the solver."""

from pyglm import glm

from ancon import Vec3Like, euler, vec3
from ancon_physics import CharacterController, CharacterMove, Collider, RigidBody
from ancon_physics.conformance._checks.lab import DT, Checks, Lab, near
from ancon_physics.conformance._checks.messages import MessageLog


def _player(lab: Lab, position: Vec3Like = (0, 0.91, 0)) -> CharacterController:
    return lab.world.spawn("Player", CharacterController(), position=position)[CharacterController]


def _walk(lab: Lab, player: CharacterController, velocity: tuple[float, float], seconds: float) -> list[CharacterMove]:
    return lab.record(seconds, lambda: player.move(vec3(velocity[0], -2, velocity[1]) * DT))


class CharacterChecks(Checks):
    def test_a_character_fires_triggers_and_walks_through_them(self, lab: Lab) -> None:
        lab.floor()
        log = lab.world.spawn(RigidBody.static(Collider.cube(sensor=True)), position=(2, 1, 0)).add(MessageLog())
        player = _player(lab)
        _walk(lab, player, (4, 0), 1)
        assert log.story() == ["entered", "left"]
        assert player.transform.position.x == near(4, 0.01)

    def test_a_character_pushes_light_bodies_and_not_heavy_ones(self, lab: Lab) -> None:
        lab.floor()
        light, heavy = lab.crate((1.5, 0.5, 0), mass=10), lab.crate((1.5, 0.5, 5), mass=1000)
        players = _player(lab), _player(lab, (0, 0.91, 5))
        lab.record(2, lambda: [player.move(vec3(2, -2, 0) * DT) for player in players])
        assert (light.position.x, heavy.position.x) == (near(4.6, 0.5), near(1.5, 0.03))
        assert players[1].transform.position.x == near(0.7, 0.03)

    def test_a_character_stops_bodies_and_is_not_pinned_by_them(self, lab: Lab) -> None:
        lab.floor()
        player = _player(lab)
        crate = lab.crate((0, 2.5, 0), lock_rotation=True)
        _walk(lab, player, (0, 0), 1)
        assert crate.position.y == near(2.3, 0.03)
        _walk(lab, player, (3, 0), 1)
        assert tuple(player.transform.position) == near((3, 0.9, 0), 0.1)

    def test_a_character_rides_a_platform(self, lab: Lab) -> None:
        platform = lab.world.spawn(RigidBody.kinematic(Collider.cube(3, 1, 3)), position=(0, -0.5, 0))[RigidBody]
        player = _player(lab)
        _walk(lab, player, (0, 0), 0.1)
        for velocity in (vec3(2, 3, 0), vec3(0, -4, 1)):
            start, platform.velocity = player.transform.position, velocity
            moves = _walk(lab, player, (0, 0), 1)
            assert all(move.grounded and glm.length(move.delta) < 1e-3 for move in moves)
            assert tuple(player.transform.position - start) == near(tuple(velocity), 0.01)

    def test_a_planar_character_and_what_it_pushes_keep_their_plane(self, lab: Lab) -> None:
        lab.floor()
        lab.block((7, 1, 0), (1, 2, 4), rotation=euler(yaw=30))
        ball = lab.ball((1.5, 0.5, 0.3), planar=True)
        player = _player(lab)
        player.planar = True
        _walk(lab, player, (3, 1), 3)
        assert (player.transform.position.z, ball.position.z) == (0, near(0.3, 1e-3))
        assert 4 < player.transform.position.x < ball.position.x < 6.3

from dataclasses import dataclass, field
from typing import Any

import pytest

from ancon import ArgumentError, Asset, Behaviour
from ancon_save import Prefab, SaveError


class Paint(Asset):
    pass


@dataclass
class Part(Behaviour):
    points: int = 10
    uses: Any = None
    log: list = field(default_factory=list)

    def awake(self):
        self.woke_with = self.points, self.transform.world_position.to_tuple()


@pytest.fixture
def turret(world):
    base = world.spawn("Turret", Part(uses=Paint()), position=(0, 1, 0), parent=world.spawn("Field"))
    world.spawn("Barrel", Part(uses=[base, world.spawn("Player")]), parent=base)
    return base


@pytest.fixture(params=["made", "loaded"])
def prefab(request, app, turret, tmp_path):
    if request.param == "made":
        return Prefab(turret)
    Prefab(turret).save(tmp_path / "turret.json")
    return app.assets.load("turret.json", Prefab)


def test_copies_have_their_own_parts_and_share_assets(world, prefab):
    first, second = prefab.spawn(world), prefab.spawn(world)
    assert (first.name, first.parent, first.transform.position) == ("Turret", None, (0, 1, 0))
    assert first[Part].uses is second[Part].uses
    assert first[Part].log is not second[Part].log
    assert second.children[0][Part].uses == [second, world.find("Player")]


def test_a_prefab_made_in_code_shares_assets_with_its_source_and_outlives_it(world, turret):
    prefab, paint = Prefab(turret), turret[Part].uses
    turret.destroy()
    assert prefab.spawn(world)[Part].uses is paint


def test_pose_and_overrides_are_in_place_before_awake(world, prefab):
    hill = world.spawn(position=(0, 5, 0))
    overrides = {Part: {"points": 1}, "Barrel": {Part: {"points": 2, "enabled": False}}}
    copy = prefab.spawn(world, "Big", parent=hill, position=(3, 0, 0), scale=2, overrides=overrides)
    assert (copy.name, copy.transform.scale, copy[Part].woke_with) == ("Big", (2, 2, 2), (1, (3, 5, 0)))
    assert (copy.children[0][Part].points, copy.children[0][Part].enabled) == (2, False)
    assert prefab.spawn(world)[Part].points == 10


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"overrides": {Part: {"pionts": 1}}}, "Did you mean 'points'"),
        ({"overrides": {"Barel": {Part: {"points": 1}}}}, "Did you mean 'Barrel'"),
        ({"overrides": {"points": 1}}, "must look like"),
        ({"position": (1, 2)}, "3 finite numbers"),
    ],
)
def test_a_wrong_override_spawns_nothing(world, prefab, options, words):
    before = world.find_all()
    with pytest.raises((SaveError, ArgumentError), match=words):
        prefab.spawn(world, **options)
    assert world.find_all() == before


def test_a_world_with_several_tops_is_no_prefab(app, world, saves, turret, tmp_path):
    saves.save(tmp_path / "world.json")
    with pytest.raises(SaveError, match="2 top entities"):
        app.assets.load("world.json", Prefab).spawn(world)


def test_a_spawner_that_holds_a_prefab_is_saved(world, prefab, again):
    world.spawn("Spawner", Part(uses=prefab))
    again()
    assert world.find("Spawner")[Part].uses.spawn(world).children[0].name == "Barrel"


def test_a_changed_file_is_reloaded(app, world, turret, tmp_path):
    Prefab(turret).save(tmp_path / "turret.json")
    prefab = app.assets.load("turret.json", Prefab)
    turret[Part].points = 99
    Prefab(turret).save(tmp_path / "turret.json")
    app.assets.reload("turret.json")
    assert prefab.spawn(world)[Part].points == 99

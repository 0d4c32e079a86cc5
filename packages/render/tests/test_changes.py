"""The renderer mends what it kept from earlier frames. That must give the picture that starting afresh gives."""

import numpy as np
import pytest

from ancon import ArgumentError, euler
from ancon_render._back.plans import Plan
from ancon_render._front.batching import Batcher
from ancon_scene import Camera, Draw, Light, Mesh, MeshRenderer, StandardMaterial, Texture

pytestmark = pytest.mark.slow


class Game:
    def __init__(self, stage, seed):
        self.stage, self.random, self.things, self.calls = stage, np.random.default_rng(seed), [], []
        self.texture = Texture(np.full((2, 2, 4), 255, np.uint8), filter="nearest", mipmaps=False)
        self.materials = [stage.chalk(), stage.chalk(color=(1, 0.3, 0.3)), stage.chalk(color_map=self.texture)]
        stage.perspective((0, 9, 9))
        stage.floor(30)
        stage.sun((1, 3, 1), shadows=True, intensity=0.5)
        self.map = stage.world.spawn(Camera(viewport=(0.6, 0, 0.4, 0.4), priority=1), position=(0, 14, 0))
        self.map.transform.rotation = euler(pitch=-90)
        self.tint = (1, 1, 1)
        self.lights = [self.light() for _ in range(3)]
        for _ in range(12):
            self.spawn()

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def place(self, low=0.5, high=2):
        return self.random.uniform((-6, low, -6), (6, high, 6))

    def light(self):
        light = Light(self.pick(["point", "spot"]), intensity=12, range=7, angle=100, shadows=True)
        return self.stage.world.spawn(light, position=self.place(3, 4), rotation=euler(pitch=-90))

    def spawn(self):
        mesh = self.pick([Mesh.cube(), Mesh.sphere(segments=8).copy(), Mesh.cone(segments=5).copy()])
        self.things.append(self.stage.add(self.pick(self.materials), mesh, position=self.place()))

    def edit(self):
        thing, material, light = self.pick(self.things), self.pick(self.materials), self.pick(self.lights)
        renderer = thing[MeshRenderer]
        match self.random.integers(15):
            case 0:
                thing.transform.position = self.place()
            case 1:
                self.things.remove(thing)
                thing.destroy()
                self.spawn()
            case 2:
                thing.active = not thing.active
            case 3 if renderer.mesh is not Mesh.cube():
                renderer.mesh.update(positions=renderer.mesh.positions * 1.3)
            case 4:
                renderer.material, renderer.tint = material, self.random.uniform(0.5, 1, 3)
            case 5:
                renderer.cast_shadows = not renderer.cast_shadows
            case 6:
                material.alpha_mode = self.pick(["opaque", "mask", "blend"])
            case 7:
                self.texture.update(self.random.choice(np.array((0, 255), np.uint8), (2, 2, 4)))
            case 8:
                light.transform.position = self.place(3, 4)
            case 9:
                self.lights.remove(light)
                light.destroy()
                self.lights.append(self.light())
            case 10:
                light[Light].intensity, light[Light].shadows = self.random.uniform(5, 20), self.random.random() < 0.7
            case 11:
                self.calls = [np.eye(4) for _ in range(self.random.integers(3))]
                for matrix in self.calls:
                    matrix[:3, 3] = self.place()
            case 12:
                self.stage.perspective(self.place(6, 9), self.place(0, 0.1))
            case 13:
                self.tint = tuple(self.random.uniform(0.3, 1, 4))
            case _:
                self.stage.environment.fog_far = self.pick([None, 40])

    def shot(self):
        for matrix in self.calls:
            self.stage.app[Draw].mesh(Mesh.cube(), self.materials[1], matrix, tint=self.tint)
        return self.stage.shot()


@pytest.mark.parametrize("seed", range(4))
def test_a_picture_does_not_depend_on_the_frames_before_it(make_stage, seed):
    def game():
        return Game(make_stage(sun_shadow_resolution=256, lamp_shadow_resolution=64, shadowed_lamps=2), seed)

    played = game()
    for edits in range(1, 46):
        played.edit()
        picture = played.shot()
        if edits % 15 == 0:
            fresh = game()
            for _ in range(edits):
                fresh.edit()
            assert np.abs(fresh.shot() - picture).max() <= 1
    assert picture.std() > 10


def test_a_changed_or_new_mesh_among_many_is_the_only_one_planned(stage, monkeypatch):
    things = [stage.add((0.8, 0, 0), Mesh.quad().copy(), position=(x / 20 - 3, 2, 0)) for x in range(100)]
    stage.shot()
    planned, enter = [], Plan.enter
    monkeypatch.setattr(Plan, "enter", lambda *given: planned.append(enter(*given)))
    mesh = things[0][MeshRenderer].mesh
    mesh.update(positions=mesh.positions + np.array((0, -4, 0)))
    for thing in things[1:90]:  # Those that are left are packed together.
        thing.destroy()
    stage.add((0, 0.8, 0), Mesh.quad().copy())
    picture = stage.shot()
    assert len(planned) == 2
    places = (-3, -2), (0, 0), (1.7, 2), (0, 2)
    assert [stage.at(picture, *place) for place in places] == [[204, 0, 0], [0, 204, 0], [204, 0, 0], [0, 0, 0]]


def test_blended_objects_are_sorted_again_only_when_they_pass_each_other(stage, monkeypatch):
    glass = StandardMaterial(unlit=True, alpha_mode="blend")
    red, _ = (stage.add(glass, position=(0, 0, z), tint=tint) for z, tint in ((1, (1, 0, 0)), (0, (0, 1, 0))))
    stage.shot()
    sorts, batch = [], Batcher.batch
    monkeypatch.setattr(Batcher, "batch", lambda *given: sorts.append(1) or batch(*given))
    for z, channel, count in ((2, 0, 0), (-1, 1, 1), (-2, 1, 1)):
        red.transform.position = (0, 0, z)
        assert (np.flatnonzero(stage.at(stage.shot(), 0, 0)).tolist(), len(sorts)) == ([channel], count)


def test_a_second_camera_draws_no_shadow_map_again(stage):
    stage.floor()
    cube = stage.add(stage.chalk(), Mesh.cube(), position=(0, 1, 0))
    stage.world.spawn(Light.point(range=8, shadows=True), position=(0, 4, 0))
    stage.world.spawn(Camera(viewport=(0, 0, 0.5, 0.5), priority=1), position=(0, 2, 9))
    stage.shot()
    assert stage.app.stats["render.shadow_maps"] == 6
    cube.transform.translate((0.1, 0, 0))
    stage.shot()
    assert stage.app.stats["render.shadow_maps"] == 1  # The face that looks down.


def test_in_a_large_world_only_what_moved_is_culled_anew(stage):
    far = stage.world.spawn_many(5000, MeshRenderer(Mesh.quad(), StandardMaterial(unlit=True)), positions=(50, 0, 0))
    for x, seen in ((50, 0), (0, 1), (-50, 0), (1, 1)):
        far[7].transform.position = (x, 0, 0)
        assert (stage.shot().any(), stage.app.stats["render.objects"]) == (seen, seen)
    far[7].destroy()
    assert not stage.shot().any()


def test_a_frame_whose_camera_fails_shows_the_clear_colour_and_not_the_last_frame(stage):
    stage.add((1, 1, 1), scale=8)
    assert stage.shot().min() > 0
    stage.camera.far = stage.camera.near
    with pytest.raises(ArgumentError, match="far"):
        stage.app.step()
    assert stage.display.screenshot().max() == 0


def test_thousands_of_objects_keep_their_places_and_tints_as_more_come_into_view(stage):
    """A quad for each pixel, in a grid wider than the view."""
    tints = np.random.default_rng(1).integers(0, 2, (64, 80, 3))
    mesh, white = Mesh.quad(), StandardMaterial(unlit=True)
    for (row, column), _ in np.ndenumerate(tints[..., 0]):
        place = ((column - 31.5) / 8, (31.5 - row) / 8, 0)
        stage.add(white, mesh, position=place, scale=1 / 8, tint=tuple(tints[row, column].tolist()))
    for shift in (60, 8, 40):
        stage.eye.transform.position = (shift / 8, 0, 10)
        shown = tints[:, shift : shift + 64]
        assert np.array_equal(stage.shot()[:, : shown.shape[1], :3] > 127, shown)

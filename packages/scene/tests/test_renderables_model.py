"""`Renderables` after random edits, against each renderer worked out alone and from scratch."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App
from ancon_scene import (
    BlendShape,
    Draw,
    Mesh,
    MeshRenderer,
    Renderables,
    Skin,
    SkinnedMeshRenderer,
    StandardMaterial,
    to_linear,
)

EDITS = ("spawn", "dress", "destroy", "move", "mirror", "reparent", "switch", "disable", "remove", "restyle")
EDITS += ("swap_mesh", "update_mesh", "reweigh", "swell", "shrink", "draw", "step")


class Stage:
    def __init__(self, app, seed):
        self.app, self.world, self.chance = app, app.world, np.random.default_rng(seed)
        self.meshes = [self.mesh(shapes) for shapes in (0, 0, 1, 2)]
        self.materials = [None, StandardMaterial(), StandardMaterial()]
        self.skins = [Skin([self.matrix() for _ in range(bones)]) for bones in (2, 3)]
        self.rigs, self.extras, self.seen, self.version = [], [], {}, 0

    def pick(self, items):
        return items[self.chance.integers(len(items))]

    def matrix(self):
        return np.vstack((self.chance.normal(size=(3, 4)), (0, 0, 0, 1)))

    def mesh(self, shapes):
        blend_shapes = [BlendShape(str(number), self.chance.normal(size=(3, 3))) for number in range(shapes)]
        skinning = {"joints": self.chance.integers(2, size=(3, 2)), "weights": self.chance.random((3, 2))}
        return Mesh(self.chance.normal(size=(3, 3)), **skinning, blend_shapes=blend_shapes)

    def entity(self):
        extras = set(self.extras)
        living = [entity for entity in self.world.find_all() if entity not in extras]
        return self.pick(living) if living else self.world.spawn()

    def renderer(self, kind=MeshRenderer):
        found = self.world.components(kind)[:12]
        return self.pick(found) if found else self.dress()

    def place(self, *components):
        pose = {"position": self.chance.normal(size=3), "rotation": self.chance.normal(size=4)}
        return self.world.spawn(*components, parent=self.entity() if self.chance.random() < 0.3 else None, **pose)

    def spawn(self):
        self.place(MeshRenderer(self.pick(self.meshes), self.pick(self.materials)))

    def dress(self):
        if not self.rigs or self.chance.random() < 0.4:
            skin = self.pick(self.skins)
            self.rigs.append({"skin": skin, "bones": [self.place() for _ in skin.inverse_binds]})
        rig = self.pick([{}, *self.rigs, *self.rigs])
        return self.place(SkinnedMeshRenderer(self.pick(self.meshes), self.pick(self.materials), **rig))[MeshRenderer]

    def destroy(self):
        self.entity().destroy()

    def move(self):
        self.entity().transform.position = self.chance.normal(size=3)

    def mirror(self):
        self.entity().transform.scale = self.chance.choice([-1, 0.5, 2], 3)

    def reparent(self):
        self.entity().set_parent(self.world.spawn(position=self.chance.normal(size=3)))

    def switch(self):
        entity = self.entity()
        entity.active = not entity.active

    def disable(self):
        renderer = self.renderer()
        renderer.enabled = not renderer.enabled

    def remove(self):
        renderer = self.renderer()
        renderer.entity.remove(renderer)
        self.entity().add(renderer)

    def restyle(self):
        renderer, flag = self.renderer(), self.chance.random() < 0.5
        styles = {"material": self.pick(self.materials), "tint": self.chance.random(4)}
        styles |= {"cast_shadows": flag, "receive_shadows": flag, "layer": self.pick(["A", "B"])}
        name = self.pick(list(styles))
        setattr(renderer.entity if name == "layer" else renderer, name, styles[name])

    def swap_mesh(self):
        self.renderer().mesh = self.pick(self.meshes)

    def update_mesh(self):
        self.pick(self.meshes).update(positions=self.chance.normal(size=(3, 3)) * 3)

    def reweigh(self):
        renderer = self.renderer(SkinnedMeshRenderer)
        renderer.blend_weights = self.chance.uniform(-1, 1, len(renderer.mesh.blend_shapes))

    def swell(self):
        self.extras = self.extras or self.world.spawn_many(400, MeshRenderer(self.meshes[0]))

    def shrink(self):
        while self.extras:
            self.extras.pop().destroy()

    def draw(self):
        matrices = [self.matrix() for _ in range(self.chance.integers(1, 4))]
        self.app[Draw].mesh(self.pick(self.meshes), self.materials[1], matrices, tint=self.chance.random(4), layer="B")

    def step(self):
        self.app.step()

    def check(self):
        table = self.app[Renderables]
        table.refresh()
        running = [r for r in self.world.components(MeshRenderer) if r.enabled and r.entity.active_in_hierarchy]
        slots = {renderer: slot for slot, renderer in enumerate(table.renderers) if renderer is not None}
        assert set(slots) == set(running)
        assert np.flatnonzero(table.layers[: table.count]).tolist() == list(slots.values())
        assert set(table.looks) == set(table.look_numbers[: table.total][table.layers[: table.total] != 0])
        seen = {}
        for renderer in {*running[:25], *running[-5:]}:
            slot = slots[renderer]
            seen[slot] = renderer, self.check_renderer(table, slot, renderer).tobytes(), tuple(renderer.tint)
            assert self.seen.get(slot, seen[slot]) == seen[slot] or table.stamps[slot] > self.version
        self.seen, self.version = seen, table.version
        drawn = [(draw, matrix) for draw in self.app[Draw].meshes for matrix in draw.matrices]
        for slot, (draw, matrix) in zip(range(table.count, table.total), drawn, strict=True):
            assert table.looks[table.look_numbers[slot]][:2] == (draw.mesh, draw.material)
            close(table.extras[slot, :4], draw.tints)
            self.check_rigid(table, slot, draw.mesh, matrix)

    def check_renderer(self, table, slot, renderer):
        """Returns its vertices, having made them again from the table as a vertex shader would."""
        look, entity, mesh = table.looks[table.look_numbers[slot]], renderer.entity, renderer.mesh
        assert (look.mesh, renderer.material or look.material) == (mesh, look.material)
        assert (table.rows[slot], table.layers[slot]) == (entity.row, self.world.layers.bits(entity.layer))
        assert (table.casts[slot], table.extras[slot, 4]) == (renderer.cast_shadows, renderer.receive_shadows)
        close(table.extras[slot, :4], to_linear(renderer.tint))
        points = np.hstack((mesh.positions, np.ones((3, 1))))
        for at, shape in enumerate(mesh.blend_shapes if look.has_blend_shapes else (), int(table.extras[slot, 6])):
            points[:, :3] += shape.positions * table.blend_weights[at]
        if look.skinned:
            bones = table.palette[int(table.extras[slot, 5]) + mesh.joints]
            drawn = np.einsum("vk,vkij,vj->vi", mesh.weights, bones, points)
        else:
            drawn = (points @ table.matrices[slot])[:, :3]
            self.check_rigid(table, slot, mesh, np.array(entity.transform.world_matrix))
        close(drawn, renderer.world_vertices())
        assert (np.abs(drawn - table.boxes[:3, slot]) <= table.boxes[4:, slot] + 1e-3).all()
        return renderer.world_vertices()

    def check_rigid(self, table, slot, mesh, matrix):
        close(table.matrices[slot].T, matrix)
        assert table.mirrored[slot] == (np.linalg.det(matrix) < 0)
        close(table.boxes[:4, slot], matrix @ (*mesh.bounds.center, 1))
        if not mesh.blend_shapes:
            close(table.boxes[4:, slot], np.abs(matrix[:3, :3]) @ np.array(mesh.bounds.size) / 2)


def close(actual, expected):
    assert np.abs(actual - expected).max() < 1e-3


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.lists(st.lists(st.sampled_from(EDITS), max_size=6), min_size=6, max_size=14))
def test_the_table_agrees_with_its_renderers(seed, rounds):
    with App(plugins=[]) as app:
        stage = Stage(app, seed)
        for edits in [["spawn", "dress", "dress", "dress"], *rounds]:
            for edit in edits:
                getattr(stage, edit)()
            stage.check()

"""Many meshes, materials and lights."""

import numpy as np

from ancon_scene import Light, Mesh, MeshRenderer, StandardMaterial, Texture
from cases import RENDER, case, grid, place, stage


def show(app, meshes, materials):
    stage(app, len(meshes))
    things = zip(meshes, materials, grid(len(meshes)), strict=True)
    return [app.world.spawn(MeshRenderer(mesh, material), position=spot) for mesh, material, spot in things]


def reds(count):
    return [StandardMaterial(color=(number / count, 0, 0)) for number in range(count)]


def lit_field(app, count, spacing, **options):
    """2,000 cubes under `count` point lights, which it returns."""
    stage(app, 2000, shadows=False)
    app.world.spawn_many(2000, MeshRenderer(Mesh.cube()), positions=grid(2000))
    return [app.world.spawn(Light.point(**options), position=spot) for spot in grid(count, spacing, y=2)]


@case(200, RENDER)
def meshes(app, count):
    """Each object has a mesh of its own."""
    show(app, [Mesh.cube().copy() for _ in range(count)], [StandardMaterial()] * count)


@case(200, RENDER)
def materials(app, count):
    """Each object has a material of its own."""
    show(app, [Mesh.cube()] * count, reds(count))


@case(500, RENDER)
def blended(app, count):
    """Blended objects of four materials, which lie mixed in depth, under a camera that circles."""
    paints = [StandardMaterial(color=(number / 4, 0, 0, 0.5), alpha_mode="blend") for number in range(4)]
    show(app, [Mesh.cube()] * count, [paints[number % 4] for number in range(count)])


@case(200, RENDER)
def textures(app, count):
    """Each object has a texture of its own."""
    maps = [Texture(np.full((16, 16, 4), number % 255, np.uint8)) for number in range(count)]
    show(app, [Mesh.cube()] * count, [StandardMaterial(color_map=texture) for texture in maps])


@case(200, RENDER)
def materials_animated(app, count):
    """One material among many changes."""
    paints = reds(count)
    show(app, [Mesh.cube()] * count, paints)

    def frame():
        paints[0].roughness = app.time.frame % 10 / 10

    return frame


@case(200, RENDER)
def mesh_one_update(app, count):
    """One mesh among many changes."""
    balls = [Mesh.sphere().copy() for _ in range(count)]
    show(app, balls, [StandardMaterial()] * count)
    return lambda: balls[0].update(positions=balls[0].positions * 1.0001)


@case(200, RENDER)
def mesh_stream(app, count):
    """One mesh among many goes, and a new one comes with a new material."""
    balls = show(app, [Mesh.sphere().copy() for _ in range(count)], [StandardMaterial()] * count)

    def frame():
        balls.pop(0).destroy()
        ball = MeshRenderer(Mesh.sphere().copy(), StandardMaterial())
        balls.append(app.world.spawn(ball, position=place(app.time.frame, count)))

    return frame


@case(2, RENDER)
def shadow_lamps_moving(app, count):
    """Point lights with shadows move."""
    lights = lit_field(app, count, 8, range=8, shadows=True)

    def frame():
        for light in lights:
            light.transform.translate((0.01, 0, 0))

    return frame


@case(20, RENDER)
def shadow_lamps_still(app, count):
    """Point lights with shadows stand still."""
    lit_field(app, count, 4, range=8, shadows=True)


@case(200, RENDER)
def lamps(app, count):
    """Point lights without shadows stand still."""
    lit_field(app, count, 2, range=5)


@case(500, RENDER)
def blend_1mat(app, count):
    """Transparent cubes of one material are sorted."""
    show(app, [Mesh.cube()] * count, [StandardMaterial(color=(1, 0, 0, 0.5))] * count)


@case(500, RENDER)
def blend_4mat(app, count):
    """Transparent cubes of four materials are sorted among one another."""
    glass, random = [StandardMaterial(color=(1, 0, blue / 4, 0.5)) for blue in range(4)], np.random.default_rng(0)
    show(app, [Mesh.cube()] * count, [glass[random.integers(4)] for _ in range(count)])

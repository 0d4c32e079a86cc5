"""Parents and children."""

from ancon import UP
from ancon_scene import Mesh, MeshRenderer
from cases import RENDER, case, grid, stage


def chain(app, count, *, visible):
    links = [app.world.spawn()]
    for _ in range(count):
        components = [MeshRenderer(Mesh.cube())] if visible else []
        links.append(app.world.spawn(*components, parent=links[-1], position=(0, 0, 0.01)))
    return links


def cubes_under(app, parent, count):
    stage(app, count)
    return [app.world.spawn(MeshRenderer(Mesh.cube()), parent=parent, position=spot) for spot in grid(count)]


@case(200, RENDER)
def deep(app, count):
    """The top of a long chain turns."""
    stage(app, count)
    root = chain(app, count, visible=True)[0]
    return lambda: root.transform.rotate(UP, 1)


@case(200)
def deep_readall(app, count):
    """The top of a long chain turns, and every link's position is read."""
    root, *links = chain(app, count, visible=False)

    def frame():
        root.transform.rotate(UP, 1)
        return [link.transform.world_position for link in links]

    return frame


@case(2000, RENDER)
def wide(app, count):
    """A parent of many turns."""
    root = app.world.spawn()
    cubes_under(app, root, count)
    return lambda: root.transform.rotate(UP, 1)


@case(5000, RENDER)
def reparent10(app, count):
    """Ten among many change parents."""
    old, new = app.world.spawn(), app.world.spawn()
    cubes = cubes_under(app, old, count)

    def frame():
        first = app.time.frame * 10
        for cube in cubes[first : first + 10]:
            cube.set_parent(new, keep_world=True)

    return frame


@case(2000)
def reparent_all(app, count):
    """All change parents."""
    parents = app.world.spawn(), app.world.spawn()
    children = [app.world.spawn(parent=parents[1]) for _ in range(count)]

    def frame():
        parent = parents[app.time.frame % 2]
        for child in reversed(children):
            child.set_parent(parent, keep_world=True)

    return frame

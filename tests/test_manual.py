"""Every Python block of the manual runs, down to each function that it defines; and its links and names exist.

A page's blocks run in order. One that makes an `App` is a whole program, and gets no names from outside. Any other
is a fragment: it gets the engine's public names, and what the page's reader below gives it, such as `app`.
"""

import ast
import importlib
import re
import shutil
import sys
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pytest
import soundfile
from PIL import Image

from ancon import App, Behaviour, Entity, Phase, Plugin, euler, hookimpl, vec3
from ancon_audio import Audio
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_profiler import Profiler
from ancon_render import RenderSettings
from ancon_save import Saves
from ancon_scene import (
    BlendShape,
    Camera,
    Display,
    Light,
    Material,
    Mesh,
    MeshRenderer,
    PostEffect,
    PostVolume,
    Shader,
    Skybox,
)
from ancon_ui import RectTransform
from ancon_xr import Xr

ROOT = Path(__file__).parents[1]
PATTERNS = ("README.md", "docs/*.md", "packages/*/README.md")
PAGES = sorted(path.relative_to(ROOT).as_posix() for pattern in PATTERNS for path in ROOT.glob(pattern))
RUN_ELSEWHERE = {
    "docs/tutorial.md",  # test_tutorial.py
    "docs/writing-a-plugin.md",  # test_docs_hooks.py
    "docs/xpbd.md",  # test_xpbd.py, which compiles the solver anyway.
    "packages/physics-xpbd/README.md",
}
PACKAGES = [path.parent.name for path in ROOT.glob("packages/*/src/*/__init__.py") if "xpbd" not in path.parent.name]
PUBLIC = {name: getattr(module, name) for module in map(importlib.import_module, PACKAGES) for name in module.__all__}
READERS = {}
pytestmark = pytest.mark.slow


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def blocks_of(page, language="py(?:thon3?)?"):
    """Each is padded down to its line in the page, so that a traceback shows the place."""
    text = text_of(page)
    found = re.finditer(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in found]


class Reading:
    """One page, as far as it has been run. `reading["name"]` is a name that it has defined."""

    def __init__(self, page, folder, module):
        self.page, self.folder, self.names = page, folder, vars(module)
        self.blocks, self.uncalled, self.apps = blocks_of(page), set(), []

    def __getitem__(self, name):
        return self.names[name]

    def start(self, *plugins, **given):
        """Make the app that the next fragments run in."""
        app = App(plugins=plugins, assets=self.folder, size=(64, 36), settings=[RenderSettings(msaa=0)])
        self.names.update(app=app, world=app.world, **given)
        return app

    def run(self, until=None):
        """Run the blocks that are left, or up to the one that holds the text `until`."""
        assert until is None or any(until in code for code in self.blocks), f"No block that is left has {until!r}."
        while self.blocks:
            code = self.blocks.pop(0)
            self._run_block(code)
            if until and until in code:
                break

    def _run_block(self, code):
        if re.search(r"\bApp\(", code):
            self.names.clear()
        else:
            self.names.update({**PUBLIC, "Any": Any, "dataclass": dataclass, **self.names})
        tree = ast.parse(code)
        for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
            label = f"{function.name}, line {function.lineno}"
            self.uncalled.add(label)
            function.body.insert(bool(ast.get_docstring(function)), ast.parse(f"_called({label!r})").body[0])
        self.names.update(__name__="manual", _called=self.uncalled.discard)
        exec(compile(tree, ROOT / self.page, "exec", dont_inherit=True), self.names)
        if not self.apps[-1].closed:
            self.apps[-1].step()


@pytest.fixture
def reading(page, tmp_path, monkeypatch):
    make, run, module = App.__init__, App.run, ModuleType("manual")
    reading = Reading(page, tmp_path, module)

    def make_headless(app, *title, **options):
        make(app, *title, **{"size": (64, 36), **options, "headless": True})
        reading.apps.append(app)

    monkeypatch.setattr(App, "__init__", make_headless)
    monkeypatch.setattr(App, "run", lambda app, frames=2: run(app, frames))
    monkeypatch.setitem(sys.modules, "manual", module)
    monkeypatch.chdir(tmp_path)
    yield reading
    for app in reading.apps:
        app.close()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page) and page not in RUN_ELSEWHERE])
def test_the_code_runs(page, reading):
    if page in READERS:
        READERS[page](reading)
    reading.run()
    assert not reading.uncalled, f"Have this page's reader in {Path(__file__).name} call these."


def reads(*pages):
    return lambda reader: READERS.update(dict.fromkeys(pages, reader))


def write(folder, *paths):
    for path in (folder / each for each in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".png":
            Image.new("RGB", (2, 2), "brown").save(path)
        elif path.suffix in (".wav", ".ogg"):
            soundfile.write(path, np.sin(np.arange(24_000) / 20) / 2, 48_000)
        else:
            path.write_text("Hello.\nGoodbye.")


class Puppets(Plugin):
    """Reads any file but a .vox as one model, which has every node and clip that the manual names."""

    name, api, requires = "puppets", 1, ("models",)

    @hookimpl
    def ancon_import_model(self, file, app):
        if file.path.endswith(".vox"):
            return None
        face = Mesh(np.eye(3), blend_shapes=[BlendShape("Smile", np.ones((3, 3), np.float32))])
        limbs = [ModelNode(name, parent="Hips") for name in ("Hand_R", "Shoulder_L", "Shoulder_R", "Door", "Lift")]
        nodes = [ModelNode("Hips"), ModelNode("Head", parent="Hips", parts=[(face, None)]), *limbs]
        tracks = [Track(name, "position", [0, 1], [(0, 0, 0), (0, 0, -1)]) for name in ("Hips", "Shoulder_L")]
        return Model(nodes, [Clip(name, tracks) for name in ("Idle", "Walk", "Run", "Wave", "Take 001")])


@reads("docs/levels-of-detail.md", "docs/light-probes.md", "docs/fog.md")
def scenery(page):
    write(page.folder, "Statue.glb", "Tree.glb")
    page.start("render", Puppets()).world.spawn(Camera(), position=(0, 1, 5))


@reads("docs/loading.md")
def loading(page):
    write(page.folder, "Knight.glb")
    app = page.start("save", Puppets())
    app.world.spawn("Stalactite")
    app[Saves].save(page.folder / "cave.json")
    for name in ("Entrance", "LoadingScreen", "Streamer"):
        page.run(until=f"class {name}")
        app.world.spawn(page[name]())
        for _ in range(2):
            app.time.fixed_delta = 10
            app.step(61)
            while app.assets.busy:
                app.step()
            app.step()
    assert (len(app.world.find_all("Stalactite")), app.world.entity_count) == (1, 3)


@reads("docs/terrain.md")
def hills(page):
    write(page.folder, "grass.png", "rock.png", "paths.png")
    Image.fromarray(np.arange(81, dtype=np.uint16).reshape(9, 9) * 800).save(page.folder / "island.png")
    page.run(until="App(")
    app = page.start("physics")
    page.run(until="class Island")
    app.world.spawn(page["Island"]())
    app.step()
    while app.assets.busy:
        app.step()


@reads("docs/2d.md")
def flat(page):
    @dataclass
    class Coin(Behaviour):
        worth: float

    shutil.copytree(ROOT / "packages/tiles/tests/maps", page.folder, dirs_exist_ok=True)
    Image.new("RGB", (16, 16)).save(page.folder / "sheet.png")
    page.run("Flat")
    app = page.start("physics", Coin=Coin)
    page.run("class Bomb")
    bomb = app.world.spawn(page["SpriteRenderer"](page["run"]), page["Bomb"]())
    app.step(1), app.step(0.5)
    assert not bomb.alive
    page.run("TiledMap")
    assert app.world.single(Coin).worth == 2.5


@reads("docs/entities.md")
def entities(page):
    page.run("class Spinner")
    app = page.start(places=np.zeros((10_000, 3)), velocities=np.ones((10_000, 3)), dt=0.5, degrees=90)
    page.run("swarm")
    assert page["swarm"].positions.min() == 0.5
    page.run("class Fuse")
    bomb = app.world.spawn(page["Fuse"]())
    door = app.world.spawn(Behaviour())
    page.run("class Gate")
    door.add(page["Gate"]())
    for _ in range(40):
        app.step(0.1)
    assert not bomb.alive
    assert door.transform.position.y == 3


@reads("docs/assets.md")
def assets(page):
    write(page.folder, "textures/wood.png", "story.txt")
    app = page.start()
    page.run()
    assert app.assets.load("story.txt", page["Dialogue"]).lines == ["Hello.", "Goodbye."]


@reads("docs/materials.md")
def finishes(page):
    page.start("models")


@reads("docs/rendering.md")
def rendering(page):
    write(page.folder, "wood.png")
    page.run("App(")
    app = page.start("render")
    page.run()
    for _ in page["loading_screen"](app[Display]):
        assert app[Display].title.startswith("Loading")


@reads("docs/post-effects.md")
def post_effects(page):
    (page.folder / "dusk.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1")
    page.start("render", "save")


@reads("docs/effects.md")
def effects(page):
    write(page.folder, "hole.png", "Knight.glb")
    page.start(Puppets())
    page.run()
    assert (page["sparks"].count, page["height"]) == (200, 1)
    for normal in (vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, -1, 0)):
        assert tuple(page["mark"](vec3(), normal).transform.up) == pytest.approx(tuple(normal), abs=1e-5)
    page["knight"][page["Hurt"]].hit()


@reads("docs/kernel.md")
def kernel(page):
    page.start()


@reads("docs/shaders.md")
def shaders(page):
    surface, vertex, sky, post = blocks_of(page.page, "glsl")
    more = "uniform float speed;\nuniform vec3 deep;\nbuffer Sources { vec4 sources[]; };\n"
    (page.folder / "water.frag").write_text(surface + more)
    (page.folder / "water.vert").write_text(vertex)
    app = page.start("render", array=np.zeros((2, 4), np.float32))
    page.run()
    app.world.spawn(MeshRenderer(Mesh.cube(), page["water"]), position=(0, 0, -3))
    app.world.spawn(Camera.perspective(far=10), Light.directional(), Skybox(Material(Shader(sky))))
    app.world.spawn(PostVolume(PostEffect(Material(Shader(post)))))
    app.step()
    picture = app[Display].screenshot().astype(int)
    assert picture[18, 32].min() > 150  # The cube.
    assert picture[0, 32, 2] > picture[0, 32, 0]  # The sky is blue above, and black below.
    assert picture[-1, 32].max() < 5


@reads("docs/models.md")
def models(page):
    write(page.folder, "level.glb", "ship.vox")
    page.start(Puppets(), iron=None, mesh_of=lambda data: Mesh.cube())
    page.run()
    assert page["door"].name == "Door"
    ship = page.start(page["Voxels"]()).world.spawn(ModelInstance("ship.vox"))
    assert list(ship[ModelInstance].nodes) == ["Voxels"]


@reads("docs/animation.md")
def animation(page):
    write(page.folder, "Fox.glb", "sword.glb", "hero.glb", "moves.fbx", "step.wav")
    app = page.start(Puppets(), "audio", places=np.zeros((200, 3)))
    page.run()
    assert {"Dance", "Rise"} <= set(page["animator"].clips)
    walker = app.world.spawn(ModelInstance("hero.glb"), page["Hero"](), page["Footsteps"]())[Animator]
    walker.play("Walk", loop=False)
    app.step(0.5)
    assert app[Audio].mix(0.1).max() > 0.1
    app.step(1)
    assert walker.current == "Idle"
    assert page["hero"].transform.position.z < -1


@reads("docs/navigation.md")
def navigation(page):
    write(page.folder, "hero.glb")
    page.run("print")
    page.start()  # An app whose assets are in the working directory, where the mesh is written.
    page.names["world"] = page["orc"].world
    page.run("class Walker")
    assert page["navigation"].path((-5, 0, 0), (5, 0, 0)).links == (1,)
    app, agent = page.start("nav", "physics", Puppets()), PUBLIC["NavAgent"]
    app[PUBLIC["Navigation"]].mesh = page["navigation"].mesh
    walker = app.world.spawn(PUBLIC["CharacterController"](), page["Walker"](), position=(3, 0, 0))
    strider = app.world.spawn(ModelInstance("hero.glb"), Animator("Walk", root_motion="Hips"), page["Strider"]())
    for entity in (walker, strider):
        entity.add(agent(destination=(9, 0, 0), moves_entity=False))
    for _ in range(10):
        app.step(1 / 60)
    assert (walker.transform.position.x > 3.1, strider[Animator].speed > 1) == (True, True)


class Humanoids(Plugin):
    """Reads any file as one humanoid, each of whose clips lifts an arm."""

    name, api, requires = "humanoids", 1, ("models",)

    @hookimpl
    def ancon_import_model(self, file, app):
        nodes = [ModelNode("Hips", position=(0, 1, 0)), ModelNode("Chest", parent="Hips", position=(0, 0.5, 0))]
        nodes.append(ModelNode("Head", parent="Chest", position=(0, 0.2, 0)))
        for side, x in (("L", -0.2), ("R", 0.2)):
            for top, *limb in (("Chest", "UpperArm", "Forearm", "Hand"), ("Hips", "Thigh", "Shin", "Foot")):
                names = [f"{part}_{side}" for part in limb]
                nodes.append(ModelNode(names[0], parent=top, position=(x, -0.1, 0)))
                nodes += [ModelNode(names[n], parent=names[n - 1], position=(0, -0.4, 0)) for n in (1, 2)]
        lift = Track("UpperArm_L", "rotation", [0, 1], [tuple(euler(roll=-90))] * 2)
        return Model(nodes, [Clip(name, [lift]) for name in ("Idle", "Walk", "Run", "Fall", "Punch", "Wave")])


def bone_at(hero, name):
    return pytest.approx(tuple(hero[Animator].find_node(name).transform.world_position), abs=0.05)


@reads("docs/animation-graphs.md", "docs/retargeting.md", "docs/ragdolls.md")
def humanoids(page):
    write(page.folder, "hero.glb", "robot.glb", "knight.glb")
    app = page.start(Humanoids(), "physics")
    page.run()
    app.step(1)
    assert bone_at(page["hero"], "Hand_L") == (-1, 1.4, 0)


@reads("docs/ik.md")
def inverse_kinematics(page):
    write(page.folder, "hero.glb")
    page.start(Humanoids(), "physics")
    page.run()
    assert bone_at(page["hero"], "Hand_R") == (0.3, 1.2, -0.4)
    app = page.start(Humanoids(), page["Ice"]())
    skater = app.world.spawn(ModelInstance("hero.glb"), page["FootIK"]())
    app.step(1)
    assert bone_at(skater, "Foot_L") == (-0.2, 0.2, 0)


@reads("docs/audio.md")
def audio(page):
    write(page.folder, "sfx/click.wav", "music/cave.ogg", "sfx/fire.ogg")
    app = page.start("audio")
    page.names["camera"] = app.world.spawn(Camera())
    page.run()
    assert app.stats["audio.sounds"] == 3


@reads("docs/ui.md")
def ui(page):
    app = page.start("ui")
    page.run()
    pips = app.world.spawn(RectTransform(), page["Pips"](), page["Tuning"](), parent=page["canvas"])
    app.step()
    assert tuple(pips[RectTransform].rect)[2:] == (90, 24)


@reads("docs/menus.md")
def menus(page):
    page.start("ui", "audio", "save", "render")
    page.run()
    assert page["stack"].top is page["pause"]
    assert page["settings"]["difficulty"] == "hard"


def click_the_middle(app):
    app.input.move_cursor(app.size[0] / 2, app.size[1] / 2)
    for change in (app.input.release, app.input.press, app.input.release):
        change("mouse/left")
        app.step()


@reads("docs/interaction.md", "packages/interact/README.md")
def interaction(page):
    app = page.start("interact")
    page.names.update({name: app.world.spawn(name, position=(9, 0, 0)) for name in ("crate", "door", "camera")})
    page.run()
    if "Lamp" in page.names:
        click_the_middle(app)
        assert not app.world.single(Light).enabled


@reads("docs/robots.md", "packages/robots/README.md")
def robots(page):
    shutil.copy(ROOT / "examples/simulation/arm.urdf", page.folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ancon._launch.script_folder", lambda: page.folder)
        page.run("Robot(")
    app = page.start("robots")
    page.names["arm"] = app.world.spawn(PUBLIC["Robot"]("arm.urdf", fixed=True))[PUBLIC["Robot"]]


@reads("docs/profiler.md")
def profiler(page):
    app = page.start("profiler")
    page.run()
    app[Profiler].enabled = True
    app.add_system(lambda dt: page["find_path"](0, 1), Phase.UPDATE, name="search")
    app.step()
    app.step()
    assert "find_path" in str(app[Profiler].report(1))


@reads("docs/xr.md", "packages/xr/README.md")
def xr(page):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XR_RUNTIME_JSON", str(page.folder / "absent.json"))  # Leave a developer's headset alone.
        app = page.start("xr", "audio", "render")
        page.run("XrOrigin")
        assert app[Xr].last_error
        page.run()


@reads("docs/networking.md")
def networking(page):
    page.run("class Health")
    page.start(Annotated=page["Annotated"])
    page.run()

    def make_match(clients, plugins, link=None):
        match = PUBLIC["Match"](lambda: App(plugins=plugins), link=link)
        for _ in range(clients):
            match.join()
        return match

    page["test_an_orc_reaches_everyone_over_a_bad_link"](make_match)
    match, replicated = make_match(1, ["net", "physics"]), PUBLIC["Replicated"]
    hero = match.server.world.spawn(page["Runner"](), page["Rifle"](), replicated(owner=1))
    box = PUBLIC["RigidBody"].static(PUBLIC["Collider"].cube())
    match.server.world.spawn(box, replicated(), position=(0, 0, -5))
    match.step(0.2)
    match.copies(hero)[0][page["Rifle"]].fire(vec3(0, 0, -1))
    match.clients[0].input.press("key/d")
    match.until(lambda: hero.transform.position.x > 1 and not box.attached)


@reads("docs/saving.md")
def saving(page):
    page.run("class Hunter")
    hunter = page["Hunter"]
    app = page.start("save", project=page.folder)
    saves = app[Saves]
    (page.folder / "example.json").write_text(*blocks_of(page.page, "json"))
    saves.load(page.folder / "example.json")
    assert app.world.single(hunter).prey is app.world.find("Deer")

    page.run("def awake")

    @dataclass
    class Gun(Behaviour):
        muzzle: Entity | None = None
        awake = page["awake"]

    @dataclass
    class Health(Behaviour):
        points: int = 10

    app.world.spawn(Gun())
    crate = app.world.spawn("Crate", Health())
    app.world.spawn("Lamp", Light.point(), parent=crate)
    page.names.update(saves=saves, player=app.world.spawn("Player"), Health=Health)
    page.run("saves.load")
    assert len(app.world.find_all("Muzzle")) == 1
    page.names["entity"] = app.world.find("Crate")
    page.run("Prefab")
    assert [health.points for health in app.world.components(Health)] == [10, 5]

    page.run("class Vitals")
    assert page["Vitals"].migrate_state({"points": 40}, 1) == {"share": 0.4}


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", text_of(page))


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    found = re.findall(r'\]\(([^):\s]+)\)|src="([^":]+)"', re.sub("`.*?`", "", prose_of(page)))
    for path, _, anchor in ("".join(link).partition("#") for link in found):
        yield ((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor


def test_every_link_and_anchor_leads_somewhere():
    pages = [*PAGES, *ROOT.glob("docs/reference/*.md"), *ROOT.glob("examples/**/README.md")]
    links = [(page, *link) for page in pages for link in links_of(page)]
    assert len(links) > 200
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors_of(link[1]))] == []


def test_the_readme_leads_to_every_page_and_each_package_names_its_own():
    assert set(ROOT.glob("docs/*.md")) - {path for path, _ in links_of("README.md")} == set()
    for package in ROOT.glob("packages/*/pyproject.toml"):
        named = re.findall(r"`(docs/[\w-]+\.md)`", text_of(package.with_name("README.md")))
        assert named, package.parent.name
        assert set(named) <= set(PAGES)


def test_every_name_of_ours_in_the_table_for_newcomers_exists():
    table = text_of("docs/coming-from.md").split("## ")[1]
    cells = re.findall(r"(?m)^\| (`.+?) \|", table)
    names = [name for cell in cells for name in re.findall("`(.+?)`", cell)]
    assert len(names) > 40
    with App(headless=True, plugins=entry_points(group="ancon.plugins").names) as app:
        entity = app.world.spawn(Light.point(), script := Behaviour())
        callbacks = [*vars(Behaviour), *(name for plugin in app.plugins.values() for name in plugin.messages)]
        scope = {"app": app, "world": app.world, "entity": entity, "transform": entity.transform, "self": script}
        for name in names:
            eval(name, {**dict.fromkeys(callbacks), **PUBLIC, **scope})


# Where the forward and the up of each engine point, in its own axes, once turned by 30 degrees about one axis.
C, S = 3**0.5 / 2, 0.5
TURNS = {
    "Godot": {"x": ((0, S, -C), (0, C, S)), "y": ((-S, 0, -C), (0, 1, 0)), "z": ((0, 0, -1), (-S, C, 0))},
    "Unity": {"x": ((0, -S, C), (0, C, S)), "y": ((S, 0, C), (0, 1, 0)), "z": ((0, 0, 1), (-S, C, 0))},
    "Ursina": {"x": ((0, -S, C), (0, C, S)), "y": ((S, 0, C), (0, 1, 0)), "z": ((0, 0, 1), (S, C, 0))},
    "Panda3D": {
        "h": ((-S, C, 0), (0, 0, 1)),
        "p": ((0, C, S), (0, -S, C)),
        "r": ((0, 1, 0), (S, 0, C)),
    },
}


@pytest.mark.parametrize(("column", "engine"), list(enumerate(TURNS)))
def test_another_engines_points_and_angles_convert_as_the_table_says(column, engine):
    rows = re.findall(r"(?m)^\| Their .*", text_of("docs/coming-from.md"))
    point, angles = (re.findall("`(.+?)`", row)[column] for row in rows)
    for axis, directions in TURNS[engine].items():
        rotation = eval(angles, {"euler": euler, **dict.fromkeys(TURNS[engine], 0), axis: 30})
        for ours, theirs in zip((vec3(0, 0, -1), vec3(0, 1, 0)), directions, strict=True):
            assert tuple(rotation * ours) == pytest.approx(eval(point, dict(zip("xyz", theirs, strict=True))), abs=1e-5)

"""Works out which plugins and distributions a game needs, from those that are installed."""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ancon import App, Plugin, suggest
from ancon_tools._builder.game import Game
from ancon_tools._builder.optional import UNUSED_MODULES
from ancon_tools._builder.targets import Target
from ancon_tools._errors import ToolError
from ancon_tools._providers import back_ends, providers

_CODECS = {b"KHR_draco_mesh_compression": "draco", b"_meshopt_compression": "meshopt", b"_basisu": "ktx2"}
Plugins = dict[str, tuple[Plugin, str]]


@dataclass
class Needs:
    installed: dict[str, metadata.Distribution] = field(default_factory=dict)
    foreign: list[str] = field(default_factory=list)  # Requirements of the target alone, not installed here.


def choose_plugins(game: Game, say: Callable[[str], object] = print) -> Plugins:
    """Each plugin that the game may load, in the order in which they load, with the name of its distribution."""
    entries = {entry.name: entry for entry in metadata.entry_points(group="ancon.plugins") if entry.name != "tools"}
    wanted = [*(game.plugins or ()), *game.code.plugins]
    named = set(wanted)
    if game.loads_every_plugin:
        wanted += sorted(entries)
    elif game.code.computes_plugins:
        wanted += sorted(game.code.strings & entries.keys())
        wanted += ["renderer"] * ("renderer" in game.code.strings and bool(providers("renderer")))
    chosen: Plugins = {}
    while wanted:
        # Named plugins go first, since one may provide a capability such as "renderer".
        wanted.sort(key=lambda name: name not in entries)
        name = wanted.pop(0)
        if name in chosen or name == "tools" or any(name in plugin.provides for plugin, _ in chosen.values()):
            continue
        if name not in entries and (name := next(iter(providers(name)), name)) not in entries:
            raise ToolError(f"The plugin {name!r} is not installed. Install its package.{suggest(name, entries)}")
        entry = entries[name]
        assert entry.dist is not None
        try:
            plugin = entry.load()()
        except (Exception, SystemExit) as error:
            fault = f"The plugin {name!r} cannot be loaded: {error!r}. Reinstall {entry.dist.name}."
            if name in named or entry.module.partition(".")[0] in game.code.imports or not game.loads_every_plugin:
                raise ToolError(fault) from error
            say(f"Warning: {fault} The build leaves it out, as the game does when it runs.")
            continue
        chosen[name] = (plugin, entry.dist.name)
        wanted += plugin.requires
        named.update(plugin.requires)
    # Stand-ins go through the engine's own checks and ordering, without running any plugin's set-up.
    stand_ins = []
    for name, (plugin, _) in chosen.items():
        stand_in = Plugin()
        stand_in.name, stand_in.api, stand_in.after = name, getattr(plugin, "api", 0), plugin.after
        stand_in.requires, stand_in.provides = plugin.requires, plugin.provides
        stand_ins.append(stand_in)
    with App(headless=True, plugins=stand_ins) as app:
        return {name: chosen[name] for name in app.plugins if name in chosen}


def with_back_ends(plugins: Plugins, game: Game, target: Target) -> Plugins:
    """A game that names no back end gets all that can draw on `target`. One that names some gets only those."""
    if "render" not in plugins:
        return plugins
    installed, named = back_ends(), {*(game.plugins or ()), *game.code.plugins}
    wanted = installed.keys() & named or installed.keys() & plugins.keys() or installed.keys()
    usable = {name: installed[name] for name in sorted(wanted) if target.system in installed[name][0].platforms}
    if not usable or (usable.keys() != wanted and wanted <= named):
        unfit = " or ".join(map(repr, sorted(wanted - usable.keys())))
        fault = f"{unfit} cannot draw on {target.title}" if unfit else "The renderer has no back end"
        raise ToolError(f"{fault}. List the plugin 'render' and no back end, and install ancon-render-wgpu.")
    return {name: each for name, each in plugins.items() if name not in installed} | usable


def choose_distributions(game: Game, plugins: Iterable[str], target: Target) -> Needs:
    """The distributions of the plugins, of the game's imports and of its project, with all that they require."""
    wanted = [Requirement(name) for name in ("ancon-core", *plugins, *_imported(game))]
    engine = {canonicalize_name(each.name) for each in wanted}
    solvers = set(game.code.solvers)
    for listed in map(_parsed, game.requirements):
        name = canonicalize_name(listed.name)
        # The project may list more of Ancon than it loads, such as ancon[all]. Of those, only the extras count.
        if name in engine or not (name == "ancon" or name.startswith("ancon-")) or _holds_solvers(name):
            wanted.append(listed)
        elif name == "ancon":
            solvers |= listed.extras
    wanted += _solvers(solvers)
    codecs = _codecs(game)
    if "ancon-models" in engine:
        wanted += [Requirement(f"ancon-models[{codec}]") for codec in codecs - {"ktx2"}]
    if "ktx2" in codecs and find_spec("opengl_basisu"):  # Without it, a model is drawn with its fallback images.
        wanted.append(Requirement("ancon-scene[ktx2]"))
    wanted = [each for each in wanted if not each.marker or each.marker.evaluate({**target.markers})]

    needs, seen = Needs(), set()
    for requirement in wanted:
        name = canonicalize_name(requirement.name)
        if name in ("ancon-tools", "pyassimp"):  # Models are converted now, so that players need no Assimp.
            continue
        if name == "ancon-kernel":  # It has a step of its own.
            continue
        try:
            distribution = needs.installed[name] = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            if target.cross and requirement.marker and not requirement.marker.evaluate({"extra": ""}):
                needs.foreign.append(f"{name}{requirement.specifier}")
                continue
            raise ToolError(f"The game needs {name}, which is not installed. Install it, and build again.") from None
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                for each in map(Requirement, distribution.requires or ()):
                    if not each.marker or each.marker.evaluate({**target.markers, "extra": extra}):
                        wanted.append(each)
    return needs


def source_folder(distribution: metadata.Distribution) -> Path | None:
    """The folder of a distribution's project, if it is installed as editable."""
    record = json.loads(distribution.read_text("direct_url.json") or "{}")
    return Path(url2pathname(urlsplit(record["url"]).path)) if record.get("dir_info", {}).get("editable") else None


def _parsed(text: str) -> Requirement:
    try:
        return Requirement(text)
    except (InvalidRequirement, TypeError):
        raise ToolError(f"The game's dependency {text!r} cannot be read. Correct pyproject.toml.") from None


def _holds_solvers(name: str) -> bool:
    """A solver is chosen by a setting, so nothing else shows that a game uses it."""
    solvers = metadata.entry_points(group="ancon.solvers")
    return name != "ancon-physics" and any(each.dist and canonicalize_name(each.dist.name) == name for each in solvers)


def _solvers(names: set[str]) -> list[Requirement]:
    """A solver with dependencies of its own keeps them in an extra of the same name, as Bullet does."""
    entries = metadata.entry_points(group="ancon.solvers")
    return [Requirement(f"{each.dist.name}[{each.name}]") for each in entries if each.dist and each.name in names]


def _imported(game: Game) -> list[str]:
    owners = metadata.packages_distributions()
    editable = {folder: each.name for each in metadata.distributions() if (folder := source_folder(each))}
    names = []
    if barred := sorted(game.code.imports & {*UNUSED_MODULES, "ancon_tools", "pyassimp"}):
        raise ToolError(f"The game imports {barred[0]!r}, which no build holds. Put that import under a `try`.")
    for module in sorted((game.code.imports | game.code.optional_imports) - sys.stdlib_module_names):
        if module in owners:
            names += owners[module]
        elif spec := find_spec(module):
            place = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), "")).resolve()
            owner = next((editable[folder] for folder in place.parents if folder in editable), None)
            if owner is None:
                raise ToolError(f"The game imports {place}, which is in no package. Move it into {game.home}.")
            names.append(owner)
        elif module in game.code.imports:
            raise ToolError(f"The game imports {module!r}, which is not installed. Install it, and build again.")
    return names


def _codecs(game: Game) -> set[str]:
    """The extras that its compressed models and textures need."""
    codecs = set()
    for file in (*game.assets, *game.loose):
        if file.suffix.lower() == ".ktx2":
            codecs.add("ktx2")
        elif file.suffix.lower() in (".gltf", ".glb", ".vrm"):
            with file.open("rb") as stream:
                head = stream.read(20)
                text = head + stream.read(int.from_bytes(head[12:16], "little") if head[:4] == b"glTF" else -1)
            codecs |= {extra for mark, extra in _CODECS.items() if mark in text}
    return codecs

"""Which of a glTF file's nodes make up the model, in what order, and by what names."""

from collections.abc import Iterable

from ancon_models._gltf.parts import Part


class UniqueNames:
    """Hands out names that differ: "Arm", then "Arm (1)"."""

    def __init__(self) -> None:
        self._repeats: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._repeats:
            self._repeats[wanted] += 1
            name = f"{wanted} ({self._repeats[wanted]})"
        self._repeats[name] = 0
        return name


class NodeTree:
    """The default scene's nodes, and any bones that it needs from outside."""

    def __init__(self, root: Part) -> None:
        self._all = root.all("nodes")
        self._children = [node.links("children", "nodes") for node in self._all]
        self.parents: dict[int, int] = {}
        for node, children in zip(self._all, self._children, strict=True):
            for child in children:
                if self.parents.setdefault(child.index, node.index) != node.index:
                    child.fail(f"is a child of both nodes[{self.parents[child.index]}] and {node.place}")
        tops = [node for node in self._all if node.index not in self.parents]
        everything = self._below(tops)
        if len(everything) < len(self._all):
            self._refuse_cycle(next(node for node in self._all if node.index not in everything))
        scenes = root.all("scenes")
        scene = root.link("scene", "scenes") if "scene" in root and scenes else next(iter(scenes), None)
        self.shown = self._below(tops if scene is None else scene.links("nodes", "nodes"))
        skins = {node.link("skin", "skins").index for node in self.shown.values() if "skin" in node}
        bones = [bone for index in sorted(skins) for bone in root.all("skins")[index].links("joints", "nodes")]
        needed = self._with_ancestors([*self.shown.values(), *bones])
        self.nodes = [node for index, node in everything.items() if index in needed]
        """Parents first."""
        self.unique = UniqueNames()
        # Bones get their names first, so that those agree between files with one skeleton.
        by_claim = {node.index: node for node in (*bones, *self.nodes)}
        self.names = {index: self.unique.claim(node.name(f"Node {index}")) for index, node in by_claim.items()}

    def _below(self, tops: list[Part]) -> dict[int, Part]:
        """Depth first."""
        found: dict[int, Part] = {}
        stack = tops[::-1]
        while stack:
            node = stack.pop()
            if node.index not in found:
                found[node.index] = node
                stack += reversed(self._children[node.index])
        return found

    def _with_ancestors(self, nodes: Iterable[Part]) -> set[int]:
        found: set[int] = set()
        for node in nodes:
            index: int | None = node.index
            while index is not None and index not in found:
                found.add(index)
                index = self.parents.get(index)
        return found

    def _refuse_cycle(self, below: Part) -> None:
        index, seen = below.index, set()
        while index not in seen:
            seen.add(index)
            index = self.parents[index]
        self._all[index].fail("is its own ancestor, in a cycle of nodes")

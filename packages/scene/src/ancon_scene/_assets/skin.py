"""Skins, which bind a mesh to bones."""

import numpy as np

from ancon import ArgumentError, ArrayLike, Asset, Floats, check, freeze
from ancon_scene._assets.mesh import Mesh


class Skin(Asset):
    """For each bone, the matrix from the mesh's space to that bone's at rest: (bones, 4, 4), by row and then column."""

    __slots__ = ("_inverse_binds",)

    def __init__(self, inverse_binds: ArrayLike) -> None:
        matrices = check.array(inverse_binds, "A skin's inverse bind matrices", (None, 4, 4))
        if not len(matrices):
            raise ArgumentError("A skin needs at least one bone. Give a matrix for each.")
        matrices[:, 3] = np.array((0, 0, 0, 1))  # Some exporters leave rounding errors there.
        self._inverse_binds = freeze(matrices)

    @property
    def inverse_binds(self) -> Floats:
        """(bones, 4, 4); frozen."""
        return self._inverse_binds


def check_joints(skin: Skin, mesh: Mesh) -> None:
    """Raise unless each of the mesh's joints is a bone. On the GPU, any other index would read another character's
    bone.
    """
    joints, bones = mesh.joints, len(skin.inverse_binds)
    if joints is None or mesh._last_joint() >= bones:
        has = "no joints" if joints is None else f"the joint {mesh._last_joint()}"
        raise ArgumentError(
            f"The mesh {mesh.name!r} has {has}, and its skin has {bones} bones. Use a mesh that was made for that skin."
        )

"""Tile maps: from arrays and from Tiled's files, drawn in chunks, with merged colliders."""

from ancon_tiles._collider import TileCollider
from ancon_tiles._map import TileMap
from ancon_tiles._set import Tile, TileSet
from ancon_tiles._tiled.map import TiledMap
from ancon_tiles._tiled.spawning import TiledObject

__all__ = ["Tile", "TileCollider", "TileMap", "TileSet", "TiledMap", "TiledObject"]

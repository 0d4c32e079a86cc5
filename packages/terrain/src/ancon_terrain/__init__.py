"""Height-map terrain and scattered plants."""

from ancon_terrain._heightmap import Heightmap
from ancon_terrain._layers import TerrainLayer
from ancon_terrain._scatter import Scatter
from ancon_terrain._terrain import Terrain

__all__ = ["Heightmap", "Scatter", "Terrain", "TerrainLayer"]

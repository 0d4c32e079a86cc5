"""The files of the map editor Tiled."""

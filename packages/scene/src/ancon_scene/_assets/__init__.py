"""Shared data: meshes, textures, shaders and materials."""

"""DAE files. Assimp reads the meshes, skins and clips, and the rest comes from the XML itself."""

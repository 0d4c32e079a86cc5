"""FBX files, read with no library: Assimp gets their motion, skins and materials wrong, and differently by version."""

"""FBX, OBJ and DAE: converted to GLB by Assimp, in a process of its own."""

"""FBX, OBJ and DAE files, converted to GLB in a process of their own."""

from ancon import AssetFile


def convert_model(file: AssetFile) -> bytes | None:
    """An FBX, OBJ or DAE file as a GLB with its textures inside; None for any other format.

    A build may store the result under the model's own path, and the game then needs no Assimp.
    """
    if not file.path.lower().endswith((".fbx", ".obj", ".dae")):
        return None
    from ancon_models._convert.cache import convert  # Games with only glTF skip importing subprocess.

    return convert(file)

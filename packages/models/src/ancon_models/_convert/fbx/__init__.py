"""What Assimp gets wrong in FBX, read from the file itself.

Assimp's meshes, weights and materials are sound. Its motion is not: it joins curved keys with
straight lines, drops pivots from takes, mixes up in-between shapes, and does each differently in
5.2 and in 6.0. So poses, takes and bind matrices come from here, and are the same on every version.
"""

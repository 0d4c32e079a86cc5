"""From terrains and scatters to `MeshDraw`s, which the renderer culls, lights and shadows like any others."""

"""From triangles to walkable polygons."""

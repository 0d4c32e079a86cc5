"""Questions asked of the polygons. The functions marked `twin` are the kernel's leaves."""

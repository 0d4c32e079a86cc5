"""Queries on the polygons. The functions marked `twin` have a C version in the kernel."""

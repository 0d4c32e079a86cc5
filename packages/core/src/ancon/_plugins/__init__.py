"""Finding, ordering and calling plugins."""

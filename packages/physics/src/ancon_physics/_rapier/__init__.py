"""The default solver, and the collision geometry that every solver shares."""

"""`ancon run --reload`: changed code and assets go into the running game."""

"""The layer above the solvers, shared by all of them: poses, messages, scaling and walking."""

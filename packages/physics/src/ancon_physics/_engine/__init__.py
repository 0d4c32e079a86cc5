"""What is done once, above the solvers: poses, messages, scaling and walking."""

"""The suite, by topic."""

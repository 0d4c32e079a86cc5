"""State machines and blend spaces."""

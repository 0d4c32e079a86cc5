"""What a running canvas knows of its elements: their order, their boxes, and what changed."""

"""The runtime state of a canvas's elements: their order, their boxes, and what changed."""

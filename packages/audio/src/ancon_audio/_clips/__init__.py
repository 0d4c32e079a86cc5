"""Sound as data: clips, and how files become them."""

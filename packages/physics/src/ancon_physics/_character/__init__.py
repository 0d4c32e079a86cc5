"""How a character moves: what is around it, and the way that it takes through that."""

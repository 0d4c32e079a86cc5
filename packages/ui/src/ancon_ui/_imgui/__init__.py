"""Dear ImGui, fed from `Input` and drawn through `Draw`."""

"""From what an element paints to meshes and materials."""

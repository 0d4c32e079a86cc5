"""The back end: keeps copies of assets on the GPU, and issues draws."""

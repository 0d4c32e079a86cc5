"""The ray-cast vehicle. It only reads velocities and applies forces, so it runs on every solver."""

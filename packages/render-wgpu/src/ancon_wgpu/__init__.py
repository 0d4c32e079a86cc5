"""The renderer's back end on wgpu: Metal, Vulkan and Direct3D 12. Games reach it through `ancon_scene.Display`."""

__all__: list[str] = []

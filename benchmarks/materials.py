"""What each of StandardMaterial's extensions adds to a frame: materials.py [gl | wgpu].

Fifteen balls, each with a material of its own, cover a third of a 1280 x 720 picture, under a sky and a sun with
shadows. The time is that of all threads, so on llvmpipe it is the GPU's. The quickest frame counts.
"""

import sys
import time

from ancon import App, euler
from ancon_scene import Camera, Display, Light, Mesh, MeshRenderer, Skybox, StandardMaterial

ROUNDS, FRAMES = 5, 1
GLASS = {"transmission": 1, "thickness": 1}
FEATURES = {
    "Plain": {},
    "IOR and specular": {"ior": 1.8, "specular": 0.8},
    "Clear coat": {"clearcoat": 1},
    "Sheen": {"sheen_color": (1, 1, 1)},
    "Anisotropy": {"anisotropy": 0.8},
    "Iridescence": {"iridescence": 1},
    "Clear glass": {**GLASS, "roughness": 0},
    "Frosted glass": GLASS,
    "Frosted glass with dispersion": {**GLASS, "dispersion": 1},
}


def main(backend="gl"):
    with App(headless=True, size=(1280, 720), plugins=[f"render-{backend}"]) as app:
        world, times = app.world, {name: [] for name in FEATURES}
        world.spawn(Skybox())
        world.spawn(Light.directional(shadows=True), rotation=euler(pitch=-45, yaw=35))
        eye = world.spawn(Camera.perspective(fov=40), position=(0, 1.7, 6))
        world.spawn(MeshRenderer(Mesh.plane(), StandardMaterial(order=-1)), scale=40)  # Always drawn first.
        places = [(column * 1.3 - 2.6, row * 1.2 + 0.5, 0) for row in range(3) for column in range(5)]
        balls = [world.spawn(MeshRenderer(Mesh.sphere()), position=place)[MeshRenderer] for place in places]
        for name in [*FEATURES] * ROUNDS:  # In turn, so that a busy machine slows all alike.
            for ball in balls:
                ball.material = StandardMaterial(**{"roughness": 0.4, **FEATURES[name]})
            for frame in range(FRAMES + 1):
                start = time.process_time()
                eye.transform.position = (frame * 0.01, 1.7, 6)
                app.step()
                app[Display].screenshot()  # It waits for the GPU.
                times[name] += [time.process_time() - start] if frame else []
    plain = min(times["Plain"])
    for name, seconds in times.items():
        print(f"{name:30} {min(seconds) * 1000:7.2f} ms  {min(seconds) / plain - 1:+5.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])

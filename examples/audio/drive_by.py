"""With no sound device: records a 440 Hz horn that passes at 30 m/s, and measures its side and its pitch."""

import numpy as np

from ancon import App
from ancon_audio import Audio, AudioClip, AudioListener, AudioSource

RATE = Audio.mix_rate
horn = AudioClip(0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE), RATE)

with App(headless=True, plugins=["audio"]) as app:
    app.world.spawn("Ears", AudioListener())
    car = app.world.spawn("Car", AudioSource(horn, spatial=True, loop=True, play_on_start=True), position=(-60, 0, -3))
    for second in range(4):
        frames = []
        for _ in range(60):
            car.transform.translate((30 / 60, 0, 0))
            app.step(1 / 60)
            frames.append(app[Audio].mix(1 / 60))
        heard = np.concatenate(frames)
        left, right = heard.std(axis=0)
        hertz = np.abs(np.fft.rfft(heard.mean(axis=1))).argmax()
        print(f"Second {second + 1}: {hertz} Hz, on the {'left' if left > right else 'right'}.")

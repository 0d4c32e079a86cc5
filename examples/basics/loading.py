"""A bar fills while a level of 3,000 entities loads across frames, and then the level goes again."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from ancon import App, Behaviour
from ancon_save import Saves


class Streamer(Behaviour):
    def start(self) -> Iterator[object]:
        saves = self.app[Saves]
        loading = saves.load_async(level, add=True)
        while not loading.done:
            print(f"\r[{'#' * round(loading.progress * 30):30}]", end="")
            yield
        print(f"\n{self.world.entity_count:,} entities, after {self.app.time.frame} frames.")
        yield saves.unload_async(loading.result())
        print(f"{self.world.entity_count} is left.")
        self.app.quit()


with tempfile.TemporaryDirectory() as folder:
    level = Path(folder) / "level.json"
    with App(headless=True, plugins=["save"]) as editor:
        editor.world.spawn_many(3000, positions=editor.random.uniform(-50, 50, (3000, 3)))
        editor[Saves].save(level)

    app = App(headless=True, plugins=["save"])
    app.world.spawn(Streamer())
    app.run()

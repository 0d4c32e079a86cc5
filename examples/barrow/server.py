"""The dedicated server: `python server.py [ADDRESS]`. It goes on with its saved quest, and saves as it stops."""

import sys
from contextlib import suppress

from ancon import App
from ancon_net import Network
from ancon_save import Saves, Unsaved
from stage import PORT, SAVE, SETTINGS, Stage

app = App("Barrow server", headless=True, plugins=["models", "physics", "nav", "save", "net"], settings=[SETTINGS])
with app:
    app.world.spawn(Unsaved(), Stage())[Stage].begin(resume=app[Saves].exists(SAVE))
    print("Join with:", app[Network].host(sys.argv[1] if sys.argv[1:] else "127.0.0.1", PORT), flush=True)
    with suppress(KeyboardInterrupt, SystemExit):
        app.run()
    app[Saves].save(SAVE)

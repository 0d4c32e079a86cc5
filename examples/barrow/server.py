"""The dedicated server: `python server.py [ADDRESS [PORT]]`. It goes on with its saved quest, and saves as it stops."""

import sys
from contextlib import suppress

from ancon import App
from ancon_net import Network
from ancon_save import Saves, Unsaved
from stage import PORT, SAVE, SETTINGS, Stage

address, port = sys.argv[1] if sys.argv[1:] else "127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else PORT
plugins = ["models", "physics", "terrain", "nav", "save", "net"]
with App("Barrow server", headless=True, plugins=plugins, settings=[SETTINGS]) as app:
    app.world.spawn(Unsaved(), Stage())[Stage].begin(resume=app[Saves].exists(SAVE))
    print("Join with:", app[Network].host(address, port), flush=True)
    with suppress(KeyboardInterrupt, SystemExit):
        app.run()
    if not app[Saves].busy:
        app[Saves].save(SAVE)

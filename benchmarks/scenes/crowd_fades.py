"""The crowd, with every fox always in a cross-fade: each starts a new one of a second, once a second."""

from ancon import Phase
from scenes import crowd

PLUGINS = crowd.PLUGINS


def build(app, count):
    animators = crowd.build(app, count)

    def switch(dt):
        for animator in animators[app.time.frame % 60 :: 60]:
            animator.cross_fade("Walk" if animator.current == "Run" else "Run", 1.0)

    app.add_system(switch, Phase.UPDATE, name="crowd.switch", before="animation.update")

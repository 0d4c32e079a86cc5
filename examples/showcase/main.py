"""Lamplighter: cross the sea stacks, and light the lighthouse before nightfall."""

from lamplighter.game import make_app

make_app().run()

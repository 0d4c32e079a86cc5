"""The scripts that make the models and sounds in assets/. Run them with `python -m art`."""

"""Makes everything in assets/. It borrows the lathe, the glTF writer and the instruments from Lamplighter's `art`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "showcase"))

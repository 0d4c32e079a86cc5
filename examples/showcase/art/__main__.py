import sys
from pathlib import Path

from art import keeper, props, sounds

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "assets"
for name, model in {"keeper": keeper.keeper(), **props.props()}.items():
    (folder / "models").mkdir(parents=True, exist_ok=True)
    (folder / "models" / f"{name}.glb").write_bytes(model)
for name, samples in sounds.sounds().items():
    (folder / "sounds").mkdir(exist_ok=True)
    sounds.write(folder / "sounds" / f"{name}.ogg", samples)

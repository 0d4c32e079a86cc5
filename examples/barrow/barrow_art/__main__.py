import sys
from pathlib import Path

from art.sounds import write
from barrow_art import characters, levels, pictures, props, sounds

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "assets"
for kind in ("models", "sounds", "pictures", "levels"):
    (folder / kind).mkdir(parents=True, exist_ok=True)
for name, model in (characters.characters() | props.props()).items():
    (folder / "models" / f"{name}.glb").write_bytes(model)
for name, samples in sounds.sounds().items():
    write(folder / "sounds" / f"{name}.ogg", samples)
for name, picture in pictures.pictures().items():
    picture.save(folder / "pictures" / f"{name}.png", optimize=True)
levels.write_all(folder)

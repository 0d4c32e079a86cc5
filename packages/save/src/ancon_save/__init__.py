"""Save files, prefabs and snapshots."""

from ancon_save._errors import SaveError
from ancon_save._player_settings import PlayerSettings
from ancon_save._prefab import Prefab
from ancon_save._saves import Saves, SaveSettings, Snapshot
from ancon_save._unsaved import Unsaved

__all__ = ["PlayerSettings", "Prefab", "SaveError", "SaveSettings", "Saves", "Snapshot", "Unsaved"]

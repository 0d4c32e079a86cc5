"""Whether the packages that a plugin builds on are new enough. Installers check that, but can be told not to."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib_metadata import EntryPoint


def version_conflicts(entry: "EntryPoint") -> str:
    """Describe each installed dependency whose version the plugin does not allow. Empty if there is none.

    This takes as long as importing several plugins, so an app calls it only after something has failed.
    """
    from importlib_metadata import PackageNotFoundError, version
    from packaging.requirements import Requirement

    sentences = []
    for line in (entry.dist.requires if entry.dist else None) or ():
        try:
            needed = Requirement(line)
            if needed.marker is not None and not needed.marker.evaluate({"extra": ""}):
                continue
            if not needed.specifier.contains(installed := version(needed.name), prereleases=True):
                sentences.append(
                    f"It needs {needed.name}{needed.specifier}, and {installed} is installed. "
                    f"Upgrade {needed.name} to a newer version that fits, or else the plugin."
                )
        except (PackageNotFoundError, ValueError):  # The import's own error names what is absent.
            continue
    return " ".join(sentences)

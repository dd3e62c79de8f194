"""Where the source keeps its own files, and how it clears a folder away."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from watcher.dsh.home import Home


def state(home: Home) -> Path:
    return home.state / "source"


def erase(folder: Path) -> None:
    if not folder.exists():
        return
    import shutil  # slow to import, and status reads this module

    if os.name == "nt":  # git's objects are read-only, and Windows will not delete such files
        for each in folder.rglob("*"):
            each.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def clear(home: Home) -> None:
    """Delete our copies of remotes. One that a fetch is still writing to goes when the next is tidied."""
    for copy in copies(state(home)):
        with suppress(OSError):
            erase(copy)


def copies(parent: Path) -> set[Path]:
    return {*parent.glob("*.git"), *parent.glob("*.new")}

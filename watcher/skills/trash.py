"""Removed skills, kept outside every root until they are restored. A link is moved, never its target."""

import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from watcher.core import files
from watcher.core.language import tr
from watcher.core.problems import ConflictError, Problem
from watcher.dsh.home import Home

FORMAT = 1


class Removed(NamedTuple):
    id: str
    name: str
    path: str  # where it was
    removed: float


def folder(home: Home) -> Path:
    return home.state / "trash"


def put(home: Home, name: str, place: Path) -> Removed:
    home.make_state()
    files.make_folder(folder(home))
    box = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=folder(home)))
    removed = Removed(box.name, name, str(place), time.time())
    # The label comes first: whatever is in the trash can then always be traced.
    files.write_state(box / "label.json", {"format": FORMAT, **removed._asdict()})
    shutil.move(place, box / "skill")
    return removed


def contents(home: Home) -> list[Removed]:
    """Newest first."""
    boxes = [box for box in folder(home).glob("*") if os.path.lexists(box / "skill")]
    labels = [(box, files.read_state(box / "label.json")) for box in boxes]
    found = [
        Removed(box.name, label["name"], label["path"], label["removed"])
        for box, label in labels
        if label.get("format") == FORMAT
    ]
    return sorted(found, key=lambda each: -each.removed)


def take_back(home: Home, removed: Removed, dry_run: bool = False) -> None:
    place, box = Path(removed.path), folder(home) / removed.id
    if os.path.lexists(place):
        cause, fix = tr("something else is there now"), tr("Remove or rename it, then restore again.")
        raise ConflictError(Problem(cause, fix, file=removed.path, kind="skill"))
    if not dry_run:
        files.make_folder(place.parent)
        shutil.move(box / "skill", place)
        shutil.rmtree(box)

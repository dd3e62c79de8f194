"""Hand edits of a generated file are kept, and reported for a day."""

import time
from collections.abc import Iterator
from pathlib import Path

from watcher.core import files
from watcher.core.language import tr
from watcher.core.problems import Problem
from watcher.dsh.home import Home
from watcher.dsh.profiles import Profile

KEPT = 50
REPORTED_FOR = 24 * 3600


def keep(home: Home, profile: Profile) -> None:
    files.write(home.state / "drift" / profile.name / f"{time.time_ns()}.yml", profile.include.read_bytes())
    for old in _backups(home, profile)[:-KEPT]:
        old.unlink()


def problems(home: Home, profile: Profile) -> Iterator[Problem]:
    backups = _backups(home, profile)
    if backups and time.time() - backups[-1].stat().st_mtime < REPORTED_FOR:
        cause = tr(
            "drift: a hand edit of this generated file was undone, and kept as {backup}", backup=backups[-1]
        )
        fix = tr("Make the change in {folder}.", folder=home.desired)
        yield Problem(cause, fix, str(profile.include), kind="drift", severity="warning")


def _backups(home: Home, profile: Profile) -> list[Path]:
    return sorted((home.state / "drift" / profile.name).glob("[0-9]*.yml"))

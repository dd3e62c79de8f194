"""The desired state in force on this machine."""

import hashlib
from dataclasses import replace
from typing import Literal

from watcher.desired import last_good, merging, trust
from watcher.desired import team as team_revision
from watcher.desired.model import DesiredState
from watcher.desired.team import Revision
from watcher.dsh.home import Home


def load(home: Home, *, team: Revision | Literal["current"] | None = "current") -> DesiredState:
    """Writes nothing. Another `team` revision, or None, previews what it would give."""
    local = last_good.resolve(home)
    if is_new(home):
        local.invalid.clear()
    return combine(home, local, team_revision.read(home) if team == "current" else team)[0]


def is_new(home: Home) -> bool:
    """Nothing has been declared yet, so the missing folder is no mistake."""
    return not (home.desired.is_symlink() or home.desired.exists() or last_good.exists(home))


def combine(
    home: Home, local: last_good.InForce, revision: Revision | None
) -> tuple[DesiredState, trust.Pins]:
    shared, team_problems = merging.parse_all(revision.texts if revision else {}, from_team=True)
    own = [file for _, file in sorted(local.by_name.items())]
    state, pins = merging.merge(own, shared, trust.read(home))
    commit = revision.commit if revision else None
    digest = hashlib.sha256(repr([commit, *((file.file, file.text) for file in own)]).encode())
    problems = local.problems + team_problems + state.problems
    return replace(state, commit=commit, problems=problems, version=digest.hexdigest()[:16]), pins

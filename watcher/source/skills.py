"""Installs the source's skills for DSH. Only what we put there, still as we left it, is replaced or pruned.

The manifest is written before any skill moves, and then vouches for both its old and its new content. So
after a crash at any point each folder is still known to be ours, and the next pass finishes the job.
"""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from watcher.core import files
from watcher.dsh.home import Home
from watcher.source import folders

# Inside skills/, so that a rename never crosses file systems, and deeper than DSH looks.
STAGING = ".dsh-watcher-staging"
# Left by running a skill's script or by a file manager, not by editing.
_DROPPINGS = {"__pycache__", ".DS_Store", "Thumbs.db"}

# own: the user's skill has the name. edited: the update is held back. kept: edited, then dropped upstream.
Clash = Literal["own", "edited", "kept"]


class File(NamedTuple):
    path: str  # below skills/
    content: bytes
    executable: bool


class Skill(NamedTuple):
    version: str
    files: list[File] | None = None  # not read when this version is installed already


@dataclass
class Manifest:
    versions: dict[str, str] = field(default_factory=dict)  # of every skill in the revision in force
    ours: dict[str, list[str]] = field(default_factory=dict)  # digests of what we wrote
    clashes: dict[str, Clash] = field(default_factory=dict)
    format: int = 1


@dataclass
class Plan:
    after: Manifest
    actions: dict[str, Literal["installed", "updated", "removed"]] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)


def manifest(home: Home) -> Manifest:
    return Manifest(**files.read_state(_manifest_file(home)))


def is_ours(home: Home, name: str, known: Manifest) -> bool:
    return name in known.ours and _digest(home.skills / name) in known.ours[name]


def settled(home: Home) -> set[str]:
    """The versions that need no work, and so need not be read."""
    known = manifest(home)
    return {version for name, version in known.versions.items() if _is_settled(home, name, known)}


def need_repair(home: Home) -> bool:
    """Whether a skill went missing, or the user has made way for one."""
    known = manifest(home)
    missing = any(not os.path.lexists(home.skills / name) for name in known.versions)
    return missing or any(is_ours(home, name, known) for name in known.clashes)


def states(home: Home) -> dict[str, str]:
    known = manifest(home)

    def state(name: str) -> str:
        if not os.path.lexists(home.skills / name):
            return "missing"
        return "installed" if is_ours(home, name, known) else "edited" if name in known.ours else "own"

    return {name: state(name) for name in sorted(known.versions)}


def plan(home: Home, wanted: dict[str, Skill]) -> Plan:
    before = manifest(home)
    ours = {name: digests for name, digests in before.ours.items() if name in wanted}
    result = Plan(Manifest({name: skill.version for name, skill in wanted.items()}, ours))
    for name in before.ours.keys() - wanted.keys():
        if is_ours(home, name, before):
            result.actions[name] = "removed"
        elif os.path.lexists(home.skills / name):
            result.after.clashes[name] = "kept"
    for name, skill in wanted.items():
        if skill.files is None:
            continue
        found, digest = _digest(home.skills / name), _digest_of(skill.files)
        if found == digest and (name not in ours or skill.version == before.versions.get(name)):
            continue  # the user's own copy stays theirs, and is no clash while it is the same
        if found is None or found == digest or found in ours.get(name, ()):
            result.actions[name] = "updated" if found else "installed"
            result.files += skill.files
        else:
            result.after.clashes[name] = "edited" if name in ours else "own"
    return result


@contextmanager
def installing(home: Home, plan: Plan) -> Iterator[None]:
    """Write the new skills aside, run the block, then move them in. A full disk fails before the block."""
    staging = home.skills / STAGING
    folders.erase(staging)
    try:
        if plan.actions:
            _stage(home, plan, staging)
        yield
        # Removals first: where letter case is ignored, a skill's new name may be its old one.
        for name, action in sorted(plan.actions.items(), key=lambda pair: pair[1] != "removed"):
            if action != "installed":
                (home.skills / name).rename(staging / "old" / name)
            if action != "removed":
                (staging / "new" / name).rename(home.skills / name)
        if plan.after != manifest(home):
            files.write_state(_manifest_file(home), asdict(plan.after))
    finally:
        folders.erase(staging)


def _stage(home: Home, plan: Plan, staging: Path) -> None:
    files.make_folder(staging / "old")
    for file in plan.files:
        # Durable, or a power cut could leave empty files that would pass for the user's edits.
        files.write(staging / "new" / file.path, file.content, mode=0o700 if file.executable else 0o600)
    meanwhile = manifest(home)
    for name in plan.actions:
        if digest := _digest(staging / "new" / name):
            plan.after.ours[name] = [digest]
            meanwhile.ours[name] = [*meanwhile.ours.get(name, []), digest]
        meanwhile.versions.pop(name, None)
    files.write_state(_manifest_file(home), asdict(meanwhile))


def _is_settled(home: Home, name: str, known: Manifest) -> bool:
    return name not in known.clashes and os.path.lexists(home.skills / name)


def _digest(path: Path) -> str | None:
    """Of a skill as it is on disk. None if nothing is there."""
    if not os.path.lexists(path):
        return None
    try:
        return _combine(dict(_hashes(path, path.name)))
    except OSError:
        return "unreadable"


def _digest_of(content: list[File]) -> str:
    kept = (file for file in content if _DROPPINGS.isdisjoint(file.path.split("/")))
    return _combine({file.path: hashlib.sha256(file.content).hexdigest() for file in kept})


def _hashes(path: Path, name: str) -> Iterator[tuple[str, str]]:
    mode = path.lstat().st_mode
    if stat.S_ISDIR(mode):
        for child in path.iterdir():
            if child.name not in _DROPPINGS:
                yield from _hashes(child, f"{name}/{child.name}")
    elif stat.S_ISREG(mode):
        with path.open("rb") as file:
            yield name, hashlib.file_digest(file, "sha256").hexdigest()
    else:
        yield name, "link"  # we never make one


def _combine(hashes: dict[str, str]) -> str:
    return hashlib.sha256(ascii(sorted(hashes.items())).encode()).hexdigest()


def _manifest_file(home: Home) -> Path:
    return folders.state(home) / "skills.json"

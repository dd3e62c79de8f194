"""Installs the source's skills for DSH. Only what we put there, still as we left it, is replaced or pruned.

The manifest is written before any skill moves, and then vouches for both its old and its new content. So
after a crash at any point each folder is still known to be ours, and the next pass finishes the job.
"""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from watcher.core import files
from watcher.dsh import skill_entries, skill_files, skill_roots
from watcher.dsh.home import Home
from watcher.source import folders, skills
from watcher.source.skills import Manifest

# Inside skills/, so that a rename never crosses file systems, and deeper than DSH looks.
STAGING = ".dsh-watcher-staging"


class File(NamedTuple):
    path: str  # below skills/
    content: bytes
    executable: bool


class Skill(NamedTuple):
    version: str
    files: list[File] | None = None  # not read when this version is installed already
    text: str = ""  # of its SKILL.md


@dataclass
class Plan:
    after: Manifest
    actions: dict[str, Literal["installed", "updated", "removed"]] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)


def plan(home: Home, wanted: dict[str, Skill]) -> Plan:
    before = skills.manifest(home)
    ours = {name: digests for name, digests in before.ours.items() if name in wanted}
    result = Plan(Manifest({name: skill.version for name, skill in wanted.items()}, ours))
    for name in before.ours.keys() - wanted.keys():
        if skills.is_ours(home, name, before):
            result.actions[name] = "removed"
        elif os.path.lexists(home.skills / name):
            result.after.clashes[name] = "kept"
    users_skills = functools.cache(lambda: _users_skills(home, before))
    for name, skill in wanted.items():
        if skill.files is None:
            continue
        found, digest = (
            skills.digest(home.skills / name),
            skills.digest_of({file.path: file.content for file in skill.files}),
        )
        if found == digest and (name not in ours or skill.version == before.versions.get(name)):
            continue  # the user's own copy stays theirs, and is no clash while it is the same
        if found is None and (rival := users_skills().get(_declared_name(skill))):
            result.after.clashes[name], result.after.rivals[name] = "own", rival
        elif found is None or found == digest or found in ours.get(name, ()):
            result.actions[name] = "updated" if found else "installed"
            result.files += skill.files
        else:
            result.after.clashes[name] = "edited" if name in ours else "own"
    return result


@contextmanager
def carrying_out(home: Home, plan: Plan) -> Iterator[None]:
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
        if plan.after != skills.manifest(home):
            skills.write(home, plan.after)
    finally:
        folders.erase(staging)


def _stage(home: Home, plan: Plan, staging: Path) -> None:
    files.make_folder(staging / "old")
    for file in plan.files:
        # Durable, or a power cut could leave empty files that would pass for the user's edits.
        files.write(staging / "new" / file.path, file.content, mode=0o700 if file.executable else 0o600)
    meanwhile = skills.manifest(home)
    for name in plan.actions:
        if digest := skills.digest(staging / "new" / name):
            plan.after.ours[name] = [digest]
            meanwhile.ours[name] = [*meanwhile.ours.get(name, []), digest]
        meanwhile.versions.pop(name, None)
    skills.write(home, meanwhile)


def _users_skills(home: Home, known: Manifest) -> dict[str | None, str]:
    """Where they are, by the name that they declare, in the roots that an installed skill could outrank."""
    roots = [root for root in skill_roots.shared(home, ()) if root.source.startswith("user-")]
    others = {str(home.skills / name) for name in known.ours}
    return {
        entry.header.name: entry.place
        for root in roots
        for entry in skill_entries.scan(root.folder, root.source)
        if isinstance(entry.header, skill_files.Header)
        and entry.place not in others
        and not Path(entry.place).name.startswith("_disabled-")
    }


def _declared_name(skill: Skill) -> str | None:
    header = skill_files.parse(skill.text.encode())
    return header.name if isinstance(header, skill_files.Header) else None

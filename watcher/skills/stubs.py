"""Turns a skill off without touching it: a stub of the same name outranks it, with both flags set.

The underscore sorts a stub ahead of the skills in its own folder. A file is ours only if it says so.
"""

import os
import re
from pathlib import Path

from watcher.core import files
from watcher.core.language import tr
from watcher.core.problems import Problem, from_os_error
from watcher.dsh.home import Home

_FILE_NAME = re.compile(r"_disabled-([a-z0-9]+(?:-[a-z0-9]+)*)\.md")
MARK = "Turned off by dsh-watcher."
_STUB = """\
---
name: "{name}"
description: {mark}
disable-model-invocation: true
user-invocable: false
---
This file hides the skill of the same name. To bring it back, run `dsh-watcher skill enable {name}`.
"""


def path_of(home: Home, name: str) -> Path:
    return home.skills / f"_disabled-{name}.md"


def present(home: Home) -> set[str]:
    """The names that have a stub of ours."""
    try:
        named = [match[1] for match in map(_FILE_NAME.fullmatch, os.listdir(home.skills)) if match]  # noqa: PTH208
    except OSError:
        return set()
    return {name for name in named if _is_ours(path_of(home, name))}


def reconcile(home: Home, disabled: set[str], dry_run: bool = False) -> list[Problem]:
    """Leave exactly one stub for each disabled name."""
    problems, ours = [], present(home)
    for name in sorted(disabled | ours):
        path = path_of(home, name)
        try:
            if problem := None if name in ours else _obstacle(path, name):
                problems.append(problem)
            elif dry_run:
                continue
            elif name in disabled:
                files.write_if_changed(path, _STUB.format(name=name, mark=MARK), durable=False)
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            problems.append(from_os_error(error))
    return problems


def _obstacle(path: Path, name: str) -> Problem | None:
    if not _FILE_NAME.fullmatch(f"_disabled-{name}.md"):
        return Problem(tr("no skill can have this name"), key=f"skills.{name}", kind="skill")
    if os.path.lexists(path) and (path.is_symlink() or path.stat().st_size):  # empty: a stub lost in a crash
        cause = tr("this file is not ours, and is in the way of turning {name} off", name=name)
        return Problem(cause, tr("Rename it."), file=str(path), kind="skill")
    return None


def _is_ours(path: Path) -> bool:
    try:
        return not path.is_symlink() and f"description: {MARK}".encode() in files.read_limited(path, 1024)
    except OSError:
        return False

"""Finds and reads the desired files under a folder."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from watcher.core import files
from watcher.core.language import tr
from watcher.core.problems import Problem, WatcherError, from_os_error
from watcher.documents import nodes

MAX_FILE_BYTES = 1024 * 1024
MAX_FILES = 2000
MAX_ENTRIES = 50_000


@dataclass
class Listing:
    names: list[str] = field(default_factory=list)  # relative, with forward slashes
    links: list[Path] = field(default_factory=list)  # their targets need watching too
    unreadable: dict[str, Problem] = field(default_factory=dict)  # by name prefix: "" is the whole folder


def is_desired_name(relative: str | PurePath) -> bool:
    path = PurePath(relative)
    return path.suffix.lower() in (".yaml", ".yml") and not any(map(_is_dropping, path.parts))


def scan(root: Path, *, skip: tuple[str, ...] = ()) -> Listing:
    listing, seen, entry_count = Listing(), set(), 0
    pending = [""]
    while pending:
        prefix = pending.pop()
        if prefix in skip or (real := os.path.realpath(root / prefix)) in seen:
            continue
        seen.add(real)
        try:
            entries = [entry for entry in os.scandir(root / prefix) if not _is_dropping(entry.name)]
        except OSError as error:
            listing.unreadable[prefix] = _folder_problem(error)
            continue
        for entry in entries:
            listing.links += [Path(entry)] if entry.is_symlink() else []
            if is_desired_name(entry.name) and not os.path.isdir(entry):  # noqa: PTH112
                listing.names.append(prefix + entry.name)
            elif entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry)):  # noqa: PTH112
                pending.append(f"{prefix}{entry.name}/")
        entry_count += len(entries)
        if len(listing.names) > MAX_FILES or entry_count > MAX_ENTRIES:
            cause = tr(
                "holds more than {files} YAML files or {entries} entries",
                files=MAX_FILES,
                entries=MAX_ENTRIES,
            )
            return Listing(unreadable={"": Problem(cause, tr("Keep only desired state in it."), str(root))})
    listing.names.sort()
    return listing


def read(path: Path) -> str:
    try:
        return nodes.decode(files.read_limited(path, MAX_FILE_BYTES), MAX_FILE_BYTES, str(path))
    except OSError as error:
        raise WatcherError(_unreadable(error)) from None


def _is_dropping(name: str) -> bool:
    return name.startswith((".", "#", "~"))


def _folder_problem(error: OSError) -> Problem:
    if isinstance(error, FileNotFoundError):
        fix = tr("Restore it. An empty folder means no servers.")
        return Problem(tr("the folder is missing"), fix, str(error.filename))
    return _unreadable(error)


def _unreadable(error: OSError) -> Problem:
    fix = tr("Check that it exists, or where its link leads, and that you may read it.")
    return replace(from_os_error(error), fix=fix, kind="invalid")

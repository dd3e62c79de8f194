"""What a root holds. A file is parsed again only when it has changed, so a second scan only stats."""

# With thousands of skills, pathlib takes longer than the disk.
# ruff: noqa: PTH110, PTH112, PTH115, PTH116, PTH119, PTH123, PTH208

import os
import stat
import time
import unicodedata
from pathlib import Path
from typing import NamedTuple

from watcher.dsh import skill_files
from watcher.dsh.skill_files import Flaw, Header

SKILL_FILE = "SKILL.md"

_SKIPPED = {"user-dsh": (".system", ".dsh-watcher-staging")}
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"  # in the order of JavaScript's localeCompare
_SETTLED_NS = 50_000_000  # a file this new could be written again under the same timestamp


class Entry(NamedTuple):
    place: str  # the folder, the flat file, or the link to either, directly in the root
    file: str
    header: Header | Flaw
    link: str | None = None  # where `place` leads


_Stamp = tuple[int, int, int, int]
_parsed: dict[tuple[Path, str], dict[str, tuple[_Stamp, Entry]]] = {}


def scan(folder: Path, source: str) -> list[Entry]:
    root = str(folder)
    try:
        names = os.listdir(root)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        return [Entry(root, root, Flaw("unreadable", str(error.strerror)))]
    before = _parsed.get((folder, source), {})
    parsed = _parsed[folder, source] = {name: before[name] for name in names if name in before}
    return [entry for name in names if (entry := _read(root, name, source, parsed))]


def read(folder: Path, source: str, name: str) -> Entry | None:
    """One entry of a root, whatever the others hold."""
    return _read(str(folder), name, source, _parsed.setdefault((folder, source), {}))


def order(entry: Entry) -> tuple[list[int], str]:
    """Of two skills with one name in one root, DSH takes the first in this order."""
    name = os.path.basename(entry.place)
    letters = [each for each in unicodedata.normalize("NFD", name.lower()) if not unicodedata.combining(each)]
    weights = [_PUNCTUATION.find(each) if each in _PUNCTUATION else ord(each) for each in letters]
    return weights, name.swapcase()


def _read(root: str, name: str, source: str, parsed: dict[str, tuple[_Stamp, Entry]]) -> Entry | None:
    if name in _SKIPPED.get(source, ()):
        return None
    place = root + os.sep + name
    file = place if name.endswith(".md") and not os.path.isdir(place) else place + os.sep + SKILL_FILE
    try:
        status = os.stat(file)
        stamp = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        if (known := parsed.get(name)) and known[0] == stamp:
            return known[1]
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(file, "rb") as opened:
            content = opened.read(min(status.st_size, skill_files.MAX_BYTES) + 1)
    except (FileNotFoundError, NotADirectoryError):
        return _near_miss(place, file)
    except OSError as error:
        return Entry(place, file, Flaw("unreadable", str(error.strerror)), _link(place))
    entry = Entry(place, file, skill_files.parse(content, bundled=source == "bundled"), _link(place))
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
        parsed[name] = (stamp, entry)
    return entry


def _near_miss(place: str, file: str) -> Entry | None:
    """What was surely meant as a skill, though DSH finds no file."""
    for path in (place, file):
        if (target := _link(path)) and not os.path.exists(path):
            return Entry(place, path, Flaw("dangling", target), _link(place))
    try:
        misnamed = next(name for name in os.listdir(place) if name.lower() in ("skill.md", "skill.md.txt"))
    except (OSError, StopIteration):
        return None
    return Entry(place, place + os.sep + misnamed, Flaw("misnamed", misnamed), _link(place))


def _link(path: str) -> str | None:
    try:
        return os.readlink(path)  # Windows' junctions too
    except OSError:
        return None

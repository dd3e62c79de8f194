"""The revision of the git source that is in force. One file holds it, so a commit applies whole."""

from typing import NamedTuple

from watcher.core import files
from watcher.dsh.home import Home


class Revision(NamedTuple):
    commit: str
    texts: dict[str, str]  # desired files, by their path in the repository


def read(home: Home) -> Revision | None:
    stored = files.read_state(home.state / "team.json")
    return Revision(stored["commit"], stored["texts"]) if stored else None


def write(home: Home, revision: Revision | None) -> None:
    files.write_state(home.state / "team.json", revision._asdict() if revision else {})

"""The revision of the git source that is in force. One file holds it, so a commit applies whole."""

from dataclasses import asdict, dataclass

from watcher.core import files
from watcher.dsh.home import Home


@dataclass(frozen=True)
class Revision:
    commit: str
    texts: dict[str, str]  # desired files, by their path in the repository


def read(home: Home) -> Revision | None:
    stored = files.read_state(home.state / "team.json")
    return Revision(stored["commit"], stored["texts"]) if stored else None


def write(home: Home, revision: Revision | None) -> None:
    files.write_state(home.state / "team.json", asdict(revision) if revision else {})

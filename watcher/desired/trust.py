"""Local `headers` and `env` go only to the origin or the command that they were written for."""

import hashlib
import json
import re

from watcher.core import files
from watcher.desired.model import Settings
from watcher.dsh.home import Home

Pins = dict[str, str]  # server name: the digest of where it ran when the user last agreed


def destination(settings: Settings) -> str:
    if "url" in settings:
        where = re.match(r"(?:[^/]*//)?[^/?#]*", settings["url"])[0].lower()  # type: ignore[index]
    else:  # `npx -y other`, NODE_OPTIONS and the folder each change what runs
        where = json.dumps([settings.get(key) for key in ("command", "args", "env", "cwd")], sort_keys=True)
    return hashlib.sha256(where.encode()).hexdigest()


def read(home: Home) -> Pins:
    return files.read_state(home.state / "trusted.json")


def write(home: Home, pins: Pins) -> None:
    files.write_state(home.state / "trusted.json", pins)


def confirm(home: Home, name: str) -> None:
    """Forget the old destination; the next apply trusts the present one."""
    write(home, {server: pin for server, pin in read(home).items() if server != name})

"""Where things are under `$DSH_HOME`."""

import os
from dataclasses import dataclass
from pathlib import Path

from watcher.core import files


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def find(cls, given: str | Path | None = None) -> "Home":
        return cls(Path(given or os.environ.get("DSH_HOME") or "~/.dsh").expanduser().absolute())

    @property
    def profiles(self) -> Path:
        return self.root / "profiles"

    @property
    def sessions(self) -> Path:
        return self.root / "sessions"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def env_file(self) -> Path:
        return self.root / ".env"

    @property
    def patch(self) -> Path:
        return self.root / "cordis.patch.yml"

    @property
    def watcher(self) -> Path:
        return self.root / "watcher"

    @property
    def desired(self) -> Path:
        return self.watcher / "desired"

    @property
    def config(self) -> Path:
        return self.watcher / "config.yaml"

    @property
    def state(self) -> Path:
        return self.watcher / "state"

    @property
    def mailboxes(self) -> Path:
        return self.state / "bridge"

    def make_state(self) -> None:
        """People keep `watcher/` in their dotfiles, so the state folder ignores itself in git."""
        files.write_if_changed(self.state / ".gitignore", "*\n", durable=False)

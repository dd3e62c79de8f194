"""What the three systems' service managers have in common."""

import hashlib
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from watcher.core.language import tr
from watcher.core.problems import Problem, WatcherError
from watcher.dsh.home import Home

DESCRIPTION = "dsh-watcher, the agent beside DeepSeek Harness"
RESTART_SECONDS = 10
PATIENCE_SECONDS = 60

# A service gets no shell's exports. These let it find git and reach the network as the shell does.
_CARRIED = {"PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}


class Manager(ABC):
    """One DSH home's service. It counts as installed while its `file` exists."""

    title: ClassVar[str]
    encoding: ClassVar[str] = "utf-8"

    def __init__(self, home: Home) -> None:
        root = home.root.resolve()
        is_usual = root == (Path.home() / ".dsh").resolve()
        suffix = "" if is_usual else f"-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}"
        self.name = f"dsh-watcher{suffix}"

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def define(self, command: Sequence[str]) -> str:
        """The text of `file` for a service that runs this command."""

    @abstractmethod
    def start(self) -> None:
        """Register `file` and run it now, in place of an earlier definition."""

    @abstractmethod
    def remove(self) -> None:
        """Stop the service, unregister it and delete `file`."""

    @abstractmethod
    def is_running(self) -> bool: ...


def carried_environment() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if name.upper() in _CARRIED}


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    """Run a manager's own tool. One that is missing or hangs has failed like any other."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))


def order(*command: str) -> None:
    done = ask(*command)
    if done.returncode:
        reason = " ".join((done.stderr or done.stdout).split()).rstrip(".")
        cause = tr("`{command}` failed: {reason}", command=" ".join(command), reason=reason)
        fix = tr("Where there is no login session, as in a container, start `dsh-watcher run` yourself.")
        raise WatcherError(Problem(cause, fix, kind="service"))

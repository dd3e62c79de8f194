"""Builds the package from a copy of the checkout, and installs it as users do, into a scratch folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.git import Remote
from tests.rig.waiting import require
from watcher import __version__

CHECKOUT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv"]
PIPX = [sys.executable, "-m", "pipx"]


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


class Installation:
    """The commands here are those of docs/install.md."""

    def __init__(self, folder, tool, origin, python):
        self.folder, self.tool, self.origin = folder, tool, origin
        self.python = run(*UV, "python", "find", "--system", "--no-project", python, cwd=folder)
        self.remote = Remote(folder / "clone")
        listed = run(
            require("git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
        )
        names = [name for name in listed.split("\0") if (CHECKOUT / name).is_file()]
        self.remote.push({name: (CHECKOUT / name).read_bytes() for name in names})

    @property
    def program(self):
        return shutil.which("dsh-watcher", path=self.folder / "bin")

    def release(self, version):
        """A later version, with a change to the bridge."""
        init, bridge = "watcher/__init__.py", "watcher/dsh/bundle/bridge.mjs"
        texts = {name: (self.remote.work / name).read_text(encoding="utf-8") for name in (init, bridge)}
        self.remote.push(
            {init: texts[init].replace(__version__, version), bridge: f"{texts[bridge]}// {version}\n"}
        )

    def install(self):
        run(*self._tool, "install", "--python", self.python, self._package(), cwd=self.folder)

    def upgrade(self):
        again = "--force" if self.tool == "pipx" else "--reinstall"
        run(*self._tool, "install", again, self._package(), cwd=self.folder)

    def remove(self):
        run(*self._tool, "uninstall", "dsh-watcher", cwd=self.folder)

    @property
    def _tool(self):
        return PIPX if self.tool == "pipx" else [*UV, "tool"]

    def _package(self):
        if self.origin == "git":
            return f"git+{self.remote.bare.as_uri()}"
        wheels = self.folder / "wheels"
        run(
            *UV, "build", "--wheel", "--clear", "--python", self.python, "--out-dir", wheels, self.remote.work
        )
        [wheel] = wheels.glob("*.whl")
        return wheel


@pytest.fixture
def installation(request, tmp_path, monkeypatch):
    """Takes (tool, origin, Python version) as its parameter."""
    tool, origin, python = request.param
    downloads = request.config.cache.mkdir("downloads")
    settings = {
        "PIPX_HOME": tmp_path / "pipx",
        "PIPX_BIN_DIR": tmp_path / "bin",
        "PIPX_MAN_DIR": tmp_path / "man",
        "PIP_CACHE_DIR": downloads / "pip",
        "UV_TOOL_DIR": tmp_path / "uv",
        "UV_TOOL_BIN_DIR": tmp_path / "bin",
        "UV_CACHE_DIR": downloads / "uv",
        "UV_PYTHON_DOWNLOADS": "never",
        "PYENV_VERSION": python,  # pyenv offers only the version that is asked for
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, os.fspath(value))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    return Installation(tmp_path, tool, origin, python)

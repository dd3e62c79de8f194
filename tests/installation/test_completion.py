import os
import subprocess
import sysconfig

import pytest

from tests.rig.waiting import require

# What bash does at a Tab, with the line from docs/install.md.
PRESS_TAB = """
eval "$(_DSH_WATCHER_COMPLETE=bash_source dsh-watcher)"
COMP_WORDS=(dsh-watcher "$@") COMP_CWORD=$#
_dsh_watcher_completion dsh-watcher
echo "${COMPREPLY[*]}"
"""


@pytest.fixture(autouse=True)
def on_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def offered(*typed):
    done = subprocess.run([require("bash"), "-c", PRESS_TAB, "bash", *typed], capture_output=True, text=True)
    assert done.stderr == ""
    return set(done.stdout.split())


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["ser"], {"server", "service"}),
        (["service", ""], {"install", "uninstall", "status"}),
        (["server", "re"], {"remove", "restart"}),
        (["uninstall", "--p"], {"--purge"}),
    ],
)
def test_bash_completes_commands_and_options(typed, expected):
    assert offered(*typed) == expected


def test_every_command_but_the_bridges_is_offered_and_nothing_is_written(user_folder):
    commands = offered("")
    assert {"run", "status", "uninstall"} <= commands
    assert "agent-tool" not in commands
    assert list(user_folder.iterdir()) == []

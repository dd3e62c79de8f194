"""Stand-ins for systemctl, launchctl, schtasks and PowerShell, so that no test installs a real service."""

import os
import shlex

_SCRIPT = """#!/bin/sh
cd {folder}
printf '%s\\n' "{name} $*" >> calls
if [ -e broken ]; then cat broken >&2; exit 1; fi
case "$*" in
  *" restart "* | "bootstrap "* | "/Run "*) touch running ;;
  *" disable "* | "bootout "* | "/End "*) rm -f running ;;
  *" is-active "* | "/Query "*) test -e running ;;
  "print "*) test -e running && echo "state = running" ;;
  *Get-ScheduledTask*) test -e running && echo Running ;;
esac
"""


class ServiceTools:
    """They come first on PATH, record their calls, and remember whether the service was started."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        for name in ("systemctl", "launchctl", "schtasks", "powershell"):
            (folder / name).write_text(_SCRIPT.format(folder=shlex.quote(str(folder)), name=name))
            (folder / name).chmod(0o700)
        (folder / "calls").touch()
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def fail_with(self, message):
        (self.folder / "broken").write_text(message)

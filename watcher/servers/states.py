"""Which of the six states a server is in, and why."""

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from watcher.core import secrets
from watcher.core.language import tr
from watcher.core.problems import Problem
from watcher.dsh.home import Home
from watcher.dsh.reports import Report, Row
from watcher.servers import causes
from watcher.servers.causes import Cause
from watcher.servers.findings import Findings
from watcher.servers.roster import Member

# Worst first: where two DSH processes disagree, the worse state shows.
STATES = ("failed", "unreachable", "connecting", "connected", "disabled", "stopped")
DOWN = ("failed", "unreachable")
PATIENCE = 20.0  # seconds without an answer, after which `connecting` becomes `unreachable`


class Verdict(NamedTuple):
    state: str
    cause: Cause | None = None
    row: Row | None = None
    pid: int | None = None  # of the DSH that this is about, if the profile's processes disagree


def of_row(row: Row, now: float) -> str:
    if row.phase == "starting":
        return "connecting" if now - row.since < PATIENCE else "unreachable"
    if row.phase == "active":
        return "connected" if row.connected else "failed" if row.gave_up else "unreachable"
    return row.phase


def of_include(report: Report) -> Cause:
    """Why DSH has none of the declared servers."""
    code = {"disabled": "include_disabled", "failed": "include_failed"}.get(report.include, "not_mounted")
    return Cause(code, {"detail": causes.excerpt(report.include_error or "")})


def judge(member: Member, findings: Findings, now: float) -> Verdict:
    if not member.reports:
        return _without_dsh(member)
    verdicts = [_in_process(member, report, findings, now) for report in member.reports]
    worst = min(range(len(verdicts)), key=lambda index: STATES.index(verdicts[index].state))
    if all(verdict.state == verdicts[worst].state for verdict in verdicts):
        return verdicts[worst]
    return verdicts[worst]._replace(pid=member.reports[worst].pid)


def reason(home: Home, member: Member, verdict: Verdict) -> str | None:
    if not verdict.cause:
        return None
    what, fix = explain(home, member, verdict.cause)
    if verdict.row and verdict.row.gave_up:
        what = tr("DSH gave up: {cause}", cause=what)
        fix = fix or tr("Run `dsh-watcher server restart {name}`.", name=member.name)
    elif verdict.state == "unreachable" and not fix:
        fix = tr("DSH is trying again.")
    if verdict.pid:
        what = tr("in the DSH with pid {pid}, {cause}", pid=verdict.pid, cause=what)
    return (
        with_note(member, Problem(what, fix).message) if verdict.state in DOWN else Problem(what, fix).message
    )


def explain(home: Home, member: Member, cause: Cause) -> tuple[str, str | None]:
    url = secrets.mask_url(member.settings.get("url", ""))
    return cause.words(
        name=member.name,
        command=secrets.mask_text(member.settings.get("command", "")),
        cwd=secrets.mask_text(member.settings.get("cwd", "")),
        host=re.sub(r"^\w+://(?:[^/]*@)?([^/?#]*).*", r"\1", url),
        env_file=str(home.env_file),
    )


def with_note(member: Member, message: str) -> str:
    note = member.settings.get("note")
    return tr("{reason} Note: {note}", reason=message, note=note) if note else message


def _without_dsh(member: Member) -> Verdict:
    if not member.enabled:
        return Verdict("disabled")
    if not member.profile:
        return Verdict("stopped", Cause("no_profile"))
    if not member.profile.is_mounted:
        return Verdict("stopped", Cause("not_mounted"))
    return Verdict("stopped", _name_taken(member) if member.managed else None)


def _in_process(member: Member, report: Report, findings: Findings, now: float) -> Verdict:
    seen = [row for where, row in member.sightings if where is report]
    if not seen:
        return _absent(member, report, now)
    # While an edit takes effect, DSH can have the old row and the new one.
    row = next((row for row in seen if row.id == member.row_id), seen[0])
    state = of_row(row, now)
    if member.managed and not (member.declared and member.enabled):
        return Verdict(state, Cause("not_removed"), row)
    if member.declared and row.id != member.row_id:
        return Verdict(state, Cause("not_applied"), row)
    if state not in DOWN:
        return Verdict(state, None, row)
    return Verdict(state, findings.refine(row, _why_down(member, report, row), now), row)


def _absent(member: Member, report: Report, now: float) -> Verdict:
    if not member.enabled:
        return Verdict("disabled")
    if member.managed and report.include in ("disabled", "failed", "missing"):
        return Verdict("disabled" if report.include == "disabled" else "failed", of_include(report))
    if not report.booted or now - _last_edit(member) < PATIENCE:
        return Verdict("connecting")
    return Verdict("failed", Cause("not_applied" if member.managed else "not_loaded"))


def _last_edit(member: Member) -> float:
    """When a file on the way from the user to DSH last changed."""
    times = [0.0]
    include = member.profile.include if member.managed and member.profile else None
    for path in filter(None, [member.place[0], include and str(include)]):
        with contextlib.suppress(OSError):
            times.append(Path(path).stat().st_mtime)
    return max(times)


def _why_down(member: Member, report: Report, row: Row) -> Cause:
    if row.phase == "starting":
        return Cause("slow")
    if row.name_taken:
        return _name_taken(member) or Cause("name_in_use")
    cause = causes.of_dsh_error(row.error) if row.error else Cause("unexplained")
    if cause.code == "exited" and "url" in member.settings:
        return Cause("lost")
    # Node blames the command when it is the folder that is missing.
    if cause.code == "command_missing" and (cwd := member.settings.get("cwd")):
        if "${" in cwd or cwd.startswith("!!js"):
            return Cause("command_or_folder_missing")
        if not os.path.isdir(Path(report.cwd, os.path.expanduser(cwd))):  # noqa: PTH111, PTH112 (never raise)
            return Cause("folder_missing")
    return cause


def _name_taken(member: Member) -> Cause | None:
    rival = next((each for each in member.rivals if each.enabled and each.foreign), None)
    if not rival or not rival.foreign:
        return None
    if rival.foreign.bundle:
        return Cause("name_taken_by_bundle", {"bundle": rival.foreign.bundle})
    return Cause("name_taken", {"place": "{}:{}".format(*rival.place)})

"""The options that `server add` and `server edit` share, and the settings that they stand for."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from watcher.cli.options import Callback
from watcher.desired import relative
from watcher.desired.model import Settings

_URL = re.compile(r"(?i)[a-z]+://")

_OPTIONS = (
    click.argument("command", nargs=-1, metavar="[-- COMMAND [ARG]...]"),
    click.option("--url", help="The address of a streamable HTTP server."),
    click.option("--header", "-H", "headers", multiple=True, metavar="'K: V'", help="Repeatable."),
    click.option("--env", "-e", multiple=True, metavar="K=V", help="A bare K passes on DSH's. Repeatable."),
    click.option("--cwd", metavar="DIR", help="The command's folder."),
    click.option("--timeout", metavar="90s", help="The longest that a tool call may take."),
    click.option("--profile", "profiles", multiple=True, help="Only for this DSH profile. Repeatable."),
    click.option("--project", "projects", multiple=True, metavar="DIR", help="Only under here. Repeatable."),
    click.option("--include-tool", "include", multiple=True, metavar="GLOB", help="Offer only these."),
    click.option("--exclude-tool", "exclude", multiple=True, metavar="GLOB", help="Hide these."),
    click.option("--note", help="Shown when the server fails."),
    # Other clients need it, so it is in the lines that people paste. The command or the URL tells us.
    click.option("--transport", "-t", type=click.Choice(["stdio", "http", "streamable-http"]), hidden=True),
)


class ServerCommand(click.Command):
    """Refuses `add files npx -y pkg`, where -y would be taken for our own --yes and lost."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = list(args)
        rest = super().parse_args(ctx, args)
        words = list(ctx.params.get("command") or ())
        if words and not _URL.match(words[0]) and typed[-len(words) :] != words:
            raise click.UsageError("Put -- before the server's command, and our options before that.", ctx)
        return rest


def describing(command: Callback) -> Callback:
    """Adds the keyword arguments that `settings` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def settings(given: dict[str, Any]) -> Settings:
    """Only the keys that were given. Paths are taken from this folder, which DSH knows nothing of."""
    here, words, url = Path.cwd(), list(given["command"]), given["url"]
    if len(words) == 1 and _URL.match(words[0]) and not url:
        url = words.pop()
    if url and words:
        raise click.UsageError("Give a URL or a command, not both.")
    cwd = given["cwd"] or ("." if words and relative.needs(here, words[0], words[1:]) else "")
    result = {
        "command": words and words[0],
        "args": words[1:],
        "env": dict(map(_variable, given["env"])),
        "cwd": relative.anchored(cwd, here),
        "url": url,
        "headers": dict(map(_header, given["headers"])),
        "timeout": given["timeout"],
        "profiles": _listed(given["profiles"]),
        "projects": [str((here / Path(each).expanduser()).resolve()) for each in given["projects"]],
        "tools": {key: _listed(given[key]) for key in ("include", "exclude") if given[key]},
        "note": given["note"],
    }
    return {key: value for key, value in result.items() if value}


def _listed(values: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(word.strip() for value in values for word in value.split(",") if word.strip()))


def _variable(typed: str) -> tuple[str, str]:
    name, sign, value = typed.partition("=")
    if not sign and not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise click.BadParameter("write NAME=value.", param_hint="--env")
    return name, value if sign else f"${{{name}}}"


def _header(typed: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"\s*([^\s:=]+)\s*[:=](.*)", typed, re.DOTALL)):
        raise click.BadParameter("write 'Name: value'.", param_hint="--header")
    return found[1], found[2].strip()

"""What a desired file may say."""

import re
from collections.abc import Iterator
from typing import Any

from watcher.core import variables
from watcher.core.language import later, tr
from watcher.desired.model import Settings
from watcher.documents import nodes
from watcher.documents.shapes import (
    Duration,
    Flag,
    ListOf,
    MapOf,
    Mistake,
    Record,
    Shape,
    Text,
    Whole,
    one_of,
)

STDIO_KEYS = ("command", "args", "env", "cwd")
HTTP_KEYS = ("url", "headers")


def _template(text: str) -> Mistake | None:
    try:
        variables.split(text)
    except ValueError:
        fix = tr("Write ${VAR} or ${VAR:-default}, or $${ for the characters themselves.")
        return Mistake(tr("holds a malformed variable"), fix)
    return None


def _url(text: str) -> Mistake | None:
    if re.fullmatch(r"(?i)(https?://[^\s/]|\$\{).*", text):
        return _template(text)
    return Mistake(
        tr("must be an http:// or https:// address"), tr("DSH speaks only stdio and streamable HTTP.")
    )


def _header_value(text: str) -> Mistake | None:
    if re.search("[\r\n]", text):
        return Mistake(tr("holds a line break"), tr("Keep a header's value on one line."))
    return _template(text)


def _name(text: str) -> Mistake | None:
    # DSH runs any mapping with this key as JavaScript.
    return (
        Mistake(tr("this name is reserved by DSH"), tr("Choose another name."))
        if text == "__jsExpr"
        else None
    )


def _project(text: str) -> Mistake | None:
    if re.match(r"~($|[/\\])|[/\\]|[A-Za-z]:[/\\]", text):
        return None
    return Mistake(tr("must be a full path"), tr("Start it with / or ~/."))


def transport_mistakes(settings: Settings) -> Iterator[Mistake]:
    if "url" in settings and "command" in settings:
        yield Mistake(
            tr("has both url and command"),
            tr("Keep url for an HTTP server, or command for a local one."),
            "url",
        )
        return
    for anchor, transport, misplaced in (
        ("url", "streamable-http", STDIO_KEYS),
        ("command", "stdio", HTTP_KEYS),
    ):
        if anchor in settings:
            wrong = [key for key in misplaced if key in settings]
            wrong += ["transport"] if settings.get("transport", transport) != transport else []
            yield from (
                Mistake(tr("does not go with {key}", key=anchor), tr("Remove it."), key) for key in wrong
            )


def _server_mistakes(settings: Settings) -> Iterator[Mistake]:
    yield from transport_mistakes(settings)
    if "timeout" in settings and "toolCallTimeoutMs" in settings:
        yield Mistake(tr("does not go with {key}", key="timeout"), tr("Remove it."), "toolCallTimeoutMs")


def _reconnect_mistakes(settings: Settings) -> Iterator[Mistake]:
    if settings.get("initialDelayMs", 500) > settings.get("maxDelayMs", 30_000):
        yield Mistake(
            tr("initialDelayMs is above maxDelayMs"), tr("They default to 500 and 30000; set both.")
        )


def _named(pattern: str, fix: str) -> Text:
    return Text(pattern=pattern, mismatch=Mistake(later("illegal name"), fix), rule=_name)


_VALUE = Text(may_be_empty=True, rule=_template)

SERVER_NAME = _named("[A-Za-z0-9_-]{1,32}", later("Use at most 32 letters, digits, _ and -."))
PROFILE_NAME = _named(r"[^/\\,]+", later("Name one profile, such as web."))

SERVER = Record(
    {
        "command": Text(rule=_template, about="The program of a local (stdio) server."),
        "args": ListOf(_VALUE, about="The program's arguments."),
        "env": MapOf(
            _named(r"[^=\s]+", later("Write NAME: value.")), _VALUE, about="Variables for the program."
        ),
        "cwd": Text(
            may_be_empty=True, rule=_template, about="The program's folder. Default: DSH's launch folder."
        ),
        "url": Text(rule=_url, about="The address of a streamable HTTP server."),
        "headers": MapOf(
            _named(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", later("Write Name: value.")),
            Text(may_be_empty=True, rule=_header_value),
            about="Headers for every request.",
        ),
        "transport": one_of("stdio", "streamable-http", about="Not needed: command or url tells it."),
        "enabled": Flag(about="Default: true."),
        "profiles": ListOf(PROFILE_NAME, about="The DSH profiles that get the server. Default: all."),
        "projects": ListOf(Text(rule=_project), about="Offer it only in conversations under these folders."),
        "tools": Record(
            {
                "include": ListOf(Text(), about="Offer only these tools. * and ? match."),
                "exclude": ListOf(Text(), about="Hide these tools. * and ? match."),
            },
            about="Hidden tools cost no context.",
        ),
        "timeout": Duration(about="The longest that a tool call may take. Default: 60s."),
        "toolCallTimeoutMs": Whole(about="timeout, as DSH spells it."),
        "reconnect": Record(
            {
                "enabled": Flag(about="Default: true."),
                "initialDelayMs": Whole(about="Default: 500."),
                "maxDelayMs": Whole(about="Default: 30000."),
                "maxAttempts": Whole(high=2**53 - 1, about="Default: 10."),
            },
            rule=_reconnect_mistakes,
            about="How DSH retries a lost connection.",
        ),
        "failOnStartupError": Flag(about="Fail the row, rather than retry, if the first connection fails."),
        "maxInstructionBytes": Whole(about="The limit on the server's instructions. Default: 32768."),
        "note": Text(may_be_empty=True, about="Shown when the server fails."),
    },
    rule=_server_mistakes,
    hints={
        "disabled": later("Write enabled: false."),
        "type": later("Remove it: command or url tells the transport."),
        "name": later("The key above these settings is the server's name."),
        "serverName": later("The key above these settings is the server's name."),
    },
)

_SHARED: dict[str, Shape] = {
    "servers": MapOf(SERVER_NAME, SERVER, about="MCP servers, by name."),
    "skills": MapOf(
        _named("[a-z0-9]+(-[a-z0-9]+)*", later("Use lower-case letters, digits and single hyphens.")),
        Record({"enabled": Flag(about="false hides the skill from DSH, and leaves its files alone.")}),
        about="Skills, by name.",
    ),
}
_TRANSLATION = Record(
    {
        "language": Text(
            pattern="[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}",
            mismatch=Mistake(later("must be a language tag"), later("Write one such as zh-CN, ja or de.")),
            about="Nothing is sent to a model until this is set.",
        ),
        "model": Text(
            pattern=r"[^/\s]+/\S+",
            mismatch=Mistake(later("must be provider/model"), later("`dsh-watcher models` lists them.")),
            about="Default: DSH's default model.",
        ),
    },
    about="Translation of skills and tools, for people to read.",
)
_HINTS = {"mcpServers": later("Write servers, or run `dsh-watcher import` on this file.")}

LOCAL_FILE = Record(_SHARED | {"translation": _TRANSLATION}, hints=_HINTS)
TEAM_FILE = Record(
    _SHARED, hints=_HINTS | {"translation": later("A git source declares only servers and skills.")}
)


def is_overlay(settings: Settings) -> bool:
    return "url" not in settings and "command" not in settings


def check_server(name: str, settings: Any) -> Settings:
    """Settings that came as data, checked as a file's are."""
    checked: Settings = _SHARED["servers"].check(nodes.from_data({name: settings}), keys=("servers",))[name]
    return checked


def json_schema() -> dict[str, Any]:
    schema = LOCAL_FILE.json_schema()
    schema["properties"]["servers"]["additionalProperties"]["not"] = {
        "type": "object",
        "required": ["url", "command"],
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dsh-watcher desired state",
        **schema,
    }

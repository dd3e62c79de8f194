"""Finds literal secrets and placeholders in a server's settings, and puts `${VAR}` in a secret's place."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from watcher.clients.references import variable_name
from watcher.core import secrets
from watcher.desired.model import Settings

_PLACEHOLDER = re.compile(
    r"<[A-Za-z][\w .-]{1,60}>|(?i:\byour[-_ ][\w-]{0,40}(?:key|token|secret|password|here)\b|/path/to/)"
)
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) ")
_QUERY_NAME = re.compile(r"[?&;#]([^=&;#?]{1,100})=\Z")
_OPEN_DEFAULT = re.compile(r"\$\{\w+:-\Z")
_SWITCHES = {"true", "false", "yes", "no", "on", "off", "none", "0", "1", secrets.MASK}


class Secret(NamedTuple):
    key: str  # where it is: env.API_KEY, url, args
    variable: str  # what stands in for it


def placeholders(settings: Settings) -> list[str]:
    """The keys where a README expects the reader to fill something in."""
    keys = []

    def look(key: str, value: str, _: str) -> str:
        if _PLACEHOLDER.search(value):
            keys.append(key)
        return value

    _map_values(settings, look)
    return list(dict.fromkeys(keys))


def variables_in(servers: Iterable[Settings]) -> set[str]:
    return set(re.findall(r"\$\{(\w+)", repr(list(servers))))


def without_secrets(server: str, settings: Settings, used: set[str]) -> tuple[Settings, list[Secret]]:
    """Each secret gets a variable that is not yet among the `used`, and joins them."""
    found = []

    def stand_in(key: str, value: str, masked: str) -> str:
        pieces, position = [], 0
        for start, end in _secret_spans(value, masked):
            if _OPEN_DEFAULT.search(value, 0, start):
                found.append(Secret(key, value[value.rindex("${", 0, start) + 2 : start - 2]))
                pieces.append(value[position : start - 2])
            else:
                found.append(Secret(key, _unused_variable(server, key, used)))
                pieces += [value[position:start], f"${{{found[-1].variable}}}"]
            position = end
        return "".join(pieces) + value[position:]

    return _map_values(settings, stand_in), found


def _map_values(settings: Settings, change: Callable[[str, str, str], str]) -> Settings:
    """Calls `change(key, value, masked)`, where only what may be a secret is masked."""
    result = dict(settings)
    for key, value in settings.items():
        if key in ("command", "url"):
            result[key] = change(key, value, secrets.mask_server({key: value})[key])
        elif key == "args":
            result[key] = [change(key, *pair) for pair in zip(value, _masked_args(value), strict=True)]
        elif key in ("env", "headers"):
            result[key] = {
                name: change(f"{key}.{name}", text, _masked(name, text)) for name, text in value.items()
            }
    return result


def _masked(name: str, value: str) -> str:
    return secrets.mask_value(value) if secrets.is_secret_name(name) else secrets.mask_text(value)


def _masked_args(args: list[str]) -> Iterator[str]:
    for arg, masked in zip(args, secrets.mask_args(args), strict=True):
        name, colon, value = arg.partition(":")
        is_header = colon and masked.startswith(f"{name}:") and not value.startswith("//")
        yield arg if is_header and not secrets.looks_secret(name, arg) else masked


def _secret_spans(value: str, masked: str) -> Iterator[tuple[int, int]]:
    """Masking errs towards hiding. What is plainly no secret stays: `?sslmode=require`, a user's name."""
    for start, end in _masked_spans(value, masked):
        text, query = value[start:end], _QUERY_NAME.search(value, max(0, start - 102), start)
        is_user_info = value.endswith("://", 0, start) and value.startswith("@", end)
        if is_user_info and ":" in text:
            user = text.partition(":")[0]
            start += 0 if secrets.looks_secret("", user) else len(user) + 1
        elif (is_user_info or query) and not secrets.looks_secret(query[1] if query else "", text):
            continue
        elif scheme := _SCHEME.match(text):
            start += scheme.end()
        if start < end and text.lower() not in _SWITCHES and not _PLACEHOLDER.search(text):
            yield start, end


def _masked_spans(value: str, masked: str) -> Iterator[tuple[int, int]]:
    if masked == value:
        return
    first, *between, last = masked.split(secrets.MASK)
    start = len(first)
    for piece in filter(None, between):
        if (end := value.find(piece, start + 1)) < 0:
            break
        yield start, end
        start = end + len(piece)
    yield start, len(value) - len(last)


def _unused_variable(server: str, key: str, used: set[str]) -> str:
    """Named after the server, so that two servers' `API_KEY` never become one."""
    name = key.partition(".")[2] or "secret"
    name = "token" if name.lower() == "authorization" else re.sub(r"(?i)^x-", "", name)
    # DSH hands a variable to every server unless its name has one of these words.
    words = [name] if re.search(r"(?i)key|token|secret|password", name) else [name, "secret"]
    stem = (
        variable_name(*words)
        if variable_name(server) in variable_name(name)
        else variable_name(server, *words)
    )
    variable, number = stem, 1
    while variable in used:
        number += 1
        variable = f"{stem}_{number}"
    used.add(variable)
    return variable

"""DSH's environment, as far as a program beside it can work it out. DSH reads its `.env` files once."""

import codecs
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from watcher.dsh.home import Home

# DSH refuses to start when a `.env` file sets one of these.
_LAUNCH_ONLY = re.compile(
    r"(?i)(?:DSH|XDG|DYLD|BASH_FUNC)_.*|PATH|HOME|USERPROFILE|SHELL|ENV|BASH_ENV|(?:SHELL|BASH)OPTS"
    r"|NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|LD_(?:PRELOAD|LIBRARY_PATH|AUDIT)"
    r"|(?:PERL5|RUBY)(?:OPT|LIB)|PYTHON(?:STARTUP|PATH|HOME)|(?:JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS"
    r"|GIT_(?:SSH|SSH_COMMAND|EXTERNAL_DIFF|PAGER|EDITOR|ASKPASS|CONFIG_(?:GLOBAL|SYSTEM|COUNT))|SSH_ASKPASS"
    r"|EDITOR|VISUAL|PAGER|BROWSER|DEEPSEEK_(?:SEARCH_)?BASE_URL|SSL_CERT_(?:FILE|DIR)"
    r"|(?:REQUESTS|CURL)_CA_BUNDLE"
)
_KEPT_FROM_SERVERS = re.compile(r"(?i)^DSH_|KEY|PASSWORD|SECRET|TOKEN")


def is_launch_only(name: str) -> bool:
    return bool(_LAUNCH_ONLY.fullmatch(name))


def read_file(path: Path) -> dict[str, str]:
    """The variables of a `.env` file. As for DSH, a byte order mark spoils the first name."""
    import dotenv.parser

    try:
        content = path.read_bytes()
    except OSError:  # DSH goes on without it too
        return {}
    text = content.replace(codecs.BOM_UTF8, b"?", content.startswith(codecs.BOM_UTF8)).decode(
        errors="replace"
    )
    bindings = dotenv.parser.parse_stream(io.StringIO(text, newline=None))
    return {each.key: each.value for each in bindings if each.key and each.value is not None}


def visible(home: Home, launch_folder: str | None = None) -> dict[str, str]:
    """What a DSH would have if this process had launched it."""
    launch = read_file(Path(launch_folder, ".env")) if launch_folder else {}
    from_files = read_file(home.env_file) | launch
    usable = {name: value for name, value in from_files.items() if "\0" not in name + value}
    return {name: value for name, value in usable.items() if not is_launch_only(name)} | dict(os.environ)


def credential(home: Home, name: str) -> str:
    """One that we use ourselves, or "". A service has no shell's exports, so DSH's `.env` serves too."""
    import dotenv

    content = home.env_file.read_bytes() if home.env_file.is_file() else b""
    text = io.StringIO(content.decode("utf-8-sig", "replace"), newline=None)
    return (
        os.environ.get(name) or dotenv.dotenv_values(stream=text, interpolate=False).get(name) or ""
    ).strip()


def inherited_by_servers(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not _KEPT_FROM_SERVERS.search(name)}

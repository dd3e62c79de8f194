"""The clients that we import from: where each keeps its servers, and how it reads their values."""

import os
import sys
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path

from watcher.core.language import tr
from watcher.core.problems import NotFoundError, Problem


class Syntax(Flag):
    """What a client expands in a value."""

    NOTHING = 0
    BRACES = auto()  # ${V}, ${V:-x}
    ESCAPES = auto()  # $${, as our own export writes it
    BARE = auto()  # $V, and on Windows %V% in env
    ENV = auto()  # ${env:V}
    INPUT = auto()  # ${input:id}
    FILE = auto()  # ${file:path}
    FOLDERS = auto()  # ${workspaceFolder}, ${userHome} and the like
    OPENCODE = auto()  # {env:V}, {file:path}


@dataclass(frozen=True)
class Client:
    id: str
    title: str
    syntax: Syntax = Syntax.NOTHING
    seconds_per_timeout_unit: float | None = None
    user_files: tuple[str, ...] = ()  # globs, each under one of `_roots`
    project_files: tuple[str, ...] = ()
    untyped_url_is_sse: bool = False


_EXTENSIONS = "APP/Code/User/globalStorage"

CLAUDE_CODE = Client("claude-code", "Claude Code", Syntax.BRACES, 0.001, ("~/.claude.json",), (".mcp.json",))
CODEX = Client("codex", "Codex", user_files=("CODEX/config.toml",), project_files=(".codex/config.toml",))
GEMINI = Client(
    "gemini",
    "Gemini CLI",
    Syntax.BRACES | Syntax.BARE,
    0.001,
    ("~/.gemini/settings.json",),
    (".gemini/settings.json",),
)
OPENCODE = Client(
    "opencode",
    "OpenCode",
    Syntax.OPENCODE,
    user_files=("~/.config/opencode/opencode.json", "~/.config/opencode/opencode.jsonc"),
    project_files=("opencode.json", "opencode.jsonc"),
)
SERVICE_MANAGER = Client(
    "dsh-service-manager",
    "dsh-service-manager",
    Syntax.BRACES,
    user_files=("DSH/profiles/*/.dsh-service-manager/servers.json",),
)
VS_CODE = Client(
    "vscode",
    "VS Code",
    Syntax.ENV | Syntax.INPUT | Syntax.FOLDERS,
    user_files=("APP/Code/User/mcp.json",),
    project_files=(".vscode/mcp.json",),
)
ZED = Client(
    "zed",
    "Zed",
    seconds_per_timeout_unit=1,
    user_files=("~/.config/zed/settings.json", "APP/Zed/settings.json"),
    project_files=(".zed/settings.json",),
)
# A snippet from a README, or our own export. Whatever is unmistakably a reference is taken for one.
UNKNOWN = Client("json", "mcpServers JSON", ~Syntax.BARE)

CLIENTS = (
    Client(
        "claude-desktop",
        "Claude Desktop",
        user_files=(
            "APP/Claude/claude_desktop_config.json",
            "LOCAL/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
        ),
    ),
    CLAUDE_CODE,
    Client(
        "cursor", "Cursor", Syntax.ENV | Syntax.FOLDERS, None, ("~/.cursor/mcp.json",), (".cursor/mcp.json",)
    ),
    VS_CODE,
    OPENCODE,
    CODEX,
    GEMINI,
    Client(
        "windsurf",
        "Windsurf",
        Syntax.ENV | Syntax.FILE,
        user_files=(
            "~/.codeium/windsurf/mcp_config.json",
            "~/.config/devin/mcp_config.json",
            "APP/devin/mcp_config.json",
        ),
    ),
    Client(
        "cline",
        "Cline",
        Syntax.ENV,
        1,
        (
            "~/.cline/data/settings/cline_mcp_settings.json",
            f"{_EXTENSIONS}/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
        ),
        untyped_url_is_sse=True,
    ),
    Client(
        "roo",
        "Roo Code",
        Syntax.ENV,
        1,
        (f"{_EXTENSIONS}/rooveterinaryinc.roo-cline/settings/mcp_settings.json",),
        (".roo/mcp.json",),
    ),
    ZED,
    SERVICE_MANAGER,
    UNKNOWN,
)

# Names that several programs use, so they tell a client only inside its folder.
_COMMON_NAMES = {"mcp.json", "settings.json", "config.toml", "servers.json", "mcp_config.json"}


def named(id: str) -> Client:
    by_id = {client.id: client for client in CLIENTS}
    if id.lower() not in by_id:
        fix = tr("Choose one of: {choices}.", choices=", ".join(by_id))
        raise NotFoundError(Problem(tr("no client is named {name}", name=id), fix))
    return by_id[id.lower()]


def owner_of(path: Path) -> Client | None:
    for client in CLIENTS:
        for pattern in (*client.user_files, *client.project_files):
            ending = pattern.lower().split("/")[-2 if path.name.lower() in _COMMON_NAMES else -1 :]
            if [part.lower() for part in path.parts[-len(ending) :]] == ending:
                return client
    return None


def project_of(path: Path, client: Client) -> Path | None:
    """The project that a file belongs to. A user's own file has none."""
    for pattern in client.project_files:
        if path.match(pattern):
            folder = path.parents[pattern.count("/")]
            return None if folder in (Path.home(), Path.home() / ".config" / "opencode") else folder
    return None


def installed(dsh_home: Path, project: Path) -> list[tuple[Client, Path]]:
    """The files that exist, for this user and for one project."""
    roots = _roots(dsh_home)
    found: dict[Path, tuple[Client, Path]] = {}
    for client in CLIENTS:
        places = [(roots[root], rest) for root, rest in (each.split("/", 1) for each in client.user_files)]
        for root, pattern in (*places, *((project, each) for each in client.project_files)):
            for path in sorted(root.glob(pattern)):
                found.setdefault(path.resolve(), (client, path))
    return list(found.values())


def _roots(dsh_home: Path) -> dict[str, Path]:
    def folder(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default)

    applications = {
        "darwin": Path.home() / "Library/Application Support",
        "win32": folder("APPDATA", "AppData/Roaming"),
    }
    return {
        "~": Path.home(),
        "APP": applications.get(sys.platform, folder("XDG_CONFIG_HOME", ".config")),
        "LOCAL": folder("LOCALAPPDATA", "AppData/Local"),
        "CODEX": folder("CODEX_HOME", ".codex"),
        "DSH": dsh_home,
    }

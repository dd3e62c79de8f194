"""A server as an entry of `mcpServers` JSON."""

from typing import Any

from watcher.desired import schema
from watcher.desired.model import Settings

# Holds the settings that other clients lack or read differently. They ignore it; `import` reads it back.
OWN_KEY = "dshWatcher"

_SHARED_KEYS = (*schema.STDIO_KEYS, *schema.HTTP_KEYS)


def entry(settings: Settings) -> dict[str, Any]:
    result: dict[str, Any] = {"type": "http"} if "url" in settings else {}
    result |= {key: settings[key] for key in _SHARED_KEYS if settings.get(key)}
    if not settings.get("enabled", True):
        result["disabled"] = True
    own = {key: value for key, value in settings.items() if key not in result}
    if "disabled" in result:
        del own["enabled"]
    return result | ({OWN_KEY: own} if own else {})

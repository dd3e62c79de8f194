"""The difference between two desired states, in words."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from watcher.core import secrets
from watcher.desired.model import DesiredState, Settings


@dataclass(frozen=True)
class Change:
    kind: str  # server, skill, translation, profile
    name: str
    # added, removed, changed, enabled, disabled; of a profile: mounted, unmounted, restored, updated
    action: str
    details: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.kind} {self.name} {self.action}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def between(old: DesiredState, new: DesiredState, masked: bool = True) -> list[Change]:
    return [*_servers(old, new, masked), *_switches(old, new), *_translation(old, new)]


def _servers(old: DesiredState, new: DesiredState, masked: bool) -> Iterator[Change]:
    for name in sorted(old.servers.keys() | new.servers.keys()):
        before, after = old.servers.get(name), new.servers.get(name)
        if not after:
            yield Change("server", name, "removed")
        elif not before:
            yield Change("server", name, "added", _details({}, after.settings, masked))
        elif before.settings != after.settings:
            if before.settings | {"enabled": None} != after.settings | {"enabled": None}:
                yield Change("server", name, "changed", _details(before.settings, after.settings, masked))
            elif before.enabled != after.enabled:
                yield Change("server", name, _switched(after.enabled))


def _switches(old: DesiredState, new: DesiredState) -> Iterator[Change]:
    for name, overlay in sorted(new.overlays.items()):
        before = old.overlays.get(name)
        if "enabled" in overlay.settings and not (before and before.enabled == overlay.enabled):
            yield Change("server", name, _switched(overlay.enabled))
    for name in sorted(old.skills.keys() | new.skills.keys()):
        if old.skills.get(name, True) != new.skills.get(name, True):
            yield Change("skill", name, _switched(new.skills.get(name, True)))


def _translation(old: DesiredState, new: DesiredState) -> Iterator[Change]:
    for key, value in asdict(new.translation).items():
        if value != (before := getattr(old.translation, key)):
            yield Change("translation", key, "changed", [f"{before or '(unset)'} -> {value or '(unset)'}"])


def _switched(enabled: bool) -> str:
    return "enabled" if enabled else "disabled"


def _details(old: Settings, new: Settings, masked: bool) -> list[str]:
    before, after = _flat(old), _flat(new)
    shown_before, shown_after = (_flat(secrets.mask_server(each) if masked else each) for each in (old, new))
    lines = []
    for key in after | before:
        if key not in before:
            lines.append(f"{key}: {shown_after[key]}")
        elif before[key] != after.get(key):
            lines.append(f"{key}: {shown_before[key]} -> {shown_after.get(key, '(unset)')}")
    return lines


def _flat(settings: Settings, prefix: str = "") -> dict[str, str]:
    """Values are quoted, so that a line break in one cannot pass for another setting."""
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{key}.")
        else:
            flat[prefix + key] = json.dumps(value, ensure_ascii=False)
    return flat

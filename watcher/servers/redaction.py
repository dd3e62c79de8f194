"""Servers echo their settings, in stderr and in errors. This hides the ones that we gave them."""

import re
from collections.abc import Mapping
from typing import Any

from watcher.core import secrets

DISTINCTIVE = 8  # a shorter value, such as `1` or `info`, turns up in text by chance


class Redaction:
    def __init__(self, config: Mapping[str, Any], variables: Mapping[str, str]) -> None:
        """`config` has everything resolved, from these `variables`."""
        self._stand_ins: dict[str, str] = {}
        for name, value in [*config.get("env", {}).items(), *config.get("headers", {}).items()]:
            if secrets.is_secret_name(name):  # with and without `Bearer`
                self._stand_ins |= dict.fromkeys([value, value.rpartition(" ")[2]], secrets.MASK)
            elif len(value) >= DISTINCTIVE:
                self._stand_ins[value] = secrets.MASK
        args = config.get("args", [])
        for arg, masked in zip(args, secrets.mask_args(args), strict=True):
            if masked != arg:
                self._stand_ins[arg] = masked
            if masked.endswith(secrets.MASK) and arg.startswith(flag := masked.removesuffix(secrets.MASK)):
                self._stand_ins[arg.removeprefix(flag)] = secrets.MASK
        self._stand_ins |= {value: f"${{{name}}}" for name, value in variables.items()}

    def in_error(self, text: str) -> str:
        return secrets.mask_text(self._replace(text, shortest=1))

    def in_prose(self, text: str) -> str:
        return self._replace(text, shortest=DISTINCTIVE)

    def _replace(self, text: str, shortest: int) -> str:
        values = sorted((each for each in self._stand_ins if len(each) >= shortest), key=len, reverse=True)
        pattern = "|".join(
            re.escape(each) if len(each) >= DISTINCTIVE else rf"(?<!\w){re.escape(each)}(?!\w)"
            for each in values
        )
        return re.sub(pattern, lambda found: self._stand_ins[found[0]], text) if values else text

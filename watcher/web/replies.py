"""JSON replies. An error has the same shape and words as the command line's with `--json`."""

import json
from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from watcher.core.problems import Problem


def data(content: Any, status: int = 200) -> Response:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"), default=_plain)
    body = text.encode(errors="backslashreplace")
    return Response(body, status, {"cache-control": "no-store"}, "application/json")


def refusal(status: int, problems: Sequence[Problem]) -> Response:
    reply = data({"error": "\n".join(problem.message for problem in problems), "problems": problems}, status)
    if status == 401:
        reply.headers["www-authenticate"] = "Bearer"
    return reply


def _plain(value: Any) -> Any:
    return value.to_json() if hasattr(value, "to_json") else str(value)

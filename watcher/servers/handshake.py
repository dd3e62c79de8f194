"""Connects to servers with the official MCP SDK. It runs as a child process, since the SDK is heavy.

Standard input holds the timeout and DSH row configs with everything resolved; standard output gets one
result for each. Nothing here is masked yet.
"""

import json
import logging
import os
import socket
import ssl
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from watcher.core import hosts

STDERR_BYTES = 16_384

_CODES: list[tuple[type[BaseException] | tuple[type[BaseException], ...], str]] = [
    (FileNotFoundError, "command_missing"),
    (PermissionError, "not_executable"),
    (ConnectionRefusedError, "refused"),
    (socket.gaierror, "unknown_host"),
    (ssl.SSLError, "tls"),
    ((httpx2.InvalidURL, httpx2.UnsupportedProtocol), "bad_url"),
    ((UnicodeEncodeError, httpx2.LocalProtocolError), "bad_header"),
    (TimeoutError, "timeout"),
]


class Attempt:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.result: dict[str, Any] = {}
        self._response: httpx2.Response | None = None

    async def run(self, timeout: float) -> None:
        with tempfile.TemporaryFile() as stderr:
            try:
                with anyio.fail_after(timeout):
                    await self._shake_hands(stderr)
            except Exception as error:
                self.result = self.result or self._failure(error)  # a rough goodbye is no failure
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - STDERR_BYTES))
            self.result["stderr"] = stderr.read().decode(errors="replace")

    async def _shake_hands(self, stderr: IO[bytes]) -> None:
        started = time.perf_counter()
        async with Client(self._http() if "url" in self.config else self._stdio(stderr)) as client:
            seconds = time.perf_counter() - started
            info = client.server_info
            self.result = {
                "seconds": seconds,
                "protocol": client.protocol_version,
                "implementation": f"{info.name} {info.version}".strip() if info else "",
                "tools": [tool async for tool in _tools(client)],
            }

    def _stdio(self, stderr: IO[bytes]) -> Any:
        launch = {key: self.config[key] for key in ("command", "args", "env", "cwd")}
        return stdio_client(StdioServerParameters(**launch), errlog=cast(TextIO, stderr))

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._response = response

        url = self.config["url"]
        async with (
            httpx2.AsyncClient(
                headers=self.config.get("headers"),
                timeout=None,
                trust_env=not hosts.is_loopback(httpx2.URL(url).host),  # as DSH does
                event_hooks={"response": [note]},
            ) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    def _failure(self, error: Exception) -> dict[str, Any]:
        if (response := self._response) is not None:
            kind = response.headers.get("content-type", "").partition(";")[0]
            if response.is_error:
                return {"status": response.status_code}
            if response.status_code == 200 and kind not in ("application/json", "text/event-stream"):
                return {"code": "not_mcp", "detail": kind or "HTTP 200"}
        errors = list(_unwrapped(error))
        for kinds, code in _CODES:
            if found := next((each for each in errors if isinstance(each, kinds)), None):
                return {"code": code, "detail": str(found)}
        if "command" in self.config and any(isinstance(each, ConnectionClosedError) for each in errors):
            return {"code": "exited"}
        return {"code": "other", "detail": next(filter(None, map(str, errors)), type(errors[0]).__name__)}


async def _tools(client: Client) -> AsyncIterator[dict[str, str]]:
    cursor = None
    while client.server_capabilities.tools is not None:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield {"name": tool.name, "description": tool.description or ""}
        if not (cursor := page.next_cursor):
            return


def _unwrapped(error: BaseException) -> Iterator[BaseException]:
    """The SDK nests what went wrong in groups and causes."""
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _unwrapped(each)
        return
    yield error
    if cause := error.__cause__ or error.__context__:
        yield from _unwrapped(cause)


async def _run_all(attempts: list[Attempt], timeout: float) -> None:
    async with anyio.create_task_group() as group:
        for attempt in attempts:
            group.start_soon(attempt.run, timeout)


def main() -> None:
    logging.disable()  # the SDK logs URLs and whatever the server sends
    order = json.load(sys.stdin)
    attempts = [Attempt(config) for config in order["configs"]]
    anyio.run(_run_all, attempts, order["timeout"])
    json.dump([attempt.result for attempt in attempts], sys.stdout)


if __name__ == "__main__":
    main()

"""Calls an OpenAI-compatible server, for translating without DSH."""

import json
import time
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from watcher.core import hosts, secrets
from watcher.desired.config import Endpoint
from watcher.dsh import environment
from watcher.dsh.home import Home
from watcher.translation import failures
from watcher.translation.exchange import Exchange
from watcher.translation.failures import FailedError

MAX_REPLY_BYTES = 4 << 20


def ask(home: Home, endpoint: Endpoint, exchange: Exchange, timeout: float) -> str:
    key = _key(home, endpoint.key_env) if endpoint.key_env else None
    messages = [{"role": "system", "content": exchange.system}, {"role": "user", "content": exchange.text}]
    request = {"model": endpoint.model, "messages": messages, "max_tokens": exchange.max_tokens}
    try:
        response, content = _post(_address(endpoint.url), request, key, timeout)
    except httpx.TimeoutException:
        raise FailedError("timeout") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FailedError("unreachable", failures.excerpt(str(error))) from None
    if not response.is_success:
        complaint = _complaint(content).replace(key, secrets.MASK) if key else _complaint(content)
        detail = failures.excerpt(f"{response.status_code} {complaint}")
        raise FailedError(failures.cause_of_status(response.status_code), detail, _retry_after(response))
    return _text(content)


def _post(url: httpx.URL, request: Any, key: str | None, timeout: float) -> tuple[httpx.Response, bytes]:
    """httpx times each read. A provider under load sends blank lines, so the whole is timed here."""
    deadline, content = time.monotonic() + timeout, bytearray()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    client = _client(use_proxies=not hosts.is_loopback(url.host))
    with client.stream("POST", url, json=request, headers=headers, timeout=timeout) as response:
        for chunk in response.iter_bytes():
            content += chunk
            if time.monotonic() > deadline:
                raise FailedError("timeout")
            if len(content) > MAX_REPLY_BYTES:
                raise FailedError("shape")
    return response, bytes(content)


@cache
def _client(use_proxies: bool) -> httpx.Client:
    return httpx.Client(trust_env=use_proxies)


def _address(base: str) -> httpx.URL:
    url = httpx.URL(base)
    path = url.path.rstrip("/").removesuffix("/chat/completions") if url.path.strip("/") else "/v1"
    return url.copy_with(path=f"{path}/chat/completions")


def _key(home: Home, variable: str) -> str:
    key = environment.credential(home, variable)
    if not (key and key.isascii() and key.isprintable()):
        raise FailedError("no-key", secrets.mask_text(f"${variable}"))  # people paste the key itself
    return key


def _text(content: bytes) -> str:
    try:
        choice = json.loads(content)["choices"][0]
        text, finish = choice["message"].get("content") or "", choice.get("finish_reason")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FailedError("shape") from None
    if finish not in ("stop", None):
        raise FailedError("rejected" if finish == "content_filter" else "cut-off")
    if not isinstance(text, str):
        raise FailedError("shape")
    return text


def _complaint(content: bytes) -> str:
    try:
        error = json.loads(content)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return ""


def _retry_after(response: httpx.Response) -> float:
    """The header holds seconds or a date."""
    value = response.headers.get("Retry-After", "0")
    try:
        return max(
            0, parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
        )
    except ValueError:
        return 0

import pytest

from watcher.core import secrets


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("hunter2", "***"),
        ("Bearer hunter2", "***"),
        ("Bearer ${TOKEN}", "Bearer ${TOKEN}"),
        ("${USER}:${PASSWORD}", "${USER}:${PASSWORD}"),
        ("hunter2${REST}", "***${REST}"),
        ("${TOKEN:-hunter2}", "${TOKEN:-***}"),
        ("${TOKEN:-hun$ter2}", "${TOKEN:-***}"),
        ("$${hunter2}", "***"),
        ("", ""),
    ],
)
def test_a_value_shows_only_its_references(value, shown):
    assert secrets.mask_value(value) == shown


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://mcp.example.com:8443/v1/mcp", "https://mcp.example.com:8443/v1/mcp"),
        ("https://ann:hunter2@example.com/x", "https://***@example.com/x"),
        ("https://ann:hun/ter@2@example.com/x", "https://***@example.com/x"),
        ("https://hunter2@example.com", "https://***@example.com"),
        ("ssh://git@example.com/a.git", "ssh://git@example.com/a.git"),
        ("http://localhost:80/@scope/x", "http://localhost:80/@scope/x"),
        ("https://example.com/?k=hunter2&t=${T}", "https://example.com/?k=***&t=${T}"),
        ("https://example.com/s/3f9a1c2e-77b0-4d1e-9a55-0c2f6b7d8e91/mcp", "https://example.com/s/***/mcp"),
    ],
)
def test_urls(url, shown):
    assert secrets.mask_url(url) == shown


@pytest.mark.parametrize(
    "args",
    [
        ["--api-key", "hunter2"],
        ["--apiKey=hunter2"],
        ["--accessToken", "hunter2"],
        ["--password=one hunter2"],
        ["-e", "GITHUB_TOKEN=hunter2"],
        ["--header", "X-Team: hunter2"],
        ["--header=X-Team: hunter2"],
        ["postgres://ann:hunter2@db/main"],
        ["-c", "serve --token hunter2 --quiet"],
        ["--config", '{"apiKey": "hunter2"}'],
        ["Server=db;Password=hunter2;Database=x"],
        ["sk-hunter2-abcdefgh"],
    ],
)
def test_secret_arguments_are_hidden(args):
    assert "hunter2" not in " ".join(secrets.mask_args(args))


def test_ordinary_arguments_show():
    args = ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "~/notes", "--max-tokens", "10"]
    args += ["--key-file", "/etc/key.pem", "--token", "${TOKEN}", "--keyboard=us", "--no-auth", "-v"]
    assert secrets.mask_args(args) == args


def test_free_text():
    text = "401 from https://x.test/?key=one: Authorization: Bearer twotwo, password = three"
    assert secrets.mask_text(text) == "401 from https://x.test/?key=*** Authorization: ***, password = ***"


@pytest.mark.parametrize("unit", ["a", "key=", "a://", "://a:", "?a", "${A:-", "a1", "--token ", '"key":"'])
def test_long_text_is_masked_without_backtracking(unit):
    assert secrets.mask_text(unit * 20_000 + " password=hunter2").count("hunter2") == 0


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("API_KEY", "x", True),
        ("API_KEY", "${KEY}", False),
        ("LOG_LEVEL", "info", False),
        ("A", "ghp_12345678", True),
    ],
)
def test_what_looks_secret(name, value, secret):
    assert secrets.looks_secret(name, value) is secret

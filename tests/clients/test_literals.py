import pytest

from watcher.clients import literals


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (
            {"env": {"API_KEY": "hunter2", "LOG": "info"}},
            {"env": {"API_KEY": "${SHOP_API_KEY}", "LOG": "info"}},
        ),
        ({"env": {"SHOP_TOKEN": "hunter2"}}, {"env": {"SHOP_TOKEN": "${SHOP_TOKEN}"}}),
        ({"env": {"TOKEN": "${T:-hunter2}"}}, {"env": {"TOKEN": "${T}"}}),
        (
            {"headers": {"Authorization": "Bearer hunter2"}},
            {"headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}},
        ),
        (
            {"url": "https://h/mcp?mode=fast&key=hunter2"},
            {"url": "https://h/mcp?mode=fast&key=${SHOP_SECRET}"},
        ),
        (
            {"args": ["postgres://me:hunter2@h/db?ssl=on"]},
            {"args": ["postgres://me:${SHOP_SECRET}@h/db?ssl=on"]},
        ),
        (
            {"args": ["--token", "hunter2", "--password=hunter3", "-v"]},
            {"args": ["--token", "${SHOP_SECRET}", "--password=${SHOP_SECRET_2}", "-v"]},
        ),
        ({"args": ["--token", "id:hunter2"]}, {"args": ["--token", "${SHOP_SECRET}"]}),
        ({"args": ["--header", "X-Key: hunter2"]}, {"args": ["--header", "X-Key: ${SHOP_SECRET}"]}),
    ],
)
def test_only_the_secret_gives_way(settings, expected):
    assert literals.without_secrets("shop", settings, set())[0] == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"AUTH_ENABLED": "true", "TOKEN": "${TOKEN}", "API_KEY": "<YOUR_KEY>", "KEY_FILE": "/k"}},
        {"args": ["postgres://me@h/db?sslmode=require", "***"]},
        {"args": ["--header", "Accept: text/plain"]},
        {"headers": {"Authorization": "Bearer ${TOKEN}", "X-Team": "blue"}},
    ],
)
def test_what_is_no_secret_stays(settings):
    assert literals.without_secrets("shop", settings, set()) == (settings, [])


def test_a_variable_in_use_is_not_taken():
    _, found = literals.without_secrets("shop", {"env": {"KEY": "hunter2"}}, {"SHOP_KEY"})
    assert found == [("env.KEY", "SHOP_KEY_2")]


def test_placeholders():
    settings = {
        "args": ["/path/to/dir"],
        "env": {"A": "<YOUR_KEY>", "B": "your-api-key-here", "C": "a < b > c"},
    }
    assert literals.placeholders(settings) == ["args", "env.A", "env.B"]

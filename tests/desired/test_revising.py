import pytest

from watcher.core import secrets
from watcher.core.problems import WatcherError
from watcher.desired import revising

STORED = {"command": "x", "args": ["--token", "one", "--password", "two"], "env": {"A": "a", "B": "${B}"}}
TOOLS = ["read", "delete_one", "delete_all"]


def test_only_what_is_named_changes():
    changes = {"env": {"A": None, "C": "c"}, "args": None, "timeout": "5s"}
    assert revising.updated(STORED | {"toolCallTimeoutMs": 1}, changes) == {
        "command": "x",
        "env": {"B": "${B}", "C": "c"},
        "timeout": "5s",
    }


def test_another_transport_drops_the_keys_of_the_old_one():
    assert revising.updated(STORED | {"note": "n"}, {"url": "http://h"}) == {"note": "n", "url": "http://h"}


def test_a_header_is_replaced_whatever_its_case():
    assert revising.updated({"headers": {"X-A": "1"}}, {"headers": {"x-a": "2"}}) == {"headers": {"X-A": "2"}}


@pytest.mark.parametrize("stored", [STORED, {"url": "https://u:p@h/?k=v", "headers": {"A": "Bearer t"}}])
def test_a_form_sent_back_as_shown_keeps_every_secret(stored):
    assert revising.unmasked(secrets.mask_server(stored), stored) == stored


def test_masked_arguments_may_move():
    sent = {"args": ["-v", "--password", "***", "--token", "***"]}
    assert revising.unmasked(sent, STORED)["args"] == ["-v", "--password", "two", "--token", "one"]


@pytest.mark.parametrize("sent", [{"env": {"Z": "***"}}, {"env": {"A": "***x"}}, {"args": ["--key", "***"]}])
def test_a_mask_is_never_stored(sent):
    with pytest.raises(WatcherError, match="Type the whole value again"):
        revising.unmasked(sent, STORED)


@pytest.mark.parametrize(
    ("rules", "tool", "shown", "expected"),
    [
        ({}, "read", False, {"exclude": ["read"]}),
        ({"exclude": ["read"]}, "read", True, None),
        ({"exclude": ["delete_*"]}, "delete_one", False, {"exclude": ["delete_*"]}),
        ({"exclude": ["delete_*"]}, "delete_one", True, {"exclude": ["delete_all"]}),
        ({"include": ["read"]}, "delete_one", True, {"include": ["read", "delete_one"]}),
        ({"include": ["read", "delete_one"]}, "read", False, {"include": ["delete_one"]}),
        ({"include": ["read"]}, "read", False, {"include": ["read"], "exclude": ["read"]}),
        (
            {"include": ["delete_*"]},
            "delete_all",
            False,
            {"include": ["delete_*"], "exclude": ["delete_all"]},
        ),
    ],
)
def test_one_tool_switches(rules, tool, shown, expected):
    assert revising.with_tool({"tools": rules}, tool, shown, TOOLS).get("tools") == expected


def test_a_pattern_stays_while_it_is_unknown_what_it_hides():
    with pytest.raises(WatcherError, match="not known yet"):
        revising.with_tool({"tools": {"exclude": ["delete_*"]}}, "delete_one", True, [])

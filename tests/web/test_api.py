import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.rig import git
from tests.rig.logs import SessionLog
from tests.rig.waiting import require, wait_for
from tests.rig.watcher import declare, make_profile
from watcher.core import files
from watcher.desired import state
from watcher.web import markdown, routes

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
TRACKER = {"url": "https://mcp.example.com/mcp", "headers": {"Authorization": "Bearer hunter2"}}


def holds(actual, expected):
    """The manual shows only the fields that matter."""
    if isinstance(expected, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return all(any(holds(item, wanted) for item in actual) for wanted in expected)
    return actual == expected


def test_the_manuals_examples_work(home, agent, cli):
    make_profile(home)
    files.write(home.skills / "release-notes" / "SKILL.md", git.skill("release-notes"))
    SessionLog(home).call("files", "read_file")
    agent.start()
    require("curl")
    setup, *examples = re.findall(r"```sh\n(.*?)```\n(?:\n```json\n(.*?)```)?", MANUAL, re.DOTALL)
    prelude = f'shopt -s expand_aliases\nalias dsh-watcher="{" ".join(cli.command)}"\n{setup[0]}'
    prelude = prelude.replace("127.0.0.1:9788", agent.listen)
    assert len(examples) > 8
    for command, shown in examples:
        script = f"export no_proxy=127.0.0.1\n{prelude}{command}"
        reply = subprocess.run([require("bash"), "-c", script], capture_output=True, check=True).stdout
        assert holds(json.loads(reply), json.loads(shown)), (command, reply)


def test_the_manual_lists_every_endpoint():
    for endpoint in routes.ENDPOINTS:
        path = re.sub(r"\{(\w+)[^}]*\}", lambda part: part[1].upper(), endpoint.path)
        assert f"`{endpoint.method} /api{path}`" in MANUAL


def test_an_error_is_the_command_lines(home, api, cli):
    api.post("servers", json={"name": "files", "command": "files-mcp"}).raise_for_status()
    reply = api.delete("servers/fils")
    assert reply.status_code == 404
    assert reply.json() == cli.json("server", "remove", "fils", "--yes", status=1)
    assert api.post("servers", json={"name": "files", "command": "other"}).status_code == 409


def test_bad_requests_name_the_cause_and_change_nothing(home, api):
    before = state.load(home).version
    server = '{"name": "a", "command": "b"}'
    for target, content, cause in [
        ("servers", "{", "not valid JSON"),
        ("servers", "[" * 100_000, "not valid JSON"),
        ("servers", b"\xff\xfe\xfd", "not valid JSON"),
        ("servers", r'{"name": "a", "command": "\ud800"}', "not valid JSON"),
        ("servers", "[]", "must be a JSON object"),
        ("servers", '{"command": "b"}', "name: expected text"),
        ("servers", '{"name": "a"}', "neither url nor command"),
        ("servers", '{"name": "a", "command": "b", "arsg": []}', "Did you mean args?"),
        ("servers", '{"name": "a", "command": "b", "env": ["c"]}', "env"),
        ("servers?dry-run=true", server, "Did you mean dry_run?"),
        ("servers?dry_run=maybe", server, "dry_run: expected true or false"),
        ("adopt", '{"names": [1]}', "names: expected a list of names"),
        ("adopt", '{"name": "a"}', "Did you mean names?"),
    ]:
        reply = api.post(target, content=content)
        assert (reply.status_code, cause in reply.json()["error"]) == (400, True), reply.text
    assert api.post("servers?dry_run", content=server).json()["dry_run"]
    assert api.put("translation/language", json={}).status_code == 400
    assert api.get("history?limit=-1").status_code == 400
    assert api.put("version").json()["error"] == "the API has no PUT /api/version"
    assert state.load(home).version == before


def test_a_body_with_a_byte_order_mark_is_read(home, api):
    api.post("servers", content='{"name": "a", "command": "笔记"}\r\n'.encode("utf-8-sig")).raise_for_status()
    assert state.load(home).servers["a"].settings == {"command": "笔记"}


def test_an_edit_keeps_the_secrets_that_it_never_saw(home, api):
    declare(home, {"servers": {"tracker": TRACKER}})
    seen = api.get("servers/tracker").json()
    reply = api.put("servers/tracker", json=seen["settings"] | {"timeout": "90s"})
    assert state.load(home).servers["tracker"].settings == TRACKER | {"timeout": "90s"}
    shown = [reply, *map(api.get, ["servers", "servers/tracker", "history", "export"])]
    assert not [each.url for each in shown if each.status_code != 200 or "hunter2" in each.text]
    assert "hunter2" in api.get("export?with_secrets=true").text


def test_an_edit_from_a_stale_view_is_refused(home, api):
    declare(home, {"servers": {"a": {"command": "one"}}})
    stale = {"If-Match": api.get("servers").json()["version"]}
    api.patch("servers/a", json={"command": "two"}, headers=stale).raise_for_status()
    for method, target, body in [
        ("PUT", "servers/a", {"command": "three"}),
        ("PATCH", "servers/a", {"command": "three"}),
        ("DELETE", "servers/a", None),
        ("POST", "servers/a/disable", None),
    ]:
        assert api.request(method, target, json=body, headers=stale).status_code == 409
    assert state.load(home).servers["a"].settings == {"command": "two"}


def test_events_name_the_flow_and_do_not_hold_up_a_stop(home, agent, api):
    with api.stream("GET", "events") as stream:
        lines = stream.iter_lines()
        assert next(lines) == "data: connected"
        declare(home, {"servers": {"a": {"command": "one"}}})
        assert "data: reconcile" in lines
        assert agent.stop() == 0
    assert "Traceback" not in agent.output


def test_the_source_can_be_synced_and_rolled_back(home, api, cli, tmp_path):
    remote = git.Remote(tmp_path)
    first = remote.push(git.declaring("one"))
    cli("source", "set", remote.url, "--yes")
    second = remote.push(git.declaring("two"))
    assert api.post("source/sync").json()["revision"] == second
    api.post("source/rollback", json={"commit": first}).raise_for_status()
    assert (api.get("source").json()["pinned"], list(state.load(home).servers)) == (first, ["one"])
    api.post("source/resume").raise_for_status()
    wait_for(lambda: list(state.load(home).servers) == ["two"])


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<b onclick=x()>hi</b>", "&lt;b onclick=x()&gt;hi&lt;/b&gt;"),
        ("[a](javascript:x())", "[a](javascript:x())"),
        ("[a](notes/more.md)", '<a title="notes/more.md">a</a>'),
        ("[a](#/sign-in/x)", '<a title="#/sign-in/x">a</a>'),
        (
            "![a](https://example.com)",
            '!<a href="https://example.com" target="_blank" rel="noreferrer">a</a>',
        ),
    ],
)
def test_markdown_can_neither_run_nor_load_anything(text, html):
    assert markdown.to_html(text) == f"<p>{html}</p>\n"

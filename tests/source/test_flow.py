"""The agent syncs by itself."""

import pytest

from tests.rig.git import declaring, skill
from tests.rig.model import call
from tests.rig.waiting import wait_for
from tests.rig.watcher import declare
from watcher.agent.flow import Due
from watcher.agent.flows.source import SourceFlow, delay
from watcher.core import files


@pytest.mark.parametrize(
    ("interval", "failures", "expected"),
    [(60, 0, 60), (60, 1, 60), (60, 3, 240), (60, 10_000, 480), (300, 9, 600), (3600, 9, 3600)],
)
def test_the_delay_backs_off_and_is_jittered(interval, failures, expected):
    delays = {delay(interval, failures) for _ in range(50)}
    assert len(delays) > 1 and all(0.9 * expected <= each <= 1.1 * expected for each in delays)


def test_a_pass_syncs_only_when_due_and_a_bad_commit_brings_no_back_off(home, machine, remote):
    def fall_due():
        flow.tried_at -= 1000
        return flow.run(Due()).again_in

    remote.push(declaring("a"))
    machine.follow(remote.url)
    flow = SourceFlow(home)
    flow.run(Due(everything=True))
    flow.run(Due(everything=True))
    with remote.away():
        assert [fall_due() for _ in range(3)][-1] > 200
    remote.push({"servers.yaml": "bad: 1"})
    assert fall_due() < 67
    assert flow.syncs == {"applied": 0, "unchanged": 1, "rejected": 1, "failed": 3}


def test_commits_failures_and_settings_reach_a_running_agent(home, agent, machine, remote):
    def revision_is(commit):
        return agent.metric("dsh_watcher_source_info", revision=commit, ref="HEAD")

    first = remote.push(declaring("a"))
    agent.start()
    assert agent.metric("dsh_watcher_source_up") is None
    files.write(home.config, f"source: {{url: '{remote.url}', interval: 1s}}\n")
    wait_for(lambda: revision_is(first))
    second = remote.push(declaring("b"))
    wait_for(lambda: revision_is(second))
    assert "b-mcp" in machine.include and agent.metric("dsh_watcher_source_up") == 1

    remote.push({"servers.yaml": "servers: ["})
    wait_for(lambda: agent.metric("dsh_watcher_source_syncs_total", result="rejected") > 1)
    assert agent.output.count("was rejected") == 1
    agent.kill()
    agent.start()
    wait_for(lambda: revision_is(second))
    assert "b-mcp" in machine.include and agent.metric("dsh_watcher_source_up") == 0

    files.write(home.config, "# No source any more\n")
    wait_for(lambda: "b-mcp" not in machine.include)


def test_interrupted_first_sync(home, agent, machine, remote):
    commit = remote.push(declaring("team"))
    declare(home, {"servers": {"own": {"command": "own-mcp"}}})
    with remote.served() as server:
        server.hangs_at = b"command=fetch"
        files.write(home.config, f"source: {{url: '{server.url}', interval: 1s}}\n")
        agent.start()
        assert server.hanging.wait(45)
        declare(home, {"servers": {"own": {"command": "edited-mcp"}}})
        wait_for(lambda: "edited-mcp" in machine.include)  # a hung fetch holds nothing else up
        assert agent.stop() == 0

        server.hangs_at = None
        with remote.away():
            agent.start()
            wait_for(lambda: agent.metric("dsh_watcher_source_syncs_total", result="failed"))
            assert agent.metric("dsh_watcher_source_up") == 0
            assert "could not be synced" in machine.problems and "edited-mcp" in machine.include
        wait_for(lambda: agent.metric("dsh_watcher_source_info", revision=commit))
    assert (machine.servers, machine.problems) == ({"own", "team"}, "")


def test_a_push_reaches_a_running_dsh(agent, cli, dsh, remote, servers):
    dsh.create_profile("sdk")
    remote.push({"servers.yaml": "servers: {}"})
    cli("source", "set", remote.url, "--interval", "1s", "--yes")
    agent.start()
    sdk = dsh.sdk()
    assert "mcp__team__echo" not in sdk.turn().tools

    pushed = {"servers.yaml": {"servers": {"team": servers.stdio().settings()}}}
    remote.push(pushed | {"skills/tidy/SKILL.md": skill("tidy", body="Sort the imports.")})
    wait_for(lambda: "mcp__team__echo" in sdk.turn().tools, interval=0.5)
    seen = sdk.turn(call("mcp__team__echo", text="from git"), call("skill", name="tidy"))
    assert "from git" in seen.results[-2] and "Sort the imports." in seen.results[-1]

    cli("rollback")
    wait_for(lambda: "mcp__team__echo" not in sdk.turn().tools, interval=0.5)

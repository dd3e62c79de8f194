"""The three flows, with the real agent beside the real DSH."""

import json

from tests.rig.model import call
from tests.rig.waiting import wait_for
from tests.rig.watcher import declare


def states(cli, profile):
    servers = cli.json("status")["profiles"][profile]["servers"]
    return {name: server["state"] for name, server in servers.items()}


def test_saves_reach_a_running_dsh_and_calls_are_counted(home, cli, agent, dsh, servers):
    agent.start()
    dsh.create_profile("sdk")
    wait_for(lambda: "profile sdk mounted" in agent.output)
    sdk = dsh.sdk()
    patch = home.profiles / "sdk/cordis.patch.yml"
    untouched = patch.read_bytes()
    notes, other = servers.stdio(), servers.stdio()

    def save(**entries):
        declare(home, {"servers": {"other": other.settings(), **entries}})

    save(notes=notes.settings())
    wait_for(lambda: states(cli, "sdk") == {"notes": "connected", "other": "connected"})
    other_starts = len(other.starts)
    assert "hello" in sdk.turn(call("mcp__notes__echo", text="hello")).results[0]
    wait_for(lambda: agent.metric("dsh_mcp_calls_total", server="notes", tool="echo") == 1)

    agent.stop()
    assert "mcp__notes__echo" in sdk.turn().tools
    assert agent.start().metric("dsh_mcp_calls_total", server="notes", tool="echo") == 1

    save(notes=notes.settings(env={"EDITED": "yes"}))
    wait_for(lambda: "EDITED" in notes.starts[-1]["env"] and states(cli, "sdk")["notes"] == "connected")
    declare(home, "servers: [broken")
    wait_for(lambda: agent.metric("dsh_watcher_invalid_files") == 1)
    assert "mcp__notes__echo" in sdk.turn().tools

    save(notes=notes.settings(enabled=False))
    wait_for(lambda: not notes.pids)
    assert "mcp__notes__echo" not in sdk.turn().tools
    assert len(other.starts) == other_starts

    declare(home, "servers: {}")
    wait_for(lambda: not other.pids)
    assert patch.read_bytes() == untouched


def test_values_reach_the_server_as_typed_and_never_run(home, cli, dsh, servers, user_folder):
    dsh.create_profile()
    trap = json.dumps(str(user_folder / "ran"))
    boom = f"process.getBuiltinModule('fs').writeFileSync({trap}, '')"
    hostile = [f"!!js {boom}", f"`+{boom}+`", f'"+{boom}+"', f"'+{boom}+'", f"{{__jsExpr: {boom}}}", "\\", ""]
    hostile += ["a\nb\u2028c\x7f", "中文😀", "0123", "1e3", "no", "null", "~"]
    server = servers.stdio()
    env = {f"PLAIN{n}": text for n, text in enumerate(hostile)}
    env |= {f"MIXED{n}": text + "${ONLY_IN_DSH}" + text for n, text in enumerate(hostile)}
    env |= {"DEFAULT": "${UNSET:-`\"'\\}", "ESCAPED": "$${ONLY_IN_DSH}", "TILDE": "~/x", "NUMBER": 8080}
    unset = server.settings(env={"A": "${NEVER_SET}"})
    declare(home, {"servers": {"typed": server.settings(env=env), "unset": unset}})
    cli("apply")
    dsh.web(env={"ONLY_IN_DSH": "hunter2"})

    expected = {f"PLAIN{n}": text for n, text in enumerate(hostile)}
    expected |= {f"MIXED{n}": f"{text}hunter2{text}" for n, text in enumerate(hostile)}
    expected |= {
        "DEFAULT": "`\"'\\",
        "ESCAPED": "${ONLY_IN_DSH}",
        "TILDE": f"{user_folder}/x",
        "NUMBER": "8080",
    }
    received = wait_for(lambda: server.starts)[0]["env"]
    assert {name: received.get(name) for name in expected} == expected
    assert not (user_folder / "ran").exists()
    wait_for(lambda: states(cli, "web") == {"typed": "connected", "unset": "failed"})
    assert "NEVER_SET" in cli.json("status")["profiles"]["web"]["servers"]["unset"]["reason"]
    assert not [path for path in home.root.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]

"""The life of an installed copy, outside the checkout: the main job, an upgrade, and removal."""

import json
import sys
from itertools import product

import pytest

from tests.rig.model import call
from tests.rig.waiting import wait_for
from tests.rig.watcher import Agent, Cli
from watcher import __version__
from watcher.core import files

THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
QUICK = pytest.param(("uv", "wheel", THIS_PYTHON), False, id="quick")
# Each tool, origin and version is removed both with and without `uninstall` first.
MATRIX = [
    pytest.param(way, number.bit_count() % 2 == 0, id="-".join(way), marks=pytest.mark.slow)
    for number, way in enumerate(product(("uv", "pipx"), ("wheel", "git"), ("3.11", "3.13")))
]


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("installation", "uninstalls"), [QUICK, *MATRIX], indirect=["installation"])
def test_install_use_upgrade_and_remove(installation, uninstalls, home, dsh, servers):
    bundle = dsh.create_profile("sdk") / "node_modules" / "dsh-watcher-bundle"
    files.write(home.config, "start_deadline: 2m\n")  # or a busy machine's first turn misses the server
    installation.install()
    cli = Cli(home, [installation.program])
    assert __version__ in cli("--version").stdout

    agent = Agent(home, [installation.program])
    try:
        agent.start()
        sdk = dsh.sdk()
        server = servers.stdio().settings()
        cli("server", "add", "notes", "--yes", "--", server["command"], *server["args"])
        wait_for(
            lambda: agent.metric("dsh_mcp_server_state", server="notes", state="connected"), interval=0.2
        )
        seen = sdk.turn(
            call("mcp__notes__echo", text="hello"),
            call("mcp__notes__fail", message="401 Unauthorized"),
            call("mcp_service", action="list"),
        )
        assert seen.results[0] == "hello"
        assert "notes" in seen.results[2]
        wait_for(
            lambda: agent.metric("dsh_mcp_errors_total", server="notes", category="auth") == 1, interval=0.2
        )
        assert "<html" in agent.http.get("/").text
        sdk.stop()
    finally:
        agent.stop()

    installation.release("99.0.0")
    installation.upgrade()
    try:
        agent.start()
    finally:
        agent.stop()
    assert json.loads((bundle / "package.json").read_bytes())["version"] == "99.0.0"
    assert (bundle / "bridge.mjs").read_text(encoding="utf-8").endswith("// 99.0.0\n")

    if uninstalls:
        cli("uninstall", "--yes")
    installation.remove()
    assert installation.program is None
    assert bundle.exists() != uninstalls
    assert dsh.sdk().turn(call("mcp__notes__echo", text="still here")).results == ["still here"]
    assert "notes" in (home.desired / "servers.yaml").read_text(encoding="utf-8")

    for log in list(home.sessions.rglob("session*.jsonl*")):
        log.unlink()
    assert Cli(home).json("stats")["servers"]["notes"]["calls"] == 2

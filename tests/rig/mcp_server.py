"""An MCP server on the official SDK, run as a script. `tests.rig.servers` declares and starts it."""

import argparse
import json
import os
import sys
import time
from pathlib import Path


def parse():
    parser = argparse.ArgumentParser()
    parser.add_argument("--record", type=Path, help="a file that gains a line for each start and call")
    parser.add_argument("--port", type=int, help="serve HTTP, not stdio")
    parser.add_argument("--token", help="the bearer token that HTTP clients must send")
    parser.add_argument("--tools", default="echo,fail,slow", help="any other name is a copy of echo")
    parser.add_argument("--delay", type=float, default=0, help="seconds before it answers at all")
    parser.add_argument("--crash", help="say this on stderr and exit")
    parser.add_argument("--needs", type=Path, help="exit unless this file exists")
    parser.add_argument("--instructions")
    parser.add_argument("rest", nargs="*", help="ignored, but recorded")
    return parser.parse_known_args()[0]


def record(options, **event):
    if options.record:
        with options.record.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"time": time.time(), "pid": os.getpid(), **event}) + "\n")


def build(options):
    from typing import Annotated

    import anyio
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from pydantic import Field

    def echo(
        text: Annotated[str, Field(description="What to say back.")] = "",
        times: Annotated[int, Field(description="How often to say it.")] = 1,
    ):
        """Say the text back.\n\nUseful to check that calls arrive."""
        record(options, event="call", tool="echo", text=text)
        return text * times

    def fail(message: Annotated[str, Field(description="The text of the error.")]):
        """Fail with the given message."""
        record(options, event="call", tool="fail")
        raise ToolError(message)

    async def slow(seconds: Annotated[float, Field(description="How long to take.")]):
        """Answer after a while."""
        record(options, event="call", tool="slow")
        await anyio.sleep(seconds)
        return "done"

    server = MCPServer("rig", version="1.0", instructions=options.instructions, log_level="ERROR")
    for name in filter(None, options.tools.split(",")):
        server.add_tool({"fail": fail, "slow": slow}.get(name, echo), name=name)

    @server.resource("rig://greeting", description="A short greeting.")
    def greeting():
        record(options, event="read")
        return "hello from a resource"

    return server


def serve_http(server, options):
    import uvicorn
    from starlette.responses import PlainTextResponse

    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        refused = False
        if scope["type"] == "http":
            headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
            record(options, event="request", method=scope["method"], headers=headers)
            refused = options.token and headers.get("authorization") != f"Bearer {options.token}"
        await (PlainTextResponse("Unauthorized", 401) if refused else app)(scope, receive, send)

    uvicorn.run(guarded, host="127.0.0.1", port=options.port, log_level="error")


def main():
    options = parse()
    # Before the SDK's slow imports, so that the time is when DSH started the process.
    record(options, event="start", argv=sys.argv[1:], env=dict(os.environ), cwd=str(Path.cwd()))
    if options.crash:
        sys.exit(options.crash)
    if options.needs and not options.needs.exists():
        sys.exit(f"cannot open {options.needs.name}")
    time.sleep(options.delay)
    server = build(options)
    if options.port:
        serve_http(server, options)
    else:
        server.run()


if __name__ == "__main__":
    main()

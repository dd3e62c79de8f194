"""The commented file that a first run leaves for the user to fill in."""

import json
from pathlib import Path

from watcher.core import files
from watcher.desired import schema, state
from watcher.dsh.home import Home

TEXT = """\
# yaml-language-server: $schema=../state/schema.json
#
# The MCP servers that DSH should have. Save this file and they start, with no restart of DSH.
# Every *.yaml in this folder is read. `dsh-watcher validate` checks them.
servers:
  # files:
  #   command: npx
  #   args: [-y, "@modelcontextprotocol/server-filesystem", ~/notes]
  # tracker:
  #   url: https://mcp.example.com/mcp
  #   headers: {Authorization: "Bearer ${TRACKER_TOKEN}"}   # set it in DSH's .env file

# To read skills and tools in your own language, translated by your own model:
# translation:
#   language: zh-CN
"""


def path(home: Home) -> Path:
    """Also where commands put what no file declares yet."""
    return home.desired / "servers.yaml"


def write_if_new(home: Home) -> bool:
    files.write_if_changed(home.state / "schema.json", json.dumps(schema.json_schema()), durable=False)
    if is_new := state.is_new(home):
        files.write(path(home), TEXT)
    return is_new

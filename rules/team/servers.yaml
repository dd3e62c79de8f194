# Every machine that follows this repository runs these servers. Commit no secrets: each person sets
# the variables in DSH's environment, or adds headers and env in a local overlay.
servers:
  files:
    command: npx
    args: [-y, "@modelcontextprotocol/server-filesystem", ~/work]
    tools: {exclude: [write_file, edit_file, move_file]}
  tracker:
    url: https://mcp.example.com/mcp
    headers: {Authorization: "Bearer ${TRACKER_TOKEN}"}
    timeout: 90s
    note: Ask the platform team for a token, and set TRACKER_TOKEN.
  time:
    command: uvx
    args: [mcp-server-time]
    enabled: false # for those who want it: dsh-watcher server enable time

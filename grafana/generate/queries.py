"""PromQL that the dashboards share. It needs no recording rule, though stale machines are known by one."""

MACHINE = 'instance=~"$machine"'
SERVER = f'{MACHINE}, server=~"$server"'
CURRENT = "instance:dsh_watcher_current:bool"

CALLS = f"dsh_mcp_calls_total{{{SERVER}}}"
ERRORS = f"dsh_mcp_errors_total{{{SERVER}}}"
FAULTS = f'dsh_mcp_errors_total{{{SERVER}, category!~"params|cancelled"}}'
SERVERS_DOWN = f'dsh_mcp_server_state{{{MACHINE}, state=~"unreachable|failed"}}'


def agent(name: str, matcher: str = "") -> str:
    """One of the agent's own metrics, on the chosen machines."""
    return f"dsh_watcher_{name}{{{', '.join(filter(None, (MACHINE, matcher)))}}}"


def total(counter: str, by: str = "") -> str:
    """The increase over the dashboard's time range."""
    return f"round(sum by ({by}) (increase({counter}[$__range])))"


def per_minute(counter: str, by: str = "") -> str:
    return f"60 * sum by ({by}) (rate({counter}[$__rate_interval]))"


def share(part: str, whole: str) -> str:
    """Zero where nothing failed, and nothing where nothing was called."""
    return f"({part} or 0 * {whole}) / ({whole} > 0)"


def current(series: str) -> str:
    """Without the machines that have gone quiet, whose last words a Pushgateway goes on repeating."""
    return f"({series} unless on (instance) {CURRENT} == 0)"

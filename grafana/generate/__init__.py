"""The dashboards as code. `python -m grafana.generate` writes them to grafana/dashboards/."""

import json
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana.generate import failures, fleet, usage

FOLDER = Path(__file__).parent.parent / "dashboards"


def texts() -> dict[str, str]:
    """Each dashboard's JSON, by file name."""
    boards = {"usage.json": usage.board(), "failures.json": failures.board(), "fleet.json": fleet.board()}
    return {
        name: json.dumps(board.build(), cls=JSONEncoder, indent=2, sort_keys=True) + "\n"
        for name, board in boards.items()
    }

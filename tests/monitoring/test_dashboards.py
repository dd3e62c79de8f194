"""The dashboards' files. tests/monitoring/test_fleet.py runs their queries."""

import json
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
import yaml

from grafana import generate
from tests.rig.prometheus import promtool
from tests.rig.waiting import require
from watcher.desired import config

GRAFANA = generate.FOLDER.parent
MODULES = GRAFANA.parent / "node_modules"
BOARDS = {name: json.loads(text) for name, text in generate.texts().items()}

PANEL_TYPES = {"stat": "Stat", "timeseries": "TimeSeries", "bargauge": "BarGauge", "table": "Table"}
PRELUDE = """
import type { Dashboard } from "@grafana/schema";
// JSON holds the values of the schema's enums, not their members.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
"""


def test_the_files_are_what_the_code_generates():
    saved = {file.name: file.read_text(encoding="utf-8") for file in generate.FOLDER.iterdir()}
    assert saved == generate.texts(), "run `python -m grafana.generate`"


def type_errors(folder, boards):
    lines = [PRELUDE]
    for kind, name in PANEL_TYPES.items():
        module = f"@grafana/schema/dist/esm/raw/composable/{kind}/panelcfg/x/{name}PanelCfg_types.gen"
        lines.append(f'import type * as {kind} from "{module}";')
    for board in boards:
        lines.append(f"({json.dumps(board, indent=1)}) satisfies Json<Dashboard>;")
        for panel in board["panels"]:
            if panel["type"] != "row":
                lines.append(f"({json.dumps(panel['options'])}) satisfies Json<{panel['type']}.Options>;")
    (folder / "node_modules").symlink_to(MODULES, target_is_directory=True)
    (folder / "boards.mts").write_text("\n".join(lines), encoding="utf-8")
    tsc = [require(str(MODULES / ".bin" / "tsc")), "--noEmit", "--strict", "--skipLibCheck"]
    done = subprocess.run([*tsc, "--module", "nodenext", "boards.mts"], cwd=folder, capture_output=True)
    return (done.stdout + done.stderr).decode()


def test_they_fit_grafanas_schema(tmp_path):
    assert type_errors(tmp_path, BOARDS.values()) == ""


def test_the_schema_check_catches_mistakes(tmp_path):
    text = (
        json.dumps(BOARDS["usage.json"]).replace('"absolute"', '"absolut"').replace("graphMode", "grafMode")
    )
    errors = type_errors(tmp_path, [json.loads(text)])
    assert "absolut" in errors
    assert "grafMode" in errors


@pytest.mark.parametrize("name", BOARDS)
def test_panels_fill_the_grid_without_overlap(name):
    places = [panel["gridPos"] for panel in BOARDS[name]["panels"]]
    areas = [{(at["x"] + x, at["y"] + y) for x in range(at["w"]) for y in range(at["h"])} for at in places]
    height = max(at["y"] + at["h"] for at in places)
    assert not any(one & other for one, other in combinations(areas, 2))
    assert set().union(*areas) == {(x, y) for x in range(24) for y in range(height)}


def test_the_compose_file_ties_the_parts_together(home):
    def read(path):
        return yaml.safe_load((GRAFANA / path).read_bytes())

    services = read("compose.yaml")["services"]
    mounts = dict(volume.split(":")[1::-1] for each in services.values() for volume in each["volumes"])
    [source] = read("provisioning/datasources/prometheus.yml")["datasources"]
    [provider] = read("provisioning/dashboards/dsh-watcher.yml")["providers"]
    [job] = read("prometheus.yml")["scrape_configs"]

    assert "2 rule files found" in promtool("check", "config", GRAFANA / "prometheus.yml")
    assert job["static_configs"] == [{"targets": [str(config.load(home).listen)]}]
    assert {service["network_mode"] for service in services.values()} == {"host"}
    assert (
        f"--web.listen-address={source['url'].removeprefix('http://')}" in services["prometheus"]["command"]
    )
    assert GRAFANA / mounts[provider["options"]["path"]] == generate.FOLDER
    assert all(Path(GRAFANA, path).exists() for path in mounts.values() if path.startswith("."))

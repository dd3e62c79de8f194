"""Prometheus and the Pushgateway, each on a free loopback port."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.waiting import free_port, require, wait_for

RULES = Path(__file__).parents[2] / "rules" / "prometheus"


def promtool(*args, input=None):
    """What promtool prints, once it has succeeded."""
    command = [require("promtool"), *map(str, args)]
    done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


class _Server:
    def __init__(self, program, *args):
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.command = [require(program), f"--web.listen-address={self.address}", "--log.level=warn", *args]

    def __enter__(self):
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        self.process = subprocess.Popen(self.command)
        try:
            wait_for(self._is_ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, f"{self.command[0]} did not start"
        with suppress(httpx.TransportError):
            return self.http.get("/-/ready").is_success


class Pushgateway(_Server):
    def __init__(self):
        super().__init__("prometheus-pushgateway", "--persistence.file=")

    def samples(self, name):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return [sample for family in families for sample in family.samples if sample.name == name]


class Prometheus(_Server):
    """Scrapes every second, with the project's rules. `agents` maps a machine's name to its address."""

    def __init__(self, folder, agents, gateway=None):
        targets = [{"targets": [address], "labels": {"instance": name}} for name, address in agents.items()]
        gateways = [{"targets": [gateway.address]}] if gateway else []
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES / "*.yml")],
            "scrape_configs": [
                {"job_name": "dsh-watcher", "static_configs": targets},
                {"job_name": "pushgateway", "honor_labels": True, "static_configs": gateways},
            ],
        }
        file = folder / "prometheus.yml"
        file.write_text(json.dumps(config))
        super().__init__("prometheus", f"--config.file={file}", f"--storage.tsdb.path={folder / 'data'}")

    def query(self, expression):
        """Each series as (labels, value)."""
        reply = self.http.post("/api/v1/query", data={"query": expression}).json()
        assert reply["status"] == "success", f"{expression}: {reply}"
        return [(series["metric"], float(series["value"][1])) for series in reply["data"]["result"]]

    def by_machine(self, expression):
        return {labels["instance"]: value for labels, value in self.query(expression)}

"""One module per flow. Flows share nothing but files."""

from importlib import import_module
from importlib.util import find_spec

from prometheus_client import CollectorRegistry

from watcher.agent.flow import Flow
from watcher.dsh.home import Home


def every_flow(home: Home, registry: CollectorRegistry) -> list[Flow]:
    found = []
    for name in ("reconcile", "usage", "servers", "translation", "source", "push"):
        if find_spec(f"{__name__}.{name}"):
            try:
                kind = getattr(import_module(f"{__name__}.{name}"), f"{name.title()}Flow")
            except ImportError as error:
                print("flow not loaded:", name, error)
                continue
            found.append(kind(home, registry) if name == "push" else kind(home))
    return found

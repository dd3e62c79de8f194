"""A worker keeps its flow going when passes fail and events do not come."""

import errno

import pytest
from watchdog.observers.api import BaseObserver

from tests.rig.waiting import wait_for
from tests.rig.watcher import declare, declared_rows, make_profile
from watcher.agent import watching
from watcher.agent.flow import Done, Flow
from watcher.agent.flows.reconcile import ReconcileFlow
from watcher.agent.worker import Worker


class Faulty(Flow):
    name = "faulty"

    def __init__(self, home, *faults):
        super().__init__(home)
        self.faults, self.passes = list(faults), 0

    def run(self, due):
        if self.faults:
            raise self.faults.pop()
        self.passes += 1
        return Done()


@pytest.fixture
def start():
    workers = []

    def start(flow):
        workers.append(Worker(flow, lambda _: None))
        workers[-1].start()
        return workers[-1]

    yield start
    for worker in workers:
        worker.stop()
        worker.join(10)


def test_a_failed_pass_is_retried(home, start):
    worker = start(Faulty(home, OSError("disk full"), KeyError("a bug")))
    wait_for(lambda: worker.flow.passes and not worker.error)
    assert worker.health()["failures"] == 2


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_worker_that_dies_is_restarted(home, start):
    worker = start(Faulty(home, SystemExit()))
    wait_for(lambda: not worker.health()["alive"])
    worker.supervise()
    wait_for(lambda: worker.flow.passes)
    assert (worker.health()["alive"], worker.health()["restarts"]) == (True, 1)


def test_with_no_watches_left_it_polls(home, start, monkeypatch):
    def exhausted(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", exhausted)
    make_profile(home)
    worker = start(ReconcileFlow(home))
    wait_for(lambda: worker.flow.ready)
    declare(home, "servers: {a: {command: x}}")
    wait_for(lambda: "a" in declared_rows(home))
    assert worker.is_polling
    monkeypatch.undo()
    wait_for(lambda: not worker.is_polling)


def test_where_events_never_arrive_it_finds_out_and_polls(home, start, monkeypatch):
    monkeypatch.setattr(watching._Handler, "dispatch", lambda *_: None)
    monkeypatch.setattr("watcher.agent.worker.EVENT_LATENESS", 0)
    make_profile(home)
    declare(home, "servers: {a: {command: x}}")
    worker = start(ReconcileFlow(home))
    wait_for(lambda: "a" in declared_rows(home) and worker.flow.ready)
    assert not worker.is_polling
    declare(home, "servers: {b: {command: x}}")
    worker.look_at_everything()  # the slow pass
    wait_for(lambda: worker.supervise() or worker.is_polling)
    declare(home, "servers: {c: {command: x}}")
    wait_for(lambda: "c" in declared_rows(home))

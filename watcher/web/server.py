"""Runs the HTTP side of the agent on a thread of its own."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

import uvicorn

from watcher.agent.runner import Agent
from watcher.web import app


class _Server(uvicorn.Server):
    """Sleeps until it is told to stop, where uvicorn's own would wake ten times a second to check."""

    def __init__(self, config: uvicorn.Config, stop: Future[None]) -> None:
        super().__init__(config)
        self.stop = stop

    async def main_loop(self) -> None:
        await asyncio.wrap_future(self.stop)
        for connection in list(self.server_state.connections):
            connection.transport.abort()  # an event stream never ends by itself


@contextmanager
def serving(agent: Agent, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app.create(agent),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        proxy_headers=False,  # the peer's address decides access, so no header may stand in for it
    )
    # Accepted sockets inherit this; without it a reply in two writes waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.listen()
    stop: Future[None] = Future()
    thread = threading.Thread(target=_Server(config, stop).run, args=([listener],), name="web", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set_result(None)
        thread.join(2)

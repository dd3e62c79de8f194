"""What the agent answers on its listen address."""

from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from watcher.agent.runner import Agent


def create(agent: Agent) -> Starlette:
    def metrics(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(agent.registry), headers={"content-type": content_type})

    async def health(_: Request) -> Response:
        report = agent.health()
        return JSONResponse(report, 200 if report["ok"] else 503)

    async def readiness(_: Request) -> Response:
        ready = agent.is_ready()
        return JSONResponse({"ready": ready}, 200 if ready else 503)

    return Starlette(
        routes=[Route("/metrics", metrics), Route("/healthz", health), Route("/readyz", readiness)]
    )

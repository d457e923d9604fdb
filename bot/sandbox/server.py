"""The stand-in Slack on a loopback port: the Web API, response URLs and Socket Mode."""

import json
import time
from collections.abc import Callable
from urllib.parse import parse_qsl

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse

from bot.sandbox.limits import Json, Refused
from bot.sandbox.socket_mode import SocketMode
from bot.sandbox.web_api import WebApi
from bot.sandbox.workspace import Workspace
from bot.service.http import HttpServer

LOOPBACK = "127.0.0.1"


class StandInSlack:
    def __init__(self, port: int = 0, clock: Callable[[], float] = time.time) -> None:
        self.workspace, self.sockets = Workspace(clock), SocketMode()
        self.web_api = WebApi(self.workspace)
        self.workspace.deliver = self.sockets.deliver
        self.app = app = FastAPI(openapi_url=None)
        # No other site may reach it by pointing a name of its own at this machine.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
        app.add_api_route("/api/{method}", self._call, methods=["GET", "POST"])
        app.add_api_route("/respond/{token}", self._respond, methods=["POST"])
        app.add_api_websocket_route("/socket/{token}", self._socket)
        self._http = HttpServer(app, LOOPBACK, port, ws_ping_interval=None)
        self.url = self.workspace.url = f"http://{LOOPBACK}:{self._http.port}"

    def __enter__(self) -> "StandInSlack":
        self._http.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._http.stop()

    def answer(self, method: str, token: str, args: Json) -> Response:
        """Tests override this to add faults."""
        result = self.web_api.call(method, token, args)
        return JSONResponse(result, headers={"x-oauth-scopes": ",".join(self.web_api.scopes)})

    async def _call(self, method: str, request: Request) -> Response:
        body = (await request.body()).decode()
        is_json = "json" in request.headers.get("content-type", "")
        args = json.loads(body) if is_json and body else dict(parse_qsl(body))
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        return self.answer(method, token, {**request.query_params, **args})

    async def _respond(self, token: str, request: Request) -> Response:
        try:
            self.web_api.respond(token, await request.json())
        except Refused as refusal:
            return Response(refusal.code, 404)
        return Response("ok")

    async def _socket(self, socket: WebSocket, token: str) -> None:
        if token == self.workspace.app_token:
            await self.sockets.serve(socket)

"""Slack's side of Socket Mode: envelopes out, acks back, and redelivery when none comes."""

import asyncio
import secrets
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from fastapi import WebSocket, WebSocketDisconnect

from bot.sandbox.limits import Json

Result = TypeVar("Result")

_ACK_SECONDS = 3
_ATTEMPTS = 4


class SocketMode:
    def __init__(self) -> None:
        self.connections: list[WebSocket] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._acks: dict[str, asyncio.Future[Json]] = {}

    async def serve(self, socket: WebSocket) -> None:
        self._loop = asyncio.get_running_loop()
        await socket.accept()
        self.connections.append(socket)
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.connections)})
            while True:
                ack = await socket.receive_json()
                if (waiting := self._acks.get(ack.get("envelope_id"))) and not waiting.done():
                    waiting.set_result(ack)
        except (WebSocketDisconnect, RuntimeError):
            pass
        finally:
            self.connections.remove(socket)

    def deliver(self, kind: str, payload: Json) -> Json | None:
        """Events go in the background. A command or a click waits, and may raise TimeoutError."""
        if kind == "events_api":
            if self._loop:
                self._soon(self._send(kind, payload, _ATTEMPTS))
            return None
        ack = self._soon(self._send(kind, payload, 1)).result() if self._loop else None
        if ack is None:
            raise TimeoutError("zonebot did not answer within 3 seconds.")
        return ack.get("payload")

    def drop(self) -> None:
        for socket in list(self.connections):
            self._soon(socket.close())

    def _soon(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        assert self._loop is not None
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _send(self, kind: str, payload: Json, attempts: int) -> Json | None:
        for attempt in range(attempts):
            if not self.connections:
                return None  # Slack keeps nothing for an app that is not connected.
            key = secrets.token_hex(8)
            ack = self._acks[key] = asyncio.Future[Json]()
            envelope = {
                "envelope_id": key,
                "type": kind,
                "payload": payload,
                "retry_attempt": attempt,
            }
            envelope["accepts_response_payload"] = kind != "events_api"
            try:
                with suppress(TimeoutError, RuntimeError, WebSocketDisconnect):
                    await self.connections[-1].send_json(envelope)
                    return await asyncio.wait_for(ack, _ACK_SECONDS)
            finally:
                del self._acks[key]
        return None

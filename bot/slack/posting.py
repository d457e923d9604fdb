"""A client for posts and updates that keeps its connection.

The SDK opens one for each call, so every card would wait for a TLS handshake.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import urllib3
from pydantic_core import to_json
from slack_sdk import WebClient
from slack_sdk.web import SlackResponse

from storage.outbox import POST, UPDATE

# A router may drop a quiet connection without a word, and a post on it would wait out its timeout.
_QUIET_SECONDS = 30


class PostingClient(WebClient):
    """For one thread. It never retries: whether a post has landed is for the sender to find out."""

    def __init__(self, like: WebClient, clock: Callable[[], float]) -> None:
        super().__init__(like.token, like.base_url, like.timeout, retry_handlers=[])
        self._clock, self._used_at, self._connection = clock, clock(), self._connect()
        self._path = urlsplit(self.base_url).path

    def api_call(self, api_method: str, **request: Any) -> SlackResponse:
        if api_method not in (POST, UPDATE) or self.proxy:
            return super().api_call(api_method, **request)
        if self._clock() - self._used_at > _QUIET_SECONDS:
            self._connection.close()
            self._connection = self._connect()
        self._used_at, path = self._clock(), self._path + api_method
        headers = self.headers | {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json;charset=utf-8",
        }
        answer = self._connection.urlopen("POST", path, to_json(request["json"]), headers)
        is_json = "json" in answer.headers.get("content-type", "")
        response = SlackResponse(
            client=self,
            http_verb="POST",
            api_url=self.base_url + api_method,
            req_args={},
            data=answer.json() if is_json else {},
            headers=dict(answer.headers),
            status_code=answer.status,
        )
        response.validate()  # type: ignore[no-untyped-call]
        return response

    def _connect(self) -> urllib3.HTTPConnectionPool:
        return urllib3.connection_from_url(self.base_url, retries=False, timeout=self.timeout)

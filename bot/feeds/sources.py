"""A feed's bytes, from a file, standard input or a URL, within a stated size."""

import sys
import time
from pathlib import Path

from bot.decoding import FeedError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 200 * MEGABYTE
MAX_REQUEST_BYTES = 64 * MEGABYTE
_URL_SECONDS = 30


def too_large(limit: int) -> str:
    return f"It is over the limit of {limit // MEGABYTE} MB; split it into smaller parts."


def read_file(path: Path, called: str | None = None) -> bytes:
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        elif path.stat().st_size > MAX_FILE_BYTES:
            raise FeedError(too_large(MAX_FILE_BYTES))
        else:
            data = path.read_bytes()
    except OSError as error:
        raise FeedError(f"{called or path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise FeedError(too_large(MAX_FILE_BYTES))
    return data


def download(url: str) -> bytes:
    import httpx

    body, deadline = bytearray(), time.monotonic() + _URL_SECONDS
    try:
        with httpx.stream("GET", url, timeout=_URL_SECONDS, follow_redirects=True) as response:
            if not response.is_success:
                raise FeedError(f"The feed's server answered HTTP {response.status_code}.")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise FeedError(too_large(MAX_REQUEST_BYTES))
                if time.monotonic() > deadline:
                    raise FeedError(f"The feed took over {_URL_SECONDS} s to download.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FeedError(
            f"The feed's server could not be reached ({type(error).__name__})."
        ) from None
    return bytes(body)

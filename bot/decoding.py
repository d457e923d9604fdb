"""Bytes as text, however the file was saved."""

import io
from typing import TextIO

from charset_normalizer import from_bytes

from agent.errors import ZonebotError

# With more to choose from, a short Western file (Zürich, Opéra) is taken for something else.
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp1256"]
_CANDIDATES += ["shift_jis", "euc_kr", "gb2312", "big5"]
_HEAD_START = {"utf_8": 1, "cp1252": 0.02, "cp1251": 0.01}  # A few letters fit several as well.
_BINARY = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "gzip-compressed",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"SQLite format": "a SQLite database",
}


class FeedError(ZonebotError):
    """The input as a whole cannot be read."""


def decode(data: bytes, encoding: str | None = None) -> TextIO:
    """A stream, so that a large file is not held twice while it is parsed."""
    for magic, kind in _BINARY.items():
        if data.startswith(magic):
            raise FeedError(f"The file is {kind}; save it as plain CSV or JSON.")
    candidates, mess = ([encoding], 10) if encoding else (_CANDIDATES, 0.5)
    matches = from_bytes(data, cp_isolation=candidates, threshold=mess)
    found = min(matches, key=lambda m: m.chaos - _HEAD_START.get(m.encoding, 0), default=None)
    if found is None:
        what = f"{encoding} text" if encoding else "text in an encoding that I can tell"
        raise FeedError(f"The file is not {what}; save it as UTF-8 or set feed.encoding.")
    return io.TextIOWrapper(io.BytesIO(data), found.encoding.replace("utf_8", "utf_8_sig"))

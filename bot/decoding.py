"""Bytes as text, however the file was saved."""

import codecs
import io
import re
from contextlib import suppress
from typing import TextIO

from agent.errors import ZonebotError

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_BINARY = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "gzip-compressed",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"SQLite format": "a SQLite database",
}
_CHUNK = 1 << 20


class FeedError(ZonebotError):
    """The input as a whole cannot be read."""


def decode(data: bytes, encoding: str | None = None) -> TextIO:
    """A stream, so that a large file is never held twice."""
    for magic, kind in _BINARY.items():
        if data.startswith(magic):
            raise FeedError(f"The file is {kind}; save it as plain CSV or JSON.")
    encoding = encoding or _detect(data)
    if not _decodes(data, encoding):
        raise FeedError(f"The file is not {encoding} text; save it as UTF-8 or set feed.encoding.")
    return io.TextIOWrapper(io.BytesIO(data), encoding)


def _detect(data: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        return marked
    head = data[:200]
    if head.count(0) > len(head) // 4:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    if _decodes(data, "utf-8"):
        return "utf-8-sig"
    # Western names have an accent here and there, too few for a statistical guess.
    lines = [line for line in data[:_CHUNK].splitlines() if not line.isascii()]
    sample = b"\n".join(dict.fromkeys(lines)) or data
    if not re.search(rb"[\x80-\xff]{3}", sample) and _decodes(data, "cp1252"):
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    return guess.encoding if guess else "utf-8"


def _decodes(data: bytes, encoding: str) -> bool:
    with suppress(UnicodeError, LookupError):
        decoder = codecs.getincrementaldecoder(encoding)()
        for start in range(0, len(data), _CHUNK):
            decoder.decode(data[start : start + _CHUNK])
        decoder.decode(b"", final=True)
        return True
    return False

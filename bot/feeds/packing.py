"""Gzip and Parquet, and any other table of values, as plain bytes within a stated size."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bot.decoding import FeedError
from bot.feeds.cells import as_text
from bot.feeds.sources import MAX_FILE_BYTES, MEGABYTE, too_large

_PARQUET_BATCH = 2000
_SHORTEST_ROW = 10  # Bytes.


def unpacked(data: bytes) -> bytes:
    data = _unzipped(data) if data.startswith(b"\x1f\x8b") else data
    return _from_parquet(data) if data.startswith(b"PAR1") else data


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", errors="replace", newline="")
    writer = csv.writer(stream)
    size = writer.writerow(header)
    for row in rows:
        size += writer.writerow(map(as_text, row))
        if size > MAX_FILE_BYTES:
            raise FeedError(too_large(MAX_FILE_BYTES))
    return stream.detach().getvalue()


def _unzipped(data: bytes) -> bytes:
    """It is measured first, a megabyte at a time, so one that is too large is never held."""
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while stream.read(MEGABYTE):
                if stream.tell() > MAX_FILE_BYTES:
                    raise FeedError(too_large(MAX_FILE_BYTES).replace("It is", "Unzipped, it is"))
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        raise FeedError("It is a gzip file that is damaged or cut short.") from None


def _from_parquet(data: bytes) -> bytes:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise FeedError('It is a Parquet file, which needs: pip install ".[parquet]"') from None

    def values(column: Any) -> Any:
        if pyarrow.types.is_timestamp(column.type):  # Python has no nanoseconds.
            column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
        return column.to_pylist()

    def rows(file: Any) -> Iterator[Sequence[Any]]:
        for batch in file.iter_batches(_PARQUET_BATCH):
            yield from zip(*map(values, batch.columns), strict=True)

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        about = file.metadata
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        if max(size, about.num_rows * _SHORTEST_ROW) > MAX_FILE_BYTES:
            raise FeedError(too_large(MAX_FILE_BYTES))
        return as_csv(file.schema_arrow.names, rows(file))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise FeedError("It is a Parquet file that is damaged or cut short.") from None

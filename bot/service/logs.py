"""One JSON object a line on standard error, with every secret struck out."""

import json
import logging
import re
from collections.abc import Sequence
from datetime import UTC, datetime

_EXTRAS = ("run_id", "zone", "pick")
# Slack's tokens, socket tickets and response URLs, and passwords in any URL.
_SECRET_SHAPES = (
    r"x(?:ox[a-z]|app)-[\w-]+|wss?://[^\s\"']+|https://hooks\.slack[^\s\"']+|(?<=://)[^/\s@]+@"
)


class JsonLines(logging.Formatter):
    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__()
        known = [re.escape(secret) for secret in sorted(secrets, key=len, reverse=True)]
        self._secret = re.compile("|".join([*known, _SECRET_SHAPES]))

    def format(self, record: logging.LogRecord) -> str:
        fields = {"message": record.getMessage()}
        if record.exc_info:
            fields["trace"] = self.formatException(record.exc_info)
        return json.dumps(
            {
                "time": datetime.fromtimestamp(record.created, UTC).isoformat(
                    timespec="milliseconds"
                ),
                "level": record.levelname.lower(),
                "logger": record.name,
                **{key: self._secret.sub("[hidden]", text) for key, text in fields.items()},
                **{key: getattr(record, key) for key in _EXTRAS if hasattr(record, key)},
            }
        )


def configure_logging(secrets: Sequence[str], level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(secrets))
    # Libraries log whole URLs and request bodies at INFO.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level)

"""What a person is told when their request hits a fault."""

import logging

from storage.database import StorageError
from storage.rows import new_id

log = logging.getLogger(__name__)


def apology(error: Exception) -> str:
    if isinstance(error, StorageError):
        log.error("%s", error)
        return "Nothing was saved: my database cannot be written. Tell whoever runs zonebot."
    reference = new_id()[:8]
    log.error("Unexpected failure.", exc_info=error, extra={"run_id": reference})
    return f"Something broke on my side, and nothing was changed (log reference {reference})."

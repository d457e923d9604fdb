"""The append-only record of who did what, when, and on which numbers."""

from typing import Any

from agent.decision import Decision
from agent.policy.evaluate import Evaluation
from bot.desk import Desk
from storage.records import AuditEntry
from storage.table import new_id

BOT = "zonebot"


def record(
    desk: Desk,
    event: str,
    zone: str,
    actor: str | None = None,
    *,
    row: Evaluation | None = None,
    decision: Decision | None = None,
    detail: str = "",
) -> None:
    numbers: dict[str, Any] = {}
    if snapshot := decision.snapshot if decision else desk.store.snapshots.latest(zone):
        numbers = snapshot.model_dump(mode="json", exclude={"zone"})
    if decision:
        numbers |= decision.flags.model_dump() | {"expected_requests": decision.imbalance.requests}
    if row:
        numbers["projected_profit"] = row.profit
    policy, level = (row.policy, row.level) if row else (None, None)
    desk.store.audit.add(
        AuditEntry(
            new_id(), desk.clock(), event, zone, actor or BOT, policy, level, detail, numbers
        )
    )

"""What falls due by the clock."""

from bot.decisions import approvals
from bot.decisions.follow_up import report_outcomes
from bot.desk import Desk, Priority


def keep_time(desk: Desk) -> None:
    """Runs every second, whether or not polls are on."""
    with desk.work(Priority.NOTE):
        approvals.settle_overdue(desk)
        report_outcomes(desk)

"""The entry point, and the only module that knows both the bot and its sandbox."""

import io
import os
import sys

from bot.cli.app import app
from bot.sandbox.command import demo

app.command()(demo)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="zonebot")
    except BrokenPipeError:  # As in `zonebot zones | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        from agent.errors import ZonebotError

        if not isinstance(error, ZonebotError):
            raise
        sys.exit(f"zonebot: {error}")


if __name__ == "__main__":
    main()

"""Every command."""

import typer

from bot.cli import data, deciding, foreseeing, measuring, operating, training

app = typer.Typer(
    help="Turns ride-share operators' notes in Slack into decisions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich help would double the start-up time.
    pretty_exceptions_enable=False,  # Its tracebacks show local variables, tokens among them.
)

app.command()(operating.run)
app.command()(deciding.decide)
app.command()(deciding.read)
app.command()(foreseeing.forecast)
app.command()(foreseeing.effects)
app.command()(data.ingest)
app.command()(data.zones)
app.command()(data.report)
app.command()(data.export)
app.command("eval")(measuring.evaluate)
app.command()(training.train)
app.command()(measuring.replay)
app.command()(operating.doctor)
app.command()(operating.backup)

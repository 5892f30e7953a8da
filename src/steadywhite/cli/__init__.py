"""The command line. Each command parses, calls the library and prints; none imports it before it runs."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from steadywhite.cli.correct import correct
from steadywhite.cli.demo import demo
from steadywhite.cli.estimate import estimate
from steadywhite.cli.evaluate import evaluate
from steadywhite.cli.evaluate_stages import evaluate_stages
from steadywhite.cli.help import GroupedCommand
from steadywhite.cli.methods import methods
from steadywhite.cli.plugins import with_plugins
from steadywhite.cli.score import score
from steadywhite.cli.stages import stages
from steadywhite.cli.terminal import reporting_errors
from steadywhite.cli.train import train
from steadywhite.version import __version__

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"steadywhite {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find the colour of the light in photos, RAW files and video, and remove it."""


COMMANDS: list[Callable[..., None]] = [
    correct,
    estimate,
    evaluate,
    score,
    stages,
    evaluate_stages,
    train,
    methods,
    demo,
]
for _command in COMMANDS:
    app.command(_command.__name__.replace("_", "-"), cls=GroupedCommand)(
        reporting_errors(with_plugins(_command))
    )


def main() -> None:
    # Start-up makes many objects and no garbage. Looking for some would only delay it.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results hold file names, which may be any bytes.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    # Typer prepares the options of every command that it has, which takes longer than a photo does.
    named = [one for one in app.registered_commands if [one.name] == sys.argv[1:2]]
    app.registered_commands = named or app.registered_commands
    app(prog_name="steadywhite")

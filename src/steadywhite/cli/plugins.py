"""--plugin, for every command that takes a method."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from steadywhite.cli.options import FINDING

Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE.py",
        help="Run this file, and use its functions as methods by name.",
        rich_help_panel=FINDING,
    ),
]


def load_plugins(files: list[Path] | None) -> list[str]:
    """The names of the methods in the files."""
    if not files:
        return []
    from steadywhite.estimators.plugins import load_plugin

    return [name for file in files for name in load_plugin(file)]


def with_plugins(command: Callable[..., None]) -> Callable[..., None]:
    """Add the option to a command that has --method, unless it has the option already."""
    signature = inspect.signature(command)
    method = signature.parameters.get("method")
    if method is None or method.default is method.empty or "plugin" in signature.parameters:
        return command

    @wraps(command)
    def run(*, plugin: list[Path] | None = None, **options: Any) -> None:
        load_plugins(plugin)
        command(**options)

    option = inspect.Parameter("plugin", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Plugins)
    vars(run)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), option])
    run.__annotations__ = {**command.__annotations__, "plugin": Plugins}
    return run

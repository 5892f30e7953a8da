"""Tell the user what became of each input."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import typer

from steadywhite.cli.terminal import tell, tell_notices

if TYPE_CHECKING:
    from steadywhite.pipeline.result import Light, Result


class Tally:
    """Prints errors and notices as results pass through it."""

    def __init__(self) -> None:
        self.failed = 0

    def successes(self, results: "Iterable[Result[Light]]") -> "Iterator[Result[Light]]":
        for result in results:
            for notice in result.notices:
                tell("notice", f"{result.source}: {notice}")
            if result.error is None:
                yield result
            else:
                self.failed += 1
                tell("error", result.error)

    def close(self, counts: str) -> None:
        """The last line of a batch."""
        tell_notices()
        tell("done", counts)

    def exit(self) -> None:
        if self.failed:
            raise typer.Exit(1)

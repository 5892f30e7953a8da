"""What leaderboard.py and paper_ranking.py share: their options, and the way of their tables into a page."""

import argparse
import re
import sys
import warnings
from pathlib import Path

import steadywhite as sw

DOCS = Path(__file__).parents[1] / "docs"


def arguments(description, *folders):
    warnings.simplefilter("ignore", sw.Notice)
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    for folder in folders:
        parser.add_argument(folder, type=Path)
    parser.add_argument("--cache", type=Path, default=False, help="a folder of estimates to reuse and add to")
    parser.add_argument("--workers", type=int, help="processes; 0 works in this one")
    parser.add_argument("--write", action="store_true", help="put the tables into the page")
    return parser


def summary(evaluation):
    """A table that lacks an image, or holds a failure, is not for publishing."""
    if problems := evaluation.problems:
        sys.exit(f"{len(problems)} problems; the first: {problems[0]}")
    return evaluation.summary


def markdown(header, *rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def show(page, tables, write):
    """Print the tables. With `write` they also replace those of the page, in order."""
    print("\n".join(tables))
    if write:
        prose = re.split(r"(?m)(?:^\|.*\n)+", (DOCS / page).read_text(encoding="utf-8"))
        (DOCS / page).write_text(
            "".join(map("".join, zip(prose, [*tables, ""], strict=True))), encoding="utf-8"
        )

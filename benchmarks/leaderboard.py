"""Print the tables of docs/leaderboard.md: the methods on the thumbnails and on the clips.

    python benchmarks/leaderboard.py THUMBNAILS CLIPS [METHOD...]

THUMBNAILS holds the folders gehler-shi, nus and intel-tau, each with a ground_truth.csv. CLIPS holds videos.
"""

import math
import sys
import warnings
from pathlib import Path

from timing import print_header, print_row

import steadywhite as sw
from steadywhite.estimators.registry import METHODS

SETS = ("gehler-shi", "nus", "intel-tau")
# These files do not record the camera's own balance. The other two take a quarter of an hour each.
NAMES = [name for name in METHODS if name not in ("as-shot", "indoor-outdoor", "stages")]
CLIP_SIDE = 360


def cell(row, *columns):
    """A star marks a model that was trained on the data set."""
    if math.isnan(row[columns[0]]):
        return "-"
    return " / ".join(f"{row[column]:.2f}" for column in columns) + "\\*" * row["trained_on_test_set"]


def thumbnails(folder, methods):
    """Windows are 25 times the work, so only Gehler-Shi gets them."""
    runs = [sw.evaluate(Path(folder, name), methods, windows=name == SETS[0]) for name in SETS]
    print_header("Method", "Gehler-Shi", "NUS", "INTEL-TAU", "Reproduction", "Worst 25%", "Spatial STD", "ms")
    by_method = zip(*(run.summary for run in runs), strict=True)
    for rows in sorted(by_method, key=lambda rows: rows[0]["recovery"]):
        errors = [cell(row, "recovery_mean", "recovery_median") for row in rows]
        more = [
            cell(rows[0], name)
            for name in ("reproduction", "recovery_worst25", "spatial_std", "milliseconds")
        ]
        print_row(f"`{rows[0]['method']}`", *errors, *more)
    return [problem for run in runs for problem in run.problems]


def clips(folder, methods):
    evaluation = sw.evaluate(folder, methods, max_side=CLIP_SIDE, window_step=100)
    print_header("Method", "MIC", "STD", "MIC, tracked", "STD, tracked", "Spatial STD", "ms")
    columns = ("mic", "std", "tracked_mic", "tracked_std", "spatial_std", "milliseconds")
    for row in sorted(evaluation.summary, key=lambda row: (row["method"] == "none", row["std"])):
        print_row(f"`{row['method']}`", *(cell(row, column) for column in columns))
    (scores,) = evaluation.datasets
    print(f"\n{len(scores.frames):,} frames in {len(scores.shots)} shots.")
    return evaluation.problems


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", sw.Notice)
    names = sys.argv[3:] or NAMES
    problems = thumbnails(sys.argv[1], names) + clips(sys.argv[2], names)
    sys.exit(f"{len(problems)} problems; the first: {problems[0]}" if problems else 0)

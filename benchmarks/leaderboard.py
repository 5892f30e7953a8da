"""The tables of docs/leaderboard.md: the methods on the thumbnails and on the clips.

THUMBNAILS holds the folders gehler-shi, nus and intel-tau, each with a ground_truth.csv. CLIPS holds videos.
"""

from doc_tables import arguments, markdown, show, summary

import steadywhite as sw
from steadywhite.estimators.registry import METHODS

SETS = ("gehler-shi", "nus", "intel-tau")
# These files do not record the camera's own balance. The other two take a quarter of an hour each.
NAMES = [name for name in METHODS if name not in ("as-shot", "indoor-outdoor", "stages")]
CLIP_SIDE = 360


def cell(row, *columns):
    """A star marks a model that was trained on the data set."""
    return " / ".join(f"{row[column]:.2f}" for column in columns) + "\\*" * row["trained_on_test_set"]


def thumbnails(folder, methods, **options):
    """Windows are 25 times the work, so only Gehler-Shi gets them."""
    runs = [summary(sw.evaluate(folder / name, methods, windows=name == SETS[0], **options)) for name in SETS]
    more = ("reproduction", "recovery_worst25", "spatial_std", "milliseconds")
    lines = [
        [
            f"`{rows[0]['method']}`",
            *(cell(row, "recovery_mean", "recovery_median") for row in rows),
            *(cell(rows[0], name) for name in more),
        ]
        for rows in sorted(zip(*runs, strict=True), key=lambda rows: rows[0]["recovery"])
    ]
    return markdown(
        ("Method", "Gehler-Shi", "NUS", "INTEL-TAU", "Reproduction", "Worst 25%", "Spatial STD", "ms"), *lines
    )


def clips(folder, methods, **options):
    evaluation = sw.evaluate(folder, methods, max_side=CLIP_SIDE, window_step=100, **options)
    (scores,) = evaluation.datasets
    print(f"The clips have {len(scores.frames):,} frames in {len(scores.shots)} shots.\n")
    columns = ("mic", "std", "tracked_mic", "tracked_std", "spatial_std", "milliseconds")
    rows = sorted(summary(evaluation), key=lambda row: (row["method"] == "none", row["std"]))
    lines = [[f"`{row['method']}`", *(cell(row, column) for column in columns)] for row in rows]
    return markdown(("Method", "MIC", "STD", "MIC, tracked", "STD, tracked", "Spatial STD", "ms"), *lines)


if __name__ == "__main__":
    parser = arguments(__doc__, "thumbnails", "clips")
    parser.add_argument("methods", nargs="*", default=NAMES)
    given = parser.parse_args()
    options = {"methods": given.methods, "cache": given.cache, "workers": given.workers}
    show(
        "leaderboard.md",
        [thumbnails(given.thumbnails, **options), clips(given.clips, **options)],
        given.write,
    )

"""Print the tables of docs/paper-ranking.md: our ranks beside Table 5 of Buzzelli and Erba 2021.

    python benchmarks/paper_ranking.py GEHLER_SHI CLIPS [CACHE]

GEHLER_SHI gives the errors, CLIPS (a folder of videos) the temporal stability, and both the spatial.
"""

import sys
import warnings

from scipy.stats import spearmanr
from timing import print_header, print_row

import steadywhite as sw
from steadywhite.evaluation.metrics.ranking import borda, criterion_values

CRITERIA = ("temporal", "spatial", "error")
# The temporal, spatial, error and global rank.
TABLE_5 = {
    "gray-world": (5, 2, 9, 6),
    "white-patch": (10, 7, 11, 9),
    "shades-of-gray": (7, 2, 4, 3),
    "general-gray-world": (9, 9, 10, 9),
    "gray-edge-1": (6, 6, 7, 7),
    "gray-edge-2": (1, 1, 3, 1),
    "pca": (8, 5, 6, 7),
    "grayness-index": (11, 10, 8, 11),
    "quasi-unsupervised": (4, 8, 2, 4),
    "fc4": (3, 11, 1, 5),
    "siie": (2, 4, 5, 2),
}
METHODS = [*TABLE_5, "ffcc", "auto"]


def standings(summary, methods):
    return borda(criterion_values([row for row in summary if row["method"] in methods]))


def all_methods(summary):
    print_header("Method", "Temporal", "Spatial", "Error", "Global")
    for standing in standings(summary, METHODS):
        cells = (f"{standing.ranks[name]} ({standing.values[name]:.2f})" for name in CRITERIA)
        print_row(f"`{standing.method}`", *cells, standing.rank)


def beside_the_paper(summary):
    ours = {s.method: (*(s.ranks[name] for name in CRITERIA), s.rank) for s in standings(summary, TABLE_5)}
    print_header("Ours / paper", "Temporal", "Spatial", "Error", "Global")
    for method, ranks in ours.items():
        print_row(f"`{method}`", *(f"{a} / {b}" for a, b in zip(ranks, TABLE_5[method], strict=True)))
    columns = (zip(*(table[method] for method in ours), strict=True) for table in (ours, TABLE_5))
    print_row("Rank correlation", *(f"{spearmanr(a, b)[0]:.2f}" for a, b in zip(*columns, strict=True)))


def measured(gehler_shi, videos, methods, cache=False, workers=None):
    options = {"preset": "paper", "track": False, "cache": cache, "workers": workers}
    photos = sw.evaluate(gehler_shi, methods, **options)
    clips = sw.evaluate(videos, methods, max_side=360, window_step=50, **options)
    if problems := photos.problems + clips.problems:
        sys.exit("\n".join(map(str, problems)))
    return photos.summary + clips.summary


if __name__ == "__main__":
    warnings.simplefilter("ignore", sw.Notice)
    summary = measured(sys.argv[1], sys.argv[2], METHODS, *sys.argv[3:4])
    all_methods(summary)
    beside_the_paper(summary)

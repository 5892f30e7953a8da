"""The tables of docs/paper-ranking.md: our ranks beside Table 5 of Buzzelli and Erba 2021.

GEHLER_SHI gives the errors, CLIPS (a folder of videos) the temporal stability, and both the spatial.
"""

from doc_tables import arguments, markdown, show, summary
from scipy.stats import spearmanr

import steadywhite as sw
from steadywhite.evaluation.metrics.ranking import borda, criterion_values

CRITERIA = ("temporal", "spatial", "error")
TITLES = ("Temporal", "Spatial", "Error", "Global")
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


def standings(rows, methods):
    return borda(criterion_values([row for row in rows if row["method"] in methods]))


def all_methods(rows):
    lines = [
        [f"`{one.method}`", *(f"{one.ranks[name]} ({one.values[name]:.2f})" for name in CRITERIA), one.rank]
        for one in standings(rows, METHODS)
    ]
    return markdown(("Method", *TITLES), *lines)


def beside_the_paper(rows):
    ours = {s.method: (*(s.ranks[name] for name in CRITERIA), s.rank) for s in standings(rows, TABLE_5)}
    lines = [[f"`{m}`", *(f"{a} / {b}" for a, b in zip(ours[m], TABLE_5[m], strict=True))] for m in ours]
    columns = (zip(*(table[method] for method in ours), strict=True) for table in (ours, TABLE_5))
    correlations = (f"{spearmanr(a, b)[0]:.2f}" for a, b in zip(*columns, strict=True))
    return markdown(("Ours / paper", *TITLES), *lines, ["Rank correlation", *correlations])


if __name__ == "__main__":
    given = arguments(__doc__, "gehler_shi", "clips").parse_args()
    options = {"preset": "paper", "track": False, "cache": given.cache, "workers": given.workers}
    rows = summary(sw.evaluate(given.gehler_shi, METHODS, **options))
    rows += summary(sw.evaluate(given.clips, METHODS, max_side=360, window_step=50, **options))
    show("paper-ranking.md", [all_methods(rows), beside_the_paper(rows)], given.write)

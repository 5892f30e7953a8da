import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadywhite import UsageError
from steadywhite.evaluation.metrics.ranking import borda, criterion_values, pareto_front

# Buzzelli and Erba 2021. Tables 1 and 2: MIC, STD, recovery, reproduction. Tables 3 and 4: the last three.
TABLES_1_TO_4 = """
GW   3.38 2.76 6.79 7.06  2.70 3.20 5.32 7.08  0.49 7.09 7.62  0.24 5.65 7.46
WP   2.81 1.55 5.76 6.01  6.31 5.07 6.98 8.26  0.34 6.83 7.08  0.55 6.70 7.99
SoG  3.14 2.57 5.88 6.06  4.10 3.49 5.31 6.95  0.44 6.17 6.49  0.31 5.52 7.18
GGW  3.82 3.01 6.31 6.52  4.37 4.01 5.92 7.61  0.60 6.82 7.19  0.40 6.07 7.77
GE1  2.78 2.35 5.66 5.89  3.58 3.40 5.52 7.30  0.45 6.05 6.44  0.38 5.88 7.72
GE2  1.80 1.39 5.41 5.74  3.40 3.01 4.79 6.10  0.28 5.74 6.16  0.29 5.03 6.38
PCA  3.66 2.74 5.75 6.04  4.01 3.33 5.16 7.12  0.49 6.40 6.85  0.30 5.40 7.39
GI   7.81 4.95 7.65 8.03  4.11 3.50 4.63 6.30  0.96 7.02 7.61  0.40 4.87 6.55
QU   2.89 2.15 5.40 5.63  3.26 2.95 4.28 5.87  0.55 6.45 6.73  0.40 4.45 6.04
FC4  3.35 1.97 4.63 4.97  3.08 2.64 4.21 5.75  1.12 5.67 6.02  0.43 3.84 5.33
SIIE 2.32 2.30 6.31 6.65  2.54 2.52 4.49 6.06  0.49 7.53 7.92  0.29 4.55 6.10
"""
# The temporal, spatial and error values, their ranks, and the global rank.
TABLE_5 = """
GW   3.01 0.37 6.76   5  2  9   6
WP   3.94 0.44 6.95  10  7 11   9
SoG  3.33 0.37 6.19   7  2  4   3
GGW  3.80 0.50 6.78   9  9 10   9
GE1  3.03 0.42 6.31   6  6  7   7
GE2  2.40 0.28 5.67   1  1  3   1
PCA  3.44 0.40 6.26   8  5  6   7
GI   5.09 0.68 6.58  11 10  8  11
QU   2.81 0.47 5.61   4  8  2   4
FC4  2.76 0.77 5.05   3 11  1   5
SIIE 2.42 0.39 6.20   2  4  5   2
"""
CRITERIA = ("temporal", "spatial", "error")
COLUMNS = (
    "mic",
    "std",
    "recovery",
    "reproduction",
    "spatial_std",
    "spatial_recovery",
    "spatial_reproduction",
)


def rows(table):
    return {name: list(map(float, cells)) for name, *cells in map(str.split, table.strip().splitlines())}


def printed_values():
    return {name: {m: row[place] for m, row in rows(TABLE_5).items()} for place, name in enumerate(CRITERIA)}


def test_the_values_of_table_5_follow_from_tables_1_to_4():
    summary = [
        {"method": method, **dict(zip(COLUMNS, cells, strict=True))}
        for method, row in rows(TABLES_1_TO_4).items()
        for cells in (row[:4] + row[8:11], row[4:8] + row[11:])
    ]
    values = criterion_values(summary)
    for criterion, printed in printed_values().items():
        assert values[criterion] == pytest.approx(printed, abs=0.01)


def test_the_ranks_of_table_5_follow_from_its_values():
    found = {s.method: [*s.ranks.values(), s.rank] for s in borda(printed_values())}
    assert found == {method: row[3:] for method, row in rows(TABLE_5).items()}


def test_weights_change_the_winner():
    assert borda(printed_values(), {"error": 10})[0].method == "FC4"
    with pytest.raises(UsageError, match="Did you mean 'error'"):
        borda(printed_values(), {"errors": 10})


def test_a_method_gains_nothing_by_missing_the_hard_data_set():
    summary = [{"method": m, "recovery": e} for m, e in (("a", 2), ("a", 9), ("b", 3), ("b", np.nan))]
    assert [standing.method for standing in borda(criterion_values(summary))] == ["a"]


@given(
    st.dictionaries(st.text("abc", min_size=1), st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1)
)
def test_the_front_beats_all_others_and_none_of_its_own(points):
    front = pareto_front(points)
    for name, (x, y) in points.items():
        beaten = any(a <= x and b <= y and (a, b) != (x, y) for a, b in map(points.get, front))
        assert beaten == (name not in front)

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.arc import arc_to_rgb
from steadywhite.evaluation.metrics.sequences import divide

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
# Sequence, frame, and the estimate's angle from grey, which is the truth.
TRACK = [("a", 1, 0), ("a", 2, 2), ("a", 3, 0), ("a", 4, 2), ("b", 1, 4), ("b", 2, 10)]


def scored(tmp_path, columns="sequence,frame,method,r,g,b,true_r,true_g,true_b", track=TRACK, **options):
    lines = [columns]
    for sequence, frame, angle in track:
        cells = {
            "sequence": sequence,
            "file": sequence,
            "dataset": sequence,
            "frame": frame,
            "method": "mine",
        }
        cells |= dict(zip("rgb", arc_to_rgb([angle, 0]), strict=True))
        lines.append(",".join(str(cells.get(column, 1)) for column in columns.split(",")))
    (tmp_path / "estimates.csv").write_text("\n".join(lines))
    return sw.score(tmp_path / "estimates.csv", **options)


def figures(evaluation):
    return pytest.approx([evaluation.summary[0][name] for name in ("mic", "std", "recovery")], nan_ok=True)


def test_means_are_within_and_then_across_sequences_in_any_row_order(tmp_path):
    assert figures(scored(tmp_path)) == [4, 2, 4]
    assert figures(scored(tmp_path, track=[TRACK[i] for i in (2, 5, 0, 3, 4, 1)])) == [4, 2, 4]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("sequence,frame,method,r,g,b", [4, 2, np.nan]),
        ("sequence,method,r,g,b,true_r,true_g,true_b", [4, 2, 4]),
        ("frame,method,r,g,b,true_r,true_g,true_b", [4, 2, 4]),
        ("file,frame,r,g,b", [4, 2, np.nan]),
        ("method,r,g,b,true_r,true_g,true_b", [np.nan, np.nan, 3]),
        ("r,g,b", [6, np.std([0, 2, 0, 2, 4, 10]), np.nan]),
    ],
)
def test_sequence_frame_and_truth_are_each_optional(tmp_path, columns, expected):
    assert figures(scored(tmp_path, columns)) == expected


def test_each_data_set_of_a_table_is_scored_apart(tmp_path):
    summary = scored(tmp_path, "dataset,frame,r,g,b").summary
    assert {row["dataset"]: row["mic"] for row in summary} == pytest.approx({"a": 2, "b": 6})


def test_a_repeated_frame_is_named(tmp_path):
    (problem,) = scored(tmp_path, track=[*TRACK, ("a", 2, 30)]).problems
    assert "line 8: the same method and frame as on line 3" in str(problem)


@pytest.mark.parametrize(
    "second", ["", "b,two,,,,1,2,1,", "b,two,nan,nan,nan,1,2,1,", "b,two,1,2,1,1,2,1,TRUE"]
)
def test_a_missing_estimate_is_scored_as_no_correction(tmp_path, second):
    rows = [f"{file},{method},1,2,1,1,2,1," for file, method in (("a", "one"), ("b", "one"), ("a", "two"))]
    (tmp_path / "e.csv").write_text(
        "\n".join(["file,method,r,g,b,true_r,true_g,true_b,failed", *rows, second])
    )
    one, two = sw.score(tmp_path / "e.csv").summary
    assert (one["failed"], two["failed"]) == (0, 1)
    assert two["recovery"] == pytest.approx(recovery_error((1, 1, 1), (1, 2, 1)) / 2)


def test_another_truth_for_one_image_is_named(tmp_path):
    (tmp_path / "e.csv").write_text(
        "file,method,r,g,b,true_r,true_g,true_b\na,x,1,1,1,1,2,1\na,y,1,1,1,2,4,2\na,z,1,1,1,1,3,1"
    )
    (problem,) = sw.score(tmp_path / "e.csv").problems
    assert "line 4: the same frame as on line 2, but another true light" in str(problem)


def test_a_row_of_sums_is_named_and_left_out(tmp_path):
    evaluation = scored(tmp_path, track=[*TRACK, ("Total", 13, 18)])
    assert ["line 8: is a total" in str(problem) for problem in evaluation.problems] == [True]
    assert figures(evaluation) == [4, 2, 4]


def test_a_misspelt_column_is_refused(tmp_path):
    with pytest.raises(sw.FileError, match="'sequnce' meant to be 'sequence'"):
        scored(tmp_path, "sequnce,frame,r,g,b")


def test_what_the_first_release_stored_gives_its_figures(data):
    folder = data / "released/578368f/evaluation"
    stored = json.loads((folder / "results.json").read_text())["summary"]
    found = sw.score(folder / "images.csv", cuts=folder / "sequences.csv").summary
    for name in ("dataset", "method", "recovery", "reproduction", "mic", "std"):
        expected = [np.nan if row[name] is None else row[name] for row in stored]
        assert [row[name] for row in found] == pytest.approx(expected, abs=1e-4, nan_ok=True)


def test_a_list_of_cuts_splits_sequences(tmp_path):
    cuts = tmp_path / "cuts.csv"
    cuts.write_text("Sequence;Frame\na;3\n")
    assert [shot.name for shot in scored(tmp_path, cuts=cuts).datasets[0].shots] == ["a #1", "a #2", "b"]
    cuts.write_text("sequence,frame\nc,3\n")
    with pytest.raises(sw.FileError, match="line 2: no data set has 'c'"):
        scored(tmp_path, cuts=cuts)


def test_the_median_split_of_337_sequences_keeps_168():
    measures = np.random.default_rng(0).gamma(1, 1, (337, 2))
    division = divide(measures, "median")
    assert division.stable.sum() == 168
    assert division.instability[division.stable].max() < division.instability[~division.stable].min()
    assert (division.scores.mean(axis=0), division.scores.std(axis=0)) == (pytest.approx(0), pytest.approx(1))
    assert np.array_equal(
        divide(measures, (1.5, 0.8)).stable, (measures[:, 0] < 1.5) & (measures[:, 1] < 0.8)
    )


CELLS = st.sampled_from(["", "1", "2", "0", "-1", "0.5", "1e400", "nan", "a", '"', "1,5", "\x00", "=1"])


@given(rows=st.lists(st.lists(CELLS, min_size=5, max_size=10), max_size=6))
def test_any_table_gives_figures_or_a_clear_error(rows, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    lines = ["r,g,b,sequence,frame,method,true_r,true_g,true_b", "1,2,1,a,1,a", *map(",".join, rows)]
    path.write_text("\n".join(lines))
    try:
        assert sw.score(path).summary[0]["images"] >= 1
    except sw.FileError as error:
        assert str(path) in str(error)  # noqa: PT017


def test_gray_world_on_bcc(data):
    rows = {row["method"]: row for row in sw.score(data / "tracks/bcc_test_estimates.csv").summary}
    found = [rows["gray-world"][name] for name in ("mic", "std", "recovery", "reproduction")]
    assert found == pytest.approx([5.70, 3.26, 5.32, 7.08], abs=0.005)


def test_the_unstable_sequence_of_figure_3(data, tmp_path):
    (tmp_path / "cuts.csv").write_text("file\nCIC2002/01380.jpg\nCIC2002/01420.jpg\n")
    (scores,) = sw.score(data / "tracks/grayball_ground_truth.csv", cuts=tmp_path / "cuts.csv").datasets
    (shot,) = (shot for shot in scores.shots if scores.frames.files[shot.span.start] == "CIC2002/01380.jpg")
    lights = scores.methods["grayball_ground_truth"].lights[shot.span]
    assert recovery_error(*lights) == pytest.approx(8.812, abs=0.0005)

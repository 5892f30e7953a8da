from pathlib import Path

import pytest

from steadywhite.datasets.stage_labels import Label, Labels
from steadywhite.errors import FileError
from steadywhite.geometry.templates import Layout


def labels(tmp_path, text):
    (tmp_path / "stages.csv").write_text(text, encoding="utf-8")
    return Labels(tmp_path / "stages.csv")


@pytest.mark.parametrize(
    "text",
    [
        "file,stage,a,b,c,place\nday/1.png,box,4.5,6,,indoor\n",
        "\ufeffMy stages\n\nFile;Stage;A;B;Place\n;;;;\n.\\Day\\1.PNG; BOX ;4,5;6;Indoor\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    table = labels(tmp_path, text)
    assert table.of(Path("/data/day/1.png")) == Label(Layout("box", (4.5, 6)), True, True)
    assert table.of(Path("/data/night/1.png")) is None


def test_points_and_stage_may_be_left_out(tmp_path):
    table = labels(tmp_path, "file,stage,place\n1.png,corner,\n2.png,,outdoor\n")
    assert table.of_each([Path("1.png"), Path("2.png")]) == [
        Label(Layout("corner")),
        Label(None, indoor=False),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1.png,boks,,,", "line 2: unknown stage 'boks'"),
        ("1.png,box,5,,", "b must be a number"),
        ("1.png,box,320,240,", "tenths"),
        ("1.png,gnd,,,cellar", "indoor or outdoor"),
        ("1.png,gnd,,,\n1.PNG,box,,,", "already on line 2"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(FileError, match=cause):
        labels(tmp_path, f"file,stage,a,b,place\n{row}\n")


def test_accents_match_however_a_system_spells_them(tmp_path):
    assert labels(tmp_path, "file,stage\ncafe\u0301.jpg,box\n").of(Path("caf\xe9.jpg")).stage == "box"

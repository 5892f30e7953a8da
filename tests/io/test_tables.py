import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadywhite import FileError
from steadywhite.io.tables import read_table, write_table


def rows_of(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return list(read_table(tmp_path / "table.csv", ("name", "r", "g")))


@pytest.mark.parametrize(
    "text",
    [
        "name,r,g\nwalk,0.5,1\nwalk,2,3\n",
        "\ufeffsep=;\r\nMy lights;;\r\nName;R;G\r\nwalk;0,5;1\r\n;;\r\nWALK ;2;3,0\r\n",
        'g\tname\tr\r1\twalk\t5e-1\r\r3\t"Walk"\t+2\r',
        'name, r, g,\nwalk, "0,5", 1,\nname, r, g,\nwalk, 2, 3,',
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    found = [(row.label("name"), row.numbers("r", "g")) for row in rows_of(tmp_path, text)]
    assert found == [("walk", [0.5, 1]), ("walk", [2, 3])]


def test_a_label_that_became_a_float_is_the_same_label(tmp_path):
    assert [row.label("name") for row in rows_of(tmp_path, "name,r,g\n1.0\n1\n1.10")] == ["1", "1", "1.10"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name;r;g\na;769;1.043", "line 2: g is '1.043', far below the others: write 1043 or 1.0430"),
        ('name,r,g\na,"1,043",1', "write 1043 or 1.043"),
        ("name,r,g\na,0,5,1", "line 2: more cells"),
        ("name,r,g\na,nan,1", "r must be a number"),
        ("name,r\na,1", "missing: g"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        rows_of(tmp_path, text)[0].numbers("r", "g")


@given(name=st.text("=+-@' a,;\"é", min_size=1).map(str.strip))
def test_written_text_is_no_formula_and_reads_back(name, tmp_path_factory):
    write_table(file := io.StringIO(), ("name", "r", "g"), [(name, 1, 2)])
    assert not next(csv.reader(file.getvalue().splitlines()[1:]))[0].startswith(tuple("=+-@"))
    assert rows_of(tmp_path_factory.getbasetemp(), file.getvalue())[0].text("name") == name


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("sequnce", "sequence"), ("Kelvn", "kelvin"), ("tnit", "tint"), ("frane", "frame"), ("frames", "frame")],
)
def test_a_misspelt_column_is_refused_by_name(tmp_path, typed, meant):
    (path := tmp_path / "t.csv").write_text(f"file,r,{typed}\na,1,2\n")
    with pytest.raises(FileError, match=f"line 1: is the column '{typed.lower()}' meant to be '{meant}'"):
        list(read_table(path, ["file", ("r", "kelvin")], optional=["sequence", "tint", "frame"]))


def test_other_extra_columns_are_allowed(tmp_path):
    (path := tmp_path / "t.csv").write_text("file,files,folder,time,name,place,notes,x,\na\n")
    assert len(list(read_table(path, ["file"], optional=["fold", "tint", "frame", "space", "r"]))) == 1


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("ended", [True, False])
def test_a_table_past_the_limit_gives_no_row(tmp_path, monkeypatch, ending, ended):
    monkeypatch.setattr("steadywhite.io.tables.MAX_ROWS", 3)
    path = tmp_path / "t.csv"
    path.write_bytes((ending.join(["title", "r", *"123"]) + ending * ended).encode())
    assert len(list(read_table(path, ["r"]))) == 3
    path.write_bytes((ending.join(["title", "r", *"1234"]) + ending * ended).encode())
    with pytest.raises(FileError, match="limit of 3"):
        next(read_table(path, ["r"]))

import csv
import json
import re
import shutil
import subprocess

import pytest
from labelled import write_dataset

import steadywhite as sw
from steadywhite.evaluation.report.blocks import Chart, Noted, Section, Table
from steadywhite.evaluation.report.latex import latex_tables

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
MARKUP = "<img src=x onerror=document.title='run'>"
FORMULA = r"=1+1 $\frac{ 50%_&"
PROBE = """<script>
addEventListener("load", () => {
  const table = document.querySelector("table");
  const column = () => [...table.tBodies[0].rows].map(row => +row.cells[1].dataset.number);
  const click = () => { table.querySelectorAll("th button")[1].click(); return column(); };
  const found = {
    title: document.title, up: click(), down: click(), text: document.body.textContent,
    images: [...document.images].map(image => image.naturalWidth),
    fetched: performance.getEntriesByType("resource").length,
    overflow: document.documentElement.scrollWidth - innerWidth,
  };
  document.body.textContent = "FOUND" + encodeURIComponent(JSON.stringify(found)) + "END";
});
</script>"""


def seen_it(picture):
    return picture.linear.max(axis=(0, 1))


seen_it.trained_on = ("$set_1$",)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    names = [f"{MARKUP}.png", "=cmd().png", "-é x.png", *(f"{number}.png" for number in range(6))]
    dataset = write_dataset(root / "$set_1$", sequence_length=3, names=names)
    evaluation = sw.evaluate(dataset, {MARKUP: "gray-world", FORMULA: "pca", "seen": seen_it})
    chart = Chart("../mine", "My chart", lambda figure: figure.subplots().plot([1, 2]), (3, 2))
    extra = Section("My study", [Table("My table", ["Stage", "AP"], [["box", 0.5]]), chart])
    evaluation.save(root / "out", sections=[extra])
    return evaluation, root / "out"


def records(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_page_in_a_browser(saved, tmp_path):
    from urllib.parse import unquote

    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if browser is None:
        pytest.skip("Chromium is not on the PATH")
    (page := tmp_path / "alone.html").write_text((saved[1] / "report.html").read_text() + PROBE)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    command = [
        browser,
        *options,
        "--window-size=800,900",
        f"--user-data-dir={tmp_path}/profile",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(unquote(re.search(r"FOUND(%7B.*)END", dom)[1]))
    assert found["title"] == "Colour constancy on $set_1$"
    assert found["up"] == sorted(row["recovery"] for row in saved[0].summary) == found["down"][::-1]
    assert len(found["images"]) == 8 + 3 * 3
    assert all(found["images"])
    assert (found["fetched"], found["overflow"] <= 0) == (0, True)
    for words in (MARKUP, FORMULA, "seen was trained on the test set", "linear camera RGB", "My study"):
        assert words in found["text"]


def test_figures_are_pdf_and_stay_in_their_folder(saved):
    figures = {path.stem: path.read_bytes()[:4] for path in (saved[1] / "figures").iterdir()}
    names = [
        f"set-1-{name}" for name in ("arc", "costs", "temporal", "track", "lengths", "examples", "spatial")
    ]
    assert figures == dict.fromkeys([*names, "mine"], b"%PDF")


def test_text_stays_text_in_csv_and_latex(saved):
    evaluation, folder = saved
    summary = records(folder / "summary.csv")
    assert [row["method"] for row in summary] == [MARKUP, f"'{FORMULA}", "seen", "none"]
    assert float(summary[0]["recovery"]) == pytest.approx(evaluation.summary[0]["recovery"], abs=1e-4)
    assert records(folder / "images.csv")[1]["file"] == "'=cmd().png"
    assert r"=1+1 \$\textbackslash{}frac\{ 50\%\_\&" in (folder / "tables.tex").read_text()


def test_the_latex_compiles_and_awkward_names_stay_text(saved, tmp_path):
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is not on the PATH")
    names = [
        r"\input{absent}",
        "[1ex]",
        "*",
        "a--b",
        "!`",
        "x^2_~#&%$}",
        '"q"',
        "é ß ą ð 北京 λ 😀",
        "a\n\nb",
        "^^5cerror",
    ]
    awkward = Table("\n\n".join(names), names[:3], [[name, Noted(-1.0, name), 2] for name in names * 8])
    tables = (saved[1] / "tables.tex").read_text() + latex_tables([(FORMULA, awkward)])
    head = r"\documentclass{article}\usepackage{booktabs}\textwidth=17cm\begin{document}"
    # Each page is spelt out in the log, letter by letter.
    shown = r"\showoutput\showboxdepth=99\showboxbreadth=9999\tracingonline=0 "
    (tmp_path / "paper.tex").write_text(f"{head}{shown}\n{tables}\\end{{document}}", encoding="utf-8")
    command = [
        "pdflatex",
        "-no-shell-escape",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-draftmode",
        "paper",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout[-1500:]
    log = (tmp_path / "paper.log").read_text(encoding="latin-1")
    assert not re.search("Float too large|Overfull|Missing character", log)
    letters = "".join(re.findall(r"^\.+\\[A-Z1]+/\S+ (.)$", log, re.MULTILINE))
    assert all(text in letters for text in ("absent", "[1ex]", "a--b", "[U+5317]", "5cerror", "50%"))


def test_the_json_is_versioned_and_holds_the_intervals(saved):
    results = json.loads((saved[1] / "results.json").read_text())
    low, high = results["datasets"][0]["intervals"]["seen"]["recovery"]["mean"]
    assert (results["version"], low <= results["summary"][2]["recovery_mean"] <= high) == (2, True)


def test_the_exported_images_and_division_can_be_read_back(saved):
    evaluation, folder = saved
    again = sw.score(folder / "images.csv", cuts=folder / "sequences.csv")
    for name in ("method", "mic", "std", "recovery"):
        assert [r[name] for r in again.summary] == pytest.approx(
            [r[name] for r in evaluation.summary], abs=1e-4
        )
    assert [row["stable"] for row in records(folder / "sequences.csv")] == ["True", "False", "False"]


def test_nothing_is_replaced_unasked_and_a_failure_leaves_nothing(saved, tmp_path):
    evaluation, folder = saved
    with pytest.raises(sw.FileError, match="--overwrite"):
        evaluation.save(folder)
    (tmp_path / "figures").mkdir()
    (mine := tmp_path / "figures/set-1-costs.pdf").write_text("mine")
    with pytest.raises(sw.FileError, match="--overwrite"):
        evaluation.save(tmp_path)
    assert [(path, path.read_text()) for path in tmp_path.rglob("*") if path.is_file()] == [(mine, "mine")]

"""Sections as one self-contained HTML page, with their tables as LaTeX and their charts as PDF."""

import base64
import io
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure
from PIL import Image

from steadywhite.arrays import Array
from steadywhite.datasets.detect import unused_name
from steadywhite.evaluation.report.blocks import Chart, Section, Table
from steadywhite.evaluation.report.files import FIGURES, LATEX, REPORT
from steadywhite.evaluation.report.latex import latex_tables
from steadywhite.version import __version__

_STYLE = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "steadywhite",
    "text.parse_math": False,
    "text.usetex": False,
}
# Matplotlib's settings are global.
_drawing = threading.Lock()


def write_sections(output: Callable[[str], Path], title: str, sections: Sequence[Section]) -> None:
    report, taken = output(REPORT), set[str]()

    def chart_address(chart: Chart) -> str:
        name = unused_name(re.sub(r"[^a-z0-9+]+", "-", chart.name.lower()).strip("-")[-100:], taken)
        taken.add(name)
        return _data_address("image/svg+xml", _drawn(chart, output(f"{FIGURES}/{name}.pdf")))

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    page = template.render(
        title=title,
        sections=sections,
        version=__version__,
        kind=lambda block: type(block).__name__,
        chart_address=chart_address,
        picture_address=_picture_address,
    )
    report.write_text(page, encoding="utf-8", errors="replace")
    tables = [(s.title, block) for s in sections for block in s.blocks if isinstance(block, Table)]
    output(LATEX).write_text(latex_tables(tables), encoding="utf-8", errors="replace")


def _drawn(chart: Chart, pdf: Path) -> bytes:
    """The chart as SVG, once it is saved as PDF."""
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure, svg = Figure(chart.size, dpi=150, layout="constrained"), io.BytesIO()
        chart.draw(figure)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.set_layout_engine(None if figure.get_layout_engine() is None else "none")
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return svg.getvalue()


def _picture_address(pixels: Array) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(pixels).save(jpeg, "JPEG", quality=85)
    return _data_address("image/jpeg", jpeg.getvalue())


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

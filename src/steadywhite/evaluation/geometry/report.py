"""A study as a section of the benchmark's report."""

from collections.abc import Sequence
from pathlib import Path

from steadywhite.evaluation.geometry import figures
from steadywhite.evaluation.geometry.study import Study
from steadywhite.evaluation.geometry.tables import COLUMNS, records, tables
from steadywhite.evaluation.report.blocks import Alert, Block, Facts, Section
from steadywhite.evaluation.report.files import outputs_in
from steadywhite.evaluation.report.page import write_sections
from steadywhite.io.atomic import refuse_existing
from steadywhite.io.tables import write_table

NUMBERS = "stage_tables.csv"
_PROBLEMS_SHOWN = 20


def section(study: Study, *, pictures: bool = True) -> Section:
    """For `Evaluation.save(sections=...)` too. Without `pictures`, none of the data set's is shown."""
    facts = {**study.dataset.facts, "Images": str(len(study.observations))}
    facts["Working size"] = "at most 360 pixels, with each sigma in proportion"
    blocks: list[Block] = [Facts(facts), *map(Alert, study.problems[:_PROBLEMS_SHOWN])]
    if study.classifier_has_seen_it:
        blocks.append(
            Alert("The classifier learned from these images: only cross-validated columns are fair.")
        )
    if not study.labelled:
        blocks.append(
            "No stages are given, so Table 1, Figure 4 and the rows with given stages are left out."
        )
    elif unlabelled := len(study.observations) - len(study.labelled):
        blocks.append(f"{unlabelled} images have no given stage; the predicted one stands in for it.")
    if not study.measured:
        blocks.append("No lights are given, so Tables 2 and 3 and Figures 5 and 7 are left out.")
    blocks += tables(study).values()
    wanted = (
        (figures.masks_figure, pictures),
        (figures.mistakes_figure, pictures and study.labelled),
        (figures.stage_errors_figure, study.measured),
        (figures.segments_figure, pictures),
        (figures.corrections_figure, pictures and study.measured),
    )
    return Section(
        f"Scene geometry: {study.dataset.name}", blocks + [draw(study) for draw, on in wanted if on]
    )


def write_studies(studies: Sequence[Study], folder: Path, *, pictures: bool, overwrite: bool) -> None:
    refuse_existing(folder / NUMBERS, overwrite)
    with outputs_in(folder, overwrite) as output:
        sections = [section(study, pictures=pictures) for study in studies]
        write_sections(output, "Colour constancy from scene geometry", sections)
        with output(NUMBERS).open("w", encoding="utf-8", errors="replace", newline="") as file:
            write_table(file, COLUMNS, (row for study in studies for row in records(study)))

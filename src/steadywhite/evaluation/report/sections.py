"""What the report of an evaluation says, in order."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.evaluation.metrics.scores import ERRORS, Scores
from steadywhite.evaluation.metrics.sequences import divide, stability_of
from steadywhite.evaluation.protocol import BASELINE
from steadywhite.evaluation.report import charts, tables
from steadywhite.evaluation.report.blocks import Alert, Block, Chart, Facts, Gallery, Section, Table
from steadywhite.evaluation.report.previews import rendered, right_version, side_by_side, small_pictures
from steadywhite.evaluation.results import Evaluation

_LISTED_PROBLEMS = 500
_FRAMES_OF_AN_EXAMPLE = 3


def report_sections(evaluation: Evaluation, worst: int, extra: Sequence[Section]) -> list[Section]:
    sections = [Section("Overview", list(_overview(evaluation)))]
    for scores in evaluation.datasets:
        if len(scores.frames):
            parts = {
                "errors": _accuracy(scores),
                "temporal stability": _temporal(scores, worst > 0),
                "spatial stability": _spatial(scores),
                "worst cases": _worst_cases(scores, worst),
            }
            sections += [Section(f"{scores.name}: {title}", list(blocks)) for title, blocks in parts.items()]
    sections += [*extra, Section("Protocol", list(_protocol(evaluation)))]
    sections.append(Section("Problems", [str(problem) for problem in evaluation.problems[:_LISTED_PROBLEMS]]))
    return [section for section in sections if section.blocks]


def _overview(evaluation: Evaluation) -> Iterator[Block]:
    yield "Angles are in degrees. Lower is better throughout, and the best value of a column is bold."
    for row in evaluation.summary:
        if row["trained_on_test_set"]:
            yield Alert(
                f"{row['method']} was trained on the test set {row['dataset']}: do not compare it there."
            )
    yield from (Alert(f"{failure}.") for failure in evaluation.failures)
    if faults := sum(problem.method is None for problem in evaluation.problems):
        yield Alert(
            f"{faults} of the images or rows could not be used. The last section names the first "
            f"{_LISTED_PROBLEMS} problems, and results.json names all."
        )
    yield from (tables.headline(scores) for scores in evaluation.datasets if len(scores.frames))
    if evaluation.ranking:
        yield tables.ranking(evaluation)


def _accuracy(scores: Scores) -> Iterator[Block]:
    if not scores.error_names:
        return
    for error in scores.error_names:
        yield (tables.errors if error in ERRORS else tables.differences)(scores, error)
    if scores.by_camera():
        yield tables.cameras(scores)
    if len(scores.methods) > 1:
        yield tables.wilcoxon(scores)
    if scores.has_truth:
        caption = "The cast left by each method (truth / estimate) in ARC; the centre is no error."
        yield _arc_chart(scores, caption)
    if measures := [measure for measure in ("spatial_std", "milliseconds") if scores.front(measure)]:
        caption = "What accuracy costs. No method is better in both ways than one on the Pareto front."
        yield Chart(f"{scores.name} costs", caption, partial(charts.draw_fronts, scores, measures))


def _arc_chart(scores: Scores, caption: str) -> Chart:
    size = (10, 2.1 * -(-len(scores.methods) // charts.ARC_COLUMNS))
    return Chart(f"{scores.name} arc", caption, partial(charts.draw_arc, scores), size)


def _temporal(scores: Scores, with_pictures: bool) -> Iterator[Block]:
    if not scores.shots:
        return
    yield (
        "MIC is the largest change between consecutive frames, and STD the spread of a sequence's estimates "
        f"in the ARC diagram. Sequences used: {scores.selection}."
    )
    if scores.column("mic"):
        yield tables.temporal(scores)
    if scores.front("mic"):
        caption = "Temporal stability against error (Figures 4 and 5 of the paper)."
        yield Chart(f"{scores.name} temporal", caption, partial(charts.draw_fronts, scores, ("mic", "std")))
    if scores.column("tracked_mic") or (scores.column("mic") and not scores.has_truth):
        size = (10, 1 + 0.3 * len(scores.methods))
        caption = "Each method alone, and through the light track."
        yield Chart(f"{scores.name} track", caption, partial(charts.draw_temporal_bars, scores), size)
    caption = "Frames in each sequence, before and after splitting at cuts (Figure 2 of the paper)."
    yield Chart(f"{scores.name} lengths", caption, partial(charts.draw_lengths, scores), (10, 2.6))
    yield from _examples(scores, with_pictures)


def _examples(scores: Scores, with_pictures: bool) -> Iterator[Block]:
    """The steadiest and the least steady sequence: by the ground truth if that varies, else by a method."""
    source, lights = "the ground truth", scores.frames.truth
    if not (scores.division.measures > 1e-6).any():
        source, lights = next((method, found.lights) for method, found in scores.methods.items())
    division = divide(stability_of(lights, scores.shots), "median")
    if np.isnan(division.instability).all():
        return
    ends = {int(find(division.instability)): None for find in (np.nanargmin, np.nanargmax)}
    spans = [scores.shots[number].span for number in ends]
    places = [np.linspace(s.start, s.stop - 1, _FRAMES_OF_AN_EXAMPLE).astype(int).tolist() for s in spans]
    pictures = small_pictures(scores.frames, [place for some in places for place in some if with_pictures])
    examples = []
    for number, some in zip(ends, places, strict=True):
        shot, (mic, std) = scores.shots[number], division.measures[number]
        shown = [rendered(pictures[place]) for place in some if place in pictures]
        title = f"{charts.label(shot.name, 24)}: MIC {mic:.3f}, STD {std:.3f}"
        examples.append((title, shot, side_by_side(shown) if shown else None))
    caption = f"The steadiest and the least steady sequence, by {source} (Figure 3 of the paper)."
    draw = partial(charts.draw_examples, examples, lights, scores.frames.numbers)
    yield Chart(f"{scores.name} examples", caption, draw, (10, 2.2 * len(examples)))


def _spatial(scores: Scores) -> Iterator[Block]:
    if scores.column("spatial_std"):
        yield tables.spatial(scores)
        yield from (tables.spatial_errors(scores, error) for error in ERRORS if scores.has_truth)
        caption = "By the size of the windows (Figures 6 and 7 of the paper)."
        yield Chart(f"{scores.name} spatial", caption, partial(charts.draw_scales, scores))
    if not scores.error_names:
        yield _arc_chart(scores, "Each method's estimates in the ARC diagram; the centre is grey.")


def _worst_cases(scores: Scores, count: int) -> Iterator[Block]:
    """By the main error, or without a ground truth by the spread of the largest windows."""
    badness = {}
    for method, found in scores.methods.items():
        if method != BASELINE and scores.error_names:
            badness[method] = scores.errors(method, scores.main_error)
        elif method != BASELINE and found.windows is not None:
            badness[method] = found.windows[:, -1, 0]
    worst = {method: _worst_of_each_shot(bad, scores.units)[:count] for method, bad in badness.items()}
    frames, gamma = scores.frames, scores.measurements.truth_gamma
    pictures = small_pictures(frames, {place for places in worst.values() for place in places})
    if not pictures:
        return
    by_truth = ", and corrected by the ground truth" if scores.has_truth else ""
    by_truth = ", and the right version" if scores.has_pairs else by_truth
    yield f"From left to right: as given, corrected by the estimate{by_truth}."
    for method, places in worst.items():
        shown = []
        for place in filter(pictures.__contains__, places):
            lights = [scores.methods[method].lights[place], frames.truth[place]]
            views = [rendered(pictures[place], light**gamma) for light in lights if not np.isnan(light).any()]
            views += right_version(frames.samples[place])
            frame = f", frame {frames.numbers[place]}" if frames.samples[place].is_video else ""
            measure = (
                "error" if scores.has_truth else "CIEDE2000" if scores.has_pairs else "STD of the windows"
            )
            caption = f"{frames.files[place]}{frame}: {measure} {badness[method][place]:.1f}"
            caption += " (failed)" * bool(scores.methods[method].failed[place])
            shown.append((caption, side_by_side([rendered(pictures[place]), *views])))
        if shown:
            yield Gallery(method, shown, width=480)


def _worst_of_each_shot(badness: Floats, units: Array) -> list[int]:
    """Neighbouring frames would all show the same case."""
    order = np.argsort(-badness)[: np.count_nonzero(~np.isnan(badness))]
    return list(map(int, order[np.sort(np.unique(units[order], return_index=True)[1])]))


def _protocol(evaluation: Evaluation) -> Iterator[Block]:
    yield (
        'The measures are those of M. Buzzelli and I. Erba, "On the evaluation of temporal and spatial '
        'stability of color constancy algorithms", JOSA A 38, 2021. MIC follows their Eq. 1.'
    )
    yield Facts(evaluation.facts)
    for scores in evaluation.datasets:
        counts = {"Data set": scores.name, "Images": f"{len(scores.frames):,}"}
        selection = {"Sequences used": scores.selection} if scores.shots else {}
        yield Facts({**counts, **scores.measurements.facts, **selection})
    if evaluation.parameters:
        yield Table("Parameters.", ("Method", "Parameters"), list(evaluation.parameters.items()))

"""Stable sequences: section 2A of Buzzelli and Erba."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats, Mask
from steadywhite.evaluation.measurements import Frames, Measurements
from steadywhite.evaluation.protocol import Stable
from steadywhite.io.tables import Row, folded, read_table
from steadywhite.temporal.stability import max_illuminant_change, standard_distance


@dataclass(frozen=True)
class Shot:
    """The frames of a sequence between two cuts."""

    name: str
    span: slice

    def __len__(self) -> int:
        return int(self.span.stop - self.span.start)


def find_shots(frames: Frames) -> list[Shot]:
    names = frames.sequences
    starts = [i for i in range(len(frames)) if i == 0 or frames.cuts[i] or names[i] != names[i - 1]]
    parts, seen, shots = Counter(names[start] for start in starts), Counter[str](), []
    for start, stop in zip(starts, [*starts[1:], len(frames)], strict=False):
        if (name := names[start]) is not None:
            seen[name] += 1
            shots.append(Shot(name if parts[name] == 1 else f"{name} #{seen[name]}", slice(start, stop)))
    return shots


def stability_of(lights: Floats, shots: Iterable[Shot]) -> Floats:
    """MIC and STD for each shot. They are NaN with fewer than two lights, which show no stability."""
    known = ~np.isnan(lights[:, 0])
    runs = (lights[shot.span][known[shot.span]] for shot in shots)
    pairs = [
        (max_illuminant_change(r), standard_distance(r)) if len(r) > 1 else (np.nan, np.nan) for r in runs
    ]
    return np.reshape(pairs, (-1, 2))


@dataclass(frozen=True)
class Division:
    """For each shot: the ground truth's MIC and STD, their standard scores, and whether it is stable."""

    measures: Floats
    scores: Floats
    stable: Mask

    @property
    def instability(self) -> Floats:
        return np.asarray(self.scores.mean(axis=1))


def divide(measures: Floats, rule: Stable) -> Division:
    """By thresholds on MIC and STD, or else at the median of the mean standard score."""
    known, scores = ~np.isnan(measures[:, 0]), np.full_like(measures, np.nan)
    if not known.any():
        return Division(measures, scores, known)
    rounded = measures[known].round(9)
    deviation = rounded.std(axis=0)
    scores[known] = (rounded - rounded.mean(axis=0)) / np.where(deviation > 1e-9, deviation, np.inf)
    if not isinstance(rule, str):
        return Division(measures, scores, np.asarray((measures <= rule).all(axis=1)))
    instability = scores.mean(axis=1)
    # The paper's 337 sequences give 168 stable ones, so the median itself is unstable.
    stable = (instability < np.median(instability[known])) | (instability == instability[known].min())
    return Division(measures, scores, stable)


class CutList:
    """A table of the frames that follow a cut: `file`, or `sequence` and `frame`."""

    def __init__(self, path: Path) -> None:
        rows = read_table(path, [("file", "sequence")], optional=["frame"])
        self._rows = {self._place(row): row for row in rows}

    @staticmethod
    def _place(row: Row) -> tuple[str, int | None]:
        name = row.text("file").replace("\\", "/") or row.label("sequence")
        return folded(name), row.integer("frame") if row.text("frame") else None

    def check(self, single_frames: Iterable[str], sequences: Iterable[str]) -> None:
        """Refuse a row that names neither a photo, nor a video or sequence together with a frame."""
        photos, runs = ({folded(name) for name in names} for names in (single_frames, sequences))
        for (name, frame), row in self._rows.items():
            if name not in photos and (name not in runs or frame is None):
                raise row.error(f"{name!r} needs a frame" if name in runs else f"no data set has {name!r}")

    def applied(self, measured: Measurements) -> Measurements:
        return replace(measured, frames=replace(measured.frames, cuts=self._marks(measured.frames)))

    def _marks(self, frames: Frames) -> Mask:
        # A photo's name is enough, and stays right when the frames before it go missing.
        uses, named = Counter(frames.files), {name for name, _ in self._rows}
        places = zip(frames.files, frames.sequences, frames.numbers.tolist(), strict=True)
        return np.array(
            [
                (uses[file] == 1 and folded(file) in named)
                or (folded(file), number) in self._rows
                or (folded(sequence or ""), number) in self._rows
                for file, sequence, number in places
            ],
            dtype=bool,
        )

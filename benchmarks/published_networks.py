"""Print the figures in the model cards of FC4, SIIE, the quasi-unsupervised method and FFCC.

    python benchmarks/published_networks.py GEHLER_SHI [METHOD...]

GEHLER_SHI is a folder with a ground_truth.csv that has a fold column. FFCC's folds need the train extra.
"""

import sys
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from timing import photo, print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.datasets import open_dataset
from steadywhite.evaluation.metrics.statistics import summarize

METHODS = ("fc4", "siie", "quasi-unsupervised", "ffcc")
STATISTICS = ("mean", "median", "trimean", "best25", "worst25")
SIZES = ("64 px", "1080p", "12 MP")


def errors(dataset, method):
    return sw.evaluate(dataset, {"it": method}, windows=False, workers=0).checked().datasets[0].errors("it")


def statistics(found):
    return [f"{summarize(found)[name]:.2f}" for name in STATISTICS]


def unseen_cameras(dataset, methods):
    images = [photo(size).astype(np.uint16) * 200 for size in SIZES]
    print_header("Method", *STATISTICS, *(f"ms, {size}" for size in SIZES))
    for method in methods:
        calls = (partial(sw.estimate, image, method, space="camera") for image in images)
        print_row(method, *statistics(errors(dataset, method)), *side_by_side(*calls, seconds=0.3))


def ffcc_in_folds(dataset):
    from steadywhite.training.run import train

    found, seconds = [], []
    for fold in sorted({sample.fold for sample in dataset.samples}):
        training, test = (
            replace(dataset, samples=tuple(s for s in dataset.samples if (s.fold == fold) == held_out))
            for held_out in (False, True)
        )
        with tempfile.TemporaryDirectory() as folder:
            model, start = Path(folder, "ffcc.onnx"), time.perf_counter()
            train("ffcc", [training], model, validation=0)
            seconds.append(time.perf_counter() - start)
            found.extend(errors(test, f"ffcc:model={model}"))
    print_header("Method", *STATISTICS, "Slowest fit, s")
    print_row("ffcc, in folds", *statistics(np.array(found)), max(seconds))


if __name__ == "__main__":
    warnings.simplefilter("ignore", sw.Notice)
    gehler_shi, chosen = open_dataset(sys.argv[1]), sys.argv[2:] or METHODS
    unseen_cameras(gehler_shi, chosen)
    if "ffcc" in chosen:
        ffcc_in_folds(gehler_shi)

"""The library inside other programs."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from photo_files import warm_photo

import steadywhite as sw

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_preprocessing_example(capsys):
    runpy.run_path(str(EXAMPLES / "preprocessing.py"), run_name="__main__")
    before, after = map(float, re.findall(r"0\.\d+", capsys.readouterr().out))
    assert after < 0.6 * before


@pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_in_the_workers_of_a_data_loader(start):
    data = pytest.importorskip("torch.utils.data")
    images = [np.roll(warm_photo(600, 800), 100 * shift, axis=1) for shift in range(2)]
    # This also starts the threads and loads the model, before the fork.
    expected = [sw.correct(image) for image in images]
    loader = data.DataLoader(
        images,
        batch_size=None,
        collate_fn=sw.correct,
        num_workers=1,
        multiprocessing_context=start,
        timeout=120,
    )
    np.testing.assert_array_equal(list(loader), expected)

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from steadywhite._kernels.tracing import compiled_rows, for_each_row
from steadywhite._kernels.vectors import loop, when


def formula(a, b):
    return np.where(a > b, np.minimum(a * 3 - b, 90), np.maximum(a + b, 7))


def formula_row(y, a, b, out, width):
    with loop(0, width, 8) as x:
        out[y, x:] = formula(a[y, x:].load(8), b[y, x:].load(8))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float32, np.float64])
def test_a_formula_gives_what_numpy_gives_whatever_the_strides(dtype):
    rng = np.random.default_rng(0)
    a, b = (
        rng.integers(-50, 50, (5, 32)).astype(dtype)[:, ::-2],
        rng.integers(-50, 50, (16, 5)).astype(dtype).T,
    )
    out = np.zeros((5, 16), dtype)
    for_each_row(formula_row, 5, 1, a, b, out, 16)
    np.testing.assert_array_equal(out, formula(a, b))


def test_threads_may_ask_for_a_new_kernel_at_once():
    def mark(y, out, limit):
        with when(y < limit):
            out[y] = y + 1

    outs = np.zeros((4, 6), np.int64)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda limit: compiled_rows(mark, outs[limit], limit), range(4)))
    gc.collect()
    for run in runs:
        run(0, 6)
    assert outs.sum(axis=1).tolist() == [0, 1, 3, 6]

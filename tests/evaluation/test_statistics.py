import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from steadywhite.evaluation.metrics.statistics import bootstrap, summarize, wilcoxon_tests


@given(st.lists(st.floats(0, 90), min_size=1, max_size=40))
def test_the_summary_agrees_with_numpy(errors):
    found, (lower, median, upper, p95) = summarize([*errors, np.nan]), np.percentile(errors, (25, 50, 75, 95))
    expected = [np.mean(errors), median, (lower + 2 * median + upper) / 4, p95]
    assert [found[name] for name in ("mean", "median", "trimean", "p95")] == pytest.approx(expected, abs=1e-9)
    assert found["best25"] - 1e-9 <= found["mean"] <= found["worst25"] + 1e-9


def test_the_quarters():
    found = summarize(np.arange(8.0))
    assert (found["best25"], found["worst25"]) == (0.5, 6.5)


def test_intervals_agree_with_scipy_and_repeated_frames_do_not_narrow_them():
    errors = np.random.default_rng(1).gamma(2, 2, 200)
    expected = stats.bootstrap([errors], np.mean, n_resamples=2000, method="percentile").confidence_interval
    assert bootstrap(errors, np.arange(200))["mean"] == pytest.approx(expected, abs=0.08)
    assert bootstrap(errors.repeat(5), np.arange(200).repeat(5))["mean"] == pytest.approx(expected, abs=0.08)


def test_wilcoxon_names_the_better_method_and_corrects_for_many_tests():
    rng = np.random.default_rng(0)
    base = rng.gamma(2, 2, 60)
    worse = base + rng.normal(0.5, 1, 60)
    first, _, same = wilcoxon_tests({"worse": worse, "base": base, "copy": base})
    assert (first["better"], first["p"]) == ("base", pytest.approx(stats.wilcoxon(worse, base).pvalue))
    assert (first["p_holm"], same["p"]) == (pytest.approx(3 * first["p"]), 1)


def test_a_paired_interval_is_that_of_the_difference():
    rng = np.random.default_rng(2)
    base = rng.gamma(2, 2, 200)
    change = rng.normal(-0.1, 0.2, 200)
    expected = stats.bootstrap([change], np.mean, method="percentile").confidence_interval
    assert bootstrap(base + change, np.arange(200), base)["mean"] == pytest.approx(expected, abs=0.006)

import os
import pickle
import sys

import numpy as np
import pytest
from scenes import portrait

import steadywhite as sw
from steadywhite.color.angles import unit
from steadywhite.estimators.plugins import FILES_VARIABLE
from steadywhite.estimators.registry import make_estimator
from steadywhite.evaluation.run.fingerprint import method_key

SOURCE = """
from dataclasses import dataclass
import numpy as np
from numpy import mean
from steadywhite.estimators.base import Estimator

BIG = np.zeros(100_000)

def _helper(value): return value
def two_arguments(a, b): return a
def my_light(picture, red=2): return _helper(red), 1, 1 + BIG[0]
def broken(picture): return 1 / 0

@dataclass(frozen=True, kw_only=True)
class Widths(Estimator):
    green: float = 1.0
    def estimate(self, picture): return np.array([picture.height, self.green, 1])
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, FILES_VARIABLE: ""})
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(SOURCE)
    return tmp_path / "mine.py"


def test_public_functions_and_estimators_become_methods_with_parameters(plugin):
    assert sw.load_plugin(plugin) == ["my-light", "broken", "widths"]
    assert sw.estimate(portrait(), "my_light:red=0.5").rgb == pytest.approx(unit([0.5, 1, 1]))
    assert sw.estimate(portrait(), "Widths:green=3,max_side=10").rgb == pytest.approx(unit([10, 3, 1]))
    with pytest.raises(sw.UsageError, match="Did you mean 'my-light'"):
        sw.estimate(portrait(), "my-lihgt")
    with pytest.raises(sw.SteadywhiteError, match=r"ZeroDivisionError.*mine.py:12"):
        sw.estimate(portrait(), "broken")


def test_only_its_address_travels_to_a_worker(plugin):
    sw.load_plugin(plugin)
    method, picture = make_estimator("my-light"), sw.Picture(portrait())
    light = method(picture)
    assert len(pickle.dumps(method)) < 1000
    assert pickle.loads(pickle.dumps(method))(picture) == light


def test_the_key_follows_the_source_its_neighbours_and_its_weights(plugin):
    source = """
from pathlib import Path
import numpy as np

def learned(picture):
    import neighbour
    return np.load(Path(__file__).parent / "weights.npy") * neighbour.GAIN + {}
"""
    keys = []
    for offset, gain, weight in ((0, 1, 1), (0, 1, 1), (1, 1, 1), (0, 2, 1), (0, 1, 2)):
        plugin.write_text(source.format(offset))
        plugin.with_name("neighbour.py").write_text(f"GAIN = {gain}")
        np.save(plugin.with_name("weights.npy"), [weight] * 3)
        sw.load_plugin(plugin)
        keys.append(method_key(make_estimator("learned")))
    assert keys[0] == keys[1]
    assert len(set(keys) - {None}) == 4


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(:", "SyntaxError"),
        ("x = 1", "defines no method"),
        ("def pca(picture): ...", "built-in method"),
    ],
)
def test_a_bad_plugin_says_why(plugin, source, message):
    plugin.write_text(source)
    with pytest.raises(sw.UsageError, match=message):
        sw.load_plugin(plugin)


def test_an_entry_point_is_a_method(plugin):
    plugin.with_name("packaged_method.py").write_text("def light(picture): return 3, 2, 1")
    (info := plugin.with_name("packaged-1.0.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: packaged\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[steadywhite.methods]\npackaged = packaged_method:light\n")
    sys.path.append(str(plugin.parent))
    assert sw.estimate(portrait(), "packaged").rgb == pytest.approx(unit([3, 2, 1]))
    assert method_key(make_estimator("packaged"))

import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial

import numpy as np

from steadywhite.estimators.base import Estimator
from steadywhite.estimators.registry import make_estimator
from steadywhite.evaluation.run import fingerprint
from steadywhite.evaluation.run.fingerprint import method_key


def key(method):
    return method_key(make_estimator(method))


def test_equal_settings_share_a_key():
    assert key("shades-of-gray") == key("shades_of_grey") != key("shades-of-gray:p=5")


def test_a_callable_is_known_by_its_code_and_all_that_it_holds():
    def scaled(gains):
        return lambda picture: gains * picture.linear.mean(axis=(0, 1))

    def power(picture, p):
        return picture.linear.mean(axis=(0, 1)) ** p

    methods = [scaled(np.ones(3)), scaled(np.arange(3.0)), partial(power, p=1), partial(power, p=2)]
    keys = [*map(key, methods), key(lambda picture: (1, 1, 1)), key(lambda picture: (1, 1, 2))]
    assert len(set(keys) - {None}) == 6
    assert key(scaled(np.ones(3))) == keys[0]


def test_retraining_a_model_file_changes_the_key(tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Learned(Estimator):
        model: object

        def estimate(self, picture):
            return np.ones(3)

    keys = set()
    for weights in (b"old", b"new"):
        for name in ("model.npz", "model"):
            (tmp_path / name).write_bytes(weights)
            keys |= {key(Learned(model=tmp_path / name)), key(Learned(model=str(tmp_path / name)))}
    assert len(keys - {None}) == 4


def test_what_cannot_be_inspected_is_cached_only_with_a_fingerprint():
    lock = threading.Lock()

    def opaque(picture):
        with lock:
            return 1, 1, 1

    assert key(opaque) is None
    opaque.fingerprint = "v1"
    first = key(opaque)
    opaque.fingerprint = "v2"
    assert first not in (None, key(opaque))


def test_new_shipped_weights_change_every_key_but_those_of_classical_methods(monkeypatch):
    methods = ["pca", "auto", "indoor-outdoor", lambda picture: (1, 1, 1)]
    before, real = list(map(key, methods)), fingerprint._package_digest
    monkeypatch.setattr(fingerprint, "_package_digest", lambda weights: "new" if weights else real(weights))
    assert [key(method) == old for method, old in zip(methods, before, strict=True)] == [
        True,
        False,
        False,
        False,
    ]


def test_the_key_is_the_same_in_another_process_and_sees_through_cycles_and_modules(tmp_path):
    (tmp_path / "tuning.py").write_text("GAINS = {'red': 1, 'names': {'a', 'b', 'c'}}")
    (tmp_path / "run.py").write_text("""
import tuning
from steadywhite.estimators.base import Custom
from steadywhite.evaluation.run import fingerprint
from steadywhite.evaluation.run.fingerprint import method_key

class Mine:
    def __init__(self): self.itself = self
    def __call__(self, picture): return tuning.GAINS["red"], 1, 1

for tuning.GAINS["red"] in (1, 2):
    print(method_key(Custom(function=Mine())))
""")
    first, second = (
        subprocess.check_output([sys.executable, tmp_path / "run.py"], text=True) for _ in range(2)
    )
    assert (first, len(set(first.split()) - {"None"})) == (second, 2)

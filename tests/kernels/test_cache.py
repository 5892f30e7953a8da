import os
import subprocess
import sys

import numpy as np

from steadywhite._kernels.compile import kernel

FILES = {
    "constants.py": "STEP = 1\nUNUSED = 1\n",
    "part.py": """
from constants import STEP
from steadywhite._kernels.compile import inlined

@inlined
def moved(x):
    return x + STEP
""",
    "whole.py": """
from part import moved
from steadywhite._kernels.compile import kernel

@kernel
def doubled(x):
    return 2 * moved(x)
""",
}
RUN = """
import sys, whole
assert "numba" not in sys.modules
from numba.core import event
with event.install_recorder("numba:compile") as seen:
    print(whole.doubled(10), bool(seen.buffer))
"""


def test_a_kernel_is_compiled_again_when_what_it_uses_changes_and_only_then(tmp_path):
    def run(**edits):
        for name, text in FILES.items():
            for old, new in edits.get(name.removesuffix(".py"), {}).items():
                (tmp_path / name).write_text(text.replace(old, new))
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", RUN], cwd=tmp_path, env=env, text=True).strip()

    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert run() == "22 True"
    assert run(constants={"UNUSED = 1": "UNUSED = 2"}, part={"@inlined": "# moved\n@inlined"}) == "22 False"
    assert run(constants={"STEP = 1": "STEP = 5"}) == "30 True"
    assert run(part={"x + STEP": "x - STEP"}) == "10 True"


def test_a_kernel_runs_where_nothing_can_be_cached():
    scope = {"__name__": __name__}
    exec(compile("def first(values):\n    return values[0]", "no file", "exec"), scope)
    assert kernel(scope["first"])(np.arange(3, 5)) == 3


def test_a_full_disk_only_loses_the_cache(monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "replace", full)

    @kernel
    def last(values):
        return values[-1]

    assert last(np.arange(3, 5)) == 4
